"""Which paths an edit concerns: a broad phase in an AABB tree, and a narrow one for zones.

Each path is cut into a few pieces, whose bounds are leaves of the tree. An edit of the graph
concerns every path with a leaf there. An edit of a zone concerns a clear path only if the zone now
touches it ahead of the walker, and a blocked one only if that zone was the cause and may be so no
longer. These tests use the geometry of `ZoneCosts`, so they miss nothing that a check would find.

A moving zone remembers the pieces in a fat box round it, as in Box2D's broad phase, and asks the
tree again only when it leaves that box.
"""

from collections import OrderedDict

import cython
from cython.cimports.cpython.buffer import PyBUF_C_CONTIGUOUS, PyBuffer_Release, PyObject_GetBuffer
from cython.cimports.libc.math import INFINITY
from cython.cimports.libc.stdint import int64_t
from cython.cimports.zeronav_async._geometry.blocks import drop_blocks, item_made_at
from cython.cimports.zeronav_async._geometry.box_tree import BoxTree, branch_at
from cython.cimports.zeronav_async._geometry.containers import copy_into
from cython.cimports.zeronav_async._geometry.shapes import (
    Bounds,
    Point,
    bounds_of,
    bounds_round,
    corners_of,
    grown,
    including,
    lerp,
    overlaps,
)
from cython.cimports.zeronav_async._geometry.solids import ALIGNED_BOX, Shape, touches
from cython.cimports.zeronav_async._paths.path_index import (
    MAX_PIECES,
    RECENT,
    IndexedPath,
    Piece,
    free_pieces,
    make_pieces,
    path_at,
)
from cython.cimports.zeronav_async._world.zone_costs import ZoneCosts
from cython.cimports.zeronav_async._world.zones import zone_at

from .._geometry.box_tree import TreeQuery

MAX_LINKS = 16
WALK_PIECES = cython.declare(cython.int, 16)
# Bounding more than this in one step could cost a frame, so every edit counts as near.
MAX_POINTS_MEASURED = cython.declare(cython.int, 65_536)
# An edit that meets more leaves than this goes through the paths in order, which can be resumed.
MAX_HITS = cython.declare(cython.int, 1024)
PIECE_WORK = cython.declare(cython.int, 6)
ZONE_WORK = cython.declare(cython.int, 100)
FOUND_WORK = cython.declare(cython.int, 20)


@cython.final
@cython.no_gc
@cython.cclass
class Neighbourhood:
    """It has every piece that passes through its bounds, among the paths that it has seen."""


