cimport cython
from libc.math cimport INFINITY
from libc.stdint cimport int32_t, uint32_t

from zeronav_async._geometry.blocks cimport Blocks, item_at

cdef enum:
    LANDMARKS = 16
    COLUMNS = 32  # The first half has the costs from each landmark, and the second those to it.
    MOST_UNITS = 1 << 28
    UNREACHED = 1 << 30

cdef struct Labels:  # Each is UNREACHED less a cost, negated in the second half. So 0 stands for none.
    int32_t of[COLUMNS]

cdef struct TableVertex:
    int arcs[2]  # These are the first that leaves and the first that arrives, or 0.
    int parent  # It leads to the root of the component, and is held as a step from this vertex.
    int nearness  # This is how far the nearest landmark is.
    int farthest, farthest_nearness  # A root keeps the next landmark of its component here.

cdef struct TableArc:
    uint32_t ends[2]
    int next[2]
    double cost


@cython.final
cdef class LandmarkTable:
    cdef Blocks labels, vertices, arcs, heap
    cdef size_t heap_size
    cdef readonly size_t size
    cdef int arc_count, priced_arcs, round
    cdef size_t visited
    cdef double log_costs, unit
    cdef Py_ssize_t version, work_done

    cdef int add(self, uint32_t source, uint32_t target, double cost) except -1
    cdef int lower(self, uint32_t source, uint32_t target, double cost) except -1
    cdef int check(self, const TableArc* arc) except -1
    cdef uint32_t root_of(self, uint32_t vertex) noexcept
    cdef int improve(self, uint32_t vertex, int column, int32_t units) except -1
    cdef int settle_one(self) except -1
    cdef void rate(self, uint32_t vertex) noexcept
    cdef int seed(self, uint32_t vertex) except -1


@cython.final
cdef class LandmarkGuide:
    cdef LandmarkTable table
    cdef object holder
    cdef Py_ssize_t version
    cdef double rate
    cdef bint has_goal
    cdef Labels goals

    cdef int aim_at(self, size_t vertex, double beyond) except -1


cdef inline Labels* labels_at(LandmarkTable table, size_t vertex) noexcept nogil:
    return <Labels*>item_at(table.labels, vertex, sizeof(Labels))


cdef inline bint is_sound(LandmarkGuide guide) noexcept nogil:
    """It stops being so if the table is lowered while the search is under way."""
    return guide.version == guide.table.version


cdef inline double landmark_bound(LandmarkGuide guide, size_t vertex) noexcept nogil:
    """Bound the cost to the nearest goal. It is infinite if none can be reached."""
    if not (guide.has_goal and is_sound(guide)):
        return 0
    cdef const int32_t* own = labels_at(guide.table, vertex).of
    cdef const int32_t* goals = guide.goals.of
    cdef int32_t most = 0, gap
    cdef int column
    for column in range(<int>COLUMNS):
        gap = own[column] - goals[column]
        most = gap if gap > most else most
    return INFINITY if most > 2 * <int32_t>MOST_UNITS else most * guide.rate
