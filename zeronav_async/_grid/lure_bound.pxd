# The jump search's bound among seams: which links and areas are lures, and what they save.

from zeronav_async._grid.cell_search cimport CellSearch, walk
from zeronav_async._grid.cells cimport Cell, unpacked
from zeronav_async._grid.lures cimport MAX_LURES, Area, Lure, Lures, by_lures, one_cell, rank_lures
from zeronav_async._grid.world_seams cimport WorldSeams, Zones, area_round
from zeronav_async._search.hops cimport Hop, hop_at
from zeronav_async._world.pricer cimport AVOIDS, Effect

cdef struct LureBound:
    int count  # Past `MAX_LURES` there are too many to rank, and it is of no use.
    int link_count
    Lure listed[MAX_LURES]  # Links, then areas.
    Lures by_links
    Lures by_any


cdef inline bint has_too_many(const LureBound* bound) noexcept nogil:
    return bound.count > MAX_LURES


cdef inline void add_lure(LureBound* bound, Area entrance, Area exit, double toll) noexcept nogil:
    if bound.count < MAX_LURES:
        bound.listed[bound.count] = Lure(entrance, exit, toll, 0)
    bound.count += 1


cdef inline void list_links(LureBound* bound, CellSearch search, double slant) noexcept:
    """Those that beat walking on plain ground."""
    cdef const Hop* hop
    cdef Cell a, b
    cdef double toll
    cdef int index
    for index in range(0 if search.hops is None else search.hops.count):
        hop = hop_at(search.hops, index)
        a, b = unpacked(search.layout, hop.codes[0]), unpacked(search.layout, hop.codes[1])
        toll = hop.cost / (search.cells.usual_cost * search.layout.cell_size)
        if toll < walk(a.x - b.x, a.z - b.z, slant):
            add_lure(bound, one_cell(a.x, a.z), one_cell(b.x, b.z), toll)
    bound.link_count = bound.count


cdef inline void list_areas(
    LureBound* bound, CellSearch search, WorldSeams seams, Zones zones
) noexcept:
    """After the links."""
    cdef const Effect* effect
    cdef Area area
    cdef size_t index
    for index in range(seams.cheap_ground.size()):
        add_lure(bound, seams.cheap_ground[index], seams.cheap_ground[index], 0)
    for index in range(zones.effects.size()):
        effect = &zones.effects[index]
        if (
            search.pricer.prices.avoid_cost < search.cells.usual_cost
            if effect.kind == AVOIDS
            else effect.multiplier < 1
        ):
            area = area_round(search.layout, effect.shape, 0.5)
            add_lure(bound, area, area, 0)


cdef inline void aim_lures(LureBound* bound, Cell goal, double slant) noexcept nogil:
    cdef Area place = one_cell(goal.x, goal.z)
    rank_lures(&bound.by_links, bound.listed, bound.link_count, &place, slant)
    if bound.count > bound.link_count:
        rank_lures(&bound.by_any, bound.listed, bound.count, &place, slant)


cdef inline double lured_bound(
    LureBound* bound, CellSearch search, int x, int z, double walking, double slant
) noexcept nogil:
    """From a cell that is `walking` cells from the goal."""
    cdef Area place = one_cell(x, z)
    cdef double plain_step = search.cells.usual_cost * search.layout.cell_size
    cdef double whole = by_lures(&bound.by_links, &place, walking, slant)
    if not bound.by_any.count:
        return whole * plain_step
    # Every step costs the least that any does, and those outside cheap areas the rest as well.
    cdef double outside = by_lures(&bound.by_any, &place, whole, slant)
    return whole * search.step_bounds[0] + outside * (plain_step - search.step_bounds[0])
