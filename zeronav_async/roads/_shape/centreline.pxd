from libcpp.vector cimport vector

from zeronav_async._geometry.phased_kernel cimport PhasedKernel
from zeronav_async._geometry.shapes cimport Point
from zeronav_async.roads._heightmap cimport GroundSampler
from zeronav_async.roads._shape.cross_section cimport CrossSection, GradePlane, PlanPose

cdef struct Knot:
    Point at
    double bank
    double station

cdef struct CurveSample:
    double station
    PlanPose pose

cdef struct PlanBox:
    double low_x, low_z, high_x, high_z

cdef struct HermiteSegment:  # It is given in plan, by its ends and their tangents.
    Point start
    Point start_tangent
    Point end
    Point end_tangent


cdef class Centreline(PhasedKernel):
    cdef const double[:, ::1] inner
    cdef const double[::1] banks
    cdef GroundSampler ground
    cdef Point ends[2]
    cdef Point beyond[2]
    cdef bint is_even, is_banked
    cdef double half, longest_step
    cdef vector[Knot] knots
    cdef vector[CurveSample] samples
    cdef vector[double] tight
    cdef HermiteSegment cubic
    cdef int piece, pieces
    cdef size_t last_sample, last_knot
    cdef size_t last_window[2]
    cdef Py_ssize_t work_done
    cdef readonly double length
    cdef public bytes key
    cdef public int layer
    cdef PlanBox box

    cdef Py_ssize_t begin_phase(self) except -2 nogil
    cdef Py_ssize_t visit(self, Py_ssize_t index) except -1 nogil
    cdef int add_knot(self, Py_ssize_t index) except -1 nogil
    cdef int begin_segment(self, size_t index) except -1 nogil
    cdef Point tangent_at(self, size_t index) noexcept nogil
    cdef int trace(self, double first, double last, int depth) except -1 nogil
    cdef size_t sample_from(self, size_t guess, double station) noexcept nogil
    cdef size_t knot_before(self, double station) noexcept nogil
    cdef PlanPose pose_at(self, double station) noexcept nogil
    cdef double height_at(self, double station) noexcept nogil
    cdef double grade_at_knot(self, size_t index) noexcept nogil
    cdef double slope_at(self, double station) noexcept nogil
    cdef int fit_borders(self, CrossSection* section) noexcept nogil
    cdef CrossSection section_on(self, double station, const GradePlane* plane) noexcept nogil
