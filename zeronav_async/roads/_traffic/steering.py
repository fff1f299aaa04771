"""What a driver asks every frame: where the lane is, and where it leads."""

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from ... import _checks
from ..._errors import ArgumentError, NotReady
from ..._geometry.points import Spot, Vec3, spot_within, vec3
from ..._search.results import PathResult, Route, marks_of
from .._results import Ahead, Nearest, OnTurn
from .lane_graph import HISTORY, LaneGraph, LaneRef, TurnRef, lane_ids_of

MAX_METRES = 1e6
FURTHEST = 1e12
OVERSHOOT = 2.0
"""On a lane that a route takes twice, a driver so far past the goal is still at the goal."""

Choose = Callable[[list[str]], str]


class SteeringStart(NamedTuple):
    lane: LaneRef
    distance: float
    turn: TurnRef | None = None
    """The start is on this turn, which follows the lane."""
    inside: Vec3 | None = None
    """The start is at this point, in a junction but on no turn."""
    state: int = 0
    """That of the rules on the lane."""


class RouteCursor:
    """Keeps a walk along the lanes to a route, for as long as it is on it."""

    def __init__(self, lanes: LaneGraph, route: object) -> None:
        self._lanes = lanes
        if isinstance(route, PathResult) and route.route is not None:
            route = route.route
        self.ids = route.lanes if isinstance(route, Route) else lane_ids_of(route, "route")
        self._marks = marks_of(route) if isinstance(route, Route) else ()
        self.goal = Vec3(*route.points[-1].tolist()) if isinstance(route, Route) else None
        self._place: int | None = None

    @property
    def takes_no_lane(self) -> bool:
        """That is so between two points of one junction."""
        return self.goal is not None and not self._marks

    def arrive(self, lane: LaneRef, distance: float) -> None:
        side = _side_of(lane.id)
        if self._place is not None and self._is_on(side, self._place + 1):
            self._place += 1
            return
        places = [
            at for at, id in enumerate(self.ids) if id.startswith(side) and self._is_on(side, at)
        ]
        self._place = places[0] if places else None
        if self._marks and self._place == 0 and places[-1] == len(self.ids) - 1 >= len(places):
            start, end = self._marks[0], self._marks[-1]
            if distance < min(end + OVERSHOOT, (start + end) / 2, start) - 1e-9:
                self._place = next(at for count, at in enumerate(places) if at != count)

    def lane_for(self, lane: LaneRef, distance: float) -> tuple[LaneRef, float]:
        """The lane that the route takes at that distance, and where on it the route ends."""
        if self._place is None:
            return lane, math.inf
        side = _side_of(lane.id)
        while (
            self._is_on(side, self._place + 1)
            and self.ids[self._place + 1] != self.ids[self._place]
            and self._mark(self._place + 1) <= distance
        ):
            self._place += 1
        is_last = bool(self._marks) and self._place == len(self.ids) - 1
        lane = self._lanes.find(self.ids[self._place]) or lane
        return lane, self._marks[-1] if is_last else math.inf

    def next_lane(self) -> LaneRef | None:
        """A plain list of lanes may be a loop."""
        if self._place is None:
            return None
        return self._lanes.find(self.ids[(self._place + 1) % len(self.ids)])

    def _is_on(self, side: str, place: int) -> bool:
        return place < len(self.ids) and _side_of(self.ids[place]) == side

    def _mark(self, place: int) -> float:
        return self._marks[place] if self._marks else 0.0


def _side_of(lane: str) -> str:
    """What the ids of an edge's lanes share that run one way, as "e7:+"."""
    return lane.rstrip("0123456789")


