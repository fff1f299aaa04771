# What can be seen from a point, and the least that a way through a window can cost.

from zeronav_async._geometry.flat cimport ahead, flat_distance, turn
from zeronav_async._geometry.shapes cimport Point, Span
from zeronav_async._navmesh.mesh cimport EPSILON

cdef struct Wedge:  # The directions from `apex` that are left of one ray and right of another.
    Point apex
    Point right  # Of unit length, or both zero for every direction.
    Point left


cdef inline Point heading(Point a, Point b) noexcept nogil:
    cdef double length = flat_distance(a, b)
    return Point((b.x - a.x) / length, 0, (b.z - a.z) / length)


cdef inline Wedge all_round(Point apex) noexcept nogil:
    return Wedge(apex, Point(0, 0, 0), Point(0, 0, 0))


cdef inline double left_of(Point apex, Point ray, Point point) noexcept nogil:
    return ray.x * (point.z - apex.z) - ray.z * (point.x - apex.x)


cdef inline bint sees(const Wedge* wedge, Point point) noexcept nogil:
    return (
        left_of(wedge.apex, wedge.right, point) >= -EPSILON
        and left_of(wedge.apex, wedge.left, point) <= EPSILON
    )


cdef inline void keep_positive(Span* span, double at_start, double at_end) noexcept nogil:
    if at_start < 0 and at_end < 0:
        span.leave = -1
    elif at_start < 0:
        span.enter = max(span.enter, at_start / (at_start - at_end))
    elif at_end < 0:
        span.leave = min(span.leave, at_start / (at_start - at_end))


cdef inline Span span_seen(const Wedge* wedge, Point a, Point b) noexcept nogil:
    cdef Span span = Span(0, 1)
    keep_positive(&span, left_of(wedge.apex, wedge.right, a), left_of(wedge.apex, wedge.right, b))
    keep_positive(&span, -left_of(wedge.apex, wedge.left, a), -left_of(wedge.apex, wedge.left, b))
    return span


cdef inline double shortest_through(
    Point root, Point right, Point left, Point goal, Point a, Point b
) noexcept nogil:
    """From a root to the goal by way of a window on the edge from `a` to `b`."""
    cdef double depth = turn(a, b, goal) / ahead(a, b, b)
    if depth > 0:  # The goal is on the root's side, and its mirror image is as far.
        goal.x, goal.z = goal.x + 2 * depth * (b.z - a.z), goal.z - 2 * depth * (b.x - a.x)
    if turn(root, right, goal) < 0 or turn(root, left, goal) > 0:
        return min(
            flat_distance(root, right) + flat_distance(right, goal),
            flat_distance(root, left) + flat_distance(left, goal),
        )
    return flat_distance(root, goal)
