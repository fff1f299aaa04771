from zeronav_async.roads._shape.arms cimport ArmWork


cdef class Turning(ArmWork):
    cdef int lane, exits_done

    cdef Py_ssize_t begin_phase(self) except -2 nogil
    cdef Py_ssize_t visit(self, Py_ssize_t index) except -1 nogil
    cdef int add_turn(self, int arm, int index, int other, int other_index) except -1 nogil
