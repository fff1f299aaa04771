"""One call of `look_ahead`: a drive along lanes and turns, kept to a route while it is on one.

Its state is a lane and a distance, which runs on past the lane's end while it is on the turn after
that. It takes up a route's next lane at that lane's mark. The point that it reports is then moved
back towards the old lane, just as the route's own points are, so it glides across.
"""

import cython
from cython.cimports.libc.math import INFINITY, rint
from cython.cimports.libc.string import memcpy
from cython.cimports.zeronav_async._geometry.planar import distance_xz
from cython.cimports.zeronav_async._geometry.scalars import clamp, smoothstep
from cython.cimports.zeronav_async._geometry.shapes import Point, distance, lerp, point_of, xyz
from cython.cimports.zeronav_async._geometry.vectors import normalized, subtract
from cython.cimports.zeronav_async.roads._rules import ENTERED
from cython.cimports.zeronav_async.roads._shape.junction import (
    Junction,
    state_after_turn,
    turns_from,
)
from cython.cimports.zeronav_async.roads._shape.ribbon import Ribbon, lane_distance, lane_point
from cython.cimports.zeronav_async.roads._table import item_in
from cython.cimports.zeronav_async.roads._traffic.driving import Pose
from cython.cimports.zeronav_async.roads._traffic.marks import (
    ARRIVING,
    BLENDING,
    CHANGE_LENGTH,
    SHIFTING,
    Mark,
    RouteEnding,
    moved,
)

from ... import _checks
from ..._errors import ArgumentError
from ..._geometry.points import Vec3
from ..._search.results import Route, marks_of
from .._results import Ahead

OVERSHOOT = cython.declare(cython.double, 2)
"""On a lane that a route takes twice, a driver so far past the goal is still at the goal."""
new_tuple = cython.declare(object, tuple.__new__)


