cimport cython
from libcpp.vector cimport vector

from zeronav_async._geometry.shapes cimport Point
from zeronav_async.roads._shape.frames cimport Mouth, Plane
from zeronav_async.roads._shape.pavement cimport Pavement

cdef struct Arm:
    Mouth mouth
    double trim
    int edge
    bint is_last_end
    int first_lane  # Of those that arrive, in `first_turns`.

cdef struct Turn:  # From the end of one lane to the start of another. Its points include both.
    int from_edge, from_lane, to_edge, to_lane
    int first_point, last_point
    double length


@cython.no_gc
cdef class Junction(Pavement):
    cdef Plane plane
    cdef vector[Arm] arms
    cdef vector[Turn] turns
    cdef vector[int] first_turns
    cdef vector[Point] points
    cdef readonly bint is_paved


cdef inline int arm_of(Junction junction, int edge, bint is_last_end) noexcept nogil:
    """-1 if it has no such arm."""
    cdef size_t arm
    for arm in range(junction.arms.size()):
        if junction.arms[arm].edge == edge and junction.arms[arm].is_last_end == is_last_end:
            return arm
    return -1


cdef inline int* turns_from(Junction junction, int edge, int way, int index) noexcept nogil:
    """The first turn from a lane that arrives here, and after it the first that is not."""
    cdef int arm = arm_of(junction, edge, way == 0)
    return &junction.first_turns[junction.arms[arm].first_lane + index]
