cimport cython
from libcpp.vector cimport vector

from zeronav_async._geometry.phased_kernel cimport PhasedKernel
from zeronav_async._geometry.shapes cimport Point
from zeronav_async._navmesh.bake.rectangles cimport RectangleCover
from zeronav_async._navmesh.mesh cimport PolyMesh

cdef enum:
    MAX_SPOKES = 24
    MAX_RIM = MAX_SPOKES + 1
    NEW_BORDER = -10  # A side with this for its twin is the straightened border.

cdef struct HoleSide:  # It belongs to the hole that is still open, or to a triangle that fills it.
    int vertex  # It starts here.
    int twin  # Below NEW_BORDER, `NEW_BORDER - 1 - twin` is a side of `filling`.
    int hidden  # It stands for this list of removed border vertices.


@cython.final
cdef class Hole:
    cdef PolyMesh mesh
    cdef double level_weight, flatness
    cdef Point center
    cdef int spokes[MAX_SPOKES]
    cdef int spoke_count
    cdef int rim[MAX_RIM]
    cdef bint is_open
    cdef int second_part  # A second material starts at this spoke, unless it is 0.
    cdef HoleSide filling[3 * MAX_SPOKES]
    cdef Point corners[3 * MAX_SPOKES]  # Those sides start here.
    cdef int materials[MAX_SPOKES]
    cdef int triangle_count

    cdef bint open_round(self, int edge) noexcept nogil
    cdef bint list_spokes(self, int first) noexcept nogil
    cdef bint find_parts(self) noexcept nogil
    cdef bint is_flat(self) noexcept nogil
    cdef bint fill(self, const int* hidden) noexcept nogil
    cdef bint fill_part(self, int first, int stop, const int* hidden) noexcept nogil
    cdef bint clip_ears(self, HoleSide* sides, int count, int material) noexcept nogil
    cdef int best_ear(self, Point* points, int count) noexcept nogil
    cdef int triangle_under(self, Point point, double* height) noexcept nogil
    cdef double deepest_crossing(self) noexcept nogil


cdef inline int edge_into(int edge) noexcept nogil:
    """Return the edge before it in its triangle, whose three edges are numbered in turn."""
    return edge - 1 + 3 * (<unsigned>edge % 3 == 0)


cdef struct VertexRecord:
    int edge  # This edge leaves the vertex. It is NONE once the vertex is gone.
    int touched_in  # Its triangles last changed in this pass.
    int next_hidden  # It links the removed vertices that one border edge stands for.
    int next_covered  # It links those that one triangle covers.
    bint awaits_level  # What kept it at the last try may give way at the next level.

cdef struct Covering:
    int vertex
    int triangle


cdef class Decimation(PhasedKernel):
    cdef PolyMesh mesh
    cdef RectangleCover rectangles
    cdef Hole hole
    cdef double height_error
    cdef int level
    cdef int level_began
    cdef bint has_removed
    cdef vector[VertexRecord] records
    cdef vector[int] remaining  # These vertices are not gone. Each pass closes the gaps.
    cdef Py_ssize_t remaining_count
    cdef vector[int] hidden  # Each edge's list starts here.
    cdef vector[int] covered  # Each triangle's list starts here.
    cdef vector[Covering] coverings
    cdef int border_edges[2]
    cdef Py_ssize_t work_done

    cdef Py_ssize_t begin_phase(self) except -2 nogil
    cdef Py_ssize_t visit(self, Py_ssize_t index) except -1 nogil
    cdef Py_ssize_t try_to_remove(self, int vertex) except -1 nogil
    cdef bint keeps_border(self, int vertex) noexcept nogil
    cdef bint keeps_heights(self, int vertex) except -1 nogil
    cdef bint covers(self, int vertex) except -1 nogil
    cdef int remove(self, int vertex) noexcept nogil
    cdef int lay_triangles(self, int* border) noexcept nogil
    cdef int hide(self, int vertex) noexcept nogil
