"""Taking turns where two cannot pass, after priority inheritance (Okumura and others, "Priority
Inheritance with Backtracking for Iterative Multi-agent Path Finding", 2019).

ORCA needs room beside. So near a narrow place an agent compares its course with its neighbours'.
Where two run against each other through one, the loser waits short of the winner's course,
or escapes from that if it is on it. One that escapes has the winner's rank, so those in its own way
escape too. Whoever has waited longest wins in the end, so nobody starves. All that this sets is how
far an agent may walk, and its side trips. It is no guarantee: `movement` tests every move itself.
"""

import cython
from cython.cimports.libc.math import INFINITY, sqrt
from cython.cimports.zeronav_async._agents.agent_data import (
    ESCAPING,
    JAMMED,
    NOBODY,
    NOTHING,
    RETURNING,
    SETTLING,
    WALKING,
    AgentData,
    end_trip,
    is_afoot,
    is_travelling,
    makes_way_for,
    surface_of,
)
from cython.cimports.zeronav_async._agents.agent_pool import AgentPool, agent_at, is_chasing
from cython.cimports.zeronav_async._agents.clearance import Passage, passage_at, room_of
from cython.cimports.zeronav_async._agents.courses import (
    Course,
    extend,
    foot_on_course,
    heading_of,
    length_along,
    point_along,
    trace_course,
)
from cython.cimports.zeronav_async._agents.gathering import has_gathered_with
from cython.cimports.zeronav_async._agents.path_following import next_corner, remaining_of
from cython.cimports.zeronav_async._agents.proximity_grid import ProximityGrid
from cython.cimports.zeronav_async._agents.side_trips import (
    SideTrips,
    half_width,
    keeps_to_cells,
    priority_of,
    since_of,
)
from cython.cimports.zeronav_async._agents.traffic import MAX_SAMPLES, Meeting
from cython.cimports.zeronav_async._agents.vectors import VectorXZ, dot, length_of, offset_xz
from cython.cimports.zeronav_async._geometry.planar import distance_xz
from cython.cimports.zeronav_async._geometry.shapes import Point, distance

# These are in seconds.
PERIOD = cython.declare(cython.double, 0.1)
TURN = cython.declare(cython.double, 3)  # Others may follow the winner for so long.
PATIENCE = cython.declare(cython.double, 1.5)  # Then it has one who is also waiting make way.
FORGETTING = cython.declare(cython.double, 6)  # So long after its last wait, it loses its rank.
LANE_PERIOD = cython.declare(cython.double, 0.6)
HOMING = cython.declare(cython.double, 10)
DOOR_TIME = cython.declare(cython.double, 2.5)  # Each takes so long for its own width at a jam.
# These are in widths of the body.
HORIZON = cython.declare(cython.double, 14)
NEAR = cython.declare(cython.double, 4.5)
JAM_HORIZON = cython.declare(cython.double, 30)
LEAST_JAM = cython.declare(cython.int, 6)
MOST_STANDING = 64


