"""What a driver asks every frame: where the lane is, and where it leads."""

import math
from collections.abc import Callable, Sequence
from typing import Any

from ... import _checks
from ..._errors import ArgumentError, NotReady
from ..._geometry.points import Spot, Vec3, spot, vec3
from ..._search.results import Route
from .._build.builder import Builder
from .._results import Ahead, Nearest, OnTurn
from .lane_graph import LaneGraph, Turn, Way, lane_ids_of
from .locator import Locator

MAX_METRES = 1e6
BEHIND_THE_START = 2.0
"""A driver so far behind where a route begins is still at its beginning, not at its end."""
FURTHEST = 1e12

Choose = Callable[[list[str]], str]


class Steering:
    def __init__(self, builder: Builder, lanes: LaneGraph) -> None:
        self._builder, self._lanes = builder, lanes

    def nearest(self, point: Spot, heading: object, reach: float, lanes: object) -> Nearest | None:
        built = self._builder.built
        way = (0.0, 0.0, 0.0) if heading is None else vec3(heading, "heading")
        length = math.hypot(*way) or 1.0
        locator = Locator(self._builder.index, built.parts, self._allowed(lanes))
        if not locator.find(point, reach, [part / length for part in way]):
            return None
        edge, lane, row = locator.place
        ribbon = built.ribbon(edge)
        distance, position, direction = ribbon.place_on(lane, row)
        number, along = locator.turn
        return Nearest(
            ribbon.id,
            *locator.station(),
            locator.is_on_surface,
            locator.gap,
            ribbon.lane_ids[lane],
            distance,
            Vec3(*position),
            Vec3(*direction),
            None if number < 0 else OnTurn(built.generation, locator.junction, number, along),
        )

    def look_ahead(self, start: Any, metres: object, route: object, choose: Choose | None) -> Ahead:
        metres = _checks.non_negative(metres, "metres")
        if choose is not None:
            _checks.function(choose, "choose")
        guide = _Guide(self._lanes, () if route is None else route)
        way, distance, turn = self._start(start, guide)
        if distance + metres > MAX_METRES:
            raise ArgumentError(f"metres and the start's distance may add up to {MAX_METRES:g}")
        guide.arrive(way, distance)
        distance += metres
        built = self._builder.built
        while True:
            if turn is None:
                way, end = guide.lane_for(way, distance)
                if distance <= way.length or end < math.inf:
                    distance = min(distance, end, way.length)
                    return _ahead(*way.at(distance), way, distance)
                turn = self._choose(way, guide, choose)
                if self._builder.built is not built:
                    raise ArgumentError("choose must not run a build of the network")
                if turn is None:
                    return _ahead(*way.at(distance), way, way.length)
            if distance - way.length < turn.length:
                return _ahead(
                    *turn.junction.on_turn(turn.number, distance - way.length), way, distance
                )
            distance -= way.length + turn.length
            way, turn = turn.target, None
            guide.arrive(way, 0.0)

    def _allowed(self, lanes: object) -> dict[int, int] | None:
        """A lane that a build has removed is left out, so that an old route can still be used."""
        if lanes is None:
            return None
        allowed: dict[int, int] = {}
        for id in lane_ids_of(lanes, "lanes"):
            if (way := self._lanes.find(id)) is not None:
                allowed[way.ribbon.slot] = allowed.get(way.ribbon.slot, 0) | 1 << way.number
        return allowed

    def _start(self, start: Any, guide: "_Guide") -> tuple[Way, float, Turn | None]:
        """A lane and a distance, and the turn after it where that is under way."""
        lanes, built = self._lanes, self._builder.built
        if (position := lanes.position(start, "start")) is not None:
            return lanes.way(position.lane, "start"), position.distance, None
        near = start
        if not isinstance(near, Nearest):
            point = checked_spot(start, "start")
            near = self.nearest(point, None, math.inf, guide.ids or None)
            near = near or self.nearest(point, None, math.inf, None)
            if near is None:
                raise NotReady("the network has no lanes; add edges, and run the job of `build()`")
        way = lanes.way(near.lane, "the lane of start")
        if near._turn is None or near._turn.generation != built.generation:
            return way, near.lane_distance, None
        turn = lanes.turn(built.junction(near._turn.node), near._turn.number)
        distance = turn.source.length + near._turn.distance
        return turn.source, distance, turn if near.lane_distance == 0 else None

    def _choose(self, way: Way, guide: "_Guide", choose: Choose | None) -> Turn | None:
        turns = self._lanes.turns_from(way)
        if len(turns) < 2:
            return turns[0] if turns else None
        if (wanted := guide.next_lane()) is not None:
            beside = [turn for turn in turns if turn.target.runs_beside(wanted)]
            if beside:
                return min(beside, key=lambda turn: abs(turn.target.rank - wanted.rank))
        if choose is not None:
            ids = [turn.target.id for turn in turns]
            chosen = choose(list(ids))
            if not isinstance(chosen, str) or chosen not in ids:
                raise ArgumentError(f"choose must return one of {ids}, not {_checks.shown(chosen)}")
            return turns[ids.index(chosen)]
        heading = way.at(math.inf)[1]

        def swerve(turn: Turn) -> tuple[float, int]:
            angle = math.dist(heading.xz, turn.target.at(0)[1].xz)
            return round(angle, 6), abs(turn.target.rank - way.rank)

        return min(turns, key=swerve)