class Steering:
    def __init__(self, lanes: LaneGraph) -> None:
        self._builder, self._lanes = lanes.builder, lanes

    def nearest(self, point: Spot, heading: object, reach: float, lanes: object) -> Nearest | None:
        built = self._builder.built
        axes = (0.0, 0.0, 0.0) if heading is None else vec3(heading, "heading")
        length = math.hypot(*axes) or 1.0
        allowed = None if lanes is None else self._lanes.masks(lane_ids_of(lanes, "lanes"), {})
        locator = self._lanes.locator(allowed)
        if not locator.find(point, reach, [axis / length for axis in axes]):
            return None
        edge, lane, row = locator.place
        ribbon = built.ribbon(edge)
        distance, position, direction = ribbon.place_on(lane, row)
        number, travelled = locator.turn
        return Nearest(
            ribbon.id,
            *locator.s_and_offset(),
            locator.is_on_surface,
            locator.gap,
            ribbon.lane_ids[lane],
            distance,
            Vec3(*position),
            Vec3(*direction),
            None if number < 0 else OnTurn(built.generation, locator.junction, number, travelled),
            None if locator.junction < 0 else Vec3(*locator.point),
        )

    def look_ahead(self, start: Any, metres: object, route: object, choose: Choose | None) -> Ahead:
        metres = _checks.non_negative(metres, "metres")
        if choose is not None:
            _checks.function(choose, "choose")
        cursor = RouteCursor(self._lanes, () if route is None else route)
        lane, distance, turn, inside, state = self._start(start, cursor)
        if distance + metres > MAX_METRES:
            raise ArgumentError(f"metres and the start's distance may add up to {MAX_METRES:g}")
        cursor.arrive(lane, distance)
        if cursor.goal is not None and cursor.takes_no_lane:
            return _straight(inside or lane.at(distance)[0], cursor.goal, metres, lane, distance)
        if inside is not None and distance == 0:
            entry = lane.at(0)[0]
            if metres < math.dist(inside, entry):
                return _straight(inside, entry, metres, lane, 0.0)
            metres -= math.dist(inside, entry)
        elif inside is not None and cursor.goal and cursor.lane_for(lane, distance)[1] < math.inf:
            return _straight(inside, cursor.goal, metres, lane, distance)
        return self._go_on(lane, distance + metres, turn, state, cursor, choose)

    def _go_on(
        self,
        lane: LaneRef,
        distance: float,
        turn: TurnRef | None,
        state: int,
        cursor: RouteCursor,
        choose: Choose | None,
    ) -> Ahead:
        built = self._builder.built
        while True:
            if turn is None:
                lane, end = cursor.lane_for(lane, distance)
                if cursor.goal is not None and lane.length - 1e-6 <= end < distance:
                    beyond = distance - lane.length  # The goal may lie in the junction.
                    return _straight(lane.at(end)[0], cursor.goal, beyond, lane, lane.length)
                if distance <= lane.length or end < math.inf:
                    distance = min(distance, end, lane.length)
                    return _ahead(*lane.at(distance), lane, distance, (built.generation, state))
                turn = self._choose(lane, state, cursor, choose)
                if self._builder.built is not built:
                    raise ArgumentError("choose must not run a build of the network")
                if turn is None:
                    return _ahead(*lane.at(distance), lane, lane.length, (built.generation, state))
            travelled = distance - lane.length
            if travelled < turn.length:
                ahead = _ahead(
                    *turn.junction.on_turn(turn.number, travelled),
                    lane,
                    distance,
                    (built.generation, state),
                )
                ahead._turn = OnTurn(built.generation, turn.junction.slot, turn.number, travelled)
                return ahead
            state = max(turn.state, 0) & HISTORY
            lane, distance, turn = turn.target, travelled - turn.length, None
            cursor.arrive(lane, 0.0)

    def _start(self, start: Any, cursor: RouteCursor) -> SteeringStart:
        lanes = self._lanes
        if (position := lanes.position(start, "start")) is not None:
            return SteeringStart(lanes.lane(position.lane, "start"), position.distance)
        if isinstance(start, Ahead) and (lane := lanes.find(start.lane)) and start._is_on_lanes:
            state = start._state[1] if start._state[0] == self._builder.built.generation else 0
            return SteeringStart(
                lane, start.distance, self._turn_of(start._turn, state), None, state
            )
        near = start
        if not isinstance(near, Nearest):
            point = checked_spot(start, "start")
            near = self.nearest(point, None, math.inf, cursor.ids or None)
            near = near or self.nearest(point, None, math.inf, None)
            if near is None:
                raise NotReady("the network has no lanes; add edges, and run the job of `build()`")
        lane, turn = lanes.lane(near.lane, "the lane of start"), self._turn_of(near._turn)
        if turn is None or near._turn is None:
            return SteeringStart(lane, near.lane_distance, inside=near._inside)
        distance = turn.source.length + near._turn.distance
        return SteeringStart(turn.source, distance, turn if near.lane_distance == 0 else None)

    def _turn_of(self, place: OnTurn | None, state: int = 0) -> TurnRef | None:
        built = self._builder.built
        if place is None or place.generation != built.generation:
            return None
        return self._lanes.turn(built.junction(place.node), place.number, state)

    def _choose(
        self, lane: LaneRef, state: int, cursor: RouteCursor, choose: Choose | None
    ) -> TurnRef | None:
        turns = self._lanes.turns_from(lane, state)
        if (wanted := cursor.next_lane()) is not None:
            beside = [turn for turn in turns if turn.target.runs_beside(wanted)]
            if beside:
                return min(beside, key=lambda turn: abs(turn.target.rank - wanted.rank))
        if len(turns) < 2:
            return turns[0] if turns else None
        if choose is not None:
            ids = [turn.target.id for turn in turns]
            chosen = choose(list(ids))
            if not isinstance(chosen, str) or chosen not in ids:
                raise ArgumentError(f"choose must return one of {ids}, not {_checks.shown(chosen)}")
            return turns[ids.index(chosen)]
        heading = lane.at(math.inf)[1]

        def swerve(turn: TurnRef) -> tuple[int, float, int]:
            angle = math.dist(heading.xz, turn.target.at(0)[1].xz)
            return turn.state & ~HISTORY, round(angle, 6), abs(turn.target.rank - lane.rank)

        return min(turns, key=swerve)


def checked_spot(value: object, name: str) -> Spot:
    return spot_within(value, name, FURTHEST)


def _ahead(
    position: Sequence[float],
    direction: Sequence[float],
    lane: LaneRef,
    distance: float,
    state: tuple[int, int] = (-1, 0),
) -> Ahead:
    ahead = Ahead(*position)
    ahead._state = state
    ahead.direction, ahead.lane, ahead.distance = Vec3(*direction), lane.id, distance
    return ahead


def _straight(start: Vec3, end: Vec3, metres: float, lane: LaneRef, distance: float) -> Ahead:
    """Go straight across a junction, to or from an end of a lane."""
    length = math.dist(start, end)
    if length < 1e-9:
        return _ahead(end, lane.at(distance)[1], lane, distance)
    direction = [(b - a) / length for a, b in zip(start, end, strict=True)]
    point = [a + step * min(metres, length) for a, step in zip(start, direction, strict=True)]
    ahead = _ahead(point, direction, lane, distance)
    ahead._is_on_lanes = False
    return ahead
