# The geometry of Polyanya: what a root can see, and the shortest path through an interval.

from libc.math cimport fabs

from zeronav_async._geometry.planar cimport cross_xz, distance_to_segment, distance_xz, dot_xz
from zeronav_async._geometry.shapes cimport Interval, Point
from zeronav_async._navmesh.mesh cimport EPSILON

cdef struct Wedge:  # It spans the directions from `apex` that lie between two rays.
    Point apex
    Point left  # The rays have unit length, or are both zero for every direction.
    Point right

cdef enum Shadow:  # It says where the ground lies that a corner hides from a viewer.
    NO_SHADOW
    ON_THE_RIGHT
    ON_THE_LEFT
    ALL_ROUND


cdef inline Point heading(Point a, Point b) noexcept nogil:
    cdef double scale = 1 / distance_xz(a, b)
    return Point((b.x - a.x) * scale, 0, (b.z - a.z) * scale)


cdef inline Wedge wedge_through(Point apex, Point left, Point right) noexcept nogil:
    return Wedge(apex, heading(apex, left), heading(apex, right))


cdef inline Wedge all_round(Point apex) noexcept nogil:
    return Wedge(apex, Point(0, 0, 0), Point(0, 0, 0))


cdef inline double right_of(Point apex, Point ray, Point point) noexcept nogil:
    return ray.x * (point.z - apex.z) - ray.z * (point.x - apex.x)


cdef inline double ahead(Point apex, Point ray, Point point) noexcept nogil:
    """Return the cosine of the angle between a ray and the way to a point."""
    return (ray.x * (point.x - apex.x) + ray.z * (point.z - apex.z)) / distance_xz(apex, point)


cdef inline bint sees(const Wedge* wedge, Point point) noexcept nogil:
    return (
        right_of(wedge.apex, wedge.left, point) >= -EPSILON
        and right_of(wedge.apex, wedge.right, point) <= EPSILON
    )


cdef inline bint is_on_segment(Point a, Point b, Point point) noexcept nogil:
    cdef double depth = cross_xz(a, b, point)  # Most are too far from the line to be measured.
    return depth * depth <= 16 * EPSILON * EPSILON * dot_xz(a, b, b) and distance_to_segment(a, b, point) <= 3 * EPSILON


cdef inline bint juts_out(Point before, Point at, Point after) noexcept nogil:
    """So does a straight wall at the end of a tiny edge, since a ray along that may miss the rest."""
    cdef double cross = cross_xz(before, at, after), dot = dot_xz(at, before, after)
    return cross <= -1e-10 * distance_xz(before, after) or (
        dot < 0
        and cross <= -1e-6 * dot
        and min(dot_xz(at, before, before), dot_xz(at, after, after)) < 1e-6
    )


cdef inline bint is_blade(Point before, Point at, Point after) noexcept nogil:
    """Whether a corner that does not jut out is the end of a wall that has no thickness."""
    return cross_xz(before, at, after) < 1e-10 and dot_xz(at, before, after) > 0


cdef inline bint may_turn(int walls, Point before, Point at, Point after) noexcept nogil:
    """Whether a shortest path can turn where so many walls meet. The points are along two."""
    return juts_out(before, at, after) or is_blade(before, at, after) if walls == 2 else walls != 0


cdef inline Point rotated(Point ray, double angle) noexcept nogil:
    """Turn a ray to the right by a small angle."""
    return Point(ray.x - angle * ray.z, 0, ray.z + angle * ray.x)


cdef inline double widening(Point left, Point right) noexcept nogil:
    """Widen a thin wedge, or its interval on an edge just past the apex would have no width."""
    cdef bint is_thin = left.x * right.x + left.z * right.z > 0.99995
    return 0.01 if is_thin else 0


cdef inline void find_tangents(Wedge* wedges, Point before, Point after) noexcept nogil:
    """Narrow two wedges to all that `cast_shadow` can give, and a little more, for rounding."""
    cdef Point at = wedges.apex
    cdef double angle
    # The tangents of a sharper corner would pass a half turn.
    if juts_out(before, at, after) and cross_xz(before, at, after) < -1e-4 * dot_xz(at, before, after):
        angle = 1e-6 + widening(heading(after, at), heading(at, before))
        wedges[0] = Wedge(at, rotated(heading(after, at), -angle), rotated(heading(at, before), 1e-6))
        wedges[1] = Wedge(at, rotated(heading(at, after), -1e-6), rotated(heading(before, at), angle))


cdef inline Shadow cast_shadow(Wedge* wedge, Point viewer, Point before, Point after) noexcept nogil:
    """Narrow a wedge at a wall's corner to what that hides."""
    cdef Point at = wedge.apex, onward = heading(viewer, at)
    cdef double to_before = right_of(at, onward, before), to_after = right_of(at, onward, after)
    if not juts_out(before, at, after):
        return ALL_ROUND if is_blade(before, at, after) else NO_SHADOW
    cdef bint is_right = min(to_before, to_after) >= -10 * EPSILON
    cdef bint is_left = max(to_before, to_after) <= 10 * EPSILON
    if is_right and is_left:  # The viewer looks along a wall that is all but straight.
        is_right = ahead(at, onward, before) > ahead(at, onward, after)
    if is_right:
        wedge.right = heading(at, before)
        wedge.left = rotated(onward, -widening(onward, wedge.right))
    elif is_left:
        wedge.left = heading(at, after)
        wedge.right = rotated(onward, widening(wedge.left, onward))
    return ON_THE_RIGHT if is_right else ON_THE_LEFT if is_left else NO_SHADOW


cdef inline void keep_positive(Interval* span, double at_start, double at_end) noexcept nogil:
    if at_start < 0 and at_end < 0:
        span.leave = -1
    elif at_start < 0:
        span.enter = max(span.enter, at_start / (at_start - at_end))
    elif at_end < 0:
        span.leave = min(span.leave, at_start / (at_start - at_end))


cdef inline Interval span_seen(const Wedge* wedge, Point a, Point b) noexcept nogil:
    """It is empty unless the wedge leaves a face by that edge."""
    cdef double depth = cross_xz(a, b, wedge.apex)
    cdef Interval span = Interval(0, 1 if depth * fabs(depth) > EPSILON * EPSILON * dot_xz(a, b, b) else -1)
    keep_positive(&span, right_of(wedge.apex, wedge.left, a), right_of(wedge.apex, wedge.left, b))
    keep_positive(&span, -right_of(wedge.apex, wedge.right, a), -right_of(wedge.apex, wedge.right, b))
    return span


cdef inline bint has_width(Interval span, Point a, Point b) noexcept nogil:
    return (span.leave - span.enter) * fabs(span.leave - span.enter) * dot_xz(a, b, b) > 1e-18


cdef inline double shortest_through(
    Point root, Point left, Point right, Point goal, Point a, Point b
) noexcept nogil:
    """Return the distance from a root to the goal through an interval of the edge `a` to `b`."""
    cdef double depth = cross_xz(a, b, goal) / dot_xz(a, b, b)
    if depth > 0:  # The goal is on the root's side, and its mirror image is as far.
        goal.x, goal.z = goal.x + 2 * depth * (b.z - a.z), goal.z - 2 * depth * (b.x - a.x)
    if cross_xz(root, left, goal) < 0 or cross_xz(root, right, goal) > 0:
        return min(
            distance_xz(root, left) + distance_xz(left, goal),
            distance_xz(root, right) + distance_xz(right, goal),
        )
    return distance_xz(root, goal)
