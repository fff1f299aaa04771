from libc.math cimport INFINITY
from libc.stdint cimport int64_t, uint32_t, uint64_t

from zeronav_async._geometry.containers cimport deque
from zeronav_async._geometry.shapes cimport Point
from zeronav_async._search.aims cimport Aims, Targets
from zeronav_async._search.open_list cimport OpenList, Node, reach
from zeronav_async._search.link_edges cimport LinkEdges
from zeronav_async._search.heuristics cimport LinkHeuristic
from zeronav_async._world.zone_costs cimport ZoneCosts

cdef enum:
    IS_GOAL = 128  # A node's mark has this until the node is first closed.


cdef class BestFirst:
    cdef readonly OpenList open_list
    cdef ZoneCosts zone_costs
    cdef LinkEdges link_edges
    cdef LinkHeuristic link_heuristic
    cdef Aims aims
    cdef Targets targets
    cdef public bint is_backwards, seeks_every_goal, lists_nodes, keeps_nearest
    cdef bint looks_everywhere  # Some node may be the end though the goals are too far from it.
    cdef deque[uint32_t] closed
    cdef Py_ssize_t goals_left
    cdef int64_t first_goal
    cdef uint64_t rng
    cdef double nearest
    cdef double max_cost
    cdef Py_ssize_t max_expanded
    cdef double start_heuristic
    cdef double least_heuristic
    cdef Py_ssize_t work
    cdef readonly Py_ssize_t expanded
    cdef readonly uint32_t end
    cdef readonly int end_number  # It is that of the target at `end`, and -1 for a marked goal.
    cdef readonly bint found
    cdef readonly bint was_too_costly
    cdef readonly bint hit_limit

    cdef int clear(self, size_t pages, Point start, bint is_flat, double rate) except -1 nogil
    cdef bint advance(self) except -1 nogil
    cdef bint is_cut_short(self) noexcept nogil
    cdef bint choose_end(self, bint takes_stand_ins, bint is_last_chance) except -1 nogil
    cdef bint consider_as_end(self, uint32_t code) except -1 nogil
    cdef int relax_links(self, uint32_t code, Node* node) except -1 nogil

    # A graph supplies these.
    cdef int expand(self, uint32_t code, Node* node) except -1 nogil
    cdef int locate(self, uint32_t code, Point* point) except -1 nogil
    cdef double heuristic(self, uint32_t code) except -1 nogil
    cdef bint admits(self, uint32_t code) except -1 nogil


cdef inline int relax(
    BestFirst search, Node* node, uint32_t code, uint32_t parent, double cost, double remaining
) except -1 nogil:
    """Queue a better path to a node, unless it costs too much. Return whether it was queued."""
    if not cost + (0 if search.looks_everywhere else remaining) <= search.max_cost:
        search.was_too_costly |= cost < INFINITY
        return False
    if remaining < search.least_heuristic:
        search.least_heuristic = remaining
    reach(search.open_list, node, code, parent, cost, remaining)
    return True
