from libcpp.vector cimport vector

from zeronav_async._geometry.phased_kernel cimport PhasedKernel
from zeronav_async._geometry.shapes cimport Point
from zeronav_async._navmesh.bake.cell_geometry cimport CellGeometry
from zeronav_async._navmesh.bake.compact_heightfield cimport CompactHeightfield
from zeronav_async._navmesh.bake.heightfield cimport Span
from zeronav_async._navmesh.bake.input cimport BakeConfig
from zeronav_async._navmesh.mesh cimport PolyMesh

cdef enum LinkPhase:
    FINDING_REGIONS
    SPACING_EVENLY
    FILLING_IN
    ROUNDING_CORNERS
    LOOKING_ASKEW

cdef enum LedgeLinkKind:
    NO_LINK = -1
    DROP
    JUMP

cdef enum Attempt:
    LANDED
    GO_FURTHER
    IS_BLOCKED
    NO_LEDGE

cdef struct LedgeLink:
    Point start
    Point end
    LedgeLinkKind kind
    bint is_made  # If not, it is easy to walk round, and is kept only to rule out its like.
    int regions[2]  # Its start and its end lie in these.
    int rest  # It chains the links that start in one square of the spacing.

cdef struct Probe:
    Point start
    Point heading
    int span  # The start lies on it.
    double crowding  # A like link that starts within this distance makes another needless.
    double ledge  # The floor ends at this distance,
    double ledge_y  # and at this height.


cdef class LinkFinder(PhasedKernel):
    cdef CompactHeightfield compact
    cdef CellGeometry geometry
    cdef PolyMesh mesh
    cdef BakeConfig config
    cdef double radius, run_up, spacing  # These are in cells.
    cdef vector[int] parents  # It is a union-find of the spans that are kept.
    cdef vector[LedgeLink] links
    cdef int made_count
    cdef vector[int] squares
    cdef vector[int] walk, walked_in  # These are a search's queue, and each span's last search.
    cdef int squares_across
    cdef int sample  # The edge or corner at hand has had so many probes.
    cdef Probe probe

    cdef object rows(self)
    cdef Py_ssize_t begin_phase(self) except -2 nogil
    cdef Py_ssize_t visit(self, Py_ssize_t index) except -1 nogil
    cdef int join_regions(self, int span) except -1 nogil
    cdef int region_of(self, int span) noexcept nogil
    cdef Point in_cells(self, int vertex) noexcept nogil
    cdef bint probe_edge(self, int edge) except -1 nogil
    cdef int look_askew(self, Point start, Point outwards, double length) except -1 nogil
    cdef bint probe_corner(self, int vertex) except -1 nogil
    cdef int look_out(self, Point start, Point heading, double crowding) except -1 nogil
    cdef Point along(self, double distance) noexcept nogil
    cdef int column_at(self, Point point) noexcept nogil
    cdef int span_at(self, Point point, double y, double reach) noexcept nogil
    cdef const Span* ground_at(self, double distance, double y) noexcept nogil
    cdef bint is_floor(self, const Span* solid) noexcept nogil
    cdef bint find_start(self) noexcept nogil
    cdef bint find_ledge(self) noexcept nogil
    cdef double edge_of_floor(self, double distance, double y, double sign) noexcept nogil
    cdef int fly(self) except -1 nogil
    cdef LedgeLinkKind kind_for(self, double distance, double y, const Span* before) noexcept nogil
    cdef int try_landing(self, double distance, double y, LedgeLinkKind kind) except -1 nogil
    cdef bint is_needless(self, const LedgeLink* link) noexcept nogil
    cdef bint is_a_short_walk(self, int goal, double distance) except -1 nogil
    cdef bint has_room(self, Point a, Point b, double feet, double knees, double head) except -1 nogil
    cdef bint meets_walls(self, int x, int z, Point a, Point b) noexcept nogil
