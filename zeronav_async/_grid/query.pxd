cimport cython
from libcpp.vector cimport vector

from zeronav_async._geometry.shapes cimport Point
from zeronav_async._grid.astar cimport AStar
from zeronav_async._grid.cell_path cimport CellPath
from zeronav_async._grid.cells cimport Cell
from zeronav_async._grid.layer cimport CostLayer
from zeronav_async._grid.picking cimport CellsWithin, NearestCells
from zeronav_async._grid.reachability cimport Reachability
from zeronav_async._grid.smoothing cimport Smoother
from zeronav_async._search.batching cimport Shortfall

cdef enum Stage:
    PLACING_START
    SNAPPING_START
    PLACING_GOAL
    SURROUNDING_GOAL  # It lists the cells that are `within` reach.
    SNAPPING_GOAL
    CHECKING_GOALS
    APPROACHING  # It looks for the nearest cells to goals that cannot be reached.
    SEARCHING
    FLOODING
    TRACING
    SMOOTHING
    # It ends in one of these.
    HAS_PATH
    HAS_NO_PATH
    HAS_ANSWER  # No path was wanted.
    NEEDS_ZONES  # A worker may not read them.

cdef enum Placement:
    OFF_GRID
    BLOCKED
    PLACED
    POSTPONED


@cython.final
cdef class GridQuery:
    cdef CostLayer layer
    cdef Reachability reachability
    cdef NearestCells picker
    cdef AStar search
    cdef CellPath path
    cdef Smoother smoother
    cdef CellsWithin surroundings
    cdef bint is_partial, is_on_worker, is_for_any
    cdef public bint needs_path
    cdef double snap  # It is negative for none.
    cdef double within
    cdef Point start, goal, only_goal
    cdef const Point* goals
    cdef object goal_array
    cdef Py_ssize_t goal_count, goal_number  # The latter is that of `goal`, which is being placed.
    cdef vector[Cell] cells
    cdef bint may_snap_goal, can_reach_a_goal
    cdef double least_gap
    cdef int end_number
    cdef Stage stage
    cdef Shortfall shortfall
    cdef Py_ssize_t work
    cdef Py_ssize_t max_expanded, expanded_before
    cdef object points

    cdef void restart(self, Point start, Point goal) noexcept nogil
    cdef void restart_among(self, Point start, const Point* goals, Py_ssize_t count) noexcept nogil
    cdef bint advance(self) except -1 nogil
    cdef int go_on(self) except -1 nogil
    cdef int place(self, Point* point, vector[Cell]& cells) except -1 nogil
    cdef int place_start(self) except -1 nogil
    cdef int place_goal(self) except -1 nogil
    cdef int surround_goal(self) except -1 nogil
    cdef int snap_goal(self) except -1 nogil
    cdef int next_goal(self) except -1 nogil
    cdef int add_goal(self, Cell cell, Cell aim, bint is_reachable) except -1 nogil
    cdef int check_goals(self) except -1 nogil
    cdef int approach(self) except -1 nogil
    cdef int begin_search(self, Stage stage) except -1 nogil
    cdef int end_search(self) except -1 nogil
    cdef int begin_trace(self) except -1 nogil
    cdef bint is_long(self) noexcept nogil
    cdef double cost(self) noexcept nogil
    cdef Py_ssize_t expanded_so_far(self) noexcept nogil
