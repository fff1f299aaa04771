from libcpp.vector cimport vector

from zeronav_async._geometry.phased_kernel cimport PhasedKernel
from zeronav_async._geometry.shapes cimport Point
from zeronav_async._geometry.solids cimport POLYGON, Shape, meets_square, rim_meets
from zeronav_async._navmesh.bake.heightfield cimport Heightfield
from zeronav_async._navmesh.bake.input cimport BakeConfig, BakeInput

cdef enum:
    SPANS_IN_A_TURN = 64

cdef enum CompactPhase:
    FINDING_SPANS
    UNTWISTING

cdef struct CompactSpan:  # It is the top of a solid span, with room to stand on it.
    double y
    double ceiling
    float max_step  # On a ramp it exceeds the agent's own, since that is no step at all.
    int neighbours[4]  # One can step to these spans, in the order -X, +X, -Z, +Z.
    int material
    short x  # Columns are counted from the corner of the sector's border.
    short z
    float rise  # Its surface climbs by so much from one cell to the next.
    char is_whole  # It has floor under all four corners.
    char is_tight  # It lies in a neck, and so is measured against the true outline.
    char is_clear  # It is far enough from every edge.
    char is_kept


cdef class CompactHeightfield(PhasedKernel):
    cdef BakeConfig config
    cdef BakeInput bake_input
    cdef Heightfield heightfield
    cdef vector[CompactSpan] spans
    cdef vector[int] first_spans

    cdef Py_ssize_t begin_phase(self) except -2 nogil
    cdef Py_ssize_t visit(self, Py_ssize_t index) except -1 nogil
    cdef int find_some(self) except -1 nogil
    cdef int find_spans(self, int x, int z) except -1 nogil
    cdef bint is_ledge(self, CompactSpan* span) noexcept nogil
    cdef bint is_obstructed(self, CompactSpan* span) noexcept nogil
    cdef int connect(self, int span, int beside, int direction) noexcept nogil
    cdef int untwist(self, int span) noexcept nogil


cdef class FieldFreer(PhasedKernel):
    cdef CompactHeightfield compact

    cdef Py_ssize_t begin_phase(self) except -2 nogil
    cdef Py_ssize_t visit(self, Py_ssize_t index) except -1 nogil


cdef inline int column_beside(int side, const CompactSpan* span, int direction) noexcept nogil:
    """Return -1 beyond the border."""
    cdef int sign = 2 * (direction & 1) - 1
    cdef int x = span.x + sign * (direction < 2), z = span.z + sign * (direction >= 2)
    return z * side + x if 0 <= min(x, z) and max(x, z) < side else -1


cdef inline Point center_of(const BakeConfig* config, int x, int z) noexcept nogil:
    return Point((config.x + x + 0.5) * config.cell_size, 0, (config.z + z + 0.5) * config.cell_size)


cdef inline bint is_hairline_beside(const Shape* shape, Point center, double half) noexcept nogil:
    """A part of a polygon may be so thin that it lies on a cell's border and meets neither cell."""
    cdef double x, z
    cdef int side
    for side in range(4 if shape.kind == POLYGON else 0):
        x, z = half * ((side == 0) - (side == 1)), half * ((side == 2) - (side == 3))
        if rim_meets(shape, Point(center.x + x, 0, center.z + z), 2e-6 * half):
            if not meets_square(shape, Point(center.x + 2 * x, 0, center.z + 2 * z), half):
                return True
    return False


cdef inline bint is_in_cell(
    const Shape* shape, const BakeConfig* config, int x, int z, double foot, double head
) noexcept nogil:
    """An obstacle that ends on a cell's border, or level with its floor, is not in it."""
    cdef Point center = center_of(config, x, z), low = shape.bounds.low, high = shape.bounds.high
    cdef double half = config.cell_size / 2
    return (
        low.x - half < center.x <= high.x + half - min(config.slack, (high.x - low.x) / 2)
        and low.z - half < center.z <= high.z + half - min(config.slack, (high.z - low.z) / 2)
        and low.y < head
        and foot + config.slack < high.y
        and (meets_square(shape, center, half) or is_hairline_beside(shape, center, half))
    )


cdef inline Py_ssize_t turns_for(size_t spans) noexcept nogil:
    return (spans + SPANS_IN_A_TURN - 1) // SPANS_IN_A_TURN


cdef inline bint is_clear(CompactHeightfield floor, int span) noexcept nogil:
    return span >= 0 and floor.spans[span].is_clear


cdef inline int neighbour_of(CompactHeightfield floor, int span, int direction) noexcept nogil:
    return -1 if span < 0 else floor.spans[span].neighbours[direction]
