cimport cython
from libcpp.vector cimport vector

from zeronav_async._agents.bodies cimport Bodies, Body

cdef enum:
    CANDIDATES = 32

cdef struct Mark:  # What a neighbour sees of a body.
    double x, z, ticket
    float y, headroom, velocity_x, velocity_z, radius
    int index
    bint gives_way  # It does half of the avoiding.
    float wish_x, wish_z
    bint is_movable  # At rest, and would step aside for a ticket.


@cython.final
cdef class Nearby:
    cdef Bodies bodies
    cdef vector[Mark] marks
    cdef vector[int] starts
    cdef vector[int] cells
    cdef int side
    cdef double cell_size
    cdef int count
    cdef Mark* found[CANDIDATES]  # After `find`, the nearest first.
    cdef double squares[CANDIDATES]
    cdef Py_ssize_t work_done

    cdef int sort_bodies(self) except -1
    cdef int find(self, Body* body, double reach) noexcept
    cdef int search(self, const Body* body, double radius) noexcept
    cdef double scan(self, const Body* body, int first, int last, double limit) noexcept
    cdef int keep_nearest(self) noexcept