@cython.final
@cython.cclass
class Traffic:
    def __init__(self, pool: AgentPool, grid: ProximityGrid):
        self.pool, self.grid, self.trips = pool, grid, SideTrips(pool)

    def take_turn(self, agent):
        """Its neighbours must have just been noted."""
        turn, now = cython.address(agent.turn), self.pool.time
        if turn.trip:
            self.watch_trip(agent)
        if agent.is_cell_locked and agent.mode == WALKING:
            self.unblock(agent)
        rival = turn.rival
        turn.due, turn.free_run, turn.is_in_file = now + PERIOD, INFINITY, False
        turn.rival = self.blocker = NOBODY
        if agent.mode != WALKING or agent.is_parting:
            return 0
        if agent.jam.slow_checks and now >= agent.jam.report_at and not turn.trip:
            self.report_jam(agent)
        if half_width(agent) > 0 and agent.neighbour_count and self.nears_narrow_place(agent):
            self.choose_lane(agent)
            self.meet_all(agent, rival)
        elif agent.neighbour_count and not agent.is_cell_locked:
            turn.due = now + PERIOD * (1.5 + agent.index % 8 / 8.0)
        return self.note_waiting(agent)

    def nears_narrow_place(self, agent):
        width = 2 * half_width(agent)
        if room_of(agent, self.pool.time) > (NEAR - 1) * width:
            return False
        trace_course(agent, HORIZON * width, cython.address(self.own))
        for sample in range(MAX_SAMPLES):
            self.narrow[sample] = 0
        index: cython.int = 1
        for sample in range(cython.cast(cython.int, 2 * NEAR) + 1 if self.own.count > 1 else 0):
            at = point_along(cython.address(self.own), sample * width / 2, cython.address(index))
            if self.is_narrow(agent, at, sample):
                agent.turn.is_in_file = sample < 2
                return True
        return False

    def is_narrow(self, agent, at, sample):
        """The answer is kept, unless `sample` is negative."""
        if sample >= 0 and self.narrow[sample]:
            return self.narrow[sample] == 2
        is_narrow: cython.bint = (
            passage_at(surface_of(agent), at, room_for_two(agent)).width < INFINITY
        )
        if sample >= 0:
            self.narrow[sample] = 1 + is_narrow
        return is_narrow

    def choose_lane(self, agent):
        """Tell others of its course, and now and then look for one with less coming against it."""
        course, now, spacing = cython.address(self.own), self.pool.time, half_width(agent)
        if agent.turn.trip == ESCAPING or not (keeps_to_cells(agent) and is_travelling(agent)):
            return 0
        if agent.turn.held_since < now:
            self.trips.note(agent, agent.stand.at, VectorXZ(0, 0), PERIOD)
        index: cython.int = 1
        against: cython.double = 0
        before, pitch = agent.stand.at, agent.lattice.pitch
        cells: cython.int = int(length_along(course) / pitch)
        for cell in range(1, cells + 1):
            at = point_along(course, cell * pitch, cython.address(index))
            sample: cython.int = int(cell * pitch / spacing)
            if self.is_narrow(agent, at, sample if sample < MAX_SAMPLES else -1):
                against += self.trips.cost_against(agent, before, at)
                self.trips.note(agent, at, heading_of(course, index), PERIOD)
            before = at
        if against > 2 * pitch and now >= agent.goal.lanes_due:
            agent.goal.lanes_due = now + LANE_PERIOD
            if self.trips.change_lanes(agent, against):
                agent.turn.due = now + PERIOD
                self.nears_narrow_place(agent)
        return 0

    def meet_all(self, agent, rival):
        """Besides its neighbours it heeds those that they are waiting for, who may be far off."""
        met = cython.declare(cython.int[32])
        count: cython.int = 0
        for place in range(2 * agent.neighbour_count + 1):
            index: cython.int = rival
            if place < 2 * agent.neighbour_count:
                index = agent.neighbours[place // 2]
                index = agent_at(self.pool, index).turn.rival if place % 2 else index
            is_new: cython.bint = index != NOBODY and index != agent.index
            for earlier in range(count):
                is_new &= met[earlier] != index
            if is_new:
                met[count], count = index, count + 1
                other, trip = agent_at(self.pool, index), agent.turn.trip
                if is_afoot(other) and not other.is_parting and agent.mask & other.layers:
                    self.meet(agent, other)
                if trip != agent.turn.trip and agent.turn.trip == ESCAPING:
                    agent.turn.free_run = INFINITY  # What it has found is about its old course.
                    break
        return 0

    def meet(self, agent, other):
        apart, turn = half_width(agent) + half_width(other), cython.address(agent.turn)
        if other.mode != WALKING or not other.max_speed:
            return self.meet_standing(agent, other)
        trace_course(other, 2 * HORIZON * half_width(other), cython.address(self.theirs))
        self.grid.work_done += 20
        ours = self.meeting_of(agent, other, True)
        if ours.entry == INFINITY:
            return 0
        if ours.lane < INFINITY:
            return self.meet_in_lane(agent, other, ours)
        if agent.is_cell_locked or not (turn.is_in_file or other.turn.is_in_file):
            return 0
        ahead = metres_before(cython.address(self.own), other, apart)
        behind = metres_before(cython.address(self.theirs), agent, apart)
        if ahead < INFINITY and behind < INFINITY:  # Each is in the other's way.
            if ahead < apart / 2 and not outranks(agent, other) and makes_way_for(agent, other):
                self.trips.escape(agent, other)
            else:
                self.keep_behind(agent, other, ahead)
        elif ahead < INFINITY:
            self.keep_behind(agent, other, ahead if ours.is_on else min(ours.entry, ahead))
        elif behind == INFINITY and not ours.is_on and ours.entry < NEAR * apart:
            theirs = self.meeting_of(other, agent, False)  # Their courses cross or merge.
            is_later: cython.bint = is_less(theirs.entry, ours.entry, other, agent)
            if priority_of(agent) != priority_of(other):
                is_later = priority_of(agent) < priority_of(other)
            if is_later and other.turn.free_run > theirs.entry + apart / 2:
                turn.free_run = min(turn.free_run, ours.entry)
        return 0

    def meet_standing(self, agent, other):
        apart = half_width(agent) + half_width(other)
        ahead = metres_before(cython.address(self.own), other, apart)
        if ahead > NEAR * apart:
            return 0
        foot = foot_on_course(cython.address(self.own), other.stand.at, agent.headroom)
        index: cython.int = 1
        at = point_along(cython.address(self.own), foot.along, cython.address(index))
        if not (agent.turn.is_in_file or self.is_narrow(agent, at, -1)):
            return 0
        is_homing: cython.bint = agent.turn.trip == RETURNING and agent.side_trip.was_resting
        is_short: cython.bint = agent.path.ends_journey and remaining_of(agent) < ahead
        is_at_goal: cython.bint = agent.path.ends_journey and has_gathered_with(agent, other)
        if is_homing and ahead < apart / 2:
            end_trip(agent)
        elif not (is_homing or is_short or is_at_goal or is_chasing(self.pool, agent, other)):
            self.trips.escape(other, agent)
        if not agent.is_cell_locked:
            self.keep_behind(agent, other, ahead)
        return 0

    def meet_in_lane(self, agent, other, ours):
        apart, turn = half_width(agent) + half_width(other), cython.address(agent.turn)
        theirs = self.meeting_of(other, agent, False)
        if self.goes_first(agent, other, ours, theirs):
            if turn.is_in_file and not agent.is_cell_locked:
                self.keep_behind(
                    agent, other, metres_before(cython.address(self.own), other, apart)
                )
        elif not ours.is_on:
            if ours.entry < turn.free_run:
                turn.free_run, turn.rival = ours.entry, other.index
        elif ours.lane < NEAR * apart and not self.trips.escape(agent, other):
            turn.free_run, turn.rival = 0, other.index
            if turn.held_since < self.pool.time - PATIENCE:
                self.trips.escape(other, agent)
        return 0

    def meeting_of(self, agent, other, is_own):
        """Sample the agent's course, which is `own` or else `theirs`, against the other one."""
        course = cython.address(self.own) if is_own else cython.address(self.theirs)
        against = cython.address(self.theirs) if is_own else cython.address(self.own)
        spacing, apart = half_width(agent), half_width(agent) + half_width(other)
        meeting, entry = Meeting(INFINITY, False, INFINITY), cython.declare(cython.double, INFINITY)
        index: cython.int = 1
        sample: cython.int = 0
        while course.count > 1 and sample < MAX_SAMPLES and spacing > 0:
            along = sample * spacing
            if along > length_along(course) + spacing * 0.99:
                break
            at = point_along(course, along, cython.address(index))
            foot = foot_on_course(against, at, agent.headroom)
            self.grid.work_done += against.count
            if foot.gap >= apart:
                entry = INFINITY
                sample += max(cython.cast(cython.int, min((foot.gap - apart) / spacing, 99)), 1)
                continue
            entry = min(entry, along - spacing)
            if meeting.entry == INFINITY:
                meeting.entry, meeting.is_on = max(entry, 0), entry < 0
            is_against: cython.bint = dot(foot.heading, heading_of(course, index)) < -0.5
            if is_against and self.is_narrow(agent, at, sample if is_own else -1):
                return Meeting(max(entry, 0), entry < 0, along)
            sample += 1
        return meeting

    def goes_first(self, a, b, of_a, of_b):
        """It gives the same answer whichever of the two asks."""
        if not (makes_way_for(a, b) or makes_way_for(b, a)):
            return a.serial < b.serial
        if not (b.avoids and b.mask & a.layers):
            return False
        if priority_of(a) != priority_of(b) or a.turn.trip == ESCAPING or b.turn.trip == ESCAPING:
            return outranks(a, b)
        now = self.pool.time
        waited_a, waited_b = now - a.turn.held_since, now - b.turn.held_since
        if max(waited_a, waited_b) > 3 * TURN:
            return outranks(a, b)
        is_a_in: cython.bint = of_a.lane <= half_width(a)
        is_b_in: cython.bint = of_b.lane <= half_width(b)
        if is_a_in or is_b_in:
            return outranks(a, b) if is_a_in and is_b_in else is_a_in
        if max(waited_a, waited_b) > TURN:
            return is_less(a.turn.held_since, b.turn.held_since, a, b)
        if (a.turn.rival == NOBODY) != (b.turn.rival == NOBODY):
            return a.turn.rival == NOBODY  # So those behind the winner follow it through.
        return is_less(of_a.lane, of_b.lane, a, b)

    def keep_behind(self, agent, other, metres):
        heading = offset_xz(agent.stand.at, other.stand.at)
        away = dot(VectorXZ(other.desired.x, other.desired.z), heading) / (
            length_of(heading) + 1e-12
        )
        metres = max(metres, 0) + max(away, 0) * 2 * PERIOD
        if metres < agent.turn.free_run:
            agent.turn.free_run, self.blocker = metres, other.index

    def note_waiting(self, agent):
        """A ring of agents may each be waiting for the next, which the earliest then breaks."""
        turn, now = cython.address(agent.turn), self.pool.time
        width = 2 * half_width(agent)
        if agent.is_cell_locked and agent.step.blocker != NOBODY:
            self.blocker = agent.step.blocker
        elif turn.free_run > width:
            turn.held_since = INFINITY
            turn.since = turn.since if now < turn.held_at + FORGETTING else INFINITY
            return 0
        turn.held_since, turn.since, turn.held_at = (
            min(turn.held_since, now),
            min(turn.since, now),
            now,
        )
        patience = 2 * PERIOD if turn.trip == ESCAPING else PATIENCE
        if self.blocker != NOBODY and now > turn.held_since + patience:
            other = agent_at(self.pool, self.blocker)
            is_still: cython.bint = other.mode == WALKING and other.speed < 0.1 * other.max_speed
            if is_still and outranks(agent, other):
                self.trips.escape(other, agent)
        return 0

    def watch_trip(self, agent):
        trip, now = agent.side_trip, self.pool.time
        is_over: cython.bint = remaining_of(agent) <= agent.body.unit / 20
        is_stuck: cython.bint = agent.jam.slow_checks >= 3
        if agent.turn.trip == ESCAPING:
            if (is_over or is_stuck) and not agent.step.is_under_way:
                agent.turn.rival = trip.root
                self.trips.go_back(agent)
        elif trip.was_resting:
            if now > trip.began_at + HOMING and agent.turn.held_since < now:
                end_trip(agent)
        elif is_stuck and agent.turn.rival == NOBODY and not agent.step.is_under_way:
            self.trips.go_back(agent)
        return 0

    def unblock(self, agent):
        """Find a way for a cell-locked agent whose next cell is held, or is no step away."""
        step, now = cython.address(agent.step), self.pool.time
        if step.is_astray:
            step.is_astray = False
            return self.trips.go_back(agent)
        if step.blocker == NOBODY or step.is_under_way:
            return 0
        other, waited = agent_at(self.pool, step.blocker), now - step.blocked_since
        is_head_on: cython.bint = other.mode == WALKING and (
            distance(next_corner(other), step.end) < agent.lattice.pitch / 2
        )
        if other.step.is_under_way or (other.speed > 0 and not is_head_on):
            return 0
        is_free: cython.bint = agent.turn.trip != ESCAPING and is_travelling(agent)
        has_goal: cython.bint = has_gathered_with(agent, other) or is_chasing(
            self.pool, agent, other
        )
        if is_free and has_goal and self.trips.settle(agent):
            return 0
        if agent.turn.trip == SETTLING:
            end_trip(agent)
        yields: cython.bint = other.mode != WALKING or not outranks(agent, other)
        yields |= waited > 3 * PERIOD
        if is_free and yields and self.trips.go_round(agent, other, 4 + 4 * min(waited, TURN)):
            return 0
        if not (is_free or agent.turn.trip == ESCAPING) and other.mode != WALKING:
            end_trip(agent)  # Its place has been taken.
        elif other.mode != WALKING or (
            is_head_on and not outranks(agent, other) and not self.trips.escape(agent, other)
        ):
            self.trips.escape(other, agent)
        return 0

    def clear_way(self, agent, heading):
        """A player that the game moves has no course, so it is taken to go straight on."""
        course, width, at = cython.address(self.own), 2 * half_width(agent), agent.stand.at
        if width <= 0:
            return 0
        trace_course(agent, NEAR * width, course)
        scale = NEAR * width / length_of(heading)
        extend(
            course, Point(at.x + heading.x * scale, at.y, at.z + heading.z * scale), NEAR * width
        )
        for place in range(agent.neighbour_count):
            other = agent_at(self.pool, agent.neighbours[place])
            ahead = metres_before(course, other, half_width(agent) + half_width(other))
            if ahead > 2 * width or other.priority >= agent.priority or other.turn.trip == ESCAPING:
                continue
            if other.is_cell_locked or self.is_narrow(other, other.stand.at, -1):
                self.trips.escape_from(other, agent, course)
        return 0

    def report_jam(self, agent):
        now, width = self.pool.time, 2 * half_width(agent)
        agent.jam.report_at = now + 1 + agent.index % 8 / 8.0
        is_queue: cython.bint = agent.jam.slow_checks >= 3 and not agent.turn.is_in_file
        is_queue = is_queue and agent.neighbour_count >= LEAST_JAM - 1 and width > 0
        if (
            agent.event == NOTHING
            and not agent.jam.is_in_gathering
            and (
                self.immovable_ahead(agent)
                or (is_queue and jam_ahead(agent, cython.address(self.own)).width < INFINITY)
            )
        ):
            agent.jam.report_at += 1
            self.pool.report(agent, JAMMED)
        return 0

    def immovable_ahead(self, agent):
        heading = offset_xz(agent.stand.at, next_corner(agent))
        for place in range(agent.neighbour_count):
            other = agent_at(self.pool, agent.neighbours[place])
            is_near: cython.bint = agent.gaps[place] < 1.5 * max(agent.radius, half_width(agent))
            is_ahead: cython.bint = dot(offset_xz(agent.stand.at, other.stand.at), heading) > 0
            if is_near and is_ahead and is_immovable(self.pool, agent, other):
                return other
        return cython.NULL

    def obstruction(self, agent):
        """Return discs for a search to go round, and how many metres that is worth, or None."""
        if agent.mode != WALKING or agent.turn.trip:
            return None
        pool, first = self.pool, self.immovable_ahead(agent)
        if first:
            found, discs = [first.index], []
            for index in found:  # It grows by those that leave no gap to one in it.
                known = agent_at(pool, index)
                discs.append((known.stand.at.x, known.stand.at.y, known.stand.at.z, known.radius))
                self.grid.find(known, 2 * (known.radius + agent.radius) + first.radius)
                for place in range(self.grid.count):
                    other = agent_at(pool, self.grid.found[place].index)
                    is_new: cython.bint = len(found) < MOST_STANDING and other.index not in found
                    if is_new and is_immovable(pool, agent, other):
                        found.append(other.index)
            return discs, INFINITY
        door = jam_ahead(agent, cython.address(self.own))
        metres = distance_xz(door.middle, agent.stand.at)
        count: cython.int = 0
        for number in range(pool.order.size() if door.width < INFINITY else 0):
            other = agent_at(pool, pool.order[number])
            count += other.mode == WALKING and distance(other.stand.at, door.middle) < metres
        if count < LEAST_JAM:
            return None
        lanes = max(door.width / room_for_two(agent) * 1.5, 1)
        # They differ in patience, or all would leave for the other door at once.
        worth = count / lanes * DOOR_TIME * 2 * half_width(agent) * (0.5 + agent.serial % 8 / 8.0)
        return [(door.middle.x, door.middle.y, door.middle.z, door.width / 2)], worth


@cython.cfunc
@cython.exceptval(check=False)
def room_for_two(agent: cython.pointer[AgentData]) -> cython.double:
    if agent.is_cell_locked:
        return (agent.lattice.footprint + 0.5) * agent.lattice.pitch
    return 1.8 * agent.radius + 2 * agent.body.berth


@cython.cfunc
@cython.exceptval(check=False)
def metres_before(
    course: cython.pointer[Course], other: cython.pointer[AgentData], apart: cython.double
) -> cython.double:
    """Return how far a course runs before it touches another's body, or infinity."""
    foot = foot_on_course(course, other.stand.at, other.headroom)
    if foot.gap >= apart or foot.along < 0.05 * apart:
        return INFINITY
    return max(foot.along - sqrt(apart * apart - foot.gap * foot.gap), 0)


@cython.cfunc
@cython.exceptval(check=False)
def is_less(
    of_a: cython.double,
    of_b: cython.double,
    a: cython.pointer[AgentData],
    b: cython.pointer[AgentData],
) -> cython.bint:
    return of_a < of_b or (of_a == of_b and a.serial < b.serial)


@cython.cfunc
@cython.exceptval(check=False)
def outranks(a: cython.pointer[AgentData], b: cython.pointer[AgentData]) -> cython.bint:
    """Of two that make way for the same one, the later is making way for the earlier."""
    if priority_of(a) != priority_of(b):
        return priority_of(a) > priority_of(b)
    if since_of(a) != since_of(b):
        return since_of(a) < since_of(b)
    if a.turn.trip == ESCAPING or b.turn.trip == ESCAPING:
        if a.turn.trip != b.turn.trip:
            return a.turn.trip == ESCAPING
        if a.side_trip.began_at != b.side_trip.began_at:
            return a.side_trip.began_at > b.side_trip.began_at
    return a.serial < b.serial


@cython.cfunc
@cython.exceptval(check=False)
def is_immovable(
    pool: AgentPool, agent: cython.pointer[AgentData], other: cython.pointer[AgentData]
) -> cython.bint:
    """A body that the host moves may or may not be given its desired velocity."""
    if other.index == agent.index or is_chasing(pool, agent, other) or not is_afoot(other):
        return False
    if other.mode == WALKING and other.max_speed > 0:
        return False
    is_unmoved: cython.bint = other.is_driven and agent.jam.slow_checks >= 4
    return agent.mask & other.layers and (is_unmoved or not makes_way_for(other, agent))


@cython.cfunc
def jam_ahead(agent: cython.pointer[AgentData], course: cython.pointer[Course]) -> Passage:
    """Return the narrowest place ahead that takes only a few abreast. It may have no width."""
    width, narrowest = 2 * half_width(agent), Passage(INFINITY, agent.stand.at)
    if width <= 0:
        return narrowest
    trace_course(agent, JAM_HORIZON * width, course)
    surface, most = surface_of(agent), room_for_two(agent) + 2 * width
    index: cython.int = 1
    for sample in range(2, cython.cast(cython.int, length_along(course) / width)):
        at = point_along(course, sample * width, cython.address(index))
        passage = passage_at(surface, at, most)
        if passage.width < 0.99 * narrowest.width:
            narrowest = passage
    return narrowest
