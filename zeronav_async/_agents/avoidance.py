"""Local avoidance: chooses each agent's velocity for the next frame by ORCA. See `orca.pxd`.

`begin` puts the agents in `queues` by how soon a neighbour could touch them, and `step` refreshes
as many as the frame allows. An agent whose preferred velocity breaks no ORCA line stays unsteered,
and keeps exactly to its path. Nothing here is a guarantee: `movement` tests every move itself.
"""

import cython
from cython.cimports.libc.math import INFINITY, cos, sin, sqrt
from cython.cimports.libcpp.algorithm import sort
from cython.cimports.zeronav_async._agents.agent_data import (
    MAX_NEIGHBOURS,
    RESTING,
    WALKING,
    right_of_way_of,
    surface_of,
)
from cython.cimports.zeronav_async._agents.agent_pool import AgentPool, agent_at, prefetched
from cython.cimports.zeronav_async._agents.avoidance import URGENCIES
from cython.cimports.zeronav_async._agents.orca import (
    MAX_WALLS,
    OrcaLine,
    linear_program3,
    orca_line,
    violation,
)
from cython.cimports.zeronav_async._agents.path_following import (
    next_corner,
    remaining_of,
    speed_after,
)
from cython.cimports.zeronav_async._agents.proximity_grid import Neighbour, ProximityGrid
from cython.cimports.zeronav_async._agents.right_of_way import (
    is_pushed,
    push_through,
    resting_velocity,
    yielding_speed,
)
from cython.cimports.zeronav_async._agents.vectors import (
    VectorXZ,
    add_scaled,
    dot,
    length_of,
    offset_xz,
    scaled,
)
from cython.cimports.zeronav_async._geometry.shapes import distance
from cython.cimports.zeronav_async._geometry.solids import Wall

# It looks so many seconds ahead at full speed, at rest, and for walls. A long look stalls a queue.
TIME_HORIZON = cython.declare(cython.double, 1)
STANDING_HORIZON = cython.declare(cython.double, 0.25)
WALL_HORIZON = cython.declare(cython.double, 0.2)
PARTING = cython.declare(cython.double, 0.2)  # Agents that overlap part in so many seconds.
FORESIGHT = cython.declare(cython.double, 0.25)  # It plans with the speed that it has by then.
KEEP_RIGHT = cython.declare(cython.double, 0.3)  # A turn of so many radians breaks symmetry.
SQUEEZE = cython.declare(cython.double, 0.82)  # Right of way scales two radii by this.
SAME_SPOT = cython.declare(cython.double, 1e-18)  # It is the square of a distance.
GOLDEN_ANGLE = cython.declare(cython.double, 2.4)  # Its multiples spread evenly round a circle.
MAX_REFRESH_PERIOD = cython.declare(cython.double, 0.5)
URGENCY_STEP = cython.declare(cython.double, 1 / 60.0)


