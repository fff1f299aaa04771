"""Moves every agent for one frame, by an Euler step along its path or at its avoiding velocity.

All state is in `AgentData`. Each move is a raycast over the walkable surface, and slides along what
it hits, so no agent leaves the ground or passes a closed door. It is also bent so that it brings
the agent no nearer to a known neighbour than `MIN_SEPARATION` times their two radii.
"""

import cython
from cython.cimports.libc.math import INFINITY, fabs
from cython.cimports.zeronav_async._agents.agent_data import (
    CROSSING,
    HELD,
    LOST,
    REACHED,
    RESTING,
    STUCK,
    WALKING,
    surface_of,
)
from cython.cimports.zeronav_async._agents.agent_pool import AgentPool, agent_at, prefetched
from cython.cimports.zeronav_async._agents.path_following import (
    go_to_point,
    next_corner,
    rejoin_path,
    remaining_of,
    sees,
    speed_after,
)
from cython.cimports.zeronav_async._agents.vectors import (
    VectorXZ,
    add_scaled,
    clamped,
    dot,
    length_of,
    offset_xz,
    scaled,
)
from cython.cimports.zeronav_async._geometry.planar import distance_xz
from cython.cimports.zeronav_async._geometry.shapes import Point, distance, lerp

MIN_SEPARATION = cython.declare(cython.double, 0.8)
# Periods and times are in seconds.
LOOK_PERIOD = cython.declare(cython.double, 0.1)
LOST_REPORT_PERIOD = cython.declare(cython.double, 1)
CHECK_PERIOD = cython.declare(cython.double, 0.5)
SLOW = cython.declare(cython.double, 0.15)  # Below this part of its speed, it claims right of way.
INSISTENCE = cython.declare(cython.double, 1.5)  # A claim that is not used lasts so long.
CHECKS_BEFORE_FORCE = cython.declare(cython.int, 4)
GIVE_UP_AFTER = cython.declare(cython.double, 30)
DRIVEN_REACH = cython.declare(cython.double, 0.3)  # A host's physics hits no point exactly.


