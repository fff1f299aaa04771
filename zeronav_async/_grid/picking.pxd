cimport cython
from libc.stdint cimport uint64_t
from libcpp.vector cimport vector

from zeronav_async._geometry.shapes cimport Point
from zeronav_async._grid.cells cimport Cell
from zeronav_async._grid.grid_filter cimport GridFilter
from zeronav_async._grid.layer cimport CellRange, CostLayer
from zeronav_async._grid.reachability cimport Reachability
from zeronav_async._grid.tiles cimport Tile
from zeronav_async._search.aims cimport Target
from zeronav_async._world.zone_costs cimport ZoneCosts


@cython.final
cdef class NearestCells:
    cdef CostLayer layer
    cdef Reachability reachability
    cdef bint must_be_reachable
    cdef Point target  # It is in cells.
    cdef Cell middle
    cdef Cell turns  # They count the levels, the rows of tiles and the tiles, outwards.
    cdef int rows_done
    cdef double least  # It is a squared distance.
    cdef bint has_seen_any
    cdef vector[Cell] cells

    cdef void restart(self, Point point, double max_distance, bint must_be_reachable) noexcept nogil
    cdef bint advance(self, Py_ssize_t* work) except -1 nogil
    cdef bint scan_tile(self, Cell corner, Py_ssize_t* work) except -1 nogil
    cdef bint consider(self, Cell cell, Py_ssize_t* work) except -1 nogil


@cython.final
cdef class CellsWithin:
    cdef CostLayer layer
    cdef Target target
    cdef CellRange cells
    cdef Cell middle, next
    cdef bint is_done

    cdef void restart(self, Point point, double reach) noexcept nogil
    cdef bint holds(self, Cell cell) noexcept nogil
    cdef bint find_next(self, Cell* cell, Py_ssize_t* work) except -1 nogil


cdef bint try_random_cell(GridFilter grid_filter, ZoneCosts zone_costs, uint64_t* rng, Cell* cell) except -1 nogil
