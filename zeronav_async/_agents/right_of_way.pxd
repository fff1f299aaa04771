# ORCA alone jams in doors. An agent that is held up claims right of way. Those in front of it step
# aside unless their claim is earlier, and lend it on to those in front of them. So one passes.
# A higher priority needs no claim, and gives way to none. Where there is no room beside, `traffic.py`
# takes over.

from libc.math cimport INFINITY, fabs

from zeronav_async._agents.agent_data cimport (
    RESTING, WALKING, AgentData, JamState, is_afoot, makes_way_for, right_of_way_of,
)
from zeronav_async._agents.agent_pool cimport AgentPool, agent_at, is_chasing
from zeronav_async._agents.path_following cimport next_corner, sees
from zeronav_async._agents.vectors cimport (
    VectorXZ, add_scaled, clamped, cross, dot, length_of, offset_xz, scaled,
)

cdef extern from *:  # A `.pxd` cannot define a float, so C is given the number as the name.
    const double PUSH_REACH "1.8"  # A push reaches so many times the sum of two radii.
    const double PUSH_LASTS "0.2"  # A push lasts so many seconds.
    const double DEMAND_LASTS "1.5"  # A claim is handed on for so many seconds.
    const double LEASH "1.3"  # One at rest leaves its place by so many radii, unless it is forced.
    const double HOMING_LASTS "10.0"  # It tries to get back for so many seconds.


cdef inline bint is_pushed(const AgentData* agent, double now) noexcept nogil:
    return now < agent.jam.pushed_until and right_of_way_of(agent, now) == agent.jam.pushed_by


cdef inline double yielding_speed(const AgentData* agent) noexcept nogil:
    return min(agent.max_speed, 7 * agent.radius)


cdef inline VectorXZ resting_velocity(AgentData* agent, double now, double dt) except *:
    """It steps aside while it is pushed, and then goes back to its place."""
    cdef JamState* jam = &agent.jam
    cdef VectorXZ offset = offset_xz(agent.stand.at, jam.home)
    cdef double idle = now - jam.pushed_until
    cdef bint sees_home = jam.has_home and sees(agent, jam.home, INFINITY)
    if sees_home:
        jam.lookout = agent.stand.at
    if idle < 0 and jam.is_forced:
        return scaled(jam.push, yielding_speed(agent))
    if idle < 0:
        offset = add_scaled(offset, jam.push, LEASH * agent.radius)
    elif length_of(offset) < 1e-3 * agent.body.unit or idle > HOMING_LASTS:
        jam.has_home = False
    elif not sees_home:  # It has been pushed round a corner.
        offset = offset_xz(agent.stand.at, jam.lookout)
        jam.has_home &= length_of(offset) > 1e-9
        return clamped(scaled(offset, jam.has_home / dt), yielding_speed(agent))
    return clamped(scaled(offset, jam.has_home / max(dt, 0.1)), yielding_speed(agent))


cdef inline int push_through(AgentPool pool, AgentData* agent, VectorXZ preferred) except -1:
    """Lend its claim to the neighbours in its way. They must have just been noted."""
    cdef double now = pool.time, right_of_way = right_of_way_of(agent, now), apart, both
    cdef double reach = PUSH_REACH if agent.mode == WALKING or not is_pushed(agent, now) else 1
    cdef bint is_lower
    cdef VectorXZ heading = scaled(preferred, 1 / (length_of(preferred) + 1e-12)), towards
    cdef AgentData* other
    cdef int place
    cdef double demanded_at = agent.jam.demanded_at if is_pushed(agent, now) else now
    if now - demanded_at > max(DEMAND_LASTS, 4 * pool.last_dt):
        return 0  # Or a ring of agents would hand it round long after its holder has gone.
    for place in range(agent.neighbour_count):
        other = agent_at(pool, agent.neighbours[place])
        towards = offset_xz(agent.stand.at, other.stand.at)
        apart, both = length_of(towards) + 1e-12, agent.radius + other.radius
        is_lower = other.priority < agent.priority
        if (
            apart < reach * (1 + is_lower) * both
            and dot(towards, heading) > -0.1 * apart
            and fabs(cross(heading, towards)) < both
            and is_afoot(other)
            and makes_way_for(other, agent)
            and not (other.turn.is_in_file or other.is_cell_locked or other.is_parting)
            and not is_chasing(pool, agent, other)
            and (is_lower or right_of_way_of(other, now) > right_of_way)
        ):
            push_aside(other, heading, scaled(towards, 1 / apart))
            # This is a little later than its own, so that the claim cannot come back to it.
            other.jam.pushed_by = (0 if is_lower else right_of_way) + 1e-6
            other.jam.pushed_until = now + max(PUSH_LASTS, 2 * pool.last_dt)
            other.jam.demanded_at = demanded_at
            other.jam.is_forced = is_lower or (
                agent.jam.is_forced if is_pushed(agent, now) else agent.jam.is_forcing
            )
            agent.jam.insisted_at = now
    return 0


cdef inline void push_aside(AgentData* agent, VectorXZ heading, VectorXZ away) noexcept nogil:
    """One that is going that way anyhow just goes on."""
    cdef VectorXZ right = VectorXZ(-heading.z, heading.x), own
    cdef VectorXZ push = scaled(right, 1 if cross(heading, away) > 0 else -1)
    push = add_scaled(push, away, 0.2 if agent.mode == RESTING and not agent.jam.is_forced else 1)
    agent.jam.push = scaled(push, 1 / (length_of(push) + 1e-12))
    if agent.mode == WALKING:
        own = offset_xz(agent.stand.at, next_corner(agent))
        if dot(own, away) > -0.3 * length_of(own):
            agent.jam.push = VectorXZ(0, 0)
    elif not agent.jam.has_home:
        agent.jam.has_home, agent.jam.home = True, agent.stand.at
        agent.jam.lookout = agent.stand.at
