from libc.stdint cimport uint8_t, uint32_t, uint64_t
from libcpp.vector cimport vector

from zeronav_async._geometry.blocks cimport BLOCK_BYTES
from zeronav_async._geometry.containers cimport deque
from zeronav_async._geometry.prefetch cimport prefetch
from zeronav_async._grid.bucket_queue cimport BucketQueue, QueueEntry
from zeronav_async._grid.cells cimport Cell, CellLayout, key_of_cell, packed
from zeronav_async._grid.heuristic cimport GridHeuristic
from zeronav_async._grid.landmark_table cimport LandmarkHeuristic, landmark_costs
from zeronav_async._grid.layer cimport CellRange, CostLayer, TileSlot
from zeronav_async._grid.moves cimport FIRST_FLAT, Direction, Payer, StepRule
from zeronav_async._grid.records cimport place_of
from zeronav_async._search.aims cimport Aim, Targets
from zeronav_async._search.heuristics cimport LandmarkBox
from zeronav_async._search.open_list cimport PAGE_NODES, Node, OpenList

cdef enum:
    PAGE_WORK = 10
    FAULT_WORK = 200
    BUNDLE = 8  # A machine word has a bit for eight steps from each of so many cells.
    MAX_SUCCESSORS = 8 * BUNDLE
    GOAL_LINES = 1024  # Rows that are a multiple of this apart share a list of goals, as columns do.

cdef struct GoalCell:
    Cell cell
    int number  # This is its goal's place among those that were asked for, or -1 if it is cut off.
    uint32_t aim  # Cells that follow one another with the same code here make one aim, round that cell.
    int next[2]  # These chain the goals of one row and of one column, and end with -1.

cdef struct Successor:  # A step, jump or link may improve this cell.
    Node* node
    double cost
    uint32_t key
    uint32_t code
    uint32_t parent
    int arrival

cdef struct FlatStep:  # It says what a step on one level adds to each way of naming a cell.
    double length
    int move
    int code
    int half
    int key
    uint32_t last_x, last_z  # From this column or row of a page, it leads to the next page.
    uint32_t past_x, past_z  # It then adds this much more to the key.


# It is not final, so its methods are not inlined, and the loop over rough ground stays small.
cdef class AStar:
    cdef CostLayer layer
    cdef CellLayout layout
    cdef OpenList open_list
    cdef LandmarkHeuristic landmarks
    cdef StepRule rule
    cdef Direction direction  # It is that of links. The layer has its own.
    cdef Payer payer
    cdef Py_ssize_t work
    cdef int miss_work  # An expansion takes this much more once the open list outgrows the cache.
    cdef double[3] step_lengths
    cdef FlatStep[8] flat_steps
    cdef uint8_t[2 * FIRST_FLAT] natural_steps  # Amid even ground only these follow each arrival.
    cdef uint32_t code_x  # These bits of a code give its column.
    cdef uint32_t page_x, page_z  # These bits of a key give its column and its row in a page.
    cdef BucketQueue queue
    cdef deque[GoalCell] goals
    cdef vector[int] goal_lines  # It heads the lists of rows and then of columns, if there are several goals.
    cdef CellRange aim_cell
    cdef double jump_from  # Cells whose estimate is lower take single steps.

    # The goals are taken in first, in as many steps as that needs.
    cdef vector[Cell] starts
    cdef bint is_aiming, are_goals_known
    cdef size_t goals_taken
    cdef Aim aim
    cdef LandmarkBox aim_box

    # This is the expansion under way.
    cdef QueueEntry entry
    cdef bint is_expanding
    cdef int link_side, next_link
    cdef bint is_on_rough_ground  # The last cell was, so the next is likely to be.
    cdef bint has_tie  # The last expansion put a successor at the front of the queue.
    cdef Successor[MAX_SUCCESSORS] successors
    cdef size_t successor_count

    # `kept_jumps.pxd` explains these.
    cdef OpenList kept
    cdef size_t kept_cells, kept_successors
    cdef bint is_keeping

    cdef double max_cost
    cdef Py_ssize_t max_expanded
    cdef double bound  # Only a lower estimate can lead to a cheaper path than the one found.
    cdef bint keeps_nearest, visits_every_cell, has_jumped
    cdef bint seeks_every_goal, lists_cells
    cdef Py_ssize_t goals_left
    cdef deque[uint32_t] closed
    cdef Targets targets
    cdef int nearest_number
    cdef double nearest
    cdef uint64_t rng
    cdef double start_heuristic, least_heuristic
    cdef readonly Py_ssize_t expanded
    cdef uint32_t end
    cdef bint found, was_too_costly, hit_limit
    cdef GridHeuristic heuristic

    cdef int begin(self) except -1 nogil
    cdef bint take_in_goals(self) except -1 nogil
    cdef int take_in(self, size_t index) except -1 nogil
    cdef void end_aim(self) noexcept nogil
    cdef int set_out(self) except -1 nogil
    cdef int number_at_end(self) noexcept nogil
    cdef int add_start(self, Cell cell) except -1 nogil
    cdef bint advance(self) except -1 nogil
    cdef bint close_front(self) except -1 nogil
    cdef bint expand_rough_cells(self) except -1 nogil
    cdef int queue_successors(self) except -1 nogil
    cdef int consider_as_end(self, Node* node, uint32_t code) except -1 nogil
    cdef bint expand(self) except -1 nogil
    cdef bint jump(self, TileSlot* slot, int arrival) except -1 nogil
    cdef int take_steps(self, TileSlot* slot, uint32_t moves) except -1 nogil
    cdef bint relax_links(self) except -1 nogil


cdef inline Node* paid_place(AStar search, uint32_t key) except NULL nogil:
    """Do as `place_of` does, and count the work. A page in the last block may be new, and fault."""
    cdef uint32_t pages = search.open_list.pages_used
    cdef Node* node = place_of(search.open_list, key)
    cdef size_t block = pages // (BLOCK_BYTES // (PAGE_NODES * sizeof(Node)))
    if pages != search.open_list.pages_used:
        search.work -= FAULT_WORK if block + 1 == search.open_list.nodes.size() else PAGE_WORK
    search.work -= 2 + search.miss_work // 4
    return node


cdef inline int relax(AStar search, Cell cell, double cost, int arrival, uint32_t parent) except -1 nogil:
    """List a successor. Its record may miss the cache, so several are fetched before any is read."""
    cdef uint32_t key = key_of_cell(&search.layout, cell)
    cdef Node* node = paid_place(search, key)
    prefetch(node)
    if search.heuristic.sheets:
        prefetch(landmark_costs(search.heuristic.sheets, key))
    search.successors[search.successor_count] = Successor(node, cost, key, packed(&search.layout, cell), parent, arrival)
    search.successor_count += 1
    return search.queue_successors() if search.successor_count == MAX_SUCCESSORS else 0
