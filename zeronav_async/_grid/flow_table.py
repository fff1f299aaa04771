"""Reads a flow field from the records that its search left behind."""

import cython
import numpy as np
from cython.cimports.libc.math import INFINITY, isnan, sqrt
from cython.cimports.zeronav_async._geometry.bits import bit_at
from cython.cimports.zeronav_async._geometry.shapes import Point
from cython.cimports.zeronav_async._grid.cells import (
    MARGIN_BYTES,
    Cell,
    Cells,
    cell_nearest,
    in_cells,
    key_of_cell,
    line_index,
    unpacked,
)
from cython.cimports.zeronav_async._grid.plane import line_of
from cython.cimports.zeronav_async._search.frontier import Frontier, reached_node


@cython.final
@cython.cclass
class FlowTable:
    """Its methods take `(N, 3)` arrays, in which a NaN height stands for none."""

    def __init__(self, frontier: Frontier, cells: Cells):
        self.frontier, self.layout = frontier, cells.layout
        # A fork shares its bytes with the grid, and unlike a footing it holds up no edit.
        self.rows = cells.rows.fork() if self.layout.size.y > 1 else None

    def costs(self, points: cython.const[cython.double][:, ::1]):
        result = np.empty(points.shape[0])
        costs: cython.double[::1] = result
        cell = cython.declare(Cell)
        for index in range(points.shape[0]):
            point = Point(points[index, 0], points[index, 1], points[index, 2])
            node = self.look_up(point, cython.address(cell))
            costs[index] = node.cost if node else INFINITY
        return result

    def directions(self, points: cython.const[cython.double][:, ::1]):
        result = np.zeros((points.shape[0], 3))
        directions: cython.double[:, ::1] = result
        cell = cython.declare(Cell)
        for index in range(points.shape[0]):
            point = Point(points[index, 0], points[index, 1], points[index, 2])
            node = self.look_up(point, cython.address(cell))
            onward = unpacked(cython.address(self.layout), node.parent) if node else cell
            way = Point(onward.x - cell.x, onward.y - cell.y, onward.z - cell.z)
            length = sqrt(way.x * way.x + way.y * way.y + way.z * way.z)
            if length > 0:
                directions[index, 0] = way.x / length
                directions[index, 1] = way.y / length
                directions[index, 2] = way.z / length
        return result

    def look_up(self, point, cell):
        """Set the point's cell, and return its record. NULL if no way leads from there."""
        layout = cython.address(self.layout)
        at = in_cells(layout, point)
        cell[0] = cell_nearest(layout, at)
        if not (is_within(at.x, layout.size.x) and is_within(at.z, layout.size.z)):
            return cython.NULL
        if isnan(point.y):
            cell.y = self.highest_open(cell.x, cell.z)
        elif not is_within(at.y, layout.size.y):
            return cython.NULL
        return reached_node(self.frontier, key_of_cell(layout, cell[0]))

    def highest_open(self, x, z):
        for y in range(self.layout.size.y - 1, 0, -1):
            line = line_of(self.rows, line_index(cython.address(self.layout), y, z))
            if bit_at(line + MARGIN_BYTES, x):
                return y
        return 0


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def is_within(in_cells: cython.double, count: cython.int) -> cython.bint:
    return 0 <= in_cells + 0.5 <= count
