cimport cython
from libcpp.vector cimport vector

from zeronav_async._geometry.box_tree cimport BoxTree
from zeronav_async._geometry.shapes cimport Bounds, Interval, Point, bounds_round, clip, distance, merged
from zeronav_async._geometry.solids cimport Shape
from zeronav_async._geometry.vectors cimport cross, dot, subtract

cdef struct Triangle:
    Point a
    Point b
    Point c

cdef struct Ray:
    Point start
    Point end
    double margin  # This fraction at each end meets nothing, since an end may lie on a surface.

cdef struct RayHit:
    double t  # It runs from 0 to 1 along the ray.
    int side  # It is 1 on a triangle's back, -1 on its front, and 0 for a shape or a miss.

cdef struct ChunkLevel:  # Each row bounds a run of the level below in X and Z.
    const double* rows
    Py_ssize_t count

cdef struct Leaf:  # It holds a few triangles, or the shape `first` if `count` is 0.
    int first
    int count


@cython.final
cdef class Occluders:
    cdef vector[Bounds] region
    cdef Bounds whole_region
    cdef BoxTree tree
    cdef vector[Leaf] leaves
    cdef vector[Triangle] triangles
    cdef vector[Shape] shapes
    cdef list shapes_as_given  # They keep the rings of polygons alive.
    cdef int loose  # So many of the last triangles are in no leaf yet.
    cdef Bounds loose_bounds
    cdef vector[ChunkLevel] levels
    cdef vector[Py_ssize_t] chunks
    cdef vector[RayHit] hits

    cdef bint is_in_region(self, Bounds bounds) noexcept nogil
    cdef int find_chunks(self, int level, Py_ssize_t first, Py_ssize_t stop) except -1 nogil
    cdef int add_triangle(self, Triangle triangle) except -1
    cdef int close_leaf(self) except -1
    cdef int raycast(self, Ray ray, bint is_one_enough) except -1 nogil
    cdef int intersect_leaf(self, const Ray* ray, Leaf leaf) except -1 nogil
    cdef bint is_repeated(self, size_t hit) noexcept nogil


cdef inline Triangle triangle_of(const double* vertices, const int* corners) noexcept nogil:
    cdef const Point* points = <const Point*>vertices
    return Triangle(points[corners[0]], points[corners[1]], points[corners[2]])


cdef inline Bounds bounds_of_triangle(const Triangle* triangle) noexcept nogil:
    return merged(bounds_round(triangle.a, triangle.b), Bounds(triangle.c, triangle.c))


cdef inline Ray ray_between(Point start, Point end) noexcept nogil:
    return Ray(start, end, 1e-6 / max(distance(start, end), 1e-6))


cdef inline bint may_meet(const Ray* ray, const Bounds* bounds) noexcept nogil:
    cdef Interval span = Interval(0, 1)
    clip(&span, ray.start.x, ray.end.x, bounds.low.x, bounds.high.x)
    clip(&span, ray.start.y, ray.end.y, bounds.low.y, bounds.high.y)
    clip(&span, ray.start.z, ray.end.z, bounds.low.z, bounds.high.z)
    return span.enter <= span.leave


cdef inline RayHit hit_on(const Ray* ray, const Triangle* triangle) noexcept nogil:
    """Either side stops a ray, and so do the edges, so that none slips between two triangles."""
    cdef Point direction = subtract(ray.end, ray.start), offset = subtract(ray.start, triangle.a)
    cdef Point u = subtract(triangle.b, triangle.a), v = subtract(triangle.c, triangle.a)
    cdef Point normal = cross(u, v)
    cdef double facing = -dot(direction, normal)
    if facing * facing <= 1e-24 * dot(direction, direction) * dot(normal, normal):
        # The triangle is edge on, or has no area.
        return RayHit(0, 0)
    cdef double t = dot(offset, normal) / facing
    if not ray.margin < t < 1 - ray.margin:
        return RayHit(0, 0)
    cdef Point swept = cross(offset, direction)
    cdef double along_u = dot(v, swept) / facing, along_v = -dot(u, swept) / facing
    if min(along_u, along_v, 1 - along_u - along_v) < -1e-9:
        return RayHit(0, 0)
    return RayHit(t, 1 if facing < 0 else -1)
