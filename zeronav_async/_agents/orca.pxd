# Optimal reciprocal collision avoidance: van den Berg, Guy, Lin and Manocha, "Reciprocal n-Body
# Collision Avoidance", 2011. Each neighbour and wall limits the velocity to a half-plane.

from libc.math cimport INFINITY, copysign, fabs, sqrt

from zeronav_async._agents.flat_vectors cimport (
    Vector, along, capped, length_of, moved, rightwards, scaled,
)

cdef enum:
    MOST_WALLS = 6
    MOST_LIMITS = 16

cdef struct Limit:  # A velocity must have at least `least` along the unit vector `normal`.
    Vector normal
    double least


cdef inline double shortfall(const Limit* limit, Vector velocity) noexcept nogil:
    return limit.least - along(limit.normal, velocity)


cdef inline Limit limit_from(
    Vector towards, Vector own, Vector other, double apart, double haste, double share
) noexcept nogil:
    """Taking its `share` of the least change that keeps two discs `apart` for 1 / `haste` seconds."""
    cdef Vector closing = moved(own, other, -1), normal
    cdef Vector off_centre = moved(closing, towards, -haste)
    cdef double squared = along(towards, towards), behind = along(off_centre, towards)
    cdef double length = along(off_centre, off_centre), root, tip, flank
    # The nearest way out of the cone is over its round tip or over a flank. Which cannot be
    # predicted, so both are weighted by 0 or 1.
    tip = (squared <= apart * apart) | ((behind < 0) & (behind * behind > apart * apart * length))
    flank = 1 - tip
    root = sqrt(tip * length + flank * (squared - apart * apart))
    if length > 1e-24 or flank:
        normal = Vector(-towards.z, towards.x)
        # Adding 0 turns -0 into 0, so that dead ahead always means the same flank.
        normal = scaled(normal, copysign(root, rightwards(towards, off_centre) + 0.0))
        normal = moved(scaled(moved(normal, towards, -apart), flank), off_centre, tip)
        normal = scaled(normal, 1 / (tip * root + flank * squared))
    else:
        normal = scaled(Vector(towards.z, -towards.x), 1 / sqrt(squared))
    cdef double change = (apart + along(towards, normal)) * haste - along(closing, normal)
    return Limit(normal, along(own, normal) + share * change)


cdef inline bint best_on_border(
    const Limit* limits, int index, double speed, Vector wish, bint is_heading, Vector* best
) noexcept nogil:
    """Of one limit, within those before it. Returns False if they leave nothing of it."""
    cdef Vector foot = scaled(limits[index].normal, limits[index].least)
    cdef Vector way = Vector(-limits[index].normal.z, limits[index].normal.x)
    cdef double high = speed * speed - limits[index].least * limits[index].least, low, rate, lack
    cdef int other
    if high < 0:
        return False
    high = sqrt(high)
    low = -high
    for other in range(index):
        rate, lack = along(limits[other].normal, way), shortfall(limits + other, foot)
        if fabs(rate) < 1e-9:
            if lack > 1e-9:
                return False
        else:  # Each bounds one end. The other end is given an infinity, which spares a branch.
            low = max(low, min(lack / rate, copysign(INFINITY, rate)))
            high = min(high, max(lack / rate, copysign(INFINITY, rate)))
    if low > high:
        return False
    rate = along(wish, way)
    best[0] = moved(foot, way, (high if rate > 0 else low) if is_heading else min(max(rate, low), high))
    return True


cdef inline int best_within(
    const Limit* limits, int count, double speed, Vector wish, bint is_heading, Vector* best
) noexcept nogil:
    """The nearest to a wish, or the furthest along a heading. Returns how many limits it keeps."""
    cdef int index
    best[0] = scaled(wish, speed) if is_heading else capped(wish, speed)
    for index in range(count):
        if shortfall(limits + index, best[0]) > 0:
            if not best_on_border(limits, index, speed, wish, is_heading, best):
                return index
    return count


cdef inline Vector best_velocity(
    const Limit* limits, int walls, int count, double speed, Vector wish
) noexcept nogil:
    """Walls come first and always hold. If not all the rest can, the worst is broken least."""
    cdef Limit evened[MOST_LIMITS]
    cdef Vector best, trial, between
    cdef double worst = 0, length
    cdef int index, other, made
    for index in range(max(best_within(limits, count, speed, wish, False, &best), walls), count):
        if shortfall(limits + index, best) <= worst:
            continue
        for made in range(walls):
            evened[made] = limits[made]
        made = walls
        for other in range(walls, index):  # Where that one is broken no more than this.
            between = moved(limits[other].normal, limits[index].normal, -1)
            length = length_of(between)
            if length > 1e-9:
                evened[made].normal = scaled(between, 1 / length)
                evened[made].least = (limits[other].least - limits[index].least) / length
                made += 1
        if best_within(evened, made, speed, limits[index].normal, True, &trial) == made:
            best = trial
        worst = shortfall(limits + index, best)
    return best
