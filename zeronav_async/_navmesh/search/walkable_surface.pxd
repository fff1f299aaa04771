from libc.stdint cimport int64_t
from libcpp.pair cimport pair
from libcpp.unordered_set cimport unordered_set
from libcpp.vector cimport vector

from zeronav_async._geometry.shapes cimport Point
from zeronav_async._navmesh.mesh cimport QueryExtents
from zeronav_async._navmesh.search.face_index cimport FaceIndex
from zeronav_async._navmesh.search.query_mesh cimport FacePoint, QueryMesh
from zeronav_async._navmesh.search.raycast cimport MeshRaycast
from zeronav_async._search.walkable_surface cimport SurfacePoint, WalkableSurface

ctypedef pair[double, int64_t] RankedEdge  # It is minus its distance, and its tile and number.


cdef class MeshSurface(WalkableSurface):
    cdef QueryMesh query_mesh
    cdef MeshRaycast ray
    cdef readonly object tiles
    cdef double sector_size
    cdef QueryExtents snap_reach
    cdef vector[FaceIndex] indices  # They are by slot, and are made when a point is first put there.
    cdef vector[FacePoint] faces
    cdef vector[RankedEdge] edges  # It is a heap.
    cdef unordered_set[int64_t] seen

    cdef bint snap(self, SurfacePoint* stand) except -1
    cdef int tile_at(self, int64_t x, int64_t z) except -2
    cdef double find_floor(self, SurfacePoint* stand, Point* at) except -1
    cdef double find_beside(self, SurfacePoint* stand, Point at, int tile, double least) except -1
    cdef bint raycast(self, SurfacePoint* stand, Point target, bint is_exact) except -1
    cdef bint crosses_zone(self, SurfacePoint* stand, Point start) except -1
    cdef Point normal_at_corner(self, SurfacePoint* stand, Point target) except *
    cdef int list_walls(self, SurfacePoint* stand, double reach) except -1
    cdef int look_over(self, int tile, int edge, Point at, double reach) except -1
    cdef int look_beyond(self, int tile, int edge) except -1
    cdef double nearest_wall(self, const SurfacePoint* stand, double reach) except -1
    cdef int add_edges(self, int tile, int face, Point at, double reach) except -1
    cdef double nearest_closed(self, Point a, Point b, Point at) noexcept
    cdef bint is_open_at(self, double t) noexcept
