"""Copies the tree of a finished Dijkstra's search out of its open list, a row for each node.

So a range takes memory only for what it reaches, and the open list goes back to its pool. A first
pass leaves each node's row in its record, and a second reads the parents' rows from there.
"""

import cython
import numpy as np
from cython.cimports.cpython.buffer import (
    Py_buffer,
    PyBUF_SIMPLE,
    PyBuffer_Release,
    PyObject_GetBuffer,
)
from cython.cimports.libc.stdint import uint32_t
from cython.cimports.zeronav_async._geometry.shapes import Point, distance
from cython.cimports.zeronav_async._search.best_first import BestFirst
from cython.cimports.zeronav_async._search.link_edges import link_edge_at
from cython.cimports.zeronav_async._search.open_list import BY_LINK, node_at
from cython.cimports.zeronav_async._search.range_table import RangeRow

from .._geometry.arrays import empty_for_steps
from .query import SearchResult
from .results import LinkCrossing

ROW_WORK = cython.declare(cython.int, 6)


@cython.cclass
class RangeTable:
    """The first row is the start's."""

    def step(self, work: cython.Py_ssize_t) -> int:
        while self.done < 2 * self.count:
            if work <= 0:
                return -1
            if self.done < self.count:
                work -= write_row(self, self.done)
            else:
                row = self.first_row + (self.done - self.count)
                row.parent, work = self.node_of(row.parent).parent, work - 1
            self.done += 1
        self.let_go()
        self.points.setflags(False)
        self.costs.setflags(False)
        return max(work, 0)

    def row_of(self, code: uint32_t):
        """Return None if the search has not reached the node."""
        for index in range(self.count):
            if self.first_row[index].code == code:
                return index
        return None

    def path_to(self, last: cython.Py_ssize_t) -> tuple:
        """Return the `SearchResult` that ends at a row, and the row of each of its points."""
        if not 0 <= last < self.count or self.done < 2 * self.count:
            raise IndexError(last)
        rows, row, length = [last], last, 0.0
        while row:
            parent: cython.Py_ssize_t = self.first_row[row].parent
            length += distance(self.first_point[row], self.first_point[parent])
            rows.append(parent)
            row = parent
        rows.reverse()
        crossings = {}
        for index, row in enumerate(rows):
            if self.first_row[row].link_edge >= 0:
                edge = link_edge_at(self.link_edges, self.first_row[row].link_edge)
                attachment = self.link_edges.attachments[edge.attachment]
                crossings[index] = LinkCrossing(attachment, edge.is_reversed)
        cost, points = self.first_cost[last], self.points.take(rows, 0)
        return SearchResult(None, cost, length, points, crossings), rows

    def make_room(self, count, link_edges):
        self.points, self.costs = empty_for_steps((count, 3)), empty_for_steps((count,))
        self.rows = empty_for_steps((count, 3), np.uint32)
        self.first_point = cython.cast(cython.pointer[Point], memory_of(self.points))
        self.first_cost = cython.cast(cython.p_double, memory_of(self.costs))
        self.first_row = cython.cast(cython.pointer[RangeRow], memory_of(self.rows))
        self.count, self.link_edges = count, link_edges
        return 0

    def node_of(self, code):
        raise NotImplementedError

    def describe(self, index, code, point):
        """Give the node that was closed in this turn, and return whether a link led to it."""
        raise NotImplementedError

    def let_go(self):
        """Forget the search, and all that it keeps alive."""


@cython.final
@cython.cclass
class NodeRangeTable(RangeTable):
    def __init__(self, search: BestFirst, point_work):
        self.search, self.point_work = search, point_work
        self.make_room(search.closed.size(), search.link_edges)

    def node_of(self, code):
        return node_at(self.search.open_list, code)

    def describe(self, index, code, point):
        code[0] = self.search.closed[index]
        self.search.locate(code[0], point)
        return self.node_of(code[0]).mark & BY_LINK != 0

    def let_go(self):
        self.search = None


@cython.cfunc
def write_row(table: RangeTable, index: cython.Py_ssize_t) -> cython.int:
    """Return the work done."""
    row = table.first_row + index
    is_by_link = table.describe(index, cython.address(row.code), table.first_point + index)
    node = table.node_of(row.code)
    row.parent, row.link_edge, table.first_cost[index] = node.parent, -1, node.cost
    if is_by_link:
        row.link_edge = node.parent
        row.parent = link_edge_at(table.link_edges, node.parent).codes[0]
    node.parent = index
    return ROW_WORK + table.point_work


@cython.cfunc
def memory_of(array) -> cython.p_void:
    """A memoryview is slow to make."""
    buffer = cython.declare(Py_buffer)
    PyObject_GetBuffer(array, cython.address(buffer), PyBUF_SIMPLE)
    memory = buffer.buf
    PyBuffer_Release(cython.address(buffer))
    return memory
