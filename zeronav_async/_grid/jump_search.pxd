from libc.stdint cimport uint8_t, uint32_t

from zeronav_async._grid.cell_search cimport CellSearch
from zeronav_async._grid.cells cimport Cell
from zeronav_async._search.frontier cimport Node

cdef enum:
    SCAN_CELLS = 55
    SWEEP_WORK = 1000  # After this much, a sweep goes on as a node of its own.
    QUEUE_WORK = 3

cdef struct Lines:
    const uint8_t* own
    const uint8_t* left
    const uint8_t* right


cdef class JumpSearch(CellSearch):
    cdef Cell origin
    cdef uint32_t origin_code
    cdef double origin_cost
    cdef double sweep_limit

    cdef int expand(self, uint32_t code, Node* node) except -1 nogil
    cdef Py_ssize_t steps_between(self, uint32_t code, uint32_t parent) noexcept nogil
    cdef uint32_t step_towards(self, uint32_t code, uint32_t parent) noexcept nogil
    cdef int leave_start(self) except -1 nogil
    cdef int go_on_without_diagonals(self, int dx, int dz) except -1 nogil
    cdef int go_on_diagonally(self, int dx, int dz) except -1 nogil
    cdef int go_on_straight(self, int dx, int dz) except -1 nogil
    cdef int sweep(self, int dx, int dz) except -1 nogil
    cdef int scan(self, Cell cell, int dx, int dz) except -1 nogil
    cdef int queue(self, Cell cell) except -1 nogil
    cdef bint open_at(self, Cell cell, int dx, int dz) noexcept nogil
    cdef bint can_move(self, Cell cell, int dx, int dz) noexcept nogil
    cdef bint passes_corner(self, Cell cell, int dx, int dz) noexcept nogil
