# How jams clear. A body that is held up takes a ticket. Those in its way step aside unless theirs
# is earlier, and lend it on to those in their own way. So one body always gets through.

from libc.math cimport INFINITY, fabs

from zeronav_async._agents.bodies cimport RESTING, WALKING, Body, Patience, body_at, ticket_of
from zeronav_async._agents.flat_vectors cimport (
    Vector, along, capped, flat_way, length_of, moved, rightwards, scaled,
)
from zeronav_async._agents.lines cimport aim_of, sees
from zeronav_async._agents.nearby cimport Nearby

cdef extern from *:
    """
    #define ZN_PUSH_REACH 1.8
    #define ZN_PUSH_LASTS 0.2
    #define ZN_DEMAND_LASTS 1.5
    #define ZN_LEASH 1.3
    #define ZN_HOME_PATIENCE 10.0
    """
    const double PUSH_REACH "ZN_PUSH_REACH"  # In sums of two radii.
    const double PUSH_LASTS "ZN_PUSH_LASTS"  # Seconds.
    const double DEMAND_LASTS "ZN_DEMAND_LASTS"  # Seconds for which it is handed on.
    const double LEASH "ZN_LEASH"  # In radii: how far one at rest leaves its place, unless forced.
    const double HOME_PATIENCE "ZN_HOME_PATIENCE"  # Seconds for which it tries to get back.


cdef inline bint is_pushed(const Body* body, double now) noexcept nogil:
    return now < body.patience.pushed_until and ticket_of(body, now) == body.patience.pushed_by


cdef inline double yielding_pace(const Body* body) noexcept nogil:
    return min(body.speed, 7 * body.radius)


cdef inline Vector resting_wish(Body* body, double now, double dt) except *:
    """Aside while it is pushed, and then back to its place."""
    cdef Patience* patience = &body.patience
    cdef Vector way = flat_way(body.stand.at, patience.home)
    cdef double idle = now - patience.pushed_until
    cdef bint sees_home = patience.has_home and sees(body, patience.home, INFINITY)
    if sees_home:
        patience.lookout = body.stand.at
    if idle < 0 and patience.is_forced:
        return scaled(patience.push, yielding_pace(body))
    if idle < 0:
        way = moved(way, patience.push, LEASH * body.radius)
    elif length_of(way) < 1e-3 or idle > HOME_PATIENCE:
        patience.has_home = False
    elif not sees_home:  # It has been pushed round a corner.
        way = flat_way(body.stand.at, patience.lookout)
        patience.has_home &= length_of(way) > 1e-9
        return capped(scaled(way, patience.has_home / dt), yielding_pace(body))
    return capped(scaled(way, patience.has_home / max(dt, 0.1)), yielding_pace(body))


cdef inline int push_through(Nearby nearby, Body* body, Vector wish) except -1:
    """Lend its ticket to the neighbours that `nearby` has just found in its way."""
    cdef double now = nearby.bodies.time, ticket = ticket_of(body, now), apart, both
    cdef double reach = PUSH_REACH if body.mode == WALKING else 1
    cdef Vector heading = scaled(wish, 1 / (length_of(wish) + 1e-12)), towards
    cdef Body* other
    cdef int place
    cdef double demanded_at = body.patience.demanded_at if is_pushed(body, now) else now
    if now - demanded_at > max(DEMAND_LASTS, 4 * nearby.bodies.last_dt):
        return 0  # Or a ring of bodies would hand it round long after its holder has gone.
    for place in range(nearby.count):
        other = body_at(nearby.bodies, nearby.found[place].index)
        towards = flat_way(body.stand.at, other.stand.at)
        apart, both = length_of(towards) + 1e-12, body.radius + other.radius
        if (
            apart < reach * both
            and along(towards, heading) > -0.1 * apart
            and fabs(rightwards(heading, towards)) < both
            and other.avoids
            and (other.mode == RESTING or other.mode == WALKING)
            and ticket_of(other, now) > ticket
        ):
            push_aside(other, heading, scaled(towards, 1 / apart))
            # A little later than its own, so that the demand cannot come back to it.
            other.patience.pushed_by = ticket + 1e-6
            other.patience.pushed_until = now + max(PUSH_LASTS, 2 * nearby.bodies.last_dt)
            other.patience.demanded_at = demanded_at
            other.patience.is_forced = (
                body.patience.is_forced if is_pushed(body, now) else body.patience.is_forcing
            )
            body.patience.insisted_at = now
    return 0


cdef inline void push_aside(Body* body, Vector heading, Vector away) noexcept nogil:
    """One that is going that way anyhow just goes on."""
    cdef Vector push = scaled(Vector(-heading.z, heading.x), 1 if rightwards(heading, away) > 0 else -1)
    cdef Vector own
    push = moved(push, away, 0.2 if body.mode == RESTING and not body.patience.is_forced else 1)
    body.patience.push = scaled(push, 1 / (length_of(push) + 1e-12))
    if body.mode == WALKING:
        own = flat_way(body.stand.at, aim_of(body))
        if along(own, away) > -0.3 * length_of(own):
            body.patience.push = Vector(0, 0)
    elif not body.patience.has_home:
        body.patience.has_home, body.patience.home = True, body.stand.at
        body.patience.lookout = body.stand.at
