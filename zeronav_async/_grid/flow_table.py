"""Reads a flow field from the records that its backward search left in an open list.

A cell's cost is its record's, and its direction leads to the record's parent. Cells that the
search never reached have no page, so memory follows what can reach a goal.
"""

import cython
import numpy as np
from cython.cimports.libc.math import INFINITY, sqrt
from cython.cimports.zeronav_async._geometry.shapes import Point
from cython.cimports.zeronav_async._geometry.vectors import subtract
from cython.cimports.zeronav_async._grid.cells import (
    Cell,
    Cells,
    find_cell,
    in_sizes,
    key_of_cell,
    unpacked,
)
from cython.cimports.zeronav_async._grid.records import reached_record
from cython.cimports.zeronav_async._search.open_list import OpenList


@cython.final
@cython.cclass
class FlowTable:
    """Its methods take `Spots`."""

    def __init__(self, open_list: OpenList, cells: Cells):
        self.open_list, self.layout = open_list, cells.layout
        # A fork shares its bytes with the grid, and unlike a filter it holds up no edit.
        self.rows = cells.rows.fork() if self.layout.size.y > 1 else None

    def costs(self, spots):
        points: cython.const[cython.double][:, ::1] = spots.array
        result = np.empty(points.shape[0])
        costs: cython.double[::1] = result
        cell = cython.declare(Cell)
        for index in range(points.shape[0]):
            point = Point(points[index, 0], points[index, 1], points[index, 2])
            node = self.look_up(point, cython.address(cell))
            costs[index] = node.cost if node else INFINITY
        return result

    def directions(self, spots):
        points: cython.const[cython.double][:, ::1] = spots.array
        result = np.zeros((points.shape[0], 3))
        directions: cython.double[:, ::1] = result
        cell = cython.declare(Cell)
        for index in range(points.shape[0]):
            point = Point(points[index, 0], points[index, 1], points[index, 2])
            node = self.look_up(point, cython.address(cell))
            next_cell = unpacked(cython.address(self.layout), node.parent) if node else cell
            layout = cython.address(self.layout)
            delta = subtract(in_sizes(layout, next_cell), in_sizes(layout, cell))
            length = sqrt(delta.x * delta.x + delta.y * delta.y + delta.z * delta.z)
            if length > 0:
                directions[index, 0] = delta.x / length
                directions[index, 1] = delta.y / length
                directions[index, 2] = delta.z / length
        return result

    def look_up(self, point, cell):
        """Set the point's cell, and return its record, or NULL if no path leads from there."""
        layout = cython.address(self.layout)
        if not find_cell(self.rows, layout, point, cell):
            return cython.NULL
        return reached_record(self.open_list, key_of_cell(layout, cell[0]))
