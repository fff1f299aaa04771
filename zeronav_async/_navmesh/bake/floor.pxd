from libcpp.vector cimport vector

from zeronav_async._geometry.loops cimport Loops
from zeronav_async._geometry.shapes cimport Shape
from zeronav_async._navmesh.bake.solid cimport Frame, Solid

cdef struct Tread:  # The top of a span, with room to stand on it.
    double y
    double ceiling
    float max_step  # More than the agent's own on a ramp, where that is no step at all.
    int links[4]  # To the treads that one can step to, in the order -X, +X, -Z, +Z.
    int material
    int column
    int room  # How many treads lie between it and the nearer break along X.
    bint is_clear  # Of every edge, by the radius.
    bint is_kept


cdef class Floor(Loops):
    cdef Frame frame
    cdef public Solid solid
    cdef vector[Shape] obstacles
    cdef vector[Tread] treads
    cdef vector[int] first_treads

    cdef Py_ssize_t begin_phase(self) except -2 nogil
    cdef Py_ssize_t visit(self, Py_ssize_t index) except -1 nogil
    cdef int find_treads(self, int column) except -1 nogil
    cdef bint is_ledge(self, Tread* tread) noexcept nogil
    cdef bint is_obstructed(self, int column, double y) noexcept nogil
    cdef int link(self, int tread) noexcept nogil
    cdef int untwist(self, int tread) noexcept nogil
    cdef int measure_room(self, int tread) noexcept nogil
    cdef int erode(self, int tread) noexcept nogil
    cdef int part_pinch(self, int tread) noexcept nogil


cdef inline int column_beside(const Frame* frame, int column, int direction) noexcept nogil:
    """-1 beyond the border."""
    cdef int sign = 2 * (direction & 1) - 1
    if direction < 2:
        return column + sign if 0 <= column % frame.side + sign < frame.side else -1
    column += sign * frame.side
    return column if 0 <= column < frame.side * frame.side else -1


cdef inline bint is_clear(Floor floor, int tread) noexcept nogil:
    return tread >= 0 and floor.treads[tread].is_clear


cdef inline int linked(Floor floor, int tread, int direction) noexcept nogil:
    return -1 if tread < 0 else floor.treads[tread].links[direction]
