from libc.stdint cimport int64_t, uint64_t
from libcpp.vector cimport vector

from zeronav_async._geometry.phased_kernel cimport PhasedKernel
from zeronav_async._geometry.shapes cimport Bounds, Point

cdef enum:
    ITEMS_IN_A_TURN = 32
    MAX_FACES_AT_AN_EDGE = 24

cdef enum SolidPhase:
    SURVEYING
    CLEARING
    WELDING
    COUNTING
    LISTING_EDGES
    PAIRING
    JOINING_HOLES
    MEASURING_HOLES
    SEALING_CRACKS
    MARKING_OPEN
    MEASURING_SHELLS
    LABELLING

cdef struct Hole:  # It is a connected set of edges that have no partner.
    Point area  # It is twice the vector area.
    double perimeter
    int triangle

cdef struct Shell:
    Bounds bounds
    bint is_open


cdef class SolidFinder(PhasedKernel):
    cdef tuple arrays  # It keeps alive the memory that the next two point into.
    cdef const Point* vertices
    cdef const int* corners
    cdef int vertex_count, triangle_count
    cdef bint is_cut_to_window  # If so, a hole outside the window may be where a solid goes on.
    cdef Bounds window
    cdef bint faces_up, faces_down
    cdef double log_sizes, tolerance
    cdef int sizes_sampled
    cdef Py_ssize_t items
    cdef size_t vertex_mask
    cdef vector[int] vertex_table
    cdef vector[int] welded  # Each vertex has the first that lies at its place.
    cdef vector[int] welded_corners
    cdef vector[int] degrees  # So many triangles meet at each vertex.
    # The first half-edge between two vertices is listed at one of them.
    cdef vector[int] first_heads, next_heads
    cdef vector[int] next_alike  # It chains the half-edges between the same two vertices.
    cdef vector[int] unpaired
    # These two are union-finds, of triangles and of vertices. A root holds -1, or else -2 less the
    # index of its shell or hole.
    cdef vector[int] shell_parents, hole_parents
    cdef vector[Hole] holes
    cdef vector[Shell] shells
    cdef vector[double] labels
    cdef bint has_solids

    cdef Py_ssize_t begin_phase(self) except -2 nogil
    cdef Py_ssize_t count_items(self) except -2 nogil
    cdef Py_ssize_t visit(self, Py_ssize_t index) except -1 nogil
    cdef int take(self, int item) except -1 nogil
    cdef int survey(self, int triangle) noexcept nogil
    cdef int weld(self, int vertex) except -1 nogil
    cdef int count_corners(self, int triangle) except -1 nogil
    cdef int list_edges(self, int triangle) except -1 nogil
    cdef int pair(self, int edge) except -1 nogil
    cdef int pair_round(self, int* edges, int count) except -1 nogil
    cdef Hole* hole_at(self, int edge) except NULL nogil
    cdef Shell* shell_of(self, int triangle) except NULL nogil
    cdef int measure_hole(self, int edge) except -1 nogil
    cdef bint is_crack(self, int edge) except -1 nogil
    cdef int mark_open(self, int edge) except -1 nogil
    cdef int measure_shell(self, int triangle) except -1 nogil
    cdef int label(self, int triangle) except -1 nogil


cdef inline int corner_of(SolidFinder finder, int edge, int onward) noexcept nogil:
    """Half-edge `3 * t + i` leaves corner `i` of triangle `t`. Count on from its start."""
    cdef unsigned own = <unsigned>edge % 3
    return finder.welded_corners[edge - own + (own + onward) % 3]


cdef inline size_t spread(int64_t a, int64_t b, int64_t c) noexcept nogil:
    cdef uint64_t mixed = (<uint64_t>a * 0x9E3779B97F4A7C15ULL + <uint64_t>b) * 0xBF58476D1CE4E5B9ULL
    return (mixed + <uint64_t>c) * 0x94D049BB133111EBULL >> 32


cdef inline int root_of(int* parents, int item) noexcept nogil:
    while parents[item] >= 0:
        if parents[parents[item]] >= 0:
            parents[item] = parents[parents[item]]
        item = parents[item]
    return item


cdef inline void unite(int* parents, int a, int b) noexcept nogil:
    a, b = root_of(parents, a), root_of(parents, b)
    if a != b:
        parents[max(a, b)] = min(a, b)