@cython.final
@cython.cclass
class PathIndex:
    """Paths are known by keys, which are used again. They may come and go between steps."""

    def __cinit__(self, zones: ZoneCosts, slot_of):
        """`zones` is live, and serves only to give a zone the margin that a body needs.

        `slot_of` gives a serial's slot in the `ZoneIndex`, or -1 if that zone is not in force.
        """
        self.zones, self.slot_of, self.tree = zones, slot_of, BoxTree()
        self.arrays, self.cut_by, self.neighbourhoods, self.found = [], {}, {}, []
        self.dirty_zones = OrderedDict()  # The flag marks one that has only moved.
        self.first_free = self.cursor = -1

    def __dealloc__(self):
        for key in range(self.count):
            free_pieces(path_at(self, key))
        drop_blocks(self.paths, self.paths.size())

    def add(self, points, links: list, margin: cython.double, body: tuple | None) -> int:
        """Each link is the index of its far point, and the boxes in which its ends may lie."""
        if self.first_free < 0:
            item_made_at(self.paths, self.count, cython.sizeof(IndexedPath))
            self.arrays.append(None)
            path_at(self, self.count).pieces = cython.NULL
            path_at(self, self.count).next_free = -1
            path_at(self, self.count).piece_count = 0
            self.first_free, self.count = self.count, self.count + 1
        key: cython.int = self.first_free
        path = path_at(self, key)
        view = cython.declare(cython.Py_buffer)
        PyObject_GetBuffer(points, cython.address(view), PyBUF_C_CONTIGUOUS)
        path.points = cython.cast(cython.pointer[cython.const[Point]], view.buf)
        last: cython.int = view.len // cython.sizeof(Point) - 1
        PyBuffer_Release(cython.address(view))
        path.has_body = body is not None
        path.radius, path.height, path.slack = body or (0.0, 0.0, 0.0)
        path.segment, path.t, path.is_blocked, path.cause = 0, 0, False, 0
        path.cut_segment = -1
        self.first_free, self.arrays[key] = path.next_free, points
        try:
            self.add_pieces(key, last, links, margin)
        except BaseException:
            self.remove(key)
            raise
        self.recent_keys[self.paths_added % RECENT] = key
        self.paths_added += 1
        return key

    def remove(self, key: cython.int):
        path = self.path(key)
        self.set_cause(key, 0)
        for index in range(path.piece_count):
            self.tree.remove(path.pieces[index].leaf)
        free_pieces(path)
        path.next_free, self.first_free, self.arrays[key] = self.first_free, key, None

    def note(self, key: cython.int, progress: tuple, is_blocked: cython.bint, zone: int64_t):
        """Record what a check has found. `zone` is the serial of the one in the way, or 0."""
        path = self.path(key)
        path.segment, path.t = progress
        path.is_blocked = is_blocked
        self.set_cause(key, zone)

    def note_zones(self, serials, is_move: cython.bint, is_near_a_path: cython.bint):
        for serial in serials:
            if not is_move:
                self.neighbourhoods.pop(serial, None)
            if is_near_a_path and is_move:
                self.dirty_zones.setdefault(serial, True)
            elif is_near_a_path:  # A door must not wait for all the things that move.
                self.dirty_zones[serial] = False
                self.dirty_zones.move_to_end(serial, False)

    def begin_box(self, bounds: tuple):
        self.is_zone, self.bounds = False, bounds_of(bounds)
        self.gather(self.bounds)

    def begin_zones(self):
        """Take up as many as have been noted so far."""
        self.zones_due = len(self.dirty_zones)

    def step(self, work: cython.Py_ssize_t) -> int:
        """Append the keys of the paths that the edits concern to `found`, some more than once."""
        key: cython.int
        self.work = work
        while self.work > 0:
            if self.suspects:
                key = self.suspects.pop()
                self.work -= PIECE_WORK
                if not (self.has_only_moved and self.is_still_cut(path_at(self, key))):
                    self.report(key)
            elif not self.hits.empty():
                item = self.hits.back()
                self.hits.pop_back()
                self.test(item // MAX_PIECES, item % MAX_PIECES)
            elif self.cursor >= 0:
                self.work -= 1
                for index in range(path_at(self, self.cursor).piece_count):
                    if self.test(self.cursor, index):
                        break
                self.cursor -= 1
            elif self.zones_due and self.dirty_zones:
                self.zones_due -= 1
                serial, has_only_moved = self.dirty_zones.popitem(False)
                self.begin_zone(serial, has_only_moved)
            else:
                self.zones_due = 0
                return self.work
        return -1

    def path(self, key):
        if not 0 <= key < self.count or self.arrays[key] is None:
            raise KeyError(key)
        return path_at(self, key)

    def add_pieces(self, key, last, links, margin):
        path = path_at(self, key)
        is_measured: cython.bint = last < MAX_POINTS_MEASURED and len(links) <= MAX_LINKS
        make_pieces(path, WALK_PIECES + 3 * len(links) + 1 if is_measured else 1)
        if not is_measured:
            everywhere = grown(Bounds(Point(0, 0, 0), Point(0, 0, 0)), INFINITY)
            return self.add_piece(key, -1, -1, everywhere)
        stride: cython.int = max((last + WALK_PIECES - 1) // WALK_PIECES, 1)
        first: cython.int = 0
        far: cython.int
        for far, reaches in links:
            if not first < far <= last or len(reaches) != 2:
                raise IndexError(far)
            self.add_walk(key, first, far - 1, stride, margin)
            for bounds in reaches:
                self.add_piece(key, -1, -1, bounds_of(bounds))
            first = far
        return self.add_walk(key, first, last, stride, margin) if last >= 0 else 0

    def add_walk(self, key, first, last, stride, margin):
        points = path_at(self, key).points
        while True:
            end: cython.int = min(first + stride, last)
            bounds = Bounds(points[first], points[first])
            for index in range(first + 1, end + 1):
                bounds = including(bounds, points[index])
            self.add_piece(key, first, end, grown(bounds, margin))
            if end == last:
                return 0
            first = end

    def add_piece(self, key, first, last, bounds):
        path = path_at(self, key)
        leaf = self.tree.insert(bounds, key * MAX_PIECES + path.piece_count)
        path.pieces[path.piece_count] = Piece(first, last, leaf)
        path.piece_count += 1
        return 0

    def set_cause(self, key, zone):
        path = path_at(self, key)
        if zone == path.cause:
            return 0
        if zone:
            self.cut_by.setdefault(zone, {})[key] = None
        if path.cause:
            keys: dict = self.cut_by[path.cause]
            del keys[key]
            if not keys:
                del self.cut_by[path.cause]
        path.cause = zone
        return 0

    def begin_zone(self, serial, has_only_moved):
        slot: cython.int = self.slot_of(serial)
        self.is_zone, self.has_only_moved = True, has_only_moved and slot >= 0
        self.suspects = list(self.cut_by.get(serial, ()))
        self.work -= ZONE_WORK
        if slot < 0:
            return 0
        self.zone = zone_at(self.zones.index, slot)[0]
        self.polygon = self.zones.index.polygons.get(slot)
        self.bounds = self.zone.shape.bounds
        return self.gather_neighbours(serial) if has_only_moved else self.gather(self.bounds)

    def gather(self, bounds):
        items: list = TreeQuery(self.tree, corners_of(bounds)).take(MAX_HITS)
        self.hits.clear()
        self.cursor = self.count - 1 if len(items) == MAX_HITS else -1
        for item in items if self.cursor < 0 else ():
            self.hits.push_back(item)
        self.work -= PIECE_WORK * len(items)
        return 0

    def gather_neighbours(self, serial):
        near: Neighbourhood = self.neighbourhoods.get(serial)
        if (
            near is None
            or self.paths_added - near.paths_seen > RECENT
            or not is_within(self.bounds, near.bounds)
            or near.items.size() > MAX_HITS
        ):
            self.neighbourhoods.pop(serial, None)
            near = Neighbourhood()
            near.bounds = grown(
                self.bounds, 3 * min(self.zone.shape.half_x, self.zone.shape.half_z)
            )
            self.gather(near.bounds)
            if self.cursor >= 0:
                return self.gather(self.bounds)
            for item in self.hits:
                self.add_neighbour(near, item)
            self.neighbourhoods[serial] = near
        else:
            for number in range(near.paths_seen, self.paths_added):
                key = self.recent_keys[number % RECENT]
                self.work -= PIECE_WORK
                for index in range(path_at(self, key).piece_count):
                    self.add_neighbour(near, key * MAX_PIECES + index)
        near.paths_seen = self.paths_added
        copy_into(self.hits, near.items)
        return 0

    def add_neighbour(self, near, item):
        path = path_at(self, item // MAX_PIECES)
        piece = path.pieces[item % MAX_PIECES]
        leaf = branch_at(self.tree, piece.leaf)
        if not overlaps(cython.address(leaf.bounds), cython.address(near.bounds)):
            return 0
        box = cython.declare(Shape)
        box.kind, box.bounds = ALIGNED_BOX, grown(near.bounds, 1.5 * path.radius)
        box.bounds.low.y, box.bounds.high.y = -INFINITY, INFINITY
        is_near: cython.bint = piece.first == piece.last
        for index in range(piece.first, piece.last):
            is_near |= touches(cython.address(box), path.points[index], path.points[index + 1])
        self.work -= 2 * (piece.last - piece.first)
        if is_near:
            near.items.push_back(item)
        return 0

    def test(self, key, index):
        """Report a path if the edit concerns this piece of it, and return whether it does."""
        path = path_at(self, key)
        self.work -= PIECE_WORK
        if index >= path.piece_count or (self.is_zone and path.is_blocked):
            return False
        piece = path.pieces[index]
        leaf = branch_at(self.tree, piece.leaf)
        if not overlaps(cython.address(leaf.bounds), cython.address(self.bounds)):
            return False
        if self.is_zone and piece.first >= 0 and not self.is_touched(path, piece):
            return False
        self.report(key)
        return True

    def is_still_cut(self, path):
        last_cut = path.cut_segment
        if (
            last_cut >= 0
            and path.piece_count
            and self.is_touched(path, Piece(last_cut, last_cut + 1, 0))
        ):
            return True
        for index in range(path.piece_count):
            piece = path.pieces[index]
            leaf = branch_at(self.tree, piece.leaf)
            is_near = overlaps(cython.address(leaf.bounds), cython.address(self.bounds))
            if is_near and piece.first < piece.last and self.is_touched(path, piece):
                return True
        return False

    def is_touched(self, path, piece):
        zones = self.zones
        zones.has_body = path.has_body
        zones.radius, zones.height, zones.slack = path.radius, path.height, path.slack
        shape: cython.pointer[cython.const[Shape]] = zones.shape_for(
            cython.address(self.zone.shape), 0, self.zone.label < 0
        )
        self.work -= (piece.last - piece.first) // 2
        for index in range(max(piece.first, path.segment), max(piece.last, piece.first + 1)):
            a, b = path.points[index], path.points[min(index + 1, piece.last)]
            if index == path.segment:
                a = lerp(a, b, path.t)
            around = bounds_round(a, b)
            if overlaps(cython.address(shape.bounds), cython.address(around)) and touches(
                shape, a, b
            ):
                path.cut_segment = index if index < piece.last else -1
                return True
        return False

    def report(self, key):
        self.found.append(key)
        self.work -= FOUND_WORK
        return 0


@cython.cfunc
@cython.exceptval(check=False)
def is_within(inner: Bounds, outer: Bounds) -> cython.bint:
    return (
        outer.low.x <= inner.low.x <= inner.high.x <= outer.high.x
        and outer.low.y <= inner.low.y <= inner.high.y <= outer.high.y
        and outer.low.z <= inner.low.z <= inner.high.z <= outer.high.z
    )
