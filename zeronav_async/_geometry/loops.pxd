cdef class Loops:
    cdef int phase
    cdef Py_ssize_t index
    cdef Py_ssize_t count

    cdef Py_ssize_t begin_phase(self) except -2 nogil
    cdef Py_ssize_t visit(self, Py_ssize_t index) except -1 nogil
