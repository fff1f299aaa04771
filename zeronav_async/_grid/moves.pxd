from libc.stdint cimport uint16_t, uint32_t, uint64_t

from zeronav_async._grid.cells cimport Cell, CellLayout

# A move is a place in the block of 27 cells round its source, and a set of moves has a bit for each.
cdef enum:
    MOVES = 27
    NORTH = 10
    WEST = 12
    STILL = 13
    EAST = 14
    SOUTH = 16
    FIRST_FLAT = 9  # The nine moves from this one on stay on their layer.
    ALL_OPEN = 511
    MEMO_BITS = 14

cdef enum StepRule:
    STRAIGHT_ONLY
    DIAGONALS
    CUT_CORNERS

cdef Cell[MOVES] OFFSETS
cdef double[MOVES] LENGTHS
cdef uint64_t[1 << MEMO_BITS] MEMO
cdef uint16_t[3 * FIRST_FLAT << FIRST_FLAT] FLAT_SUCCESSORS

cdef uint32_t find_successors(StepRule rule, int arrival, uint32_t around) noexcept nogil


cdef inline uint32_t bit(int place) noexcept nogil:
    return <uint32_t>1 << place


cdef inline int flat_move(int dx, int dz) noexcept nogil:
    return STILL + 3 * dz + dx


cdef inline StepRule step_rule(const CellLayout* layout) noexcept nogil:
    return <StepRule>(layout.diagonals + layout.cut_corners)


cdef inline size_t flat_question(StepRule rule, int arrival, uint32_t square) noexcept nogil:
    return (<int>rule * FIRST_FLAT + arrival - FIRST_FLAT) << FIRST_FLAT | square


cdef inline uint32_t flat_successors(StepRule rule, int arrival, uint32_t square) noexcept nogil:
    """Do as `successors` does, for a flat arrival among the nine cells of one level."""
    return <uint32_t>FLAT_SUCCESSORS[flat_question(rule, arrival, square)] << FIRST_FLAT


cdef inline uint32_t as_steps(uint32_t flat_moves) noexcept nogil:
    """Leave out STILL, so that the set fits in a byte."""
    return flat_moves >> FIRST_FLAT & 0x0F | flat_moves >> (FIRST_FLAT + 1) & 0xF0


cdef inline uint32_t successors(StepRule rule, int arrival, uint32_t around) noexcept nogil:
    """Return the moves worth making after `arrival`, among the open cells `around`."""
    cdef uint64_t key = (<uint64_t>rule << 5 | arrival) << MOVES | around
    cdef uint64_t* slot = &MEMO[key * 0x9E3779B97F4A7C15ULL >> (64 - MEMO_BITS)]
    # Question and answer share one word, so threads that race for a slot never mix them up.
    cdef uint64_t known = slot[0]
    if known >> MOVES != key:
        known = key << MOVES | find_successors(rule, arrival, around)
        slot[0] = known
    return known & (bit(MOVES) - 1)
