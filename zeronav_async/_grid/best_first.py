"""The resumable loop that both grid searches share. They differ in how a node is expanded."""

import cython
from cython.cimports.libc.math import sqrt
from cython.cimports.libc.stdint import uint32_t
from cython.cimports.zeronav_async._grid.best_first import bound_between
from cython.cimports.zeronav_async._grid.cells import Cell, Cells, cell_of, key_of, packed, unpacked
from cython.cimports.zeronav_async._search.frontier import (
    CLOSED,
    Frontier,
    Node,
    node_at,
    pop,
    reach,
)

POP_WORK = cython.declare(cython.int, 6)
PAGE_WORK = cython.declare(cython.int, 60)  # A page may be new to the process, and fault.


@cython.cclass
class BestFirst:
    def __init__(self, cells: Cells, frontier: Frontier, start: tuple, goal: tuple):
        self.cells = cells
        self.frontier = frontier
        self.layout = layout = cython.address(cells.layout)
        self.start = cell_of(cells, start)
        self.goal = cell_of(cells, goal)
        self.goal_code = packed(layout, self.goal)
        for axes in range(1, 4):
            length = sqrt(axes) if layout.diagonals else axes
            self.step_bounds[axes - 1] = length * layout.cell_size * cells.lowest_cost
        self.whole_bound = self.least_bound = bound_between(self, self.start, self.goal)
        frontier.begin(cython.cast(cython.size_t, layout.pages.x) * layout.pages.y * layout.pages.z)
        key, code = key_of(layout, self.start), packed(layout, self.start)
        reach(frontier, node_at(frontier, key), key, code, code, 0.0, self.whole_bound)

    @property
    def progress(self) -> float:
        return 1 - self.least_bound / self.whole_bound if self.whole_bound else 0.0

    def step(self, work: cython.Py_ssize_t) -> bool:
        """Returns whether the search is over."""
        self.work = work
        return self.advance()

    def advance(self) -> cython.bint:
        while self.frontier.heap_size and not self.found:
            if self.work <= 0:
                return False
            self.work -= POP_WORK
            entry = pop(self.frontier)
            node = node_at(self.frontier, entry.key)
            if node.mark & CLOSED:
                continue
            node.mark |= CLOSED
            self.expanded += 1
            if entry.extra == self.goal_code:
                self.found = True
                self.cost = node.cost
                break
            cell = unpacked(self.layout, entry.extra)
            self.least_bound = min(self.least_bound, bound_between(self, cell, self.goal))
            pages_before = self.frontier.pages_used
            self.expand(cell, entry.extra, node)
            self.work -= PAGE_WORK * (self.frontier.pages_used - pages_before)
        return True

    def expand(self, cell: Cell, code: uint32_t, node: cython.pointer[Node]) -> cython.int:
        """Queue what can be reached from a node, and take the effort from `work`."""
        with cython.gil:
            raise NotImplementedError
