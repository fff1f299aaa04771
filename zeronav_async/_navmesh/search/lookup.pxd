cimport cython
from libcpp.vector cimport vector

from zeronav_async._geometry.shapes cimport Point
from zeronav_async._navmesh.search.hubs cimport Hubs, Spoke
from zeronav_async._navmesh.search.patchwork cimport Place
from zeronav_async._navmesh.search.sightlines cimport Sightlines
from zeronav_async._navmesh.search.walker cimport Walker

cdef enum Stage:
    SIGHTING
    LEAVING
    ARRIVING
    CLEARING
    DONE

cdef struct Sighting:  # A bend that one end of the way can see.
    int bend
    double length
    double least  # That a way by it can cost.

cdef struct End:
    Point at
    vector[int] sheaves  # That are yet to be read, each with the rest of its list.
    vector[Sighting] sightings  # The most promising comes first.


@cython.final
cdef class Lookup:
    cdef Hubs hubs
    cdef Sightlines sightlines
    cdef Walker walker
    cdef vector[End] ends
    cdef vector[double] to_hubs  # From the start, by rank. Infinite between lookups.
    cdef Stage stage
    cdef size_t index
    cdef Py_ssize_t work
    cdef double cost
    cdef double most  # A sighting whose `least` is more is of no use.
    cdef Sighting last
    cdef vector[int] way  # Its bends in order. Empty if there is no way.

    cdef int begin(self, Place start, Place goal) except -1 nogil
    cdef bint advance(self) except -1 nogil
    cdef int go_on_to(self, Stage stage) except -1 nogil
    cdef int read_sheaf(self, End* end, Point other) except -1 nogil
    cdef int leave_by(self, Sighting sighting) noexcept nogil
    cdef int arrive_by(self, Sighting sighting) noexcept nogil
    cdef int clear(self, Sighting sighting) noexcept nogil
    cdef int unfold(self) except -1 nogil
    cdef const Spoke* spoke_to(self, int bend, int hub) noexcept nogil
