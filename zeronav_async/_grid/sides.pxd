# Thin walls and one-way steps, which lie on the sides between cells.
#
# A side belongs to the lower of its two cells. A line of the plane holds six rows of bits: for each
# axis, whether the step up that axis is stopped, and whether the step back is. Hexagons have one
# layer, so their diagonal sides take the place of those along Y.

from libc.stdint cimport uint8_t, uint64_t

from zeronav_async._geometry.bits cimport bits_from
from zeronav_async._grid.cells cimport (
    COLUMNS, MARGIN_BYTES, ROWS, Cell, CellLayout, Cells, lean_of, line_index, line_of, moved,
)

cdef enum:
    AXES = 3

cdef struct Side:
    Cell owner
    int axis
    bint is_backward


cdef inline Side side_crossed(const CellLayout* layout, Cell cell, Cell to) noexcept nogil:
    """The step must lead to a cell that shares a side."""
    cdef int axis = 1 if to.y or (to.x and to.z) else 0 if to.x else 2
    cdef int sign = to.y or (to.z if layout.stagger == ROWS and to.z else to.x or to.z)
    return Side(moved(cell, to) if sign < 0 else cell, axis, sign < 0)


cdef inline size_t side_row(Cells cells, int axis, bint is_backward) noexcept nogil:
    """Return where one of the six rows begins in a line."""
    return (2 * axis + is_backward) * cells.rows.line_bytes + MARGIN_BYTES


cdef inline uint64_t stopped_from(Cells cells, Side first) noexcept nogil:
    """Return a bit for each of at least 57 like sides along X. The grid must have some."""
    cdef Cell cell = first.owner, size = cells.layout.size
    if not (0 <= cell.y < size.y and 0 <= cell.z < size.z and -64 <= cell.x < size.x):
        return 0
    cdef const uint8_t* line = line_of(cells.sides, line_index(&cells.layout, cell.y, cell.z))
    return bits_from(line + side_row(cells, first.axis, first.is_backward), cell.x)


cdef inline uint64_t closed_from(Cells cells, Cell owner, int axis) noexcept nogil:
    """Do as `stopped_from` does, for the sides that stop both steps."""
    return stopped_from(cells, Side(owner, axis, False)) & stopped_from(cells, Side(owner, axis, True))


cdef inline uint64_t cells_of_parity(const CellLayout* layout, Cell first, int parity) noexcept nogil:
    """Return a bit for each hexagon along X whose staggered line is even, or is odd."""
    if layout.stagger == COLUMNS:
        return 0x5555555555555555ULL << ((first.x ^ parity) & 1)
    return -<uint64_t>(first.z & 1 == parity)


cdef inline uint64_t cells_with_step(const CellLayout* layout, Cell first, Cell to) noexcept nogil:
    """Return a bit for each cell along X that has a neighbour there. A hexagon lacks two diagonals."""
    if not (layout.stagger and to.x and to.z):
        return ~0ULL
    return cells_of_parity(layout, first, lean_of(layout, 1) == (to.x if layout.stagger == ROWS else to.z))
