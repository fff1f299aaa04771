cimport cython
from libcpp.vector cimport vector

from zeronav_async._geometry.shapes cimport Point
from zeronav_async._navmesh.search.patchwork cimport Patchwork, Place

cdef enum Outcome:
    PAUSED
    ARRIVED
    STUCK
    WAITING  # For what the patchwork says is missing.


@cython.final
cdef class Walker:
    cdef Patchwork patchwork
    cdef Place place
    cdef Point target
    cdef vector[Place] fan
    cdef vector[Place] crossings
    cdef bint is_fan_whole
    cdef Py_ssize_t work
    cdef readonly double cost

    cdef int aim(self, Place place, Point target) noexcept nogil
    cdef int advance(self) except -1 nogil
    cdef double choose_face(self) except -2 nogil
    cdef double reach_in(self, Place place) noexcept nogil
    cdef int spread_fan(self, Place place) except -1 nogil
