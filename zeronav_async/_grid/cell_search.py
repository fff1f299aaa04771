"""What both searches on a grid share: cells as nodes, and the bound on a walk between them."""

import cython
from cython.cimports.libc.math import sqrt
from cython.cimports.zeronav_async._grid.cell_search import bound_to_goal
from cython.cimports.zeronav_async._grid.cells import (
    cell_of,
    center_of,
    key_of_cell,
    packed,
    page_count,
    unpacked,
)
from cython.cimports.zeronav_async._grid.footing import Footing, can_stand
from cython.cimports.zeronav_async._search.best_first import BestFirst
from cython.cimports.zeronav_async._search.shortcuts import find_shortcuts

# The most by which a walk from cell to cell exceeds the straight line, in three dimensions.
DIAGONAL_DETOUR = cython.declare(cython.double, 1.1281)
STRAIGHT_DETOUR = cython.declare(cython.double, 1.7321)


@cython.cclass
class CellSearch(BestFirst):
    def begin(
        self, footing: Footing, start: tuple, goal: tuple, can_end_there, rate: cython.double
    ):
        """`rate` is the least that a metre can cost."""
        self.footing, self.cells = footing, footing.cells
        self.layout = layout = cython.address(self.cells.layout)
        self.goal = cell_of(self.cells, goal)
        if can_end_there:
            self.goal_code = packed(layout, self.goal)
        self.even_rate = rate
        for axes in range(1, 4):
            length = sqrt(axes) if layout.diagonals else axes
            self.step_bounds[axes - 1] = length * layout.cell_size * rate
        if self.hops is not None and not self.is_backwards:
            detour = DIAGONAL_DETOUR if layout.diagonals else STRAIGHT_DETOUR
            target = center_of(layout, self.goal)
            find_shortcuts(cython.address(self.shortcuts), self.hops, target, rate, detour, False)
        self.start_at(packed(layout, cell_of(self.cells, start)), page_count(layout))

    def locate(self, code, point):
        point[0] = center_of(self.layout, unpacked(self.layout, code))
        return 0

    def bound_from(self, code):
        return bound_to_goal(self, unpacked(self.layout, code))

    def key_of(self, code):
        return key_of_cell(self.layout, unpacked(self.layout, code))

    def admits(self, code):
        return can_stand(self.footing, unpacked(self.layout, code))
