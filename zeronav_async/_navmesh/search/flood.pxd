from libc.stdint cimport uint64_t
from libcpp.vector cimport vector

from zeronav_async._geometry.blocks cimport Blocks
from zeronav_async._geometry.heap cimport HeapEntry
from zeronav_async._geometry.shapes cimport Point
from zeronav_async._navmesh.mesh cimport QueryExtents
from zeronav_async._navmesh.search.query_mesh cimport FacePoint, MeshKernel

cdef enum:
    # The first four ways out of a region are the sides of its tile.
    BY_LINK = 4
    BY_BAKED_LINK = 5
    BACK_ALONG_BAKED_LINKS = 6
    MAX_ENDS = 64


cdef class Flood(MeshKernel):
    cdef Blocks heap
    cdef size_t heap_size
    cdef vector[vector[char]] seen
    cdef vector[int] tiles_seen
    cdef HeapEntry pending
    cdef bint is_pending, is_backwards, found
    cdef FacePoint start
    cdef Point target
    cdef QueryExtents reach
    cdef double ceiling, score
    cdef vector[FacePoint] ends
    cdef uint64_t rng
    cdef double area

    cdef int forget(self) noexcept nogil
    cdef int go_back(self, vector[FacePoint]& goals, FacePoint start) except -1 nogil
    cdef int aim_at(self, Point target, QueryExtents reach, double ceiling) noexcept nogil
    cdef int advance(self) except -1 nogil
    cdef int push(self, int tile, int index, int way) except -1 nogil
    cdef bint take(self, int tile, int index, int way) except -1 nogil
    cdef bint go_back_along_links(self, int tile, int region) except -1 nogil
    cdef char* seen_in(self, int tile) except NULL nogil
    cdef int enter(self, int tile, int face) except -1 nogil
    cdef int look_in(self, int tile) except -1 nogil
    cdef int consider(self, int tile, int face) except -1 nogil
    cdef int draw_from(self, int tile, int face) except -1 nogil
