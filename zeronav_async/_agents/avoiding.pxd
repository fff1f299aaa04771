cimport cython
from libcpp.vector cimport vector

from zeronav_async._agents.bodies cimport Bodies, Body
from zeronav_async._agents.nearby cimport Nearby
from zeronav_async._agents.orca cimport MOST_LIMITS, Limit

cdef enum:
    URGENCIES = 64


@cython.final
cdef class Avoider:
    cdef Bodies bodies
    cdef Nearby nearby
    cdef vector[vector[int]] queues  # By urgency.
    cdef int urgency
    cdef size_t done
    cdef Limit limits[MOST_LIMITS]
    cdef int limit_count
    cdef readonly Py_ssize_t refreshed

    cdef int refresh(self, Body* body) except -1
    cdef int steer(self, Body* body) except -1
    cdef int note_neighbours(self, Body* body) noexcept
    cdef int introduce(self, Body* body, Body* other, double gap) noexcept
    cdef bint limit_by_neighbours(self, Body* body, double remaining) noexcept
    cdef int limit_by_walls(self, Body* body, double speed) except -1
