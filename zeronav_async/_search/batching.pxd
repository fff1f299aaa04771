from libc.stdint cimport int64_t
from libcpp.atomic cimport atomic

from zeronav_async._geometry.containers cimport deque
from zeronav_async._geometry.shapes cimport Point
from zeronav_async._search.link_edges cimport LinkEdges

cdef extern from "Python.h":
    void PyObject_GC_UnTrack(void* item)

cdef enum SearchState:
    PAUSED
    WAITING  # It needs `supply`.
    FOUND
    UNREACHABLE
    DECLINED  # The graph's own `search` must answer this one.

cdef enum Shortfall:  # It says why a path does not reach its goal, in the order of `PathReason`.
    NO_SHORTFALL
    START_OFF_GRAPH
    GOAL_OFF_GRAPH
    START_BLOCKED
    GOAL_BLOCKED
    NO_CONNECTION
    TOO_COSTLY
    SEARCH_LIMIT
    TIMED_OUT

cdef struct SearchOutcome:
    SearchState state
    double cost
    double length
    Py_ssize_t expanded
    Py_ssize_t points
    Py_ssize_t taken_links
    Shortfall shortfall  # It makes FOUND a partial path, and gives UNREACHABLE another reason.
    int goal_index

cdef struct TakenLink:
    Py_ssize_t far_point
    int link_edge


cdef class BatchSearch:
    cdef LinkEdges link_edges
    cdef const double[:, ::1] starts
    cdef const double[:, ::1] goals
    cdef const int64_t[:, ::1] spans
    cdef bint has_spans
    cdef object nodes  # Results take this as theirs.
    cdef readonly Py_ssize_t index  # This and `outcome` belong to the current search.
    cdef Py_ssize_t stop_index
    cdef Py_ssize_t work
    cdef bint is_begun
    cdef atomic[bint] is_stopped
    cdef readonly bint is_waiting
    cdef SearchOutcome outcome
    cdef deque[SearchOutcome] outcomes
    cdef deque[Point] points  # They wait here, in order, until they are collected.
    cdef deque[TakenLink] taken_links
    cdef object array
    cdef Py_ssize_t size, filled, taken

    cdef int advance(self) except -1 nogil
    cdef int decline(self) except -1 nogil
    cdef int conclude(self, SearchState state) except -1 nogil
    cdef bint fill_array(self) except -1
    cdef object next_result(self, Py_ssize_t frames)

    # A graph supplies these.
    cdef int begin_search(self, Point start, Point goal) except -1 nogil
    cdef int begin_search_among(self, Point start, const Point* goals, Py_ssize_t count) except -1 nogil
    cdef int seek(self) except -1 nogil


cdef inline Point point_in(const double[:, ::1] rows, Py_ssize_t row) noexcept nogil:
    return Point(rows[row, 0], rows[row, 1], rows[row, 2])


cdef inline int add_point(BatchSearch searches, Point point) except -1 nogil:
    searches.points.push_back(point)
    searches.outcome.points += 1
    return 0


cdef inline int add_taken_link(BatchSearch searches, Py_ssize_t far_point, int link_edge) except -1 nogil:
    searches.taken_links.push_back(TakenLink(far_point, link_edge))
    searches.outcome.taken_links += 1
    return 0
