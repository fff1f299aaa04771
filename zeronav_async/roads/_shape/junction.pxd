cimport cython
from libcpp.vector cimport vector

from zeronav_async._geometry.phased_kernel cimport PhasedKernel
from zeronav_async._geometry.shapes cimport Point
from zeronav_async.roads._rules cimport state_after
from zeronav_async.roads._shape.cross_section cimport CrossSection, GradePlane, Mouth
from zeronav_async.roads._shape.ear_clipping cimport EarVertex
from zeronav_async.roads._shape.mesh cimport RoadMesh
from zeronav_async.roads._shape.trims cimport JunctionTrims
from zeronav_async.roads._table cimport SlotTable

cdef enum:  # These are its phases, in order.
    TURNS
    OUTLINE
    CROSSINGS
    CHECKING_TURNS
    RATING
    CUTTING
    OVERLAYING
    FILLING
    WALLS

cdef struct Arm:
    Mouth mouth
    double trim
    int edge
    bint is_last_end
    int first_lane  # This is where its arriving lanes begin in `first_turns`.

cdef struct Turn:  # Its points run from the end of one lane to the start of another.
    int from_edge, from_lane, to_edge, to_lane
    int first_point, last_point
    int from_arm, to_arm
    double length


@cython.no_gc
cdef class Junction(RoadMesh):
    cdef GradePlane plane
    cdef vector[Arm] arms
    cdef vector[Turn] turns
    cdef vector[int] first_turns
    cdef vector[Point] points
    cdef readonly bint is_paved


cdef class JunctionBuilder(PhasedKernel):
    cdef Junction junction
    cdef JunctionTrims trims
    cdef list kept
    cdef vector[void*] centrelines
    cdef vector[Point] line
    cdef int lane, exits_done
    cdef vector[EarVertex] ring
    cdef vector[int] mouths  # It has each mouth's left corner in the ring, and last the ring's size.
    cdef bint is_tangled

    cdef Py_ssize_t begin_phase(self) except -2 nogil
    cdef Py_ssize_t visit(self, Py_ssize_t index) except -1 nogil
    cdef CrossSection section_of(self, int arm, double out) noexcept nogil
    cdef int follow(self, int arm, double lateral, double start, double end) except -1 nogil
    cdef double curve_start(self, int arm, int other) noexcept nogil
    cdef int curve(self, int arm, double out, double lateral, int other, double far, double far_lateral) except -1 nogil
    cdef int next_exit(self, Py_ssize_t index) except -1 nogil
    cdef int add_turn(self, int arm, int index, int other, int other_index) except -1 nogil
    cdef int add_point(self, Point at) except -1 nogil
    cdef int add_corner(self, Point at) except -1 nogil
    cdef int outline_arm(self, int place) except -1 nogil
    cdef int draw_kerb(self, int arm, int other) except -1 nogil
    cdef double kerb_start(self, int left, int right, int arm) noexcept nogil
    cdef bint is_sunk(self, int arm, int other) noexcept nogil
    cdef double level_with(self, int arm, int other, double lateral) noexcept nogil
    cdef int check_turn(self, int number) noexcept nogil
    cdef int cut_one_ear(self) except -1 nogil
    cdef int overlay_arm(self, int place) except -1 nogil
    cdef int fill_notch(self, int arm, int other, double lateral) except -1 nogil
    cdef int raise_walls(self, int place) except -1 nogil


cdef inline int arm_of(Junction junction, int edge, bint is_last_end) noexcept nogil:
    """Return -1 if it has no such arm."""
    cdef size_t arm
    for arm in range(junction.arms.size()):
        if junction.arms[arm].edge == edge and junction.arms[arm].is_last_end == is_last_end:
            return arm
    return -1


cdef inline int* turns_from(Junction junction, int edge, int direction, int index) noexcept nogil:
    """Point at two numbers: the first turn from an arriving lane, and the one after its last."""
    cdef int arm = arm_of(junction, edge, direction == 0)
    return &junction.first_turns[junction.arms[arm].first_lane + index]


cdef inline int state_after_turn(Junction junction, SlotTable rules, int number, int state) noexcept nogil:
    """Return the state of the rules after a turn, which is negative if they forbid it."""
    cdef Turn* turn = junction.turns.data() + number
    return state_after(rules, junction.slot, junction.arms.size(), turn.from_arm, turn.to_arm, state)
