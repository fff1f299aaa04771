"""The true outline, within one cell, of what stops an agent.

The heightfield says only which cells are in the way, and that is up to a cell and a half too
coarse. So the few cells that matter are looked at again. Their triangles are cut to the cell and to
a range of heights by Sutherland and Hodgman's method ("Reentrant Polygon Clipping", 1974). What is
left at the height of the body is wall. What is left at the height of the feet is floor, and an edge
of it that no other floor adjoins is a drop. Both are given as segments, seen from above.

The segments depend on the triangles over the cell alone, and not on their order or on the sector.
"""

import cython
from cython.cimports.libc.math import INFINITY, fabs
from cython.cimports.zeronav_async._geometry.planar import cross_xz, distance_xz, dot_xz
from cython.cimports.zeronav_async._geometry.shapes import Interval, Point, clip, lerp
from cython.cimports.zeronav_async._navmesh.bake.cell_geometry import (
    FACES_UP,
    MAX_CELL_TRIANGLES,
    UPRIGHT_OR_DOWN,
    WALKABLE,
    CellTriangle,
    Fragment,
    Segment,
    cut,
)
from cython.cimports.zeronav_async._navmesh.bake.heightfield import (
    Heightfield,
    is_walkable,
    normal_of,
    triangles_near,
)
from cython.cimports.zeronav_async._navmesh.bake.input import corner_in

# These are in cells.
OVERHANG = cython.declare(cython.double, 1e-3)  # It keeps a wall that stands on the cell's border.
CRACK = cython.declare(cython.double, 0.02)  # Floors that come so near each other adjoin.
SLIVER = cython.declare(cython.double, 1e-7)


