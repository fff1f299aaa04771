from libcpp.vector cimport vector

from zeronav_async._geometry.shapes cimport Point
from zeronav_async._navmesh.carving cimport Carver

cdef struct RingEdge:
    Point start
    Point end
    int ring


cdef class Outliner(Carver):
    cdef vector[RingEdge] ring_edges  # Each has the number of its cutter.
    cdef int outlines  # The rings from this one on are holes.
    cdef vector[int] windings
    cdef vector[int] crossed

    cdef bint is_floor(self, int face) except -1 nogil
    cdef int restore_corner(self, int vertex) except -1
    cdef int add_band(self, int wall, double before, double after, double radius) except -1
    cdef int add_arc(self, Point corner, double inwards, double turn, double radius) except -1
