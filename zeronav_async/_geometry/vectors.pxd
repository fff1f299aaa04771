# Points taken as vectors.

from zeronav_async._geometry.shapes cimport Point


cdef inline Point minus(Point a, Point b) noexcept nogil:
    return Point(a.x - b.x, a.y - b.y, a.z - b.z)


cdef inline Point cross(Point a, Point b) noexcept nogil:
    return Point(a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x)


cdef inline double dot(Point a, Point b) noexcept nogil:
    return a.x * b.x + a.y * b.y + a.z * b.z
