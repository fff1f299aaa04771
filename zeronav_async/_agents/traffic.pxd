cimport cython

from zeronav_async._agents.agent_data cimport AgentData
from zeronav_async._agents.agent_pool cimport AgentPool
from zeronav_async._agents.courses cimport Course
from zeronav_async._agents.proximity_grid cimport ProximityGrid
from zeronav_async._agents.side_trips cimport SideTrips
from zeronav_async._agents.vectors cimport VectorXZ
from zeronav_async._geometry.shapes cimport Point

cdef enum:
    MAX_SAMPLES = 40

cdef struct Meeting:  # It says how one course runs into another. Distances are along the first.
    double entry  # It may go so far and stay off the other. It is infinite if they never meet.
    bint is_on  # It is on the other already.
    double lane  # Here the two run against each other with no room to pass, or it is infinite.


@cython.final
cdef class Traffic:
    cdef AgentPool pool
    cdef ProximityGrid grid
    cdef SideTrips trips
    cdef Course own, theirs
    cdef char narrow[MAX_SAMPLES]  # For each sample of `own`: 0 if unknown, 1 if wide, 2 if narrow.
    cdef int blocker  # This one's body holds up the agent whose turn is being decided.

    cdef int take_turn(self, AgentData* agent) except -1
    cdef bint nears_narrow_place(self, AgentData* agent) except -1
    cdef bint is_narrow(self, AgentData* agent, Point at, int sample) except -1
    cdef int choose_lane(self, AgentData* agent) except -1
    cdef int meet_all(self, AgentData* agent, int rival) except -1
    cdef int meet(self, AgentData* agent, AgentData* other) except -1
    cdef int meet_standing(self, AgentData* agent, AgentData* other) except -1
    cdef int meet_in_lane(self, AgentData* agent, AgentData* other, Meeting ours) except -1
    cdef Meeting meeting_of(self, AgentData* agent, AgentData* other, bint is_own) except *
    cdef bint goes_first(self, AgentData* a, AgentData* b, Meeting of_a, Meeting of_b) noexcept
    cdef void keep_behind(self, AgentData* agent, AgentData* other, double metres) noexcept
    cdef int note_waiting(self, AgentData* agent) except -1
    cdef int watch_trip(self, AgentData* agent) except -1
    cdef int unblock(self, AgentData* agent) except -1
    cdef int clear_way(self, AgentData* agent, VectorXZ heading) except -1
    cdef int report_jam(self, AgentData* agent) except -1
    cdef AgentData* immovable_ahead(self, AgentData* agent) noexcept
    cdef object obstruction(self, AgentData* agent)
