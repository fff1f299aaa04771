"""Stage 4: cover the eroded spans exactly with flat rectangles, and triangulate those.

This takes the place of Recast's regions and contours. A rectangle grows greedily, first along X
and then row by row, while its spans share a material and stay near one plane. It grows along the
connections between spans, so floors above floors need no further care. Each outline takes in the
corners of the rectangles beside it, so the triangles meet edge to edge.
"""

import cython
from cython.cimports.libc.math import fabs
from cython.cimports.zeronav_async._geometry.phased_kernel import PhasedKernel
from cython.cimports.zeronav_async._geometry.planar import dot_xz
from cython.cimports.zeronav_async._geometry.shapes import Point
from cython.cimports.zeronav_async._navmesh.bake.compact_heightfield import (
    SPANS_IN_A_TURN,
    CompactHeightfield,
    neighbour_of,
    turns_for,
)
from cython.cimports.zeronav_async._navmesh.bake.rectangles import (
    ADDING_CELLS,
    FINDING_TWINS,
    FREEING,
    GROWING,
    TRIANGULATING,
    FlatRectangle,
    SpanCorners,
)
from cython.cimports.zeronav_async._navmesh.mesh import NONE, SEAM, WALL, PolyMesh

# An outline keeps its rectangle on the right. For each leg these give the direction ahead, the
# direction out, and the corner of a cell at which the leg starts.
AHEAD = cython.declare(cython.int[4], [1, 3, 0, 2])
OUTWARDS = cython.declare(cython.int[4], [2, 1, 3, 0])
FIRST_CORNER = cython.declare(cython.int[4], [0, 1, 3, 2])

# These are fractions of the height error. A first row that took it all would leave none for more.
ERROR = cython.declare(cython.double, 0.75)
FIRST_ROW_ERROR = cython.declare(cython.double, 0.4)


