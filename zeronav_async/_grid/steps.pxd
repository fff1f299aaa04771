# The expansion of cells on rough ground, where a search spends nearly all its time.
#
# Which steps improve a neighbour cannot be predicted, and its record may be out of the cache. So a
# bundle of cells from one bucket goes through each stage together, in loops that hardly branch.

from libc.stdint cimport uint32_t, uint64_t

from zeronav_async._geometry.bits cimport trailing_zeros
from zeronav_async._geometry.prefetch cimport prefetch
from zeronav_async._grid.astar cimport BUNDLE, AStar, FlatStep, Successor, paid_place
from zeronav_async._grid.bucket_queue cimport QueueEntry
from zeronav_async._grid.cells cimport Cell, unpacked
from zeronav_async._grid.landmark_table cimport landmark_costs
from zeronav_async._grid.layer cimport TileSlot, known_slot, tile_index
from zeronav_async._grid.moves cimport STRAIGHT_ONLY, Payer, straight_cost
from zeronav_async._grid.records cimport improves, with_margin
from zeronav_async._grid.tiles cimport LAST, TILE_BITS, TO_EAST, TO_NORTH, TO_SOUTH, TO_WEST, WINDOW, RoughSteps
from zeronav_async._search.heuristics cimport LandmarkCosts
from zeronav_async._search.open_list cimport Node

cdef struct RoughCell:
    Node* node
    const double* half
    double cost
    uint32_t key
    uint32_t code


cdef inline RoughSteps rough_steps_of(AStar search, uint32_t code, const double** half) noexcept nogil:
    """A cell has none unless it is rough, its tile is made and no link ends there."""
    cdef size_t x = code & search.code_x, z = code >> search.layout.bits.x
    cdef size_t index = (z >> TILE_BITS) * search.layer.tiles.x + (x >> TILE_BITS)
    cdef Cell cell
    if search.layout.size.y > 1:
        cell = unpacked(&search.layout, code)
        index, z = tile_index(search.layer.tiles, cell), cell.z
    cdef const TileSlot* slot = known_slot(search.layer, index)
    x, z = x & LAST, z & LAST
    if not slot.tile or not slot.tile.rough_steps or slot.links.lines[0][z] >> x & 1:
        return RoughSteps(0, 0, 0)
    half[0] = slot.tile.halves + (z * WINDOW + x)
    prefetch(half[0] - WINDOW)
    prefetch(half[0])
    prefetch(half[0] + WINDOW)
    return slot.tile.rough_steps[z * WINDOW + x]


cdef inline uint32_t improving_steps(AStar search, const RoughCell* rough, uint32_t on_page, Payer payer) noexcept nogil:
    """The answer is good only for the steps that are given."""
    cdef const double* half = rough.half
    cdef const Node* node = rough.node
    cdef size_t width = search.page_x + 1, west = on_page & TO_WEST != 0, east = on_page & TO_EAST != 0
    cdef const Node* above = node - width if on_page & TO_NORTH else node
    cdef const Node* below = node + width if on_page & TO_SOUTH else node
    cdef uint32_t generation = search.open_list.generation
    cdef double cost = with_margin(rough.cost), own = half[0], length = search.flat_steps[0].length
    cdef uint32_t better = (
        improves(above, cost + straight_cost(payer, own, half[-WINDOW]), generation) << 1
        | improves(node - west, cost + straight_cost(payer, own, half[-1]), generation) << 3
        | improves(node + east, cost + straight_cost(payer, own, half[1]), generation) << 4
        | improves(below, cost + straight_cost(payer, own, half[WINDOW]), generation) << 6
    )
    if search.rule == STRAIGHT_ONLY:
        return better
    return better | (
        improves(above - west, cost + length * straight_cost(payer, own, half[-WINDOW - 1]), generation)
        | improves(above + east, cost + length * straight_cost(payer, own, half[-WINDOW + 1]), generation) << 2
        | improves(below - west, cost + length * straight_cost(payer, own, half[WINDOW - 1]), generation) << 5
        | improves(below + east, cost + length * straight_cost(payer, own, half[WINDOW + 1]), generation) << 7
    )


cdef inline void describe_step(Successor* successor, const RoughCell* rough, const FlatStep* step, Payer payer) noexcept nogil:
    successor.cost = rough.cost + step.length * straight_cost(payer, rough.half[0], rough.half[step.half])
    successor.code, successor.parent, successor.arrival = rough.code + step.code, rough.code, step.move


cdef inline int step_bundle(
    AStar search, const RoughCell* bundle, size_t count, uint64_t on_page, uint64_t off_page
) except -1 nogil:
    """List the successors, of which there must be none yet. The steps have a byte for each cell."""
    cdef Successor* successor = &search.successors[0]
    cdef const RoughCell* rough
    cdef const FlatStep* step
    cdef Payer payer = search.payer
    cdef uint64_t better = 0
    cdef const LandmarkCosts* costs
    cdef size_t index, width = search.page_x + 1
    cdef uint32_t key
    while off_page:
        index = trailing_zeros(off_page)
        off_page &= off_page - 1
        rough, step = bundle + index // 8, &search.flat_steps[index % 8]
        key = rough.key + step.key
        key += step.past_x & -<uint32_t>(rough.key & search.page_x == step.last_x)
        key += step.past_z & -<uint32_t>(rough.key & search.page_z == step.last_z)
        successor.node, successor.key = paid_place(search, key), key
        prefetch(successor.node)
        describe_step(successor, rough, step, payer)
        successor += 1
    for index in range(count):
        better |= <uint64_t>improving_steps(search, bundle + index, on_page >> 8 * index, payer) << 8 * index
    better &= on_page
    while better:
        index = trailing_zeros(better)
        better &= better - 1
        rough, step = bundle + index // 8, &search.flat_steps[index % 8]
        successor.node, successor.key = rough.node + step.key, rough.key + step.key
        describe_step(successor, rough, step, payer)
        if search.heuristic.sheets:
            # The successor's own expansion reads the rows beside it.
            costs = landmark_costs(search.heuristic.sheets, successor.key)
            prefetch(costs - width)
            prefetch(costs)
            prefetch(costs + width)
        successor += 1
    search.successor_count = successor - &search.successors[0]
    return 0


cdef inline void prefetch_front(AStar search) noexcept nogil:
    """Ask for the records that the next bundle reads. Past a page's edge that is merely in vain."""
    cdef const QueueEntry* entry = search.queue.front
    cdef size_t left = BUNDLE, width = search.page_x + 1
    while entry and left:
        prefetch(entry.node - width)
        prefetch(entry.node)
        prefetch(entry.node + width)
        entry, left = entry.next, left - 1
