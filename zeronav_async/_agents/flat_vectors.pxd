# Directions and velocities as seen from above.

from libc.math cimport sqrt

from zeronav_async._geometry.shapes cimport Point

cdef struct Vector:
    double x, z


cdef inline double length_of(Vector way) noexcept nogil:
    return sqrt(way.x * way.x + way.z * way.z)


cdef inline double along(Vector a, Vector b) noexcept nogil:
    return a.x * b.x + a.z * b.z


cdef inline double rightwards(Vector way, Vector other) noexcept nogil:
    """How far `other` points to the right of `way`."""
    return way.x * other.z - way.z * other.x


cdef inline Vector scaled(Vector way, double factor) noexcept nogil:
    return Vector(way.x * factor, way.z * factor)


cdef inline Vector moved(Vector start, Vector way, double factor) noexcept nogil:
    return Vector(start.x + way.x * factor, start.z + way.z * factor)


cdef inline Vector capped(Vector way, double most) noexcept nogil:
    cdef double length = length_of(way)
    return scaled(way, most / length) if length > most else way


cdef inline Vector flat_way(Point start, Point end) noexcept nogil:
    return Vector(end.x - start.x, end.z - start.z)
