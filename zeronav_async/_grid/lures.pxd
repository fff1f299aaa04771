# Bounds a walk on a flat grid where a few places beat plain ground: links, and cheap areas.
#
# Everything is in cells of plain ground. A way either walks straight to the goal, or to a lure,
# from where it costs at least that lure's `onward`. An area is taken to be free to cross.

from zeronav_async._grid.cell_search cimport walk

cdef enum:
    MAX_LURES = 64

cdef struct Area:  # Its last cells included.
    int low_x
    int low_z
    int high_x
    int high_z

cdef struct Lure:
    Area entrance
    Area exit
    double toll
    double onward

cdef struct Lures:
    int count
    Lure lures[MAX_LURES]


cdef inline double walk_between(const Area* a, const Area* b, double slant) noexcept nogil:
    return walk(
        max(a.low_x - b.high_x, b.low_x - a.high_x, 0),
        max(a.low_z - b.high_z, b.low_z - a.high_z, 0),
        slant,
    )


cdef inline double by_lures(
    Lures* lures, const Area* place, double walking, double slant
) noexcept nogil:
    cdef const Lure* lure = lures.lures
    while lure < lures.lures + lures.count and lure.onward < walking:
        walking = min(walking, lure.onward + walk_between(place, &lure.entrance, slant))
        lure += 1
    return walking


cdef inline void rank_lures(
    Lures* ranked, const Lure* given, int count, const Area* goal, double slant
) noexcept nogil:
    """Dijkstra's search from the goal. It lists the best first, and drops useless links."""
    cdef Lure[MAX_LURES] waiting
    cdef Lure best
    cdef int index, least
    for index in range(count):
        waiting[index] = given[index]
        waiting[index].onward = given[index].toll + walk_between(&given[index].exit, goal, slant)
    ranked.count = 0
    while count:
        least = 0
        for index in range(1, count):
            if waiting[index].onward < waiting[least].onward:
                least = index
        count -= 1
        best, waiting[least] = waiting[least], waiting[count]
        if is_one_cell(&best.entrance) and best.onward >= by_lures(
            ranked, &best.entrance, walk_between(&best.entrance, goal, slant), slant
        ):
            continue
        ranked.lures[ranked.count] = best
        ranked.count += 1
        for index in range(count):
            waiting[index].onward = min(
                waiting[index].onward,
                waiting[index].toll
                + walk_between(&waiting[index].exit, &best.entrance, slant)
                + best.onward,
            )


cdef inline bint is_one_cell(const Area* area) noexcept nogil:
    return area.low_x == area.high_x and area.low_z == area.high_z


cdef inline Area one_cell(int x, int z) noexcept nogil:
    return Area(x, z, x, z)
