"""Finds the closed solids in a soup of triangles, so that the bake can leave their insides out.

One column of the heightfield cannot tell a rock that is sunk into the ground from two storeys with
a ceiling between them. Only the way the triangles join can. Corners that nearly coincide are
welded, and each half-edge is paired with one that runs the other way. Where more than two faces
meet, each takes the nearest behind its back, as in Weiler's radial edge structure (1986), so solids
that touch each other or the ground come apart. Pairs make shells. A shell is closed if all its
holes are cracks without area, as T-junctions leave.

Each triangle of a closed shell is labelled with the volume of the shell's bounds. That tells solids
apart, and says which of two is the inner one.
"""

import cython
import numpy as np
from cython.cimports.libc.math import INFINITY, M_PI, atan2, exp, fabs, floor, log
from cython.cimports.libc.stdint import int64_t
from cython.cimports.libc.string import memcpy
from cython.cimports.zeronav_async._geometry.phased_kernel import PhasedKernel
from cython.cimports.zeronav_async._geometry.planar import cross_xz
from cython.cimports.zeronav_async._geometry.shapes import (
    Bounds,
    Interval,
    Point,
    bounds_of,
    bounds_round,
    clip,
    distance,
    grown,
    including,
    overlaps,
    squared_distance,
)
from cython.cimports.zeronav_async._geometry.vectors import cross, dot, normalized, subtract
from cython.cimports.zeronav_async._navmesh.bake.closed_solids import (
    CLEARING,
    COUNTING,
    ITEMS_IN_A_TURN,
    JOINING_HOLES,
    LABELLING,
    LISTING_EDGES,
    MARKING_OPEN,
    MAX_FACES_AT_AN_EDGE,
    MEASURING_HOLES,
    MEASURING_SHELLS,
    PAIRING,
    SEALING_CRACKS,
    SURVEYING,
    WELDING,
    Hole,
    Shell,
    corner_of,
    root_of,
    spread,
    unite,
)

NONE = cython.declare(cython.int, -1)
WELD = cython.declare(cython.double, 3e-4)  # Corners weld within this share of a typical edge.
BUCKET = cython.declare(cython.double, 32)  # A bucket of corners is so many tolerances wide.
SLOTS_IN_AN_ITEM = cython.declare(cython.size_t, 32)
SAME_ANGLE = cython.declare(cython.double, 1e-3)


