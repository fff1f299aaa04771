cimport cython

from zeronav_async._agents.agent_data cimport ESCAPING, AgentData, TripKind
from zeronav_async._agents.agent_pool cimport AgentPool
from zeronav_async._agents.courses cimport Course
from zeronav_async._agents.flows cimport Flows
from zeronav_async._agents.local_search cimport LocalSearch
from zeronav_async._agents.vectors cimport VectorXZ
from zeronav_async._geometry.shapes cimport Point


@cython.final
cdef class SideTrips:
    cdef AgentPool pool
    cdef LocalSearch search
    cdef Course course, root_course
    cdef Flows flows

    cdef bint escape(self, AgentData* agent, AgentData* other) except -1
    cdef bint escape_from(self, AgentData* agent, AgentData* other, const Course* course) except -1
    cdef int go_back(self, AgentData* agent) except -1
    cdef bint go_round(self, AgentData* agent, AgentData* other, double spare_cells) except -1
    cdef bint settle(self, AgentData* agent) except -1
    cdef bint change_lanes(self, AgentData* agent, double against) except -1
    cdef double cost_against(self, AgentData* agent, Point start, Point end) noexcept
    cdef int note(self, AgentData* agent, Point at, VectorXZ heading, double seconds) except -1
    cdef int begin_search(self, AgentData* agent, size_t most) except -1
    cdef int find_way(self, AgentData* agent, Point target, double penalty, double longest) except -2
    cdef double crowding_at(self, AgentData* agent, AgentData* other, Point at) noexcept
    cdef int begin_trip(self, AgentData* agent, TripKind kind, int last) except -1


cdef inline double half_width(const AgentData* agent) noexcept nogil:
    """Two are in each other's way when they are nearer than the sum of this."""
    if agent.is_cell_locked:
        return (agent.lattice.footprint - 0.4) * agent.lattice.pitch / 2
    return 0.95 * agent.radius


cdef inline double priority_of(const AgentData* agent) noexcept nogil:
    """One that is only going back to its place gives way to all its equals."""
    if agent.turn.trip == ESCAPING:
        return agent.side_trip.priority
    return agent.priority - 0.5 * (agent.turn.trip != 0 and agent.side_trip.was_resting)


cdef inline double since_of(const AgentData* agent) noexcept nogil:
    return agent.side_trip.since if agent.turn.trip == ESCAPING else agent.turn.since


cdef inline bint keeps_to_cells(const AgentData* agent) noexcept nogil:
    """Whether a lane of its grid is about as wide as its body."""
    cdef double width = 2 * half_width(agent)
    return agent.is_cell_locked or (
        agent.lattice.neighbours and not agent.body.is_wide
        and 0.75 * width <= agent.lattice.pitch <= 2.5 * width
    )