@cython.final
@cython.cclass
class LocalAvoidance:
    def __cinit__(self):
        self.queues.resize(URGENCIES)

    def __init__(self, pool: AgentPool):
        self.pool, self.grid, self.urgency = pool, ProximityGrid(pool), URGENCIES

    def begin(self):
        """Call it once a frame, when all have moved."""
        pool = self.pool
        for urgency in range(URGENCIES):
            self.queues[urgency].clear()
        self.urgency, self.done, self.refreshed = URGENCIES, 0, 0
        for place in range(pool.order.size()):
            agent = agent_at(pool, pool.order[place])
            is_stirred = agent.jam.has_home or agent.is_steered
            if agent.avoids and (agent.mode == WALKING or (agent.mode == RESTING and is_stirred)):
                urgency = urgency_of(agent.due - pool.time)
                self.queues[urgency].push_back(agent.index)
                self.urgency = min(self.urgency, urgency)
        if self.urgency < URGENCIES:
            self.grid.rebuild()

    def step(self, work: cython.Py_ssize_t) -> int:
        while self.urgency < URGENCIES:
            if self.done == self.queues[self.urgency].size():
                self.urgency, self.done = self.urgency + 1, 0
            elif work <= 0:
                return -1
            else:
                queue = cython.address(self.queues[self.urgency])
                agent = prefetched(self.pool, queue, self.done)
                self.done += 1
                self.refreshed += 1
                work -= self.refresh(agent) if agent.mode in (RESTING, WALKING) else 1
        return max(work, 0)

    def refresh(self, agent):
        """Return the work done."""
        surface, now = surface_of(agent), self.pool.time
        work_before = self.grid.work_done + surface.work_done
        horizon = max(TIME_HORIZON, 2 * self.pool.last_dt)
        self.grid.find(agent, 4 * agent.radius + agent.max_speed * horizon)
        self.note_neighbours(agent)
        if agent.mode == WALKING:
            self.steer(agent)
        else:
            agent.new_velocity = resting_velocity(agent, now, self.pool.last_dt)
            agent.is_steered = agent.jam.has_home
            if is_pushed(agent, now):
                push_through(self.pool, agent, agent.jam.push)
        return 15 + 5 * self.grid.count + self.grid.work_done + surface.work_done - work_before

    def steer(self, agent):
        now, ahead = self.pool.time, max(FORESIGHT, self.pool.last_dt)
        corner, remaining = next_corner(agent), max(remaining_of(agent), 0)
        speed = speed_after(agent, ahead, remaining)
        speed = min(speed, remaining / self.pool.last_dt) if agent.path.ends_journey else speed
        at = agent.stand.at
        preferred = scaled(offset_xz(at, corner), speed / max(distance(at, corner), 1e-9))
        is_yielding: cython.bint = is_pushed(agent, now) and length_of(agent.jam.push) > 0
        if is_yielding:
            preferred = scaled(agent.jam.push, yielding_speed(agent))
        agent.preferred_velocity = preferred
        if right_of_way_of(agent, now) < INFINITY:
            push_through(self.pool, agent, preferred)
        agent.is_steered = self.add_agent_lines(agent, remaining) or is_yielding
        if not agent.is_steered:
            return 0
        if not is_yielding:
            turn = KEEP_RIGHT * min(remaining / (8 * agent.radius + 1e-9), 1)
            right = VectorXZ(-preferred.z, preferred.x)
            preferred = add_scaled(scaled(preferred, cos(turn)), right, sin(turn))
        speed = min(agent.max_speed, agent.speed + agent.acceleration * ahead)
        walls = self.add_wall_lines(agent, speed)
        lines, count = self.lines + MAX_WALLS - walls, walls + self.line_count
        agent.new_velocity = linear_program3(lines, walls, count, speed, preferred)
        return 0

    def note_neighbours(self, agent):
        """Its next refresh is due when the nearest could be touching it."""
        wait = MAX_REFRESH_PERIOD
        is_late: cython.bint = self.pool.time - agent.refreshed_at > 1.5 * self.pool.last_dt
        agent.is_blind = False
        agent.neighbour_count, agent.refreshed_at = self.grid.count, self.pool.time
        for place in range(self.grid.count):
            other = self.grid.found[place]
            gap = sqrt(self.grid.squares[place]) - agent.radius - other.radius
            agent.neighbours[place], agent.gaps[place] = other.index, gap
            if is_late and gap < 2 * (agent.radius + other.radius):
                self.introduce(agent, agent_at(self.pool, other.index), gap)
        if self.grid.count:
            wait = min(max(agent.gaps[0], 0) / (2 * agent.max_speed + 1e-9), wait)
        agent.due = self.pool.time + wait
        agent.refreshed_from, agent.safe_distance = agent.stand.at, INFINITY
        if self.grid.count == MAX_NEIGHBOURS:
            # Any that it does not know is further off than its last, and has the other half.
            agent.safe_distance = max(agent.gaps[MAX_NEIGHBOURS - 1], agent.radius / 2) / 2
        return 0

    def introduce(self, agent, other, gap):
        """Tell a neighbour whose own turn may be frames away. It forgets the furthest it knows."""
        slot: cython.int = other.neighbour_count
        most = 0.0
        for place in range(other.neighbour_count):
            if other.neighbours[place] == agent.index:
                return 0
        for place in range(MAX_NEIGHBOURS if slot == MAX_NEIGHBOURS else 0):
            known = agent_at(self.pool, other.neighbours[place])
            metres = distance(known.stand.at, other.stand.at)
            if metres >= most:
                slot, most = place, metres
        if most:  # The one that it forgets bounds it like any other that it does not know.
            gone = distance(other.refreshed_from, other.stand.at)
            other.safe_distance = min(other.safe_distance, gone + max(most / 2 - other.radius, 0))
        if slot < MAX_NEIGHBOURS:
            other.neighbours[slot], other.gaps[slot] = agent.index, gap
            other.neighbour_count = max(other.neighbour_count, slot + 1)
        return 0

    def add_agent_lines(self, agent, remaining):
        """Return whether its preferred velocity breaks one of them."""
        right_of_way, dt = right_of_way_of(agent, self.pool.time), self.pool.last_dt
        preferred = agent.preferred_velocity
        speed_fraction = min(agent.speed / (agent.max_speed + 1e-9), 1)
        horizon = STANDING_HORIZON + (TIME_HORIZON - STANDING_HORIZON) * speed_fraction
        if agent.path.ends_journey:  # What lies past its goal is no danger.
            horizon = min(horizon, max(remaining / (length_of(preferred) + 1e-9), PARTING))
        # Tables stand in for branches, which a processor could not predict.
        inverses = cython.declare(cython.double[2], [1 / max(PARTING, dt), 1 / max(horizon, dt)])
        squeezes = cython.declare(cython.double[2], [1, SQUEEZE])
        places = cython.declare(cython.int[MAX_NEIGHBOURS])
        count: cython.int = 0
        for place in range(self.grid.count):
            other = self.grid.found[place]
            towards = VectorXZ(other.x - agent.stand.at.x, other.z - agent.stand.at.z)
            is_passed: cython.bint = other.is_movable & (right_of_way < INFINITY)
            is_passed |= is_behind(other, towards, preferred)
            places[count] = place
            count += (not is_passed) | (self.grid.squares[place] < SAME_SPOT)
        lines, worst = self.lines + MAX_WALLS, 0.0
        for index in range(count):
            place = places[index]
            other = self.grid.found[place]
            towards = VectorXZ(other.x - agent.stand.at.x, other.z - agent.stand.at.z)
            if self.grid.squares[place] < SAME_SPOT:  # Any way apart will do.
                angle = GOLDEN_ANGLE * (agent.index + other.index)
                length = 1e-6 if agent.index < other.index else -1e-6
                towards = scaled(VectorXZ(cos(angle), sin(angle)), length)
            gives_way: cython.bint = other.is_reciprocal & (right_of_way < other.right_of_way)
            lines[index] = orca_line(
                towards,
                VectorXZ(agent.desired.x, agent.desired.z),
                VectorXZ(other.velocity_x, other.velocity_z),
                (agent.radius + other.radius) * squeezes[gives_way],
                inverses[agent.gaps[place] > 0],
                1 - 0.5 * other.is_reciprocal,
            )
            worst = max(worst, violation(lines + index, preferred))
        self.line_count = count
        return worst > 1e-6

    def add_wall_lines(self, agent, speed):
        """Put them just before the agents' lines, and return how many there are."""
        surface = surface_of(agent)
        horizon = max(WALL_HORIZON, self.pool.last_dt)
        clearance = min(agent.radius, surface.clearance)
        # Its goal may be nearer to a wall than that.
        clearance = min(clearance, max(remaining_of(agent) - clearance, 0))
        surface.find_walls(cython.address(agent.stand), clearance + speed * horizon)
        sort(surface.walls.begin(), surface.walls.end(), is_nearer)
        walls, count = surface.walls.data(), 0
        for index in range(surface.walls.size()):
            wall = walls[index]
            is_hidden: cython.bint = count == MAX_WALLS
            for kept in range(count):
                facing = wall.away_x * walls[kept].away_x + wall.away_z * walls[kept].away_z
                is_hidden |= wall.gap * facing > walls[kept].gap - 1e-6
            if not is_hidden:
                walls[count], count = wall, count + 1
                away = VectorXZ(wall.away_x, wall.away_z)
                offset = min(clearance - wall.gap, 0) / horizon
                self.lines[MAX_WALLS - count] = OrcaLine(away, offset)
        return count


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def is_behind(
    other: cython.pointer[Neighbour], towards: VectorXZ, preferred: VectorXZ
) -> cython.bint:
    """One that follows in the same direction is left to take care, as in any queue."""
    back = -dot(towards, preferred)
    return (
        other.is_reciprocal
        & (back > 0)
        & (back * back > 0.01 * dot(towards, towards) * dot(preferred, preferred))
        & (dot(VectorXZ(other.preferred_x, other.preferred_z), preferred) > 0)
    )


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def urgency_of(seconds_left: cython.double) -> cython.int:
    """The longest overdue get 0. The steps grow with the delay, so that nobody starves."""
    steps = seconds_left / URGENCY_STEP
    if steps < -8:
        steps = -8 - sqrt(-8 - steps)
    return cython.cast(cython.int, min(max(steps + URGENCIES // 2, 0), URGENCIES - 1))


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def is_nearer(a: Wall, b: Wall) -> cython.bint:
    return a.gap < b.gap