@cython.final
@cython.cclass
class AgentMover:
    def __init__(self, pool: AgentPool):
        self.pool = pool

    def move(self, dt: cython.double):
        pool = self.pool
        self.dt = pool.last_dt = dt
        pool.time += dt
        active: cython.int = 0
        for place in range(pool.order.size() if pool.has_driven else 0):
            if agent_at(pool, pool.order[place]).is_driven:
                self.sync_with_host(agent_at(pool, pool.order[place]))
        for place in range(pool.order.size()):
            agent = prefetched(pool, cython.address(pool.order), place)
            self.top_speed = max(self.top_speed, agent.max_speed)
            self.move_agent(agent)
            # One that is held counts, or its first frame afterwards would last the whole wait.
            active += agent.mode != RESTING or agent.speed > 0 or agent.jam.has_home
        pool.active = active

    def move_agent(self, agent):
        """A driven agent makes the same move, but only to learn its desired velocity."""
        start, is_done = agent.stand, False
        if agent.mode == WALKING:
            is_done = self.walk(agent)
        elif agent.mode == CROSSING:
            is_done = self.traverse_link(agent)
        elif agent.mode == RESTING and agent.is_steered:
            speed = min(agent.max_speed, agent.speed + agent.acceleration * self.dt)
            self.move_along_surface(agent, scaled(clamped(agent.new_velocity, speed), self.dt), 0)
            agent.speed = distance(start.at, agent.stand.at) / self.dt
        else:
            agent.speed = 0
        has_arrived: cython.bint = is_done and agent.mode == WALKING and agent.path.ends_journey
        end = start.at if has_arrived else agent.stand.at
        agent.desired = rate_between(start.at, end, self.dt)
        if agent.is_driven:
            agent.stand = start
        else:
            agent.velocity = agent.desired
        if is_done:
            self.pool.report(agent, REACHED)  # If this fails, the agent tries again next frame.
            agent.mode, agent.is_steered = HELD if agent.mode == CROSSING else RESTING, False
            agent.has_gathered = agent.mode == RESTING and agent.path.ends_journey
        return 0

    def sync_with_host(self, agent):
        """Move a driven agent's place on the ground to where the host has put it."""
        at = agent.host_position
        agent.velocity, agent.last_position = rate_between(agent.last_position, at, self.dt), at
        stand, surface = cython.address(agent.stand), surface_of(agent)
        if agent.mode in (CROSSING, HELD):
            stand.at, stand.stamp = at, -1
        elif not surface.walk(stand, at) or fabs(stand.at.y - at.y) > 2 * agent.headroom:
            # It may have gone round a corner, or be leaning on a wall. Else it is somewhere else.
            before = stand[0]
            stand.at, stand.stamp = at, -1
            if not surface.snap(stand) and distance_xz(before.at, at) < 2 * agent.radius + 1:
                stand[0] = before
        # The host's physics may know of things in the way that the graph does not.
        made = length_of(VectorXZ(agent.velocity.x, agent.velocity.z))
        wanted = length_of(VectorXZ(agent.desired.x, agent.desired.z))
        agent.jam.was_hindered |= made < SLOW * wanted
        agent.path.is_off_path = True
        return 0

    def walk(self, agent):
        """Return whether it has come to the end of its leg."""
        if agent.path.is_off_path:
            self.check_sight(agent)
        if self.has_reached(agent):
            return True
        if agent.avoids and (agent.is_blind or self.is_past_safe_distance(agent)):
            return False
        remaining = remaining_of(agent)
        agent.speed = speed_after(agent, self.dt, remaining)
        if agent.is_steered:
            start, corner = agent.stand.at, next_corner(agent)
            velocity = clamped(agent.new_velocity, min(agent.speed, remaining / self.dt))
            climb = (corner.y - start.y) * min(agent.speed * self.dt / distance(start, corner), 1)
            self.move_along_surface(agent, scaled(velocity, self.dt), climb)
            agent.speed = min(agent.speed, distance(start, agent.stand.at) / self.dt)
        else:
            self.walk_path(agent, min(agent.speed * self.dt, remaining))
        if self.pool.time >= agent.jam.check_at:
            self.watch_progress(agent)
            if agent.jam.slow_checks and self.meets_gathering(agent):
                return True
        return not agent.is_driven and self.has_reached(agent)

    def is_past_safe_distance(self, agent):
        """Where avoidance falls behind, it stands rather than walk into somebody unknown."""
        if self.pool.time - agent.refreshed_at < 1.5 * self.dt:
            return False
        gone = distance_xz(agent.stand.at, agent.refreshed_from)
        return gone + agent.speed * self.dt > agent.safe_distance

    def has_reached(self, agent):
        path = cython.address(agent.path)
        while distance(agent.stand.at, next_corner(agent)) < 1e-9 and (
            path.has_detour or path.next + 1 < path.count
        ):
            go_to_point(path, path.next + (not path.has_detour))
        slack = 1e-9
        if path.is_off_path and not path.ends_journey:
            slack = max(agent.radius, DRIVEN_REACH)
        elif agent.is_driven:
            slack = max(DRIVEN_REACH / 10 - agent.stop_distance, 1e-7)
        return remaining_of(agent) <= slack

    def check_sight(self, agent):
        path, now = cython.address(agent.path), self.pool.time
        if agent.is_driven and distance_xz(agent.stand.at, next_corner(agent)) < max(
            DRIVEN_REACH, agent.speed * self.dt
        ):
            path.look_at = now
        if now >= path.look_at:
            # The periods differ, or a crowd would all look in the same frame.
            path.look_at = now + LOOK_PERIOD * (0.75 + agent.serial % 8 / 16.0)
            if not rejoin_path(agent) and now >= path.report_lost_at:
                path.report_lost_at = now + LOST_REPORT_PERIOD
                self.pool.report(agent, LOST)
        return 0

    def walk_path(self, agent, stride):
        """What is left over at one point goes towards the next."""
        path, surface = cython.address(agent.path), surface_of(agent)
        origin = agent.stand
        while stride > 1e-12:
            start, corner = agent.stand.at, next_corner(agent)
            metres = distance(start, corner)
            target = corner if metres <= stride else lerp(start, corner, stride / metres)
            move = offset_xz(start, target)
            if self.resolve_collisions(agent, cython.address(move)) or not surface.walk(
                cython.address(agent.stand), target
            ):
                at = agent.stand.at
                self.move_along_surface(agent, offset_xz(at, target), target.y - at.y)
                agent.speed = min(agent.speed, distance(start, agent.stand.at) / self.dt)
                return 0
            if metres > stride or (
                agent.is_driven and not self.may_cut_corner(agent, origin, stride - metres)
            ):
                return 0
            stride, path.is_off_path = stride - metres, False
            if not path.has_detour and path.next + 1 == path.count:
                agent.stand.at.y = corner.y  # The ground's own height may differ by a hair.
                return 0
            go_to_point(path, path.next + (not path.has_detour))
        return 0

    def may_cut_corner(self, agent, origin, stride):
        """The host moves an agent in a straight line, from `origin` to `stride` past its corner."""
        index: cython.int = agent.path.next + (not agent.path.has_detour)
        if index == agent.path.count:
            return False
        corner, onward = next_corner(agent), agent.path.points[index]
        target = lerp(corner, onward, min(stride / max(distance(corner, onward), 1e-12), 1))
        surface = surface_of(agent)
        return (
            surface.walk(cython.address(origin), target)
            and fabs(origin.at.y - target.y) < agent.headroom / 2
        )

    def move_along_surface(self, agent, move, climb):
        """Move off the path, and slide along whatever is in the way."""
        surface, stand = surface_of(agent), cython.address(agent.stand)
        agent.path.is_off_path = agent.jam.was_hindered = True
        for _ in range(3):
            self.resolve_collisions(agent, cython.address(move))
            target = Point(stand.at.x + move.x, stand.at.y + climb, stand.at.z + move.z)
            if surface.walk(stand, target):
                return 0
            away = VectorXZ(surface.hit.normal.x, surface.hit.normal.z)
            move = offset_xz(stand.at, target)
            move, climb = add_scaled(move, away, -1.0001 * dot(move, away)), 0
        return 0

    def resolve_collisions(self, agent, move):
        """Bend a move that would come too near a neighbour. Return whether it had to.

        Agents move one after another, so this holds whatever avoidance made of the frame.
        """
        if not agent.avoids:
            return False
        age = self.pool.time - agent.refreshed_at
        reach, is_bent = (agent.max_speed + self.top_speed) * age, False
        for turn in range(3):
            is_clear = True
            for place in range(agent.neighbour_count):
                if agent.gaps[place] > reach:
                    continue
                other = agent_at(self.pool, agent.neighbours[place])
                towards = offset_xz(agent.stand.at, other.stand.at)
                closing = dot(move[0], towards)
                least = MIN_SEPARATION * (agent.radius + other.radius)
                if closing <= 1e-14 or other.mode not in (RESTING, WALKING):
                    continue
                # A driven one has yet to make its move, and is left half of the room.
                movers = 2.0 if other.is_driven else 1.0
                t = min(closing / dot(move[0], move[0]), movers)
                nearest = add_scaled(towards, move[0], -t)
                rise = fabs(other.stand.at.y - agent.stand.at.y)
                is_level: cython.bint = rise < min(agent.headroom, other.headroom)
                if dot(nearest, nearest) < least * least and is_level:
                    apart = length_of(towards)
                    excess = closing / apart - max(apart - least * (1 + 1e-6), 0) / movers
                    bent = add_scaled(move[0], towards, -excess / apart)
                    move[0] = bent if turn < 2 else VectorXZ(0, 0)
                    is_clear, is_bent = False, True
            if is_clear:
                break
        return is_bent

    def watch_progress(self, agent):
        """One that is held up claims right of way, and at last it gives up."""
        jam, now = cython.address(agent.jam), self.pool.time
        remaining = remaining_of(agent)
        wanted = min(SLOW * min(agent.max_speed, agent.acceleration) * CHECK_PERIOD, remaining / 2)
        is_slow: cython.bint = jam.was_hindered and jam.remaining - remaining < wanted
        jam.slow_checks = jam.slow_checks + 1 if is_slow else 0
        jam.is_forcing |= jam.slow_checks >= CHECKS_BEFORE_FORCE
        if is_slow:
            jam.right_of_way = min(jam.right_of_way, now + agent.serial % 1000 * 1e-9)
            jam.insisted_at = now
        elif now > jam.insisted_at + INSISTENCE:
            jam.right_of_way, jam.is_forcing = INFINITY, False
        if (
            not jam.was_hindered
            or now < jam.pushed_until + CHECK_PERIOD  # It is waiting its turn.
            or not agent.max_speed
            or distance(jam.anchor, agent.stand.at) > 4 * agent.radius + 0.5
        ):
            jam.anchor, jam.anchored_at = agent.stand.at, now
        elif now > jam.anchored_at + GIVE_UP_AFTER:
            self.pool.report(agent, STUCK)
        if (
            is_slow
            and now >= agent.path.report_lost_at
            and not sees(agent, next_corner(agent), 2 * agent.radius + 1)
        ):
            agent.path.report_lost_at = now + LOST_REPORT_PERIOD
            self.pool.report(agent, LOST)
        jam.check_at, jam.remaining = now + CHECK_PERIOD, remaining
        jam.was_hindered = False
        return 0

    def meets_gathering(self, agent):
        """Return whether it has come up against those who arrived before it at the same goal."""
        for place in range(agent.neighbour_count if agent.path.ends_journey else 0):
            other = agent_at(self.pool, agent.neighbours[place])
            both = agent.radius + other.radius
            if (
                other.mode == RESTING
                and other.has_gathered
                and distance(other.goal, agent.goal) < MIN_SEPARATION * both
                and distance(other.stand.at, agent.stand.at) < 1.5 * both
                and remaining_of(agent) < distance(other.stand.at, other.goal) + 2 * both
            ):
                return True
        return False

    def traverse_link(self, agent):
        """Return whether it is across."""
        animation, stand = cython.address(agent.animation), cython.address(agent.stand)
        stride = agent.max_speed * self.dt
        agent.speed, stand.stamp = agent.max_speed, -1
        if agent.is_driven:
            left = distance(stand.at, animation.end)
            if (
                distance_xz(stand.at, animation.end) <= DRIVEN_REACH
                and fabs(stand.at.y - animation.end.y) < agent.headroom / 2
            ):
                return True
            stand.at = lerp(stand.at, animation.end, min(stride / left, 1))
            return False
        length = distance(animation.start, animation.end)
        animation.t = min(animation.t + stride / length, 1) if length > 0 else 1
        stand.at = lerp(animation.start, animation.end, animation.t)
        stand.at.y += 4 * animation.arc * animation.t * (1 - animation.t)
        return animation.t == 1


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def rate_between(start: Point, end: Point, dt: cython.double) -> Point:
    return Point((end.x - start.x) / dt, (end.y - start.y) / dt, (end.z - start.z) / dt)
