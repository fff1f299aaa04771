from libcpp.vector cimport vector

from zeronav_async._geometry.phased_kernel cimport PhasedKernel
from zeronav_async._navmesh.bake.compact_heightfield cimport CompactHeightfield
from zeronav_async._navmesh.mesh cimport PolyMesh

cdef enum RectanglePhase:
    ADDING_CELLS
    GROWING
    TRIANGULATING
    FINDING_TWINS
    FREEING

cdef struct SpanCorners:  # Corners are numbered by a bit for +X, and a second for +Z.
    double heights[4]
    int vertices[4]
    bint is_inside  # The span is kept, and lies in the sector itself.
    bint is_taken

cdef struct FlatRectangle:
    int first
    int width
    int depth


cdef class RectangleCover(PhasedKernel):
    cdef CompactHeightfield compact
    cdef vector[SpanCorners] cells
    cdef vector[FlatRectangle] rects
    cdef vector[int] outline
    cdef vector[int] outline_twins
    cdef vector[int] first_leaving
    cdef vector[int] next_leaving
    cdef bint is_growing
    cdef int last_row
    cdef PolyMesh mesh
    cdef vector[char] is_tight  # Each vertex has one. It says whether the vertex lies in a neck.

    cdef Py_ssize_t begin_phase(self) except -2 nogil
    cdef Py_ssize_t visit(self, Py_ssize_t index) except -1 nogil
    cdef int reserve(self) except -1 nogil
    cdef int free_cells(self) except -1 nogil
    cdef int add_cell(self, int span) except -1 nogil
    cdef int grow(self, int span) except -1 nogil
    cdef bint fits(self, int span, int first, int x, int z) noexcept nogil
    cdef bint add_row(self, FlatRectangle* rect) noexcept nogil
    cdef int make_vertex(self, int span, int corner) except -1 nogil
    cdef int triangulate(self, FlatRectangle rect) except -1 nogil
    cdef double squared_gap(self, int one, int other) noexcept nogil
    cdef int trace_outline(self, FlatRectangle rect) except -1 nogil
    cdef int add_triangle(self, int a, int b, int c, int material) except -1 nogil
    cdef int find_twin(self, int edge) noexcept nogil
