cimport cython

from zeronav_async._geometry.blocks cimport Blocks, item_at
from zeronav_async._geometry.shapes cimport Bounds, Point
from zeronav_async.roads._table cimport SlotTable

cdef struct CachedEdge:  # There is one for each state of the rules in which searches have met it.
    void* ribbon
    CachedEdge* first  # This is the one for state 0, from which `next` leads to the others.
    CachedEdge* next
    int slot, state, key, rows, first_lane
    int lanes[2]
    double speed, lane_width
    Bounds extent

cdef struct CachedLane:
    CachedEdge* road
    Point end
    double length
    int first_exit, exits  # There are -1 exits until they are asked for.

cdef struct CachedTurn:
    CachedEdge* road
    void* junction
    int lane, turn
    double length
    # The rest lead on to the end of the lane, if there is no lane beside it to change to.
    int cached_lane  # It is -1 if there is one.
    double costs[2]  # They are in metres and in seconds.
    Point end


@cython.final
cdef class LaneGraphCache:
    cdef readonly SlotTable meshes, rules
    cdef CachedEdge** by_slot
    cdef Blocks roads, lanes, exits
    cdef int road_count, lane_count, exit_count, keys_made, key_count
    cdef Py_ssize_t work_done

    cdef CachedEdge* road_of(self, int slot) except NULL nogil
    cdef CachedEdge* road_in(self, int slot, int state) except NULL nogil
    cdef CachedEdge* new_road(self, int slot) except NULL nogil
    cdef int list_exits(self, CachedEdge* road, int lane) except -1 nogil


cdef inline CachedLane* lane_at(LaneGraphCache cache, int index) noexcept nogil:
    return <CachedLane*>item_at(cache.lanes, index, sizeof(CachedLane))


cdef inline CachedTurn* exit_at(LaneGraphCache cache, int index) noexcept nogil:
    return <CachedTurn*>item_at(cache.exits, index, sizeof(CachedTurn))
