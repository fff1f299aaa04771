"""Turns a finished search into the centres of all the cells on its way."""

import cython
import numpy as np
from cython.cimports.libc.math import sqrt
from cython.cimports.libc.stdint import uint32_t
from cython.cimports.zeronav_async._grid.best_first import BestFirst
from cython.cimports.zeronav_async._grid.cells import Cell, key_of, unpacked
from cython.cimports.zeronav_async._search.frontier import node_at


@cython.final
@cython.cclass
class Trail:
    """Walks back from the goal twice: to count the cells, then to write them."""

    def __init__(self, search: BestFirst):
        if not search.found:
            raise RuntimeError("the search has found nothing to trace")
        self.search = search
        self.cell = self.parent = search.goal

    @property
    def length(self) -> float:
        steps = self.steps_by_axes
        return (steps[1] + steps[2] * sqrt(2) + steps[3] * sqrt(3)) * self.search.layout.cell_size

    def step(self, work: cython.Py_ssize_t) -> bool:
        """Returns whether `points` is complete."""
        self.search.work = work
        if self.points is None:
            if not self.count_cells():
                return False
            self.points = np.empty((self.count + 1, 3))
            self.output = self.points
            self.cell = self.parent = self.search.goal
        return self.write_cells()

    def count_cells(self) -> cython.bint:
        while self.search.work > 0:
            axes = self.step_back()
            if not axes:
                return True
            self.steps_by_axes[axes] += 1
            self.count += 1
        return False

    def write_cells(self) -> cython.bint:
        layout = self.search.layout
        while self.search.work > 0:
            point = cython.address(self.output[self.count, 0])
            point[0] = layout.origin[0] + self.cell.x * layout.cell_size
            point[1] = layout.origin[1] + self.cell.y * layout.cell_size
            point[2] = layout.origin[2] + self.cell.z * layout.cell_size
            if not self.step_back():
                return True
            self.count -= 1
        return False

    def step_back(self) -> cython.int:
        """Move a cell towards the start. Returns along how many axes, which is 0 at the start."""
        layout = self.search.layout
        cell = cython.address(self.cell)
        if cell.x == self.parent.x and cell.y == self.parent.y and cell.z == self.parent.z:
            code: uint32_t = node_at(self.search.frontier, key_of(layout, self.cell)).parent
            self.parent = unpacked(layout, code)
            self.search.work -= 1
        self.search.work -= 1
        dx, dy, dz = self.parent.x - cell.x, self.parent.y - cell.y, self.parent.z - cell.z
        # A jump sweeps first and scans last, so going back the straight part comes first.
        if dx and not layout.diagonals:
            dz = 0
        longest = max(abs(dx), abs(dy), abs(dz), 1)
        dx, dy, dz = unit(dx, longest), unit(dy, longest), unit(dz, longest)
        self.cell = Cell(cell.x + dx, cell.y + dy, cell.z + dz)
        return abs(dx) + abs(dy) + abs(dz)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def unit(offset: cython.int, longest: cython.int) -> cython.int:
    return (offset == longest) - (offset == -longest)
