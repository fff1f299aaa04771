cimport cython

from zeronav_async._geometry.blocks cimport Blocks, item_at
from zeronav_async._geometry.shapes cimport Bounds, Point
from zeronav_async.roads._table cimport Table

cdef struct Road:
    void* ribbon
    int slot, rows, first_course
    int lanes[2]
    double speed, lane_width
    Bounds extent

cdef struct Course:  # One lane.
    Road* road
    Point end
    double length
    int first_exit, exits  # -1 exits until they are asked for.

cdef struct Exit:
    Road* road
    void* junction
    int lane, turn
    double length
    # Through the turn and to the end of the lane, for an exit with no lane beside it to change to.
    int course  # -1 for any other.
    double costs[2]  # Metres and seconds.
    Point end


@cython.final
cdef class Atlas:
    cdef readonly Table parts
    cdef Road** by_slot
    cdef Blocks roads, courses, exits
    cdef int road_count, course_count, exit_count
    cdef Py_ssize_t work_done

    cdef Road* road_of(self, int slot) except NULL nogil
    cdef int list_exits(self, Road* road, int lane) except -1 nogil


cdef inline Course* course_at(Atlas atlas, int index) noexcept nogil:
    return <Course*>item_at(atlas.courses, index, sizeof(Course))


cdef inline Exit* exit_at(Atlas atlas, int index) noexcept nogil:
    return <Exit*>item_at(atlas.exits, index, sizeof(Exit))
