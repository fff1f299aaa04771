cimport cython
from libcpp.vector cimport vector

from zeronav_async._grid.seams cimport Area
from zeronav_async._grid.seams cimport Seams


@cython.final
cdef class GroundSeams(Seams):
    cdef Py_ssize_t revision
    cdef vector[double] multipliers
    cdef vector[Area] cheap_runs  # Row by row.
    cdef size_t row_run  # The first of the row in hand.
    cdef GroundSeams older  # Until these are complete.
    cdef size_t older_run
    cdef int x
    cdef int z
