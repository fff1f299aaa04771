# The cells that a walker overlaps, and the sides between them, as runs along X.

from libc.math cimport fabs, hypot, sqrt
from libcpp.vector cimport vector

from zeronav_async._geometry.shapes cimport Point
from zeronav_async._grid.cells cimport ROWS, Cell, CellLayout, hexagon_reach, in_sizes, lean_of, moved

cdef enum:
    CELLS = -1

cdef struct BodyRow:  # It is counted from the walker's own cell.
    int y, z, first, last
    int axis  # These are the sides along one axis, or else CELLS.
    int parity  # Among hexagons it holds for a walker on an even line, or on an odd one.

cdef struct Body:
    double radius  # It is in cells.
    int low, high  # The footprint spans these along X and Z.


cdef inline bint overlaps_cell(const CellLayout* layout, Body body, Cell own, Cell cell) noexcept:
    cdef Point center = in_sizes(layout, own), at = in_sizes(layout, cell)
    cdef double corner = (body.low + body.high) / 2.0, along
    cdef Point gap = Point(at.x - center.x - corner, at.y - center.y, at.z - center.z - corner)
    if layout.stagger:
        along = hexagon_reach(layout, gap)
        gap.z = sqrt(max(gap.x * gap.x + gap.z * gap.z - along * along, 0))
        return hypot(max(along - 0.5, 0), max(gap.z - sqrt(1 / 12.0), 0)) < body.radius - 1e-9
    if cell.y == 0 and body.low <= cell.x <= body.high and body.low <= cell.z <= body.high:
        return True
    gap = Point(max(fabs(gap.x) - 0.5, 0), max(fabs(gap.y) - 0.5, 0), max(fabs(gap.z) - 0.5, 0))
    return sqrt(gap.x * gap.x + gap.y * gap.y + gap.z * gap.z) < body.radius - 1e-9


cdef inline Cell across_side(const CellLayout* layout, Cell owner, int axis) noexcept:
    if not (layout.stagger and axis == 1):
        return moved(owner, Cell(axis == 0, axis == 1, axis == 2))
    if layout.stagger == ROWS:
        return moved(owner, Cell(lean_of(layout, owner.z), 0, 1))
    return moved(owner, Cell(1, 0, lean_of(layout, owner.x)))


cdef inline int list_body(
    const CellLayout* layout, Body body, int extent, int axis, int parity, vector[BodyRow]& rows
) except -1:
    """A side counts if the body overlaps both its cells. None is more than `extent` cells off."""
    cdef Cell own = Cell(parity, 0, parity), cell
    cdef int x, y, z, height = extent if layout.size.y > 1 else 0
    cdef bint is_in, was_in
    for y in range(-height, height + 1):
        for z in range(-extent, extent + 1):
            was_in = False
            for x in range(-extent, extent + 1):
                cell = moved(own, Cell(x, y, z))
                is_in = overlaps_cell(layout, body, own, cell) and (
                    axis == CELLS or overlaps_cell(layout, body, own, across_side(layout, cell, axis))
                )
                if is_in and not was_in:
                    rows.push_back(BodyRow(y, z, x, x, axis, parity))
                if is_in:
                    rows.back().last = x
                was_in = is_in
    return 0
