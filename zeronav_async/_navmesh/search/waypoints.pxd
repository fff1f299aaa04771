from libcpp.vector cimport vector

from zeronav_async._geometry.shapes cimport Point
from zeronav_async._navmesh.search.polyanya cimport Polyanya
from zeronav_async._navmesh.search.query_mesh cimport FacePoint, MeshKernel
from zeronav_async._navmesh.search.raycast cimport MeshRaycast
from zeronav_async._search.batching cimport TakenLink

cdef struct PathVertex:
    FacePoint place
    double rate  # A metre of the line to it costs this.
    int link_edge  # It is reached by this instead, unless this is NONE. See also `baked_link_edge`.


cdef class WaypointBuilder(MeshKernel):
    cdef Polyanya search
    cdef MeshRaycast ray
    cdef vector[PathVertex] stops  # The next comes last.
    cdef int root  # It and its parents are yet to become stops.
    cdef bint is_guess  # The lines may be blocked, and only the ray knows their cost.
    cdef bint is_in_mid_line
    cdef FacePoint place
    cdef double height_error, max_cost
    cdef vector[Point] draped
    cdef vector[TakenLink] taken_links
    cdef vector[int] tiles_crossed
    cdef Point last
    cdef double least_slope, most_slope
    cdef Py_ssize_t faces_crossed
    cdef double cost, length
    cdef double run  # It is the length as seen from above.

    cdef int restart(self, int root, double max_cost) noexcept nogil
    cdef int advance(self) except -1 nogil
    cdef int collect(self) except -1 nogil
    cdef int set_out(self) noexcept nogil
    cdef int arrive(self) except -1 nogil
    cdef int pass_over(self, FacePoint place) except -1 nogil
    cdef int keep(self, Point point) except -1 nogil


cdef inline int baked_link_edge(int kind) noexcept nogil:
    """A link that the bake has made has no link edge. This stands for its kind, and back again."""
    return -2 - kind