@cython.final
@cython.cclass
class CellGeometry:
    """Cells are counted from the corner of the sector's border."""

    def __init__(self, heightfield: Heightfield):
        self.heightfield = heightfield
        self.headroom = heightfield.config.agent_height - heightfield.config.slack

    def find_rim(self, x, z, stance):
        """Find the walls and drops that an agent would meet on stepping into a cell."""
        self.segments.clear()
        self.foot, self.head = stance.y, stance.y + self.headroom
        if not self.gather(x, z, stance.lowest_step, stance.highest_step + self.headroom):
            return self.add_square()
        self.find_floors(stance)
        self.add_walls(stance.highest_step, self.head)
        return self.add_drops()

    def find_walls(self, x, z, low, high):
        self.segments.clear()
        return self.add_walls(low, high) if self.gather(x, z, low, high) else self.add_square()

    def floor_along(self, x, z, a, b, low, high):
        """Return from where to where a segment has one of the cell's floors under it."""
        if not self.gather(x, z, low, high):
            return Interval(0, 1)
        found, fragment = Interval(INFINITY, -INFINITY), cython.declare(Fragment)
        a, b = Point(a.x - x, 0, a.z - z), Point(b.x - x, 0, b.z - z)
        for index in range(self.triangle_count):
            if self.triangles[index].slope == WALKABLE:
                place(self, index, cython.address(fragment))
                cut(cython.address(fragment), 1, low, 1)
                cut(cython.address(fragment), 1, high, -1)
                span = part_over(cython.address(fragment), a, b)
                if fragment.count > 2 and span.enter <= span.leave:
                    found = Interval(min(found.enter, span.enter), max(found.leave, span.leave))
        return found

    def gather(self, x, z, low, high):
        """List the triangles in a cell at some heights. Return False if there are too many."""
        config, triangle = cython.address(self.heightfield.config), cython.declare(CellTriangle)
        size, batches = config.cell_size, self.heightfield.bake_input.batches.data()
        listed, passed, self.triangle_count = triangles_near(self.heightfield, x, z)[0], 0, 0
        while listed:
            is_over: cython.bint = (listed.x <= x) & (x <= listed.far_x) & (listed.z <= z)
            if is_over & (z <= listed.far_z) & (listed.low <= high) & (low <= listed.high):
                for corner in range(3):
                    triangle.corners[corner] = corner_in(
                        batches + listed.batch, listed.index, corner
                    )
                normal, self.work = normal_of(triangle.corners), self.work + 3
                triangle.slope = FACES_UP if normal.y > 0 else UPRIGHT_OR_DOWN
                if is_walkable(normal, config):
                    triangle.slope = WALKABLE
                for corner in range(3):
                    at = triangle.corners + corner
                    at.x, at.z = at.x / size - (config.x + x), at.z / size - (config.z + z)
                if not passes_by(triangle.corners, normal.y):
                    if self.triangle_count == MAX_CELL_TRIANGLES:
                        break
                    self.triangles[self.triangle_count] = triangle
                    self.triangle_count += 1
            listed, passed = listed.rest, passed + 1
        self.work += 5 + passed // 2 + 20 * self.triangle_count
        return listed == cython.NULL

    def cut_out(self, index, low, high, fragment):
        """Cut a triangle to the cell and to some heights. Return whether any of it is left."""
        place(self, index, fragment)
        heights = heights_of(fragment)
        if heights.leave < low or heights.enter > high:
            return False
        for axis in range(0, 3, 2):
            cut(fragment, axis, -OVERHANG, 1)
            cut(fragment, axis, 1 + OVERHANG, -1)
        cut(fragment, 1, low, 1)
        cut(fragment, 1, high, -1)
        return fragment.count > 2

    def find_floors(self, stance):
        """Something steep but low, such as a bevel, counts as floor if it lies beside one."""
        self.floor_count = 0
        low = stance.lowest_step
        high = min(stance.highest_step, stance.ceiling - self.headroom)
        for index in range(self.triangle_count):
            floor = self.floors + self.floor_count
            if self.triangles[index].slope != WALKABLE or not self.cut_out(index, low, high, floor):
                continue
            if has_area(floor):
                self.floor_count += 1
                heights = heights_of(floor)
                self.foot = min(self.foot, heights.enter)
                self.head = max(self.head, heights.leave + self.headroom)
        for index in range(self.triangle_count if self.floor_count else 0):
            floor = self.floors + self.floor_count
            if self.triangles[index].slope == FACES_UP and self.cut_out(
                index, -INFINITY, INFINITY, floor
            ):
                heights = heights_of(floor)
                self.floor_count += (
                    low <= heights.enter and heights.leave <= high and has_area(floor)
                )
        return 0

    def add_walls(self, low, high):
        wall = cython.declare(Fragment)
        for index in range(self.triangle_count):
            if not self.cut_out(index, low, high, cython.address(wall)):
                continue
            if has_area(cython.address(wall)):
                a = wall.corners[wall.count - 1]
                for corner in range(wall.count):
                    self.segments.push_back(Segment(a, wall.corners[corner]))
                    a = wall.corners[corner]
            else:
                a = furthest_from(cython.address(wall), wall.corners[0])
                self.segments.push_back(Segment(a, furthest_from(cython.address(wall), a)))
        return 0

    def add_drops(self):
        """Follow the cell's sides from within, and each floor's edges from just outside it."""
        if not self.floor_count:
            return self.add_square()
        is_whole: cython.bint = True
        area: cython.double = 0
        for index in range(self.floor_count):
            floor = self.floors + index
            a, area = floor.corners[floor.count - 1], area + area_of(floor)
            for corner in range(floor.count):
                b = floor.corners[corner]
                if not is_on_a_side(a, b) and dot_xz(a, b, b) > SLIVER and not self.has_edge(b, a):
                    scale, is_whole = CRACK / distance_xz(a, b), False
                    x, z = (a.z - b.z) * scale, (b.x - a.x) * scale
                    self.add_unsupported(Point(a.x + x, 0, a.z + z), Point(b.x + x, 0, b.z + z))
                a = b
        for side in range(0 if is_whole and area >= 1 else 4):
            self.add_unsupported(corner_at(side, CRACK), corner_at(side + 1, CRACK))
        return 0

    def has_edge(self, a, b):
        """Most edges are shared with the next triangle, which is quick to see."""
        for index in range(self.floor_count):
            floor = self.floors + index
            start = floor.corners + (floor.count - 1)
            for corner in range(floor.count):
                end = floor.corners + corner
                if dot_xz(a, start[0], start[0]) + dot_xz(b, end[0], end[0]) < SLIVER:
                    return True
                start = end
        return False

    def add_unsupported(self, a, b):
        """Add those parts of a segment that lie in the cell, and over no floor."""
        inside = Interval(0, 1)
        clip(cython.address(inside), a.x, b.x, CRACK / 2, 1 - CRACK / 2)
        clip(cython.address(inside), a.z, b.z, CRACK / 2, 1 - CRACK / 2)
        spans = cython.declare(Interval[MAX_CELL_TRIANGLES])
        count: cython.int = 0
        for index in range(self.floor_count if inside.enter < inside.leave else 0):
            spans[count] = part_over(self.floors + index, a, b)
            if spans[count].enter <= inside.enter and inside.leave <= spans[count].leave:
                return 0
            count += spans[count].enter < spans[count].leave
        self.work += 2 + self.floor_count
        reached: cython.double = inside.enter
        while reached < inside.leave - 1e-6:
            onward: cython.double = reached
            resumed: cython.double = inside.leave
            for index in range(count):
                if spans[index].enter <= reached + 1e-6:
                    onward = max(onward, spans[index].leave)
                else:
                    resumed = min(resumed, spans[index].enter)
            # A line that crosses a crack lacks a floor there, and no foot would notice.
            if onward == reached and (resumed - reached) * distance_xz(a, b) > 2 * CRACK:
                self.segments.push_back(Segment(lerp(a, b, reached), lerp(a, b, resumed)))
            reached = resumed if onward == reached else onward
        return 0

    def add_square(self):
        for side in range(4):
            self.segments.push_back(Segment(corner_at(side, 0), corner_at(side + 1, 0)))
        return 0


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def place(cell: CellGeometry, index: cython.int, fragment: cython.pointer[Fragment]) -> cython.void:
    fragment.count = 3
    for corner in range(3):
        fragment.corners[corner] = cell.triangles[index].corners[corner]


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def passes_by(corners: cython.pointer[Point], facing: cython.double) -> cython.bint:
    """Return whether the cell lies wholly outside an edge, or wholly beside an upright triangle."""
    a = corners[2]
    for corner in range(3):
        b = corners[corner]
        side = cross_xz(a, b, Point(0.5, 0, 0.5))
        side = fabs(side) if facing == 0 else side if facing > 0 else -side
        if side > (0.5 + OVERHANG) * (fabs(b.x - a.x) + fabs(b.z - a.z)) + 1e-9:
            return True
        a = b
    return False


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def corner_at(number: cython.int, inset: cython.double) -> Point:
    """The corners of a cell are numbered in turn round it."""
    return Point(1 - inset if (number + 1) & 2 else inset, 0, 1 - inset if number & 2 else inset)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def is_on_a_side(a: Point, b: Point) -> cython.bint:
    return max(a.x, b.x) <= 0 or min(a.x, b.x) >= 1 or max(a.z, b.z) <= 0 or min(a.z, b.z) >= 1


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def area_of(fragment: cython.pointer[Fragment]) -> cython.double:
    corners, twice = cython.address(fragment.corners[0]), 0.0
    for corner in range(2, fragment.count):
        twice += cross_xz(corners[0], corners[corner - 1], corners[corner])
    return fabs(twice) / 2


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def has_area(fragment: cython.pointer[Fragment]) -> cython.bint:
    return area_of(fragment) > SLIVER


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def heights_of(fragment: cython.pointer[Fragment]) -> Interval:
    low = high = fragment.corners[0].y
    for corner in range(1, fragment.count):
        low, high = min(low, fragment.corners[corner].y), max(high, fragment.corners[corner].y)
    return Interval(low, high)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def furthest_from(fragment: cython.pointer[Fragment], point: Point) -> Point:
    best, most = point, 0.0
    for corner in range(fragment.count):
        other = fragment.corners[corner]
        if dot_xz(point, other, other) > most:
            best, most = other, dot_xz(point, other, other)
    return best


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def part_over(floor: cython.pointer[Fragment], a: Point, b: Point) -> Interval:
    """A floor faces up, so it lies on the left of its edges."""
    span, start = Interval(0, 1), floor.corners[max(floor.count - 1, 0)]
    for corner in range(floor.count):
        end = floor.corners[corner]
        at_a, at_b = cross_xz(start, end, a) - 1e-9, cross_xz(start, end, b) - 1e-9
        if at_a > 0 and at_b > 0:
            return Interval(1, 0)
        if at_a > 0:
            span.enter = max(span.enter, at_a / (at_a - at_b))
        elif at_b > 0:
            span.leave = min(span.leave, at_a / (at_a - at_b))
        start = end
    return span
