from libc.stdint cimport uint32_t

from zeronav_async._grid.best_first cimport BestFirst
from zeronav_async._grid.cells cimport Cell
from zeronav_async._search.frontier cimport Node

cdef struct Move:
    Cell offset
    uint32_t needs  # The cells that must be open: a bit for each of the 27 round the one left.
    double length


cdef class AStar(BestFirst):
    cdef Move[26] moves
    cdef int move_count

    cdef int add_move(self, Cell offset) noexcept
    cdef int expand(self, Cell cell, uint32_t code, Node* node) except -1 nogil
    cdef uint32_t open_around(self, Cell cell) noexcept nogil
