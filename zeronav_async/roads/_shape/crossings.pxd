from libcpp.vector cimport vector

from zeronav_async._geometry.phased_kernel cimport PhasedKernel
from zeronav_async.roads._shape.centreline cimport Centreline, PlanBox
from zeronav_async.roads._table cimport SlotTable

cdef enum:  # These are its phases, in order.
    LISTING
    PAIRING
    TRACING

cdef struct Layered:
    PlanBox box
    int slot, layer

cdef struct EdgePair:
    int upper, lower

cdef struct Intersection:
    EdgePair edges
    double upper_station, lower_station, sine


cdef class CrossingSearch(PhasedKernel):
    cdef SlotTable centrelines, former
    cdef Py_ssize_t slots
    cdef vector[Layered] layered
    cdef vector[Layered] changed
    cdef vector[EdgePair] pairs
    cdef vector[Intersection] found
    cdef size_t sample

    cdef Py_ssize_t begin_phase(self) except -2 nogil
    cdef Py_ssize_t visit(self, Py_ssize_t index) except -1 nogil
    cdef int pair_up(self, Layered edge, vector[Layered]& others) except -1 nogil
    cdef int trace(self, EdgePair pair) except -1 nogil
