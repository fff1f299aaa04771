"""Stage 1: draw triangles into columns of solid spans.

A column's spans depend on nothing but the triangles over it: not on their order, nor on the sector
that asks. That is what makes two sectors agree along their seam.
"""

import cython
from cython.cimports.libc.math import INFINITY, fabs
from cython.cimports.libc.stdint import int64_t
from cython.cimports.zeronav_async._geometry.blocks import drop_blocks, item_made_at
from cython.cimports.zeronav_async._geometry.loops import Loops
from cython.cimports.zeronav_async._geometry.shapes import Point, between
from cython.cimports.zeronav_async._navmesh.bake.solid import Extent, Span, whole_below
from cython.cimports.zeronav_async._navmesh.bake.stock import Stock, is_at_end

GRAZE = cython.declare(cython.double, 1e-4)  # In cells. A face that ends on a border stays there.
TURN_WORK = cython.declare(cython.int, 500)


@cython.final
@cython.cclass
class Solid(Loops):
    def __init__(self, stock: Stock):
        self.stock, self.frame = stock, stock.frame

    def __dealloc__(self):
        drop_blocks(self.blocks, self.blocks.size())

    def begin_phase(self):
        if self.phase > 0:
            return -1
        self.lowest_spans.resize(self.frame.side * self.frame.side)
        self.bottoms.resize(self.frame.side)
        self.tops.resize(self.frame.side)
        return 1

    def visit(self, index):
        work: cython.Py_ssize_t = 0
        while work < TURN_WORK:
            if self.next_row < self.stop_row:
                work += self.draw_row(self.next_row)
                self.next_row += 1
            elif is_at_end(self.stock, cython.address(self.cursor)):
                return work
            elif self.stock.find_next(cython.address(self.cursor)):
                work += self.begin_triangle()
            else:
                work += 1
        self.index -= 1
        return work

    def begin_triangle(self):
        size = self.frame.cell_size
        for corner in range(3):
            at = self.cursor.corners[corner]
            self.corners[corner] = Point(at.x / size, at.y, at.z / size)
        a, b, c = self.corners[0], self.corners[1], self.corners[2]
        u = Point((b.x - a.x) * size, b.y - a.y, (b.z - a.z) * size)
        v = Point((c.x - a.x) * size, c.y - a.y, (c.z - a.z) * size)
        normal = Point(u.y * v.z - u.z * v.y, u.z * v.x - u.x * v.z, u.x * v.y - u.y * v.x)
        tilt = normal.x * normal.x + normal.z * normal.z
        if tilt + normal.y * normal.y < 1e-24:
            return 3
        most_tilt = normal.y * self.frame.max_rise * (1 + 1e-6)
        self.normal, self.is_walkable = normal, normal.y > 0 and tilt <= most_tilt * most_tilt
        self.rise = size * max(fabs(normal.x), fabs(normal.z)) / normal.y if self.is_walkable else 0
        rows = cython.declare(int64_t[2])
        cells_under(min(a.z, b.z, c.z), max(a.z, b.z, c.z), normal.z, rows)
        self.next_row = max(rows[0], self.frame.z)
        self.stop_row = min(rows[1] + 1, self.frame.z + self.frame.side)
        return 5

    def draw_row(self, row):
        half, piece = cython.declare(Point[5]), cython.declare(Point[7])
        count = clipped(self.corners, 3, row - GRAZE, 1, half)
        count = clipped(half, count, row + 1 + GRAZE, -1, piece)
        if count == 0:
            return 2
        least = most = piece[0].x
        bottom = top = piece[0].y
        for corner in range(1, count):
            least, most = min(least, piece[corner].x), max(most, piece[corner].x)
            bottom, top = min(bottom, piece[corner].y), max(top, piece[corner].y)
        columns = cython.declare(int64_t[2])
        cells_under(least, most, self.normal.x, columns)
        x = self.frame.x
        first, last = max(columns[0], x), min(columns[1], x + self.frame.side - 1)
        if first > last:
            return 5
        near, far = extent_on(piece, count, row), extent_on(piece, count, row + 1)
        # The columns between these are covered whole.
        low, high = max(near.low, far.low), min(near.high, far.high)
        is_even: cython.bint = columns[0] == columns[1] or bottom == top
        if not is_even and high - low > 4:
            after, before = whole_below(low + 0.01) + 1, whole_below(high - 0.01)
            self.measure_columns(piece, count, first, min(last, after - 1))
            self.measure_covered(row, max(first, after), min(last, before - 1))
            self.measure_columns(piece, count, max(first, before), last)
        elif not is_even:
            self.measure_columns(piece, count, first, last)
        span = cython.declare(Span)
        span.bottom, span.top, span.walkable_top = bottom, top, -INFINITY
        span.rise, span.material = self.rise, self.cursor.material
        span.corner_tops = [-INFINITY, -INFINITY, -INFINITY, -INFINITY]
        row_start: cython.int = (row - self.frame.z) * self.frame.side
        for column in range(first - x, last + 1 - x):
            if not is_even:
                span.bottom, span.top = self.bottoms[column], self.tops[column]
            if self.is_walkable:
                span.walkable_top = span.top
                for corner in range(4):
                    extent = far if corner // 2 else near
                    at: cython.double = x + column + corner % 2
                    is_covered: cython.bint = extent.low <= at <= extent.high
                    span.corner_tops[corner] = span.top if is_covered else -INFINITY
            if span.top > -INFINITY:
                self.add_span(row_start + column, cython.address(span))
        return 10 + 2 * (last + 1 - first)

    def measure_covered(self, row, first, last):
        """A whole cell is lowest and highest at two of its corners."""
        a, scale = self.corners[0], -self.frame.cell_size / self.normal.y
        along_x, along_z = self.normal.x * scale, self.normal.z * scale
        middle = a.y + along_z * (row + 0.5 - a.z)
        reach = fabs(along_x) / 2 + fabs(along_z) * (0.5 + GRAZE)
        for column in range(first, last + 1):
            y, slot = middle + along_x * (column + 0.5 - a.x), column - self.frame.x
            self.bottoms[slot], self.tops[slot] = y - reach, y + reach
        return 0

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
        gap, link = self.frame.cell_height, self.lowest_spans.data() + column
        while link[0] and link[0].top + gap < span.bottom:
            link = cython.address(link[0].above)
        if link[0] and link[0].bottom <= span.top + gap:
            unite(link[0], span)
            return self.merge_upwards(link[0])
        own = self.free_span
        if own:
            self.free_span = own.above
        else:
            slot = item_made_at(self.blocks, self.spans_made, cython.sizeof(Span))
            own = cython.cast(cython.pointer[Span], slot)
            self.spans_made += 1
        own[0] = span[0]
        own.above = link[0]
        link[0] = own
        return 0

    def merge_upwards(self, span):
        """One that has grown takes in those that it now reaches."""
        while span.above and span.above.bottom <= span.top + self.frame.cell_height:
            other = span.above
            unite(span, other)
            span.above = other.above
            other.above = self.free_span
            self.free_span = other
        return 0


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def unite(a: cython.pointer[Span], b: cython.pointer[cython.const[Span]]) -> cython.void:
    """Into `a`. Where two surfaces lie at one height, the later material wins."""
    if b.walkable_top > a.walkable_top:
        a.walkable_top, a.rise, a.material = b.walkable_top, b.rise, b.material
    elif b.walkable_top == a.walkable_top:
        a.rise, a.material = max(a.rise, b.rise), max(a.material, b.material)
    for corner in range(4):
        a.corner_tops[corner] = max(a.corner_tops[corner], b.corner_tops[corner])
    a.bottom, a.top = min(a.bottom, b.bottom), max(a.top, b.top)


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
        if fabs(piece[corner].z - z) <= 2 * GRAZE:
            extent.low = min(extent.low, piece[corner].x - 50 * GRAZE)
            extent.high = max(extent.high, piece[corner].x + 50 * GRAZE)
    return extent
