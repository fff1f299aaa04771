cimport cython
from libc.stdint cimport uint32_t

from zeronav_async._search.best_first cimport BestFirst


@cython.final
cdef class Trail:
    cdef BestFirst search
    cdef Py_ssize_t point_work
    cdef bint is_detailed
    cdef uint32_t code
    cdef uint32_t parent
    cdef Py_ssize_t index
    cdef double cost
    cdef double[:, ::1] point_slots
    cdef double[::1] cost_slots
    cdef uint32_t[::1] code_slots
    cdef readonly object points
    cdef readonly object costs
    cdef readonly object codes
    cdef readonly list hops
    cdef readonly double length

    cdef bint count_points(self) except -1
    cdef bint write_points(self) except -1
    cdef int find_parent(self) except -1
