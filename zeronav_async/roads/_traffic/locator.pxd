cimport cython

from zeronav_async._geometry.shapes cimport Bounds, Point
from zeronav_async._world.pricer cimport Pricer
from zeronav_async.roads._index cimport Index
from zeronav_async.roads._shape.junction cimport Junction
from zeronav_async.roads._shape.ribbon cimport Ribbon
from zeronav_async.roads._table cimport Table

cdef struct Hit:
    double score  # The gap, and more for a lane that runs the wrong way.
    double gap, lane_gap
    double overshoot  # How far outside the surface, along it.
    Point at
    int junction  # -1 on an edge's own surface.
    int edge, lane
    double along, row
    int turn  # -1 if there is none.
    double turn_distance


@cython.final
cdef class Locator:
    cdef Index roads
    cdef Table parts
    cdef Point target, heading
    cdef bint is_flat, wants_lane
    cdef double reach
    cdef dict allowed
    cdef Pricer pricer
    cdef Hit best
    cdef Py_ssize_t work_done

    cdef bint search(self) except -1
    cdef double gap_to(self, Point point) noexcept
    cdef double gap_to_bounds(self, const Bounds* bounds) noexcept
    cdef Point way_to(self, Point start, Point end) noexcept
    cdef double share_on(self, Point start, Point end) noexcept
    cdef double penalty(self, Point way) noexcept
    cdef unsigned int lanes_allowed(self, int edge) except? 0
    cdef int try_strip(self, Ribbon ribbon, int strip, unsigned int lanes) except -1
    cdef int try_lanes(self, Ribbon ribbon, int strip, unsigned int lanes, Hit hit) except -1
    cdef int try_junction(self, Junction junction) except -1
    cdef Hit on_plane(self, Junction junction) noexcept
    cdef bint choose_stub(self, Junction junction, Hit* hit) except -1
    cdef bint choose_turn(self, Junction junction, Hit* hit, bint of_its_lane) except -1
    cdef double along_in_junction(self, Ribbon ribbon, bint end) noexcept
    cdef int offer(self, Hit hit) except -1
