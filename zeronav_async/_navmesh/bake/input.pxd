cimport cython
from libc.stdint cimport int64_t
from libcpp.vector cimport vector

from zeronav_async._geometry.shapes cimport Point
from zeronav_async._geometry.solids cimport Shape

cdef enum:
    CHUNK_BITS = 5
    CHUNK_TRIANGLES = 32
    MAX_LEVELS = 6

cdef struct BakeConfig:  # It covers a sector and its border. Lengths that are whole are cells.
    int64_t x  # The first column is counted from the world's origin.
    int64_t z
    int side
    int border
    int radius  # It is rounded up.
    double agent_radius
    double cell_size
    double cell_height
    double agent_height
    double max_step
    double max_rise  # A walkable slope climbs at most so much in a metre.
    double height_error
    double slack  # It lets a step of exactly `max_step` count, and the like.
    double max_drop, max_jump, run_up, drop_run, link_reach
    double cover_spacing

cdef struct BoundsXZ:
    double x
    double z
    double far_x
    double far_z

cdef struct TriangleBatch:  # Its triangles are all of one material.
    const Point* vertices
    const int* corners  # It is NULL where the vertices come in threes.
    const double* solids  # These are the labels of `SolidFinder`, or NULL.
    Py_ssize_t count
    const BoundsXZ* chunk_bounds[MAX_LEVELS]  # Level 0 bounds chunks, and 1 runs of those.
    int levels
    int material

cdef struct TriangleCursor:
    size_t batch
    Py_ssize_t triangle
    Point corners[3]  # These three describe the triangle that was last found.
    int material
    double solid


@cython.final
cdef class BakeInput:
    cdef readonly BakeConfig config
    cdef BoundsXZ bounds
    cdef vector[TriangleBatch] batches
    cdef vector[Shape] obstacles
    cdef readonly list boxes  # These are the obstacles as they were given.
    cdef list owners  # They keep alive the memory that the batches point into.

    cdef bint find_next(self, TriangleCursor* cursor) noexcept nogil


cdef inline Point corner_in(const TriangleBatch* batch, Py_ssize_t triangle, int corner) noexcept nogil:
    cdef Py_ssize_t slot = 3 * triangle + corner
    return batch.vertices[batch.corners[slot] if batch.corners else slot]


cdef inline bint is_at_end(BakeInput bake_input, const TriangleCursor* cursor) noexcept nogil:
    return cursor.batch == bake_input.batches.size()


cdef inline bint are_apart(const BoundsXZ* a, const BoundsXZ* b) noexcept nogil:
    return a.x > b.far_x or a.z > b.far_z or a.far_x < b.x or a.far_z < b.z
