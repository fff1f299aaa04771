# The least that the rest of a way can cost, given the cheap zones and the links.

from libcpp.vector cimport vector

from zeronav_async._geometry.flat cimport flat_distance
from zeronav_async._geometry.shapes cimport Point, between
from zeronav_async._navmesh.search.bargains cimport Bargain, least_outside, rank_bargains
from zeronav_async._navmesh.search.patchwork cimport Patchwork
from zeronav_async._search.hops cimport Hops
from zeronav_async._search.shortcuts cimport Shortcuts, by_entrance, find_shortcuts

cdef struct Estimator:
    Point goal
    double lowest_rate
    Shortcuts shortcuts
    vector[Bargain] bargains
    double surcharge  # What a metre outside the bargains costs more than the lowest rate.
    Py_ssize_t work  # That one estimate takes.


cdef inline int aim_estimator(
    Estimator* estimator, Patchwork patchwork, Hops hops, Point goal
) except -1 nogil:
    estimator.goal = Point(goal.x, 0, goal.z)
    if hops is not None:
        find_shortcuts(&estimator.shortcuts, hops, estimator.goal, estimator.lowest_rate, 1, True)
    estimator.surcharge = 0 if estimator.shortcuts.count else patchwork.surcharge
    estimator.work = patchwork.bargains.size() // 4 if estimator.surcharge else 0
    if estimator.surcharge:
        estimator.bargains.assign(patchwork.bargains.begin(), patchwork.bargains.end())
        rank_bargains(estimator.bargains, estimator.goal)
    return 0


cdef inline double surcharge_from(Estimator* estimator, Point point, double leeway) noexcept nogil:
    """The least that is paid on top of the lowest rate, from within `leeway` of a point."""
    if not estimator.surcharge:
        return 0
    cdef double outside = least_outside(estimator.bargains, point, estimator.goal)
    return estimator.surcharge * max(outside - leeway, 0)


cdef inline double least_from_point(Estimator* estimator, Point point) noexcept nogil:
    point.y = 0
    return surcharge_from(estimator, point, 0) + min(
        estimator.lowest_rate * flat_distance(point, estimator.goal),
        by_entrance(&estimator.shortcuts, point),
    )


cdef inline double least_from_window(
    Estimator* estimator, Point right, Point left, double width, double distance_left
) noexcept nogil:
    """`distance_left` is the least that remains on foot."""
    cdef Point middle = between(right, left, 0.5)
    cdef double least = estimator.lowest_rate * distance_left, to_middle
    middle.y = 0
    if estimator.shortcuts.count:
        to_middle = estimator.lowest_rate * flat_distance(middle, left)
        least = min(least, by_entrance(&estimator.shortcuts, middle) - to_middle)
    return max(least, 0) + surcharge_from(estimator, middle, width / 2)
