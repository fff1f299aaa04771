# The searches of one table of costs jump from the same cells over and over. With the same goals a
# jump always leads to the same successors, so each is made once and then only read back.
#
# They are kept in a second open list, for its pages and its pooled memory. A cell's record there
# holds the number of its `KeptCell` in the blocks of the heap, and the buckets hold the successors.
# A table traces no path, so a successor's parent is free to carry that number, and spare a look-up.

from libc.stdint cimport uint16_t, uint32_t

from zeronav_async._geometry.bits cimport trailing_zeros
from zeronav_async._geometry.blocks cimport item_at, item_made_at
from zeronav_async._geometry.prefetch cimport prefetch
from zeronav_async._grid.astar cimport MAX_SUCCESSORS, AStar, Successor, paid_place
from zeronav_async._grid.jumps cimport Jump, jump_on
from zeronav_async._grid.moves cimport FIRST_FLAT, bit, flat_successors
from zeronav_async._grid.records cimport ARRIVAL
from zeronav_async._search.open_list cimport REACHED, Node, node_at

cdef enum:
    MOST_KEPT = 1 << 20  # They then take about 24 MB, and further jumps are made afresh.
    LEAST_SCAN = 64  # A jump that is first made near a start must serve far from the next one.
    KEEPING_WORK = 20

cdef struct KeptCell:  # It fills a line of the cache.
    uint32_t code
    uint32_t moves  # These have been made.
    uint16_t square  # It has the open cells round it, or is 0 if it may do anything but jump.
    uint16_t count[FIRST_FLAT]
    uint32_t first[FIRST_FLAT]

cdef struct KeptSuccessor:
    double cost  # It is that of the jump alone.
    uint32_t key
    uint32_t code
    uint32_t number
    int arrival


cdef inline bint keeps_jumps(AStar search) noexcept nogil:
    return search.kept is not None and search.kept_successors + 3 * search.kept_cells < MOST_KEPT


cdef inline KeptCell* kept_cell(AStar search, uint32_t number) noexcept nogil:
    return <KeptCell*>item_at(search.kept.heap, number, sizeof(KeptCell))


cdef inline long long number_of(AStar search, uint32_t key, uint32_t code) except -1 nogil:
    cdef uint32_t pages = search.kept.pages_used
    cdef Node* node = node_at(search.kept, key)
    cdef KeptCell* cell
    if not node.mark & REACHED:
        cell = <KeptCell*>item_made_at(search.kept.heap, search.kept_cells, sizeof(KeptCell))
        cell.code, cell.moves, cell.square = code, 0, 0
        node.mark, node.parent, search.kept_cells = node.mark | REACHED, search.kept_cells, search.kept_cells + 1
        search.work -= KEEPING_WORK * (1 + 4 * (pages != search.kept.pages_used))
    return node.parent


cdef inline int keep_successors(AStar search) except -1 nogil:
    cdef const Successor* to
    cdef KeptSuccessor kept
    cdef size_t index
    for index in range(search.successor_count):
        to = &search.successors[index]
        kept = KeptSuccessor(to.cost, to.key, to.code, number_of(search, to.key, to.code), to.arrival)
        (<KeptSuccessor*>item_made_at(search.kept.buckets, search.kept_successors, sizeof(KeptSuccessor)))[0] = kept
        search.kept_successors += 1
    search.successor_count = 0
    return 0


cdef inline int repeat(AStar search, const KeptCell* cell, uint32_t moves) except -1 nogil:
    cdef const KeptSuccessor* kept
    cdef Node* node
    cdef double cost = search.entry.node.cost
    cdef uint32_t index
    cdef int move
    while moves:
        move = trailing_zeros(moves) - FIRST_FLAT
        moves &= moves - 1
        for index in range(cell.first[move], cell.first[move] + cell.count[move]):
            kept = <KeptSuccessor*>item_at(search.kept.buckets, index, sizeof(KeptSuccessor))
            node = paid_place(search, kept.key)
            prefetch(node)
            prefetch(kept_cell(search, kept.number))
            search.successors[search.successor_count] = Successor(
                node, cost + kept.cost, kept.key, kept.code, kept.number, kept.arrival
            )
            search.successor_count += 1
            if search.successor_count == MAX_SUCCESSORS:
                search.queue_successors()
    return 0


cdef inline bint repeat_known_jumps(AStar search) except -1 nogil:
    """Expand a cell without a look at its tile. Return False if that cannot be done."""
    cdef const Node* node = search.entry.node
    if node.parent >= search.kept_cells:
        return False
    cdef const KeptCell* cell = kept_cell(search, node.parent)
    if cell.code != search.entry.code or not cell.square:
        return False
    cdef uint32_t moves = flat_successors(search.rule, node.mark & ARRIVAL, cell.square)
    if moves & ~cell.moves:
        return False
    repeat(search, cell, moves)
    return True


cdef inline bint jump_and_keep(AStar search, Jump* jump, uint32_t moves, uint32_t square) except -1 nogil:
    """Do as `jump_on` does. Return False if it must pause."""
    cdef KeptCell* cell = kept_cell(search, number_of(search, search.entry.key, search.entry.code))
    cdef uint32_t first, left = moves & ~cell.moves
    cdef int move, is_paused
    cell.square, jump.cost, jump.longest_scan = square, 0, max(jump.longest_scan, <int>LEAST_SCAN)
    search.queue_successors()
    while left:
        move, first, search.is_keeping = trailing_zeros(left), search.kept_successors, True
        left &= left - 1
        is_paused = jump_on(search, jump, bit(move))
        keep_successors(search)
        search.is_keeping = False
        if is_paused:
            search.kept_successors = first
            return False
        cell.first[move - FIRST_FLAT], cell.count[move - FIRST_FLAT] = first, search.kept_successors - first
        cell.moves |= bit(move)
    repeat(search, cell, moves)
    return True
