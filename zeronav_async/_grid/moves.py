"""The steps between neighbouring cells, and the pruning rule of jump point search.

Where all steps round a cell cost alike, many paths differ only in the order of their steps. A move
is pruned if the cell before can reach its end more cheaply another way, or as cheaply with a last
step of lower rank (Harabor and Grastien, 2011). Every cell has a cheapest path whose last step has
the lowest rank, and that step is never pruned, so the search stays exact. The one rule serves 4, 8,
6 and 26 neighbours. It is a pure function, whose answers are remembered.
"""

import cython
from cython.cimports.libc.math import sqrt
from cython.cimports.libc.stdint import UINT32_MAX, uint32_t
from cython.cimports.zeronav_async._geometry.bits import trailing_zeros
from cython.cimports.zeronav_async._grid.cells import Cell
from cython.cimports.zeronav_async._grid.moves import (
    CUT_CORNERS,
    DIAGONALS,
    FIRST_FLAT,
    FLAT_SUCCESSORS,
    HEX_LENGTHS,
    LENGTHS,
    MOVES,
    OFFSETS,
    STILL,
    STRAIGHT_ONLY,
    StepRule,
    bit,
    flat_question,
)

# These are indexed by the two places that a step joins.
NEEDED = cython.declare(uint32_t[27][27][3])  # The first index is the rule.
STEPS = cython.declare(cython.double[27][27])
RANKS = cython.declare(cython.int[27][27])
TIE = cython.declare(cython.double, 1e-9)


def find_successors(rule: StepRule, arrival: cython.int, around: uint32_t) -> uint32_t:
    moves = left = places_beside(rule, STILL, around)
    if arrival == STILL:
        return moves
    before = MOVES - 1 - arrival
    beside_before = places_beside(rule, before, around)
    while left:
        end = trailing_zeros(left)
        left &= left - 1
        cost = STEPS[before][STILL] + STEPS[STILL][end]
        others = (beside_before | bit(before)) & ~bit(STILL)
        while others:
            other = trailing_zeros(others)
            others &= others - 1
            margin = TIE if RANKS[other][end] < RANKS[STILL][end] else -TIE
            is_step: cython.bint = not NEEDED[cython.cast(cython.int, rule)][other][end] & ~around
            if end == before or (
                is_step and STEPS[before][other] + STEPS[other][end] < cost + margin
            ):
                moves &= ~bit(end)
                break
    return moves


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def places_beside(rule: StepRule, place: cython.int, around: uint32_t) -> uint32_t:
    places: uint32_t = 0
    for other in range(MOVES):
        if not NEEDED[cython.cast(cython.int, rule)][place][other] & ~around:
            places |= bit(other)
    return places


@cython.cfunc
def describe_step(first: cython.int, second: cython.int) -> cython.int:
    a, b = OFFSETS[first], OFFSETS[second]
    x, y, z = abs(a.x - b.x), abs(a.y - b.y), abs(a.z - b.z)
    STEPS[first][second] = sqrt(x + y + z)
    RANKS[first][second] = 4 * (x + y + z) + (z + 2 * y if x + y + z == 1 else 0)
    box: uint32_t = 0
    for corner in range(8):
        column, row = b.x if corner & 1 else a.x, b.z if corner & 2 else a.z
        box |= bit(STILL + 9 * (b.y if corner & 4 else a.y) + 3 * row + column)
    is_step = max(x, y, z) == 1
    NEEDED[cython.cast(cython.int, STRAIGHT_ONLY)][first][second] = (
        box if x + y + z == 1 else UINT32_MAX
    )
    NEEDED[cython.cast(cython.int, DIAGONALS)][first][second] = box if is_step else UINT32_MAX
    NEEDED[cython.cast(cython.int, CUT_CORNERS)][first][second] = (
        bit(second) if is_step else UINT32_MAX
    )
    return 0


@cython.cfunc
def fill_tables() -> cython.int:
    for move in range(MOVES):
        OFFSETS[move] = Cell(move % 3 - 1, move // 9 - 1, move // 3 % 3 - 1)
    for move in range(MOVES):
        for other in range(MOVES):
            describe_step(move, other)
        LENGTHS[move], HEX_LENGTHS[move] = STEPS[move][STILL], move != STILL
    for number in range(3):
        rule = cython.cast(StepRule, number)
        for arrival in range(FIRST_FLAT, 2 * FIRST_FLAT):
            needed = bit(STILL) | bit(MOVES - 1 - arrival)
            for square in range(1 << FIRST_FLAT):
                if square << FIRST_FLAT & needed == needed:
                    moves = find_successors(rule, arrival, square << FIRST_FLAT)
                    FLAT_SUCCESSORS[flat_question(rule, arrival, square)] = moves >> FIRST_FLAT
    return 0


fill_tables()
