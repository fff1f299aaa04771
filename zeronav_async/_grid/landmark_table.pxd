cimport cython
from libc.stdint cimport uint32_t
from libcpp.unordered_map cimport unordered_map
from libcpp.vector cimport vector

from zeronav_async._geometry.blocks cimport Blocks
from zeronav_async._grid.layer cimport CostLayer
from zeronav_async._grid.tiles cimport TILE_SIDE
from zeronav_async._search.aims cimport MAX_AIMS
from zeronav_async._search.heuristics cimport LANDMARKS, LandmarkBox, LandmarkCosts, landmark_gap
from zeronav_async._search.open_list cimport PAGE_BITS, PAGE_NODES

cdef enum:
    # A cell's costs are all 0 until it has been seen open, and 1 if no landmark leads there.
    SEEN = 1
    LEAST_UNITS = 2
    MOST_UNITS = 30000
    MAX_SHORTCUTS = 16  # More are treated as one with the last.
    MOST_SLACK = 2000  # With this, every difference still fits in 16 bits.

cdef struct Damage:  # It says how the edits in one tile have undercut the table.
    uint32_t edited[TILE_SIDE]  # These cells have not been looked at since.
    uint32_t suspects[TILE_SIDE]
    bint is_queued
    int savings[LANDMARKS]  # Steps from the suspects may save this many units in all.
    LandmarkBox box  # It encloses the ends of those steps.

cdef struct LandmarkShortcut:
    LandmarkBox entrance
    LandmarkBox exit
    double cost
    double cost_to_goal

cdef struct LandmarkAims:  # They are kept as `Aims` are, with boxes for balls and units for metres.
    int count
    int beyond
    LandmarkBox start
    int from_start[MAX_AIMS]
    LandmarkBox nearest[MAX_AIMS]


@cython.final
cdef class LandmarkTable:
    cdef CostLayer baseline  # The floods ran on this.
    cdef Blocks blocks
    cdef size_t sheet_count
    cdef vector[LandmarkCosts*] sheets  # It is indexed by a page of the open list.
    cdef double unit
    cdef double typical_step
    cdef unordered_map[size_t, Damage] damages
    cdef vector[size_t] queue

    cdef LandmarkCosts* writable(self, uint32_t key) except NULL nogil


@cython.final
cdef class LandmarkHeuristic:
    cdef LandmarkTable table
    cdef object holder
    cdef double unit
    cdef int[LANDMARKS] slack
    cdef vector[LandmarkShortcut] shortcuts

    cdef void rank_for(self, const LandmarkAims* aims, LandmarkShortcut* ranked) noexcept nogil
    cdef int allow_for(self, const int* savings, LandmarkShortcut shortcut, bint is_two_way) except -1
    cdef void widen(self, LandmarkBox* box) noexcept nogil


cdef inline LandmarkCosts* landmark_costs(LandmarkCosts** sheets, uint32_t key) noexcept nogil:
    return sheets[key >> PAGE_BITS] + key % PAGE_NODES


cdef inline void empty_box(LandmarkBox* box) noexcept nogil:
    cdef int landmark
    for landmark in range(LANDMARKS):
        box.low.units[landmark], box.high.units[landmark] = MOST_UNITS, 0


cdef inline void enclose(LandmarkBox* box, const LandmarkCosts* costs) noexcept nogil:
    cdef int landmark
    for landmark in range(LANDMARKS):
        box.low.units[landmark] = min(box.low.units[landmark], costs.units[landmark])
        box.high.units[landmark] = max(box.high.units[landmark], costs.units[landmark])


cdef inline void add_landmark_aim(LandmarkAims* aims, const LandmarkBox* box) noexcept nogil:
    cdef int place = aims.count, from_start = landmark_gap(&aims.start.low, &aims.start.high, box)
    if place == MAX_AIMS:
        place -= 1
        aims.beyond = min(aims.beyond, max(from_start, aims.from_start[place]))
        if from_start >= aims.from_start[place]:
            return
    aims.count = place + 1
    while place and aims.from_start[place - 1] > from_start:
        aims.nearest[place], aims.from_start[place] = aims.nearest[place - 1], aims.from_start[place - 1]
        place -= 1
    aims.nearest[place], aims.from_start[place] = box[0], from_start


cdef inline int units_to_aims(const LandmarkAims* aims, const LandmarkCosts* low, const LandmarkCosts* high) noexcept nogil:
    """Bound the way to the nearest goal, from any cell whose costs lie between two."""
    cdef int travelled, index = 1, least = landmark_gap(low, high, &aims.nearest[0])
    if aims.count > 1:
        travelled = landmark_gap(high, low, &aims.start)
        least = min(least, max(aims.beyond - travelled, 0))
        while index < aims.count and aims.from_start[index] - travelled < least:
            least, index = min(least, landmark_gap(low, high, &aims.nearest[index])), index + 1
    return least


cdef inline bint note_savings(
    int* savings, const LandmarkCosts* a, const LandmarkCosts* b, double units
) noexcept nogil:
    """Raise `savings` to what a step from `a` to `b` undercuts the table by, and say if it does.

    One unit is added, for the rounding at the ends of the stretch that follows the step.
    """
    cdef int landmark, saving, most = 0, paid = <int>min(units, MOST_UNITS)
    for landmark in range(LANDMARKS if a.units[0] > SEEN or b.units[0] > SEEN else 0):
        saving = b.units[landmark] - a.units[landmark] + 1 - paid
        savings[landmark], most = max(savings[landmark], saving), max(most, saving)
    return most > 0
