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

cdef enum Direction:  # These say from which of their ends steps and links are taken.
    FORWARDS = 1
    BACKWARDS = 2
    BOTH_WAYS = 3

cdef enum Payer:  # It says whose ground a step pays for.
    BOTH_CELLS
    NEXT_CELL
    OWN_CELL
    CHEAPER_CELL

cdef Cell[MOVES] OFFSETS
cdef double[MOVES] LENGTHS
cdef double[MOVES] HEX_LENGTHS
cdef uint64_t[1 << MEMO_BITS] MEMO
cdef uint16_t[3 * FIRST_FLAT << FIRST_FLAT] FLAT_SUCCESSORS

cdef uint32_t find_successors(StepRule rule, int arrival, uint32_t around) noexcept nogil


cdef inline uint32_t bit(int place) noexcept nogil:
    return <uint32_t>1 << place


cdef inline int flat_move(int dx, int dz) noexcept nogil:
    return STILL + 3 * dz + dx


cdef inline StepRule step_rule(const CellLayout* layout) noexcept nogil:
    return <StepRule>(layout.diagonals + layout.cut_corners)


cdef inline const double* lengths_of(const CellLayout* layout) noexcept nogil:
    return &HEX_LENGTHS[0] if layout.stagger else &LENGTHS[0]


cdef inline Payer payer_of(const CellLayout* layout, Direction direction) noexcept nogil:
    return <Payer>(<int>direction * layout.prices_entry)


cdef inline double straight_cost(Payer payer, double own_half, double next_half) noexcept nogil:
    if payer == BOTH_CELLS:
        return own_half + next_half
    return 2 * (next_half if payer == NEXT_CELL else own_half if payer == OWN_CELL else min(own_half, next_half))


cdef inline size_t flat_question(StepRule rule, int arrival, uint32_t square) noexcept nogil:
    return (<int>rule * FIRST_FLAT + arrival - FIRST_FLAT) << FIRST_FLAT | square


cdef inline uint32_t flat_successors(StepRule rule, int arrival, uint32_t square) noexcept nogil:
    """Do as `successors` does, for a flat arrival among the nine cells of one level."""
    return <uint32_t>FLAT_SUCCESSORS[flat_question(rule, arrival, square)] << FIRST_FLAT


cdef inline uint32_t as_steps(uint32_t flat_moves) noexcept nogil:
    """Leave out STILL, so that the set fits in a byte."""
    return flat_moves >> FIRST_FLAT & 0x0F | flat_moves >> (FIRST_FLAT + 1) & 0xF0


cdef inline uint32_t as_moves(uint32_t steps) noexcept nogil:
    return (steps & 0x0F) << FIRST_FLAT | (steps & 0xF0) << (FIRST_FLAT + 1)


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
