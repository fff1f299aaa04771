# Bounds a way where a few places beat plain ground: links, and cheap areas.
#
# A way either goes straight to the goal, or to a lure, from where it costs at least that lure's
# `onward`. Without this, one teleport or cheap road would have a search take every metre of the
# world to be as cheap, and flood it.

from libc.math cimport sqrt

from zeronav_async._geometry.shapes cimport Bounds, Point

cdef struct Lure:  # An area is its own exit, and free to cross.
    Bounds entrance
    Bounds exit
    double toll
    double onward

# The least that plain ground costs between two places. `scale` is the measure's own setting.
ctypedef double (*Measure)(const Bounds* a, const Bounds* b, double scale) noexcept nogil


cdef inline Point apart(const Bounds* a, const Bounds* b) noexcept nogil:
    """Along each axis."""
    return Point(
        max(a.low.x - b.high.x, b.low.x - a.high.x, 0),
        max(a.low.y - b.high.y, b.low.y - a.high.y, 0),
        max(a.low.z - b.high.z, b.low.z - a.high.z, 0),
    )


cdef inline double straight(const Bounds* a, const Bounds* b, double rate) noexcept nogil:
    cdef Point gap = apart(a, b)
    return rate * sqrt(gap.x * gap.x + gap.y * gap.y + gap.z * gap.z)


cdef inline double from_above(const Bounds* a, const Bounds* b, double rate) noexcept nogil:
    cdef Point gap = apart(a, b)
    return rate * sqrt(gap.x * gap.x + gap.z * gap.z)


cdef inline void rank_lures(
    Lure* lures, size_t count, const Bounds* goal, Measure measure, double scale
) noexcept nogil:
    """Dijkstra's search from the goal, which sets each `onward` and leaves the best first."""
    cdef size_t done, index, best
    for index in range(count):
        lures[index].onward = lures[index].toll + measure(&lures[index].exit, goal, scale)
    for done in range(count):
        best = done
        for index in range(done + 1, count):
            if lures[index].onward < lures[best].onward:
                best = index
        lures[done], lures[best] = lures[best], lures[done]
        for index in range(done + 1, count):
            lures[index].onward = min(
                lures[index].onward,
                lures[index].toll
                + measure(&lures[index].exit, &lures[done].entrance, scale)
                + lures[done].onward,
            )


cdef inline double by_lures(
    const Lure* ranked, size_t count, const Bounds* place, double least, Measure measure, double scale
) noexcept nogil:
    """From a place. `least` is the bound on a way that takes none."""
    cdef const Lure* lure = ranked
    while lure < ranked + count and lure.onward < least:
        least = min(least, lure.onward + measure(place, &lure.entrance, scale))
        lure += 1
    return least
