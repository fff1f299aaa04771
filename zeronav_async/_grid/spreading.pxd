from libc.stdint cimport uint32_t

from zeronav_async._geometry.shapes cimport Point
from zeronav_async._grid.astar cimport AStar
from zeronav_async._grid.cells cimport Cell, CellLayout, Cells
from zeronav_async._grid.grid_filter cimport GridFilter
from zeronav_async._grid.query cimport GridQuery
from zeronav_async._search.open_list cimport Node
from zeronav_async._search.range_table cimport RangeTable
from zeronav_async._world.zone_costs cimport ZoneCosts


cdef class Occupancy:
    cdef GridFilter filter
    cdef ZoneCosts zone_costs
    cdef const double[:, ::1] points
    cdef double reach
    cdef Py_ssize_t done
    cdef readonly Cells cells
    cdef readonly list blockers, opened

    cdef bint open_under(self, Cell place) except -1


cdef class GridFlood:
    cdef GridQuery query
    cdef AStar search
    cdef const double[:, ::1] points
    cdef Py_ssize_t done
    cdef readonly bint is_off_grid  # The last point is.


cdef class GridRangeTable(RangeTable):
    cdef AStar search

    cdef Node* node_of(self, uint32_t code) except NULL
    cdef bint describe(self, Py_ssize_t index, uint32_t* code, Point* point) except -1
    cdef void let_go(self) noexcept


cdef class GridCosts:
    cdef GridQuery query
    cdef const double[:, ::1] starts
    cdef const double[:, ::1] goals
    cdef double[:, ::1] costs
    cdef Py_ssize_t width, column
    cdef Py_ssize_t goals_read  # It is -1 until the search has begun.
    cdef readonly Py_ssize_t row, expanded

    cdef bint read_goals(self, double* costs) except -1


cdef class CellIndexer:
    cdef CellLayout layout
    cdef int axes
