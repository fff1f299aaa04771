from libc.stdint cimport uint32_t

from zeronav_async._geometry.shapes cimport Point
from zeronav_async._search.best_first cimport BestFirst
from zeronav_async._search.link_edges cimport LinkEdges
from zeronav_async._search.open_list cimport Node

cdef struct RangeRow:
    uint32_t code
    uint32_t parent  # It is a code at first, and then a row.
    int link_edge  # It is -1 for a node that is reached on foot.


cdef class RangeTable:
    cdef readonly object points, costs, rows
    cdef LinkEdges link_edges
    cdef Py_ssize_t count, done, point_work
    cdef Point* first_point
    cdef double* first_cost
    cdef RangeRow* first_row

    cdef int make_room(self, Py_ssize_t count, LinkEdges link_edges) except -1

    # A graph supplies these.
    cdef Node* node_of(self, uint32_t code) except NULL
    cdef bint describe(self, Py_ssize_t index, uint32_t* code, Point* point) except -1
    cdef void let_go(self) noexcept


cdef class NodeRangeTable(RangeTable):
    cdef BestFirst search

    cdef Node* node_of(self, uint32_t code) except NULL
    cdef bint describe(self, Py_ssize_t index, uint32_t* code, Point* point) except -1
    cdef void let_go(self) noexcept
