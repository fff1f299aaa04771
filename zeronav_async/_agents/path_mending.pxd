# Moves the end of a path to a target that has moved, as Detour's path corridor does. The new end
# takes the place of every last point that it can be seen without, or else it is added after them.

from libc.math cimport INFINITY, NAN, fabs, isnan

from zeronav_async._agents.agent_data cimport AgentData, PathCursor, own_path, surface_of
from zeronav_async._agents.clearance cimport push_out
from zeronav_async._agents.path_following cimport fits_along, measure_path, remaining_on
from zeronav_async._geometry.planar cimport distance_xz
from zeronav_async._geometry.shapes cimport Point, distance
from zeronav_async._search.walkable_surface cimport SurfacePoint, WalkableSurface

cdef enum:
    MOST_POINTS_DROPPED = 4
    MOST_FLOORS_TRIED = 64

cdef enum Mending:
    NOT_MENDED  # It needs a search.
    DEFERRED  # It is not mended, but the path leads the right way for now.
    MENDED
    DRIFTED  # It is mended, but a search may find much better.


cdef inline bint floor_under(WalkableSurface surface, Point at, SurfacePoint* stand) except -1:
    """Put a point on the ground that it is on or over. A height of NaN means the highest."""
    cdef double drop = surface.headroom / 2
    cdef int count
    for count in range(1 if isnan(at.y) else MOST_FLOORS_TRIED):
        stand[0] = SurfacePoint(Point(at.x, at.y - count * drop, at.z), 0, 0, -1)
        if surface.snap(stand) and not stand.at.y > at.y + surface.headroom / 3:
            return True
        if count == 2:  # Most points that are so high are over all the ground.
            stand[0] = SurfacePoint(Point(at.x, NAN, at.z), 0, 0, -1)
            if not surface.snap(stand):
                return False
            if stand.at.y < at.y:
                return True
    return False


cdef inline void shift_progress(AgentData* agent, double metres) noexcept:
    """A change of its path is neither progress nor a setback."""
    agent.jam.remaining += metres
    agent.jam.least_remaining += metres


cdef inline double stop_short_of(const AgentData* agent, bint ends_at_target) noexcept:
    """It aims a hair inside, so that rounding cannot leave it further off than was asked."""
    cdef double within = agent.goal.within
    if agent.is_cell_locked:
        return 0
    if ends_at_target:
        return max(agent.stop_distance, within) * (1 - 1e-6)
    return max(agent.stop_distance - within, 0) * (1 - 1e-6)


cdef inline bint move_end(AgentData* agent, PathCursor* path, SurfacePoint goal) except -1:
    cdef WalkableSurface surface = surface_of(agent)
    cdef int first = path.next - 1, anchor = -2, index
    cdef SurfacePoint start
    if agent.turn.trip:  # It is not on its path, so only the points count.
        first = max(first, 0)
    for index in range(path.count - 1, max(first, path.count - 1 - MOST_POINTS_DROPPED) - 1, -1):
        start = SurfacePoint(path.points[max(index, 0)], 0, 0, -1)
        if index < path.next and not agent.turn.trip:
            start = agent.stand
        # A long new line may cross ground that the search went round.
        if index < path.count - 1 and surface.is_uneven and (
            distance(start.at, goal.at) > 3 * agent.body.unit
        ):
            break
        if index + 1 < path.capacity and fits_along(agent, start, goal.at, INFINITY):
            anchor = index
        elif index < path.count - 1:
            break
    if anchor == -2:
        return False
    if anchor < path.next and not agent.turn.trip:
        path.has_detour = False
        if anchor >= 0:
            path.points[anchor] = agent.stand.at
    path.points[anchor + 1], path.count = goal.at, anchor + 2
    path.trusted, path.next = min(path.trusted, anchor + 1), min(path.next, anchor + 1)
    measure_path(path)
    return True


cdef inline Mending mend_path(AgentData* agent, Point target) except *:
    cdef WalkableSurface surface = surface_of(agent)
    cdef PathCursor* path = own_path(agent)
    cdef double before = remaining_on(agent, path), unit = agent.body.unit
    cdef double drift = distance_xz(target, agent.goal.searched)
    cdef double left = before if path.ends_journey else distance_xz(agent.stand.at, target)
    cdef bint is_small_move = distance_xz(target, agent.goal.at) < 2 * unit
    cdef SurfacePoint goal
    if isnan(target.y) and is_small_move and not surface.climbs:
        goal = SurfacePoint(agent.goal.at, 0, 0, -1)  # It stays on the floor that it was on.
        if surface.walk(&goal, Point(target.x, goal.at.y, target.z)):
            target.y = goal.at.y
    if not path.ends_journey or path.ends_at_cut or agent.is_cell_locked or not (
        floor_under(surface, target, &goal)
        and (push_out(surface, &goal, agent.body.goal_gap) or not agent.body.is_wide)
        and move_end(agent, path, goal)
    ):
        return DEFERRED if drift < left / 4 else NOT_MENDED
    if path.next + 1 == path.count and is_small_move and not surface.is_uneven:
        agent.goal.searched, drift = target, 0  # No search can better a straight line.
    agent.goal.at, path.stop_short = goal.at, stop_short_of(agent, True)
    left = remaining_on(agent, path)
    shift_progress(agent, left - before)
    return MENDED if drift < max(left / 4, 2 * unit) else DRIFTED
