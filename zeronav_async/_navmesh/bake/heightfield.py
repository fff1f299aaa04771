"""Stage 1: rasterize triangles into a heightfield, as Recast does.

Each column holds a linked list of solid spans, from the lowest up. Unlike Recast's, their heights
stay floats. A triangle is cut into rows, and each row's piece adds a span to the columns under it.
The triangles are listed, for a closer look at some cells later. A column also notes
where the faces of closed solids cross its centre, which tells what lies inside one.

A column's spans depend on nothing but the triangles over it: not on their order, nor on the sector
that asks. That is what makes two sectors agree along their seam.
"""

import cython
from cython.cimports.libc.math import INFINITY, fabs
from cython.cimports.libc.stdint import int64_t
from cython.cimports.libc.stdlib import malloc
from cython.cimports.zeronav_async._geometry.blocks import BLOCK_BYTES, drop_blocks
from cython.cimports.zeronav_async._geometry.phased_kernel import PhasedKernel
from cython.cimports.zeronav_async._geometry.prefetch import prefetch
from cython.cimports.zeronav_async._geometry.shapes import Bounds, Point, including
from cython.cimports.zeronav_async._navmesh.bake.heightfield import (
    BUCKET_BITS,
    PIECE_CORNERS,
    Crossing,
    IntRange,
    ListedTriangle,
    MinMax,
    Span,
    allocate,
    floor_int,
    holds,
    is_walkable,
    moved_to,
    normal_of,
    on_short_edges,
    sorted_by_z,
    triangles_near,
    widen,
)
from cython.cimports.zeronav_async._navmesh.bake.input import BakeInput, is_at_end

GRAZE = cython.declare(cython.double, 1e-4)  # A face may pass a border by so many cells unseen.
FAR_AWAY = cython.declare(cython.double, 1e15)  # So many cells are still exact as a double.
# A column is tested for solids here, a little off its centre, on which edges often lie.
CENTER_X = cython.declare(cython.double, 0.50137)
CENTER_Z = cython.declare(cython.double, 0.49781)
TURN_WORK = cython.declare(cython.int, 500)


