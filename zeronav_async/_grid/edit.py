"""Writes to a grid's cells, and sums up what really changed."""

import cython
from cython.cimports.libc.math import INFINITY
from cython.cimports.libc.stdint import uint8_t
from cython.cimports.zeronav_async._geometry.shapes import Bounds, grown, merged
from cython.cimports.zeronav_async._grid.cells import (
    MARGIN_BYTES,
    Cell,
    Cells,
    cell_cost,
    cell_material,
    center_of,
    is_open,
    line_index,
    write_cost,
    write_material,
)
from cython.cimports.zeronav_async._grid.plane import Plane


@cython.final
@cython.cclass
class Edit:
    cells: Cells
    walkable: cython.const[uint8_t][:, :, ::1]
    extent: Bounds
    changed = cython.declare(cython.bint, visibility="readonly")
    opened = cython.declare(cython.bint, visibility="readonly")
    closed = cython.declare(cython.bint, visibility="readonly")
    cheapened = cython.declare(cython.bint, visibility="readonly")
    replaced_materials = cython.declare(set, visibility="readonly")
    first_row = cython.declare(cython.int, visibility="readonly")
    last_row = cython.declare(cython.int, visibility="readonly")

    def __init__(self, cells: Cells, walkable):
        self.cells = cells
        self.walkable = walkable
        self.replaced_materials = set()

    @property
    def bounds(self) -> tuple:
        """Round the cells that changed."""
        bounds = grown(self.extent, self.cells.layout.cell_size * (0.5 + 1e-6))
        low, high = bounds.low, bounds.high
        return (low.x, low.y, low.z), (high.x, high.y, high.z)

    def follow_walkable(
        self,
        xs: cython.const[cython.Py_ssize_t][:],
        ys: cython.const[cython.Py_ssize_t][:],
        zs: cython.const[cython.Py_ssize_t][:],
    ):
        for index in range(xs.shape[0]):
            open_or_close(self, Cell(xs[index], ys[index], zs[index]))

    def write_costs(
        self,
        xs: cython.const[cython.Py_ssize_t][:],
        ys: cython.const[cython.Py_ssize_t][:],
        zs: cython.const[cython.Py_ssize_t][:],
        costs: cython.const[cython.double][:],
    ):
        for index in range(xs.shape[0]):
            cell = Cell(xs[index], ys[index], zs[index])
            before = cell_cost(self.cells, cell)
            if costs[index] != before:
                write_cost(self.cells, cell, costs[index])
                self.cheapened |= costs[index] < before and is_open(self.cells, cell)
                note_change(self, cell)
                open_or_close(self, cell)

    def write_material(
        self,
        xs: cython.const[cython.Py_ssize_t][:],
        ys: cython.const[cython.Py_ssize_t][:],
        zs: cython.const[cython.Py_ssize_t][:],
        material: uint8_t,
    ):
        for index in range(xs.shape[0]):
            cell = Cell(xs[index], ys[index], zs[index])
            before = cell_material(self.cells, cell)
            if before != material:
                write_material(self.cells, cell, material)
                self.replaced_materials.add(before)
                note_change(self, cell)


@cython.cfunc
def open_or_close(edit: Edit, cell: Cell) -> cython.int:
    cells = edit.cells
    wanted: cython.bint = (
        edit.walkable[cell.y, cell.z, cell.x] != 0 and cell_cost(cells, cell) != INFINITY
    )
    if wanted != is_open(cells, cell):
        flip_bit(cells.rows, line_index(cython.address(cells.layout), cell.y, cell.z), cell.x)
        if cells.columns is not None:
            flip_bit(cells.columns, cell.x + 1, cell.z)
        edit.opened |= wanted
        edit.closed |= not wanted
        note_change(edit, cell)
    return 0


@cython.cfunc
def note_change(edit: Edit, cell: Cell) -> cython.int:
    center = center_of(cython.address(edit.cells.layout), cell)
    dot = Bounds(center, center)
    edit.extent = merged(edit.extent, dot) if edit.changed else dot
    edit.first_row = min(edit.first_row, cell.z) if edit.changed else cell.z
    edit.last_row = max(edit.last_row, cell.z)
    edit.changed = True
    return 0


@cython.cfunc
def flip_bit(plane: Plane, line: cython.size_t, position: cython.int) -> cython.int:
    plane.writable_line(line)[MARGIN_BYTES + (position >> 3)] ^= 1 << (position & 7)
    return 0
