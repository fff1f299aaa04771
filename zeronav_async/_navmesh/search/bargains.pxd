# Bounds how far a way must go outside cheap zones. Without it, one cheap road would have a search
# take every metre of the mesh to be as cheap, and flood it.

from libc.math cimport sqrt
from libcpp.vector cimport vector

from zeronav_async._geometry.flat cimport flat_distance
from zeronav_async._geometry.shapes cimport Bounds, Point

cdef struct Bargain:
    Bounds bounds
    double onward  # The least that is left to go outside, from there to the goal.


cdef inline double gap_between(const Bounds* a, const Bounds* b) noexcept nogil:
    cdef double x = max(a.low.x - b.high.x, b.low.x - a.high.x, 0)
    cdef double z = max(a.low.z - b.high.z, b.low.z - a.high.z, 0)
    return sqrt(x * x + z * z)


cdef inline void rank_bargains(vector[Bargain]& bargains, Point goal) noexcept nogil:
    """Dijkstra's search from the goal, which leaves the best first."""
    cdef Bounds end = Bounds(goal, goal)
    cdef size_t index, other
    for index in range(bargains.size()):
        bargains[index].onward = gap_between(&bargains[index].bounds, &end)
    for index in range(bargains.size()):
        for other in range(index + 1, bargains.size()):
            if bargains[other].onward < bargains[index].onward:
                bargains[index], bargains[other] = bargains[other], bargains[index]
        for other in range(index + 1, bargains.size()):
            bargains[other].onward = min(
                bargains[other].onward,
                bargains[index].onward
                + gap_between(&bargains[index].bounds, &bargains[other].bounds),
            )


cdef inline double least_outside(vector[Bargain]& bargains, Point point, Point goal) noexcept nogil:
    cdef Bounds here = Bounds(point, point)
    cdef double least = flat_distance(point, goal)
    cdef size_t index = 0
    while index < bargains.size() and bargains[index].onward < least:
        least = min(least, bargains[index].onward + gap_between(&here, &bargains[index].bounds))
        index += 1
    return least
