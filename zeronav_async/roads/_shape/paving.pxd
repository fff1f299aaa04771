from libcpp.vector cimport vector

from zeronav_async._geometry.shapes cimport Point
from zeronav_async.roads._shape.arms cimport ArmWork
from zeronav_async.roads._shape.ears cimport Corner

cdef enum Phase:
    OUTLINE
    CROSSINGS
    TURNS
    RATING
    CUTTING
    OVERLAYING
    FILLING
    WALLS


cdef class Paving(ArmWork):
    cdef vector[Corner] ring
    cdef vector[int] mouths  # Where in the ring each mouth's left corner is, and last its size.
    cdef bint is_tangled

    cdef Py_ssize_t begin_phase(self) except -2 nogil
    cdef Py_ssize_t visit(self, Py_ssize_t index) except -1 nogil
    cdef int add_point(self, Point at) except -1 nogil
    cdef int add_corner(self, Point at) except -1 nogil
    cdef int outline_arm(self, int place) except -1 nogil
    cdef int draw_kerb(self, int arm, int other) except -1 nogil
    cdef double kerb_start(self, int left, int right, int arm) noexcept nogil
    cdef bint is_sunk(self, int arm, int other) noexcept nogil
    cdef double level_with(self, int arm, int other, double share) noexcept nogil
    cdef int check_turn(self, int number) noexcept nogil
    cdef int cut_one_ear(self) except -1 nogil
    cdef int overlay_arm(self, int place) except -1 nogil
    cdef int fill_notch(self, int arm, int other, double share) except -1 nogil
    cdef int raise_walls(self, int place) except -1 nogil
