from libcpp.vector cimport vector

from zeronav_async._geometry.phased_kernel cimport PhasedKernel
from zeronav_async._geometry.solids cimport Shape
from zeronav_async._navmesh.bake.cell_geometry cimport CellGeometry, Stance
from zeronav_async._navmesh.bake.compact_heightfield cimport CompactHeightfield

cdef enum:
    KEPT_SEGMENTS = 10

cdef enum ErosionPhase:
    FINDING_RIMS
    FINDING_NECKS
    ERODING_BY_CELLS
    ERODING_NECKS
    PARTING_PINCHES

cdef struct RimSpan:
    int span
    int blocked  # It has a bit for each of the nine cells round it, row by row, that it cannot reach.

cdef struct RimSegment:
    float x, z, along_x, along_z
    float inverse  # It is 1 over the squared length, or 0.

cdef struct KeptRim:  # The spans round a cell mostly stand alike, and so share one look at it.
    Stance stance
    double foot, head
    int column
    int count
    RimSegment segments[KEPT_SEGMENTS]


cdef class Erosion(PhasedKernel):
    cdef CompactHeightfield compact
    cdef CellGeometry geometry
    cdef double radius  # It is in cells.
    # For a gap of so many rows, these give the fewest columns of gap that are enough: between a cell
    # in the way and one that is kept, and between two in the way that leave a passage.
    cdef vector[int] clear_gaps, open_gaps
    cdef vector[RimSpan] rims
    cdef size_t tight_rims  # So many reach into a neck. They are moved to the front.
    cdef vector[KeptRim] kept_rims  # Three rows of cells have one each.
    # These describe the cell that is eroding the floor round it, as one span beside it finds it.
    cdef int beside, cell_x, cell_z
    cdef bint has_looked
    cdef vector[RimSegment] long_rim
    cdef const RimSegment* rim
    cdef int rim_size
    cdef vector[const Shape*] obstacles

    cdef Py_ssize_t begin_phase(self) except -2 nogil
    cdef Py_ssize_t visit(self, Py_ssize_t index) except -1 nogil
    cdef int visit_spans(self, Py_ssize_t index) except -1 nogil
    cdef int find_necks(self, RimSpan rim) noexcept nogil
    cdef int look_across(self, int span, int step_x, int step_z) noexcept nogil
    cdef int mark_neck(self, int span, int step_x, int step_z, int gap_x, int gap_z) noexcept nogil
    cdef bint erode_by_cells(self, RimSpan rim) noexcept nogil
    cdef int erode_neck(self, RimSpan rim) except -1 nogil
    cdef int measure_away(self, int span, int step_x, int step_z) except -1 nogil
    cdef bint is_too_near(self, int span, float x, float z) except -1 nogil
    cdef int look_closely(self) except -1 nogil
    cdef Stance stance_on(self, int span) noexcept nogil
    cdef int part_pinch(self, int span) noexcept nogil
