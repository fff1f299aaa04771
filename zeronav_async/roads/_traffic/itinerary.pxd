cimport cython
from libcpp.vector cimport vector

cdef struct LaneKey:
    int slot  # It is -1 if the build lacks the edge.
    int lane  # It is -1 if the edge lacks the lane.
    bint is_back


@cython.final
cdef class Itinerary:
    cdef tuple ids
    cdef vector[LaneKey] lanes
    cdef dict masks


@cython.final
cdef class LaneFinder:
    cdef int generation
    cdef dict slots, itineraries
    cdef Py_ssize_t sweep_at

    cdef LaneKey find(self, str id, object meshes) except *
    cdef Itinerary itinerary(self, object lanes, str name, object built)
