from libcpp.vector cimport vector

from zeronav_async._geometry.box_tree cimport BoxTree
from zeronav_async._geometry.phased_kernel cimport PhasedKernel
from zeronav_async._geometry.shapes cimport Bounds, Point
from zeronav_async._navmesh.mesh cimport PolyMesh
from zeronav_async._navmesh.splitting cimport HalfPlane

cdef enum CarvePhase:
    CUTTING
    MERGING
    STRAIGHTENING
    PARTING_FANS

cdef struct Cutter:  # It is the region inside `count` of the lines, within the bounds' heights.
    Bounds bounds
    int first
    int count
    bint is_segment  # It takes nothing away. It splits along its first line, between the other two.

cdef struct Lineage:
    int origin  # The face was cut from this one.
    int next_cutter  # Those before this one are done with it.


cdef class Carver(PhasedKernel):
    cdef readonly PolyMesh mesh
    cdef readonly bint has_cut
    cdef int first_new_vertex
    cdef double tolerance  # A cut that passes this near to a vertex goes through it.
    cdef BoxTree tree
    cdef vector[Cutter] cutters
    cdef vector[HalfPlane] lines
    cdef vector[Lineage] lineages
    cdef vector[HalfPlane] sides
    cdef vector[int] near
    cdef vector[Point] clipped
    cdef vector[Point] spare
    cdef vector[char] is_claimed

    cdef int add_line(self, Point through, double angle, double distance) except -1
    cdef int add_cutter(self, Bounds bounds, bint is_segment) except -1
    cdef Py_ssize_t begin_phase(self) except -2 nogil
    cdef Py_ssize_t visit(self, Py_ssize_t index) except -1 nogil
    cdef bint is_floor(self, int face) except -1 nogil
    cdef int cut(self, int face) except -1 nogil
    cdef int list_sides(self, int face, Cutter* cutter) except -1 nogil
    cdef bint reaches(self, int face, bint is_segment) except -1 nogil
    cdef int split(self, int face, HalfPlane line) except -2 nogil
    cdef int remove(self, int face) noexcept nogil
    cdef int merge(self, int edge) noexcept nogil
    cdef bint is_behind(self, int face, int edge) noexcept nogil
    cdef bint straighten(self, int edge) noexcept nogil
    cdef int part_fan(self, int edge) except -1 nogil


cdef double turn_between(Point a, Point b, Point c) noexcept nogil
cdef int facets_in(double turn) noexcept nogil
