cimport cython
from libcpp.vector cimport vector

from zeronav_async._navmesh.search.hubs cimport Hubs
from zeronav_async._navmesh.search.patchwork cimport Place
from zeronav_async._navmesh.search.sightlines cimport Sightlines
from zeronav_async._navmesh.search.walker cimport Walker

cdef struct Arrival:  # The best way from the start to one hub.
    double cost
    int bend  # The first on it.
    unsigned int round


@cython.final
cdef class Lookup:
    cdef Hubs hubs
    cdef Sightlines sightlines
    cdef Walker walker
    cdef vector[Arrival] arrivals
    cdef unsigned int round
    cdef Place goal
    cdef bint is_at_goal
    cdef vector[int] sheaves  # That are yet to be read, each with the rest of its list.
    cdef Py_ssize_t work
    cdef Py_ssize_t bends_seen
    cdef double cost
    cdef int hub
    cdef int last_bend
    cdef vector[int] way  # Its bends in order. Empty if there is no way.

    cdef int begin(self, Place start, Place goal) except -1 nogil
    cdef bint advance(self) except -1 nogil
    cdef int stand_at(self, Place place) except -1 nogil
    cdef int read_sheaf(self) noexcept nogil
    cdef int leave_by(self, int bend, double length) noexcept nogil
    cdef int arrive_by(self, int bend, double length) noexcept nogil
    cdef int follow_to_hub(self, int bend) except -1 nogil