@cython.final
@cython.cclass
class Drive:
    def follow(self, itinerary, route):
        self.route = itinerary
        if not isinstance(route, Route):
            return 0
        self.packed, self.has_goal = marks_of(route), True
        size = cython.sizeof(RouteEnding) + itinerary.lanes.size() * cython.sizeof(Mark)
        if cython.cast(cython.size_t, len(self.packed)) != size:
            self.ending.goal = point_of(route.points[len(route.points) - 1].tolist())
            return 0
        data = cython.cast(cython.p_char, self.packed)
        memcpy(cython.address(self.ending), data, cython.sizeof(RouteEnding))
        self.marks = cython.cast(cython.pointer[Mark], data + cython.sizeof(RouteEnding))
        return 0

    def ahead(self, metres):
        if self.has_goal and self.marks == cython.NULL:  # Both ends lie in one junction.
            here = self.inside if self.is_inside else self.pose_on_lane(self.distance).position
            return self.straight(here, self.ending.goal, metres)
        self.arrive()
        self.join_route()
        if self.is_inside and self.distance == 0:
            entry = self.pose_on_lane(0)
            self.glide(cython.address(entry))
            if metres < distance(self.inside, entry.position):
                return self.straight(self.inside, entry.position, metres)
            metres -= distance(self.inside, entry.position)
        elif self.is_inside and self.is_on_last_lane():
            return self.straight(self.inside, self.ending.goal, metres)
        self.distance += metres
        return self.go_on()

    def go_on(self):
        while True:
            self.keep_to_route()
            length = length_of(self.ribbon, self.lane)
            if self.junction is None:
                end = self.ending.distance if self.is_on_last_lane() else INFINITY
                if length - 1e-6 <= end < self.distance:  # The goal may lie in the junction.
                    beyond, self.distance = self.distance - length, length
                    return self.straight(self.pose_on_lane(end).position, self.ending.goal, beyond)
                if self.distance <= length or end < INFINITY or self.choose_turn() < 0:
                    self.distance = min(self.distance, end, length)
                    return self.reached(self.pose_on_lane(self.distance))
            turn = self.junction.turns.data() + self.turn
            if self.distance - length < turn.length:
                return self.reached(pose_on_turn(self.junction, self.turn, self.distance - length))
            # Without a route there is no destination, so only the history of the turns binds it.
            state = state_after_turn(self.junction, self.rules, self.turn, self.state)
            self.state, self.distance = (
                max(state, 0) & ~ENTERED,
                self.distance - length - turn.length,
            )
            self.ribbon = cython.cast(Ribbon, item_in(self.meshes, turn.to_edge))
            self.lane, self.junction = turn.to_lane, None
            if self.place >= 0 and self.is_beside(self.place + 1):
                self.place += 1
            else:
                along, self.distance = self.distance, 0
                self.arrive()
                self.distance = along
            if self.place >= 0:
                self.move_over(self.route.lanes[self.place].lane, 0)

    def is_beside(self, place):
        """Whether that lane of the route runs beside its own."""
        if not 0 <= place < cython.cast(cython.Py_ssize_t, self.route.lanes.size()):
            return False
        key = self.route.lanes.data() + place
        return key.slot == self.ribbon.slot and key.is_back == (self.lane >= self.ribbon.lanes[0])

    def is_change(self, place):
        if not (self.is_beside(place) and self.is_beside(place - 1)):
            return False
        if self.marks != cython.NULL:
            return self.marks[place].kind != ARRIVING
        return self.route.lanes[place].lane != self.route.lanes[place - 1].lane

    def is_on_last_lane(self):
        last: cython.Py_ssize_t = self.route.lanes.size() - 1
        return self.marks != cython.NULL and self.place == last >= 0

    def arrive(self):
        """Find the route's first lane beside its own, or its last if the drive has come round."""
        count: cython.Py_ssize_t = self.route.lanes.size()
        self.place = 0
        while self.place < count and not self.is_beside(self.place):
            self.place += 1
        if self.place == count:
            self.place = -1
        elif self.marks != cython.NULL and self.place == 0 and self.is_beside(count - 1):
            start, end = self.marks[0].distance, self.ending.distance
            again: cython.Py_ssize_t = 1
            while self.is_change(again):
                again += 1
            while again < count and not self.is_beside(again):
                again += 1
            if (
                again < count
                and self.distance < min(end + OVERSHOOT, (start + end) / 2, start) - 1e-9
            ):
                self.place = again

    def move_over(self, lane, row):
        """On a bend, lanes side by side have come different distances."""
        if lane >= 0 and lane != self.lane:
            self.distance -= lane_distance(self.ribbon, self.lane, row)
            self.distance += lane_distance(self.ribbon, lane, row)
            self.lane = lane

    def join_route(self):
        """Move over to the lane that the route has beside the start."""
        row = row_of(self.ribbon, self.lane, self.distance)
        while self.is_change(self.place + 1) and self.row_of_mark(self.place + 1) <= row + 1e-9:
            self.place += 1
        if self.place >= 0 and self.junction is None:
            self.move_over(self.route.lanes[self.place].lane, row)

    def keep_to_route(self):
        """Make the changes of lane that it has passed."""
        while self.junction is None and self.is_change(self.place + 1):
            row = self.row_of_mark(self.place + 1)
            if self.distance < lane_distance(self.ribbon, self.lane, row):
                return
            self.place += 1
            self.move_over(self.route.lanes[self.place].lane, row)

    def row_of_mark(self, place):
        lane = self.route.lanes[place].lane
        if self.marks == cython.NULL or lane < 0:
            return 0
        return row_of(self.ribbon, lane, self.marks[place].distance)

    def choose_turn(self):
        """Set out on a turn and return its number, or -1 if none leads on."""
        is_back: cython.bint = self.lane >= self.ribbon.lanes[0]
        junction = cython.cast(Junction, item_in(self.meshes, self.ribbon.mouths[not is_back].node))
        turns = turns_from(junction, self.ribbon.slot, is_back, rank_of(self.ribbon, self.lane))
        best: cython.int = -1
        if self.place >= 0:  # A plain list of lanes may be a loop.
            wanted = self.route.lanes[(self.place + 1) % self.route.lanes.size()]
            for number in range(turns[0], turns[1] if wanted.lane >= 0 else 0):
                turn = junction.turns.data() + number
                if (
                    turn.to_edge == wanted.slot
                    and junction.arms[turn.to_arm].is_last_end == wanted.is_back
                    and state_after_turn(junction, self.rules, number, self.state) >= 0
                    and (
                        best < 0
                        or abs(turn.to_lane - wanted.lane)
                        < abs(junction.turns[best].to_lane - wanted.lane)
                    )
                ):
                    best = number
        if best < 0:
            numbers = []
            for number in range(turns[0], turns[1]):
                if state_after_turn(junction, self.rules, number, self.state) >= 0:
                    numbers.append(number)
            if not numbers:
                return -1
            is_asked: cython.bint = self.choose is not None and len(numbers) > 1
            best = self.ask(junction, numbers) if is_asked else self.straightest(junction, numbers)
        self.junction, self.turn = junction, best
        return best

    def ask(self, junction, numbers):
        ids = []
        for number in numbers:
            turn = junction.turns.data() + cython.cast(cython.int, number)
            ids.append(
                cython.cast(Ribbon, item_in(self.meshes, turn.to_edge)).lane_ids[turn.to_lane]
            )
        chosen = self.choose(list(ids))
        if self.builder.built is not self.built:
            raise ArgumentError("choose must not run a build of the network")
        if not isinstance(chosen, str) or chosen not in ids:
            raise ArgumentError(f"choose must return one of {ids}, not {_checks.shown(chosen)}")
        return numbers[ids.index(chosen)]

    def straightest(self, junction, numbers):
        """Through traffic keeps to open edges. Of lanes side by side, it takes the nearest."""
        heading, least = self.ribbon.lane_direction(self.lane, self.ribbon.rows - 1), INFINITY
        best: cython.int = -1
        number: cython.int
        for number in numbers:
            turn = junction.turns.data() + number
            onward = cython.cast(Ribbon, item_in(self.meshes, turn.to_edge))
            swerve = rint(1e6 * distance_xz(heading, onward.lane_direction(turn.to_lane, 0)))
            swerve += 1e7 * (state_after_turn(junction, self.rules, number, self.state) & ENTERED)
            swerve += abs(rank_of(onward, turn.to_lane) - rank_of(self.ribbon, self.lane)) / 100.0
            if best < 0 or swerve < least:
                best, least = number, swerve
        return best

    def pose_on_lane(self, distance):
        row = row_of(self.ribbon, self.lane, distance)
        direction = self.ribbon.lane_direction(self.lane, row)
        return Pose(lane_point(self.ribbon, self.lane, row), direction)

    def lane_before(self):
        """Return the lane by which a plain list of lanes comes to this edge."""
        first, count = self.place, cython.cast(cython.Py_ssize_t, self.route.lanes.size())
        while self.is_change(first):
            first -= 1
        before = self.route.lanes[(first + count - 1) % count]
        is_back: cython.bint = self.lane >= self.ribbon.lanes[0]
        if before.lane >= 0 and before.slot != self.ribbon.slot:
            ribbon = cython.cast(Ribbon, item_in(self.meshes, before.slot))
            if ribbon.mouths[not before.is_back].node == self.ribbon.mouths[is_back].node:
                rank = min(rank_of(ribbon, before.lane), self.ribbon.lanes[is_back] - 1)
                return rank + is_back * self.ribbon.lanes[0]
        return self.route.lanes[first].lane

    def glide(self, pose):
        """Move a pose aside by what is left of each change of lane round it."""
        if self.place < 0:
            return
        row = row_of(self.ribbon, self.lane, self.distance)
        if self.marks == cython.NULL:
            length = min(length_of(self.ribbon, self.lane), CHANGE_LENGTH)
            if self.distance < length:
                gap = gap_at(self.ribbon, self.lane_before(), self.lane, row)
                ease(pose, gap, self.distance, length, 1)
            return
        own = self.marks + self.place
        station = own.station + self.distance - own.distance
        if own.kind == BLENDING and self.is_change(self.place) and station < own.end:
            gap = gap_at(self.ribbon, self.route.lanes[self.place - 1].lane, self.lane, row)
            ease(pose, gap, station - own.start, own.end - own.start, 1)
        first: cython.Py_ssize_t = self.place
        while first > 1 and self.marks[first - 1].station > station - CHANGE_LENGTH:
            first -= 1
        for place in range(max(first, 1), self.route.lanes.size()):
            mark, key = self.marks + place, self.route.lanes.data() + place
            if mark.station > station + CHANGE_LENGTH:
                break
            if mark.kind == SHIFTING and key.lane >= 0 and key.slot == (key - 1).slot:
                ribbon = cython.cast(Ribbon, item_in(self.meshes, key.slot))
                row = row_of(ribbon, key.lane, mark.distance)
                gap = gap_at(ribbon, (key - 1).lane, key.lane, row)
                is_made: cython.bint = cython.cast(cython.Py_ssize_t, place) <= self.place
                ease(pose, gap, station - mark.start, mark.end - mark.start, is_made)

    def reached(self, pose):
        self.glide(cython.address(pose))
        node: cython.int = -1 if self.junction is None else self.junction.slot
        return ahead_at(self, pose, (self.generation, self.state, node, self.turn))

    def straight(self, start, end, metres):
        """Go straight across a junction, to or from an end of a lane."""
        length = distance(start, end)
        if length < 1e-9:
            pose = Pose(end, self.pose_on_lane(self.distance).direction)
            return ahead_at(self, pose, (self.generation, 0, -1, 0))
        direction = normalized(subtract(end, start))
        pose = Pose(moved(start, direction, min(metres, length)), direction)
        return ahead_at(self, pose, None)


