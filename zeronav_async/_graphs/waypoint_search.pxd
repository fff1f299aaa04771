cimport cython
from libc.stdint cimport int64_t, uint32_t

from zeronav_async._geometry.box_tree cimport BoxTree
from zeronav_async._geometry.shapes cimport Point
from zeronav_async._search.best_first cimport BestFirst
from zeronav_async._search.landmarks cimport LandmarkGuide
from zeronav_async._search.open_list cimport Node
from zeronav_async._world.zone_costs cimport Effects

@cython.final
cdef class Adjacency:
    cdef const double[:, ::1] positions
    cdef const int64_t[::1] first_edges
    cdef const uint32_t[::1] targets
    cdef const double[::1] costs
    cdef BoxTree tree


cdef inline Point node_position(Adjacency adjacency, uint32_t node) noexcept nogil:
    return (<const Point*>&adjacency.positions[0, 0])[node]


cdef class WaypointSearch(BestFirst):
    cdef Adjacency adjacency
    cdef Effects effects
    cdef public LandmarkGuide guide

    cdef int expand(self, uint32_t code, Node* node) except -1 nogil
    cdef int gather_effects(self, uint32_t code) except -1 nogil
    cdef int locate(self, uint32_t code, Point* point) except -1 nogil
    cdef double heuristic(self, uint32_t code) except -1 nogil
