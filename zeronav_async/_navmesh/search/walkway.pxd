from libcpp.vector cimport vector

from zeronav_async._geometry.shapes cimport Point
from zeronav_async._navmesh.nearest cimport Reach
from zeronav_async._navmesh.search.patchwork cimport Patchwork, Place
from zeronav_async._navmesh.search.walker cimport Walker
from zeronav_async._search.walkway cimport Stand, Walkway


cdef class MeshWalkway(Walkway):
    cdef Patchwork patchwork
    cdef Walker walker
    cdef readonly object tiles
    cdef double sector_size
    cdef Reach snap
    cdef vector[Place] faces

    cdef bint settle(self, Stand* stand) except -1
    cdef bint cast(self, Stand* stand, Point target) except -1
    cdef int list_walls(self, Stand* stand, double reach) except -1
    cdef int look_over(self, int tile, int edge, Point at, double reach) except -1