def vec3_of(point):
    return new_tuple(Vec3, xyz(point))


@cython.cfunc
def ahead_at(drive: Drive, pose: Pose, place: object) -> object:
    ahead = new_tuple(Ahead, xyz(pose.position))
    ahead.__dict__ = {
        "direction": vec3_of(pose.direction),
        "lane": (drive.ribbon.names or drive.ribbon.lane_ids)[drive.lane],
        "distance": drive.distance,
        "_place": place,
    }
    return ahead


@cython.cfunc
@cython.exceptval(check=False)
def ease(
    pose: cython.pointer[Pose],
    gap: Point,
    done: cython.double,
    length: cython.double,
    is_on_new_lane: cython.bint,
) -> cython.void:
    """`gap` leads from the new lane to the old, and `done` is so much of the change's `length`."""
    if length > 0:
        t = clamp(done / length, 0, 1)
        pose.position = moved(pose.position, gap, is_on_new_lane - smoothstep(t))
        pose.direction = normalized(moved(pose.direction, gap, -6 * t * (1 - t) / length))


@cython.cfunc
@cython.exceptval(check=False)
def gap_at(ribbon: Ribbon, old: cython.int, new: cython.int, row: cython.double) -> Point:
    if not 0 <= old < ribbon.lanes[0] + ribbon.lanes[1]:
        return Point(0, 0, 0)
    return subtract(lane_point(ribbon, old, row), lane_point(ribbon, new, row))


@cython.cfunc
@cython.exceptval(check=False)
def pose_on_turn(junction: Junction, number: cython.int, metres: cython.double) -> Pose:
    turn = junction.turns.data() + number
    at = junction.points.data() + turn.first_point
    while at + 1 < junction.points.data() + turn.last_point and metres > distance(at[0], at[1]):
        metres, at = metres - distance(at[0], at[1]), at + 1
    t = clamp(metres / max(distance(at[0], at[1]), 1e-12), 0, 1)
    return Pose(lerp(at[0], at[1], t), normalized(subtract(at[1], at[0])))


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def length_of(ribbon: Ribbon, lane: cython.int) -> cython.double:
    return lane_distance(ribbon, lane, ribbon.rows - 1)


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def row_of(ribbon: Ribbon, lane: cython.int, along: cython.double) -> cython.double:
    return ribbon.row_by_distance(lane, clamp(along, 0, length_of(ribbon, lane)))


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def rank_of(ribbon: Ribbon, lane: cython.int) -> cython.int:
    return lane - ribbon.lanes[0] if lane >= ribbon.lanes[0] else lane
