cimport cython

from zeronav_async._geometry.shapes cimport Point
from zeronav_async.roads._shape.junction cimport Junction
from zeronav_async.roads._shape.ribbon cimport Ribbon
from zeronav_async.roads._table cimport SlotTable
from zeronav_async.roads._traffic.itinerary cimport Itinerary, LaneKey
from zeronav_async.roads._traffic.marks cimport Mark, RouteEnding

cdef struct Pose:
    Point position, direction


@cython.final
cdef class Drive:
    cdef object builder, built, choose
    cdef SlotTable meshes, rules
    cdef int generation
    cdef Itinerary route
    cdef bytes packed
    cdef const Mark* marks  # It is NULL for a plain list of lanes.
    cdef RouteEnding ending
    cdef bint has_goal
    cdef Py_ssize_t place  # This is its lane's number in the route, or -1 if it is not on that.
    cdef Ribbon ribbon
    cdef int lane, state
    cdef double distance
    cdef Junction junction  # It is None unless the drive is on a turn, which follows the lane.
    cdef int turn
    cdef bint is_inside  # It starts in a junction, but on no turn.
    cdef Point inside

    cdef int follow(self, Itinerary itinerary, object route) except -1
    cdef object ahead(self, double metres)
    cdef object go_on(self)
    cdef bint is_beside(self, Py_ssize_t place) noexcept
    cdef bint is_change(self, Py_ssize_t place) noexcept
    cdef bint is_on_last_lane(self) noexcept
    cdef void arrive(self) noexcept
    cdef void move_over(self, int lane, double row) noexcept
    cdef void join_route(self) noexcept
    cdef double row_of_mark(self, Py_ssize_t place) noexcept
    cdef void keep_to_route(self) noexcept
    cdef int choose_turn(self) except -2
    cdef int ask(self, Junction junction, list numbers) except -1
    cdef int straightest(self, Junction junction, list numbers) except -1
    cdef Pose pose_on_lane(self, double distance) noexcept
    cdef int lane_before(self) noexcept
    cdef void glide(self, Pose* pose) noexcept
    cdef object reached(self, Pose pose)
    cdef object straight(self, Point start, Point end, double metres)


cdef object vec3_of(Point point)