@cython.final
@cython.cclass
class SolidFinder(PhasedKernel):
    def __init__(self, vertices, triangles, window=None):
        """A source may leave out the triangles that lie outside the `window` it was asked for."""
        self.arrays, self.is_cut_to_window = (vertices, triangles), window is not None
        if window is not None:
            self.window = bounds_of(window)
        if len(triangles) >= 4:
            points: cython.const[cython.double][:, ::1] = vertices
            corners: cython.const[cython.int][:, ::1] = triangles
            self.vertices = cython.cast(cython.pointer[Point], cython.address(points[0, 0]))
            self.corners = cython.address(corners[0, 0])
            self.vertex_count, self.triangle_count = points.shape[0], corners.shape[0]

    @property
    def solids(self):
        """Each triangle's label, or 0 if it is of no solid. It is None if there is no solid."""
        if not self.has_solids:
            return None
        labels = np.empty(self.triangle_count)
        slots: cython.double[::1] = labels
        memcpy(cython.address(slots[0]), self.labels.data(), labels.nbytes)
        return labels

    def begin_phase(self):
        if self.phase > LABELLING or (
            self.phase > SURVEYING and not (self.faces_up and self.faces_down)
        ):
            return -1
        self.items = self.count_items()
        return (self.items + ITEMS_IN_A_TURN - 1) // ITEMS_IN_A_TURN

    def count_items(self):
        if self.phase == CLEARING:
            self.tolerance = WELD * exp(self.log_sizes / max(self.sizes_sampled, 1))
            self.vertex_mask = mask_for(2 * self.vertex_count)
            self.vertex_table.reserve(self.vertex_mask + 1)
            self.welded.reserve(self.vertex_count)
            self.degrees.reserve(self.vertex_count)
            self.first_heads.reserve(self.vertex_count)
            self.hole_parents.reserve(self.vertex_count)
            self.welded_corners.reserve(3 * self.triangle_count)
            self.next_heads.reserve(3 * self.triangle_count)
            self.next_alike.reserve(3 * self.triangle_count)
            self.shell_parents.reserve(self.triangle_count)
            return (self.vertex_mask + 1) // SLOTS_IN_AN_ITEM
        if self.phase == LABELLING:
            self.labels.reserve(self.triangle_count)
        if self.phase == WELDING:
            return self.vertex_count
        if JOINING_HOLES <= self.phase <= MARKING_OPEN:
            return self.unpaired.size()
        return 3 * self.triangle_count if self.phase == PAIRING else self.triangle_count

    def visit(self, index):
        first: cython.int = index * ITEMS_IN_A_TURN
        stop: cython.int = min(first + ITEMS_IN_A_TURN, self.items)
        work: cython.Py_ssize_t = 0
        if self.phase == SURVEYING:
            for item in range(first, stop):
                work += self.survey(item)
        elif self.phase == PAIRING:
            for item in range(first, stop):
                work += self.pair(item) if self.next_alike[item] >= NONE else 0
        else:
            for item in range(first, stop):
                work += self.take(item)
        return work + 1

    def take(self, item):
        if self.phase == CLEARING:
            self.vertex_table.resize((item + 1) * SLOTS_IN_AN_ITEM, NONE)
        elif self.phase == WELDING:
            return self.weld(item)
        elif self.phase == COUNTING:
            self.count_corners(item)
        elif self.phase == LISTING_EDGES:
            return self.list_edges(item)
        elif self.phase == JOINING_HOLES:
            edge = self.unpaired[item]
            unite(self.hole_parents.data(), corner_of(self, edge, 0), corner_of(self, edge, 1))
        elif self.phase == MEASURING_HOLES:
            self.measure_hole(self.unpaired[item])
        elif self.phase == SEALING_CRACKS:
            edge = self.unpaired[item]
            if self.is_crack(edge):
                unite(self.shell_parents.data(), edge // 3, self.hole_at(edge).triangle)
        elif self.phase == MARKING_OPEN:
            self.mark_open(self.unpaired[item])
        elif self.phase == MEASURING_SHELLS:
            self.measure_shell(item)
        else:
            self.label(item)
        return 2

    def survey(self, triangle):
        """A solid has faces both up and down, so most terrains need no more than this."""
        corners = self.corners + 3 * triangle
        a, b, c = self.vertices[corners[0]], self.vertices[corners[1]], self.vertices[corners[2]]
        self.faces_up |= cross_xz(a, b, c) < 0
        self.faces_down |= cross_xz(a, b, c) > 0
        if self.is_cut_to_window:  # A source that gives a triangle outside has cut nothing off.
            own = including(bounds_round(a, b), c)
            self.is_cut_to_window = overlaps(cython.address(own), cython.address(self.window))
        if triangle < 64 or triangle % 16 == 0:
            squared = min(squared_distance(a, b), squared_distance(b, c), squared_distance(c, a))
            if squared > 1e-16:
                self.log_sizes += log(squared) / 2
                self.sizes_sampled += 1
        return 1

    def weld(self, vertex):
        """Look in each bucket that the tolerance reaches, which is seldom more than one."""
        at, tolerance, work = self.vertices[vertex], self.tolerance, 4
        self.welded.push_back(vertex)
        self.degrees.push_back(0)
        self.first_heads.push_back(NONE)
        self.hole_parents.push_back(NONE)
        size = BUCKET * tolerance
        for x in range(bucket_of(at.x - tolerance, size), bucket_of(at.x + tolerance, size) + 1):
            for y in range(
                bucket_of(at.y - tolerance, size), bucket_of(at.y + tolerance, size) + 1
            ):
                for z in range(
                    bucket_of(at.z - tolerance, size), bucket_of(at.z + tolerance, size) + 1
                ):
                    slot = spread(x, y, z) & self.vertex_mask
                    while self.vertex_table[slot] != NONE:
                        other = self.vertex_table[slot]
                        if squared_distance(at, self.vertices[other]) <= tolerance * tolerance:
                            self.welded[vertex] = other
                            return work
                        slot, work = (slot + 1) & self.vertex_mask, work + 1
        slot = spread(bucket_of(at.x, size), bucket_of(at.y, size), bucket_of(at.z, size))
        while self.vertex_table[slot & self.vertex_mask] != NONE:
            slot += 1
        self.vertex_table[slot & self.vertex_mask] = vertex
        return work

    def count_corners(self, triangle):
        self.shell_parents.push_back(NONE)
        for edge in range(3 * triangle, 3 * triangle + 3):
            vertex = self.welded[self.corners[edge]]
            self.welded_corners.push_back(vertex)
            self.next_heads.push_back(NONE)
            self.next_alike.push_back(behind(NONE))
            self.degrees[vertex] += 1
        return 0

    def list_edges(self, triangle):
        """An edge is listed at the end where fewer meet, so that no list grows long at a fan."""
        first, alike, work = 3 * triangle, self.next_alike.data(), 6
        a, b, c = corner_of(self, first, 0), corner_of(self, first, 1), corner_of(self, first, 2)
        if a == b or b == c or c == a:
            return 1
        for edge in range(first, first + 3):
            is_at_a: cython.bint = 2 * self.degrees[a] + (a < b) <= 2 * self.degrees[b]
            heads = self.first_heads.data() + (a if is_at_a else b)
            head: cython.int = heads[0]
            while head != NONE and corner_of(self, head, 0) + corner_of(self, head, 1) != a + b:
                head, work = self.next_heads[head], work + 1
            if head == NONE:
                self.next_heads[edge], heads[0], alike[edge] = heads[0], edge, NONE
            else:
                alike[edge], alike[head] = behind(alike[head]), edge
            a, b, c = b, c, a
        return work

    def pair(self, edge):
        """The half-edge heads a chain."""
        other = self.next_alike[edge]
        edges = cython.declare(cython.int[MAX_FACES_AT_AN_EDGE])
        count: cython.int = 1
        edges[0] = edge
        while other != NONE:
            if count < MAX_FACES_AT_AN_EDGE:
                edges[count], count = other, count + 1
            else:
                self.unpaired.push_back(other)
            other = behind(self.next_alike[other])
        if count == 1:
            self.unpaired.push_back(edge)
        elif count == 2 and corner_of(self, edge, 0) != corner_of(self, edges[1], 0):
            unite(self.shell_parents.data(), edge // 3, edges[1] // 3)
        else:
            return self.pair_round(edges, count)
        return 2

    def pair_round(self, edges, count):
        """Pair the faces at one edge, those with the narrowest wedge between their backs first."""
        origin = corner_of(self, edges[0], 0)
        start = self.vertices[origin]
        axis = normalized(subtract(self.vertices[corner_of(self, edges[0], 1)], start))
        across = normalized(cross(axis, Point(1, 0, 0) if fabs(axis.x) < 0.6 else Point(0, 1, 0)))
        onward, angles = cross(axis, across), cython.declare(cython.double[MAX_FACES_AT_AN_EDGE])
        for one in range(1, (count + 1) // 2):  # The chain has all but its head in reverse.
            edges[one], edges[count - one] = edges[count - one], edges[one]
        for one in range(count):
            spoke = subtract(self.vertices[corner_of(self, edges[one], 2)], start)
            angles[one] = atan2(dot(spoke, onward), dot(spoke, across))
        while True:
            least, front, back = INFINITY, NONE, NONE
            for one in range(count):
                if edges[one] == NONE or corner_of(self, edges[one], 0) != origin:
                    continue
                for other in range(count):
                    if edges[other] != NONE and corner_of(self, edges[other], 0) != origin:
                        wedge = angles[one] - angles[other] - SAME_ANGLE
                        wedge -= 2 * M_PI * floor(wedge / (2 * M_PI))
                        if wedge < least - SAME_ANGLE:
                            least, front, back = wedge, one, other
            if front == NONE:
                break
            unite(self.shell_parents.data(), edges[front] // 3, edges[back] // 3)
            edges[front] = edges[back] = NONE
        for one in range(count):
            if edges[one] != NONE:
                self.unpaired.push_back(edges[one])
        return count * (5 + count * count // 16)

    def hole_at(self, edge):
        root = root_of(self.hole_parents.data(), corner_of(self, edge, 0))
        if self.hole_parents[root] == NONE:
            self.holes.push_back(Hole(Point(0, 0, 0), 0, edge // 3))
            self.hole_parents[root] = -1 - cython.cast(cython.int, self.holes.size())
        return cython.address(self.holes[-2 - self.hole_parents[root]])

    def shell_of(self, triangle):
        root = root_of(self.shell_parents.data(), triangle)
        if self.shell_parents[root] == NONE:
            at = self.vertices[self.corners[3 * root]]
            self.shells.push_back(Shell(Bounds(at, at), False))
            self.shell_parents[root] = -1 - cython.cast(cython.int, self.shells.size())
        return cython.address(self.shells[-2 - self.shell_parents[root]])

    def measure_hole(self, edge):
        hole = self.hole_at(edge)
        base = self.vertices[self.corners[3 * hole.triangle]]
        a, b = self.vertices[corner_of(self, edge, 0)], self.vertices[corner_of(self, edge, 1)]
        part = cross(subtract(a, base), subtract(b, base))
        hole.area = Point(hole.area.x + part.x, hole.area.y + part.y, hole.area.z + part.z)
        hole.perimeter += distance(a, b)
        return 0

    def is_crack(self, edge):
        hole = self.hole_at(edge)
        return distance(hole.area, Point(0, 0, 0)) <= self.tolerance * hole.perimeter

    def mark_open(self, edge):
        a, b = self.vertices[corner_of(self, edge, 0)], self.vertices[corner_of(self, edge, 1)]
        inside, window = Interval(0, 1), grown(self.window, -self.tolerance)
        if self.is_cut_to_window:
            clip(cython.address(inside), a.x, b.x, window.low.x, window.high.x)
            clip(cython.address(inside), a.z, b.z, window.low.z, window.high.z)
        if inside.enter <= inside.leave and not self.is_crack(edge):
            self.shell_of(edge // 3).is_open = True
        return 0

    def measure_shell(self, triangle):
        shell = self.shell_of(triangle)
        for corner in range(3 * triangle, 3 * triangle + 3 * (not shell.is_open)):
            shell.bounds = including(shell.bounds, self.vertices[self.corners[corner]])
        return 0

    def label(self, triangle):
        shell = self.shell_of(triangle)
        size = subtract(shell.bounds.high, shell.bounds.low)
        self.labels.push_back(0 if shell.is_open else size.x * size.y * size.z)
        self.has_solids |= self.labels.back() > 0
        return 0


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def behind(edge: cython.int) -> cython.int:
    """Mark the next half-edge of one that heads no chain, or take that mark off again."""
    return -3 - edge


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def bucket_of(coordinate: cython.double, size: cython.double) -> int64_t:
    """The offset keeps round figures off the borders, and the sum is positive."""
    return cython.cast(int64_t, min(max(coordinate / size, -1e14), 1e14) + (1e14 + 0.37))


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def mask_for(slots: cython.size_t) -> cython.size_t:
    size: cython.size_t = 64
    while size < slots:
        size *= 2
    return size - 1