@cython.final
@cython.cclass
class Heightfield(PhasedKernel):
    def __init__(self, bake_input: BakeInput):
        self.bake_input, self.config = bake_input, bake_input.config
        most = Point(INFINITY, INFINITY, INFINITY)
        self.survey.bounds = Bounds(most, Point(-most.x, -most.y, -most.z))

    def __dealloc__(self):
        drop_blocks(self.blocks, self.blocks.size())

    def begin_phase(self):
        if self.phase > 0:
            return -1
        self.lowest_spans.resize(self.config.side * self.config.side)
        across = (self.config.side >> BUCKET_BITS) + 1
        self.squares.resize(across * across)
        self.heights.resize(self.config.side + 2)
        return 1

    def visit(self, index):
        work: cython.Py_ssize_t = 0
        while work < TURN_WORK:
            if self.next_row < self.stop_row:
                work += self.rasterize_row(self.next_row)
                if self.cursor.solid != 0 and self.normal.y != 0:
                    work += self.add_crossings(self.next_row)
                self.next_row += 1
            elif is_at_end(self.bake_input, cython.address(self.cursor)):
                return work
            elif self.bake_input.find_next(cython.address(self.cursor)):
                work += self.begin_triangle()
            else:
                work += 1
        self.index -= 1
        return work

    def add_block(self):
        """Every record is written whole, so a block need not start out as zeros."""
        self.blocks.push_back(cython.NULL)
        self.blocks[self.blocks.size() - 1] = cython.cast(cython.p_char, malloc(BLOCK_BYTES))
        if not self.blocks.back():
            with cython.gil:
                raise MemoryError("no memory is left for a navigation job")
        self.bytes_left = BLOCK_BYTES
        return 0

    def begin_triangle(self):
        size, normal = self.config.cell_size, normal_of(self.cursor.corners)
        if normal.x * normal.x + normal.y * normal.y + normal.z * normal.z < 1e-24:
            return 3
        corners, swapped = cython.declare(Point[3]), cython.declare(Point[3])
        scale = 1 / size
        for corner in range(3):
            at = self.cursor.corners[corner]
            corners[corner] = Point(at.x * scale, at.y, at.z * scale)
            swapped[corner] = Point(corners[corner].z, at.y, corners[corner].x)
        self.normal, self.is_walkable = normal, is_walkable(normal, cython.address(self.config))
        self.rise = size * max(fabs(normal.x), fabs(normal.z)) / normal.y if self.is_walkable else 0
        self.by_z, self.by_x = sorted_by_z(corners), sorted_by_z(swapped)
        rows, columns = cython.declare(int64_t[2]), cython.declare(int64_t[2])
        cells_under(self.by_z.first.z, self.by_z.last.z, normal.z, rows)
        cells_under(self.by_x.first.z, self.by_x.last.z, normal.x, columns)
        work = self.list_triangle(columns, rows)
        self.add_to_survey()
        self.first_row, self.first_column = self.config.z, self.config.x
        self.row_stride, self.column_stride = self.config.side, 1
        # A row costs more than a column, so a wall that runs along Z has its axes swapped.
        is_plain: cython.bint = not self.is_walkable and (self.cursor.solid == 0 or normal.y == 0)
        if is_plain and columns[1] - columns[0] < rows[1] - rows[0]:
            self.by_z, self.by_x, self.normal.x = self.by_x, self.by_z, normal.z
            self.normal.z = normal.x
            self.first_row, self.first_column = self.config.x, self.config.z
            self.row_stride, self.column_stride = 1, self.config.side
            rows[0], rows[1] = columns[0], columns[1]
        self.rise_across = -size * self.normal.z / normal.y if normal.y else 0
        self.next_row = max(rows[0], self.first_row)
        self.stop_row = (
            min(rows[1] + 1, self.first_row + self.config.side) if work else self.next_row
        )
        return 5 + work

    def add_to_survey(self):
        survey, normal = cython.address(self.survey), self.normal
        ahead = Point(max(normal.x, 0.0), max(normal.y, 0.0), max(normal.z, 0.0))
        a, b = survey.forwards, survey.backwards
        survey.forwards = Point(a.x + ahead.x, a.y + ahead.y, a.z + ahead.z)
        survey.backwards = Point(
            b.x + ahead.x - normal.x, b.y + ahead.y - normal.y, b.z + ahead.z - normal.z
        )
        survey.has_walkable |= self.is_walkable
        for corner in range(3):
            survey.bounds = including(survey.bounds, self.cursor.corners[corner])
        return 0

    def list_triangle(self, columns, rows):
        """Return in how many squares it is listed."""
        listed, side = cython.declare(ListedTriangle), self.config.side
        x, far_x = max(columns[0] - self.config.x, 0), min(columns[1] - self.config.x, side - 1)
        z, far_z = max(rows[0] - self.config.z, 0), min(rows[1] - self.config.z, side - 1)
        if x > far_x or z > far_z:
            return 0
        listed.batch, listed.index = self.cursor.batch, self.cursor.triangle - 1
        listed.x, listed.far_x, listed.z, listed.far_z = x, far_x, z, far_z
        a, b, c = self.by_z.first.y, self.by_z.middle.y, self.by_z.last.y
        rounding = 2e-7 * max(fabs(a), fabs(b), fabs(c))
        listed.low, listed.high = min(a, b, c) - rounding, max(a, b, c) + rounding
        work: cython.int = 0
        for z in range(listed.z >> BUCKET_BITS, (listed.far_z >> BUCKET_BITS) + 1):
            for x in range(listed.x >> BUCKET_BITS, (listed.far_x >> BUCKET_BITS) + 1):
                head = triangles_near(self, x << BUCKET_BITS, z << BUCKET_BITS)
                listed.rest, slot = head[0], allocate(self, cython.sizeof(ListedTriangle))
                head[0] = cython.cast(cython.pointer[ListedTriangle], slot)
                head[0][0], work = listed, work + 1
        return work

    def rasterize_row(self, row):
        triangle, piece = cython.address(self.by_z), cython.declare(Point[PIECE_CORNERS])
        start, stop = max(row - GRAZE, triangle.first.z), min(row + 1 + GRAZE, triangle.last.z)
        piece[0] = moved_to(triangle.first, cython.address(triangle.long_slope), start)
        piece[1] = moved_to(triangle.last, cython.address(triangle.long_slope), stop)
        piece[2], piece[3] = on_short_edges(triangle, start), on_short_edges(triangle, stop)
        piece[4] = on_short_edges(triangle, min(max(triangle.middle.z, start), stop))
        across, upright = MinMax(INFINITY, -INFINITY), MinMax(INFINITY, -INFINITY)
        for corner in range(PIECE_CORNERS):
            widen(cython.address(across), piece[corner].x, piece[corner].x)
            widen(cython.address(upright), piece[corner].y, piece[corner].y)
        columns = cython.declare(int64_t[2])
        cells_under(across.low, across.high, self.normal.x, columns)
        x = self.first_column
        first, last = max(columns[0], x), min(columns[1], x + self.config.side - 1)
        if first > last:
            return 3
        row_start = (row - self.first_row) * self.row_stride - x * self.column_stride
        prefetch(self.lowest_spans[row_start + first * self.column_stride])
        prefetch(self.lowest_spans[row_start + last * self.column_stride])
        is_even: cython.bint = columns[0] == columns[1] or upright.low == upright.high
        if not is_even:
            self.measure_columns(piece, row, columns)
        near = far = IntRange(0, 0)
        if self.is_walkable:
            near, far = corners_on(piece, row), corners_on(piece, row + 1)
        for column in range(first, last + 1):
            heights = upright if is_even else self.heights[column + 1 - x]
            span = self.add_span(row_start + column * self.column_stride, heights.low, heights.high)
            if self.is_walkable:
                add_surface(span, heights.high, self.rise, self.cursor.material)
                tops = cython.declare(cython.float[2], [-INFINITY, heights.high])
                for corner in range(4):
                    covered = far if corner // 2 else near
                    top = tops[holds(covered, column + corner % 2)]
                    span.corner_tops[corner] = max(span.corner_tops[corner], top)
        return 10 + 3 * (last + 1 - first) + 4 * self.is_walkable

    def measure_columns(self, piece, row, columns):
        """A flat piece is lowest and highest at its corners, or where it leaves the column."""
        triangle, before = cython.address(self.by_x), self.first_column - 1
        first, last = max(columns[0], before), min(columns[1], before + self.config.side + 1)
        heights = self.heights.data()
        heights[first - before] = MinMax(INFINITY, -INFINITY)
        for border in range(first + 1, last + 1):
            a = moved_to(triangle.first, cython.address(triangle.long_slope), border)
            crossing = heights_in_row(a, on_short_edges(triangle, border), row, self.rise_across)
            widen(heights + (border - 1 - before), crossing.low, crossing.high)
            heights[border - before] = crossing
        for corner in range(PIECE_CORNERS):
            column = min(max(floor_int(piece[corner].x), first), last)
            widen(heights + (column - before), piece[corner].y, piece[corner].y)
        return 0

    def add_span(self, column, bottom, top):
        """Make a stretch of a column solid. Spans less than `cell_height` apart become one."""
        gap, link = self.config.cell_height, self.lowest_spans.data() + column
        while link[0] and link[0].top + gap < bottom:
            link = cython.address(link[0].above)
        span = link[0]
        if span and span.bottom <= top + gap:
            span.bottom, span.top = min(span.bottom, bottom), max(span.top, top)
            self.merge_upwards(span)
            return span
        span = self.free_span
        if span:
            self.free_span = span.above
        else:
            span = cython.cast(cython.pointer[Span], allocate(self, cython.sizeof(Span)))
            self.spans_made += 1
        span.bottom, span.top, span.walkable_top = bottom, top, -INFINITY
        span.rise, span.material, span.above = 0, 0, link[0]
        span.corner_tops = [-INFINITY, -INFINITY, -INFINITY, -INFINITY]
        link[0] = span
        return span

    def merge_upwards(self, span):
        """A span that has grown takes in those that it reaches."""
        while span.above and span.above.bottom <= span.top + self.config.cell_height:
            other = span.above
            add_surface(span, other.walkable_top, other.rise, other.material)
            for corner in range(4):
                span.corner_tops[corner] = max(span.corner_tops[corner], other.corner_tops[corner])
            span.top, span.above = max(span.top, other.top), other.above
            other.above = self.free_span
            self.free_span = other
        return 0

    def add_crossings(self, row):
        """Two triangles work out their shared edge alike, so a centre lies in exactly one."""
        triangle, z, side = cython.address(self.by_z), row + CENTER_Z, self.config.side
        if not triangle.first.z <= z < triangle.last.z:
            return 0
        a = moved_to(triangle.first, cython.address(triangle.long_slope), z)
        is_late: cython.bint = z >= triangle.middle.z
        b = moved_to(
            triangle.middle if is_late else triangle.first, triangle.short_slopes + is_late, z
        )
        first = max(floor_int(min(a.x, b.x) - CENTER_X) + 1, self.config.x)
        last = min(floor_int(max(a.x, b.x) - CENTER_X), self.config.x + side - 1)
        if self.crossings.empty():
            self.crossings.resize(side * side)
        work: cython.int = 2
        for column in range(first, last + 1):
            link = self.crossings.data() + ((row - self.config.z) * side + column - self.config.x)
            while link[0] and link[0].solid < self.cursor.solid:
                link, work = cython.address(link[0].rest), work + 1
            y = a.y + (b.y - a.y) * (column + CENTER_X - a.x) / (b.x - a.x)
            made = cython.cast(cython.pointer[Crossing], allocate(self, cython.sizeof(Crossing)))
            made[0] = Crossing(y, self.cursor.solid, 1 if self.normal.y > 0 else -1, link[0])
            link[0], work = made, work + 1
        return work


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def add_surface(
    span: cython.pointer[Span], top: cython.double, rise: cython.float, material: cython.int
) -> cython.void:
    """Note a walkable surface. Where two lie at one height, the later material wins."""
    if top > span.walkable_top:
        span.walkable_top, span.rise, span.material = top, rise, material
    elif top == span.walkable_top:
        span.rise, span.material = max(span.rise, rise), max(span.material, material)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def cells_under(
    low: cython.double, high: cython.double, facing: cython.double, cells: cython.pointer[int64_t]
) -> cython.void:
    """Find the first and last cell. A wall that stands on a border fills the cell behind it."""
    cells[0] = floor_int(low + GRAZE)
    cells[1] = -floor_int(GRAZE - high) - 1
    is_on_border: cython.bint = cells[1] < cells[0]
    cells[0] -= is_on_border & (facing > 0)
    cells[1] = max(cells[0], cells[1])


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def heights_in_row(a: Point, b: Point, row: cython.double, rise: cython.double) -> MinMax:
    """Return the heights of a line within the row. Its ends have X and Z swapped."""
    if fabs(b.x - a.x) < 1e-6 or rise == 0:
        return MinMax(min(a.y, b.y), max(a.y, b.y))
    low, high = min(a.x, b.x), max(a.x, b.x)
    near = a.y + rise * (min(max(row - GRAZE, low), high) - a.x)
    far = a.y + rise * (min(max(row + 1 + GRAZE, low), high) - a.x)
    return MinMax(min(near, far), max(near, far))


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def corners_on(piece: cython.pointer[Point], z: cython.double) -> IntRange:
    """Return the corners of cells that a row's piece covers, on one of the row's two borders."""
    extent = MinMax(FAR_AWAY, -FAR_AWAY)
    margins = cython.declare(cython.double[2], [-INFINITY, 50 * GRAZE])
    for corner in range(PIECE_CORNERS):
        is_on_it: cython.int = fabs(piece[corner].z - z) <= 2 * GRAZE
        margin: cython.double = margins[is_on_it]
        widen(cython.address(extent), piece[corner].x - margin, piece[corner].x + margin)
    first: int64_t = -floor_int(-extent.low)
    return IntRange(first, max(floor_int(extent.high) + 1 - first, 0))
