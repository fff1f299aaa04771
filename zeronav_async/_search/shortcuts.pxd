# Keeps a search's estimates from overshooting where links beat walking.
#
# With `rate` the least cost of a metre, a way from n either takes no such link and costs the walk's
# own bound, or it walks to an entrance and then costs at least that entrance's `onward`.
# Apart from that, no way costs less than `floor_rate` for each metre of the straight line.

from libc.math cimport INFINITY

from zeronav_async._geometry.shapes cimport Bounds, Point, distance, merged, nearest_in
from zeronav_async._search.hops cimport Hop, Hops, hop_at

cdef enum:
    MAX_ENTRANCES = 8  # More are treated as one, which is as wide as all of them.

cdef struct Entrance:
    Bounds bounds
    double onward

cdef struct Shortcuts:
    int count
    Entrance entrances[MAX_ENTRANCES]
    Point goal
    double rate
    double floor_rate


cdef inline Point end_of_hop(const Hop* hop, int side, bint is_flat) noexcept nogil:
    return Point(hop.nodes[side].x, 0 if is_flat else hop.nodes[side].y, hop.nodes[side].z)


cdef inline void find_shortcuts(
    Shortcuts* shortcuts, Hops hops, Point goal, double rate, double detour, bint is_flat
) noexcept nogil:
    """`detour` is the most by which the walk's own bound exceeds the straight line's.

    Where cost is measured from above, `is_flat` leaves heights out, and the goal's must be 0.
    """
    cdef Hop* first_hops[MAX_ENTRANCES]
    cdef Hop* hop
    cdef Entrance entrance
    cdef Entrance every = Entrance(Bounds(goal, goal), INFINITY)
    cdef int index, count = 0
    shortcuts.goal, shortcuts.rate, shortcuts.floor_rate = goal, rate, rate
    for index in range(hops.count):
        hop = hop_at(hops, index)
        if hop.cost >= hop.span * rate * detour:
            continue
        if hop.cost < shortcuts.floor_rate * hop.span:
            shortcuts.floor_rate = hop.cost / hop.span
        entrance.bounds = Bounds(end_of_hop(hop, 0, is_flat), end_of_hop(hop, 0, is_flat))
        entrance.onward = hop.cost + rate * distance(end_of_hop(hop, 1, is_flat), goal)
        if count < MAX_ENTRANCES:
            first_hops[count], shortcuts.entrances[count] = hop, entrance
        if count:
            entrance.bounds = merged(entrance.bounds, every.bounds)
            entrance.onward = min(entrance.onward, every.onward)
        every = entrance
        count += 1
    if count > MAX_ENTRANCES:
        shortcuts.count, shortcuts.entrances[0] = 1, every
        return
    shortcuts.count = count
    for _ in range(count - 1):  # One link may lead on to another.
        for index in range(count):
            hop = first_hops[index]
            shortcuts.entrances[index].onward = min(
                shortcuts.entrances[index].onward,
                hop.cost + by_entrance(shortcuts, end_of_hop(hop, 1, is_flat)),
            )


cdef inline double by_entrance(const Shortcuts* shortcuts, Point point) noexcept nogil:
    cdef double least = INFINITY
    cdef const Entrance* entrance
    cdef int index
    for index in range(shortcuts.count):
        entrance = &shortcuts.entrances[index]
        least = min(
            least,
            shortcuts.rate * distance(point, nearest_in(&entrance.bounds, point)) + entrance.onward,
        )
    return least


cdef inline double with_shortcuts(
    const Shortcuts* shortcuts, Point point, double walking
) noexcept nogil:
    return max(
        min(walking, by_entrance(shortcuts, point)),
        shortcuts.floor_rate * distance(point, shortcuts.goal),
    )
