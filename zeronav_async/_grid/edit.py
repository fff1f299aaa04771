"""Writes to a grid's cells, and sums up what really changed.

A write of the value that a cell already has leaves no trace, so it disturbs no path.
"""

import cython
from cython.cimports.libc.math import INFINITY
from cython.cimports.libc.stdint import uint8_t
from cython.cimports.libcpp.vector import vector
from cython.cimports.zeronav_async._geometry.shapes import (
    Bounds,
    corners_of,
    grown,
    including,
    nearest_in,
    squared_distance,
)
from cython.cimports.zeronav_async._grid.cells import (
    Cell,
    Cells,
    cell_cost,
    cell_material,
    cell_of,
    center_of,
    flip_cell,
    is_open,
    write_cost,
    write_material,
)

from .sides import write_side

MAX_BOXES = cython.declare(cython.size_t, 32)
NEAR_CELLS = cython.declare(cython.double, 16)


@cython.final
@cython.cclass
class GridEdit:
    cells: Cells
    walkable: uint8_t[:, :, ::1]
    costs: cython.double[:, :, ::1]
    extents: vector[Bounds]
    opened = cython.declare(cython.bint, visibility="readonly")
    closed = cython.declare(cython.bint, visibility="readonly")
    cheapened = cython.declare(cython.bint, visibility="readonly")
    raised = cython.declare(cython.bint, visibility="readonly")
    replaced_materials = cython.declare(set, visibility="readonly")

    def __init__(self, cells: Cells, walkable, costs):
        """The two arrays are what users read back. `costs` may be None."""
        self.cells, self.walkable, self.costs = cells, walkable, costs
        self.replaced_materials = set()
        self.extents.reserve(MAX_BOXES)  # Noting a change must not fail after it is made.

    @property
    def is_change(self) -> bool:
        return not self.extents.empty()

    @property
    def boxes(self) -> list:
        """They enclose the cells that changed. Cells that lie far apart get boxes of their own."""
        margin = self.cells.layout.cell_size * (0.58 if self.cells.layout.stagger else 0.500001)
        return [corners_of(grown(extent, margin)) for extent in self.extents]

    def write_walkable(
        self,
        xs: cython.const[cython.Py_ssize_t][:],
        ys: cython.const[cython.Py_ssize_t][:],
        zs: cython.const[cython.Py_ssize_t][:],
        flags: cython.const[uint8_t][:],
    ):
        for index in range(xs.shape[0]):
            cell = Cell(xs[index], ys[index], zs[index])
            wanted: cython.bint = flags[index] and cell_cost(self.cells, cell) != INFINITY
            if wanted != is_open(self.cells, cell):
                set_open(self, cell, wanted)
            self.walkable[cell.y, cell.z, cell.x] = flags[index]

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
                if self.costs is not None:
                    self.costs[cell.y, cell.z, cell.x] = costs[index]
                self.raised |= costs[index] > before and is_open(self.cells, cell)
                self.cheapened |= costs[index] < before and is_open(self.cells, cell)
                note_change(self, cell)
            # This runs even if the cost is the same, in case memory ran out here last time.
            is_walkable: cython.bint = self.walkable[cell.y, cell.z, cell.x]
            wanted: cython.bint = is_walkable and costs[index] != INFINITY
            if wanted != is_open(self.cells, cell):
                set_open(self, cell, wanted)

    def write_side(self, a: tuple, b: tuple, is_passable: cython.bint, both_ways: cython.bint):
        if write_side(self.cells, a, b, not is_passable, both_ways):
            self.opened |= is_passable
            self.closed |= not is_passable
            note_change(self, cell_of(self.cells, a))
            note_change(self, cell_of(self.cells, b))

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
def set_open(edit: GridEdit, cell: Cell, wanted: cython.bint) -> cython.int:
    """The cell must be in the other state."""
    flip_cell(edit.cells, cell)
    edit.opened |= wanted
    edit.closed |= not wanted
    note_change(edit, cell)
    return 0


@cython.cfunc
def note_change(edit: GridEdit, cell: Cell) -> cython.int:
    center = center_of(cython.address(edit.cells.layout), cell)
    nearest: cython.size_t = 0
    least = INFINITY
    near = (NEAR_CELLS * edit.cells.layout.cell_size) ** 2
    for index in range(edit.extents.size()):
        gap = squared_distance(nearest_in(cython.address(edit.extents[index]), center), center)
        if gap < least:
            nearest, least = index, gap
    if least > near and edit.extents.size() < MAX_BOXES:
        edit.extents.push_back(Bounds(center, center))
    else:
        edit.extents[nearest] = including(edit.extents[nearest], center)
    return 0
