"""Stage 1: draw triangles into columns of solid spans.

A column's spans depend on nothing but the triangles over it: not on their order, nor on the sector
that asks. That is what makes two sectors agree along their seam.
"""

import cython
from cython.cimports.libc.math import INFINITY
from cython.cimports.libc.stdint import int64_t
from cython.cimports.zeronav_async._geometry.loops import Loops
from cython.cimports.zeronav_async._geometry.shapes import Point, between
from cython.cimports.zeronav_async._navmesh.bake.solid import (
    CHUNK_TRIANGLES,
    Extent,
    Span,
    whole_below,
)
from cython.cimports.zeronav_async._navmesh.mesh import NONE

TRIANGLES_IN_A_CHUNK = CHUNK_TRIANGLES

GRAZE = cython.declare(cython.double, 1e-4)  # In cells. A face that ends on a border stays there.
TURN_WORK = cython.declare(cython.int, 1000)


@cython.final
@cython.cclass
class Solid(Loops):
    def __init__(self, frame: dict):
        self.frame = frame
        self.free_span = NONE
        self.lowest_spans.assign(self.frame.side * self.frame.side, NONE)
        self.spans.reserve(2 * self.lowest_spans.size())
        self.bottoms.resize(self.frame.side)
        self.tops.resize(self.frame.side)
        self.count = -1

    @property
    def is_empty(self) -> bool:
        return self.spans.empty()

    def begin(self, vertices, triangles, chunk_bounds, material: cython.int):
        """Have `step` draw these. A row of `chunk_bounds` is a chunk's least and most X and Z."""
        self.vertices, self.triangles, self.chunk_bounds = vertices, triangles, chunk_bounds
        self.material, self.is_within_triangle = material, False
        self.phase, self.index, self.count = -1, 0, 0

    def begin_phase(self):
        return self.triangles.shape[0] if self.phase == 0 else -1

    def visit(self, index):
        if index % CHUNK_TRIANGLES == 0 and self.misses_chunk(index // CHUNK_TRIANGLES):
            self.index += CHUNK_TRIANGLES - 1
            return 1
        corners = cython.declare(Point[3])
        for corner in range(3):
            vertex = self.triangles[index, corner]
            x, z = (
                self.vertices[vertex, 0] / self.frame.cell_size,
                self.vertices[vertex, 2] / self.frame.cell_size,
            )
            corners[corner] = Point(x, self.vertices[vertex, 1], z)
        work = self.draw_triangle(corners)
        self.index -= self.is_within_triangle
        return 4 + work

    def misses_chunk(self, chunk):
        if chunk >= self.chunk_bounds.shape[0]:
            return False
        bounds, size = cython.address(self.chunk_bounds[chunk, 0]), self.frame.cell_size
        x, z, side = self.frame.x, self.frame.z, self.frame.side
        return (
            bounds[0] > (x + side + 1) * size
            or bounds[1] > (z + side + 1) * size
            or bounds[2] < (x - 1) * size
            or bounds[3] < (z - 1) * size
        )

    def draw_triangle(self, corners):
        a, b, c = corners[0], corners[1], corners[2]
        x, z, side, size = self.frame.x, self.frame.z, self.frame.side, self.frame.cell_size
        if max(a.x, b.x, c.x) < x - 1 or min(a.x, b.x, c.x) > x + side + 1:
            return 0
        if max(a.z, b.z, c.z) < z - 1 or min(a.z, b.z, c.z) > z + side + 1:
            return 0
        u = Point((b.x - a.x) * size, b.y - a.y, (b.z - a.z) * size)
        v = Point((c.x - a.x) * size, c.y - a.y, (c.z - a.z) * size)
        normal = Point(u.y * v.z - u.z * v.y, u.z * v.x - u.x * v.z, u.x * v.y - u.y * v.x)
        tilt = normal.x * normal.x + normal.z * normal.z
        if tilt + normal.y * normal.y < 1e-24:
            return 0
        most_tilt = normal.y * self.frame.max_rise * (1 + 1e-6)
        is_walkable: cython.bint = normal.y > 0 and tilt <= most_tilt * most_tilt
        self.rise = size * max(abs(normal.x), abs(normal.z)) / normal.y if is_walkable else 0
        rows = cython.declare(int64_t[2])
        cells_under(min(a.z, b.z, c.z), max(a.z, b.z, c.z), normal.z, rows)
        row: int64_t = self.next_row if self.is_within_triangle else max(rows[0], z)
        work: cython.Py_ssize_t = 0
        while row <= min(rows[1], z + side - 1) and work < TURN_WORK:
            work += self.draw_row(corners, row, normal, is_walkable)
            row += 1
        self.next_row, self.is_within_triangle = row, row <= min(rows[1], z + side - 1)
        return work

    def draw_row(self, corners, row, normal, is_walkable):
        half, piece = cython.declare(Point[5]), cython.declare(Point[7])
        count = clipped(corners, 3, row - GRAZE, 1, half)
        count = clipped(half, count, row + 1 + GRAZE, -1, piece)
        if count == 0:
            return 2
        least = most = piece[0].x
        for corner in range(1, count):
            least, most = min(least, piece[corner].x), max(most, piece[corner].x)
        columns = cython.declare(int64_t[2])
        cells_under(least, most, normal.x, columns)
        x = self.frame.x
        first, last = max(columns[0], x), min(columns[1], x + self.frame.side - 1)
        if columns[0] == columns[1] or (normal.x == 0 and normal.z == 0):
            bottom = top = piece[0].y  # Every column is alike.
            for corner in range(1, count):
                bottom, top = min(bottom, piece[corner].y), max(top, piece[corner].y)
            for column in range(first - x, last + 1 - x):
                self.bottoms[column], self.tops[column] = bottom, top
        elif first <= last:
            self.measure_columns(piece, count, first, last)
        near, far = extent_on(piece, count, row), extent_on(piece, count, row + 1)
        span = cython.declare(Span)
        span.rise, span.material = self.rise, self.material
        for column in range(first - x, last + 1 - x):
            span.bottom, span.top = self.bottoms[column], self.tops[column]
            span.walkable_top = span.top if is_walkable else -INFINITY
            for corner in range(4):
                extent, at = far if corner // 2 else near, x + column + corner % 2
                is_covered: cython.bint = extent.low <= at <= extent.high
                span.corner_tops[corner] = span.walkable_top if is_covered else -INFINITY
            if span.top > -INFINITY:
                self.add_span((row - self.frame.z) * self.frame.side + column, span)
        return 10 + 2 * max(last + 1 - first, 0)

    def measure_columns(self, piece, count, first, last):
        """A flat piece is lowest and highest on its outline, so its inside is not looked at."""
        for column in range(first - self.frame.x, last + 1 - self.frame.x):
            self.bottoms[column], self.tops[column] = INFINITY, -INFINITY
        for corner in range(count):
            self.trace_edge(
                piece[corner], piece[corner + 1 if corner + 1 < count else 0], first, last
            )
        return 0

    def trace_edge(self, a, b, first, last):
        if a.x > b.x:
            a, b = b, a
        is_upright: cython.bint = b.x - a.x < 1e-9
        rise = 0 if is_upright else (b.y - a.y) / (b.x - a.x)
        first = max(first, whole_below(a.x - 2 * GRAZE))
        last = min(last, whole_below(b.x + 2 * GRAZE))
        for column in range(first, last + 1):
            near = a.y + rise * (min(max(a.x, column), b.x) - a.x)
            far = b.y if is_upright else a.y + rise * (max(min(b.x, column + 1), a.x) - a.x)
            slot = column - self.frame.x
            self.bottoms[slot] = min(self.bottoms[slot], near, far)
            self.tops[slot] = max(self.tops[slot], near, far)
        return 0

    def add_span(self, column, span):
        """Spans less than `cell_height` apart become one."""
        gap = self.frame.cell_height
        below, current = NONE, self.lowest_spans[column]
        while current != NONE and self.spans[current].bottom <= span.top + gap:
            other = self.spans[current]
            if other.top + gap < span.bottom:
                below = current
            else:
                span = united(span, other)
                self.spans[current].above, self.free_span = self.free_span, current
            current = other.above
        span.above = current
        index: cython.int = self.free_span
        if index == NONE:
            index = self.spans.size()
            self.spans.push_back(span)
        else:
            self.free_span = self.spans[index].above
            self.spans[index] = span
        if below == NONE:
            self.lowest_spans[column] = index
        else:
            self.spans[below].above = index
        return 0


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def united(a: Span, b: Span) -> Span:
    """Where two surfaces lie at one height, the later material wins."""
    if b.walkable_top >= a.walkable_top:
        a.rise = max(a.rise, b.rise) if b.walkable_top == a.walkable_top else b.rise
    for corner in range(4):
        a.corner_tops[corner] = max(a.corner_tops[corner], b.corner_tops[corner])
    if b.walkable_top > a.walkable_top or (
        b.walkable_top == a.walkable_top and b.material > a.material
    ):
        a.walkable_top, a.material = b.walkable_top, b.material
    a.bottom, a.top = min(a.bottom, b.bottom), max(a.top, b.top)
    return a


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def cells_under(
    low: cython.double, high: cython.double, facing: cython.double, cells: cython.pointer[int64_t]
) -> cython.void:
    """The first and last cell. A wall that stands on a border fills the cell behind it."""
    cells[0] = whole_below(low + GRAZE)
    cells[1] = -whole_below(GRAZE - high) - 1
    if cells[1] < cells[0]:
        cells[0] = cells[1] = cells[1] if facing > 0 else cells[0]


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def clipped(
    corners: cython.pointer[Point],
    count: cython.int,
    z: cython.double,
    sign: cython.double,
    kept: cython.pointer[Point],
) -> cython.int:
    """Keep the part of a polygon on one side of `z`, and return how many corners it has."""
    size = 0
    for corner in range(count):
        a, b = corners[corner], corners[corner + 1 if corner + 1 < count else 0]
        here, there = sign * (a.z - z), sign * (b.z - z)
        if here >= 0:
            kept[size] = a
            size += 1
        if (here >= 0) != (there >= 0):
            kept[size] = between(a, b, here / (here - there))
            size += 1
    return size


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def extent_on(piece: cython.pointer[Point], count: cython.int, z: cython.double) -> Extent:
    """Along X, of the part of a row's piece that lies on one of the row's two borders."""
    extent = Extent(INFINITY, -INFINITY)
    for corner in range(count):
        if abs(piece[corner].z - z) <= 2 * GRAZE:
            extent.low = min(extent.low, piece[corner].x - 50 * GRAZE)
            extent.high = max(extent.high, piece[corner].x + 50 * GRAZE)
    return extent
