# Many who are sent to one goal cannot all stand on it. Each has arrived once it is held up by those
# before it, within the disc that they would fill. Further out, it walks round them to find a gap.

from libc.math cimport sqrt

from zeronav_async._agents.agent_data cimport NOBODY, AgentData, is_travelling
from zeronav_async._agents.agent_pool cimport AgentPool, agent_at
from zeronav_async._agents.path_following cimport remaining_of
from zeronav_async._geometry.planar cimport distance_xz
from zeronav_async._geometry.shapes cimport distance

cdef extern from *:  # A `.pxd` cannot define a float, so C is given the number as the name.
    const double PACKING "0.52"  # A crowd covers so much of its disc.
    const double COUNT_LASTS "0.5"  # Its size is known for so many seconds.
    const double CIRCLING_TIME "40.0"  # Walls may leave no gap, so the disc doubles in this time.


cdef inline bint shares_goal(const AgentData* agent, const AgentData* other) noexcept nogil:
    return (
        (agent.goal.party and agent.goal.party == other.goal.party)
        or (agent.goal.quarry != NOBODY and agent.goal.quarry == other.goal.quarry)
        or distance(other.goal.at, agent.goal.at) < 0.8 * (agent.radius + other.radius)
    )


cdef inline bint has_gathered_with(const AgentData* agent, const AgentData* other) noexcept nogil:
    return other.has_gathered and not is_travelling(other) and shares_goal(agent, other)


cdef inline AgentData* gathered_ahead(AgentPool pool, const AgentData* agent) noexcept:
    """Return a neighbour who has arrived, and stands between it and their goal."""
    cdef AgentData* other
    cdef double both, own = distance(agent.stand.at, agent.goal.at), theirs
    cdef int place
    for place in range(agent.neighbour_count if agent.path.ends_journey else 0):
        other = agent_at(pool, agent.neighbours[place])
        both = agent.radius + other.radius
        if has_gathered_with(agent, other) and distance(other.stand.at, agent.stand.at) < 1.5 * both:
            theirs = distance(other.stand.at, agent.goal.at)
            if agent.goal.party or (theirs < own + both / 4 and remaining_of(agent) < 1.5 * theirs + 3 * both):
                return other
    return NULL


cdef inline int measure_gathering(AgentPool pool, AgentData* agent) noexcept:
    """Tell all who share its goal how large their crowd is. Return the work done."""
    cdef AgentData* other
    cdef double area = 0
    cdef size_t place
    if pool.time < agent.goal.counted_at + COUNT_LASTS:
        return 0
    for place in range(pool.order.size()):
        other = agent_at(pool, pool.order[place])
        if (other.has_gathered or agent.goal.party) and shares_goal(agent, other):
            area += other.radius * other.radius
    for place in range(pool.order.size()):
        other = agent_at(pool, pool.order[place])
        if other.path.ends_journey and shares_goal(agent, other):
            other.goal.crowd_radius, other.goal.counted_at = sqrt(area / PACKING), pool.time
    return 2 * pool.order.size()


cdef inline bint is_in_the_disc(const AgentData* agent, double now) noexcept nogil:
    cdef double growth = 1 + max(now - agent.goal.circling_since, 0) / CIRCLING_TIME
    cdef double most = growth * (agent.goal.crowd_radius + 1.5 * agent.radius) + agent.goal.within
    return agent.turn.is_in_file or distance_xz(agent.stand.at, agent.goal.at) < most
