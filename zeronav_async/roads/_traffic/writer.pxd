cimport cython
from libc.stdint cimport uint32_t
from libcpp.vector cimport vector

from zeronav_async._geometry.shapes cimport Bounds, Point
from zeronav_async.roads._table cimport SlotTable
from zeronav_async.roads._traffic.lane_search cimport LaneSearch
from zeronav_async.roads._traffic.legs cimport RouteLeg

cdef enum:
    LINK_LEG = -1  # A leg with this first lane takes a link, whose edge is in `turn`.

cdef struct MeshUse:
    int slot, generation
    Point entry
    Bounds bounds

cdef struct EdgeUse:  # The numbers are those of the route's points.
    int slot
    bint is_back
    Py_ssize_t turn_start  # It is -1 if no turn leads here.
    Py_ssize_t first, last


@cython.final
cdef class RouteMeshes:
    cdef vector[MeshUse] uses
    cdef vector[EdgeUse] edges


@cython.final
cdef class RouteWriter:
    cdef SlotTable meshes
    cdef LaneSearch search
    cdef uint32_t code
    cdef vector[RouteLeg] legs  # The last leg comes first.
    cdef object origin, destination, room
    cdef Point* points
    cdef Py_ssize_t most_points, count, work
    cdef double row
    cdef bint is_in_run
    cdef readonly double length
    cdef readonly list lanes
    cdef readonly list marks
    cdef readonly list link_edges
    cdef readonly RouteMeshes basis

    cdef int make_room(self) except -1
    cdef int push_leg(self, RouteLeg leg) except -1
    cdef int trace_back(self) except -1
    cdef int begin_leg(self, const RouteLeg* leg) except -1
    cdef int write_run(self, const RouteLeg* leg) except -1
    cdef int take_up(self, const RouteLeg* leg, int lane) except -1
    cdef void write(self, Point point) noexcept
