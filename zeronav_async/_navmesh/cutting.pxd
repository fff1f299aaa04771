from libcpp.unordered_map cimport unordered_map
from libcpp.vector cimport vector

from zeronav_async._geometry.phased_kernel cimport PhasedKernel
from zeronav_async._geometry.shapes cimport Bounds, Point
from zeronav_async._navmesh.mesh cimport PolyMesh
from zeronav_async._navmesh.splitting cimport HalfPlane

cdef struct Side:  # It ends where the next one starts.
    Point start
    HalfPlane line  # It has no normal if the side is no part of the zone's border.

cdef struct Footprint:  # Its sides follow it. Neither has padding, as their bytes are a key.
    Bounds bounds
    Py_ssize_t count


cdef class ZoneCutter(PhasedKernel):
    cdef bytes footprints
    cdef const char* unread
    cdef const char* end
    cdef const Footprint* zone
    cdef const Side* sides
    cdef vector[int] order  # These sides cut, in this order.
    cdef vector[int] sides_tried  # It has a count for each face, or NONE if the face is done.
    cdef unordered_map[int, int] lists_with_zone
    cdef Py_ssize_t work_done  # It counts within one visit.
    cdef readonly PolyMesh mesh

    cdef Py_ssize_t begin_phase(self) except -2 nogil
    cdef Py_ssize_t visit(self, Py_ssize_t index) except -1 nogil
    cdef bint crosses(self, int face, int side) noexcept nogil
    cdef bint is_inside(self, int face) noexcept nogil
    cdef bint keep_to_heights(self, int face) except -1 nogil
    cdef int split(self, int face, HalfPlane line, int sides_tried) except -2 nogil