@cython.final
@cython.cclass
class RectangleCover(PhasedKernel):
    """`mesh` has X and Z in cells, counted from the world's origin."""

    def __init__(self, compact: CompactHeightfield):
        self.compact, self.mesh = compact, PolyMesh()

    def begin_phase(self):
        if self.phase == ADDING_CELLS:
            self.cells.reserve(self.compact.spans.size())
            return turns_for(self.compact.spans.size())
        if self.phase == GROWING:
            return self.compact.spans.size()
        if self.phase == TRIANGULATING:
            self.reserve()
            return self.rects.size()
        if self.phase == FINDING_TWINS:
            return self.mesh.edges.size()
        return 1 if self.phase == FREEING else -1

    def visit(self, index):
        if self.phase == ADDING_CELLS:
            first: cython.int = index * SPANS_IN_A_TURN
            count: cython.int = self.compact.spans.size()
            for span in range(first, min(first + SPANS_IN_A_TURN, count)):
                self.add_cell(span)
            return 2 * SPANS_IN_A_TURN
        if self.phase == GROWING:
            return self.grow(index)
        if self.phase == TRIANGULATING:
            return self.triangulate(self.rects[index])
        return self.find_twin(index) if self.phase == FINDING_TWINS else self.free_cells()

    def reserve(self):
        """A plane mesh has under two triangles for each vertex, and seams add few vertices."""
        triangles = 2 * self.mesh.vertices.size() + 64
        self.mesh.faces.reserve(triangles)
        self.mesh.edges.reserve(3 * triangles)
        self.next_leaving.reserve(3 * triangles)
        return 0

    def free_cells(self):
        """Fine cells take megabytes, and a step to free."""
        work: cython.int = self.cells.size() // 16
        self.cells.clear()
        self.cells.shrink_to_fit()
        return work

    def add_cell(self, span):
        config, spans = cython.address(self.compact.config), self.compact.spans.data()
        own = spans + span
        cell = cython.declare(SpanCorners)
        cell.is_inside = (
            own.is_kept
            and min(own.x, own.z) >= config.border
            and max(own.x, own.z) < config.side - config.border
        )
        cell.is_taken = not cell.is_inside
        for corner in range(4 if cell.is_inside else 0):
            direction_x, direction_z = direction_at(corner, 0), direction_at(corner, 1)
            by_x, by_z = own.neighbours[direction_x], own.neighbours[direction_z]
            across = max(
                neighbour_of(self.compact, by_x, direction_z),
                neighbour_of(self.compact, by_z, direction_x),
            )
            # A span is as high as its cell's highest point, so on a slope the least is the truth.
            cell.heights[corner] = min(
                own.y,
                spans[span if by_x == NONE else by_x].y,
                spans[span if by_z == NONE else by_z].y,
                spans[span if across == NONE else across].y,
            )
            cell.vertices[corner] = NONE
        self.cells.push_back(cell)
        return 0

    def grow(self, span):
        """Add one row at a turn."""
        if not self.is_growing:
            if self.cells[span].is_taken:
                stop = min(span + SPANS_IN_A_TURN, self.count)
                while self.index < stop and self.cells[self.index].is_taken:
                    self.index += 1
                return 1 + (self.index - span) // 8
            width, last = 1, span
            while self.fits(neighbour_of(self.compact, last, 1), span, width, 0):
                width, last = width + 1, neighbour_of(self.compact, last, 1)
                self.cells[last].is_taken = True
            self.cells[span].is_taken = True
            self.rects.push_back(FlatRectangle(span, width, 1))
            self.last_row = span
        rect = cython.address(self.rects.back())
        self.is_growing = self.add_row(rect)
        self.index -= self.is_growing
        if not self.is_growing:
            corner = span
            for leg in range(4):
                self.make_vertex(corner, FIRST_CORNER[leg])
                for _ in range((rect.depth if leg % 2 else rect.width) - 1):
                    corner = neighbour_of(self.compact, corner, AHEAD[leg])
        return 2 * rect.width + (0 if self.is_growing else 20 + rect.depth)

    def fits(self, span, first, x, z):
        """The rectangle starts at `first`, and the span lies `(x, z)` cells from there."""
        if span == NONE or self.cells[span].is_taken:
            return False
        if self.compact.spans[span].material != self.compact.spans[first].material:
            return False
        base: cython.p_double = self.cells[first].heights
        along_x, along_z = base[1] - base[0], base[2] - base[0]
        plane = base[0] + along_x * x + along_z * z
        own: cython.p_double = self.cells[span].heights
        off_plane = max(
            fabs(own[0] - plane),
            fabs(own[1] - plane - along_x),
            fabs(own[2] - plane - along_z),
            fabs(own[3] - plane - along_x - along_z),
        )
        return off_plane <= self.compact.config.height_error * (ERROR if z else FIRST_ROW_ERROR)

    def add_row(self, rect):
        above = self.last_row
        first = span = neighbour_of(self.compact, above, 3)
        for x in range(rect.width):
            if span != neighbour_of(self.compact, above, 3) or not self.fits(
                span, rect.first, x, rect.depth
            ):
                return False
            above, span = neighbour_of(self.compact, above, 1), neighbour_of(self.compact, span, 1)
        self.last_row = span = first
        for _ in range(rect.width):
            self.cells[span].is_taken = True
            span = neighbour_of(self.compact, span, 1)
        rect.depth += 1
        return True

    def make_vertex(self, span, corner):
        """It is shared by all the cells that can be reached round that corner."""
        if self.cells[span].vertices[corner] != NONE:
            return 0
        config, own = cython.address(self.compact.config), cython.address(self.compact.spans[span])
        x, z = config.x + own.x + corner % 2, config.z + own.z + corner // 2
        vertex = self.mesh.add_vertex(Point(x, self.cells[span].heights[corner], z))
        self.cells[span].vertices[corner] = vertex
        self.is_tight.push_back(own.is_tight)
        for axis in range(2):
            other, its_corner = span, corner
            for leg in range(3):
                other = neighbour_of(
                    self.compact, other, direction_at(its_corner, axis ^ (leg & 1))
                )
                if other == NONE or not self.cells[other].is_inside:
                    break
                its_corner ^= 1 << (axis ^ (leg & 1))
                self.cells[other].vertices[its_corner] = vertex
                self.is_tight[vertex] |= self.compact.spans[other].is_tight
        return 0

    def triangulate(self, rect):
        """Go from the first corner to the one opposite, by the shorter diagonal each time."""
        opposite = self.trace_outline(rect)
        self.first_leaving.resize(self.mesh.vertices.size(), NONE)
        material = self.compact.spans[rect.first].material
        corners, twins = self.outline.data(), self.outline_twins.data()
        right: cython.int = self.outline.size() - 1
        left: cython.int = 1
        edge = self.add_triangle(corners[right], corners[0], corners[1], material)
        self.mesh.edges[edge].twin, self.mesh.edges[edge + 1].twin = twins[right], twins[0]
        while right - left > 2:
            if right - 1 == opposite or (
                left + 1 < opposite
                and self.squared_gap(left + 1, right) < self.squared_gap(left, right - 1)
            ):
                edge = self.add_triangle(corners[left], corners[left + 1], corners[right], material)
                self.mesh.edges[edge].twin = twins[left]
                left += 1
            else:
                right -= 1
                edge = self.add_triangle(
                    corners[right], corners[right + 1], corners[left], material
                )
                self.mesh.edges[edge].twin = twins[right]
        edge = self.add_triangle(corners[left], corners[opposite], corners[right], material)
        self.mesh.edges[edge].twin, self.mesh.edges[edge + 1].twin = twins[left], twins[opposite]
        return rect.width + rect.depth + 6 * self.outline.size()

    def squared_gap(self, one, other):
        a, b = self.mesh.vertices[self.outline[one]].at, self.mesh.vertices[self.outline[other]].at
        return dot_xz(a, b, b)

    def trace_outline(self, rect):
        """List its vertices, and what lies beyond the edge from each.

        Return the place in that list of the corner opposite the first.
        """
        self.outline.clear()
        self.outline_twins.clear()
        span = rect.first
        opposite: cython.int = 0
        for leg in range(4):
            for along in range(rect.depth if leg % 2 else rect.width):
                if along:
                    span = neighbour_of(self.compact, span, AHEAD[leg])
                beyond = neighbour_of(self.compact, span, OUTWARDS[leg])
                is_seam: cython.bint = (
                    beyond != NONE
                    and self.compact.spans[beyond].is_kept
                    and not self.cells[beyond].is_inside
                )
                twin: cython.int = SEAM - OUTWARDS[leg] if is_seam else WALL
                if along and twin != self.outline_twins.back():
                    self.make_vertex(span, FIRST_CORNER[leg])
                vertex = self.cells[span].vertices[FIRST_CORNER[leg]]
                if vertex != NONE:
                    self.outline.push_back(vertex)
                    self.outline_twins.push_back(twin)
            if leg == 1:
                opposite = self.outline.size()
        return opposite

    def add_triangle(self, a, b, c, material):
        """Return its first edge."""
        corners = cython.declare(cython.int[3], [a, b, c])
        first = 3 * self.mesh.add_face(corners, 3, material)
        for corner in range(3):
            self.next_leaving.push_back(self.first_leaving[corners[corner]])
            self.first_leaving[corners[corner]] = first + corner
        return first

    def find_twin(self, edge):
        """Each pair is looked for once, from its older vertex."""
        edges = self.mesh.edges.data()
        start, end = edges[edge].origin, edges[edges[edge].next].origin
        if edges[edge].twin != WALL or start < end:
            return 1
        other = self.first_leaving[end]
        while other != NONE and edges[edges[other].next].origin != start:
            other = self.next_leaving[other]
        if other != NONE:
            edges[edge].twin, edges[other].twin = other, edge
        return 3


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def direction_at(corner: cython.int, axis: cython.int) -> cython.int:
    """Return the direction along an axis to the next cell that has this corner."""
    return 2 * axis + (corner >> axis & 1)
