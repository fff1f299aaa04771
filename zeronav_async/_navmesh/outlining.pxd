from libcpp.vector cimport vector

from zeronav_async._geometry.box_tree cimport BoxTree
from zeronav_async._geometry.shapes cimport Interval, Point
from zeronav_async._navmesh.carving cimport Carver

cdef struct Run:  # It is some corners in a row, and the edges between them.
    int first
    int last


cdef class Outliner(Carver):
    cdef vector[Point] corners  # Each ring's first comes again after its last.
    cdef vector[Interval] spans  # A run that is halved has its range of Z at its middle corner.
    cdef vector[Run] rings
    cdef BoxTree ring_tree
    cdef int outlines  # The rings from this one on are holes.
    cdef vector[int] found

    cdef Interval measure(self, Run run) noexcept nogil
    cdef int winding(self, Run run, Point point) noexcept nogil
    cdef bint is_floor(self, int face) except -1 nogil
    cdef int restore_corner(self, int vertex, const Py_ssize_t* order) except -1
    cdef int add_band(self, int wall, double before, double after, double radius) except -1
    cdef int add_arc(self, Point corner, double inwards, double turn, double radius) except -1
