cimport cython
from libcpp.vector cimport vector

from zeronav_async._geometry.shapes cimport Interval, Point
from zeronav_async._navmesh.bake.heightfield cimport Heightfield

cdef enum:
    MAX_CELL_TRIANGLES = 64  # A cell with more at one height counts as wholly in the way.
    MAX_FRAGMENT_CORNERS = 12  # Six cuts leave at most nine, and rounding may add some.

cdef enum Slope:
    WALKABLE
    FACES_UP
    UPRIGHT_OR_DOWN

cdef struct CellTriangle:  # Its X and Z are in cells, from the corner of the cell.
    Point corners[3]
    Slope slope

cdef struct Fragment:  # It is a convex part of a triangle.
    int count
    Point corners[MAX_FRAGMENT_CORNERS]

cdef struct Segment:  # Its X and Z are in cells, from the corner of its own cell.
    Point a
    Point b

cdef struct Stance:  # It describes an agent who stands beside a cell.
    double y
    double ceiling
    double lowest_step  # It can step onto a floor between these two heights.
    double highest_step


@cython.final
cdef class CellGeometry:
    cdef Heightfield heightfield
    cdef double headroom
    cdef CellTriangle triangles[MAX_CELL_TRIANGLES]
    cdef int triangle_count
    cdef Fragment floors[MAX_CELL_TRIANGLES]
    cdef int floor_count
    cdef Py_ssize_t work  # The caller reads it, and sets it back.
    # These are the answers.
    cdef vector[Segment] segments
    cdef double foot, head  # The body would reach from one to the other in that cell.

    cdef int find_rim(self, int x, int z, const Stance* stance) except -1 nogil
    cdef int find_walls(self, int x, int z, double low, double high) except -1 nogil
    cdef Interval floor_along(self, int x, int z, Point a, Point b, double low, double high) noexcept nogil
    cdef bint gather(self, int x, int z, double low, double high) noexcept nogil
    cdef bint cut_out(self, int index, double low, double high, Fragment* fragment) noexcept nogil
    cdef int find_floors(self, const Stance* stance) noexcept nogil
    cdef int add_walls(self, double low, double high) except -1 nogil
    cdef int add_drops(self) except -1 nogil
    cdef bint has_edge(self, Point a, Point b) noexcept nogil
    cdef int add_unsupported(self, Point a, Point b) except -1 nogil
    cdef int add_square(self) except -1 nogil


cdef inline double coordinate(const Point* point, int axis) noexcept nogil:
    return (<const double*>point)[axis]


cdef inline void cut(Fragment* fragment, int axis, double limit, double sign) noexcept nogil:
    """Keep the part that lies past a limit, in the direction of `sign`."""
    cdef double depths[MAX_FRAGMENT_CORNERS]
    cdef Point old[MAX_FRAGMENT_CORNERS]
    cdef int index, count = fragment.count, before = fragment.count - 1
    cdef double t, least = 0
    for index in range(count):
        depths[index] = sign * (coordinate(fragment.corners + index, axis) - limit)
        old[index], least = fragment.corners[index], min(least, depths[index])
    if least >= 0:
        return
    fragment.count = 0
    for index in range(count):
        if fragment.count + 2 > MAX_FRAGMENT_CORNERS:
            return
        if depths[before] * depths[index] < 0:
            t = depths[before] / (depths[before] - depths[index])
            fragment.corners[fragment.count] = Point(
                old[before].x + (old[index].x - old[before].x) * t,
                old[before].y + (old[index].y - old[before].y) * t,
                old[before].z + (old[index].z - old[before].z) * t,
            )
            fragment.count += 1
        if depths[index] >= 0:
            fragment.corners[fragment.count] = old[index]
            fragment.count += 1
        before = index
