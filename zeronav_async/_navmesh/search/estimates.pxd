# The least that the rest of a way can cost, given the cheap zones and the links.

from libc.math cimport INFINITY
from libcpp.vector cimport vector

from zeronav_async._geometry.containers cimport copy_into
from zeronav_async._geometry.flat cimport flat_distance
from zeronav_async._geometry.shapes cimport Bounds, Point, between
from zeronav_async._navmesh.search.patchwork cimport Patchwork
from zeronav_async._search.hops cimport Hops
from zeronav_async._search.lures cimport Lure, by_lures, from_above, rank_lures
from zeronav_async._search.shortcuts cimport Shortcuts, by_entrance, find_shortcuts

cdef struct Estimator:
    Point goal
    double lowest_rate
    Shortcuts shortcuts
    vector[Lure] cheap_zones
    double surcharge  # What a metre outside them costs more than the lowest rate.
    Py_ssize_t work  # That one estimate takes.


cdef inline int aim_estimator(
    Estimator* estimator, Patchwork patchwork, Hops hops, Point goal
) except -1 nogil:
    cdef Bounds end = Bounds(goal, goal)
    estimator.goal = Point(goal.x, 0, goal.z)
    if hops is not None:
        find_shortcuts(&estimator.shortcuts, hops, estimator.goal, estimator.lowest_rate, 1, True)
    estimator.surcharge = 0 if estimator.shortcuts.count else patchwork.surcharge
    estimator.work = patchwork.cheap_zones.size() // 4 if estimator.surcharge else 0
    if estimator.surcharge:
        copy_into(estimator.cheap_zones, patchwork.cheap_zones)
        rank_lures(estimator.cheap_zones.data(), estimator.cheap_zones.size(), &end, from_above, 1)
    return 0


cdef inline double surcharge_from(Estimator* estimator, Point point, double leeway) noexcept nogil:
    """The least that is paid on top of the lowest rate, from within `leeway` of a point."""
    if not estimator.surcharge:
        return 0
    cdef Bounds place = Bounds(point, point)
    cdef double outside = by_lures(
        estimator.cheap_zones.data(), estimator.cheap_zones.size(), &place,
        flat_distance(point, estimator.goal), from_above, 1,
    )
    return estimator.surcharge * max(outside - leeway, 0)


cdef inline double least_from_point(Estimator* estimator, Point point) noexcept nogil:
    point.y = 0
    cdef double walking = estimator.lowest_rate * flat_distance(point, estimator.goal)
    return surcharge_from(estimator, point, 0) + by_entrance(&estimator.shortcuts, point, walking)


cdef inline double least_from_window(
    Estimator* estimator, Point right, Point left, double width, double distance_left
) noexcept nogil:
    """`distance_left` is the least that remains on foot."""
    cdef Point middle = between(right, left, 0.5)
    cdef double least = estimator.lowest_rate * distance_left, to_middle
    middle.y = 0
    if estimator.shortcuts.count:
        to_middle = estimator.lowest_rate * flat_distance(middle, left)
        least = min(least, by_entrance(&estimator.shortcuts, middle, INFINITY) - to_middle)
    return max(least, 0) + surcharge_from(estimator, middle, width / 2)
