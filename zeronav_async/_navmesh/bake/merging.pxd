from zeronav_async._geometry.blocks cimport Blocks
from zeronav_async._geometry.loops cimport Loops
from zeronav_async._navmesh.mesh cimport Mesh


cdef class Merging(Loops):
    cdef Mesh mesh
    cdef double flatness
    cdef Blocks heap
    cdef size_t heap_size

    cdef Py_ssize_t begin_phase(self) except -2 nogil
    cdef Py_ssize_t visit(self, Py_ssize_t index) except -1 nogil
    cdef int queue_edges(self, int face) except -1 nogil
    cdef bint stays_convex(self, int edge) noexcept nogil
    cdef bint lies_in_plane(self, int face, int other) noexcept nogil
    cdef int dissolve(self, int edge) noexcept nogil
