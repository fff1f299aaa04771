cimport cython

from zeronav_async._grid.best_first cimport BestFirst
from zeronav_async._grid.cells cimport Cell


@cython.final
cdef class Trail:
    cdef BestFirst search
    cdef Cell cell
    cdef Cell parent
    cdef Py_ssize_t count
    cdef Py_ssize_t[4] steps_by_axes
    cdef double[:, ::1] output
    cdef readonly object points

    cdef bint count_cells(self) except -1 nogil
    cdef bint write_cells(self) except -1 nogil
    cdef int step_back(self) except -1 nogil
