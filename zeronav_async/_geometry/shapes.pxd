# Points and bounds, as kernels use them.

from libc.math cimport sqrt

cdef struct Point:
    double x
    double y
    double z

cdef struct Bounds:
    Point low
    Point high

cdef struct Interval:  # It is a range of t along a segment, and is empty if enter > leave.
    double enter
    double leave


cdef inline Point point_of(object coordinates) except *:
    x, y, z = coordinates
    return Point(x, y, z)


cdef inline Bounds bounds_of(tuple corners) except *:
    return Bounds(point_of(corners[0]), point_of(corners[1]))


cdef inline tuple xyz(Point point):
    return point.x, point.y, point.z


cdef inline tuple corners_of(Bounds bounds):
    return xyz(bounds.low), xyz(bounds.high)


cdef inline double squared_distance(Point a, Point b) noexcept nogil:
    return (a.x - b.x) * (a.x - b.x) + (a.y - b.y) * (a.y - b.y) + (a.z - b.z) * (a.z - b.z)


cdef inline double distance(Point a, Point b) noexcept nogil:
    return sqrt(squared_distance(a, b))


cdef inline Point lerp(Point a, Point b, double t) noexcept nogil:
    return Point(a.x + (b.x - a.x) * t, a.y + (b.y - a.y) * t, a.z + (b.z - a.z) * t)


cdef inline Bounds merged(Bounds a, Bounds b) noexcept nogil:
    return Bounds(
        Point(min(a.low.x, b.low.x), min(a.low.y, b.low.y), min(a.low.z, b.low.z)),
        Point(max(a.high.x, b.high.x), max(a.high.y, b.high.y), max(a.high.z, b.high.z)),
    )


cdef inline Bounds including(Bounds bounds, Point point) noexcept nogil:
    return merged(bounds, Bounds(point, point))


cdef inline Bounds bounds_round(Point a, Point b) noexcept nogil:
    return merged(Bounds(a, a), Bounds(b, b))


cdef inline Bounds grown(Bounds a, double margin) noexcept nogil:
    return Bounds(
        Point(a.low.x - margin, a.low.y - margin, a.low.z - margin),
        Point(a.high.x + margin, a.high.y + margin, a.high.z + margin),
    )


cdef inline Point nearest_in(const Bounds* a, Point p) noexcept nogil:
    return Point(
        min(max(p.x, a.low.x), a.high.x),
        min(max(p.y, a.low.y), a.high.y),
        min(max(p.z, a.low.z), a.high.z),
    )


cdef inline bint overlaps(const Bounds* a, const Bounds* b) noexcept nogil:
    # Which of the six fails cannot be predicted, so `&` is quicker than `and`.
    return (
        (a.low.x <= b.high.x) & (b.low.x <= a.high.x)
        & (a.low.z <= b.high.z) & (b.low.z <= a.high.z)
        & (a.low.y <= b.high.y) & (b.low.y <= a.high.y)
    )


cdef inline void clip(Interval* span, double a, double b, double low, double high) noexcept nogil:
    cdef double first, second
    if a == b:
        if a < low or a > high:
            span.leave = -1
        return
    first, second = (low - a) / (b - a), (high - a) / (b - a)
    span.enter = max(span.enter, min(first, second))
    span.leave = min(span.leave, max(first, second))
