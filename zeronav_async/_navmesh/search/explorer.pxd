from zeronav_async._navmesh.search.patchwork cimport Patchwork

cdef enum State:
    IS_PAUSED
    IS_OVER
    IS_WAITING  # For what the patchwork says is missing.


cdef class Explorer:
    cdef Patchwork patchwork
    cdef Py_ssize_t work
    cdef readonly bint is_over, is_waiting

    cdef int advance(self) except -1 nogil
