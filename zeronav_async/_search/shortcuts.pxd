# Keeps a search's estimates from overshooting where links beat walking: those are its lures.
#
# `rate` is the least cost of a metre on foot. Even with links, no way costs less than `floor_rate`
# for each metre of the straight line.

from libc.math cimport INFINITY

from zeronav_async._geometry.shapes cimport Bounds, Point, distance, merged
from zeronav_async._search.hops cimport Hop, Hops, hop_at
from zeronav_async._search.lures cimport Lure, by_lures, rank_lures, straight

cdef enum:
    MAX_ENTRANCES = 8  # More are treated as one, which is as wide as all of them.

cdef struct Shortcuts:
    int count
    Lure lures[MAX_ENTRANCES]
    Point goal
    double rate
    double floor_rate


cdef inline Bounds end_of_hop(const Hop* hop, int side, bint is_flat) noexcept nogil:
    cdef Point end = Point(hop.nodes[side].x, 0 if is_flat else hop.nodes[side].y, hop.nodes[side].z)
    return Bounds(end, end)


cdef inline void find_shortcuts(
    Shortcuts* shortcuts, Hops hops, Point goal, double rate, double detour, bint is_flat
) noexcept nogil:
    """`detour` is the most by which the walk's own bound exceeds the straight line's.

    Where cost is measured from above, `is_flat` leaves heights out, and the goal's must be 0.
    """
    cdef Bounds end = Bounds(goal, goal)
    cdef Lure lure, every = Lure(end, end, INFINITY, 0)
    cdef Hop* hop
    cdef int index, count = 0
    shortcuts.goal, shortcuts.rate, shortcuts.floor_rate = goal, rate, rate
    for index in range(hops.count):
        hop = hop_at(hops, index)
        if hop.cost >= hop.span * rate * detour:
            continue
        if hop.cost < shortcuts.floor_rate * hop.span:
            shortcuts.floor_rate = hop.cost / hop.span
        lure = Lure(end_of_hop(hop, 0, is_flat), end_of_hop(hop, 1, is_flat), hop.cost, 0)
        if count < MAX_ENTRANCES:
            shortcuts.lures[count] = lure
        every.entrance = merged(every.entrance, lure.entrance) if count else lure.entrance
        every.toll = min(every.toll, hop.cost + rate * distance(lure.exit.low, goal))
        count += 1
    if count > MAX_ENTRANCES:
        count, shortcuts.lures[0] = 1, every
    shortcuts.count = count
    rank_lures(shortcuts.lures, count, &end, straight, rate)


cdef inline double by_entrance(const Shortcuts* shortcuts, Point point, double least) noexcept nogil:
    cdef Bounds place = Bounds(point, point)
    return by_lures(shortcuts.lures, shortcuts.count, &place, least, straight, shortcuts.rate)


cdef inline double with_shortcuts(
    const Shortcuts* shortcuts, Point point, double walking
) noexcept nogil:
    return max(
        by_entrance(shortcuts, point, walking),
        shortcuts.floor_rate * distance(point, shortcuts.goal),
    )
