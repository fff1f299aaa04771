cimport cython
from libc.stdint cimport int64_t
from libcpp.vector cimport vector

from zeronav_async._geometry.shapes cimport Point, Shape

cdef enum:
    CHUNK_BITS = 5
    CHUNK_TRIANGLES = 32
    MAX_LEVELS = 6

cdef struct Frame:  # The columns of a sector and its border. Heights are metres, the rest cells.
    int64_t x  # Of the first column, counted from the world's origin.
    int64_t z
    int side
    int border
    int radius
    double cell_size
    double cell_height
    double agent_height
    double max_step
    double max_rise  # A metre.
    double height_error

cdef struct Footprint:
    double x
    double z
    double far_x
    double far_z

cdef struct Lot:  # Triangles of one material.
    const Point* vertices
    const int* corners  # NULL where the vertices come in threes.
    Py_ssize_t count
    const Footprint* footprints[MAX_LEVELS]  # Of chunks, then of runs of those, and so on.
    int levels
    int material

cdef struct Cursor:
    size_t lot
    Py_ssize_t triangle
    Point corners[3]  # Of the triangle that was last found,
    int material  # and its material.


@cython.final
cdef class Stock:
    cdef Frame frame
    cdef Footprint footprint
    cdef vector[Lot] lots
    cdef vector[Shape] obstacles
    cdef list owners  # Of the memory that the lots point into.

    cdef bint find_next(self, Cursor* cursor) noexcept nogil


cdef inline bint is_at_end(Stock stock, const Cursor* cursor) noexcept nogil:
    return cursor.lot == stock.lots.size()


cdef inline bint are_apart(const Footprint* a, const Footprint* b) noexcept nogil:
    return a.x > b.far_x or a.z > b.far_z or a.far_x < b.x or a.far_z < b.z
