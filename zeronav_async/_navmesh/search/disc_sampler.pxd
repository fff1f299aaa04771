from libc.stdint cimport int64_t
from libcpp.unordered_set cimport unordered_set
from libcpp.vector cimport vector

from zeronav_async._geometry.shapes cimport Point
from zeronav_async._navmesh.search.query_mesh cimport FacePoint, MeshKernel
from zeronav_async._navmesh.splitting cimport HalfPlane


cdef class DiscSampler(MeshKernel):
    cdef Point center
    cdef double radius
    cdef vector[FacePoint] faces
    cdef size_t done  # The flood has crossed the edges of so many of the faces.
    cdef unordered_set[int64_t] seen
    cdef vector[Point] ring
    cdef vector[Point] spare
    cdef vector[Point] corners  # Each triangle has three.
    cdef vector[double] summed_areas

    cdef int advance(self) except -1 nogil
    cdef int reach(self, int tile, int face) except -1 nogil
    cdef int add_triangles(self, FacePoint place) except -1 nogil
    cdef int clip_ring(self, HalfPlane line) except -1 nogil
    cdef bint is_near(self, Point point) noexcept nogil