class _Guide:
    """Keeps a walk along the lanes to a route, for as long as it is on it."""

    def __init__(self, lanes: LaneGraph, route: object) -> None:
        self._lanes = lanes
        self.ids = route.lanes if isinstance(route, Route) else lane_ids_of(route, "route")
        self._marks: Sequence[float] = route._marks if isinstance(route, Route) else ()
        self._place: int | None = None

    def arrive(self, way: Way, distance: float) -> None:
        side = way.id.rstrip("0123456789")
        if self._place is not None and self._is_on(side, self._place + 1):
            self._place += 1
        else:
            places = [
                at
                for at, id in enumerate(self.ids)
                if id.startswith(side) and self._is_on(side, at)
            ]
            starts = (at for at in places if distance >= self._mark(at) - BEHIND_THE_START)
            self._place = next(starts, places[0] if places else None)

    def lane_for(self, way: Way, distance: float) -> tuple[Way, float]:
        """The lane that the route takes at that distance, and where on it the route ends."""
        if self._place is None:
            return way, math.inf
        side = way.id.rstrip("0123456789")
        while (
            self._is_on(side, self._place + 1)
            and self.ids[self._place + 1] != self.ids[self._place]
            and self._mark(self._place + 1) <= distance
        ):
            self._place += 1
        is_last = bool(self._marks) and self._place == len(self.ids) - 1
        way = self._lanes.find(self.ids[self._place]) or way
        return way, self._marks[-1] if is_last else math.inf

    def next_lane(self) -> Way | None:
        """A plain list of lanes may be a loop."""
        if self._place is None:
            return None
        return self._lanes.find(self.ids[(self._place + 1) % len(self.ids)])

    def _is_on(self, side: str, place: int) -> bool:
        return place < len(self.ids) and self.ids[place].rstrip("0123456789") == side

    def _mark(self, place: int) -> float:
        return self._marks[place] if self._marks else 0.0


def checked_spot(value: object, name: str) -> Spot:
    point = spot(value, name)
    if max(abs(part or 0) for part in point) > FURTHEST:
        raise ArgumentError(f"each coordinate of {name} must be within ±{FURTHEST:g}")
    return point


def _ahead(
    position: Sequence[float], direction: Sequence[float], way: Way, distance: float
) -> Ahead:
    ahead = Ahead(*position)
    ahead.direction, ahead.lane, ahead.distance = Vec3(*direction), way.id, distance
    return ahead
