# Geometry as seen from above: only X and Z count. "Left" is where +Z lies when heading along +X.

from libc.math cimport sqrt

from zeronav_async._geometry.shapes cimport Point, between


cdef inline double turn(Point a, Point b, Point c) noexcept nogil:
    """Twice the area of a triangle, positive if `c` lies left of the line from `a` to `b`."""
    return (b.x - a.x) * (c.z - a.z) - (b.z - a.z) * (c.x - a.x)


cdef inline double ahead(Point a, Point b, Point c) noexcept nogil:
    """The dot product of the ways from `a` to the other two."""
    return (b.x - a.x) * (c.x - a.x) + (b.z - a.z) * (c.z - a.z)


cdef inline double flat_distance(Point a, Point b) noexcept nogil:
    return sqrt(ahead(a, b, b))


cdef inline double share_along(Point a, Point b, Point point) noexcept nogil:
    """Where on the segment the point is nearest, from 0 to 1."""
    cdef double squared = ahead(a, b, b)
    return min(max(ahead(a, b, point) / squared, 0), 1) if squared > 0 else 0


cdef inline double distance_to_segment(Point a, Point b, Point point) noexcept nogil:
    return flat_distance(between(a, b, share_along(a, b, point)), point)
