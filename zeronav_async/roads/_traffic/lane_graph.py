"""The lanes of the last build, by their ids."""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple, cast

from ... import _checks
from ..._errors import ArgumentError, NotReady, UnknownNameError
from ..._geometry.points import Points, Spot, Vec3
from ..._scheduling.blocking import run_inline
from ..._scheduling.work import WorkBudget
from ..._search.query import Place
from .._build.builder import RoadBuilder
from .._records import checked_id, id_order
from .._results import Lane, LanePosition
from .._shape.junction import Junction
from .._shape.mesh import RoadMesh
from .._shape.ribbon import Ribbon
from .locator import Locator
from .writer import RouteWriter

HISTORY = ~1
"""These bits of a state are all that bind a driver without a route."""


class LaneRef(NamedTuple):
    """One lane, by its edge's mesh and its number there."""

    ribbon: Ribbon
    number: int

    @property
    def id(self) -> str:
        return self.ribbon.lane_ids[self.number]

    @property
    def is_back(self) -> bool:
        return self.number >= self.ribbon.style.lanes[0]

    @property
    def rank(self) -> int:
        """Its index, counted from 0 at the centreline."""
        return self.number - self.is_back * self.ribbon.style.lanes[0]

    @property
    def length(self) -> float:
        return self.ribbon.lane_length(self.number)

    def at(self, distance: float) -> tuple[Vec3, Vec3]:
        """The position and direction. A distance outside the lane means its end."""
        ribbon, number = self
        _, position, direction = ribbon.place_on(number, ribbon.row_of(number, distance))
        return Vec3(*position), Vec3(*direction)

    def runs_beside(self, other: "LaneRef") -> bool:
        return self.ribbon is other.ribbon and self.is_back == other.is_back


class TurnRef(NamedTuple):
    junction: Junction
    number: int
    source: LaneRef
    target: LaneRef
    length: float
    state: int
    """That of the rules on the target. It is negative if they forbid the turn."""


class LaneGraph:
    def __init__(self, builder: RoadBuilder) -> None:
        self.builder = builder

    def ribbon(self, edge: object) -> Ribbon:
        ribbon = self.built_edge(str(checked_id(edge, "edge")))
        if ribbon is None:
            self.builder.model.edge(edge, "edge")
            raise NotReady(f"the edge {edge!r} is not built yet; run the job of `build()` first")
        return ribbon

    def built_edge(self, key: str) -> Ribbon | None:
        slot = self.builder.model.slots.get(key)
        mesh = None if slot is None else self.builder.built.meshes.get(slot)
        return mesh if isinstance(mesh, Ribbon) else None

    def find(self, id: str) -> LaneRef | None:
        edge, colon, suffix = id.rpartition(":")
        ribbon = self.built_edge(edge)
        if ribbon is None or colon + suffix not in ribbon.style.lane_suffixes:
            return None
        return LaneRef(ribbon, ribbon.style.lane_suffixes.index(colon + suffix))

    def lane(self, id: object, name: str) -> LaneRef:
        lane = self.find(_checks.text(id, name))
        if lane is None:
            raise UnknownNameError(
                f"{name} is {_checks.shown(id)}, which is no lane of the last build; "
                "lane ids read like 'e1:+1' and 'e1:-1'"
            )
        return lane

    def spot_of(self, place: Place) -> Spot:
        if not isinstance(place, LanePosition):
            return cast(Spot, place)
        lane = self.find(place.lane)
        return (0.0, None, 0.0) if lane is None else lane.at(place.distance)[0]

    def locator(self, allowed: dict[int, int] | None = None) -> Locator:
        built = self.builder.built
        return Locator(self.builder.index, built.meshes, built.rules, allowed)

    def masks(self, ids: Iterable[str], masks: dict[int, int]) -> dict[int, int]:
        """Adds the lanes to `masks`, as bits by their edge's slot. One that is gone is left out."""
        for id in ids:
            if (lane := self.find(id)) is not None:
                masks[lane.ribbon.slot] = masks.get(lane.ribbon.slot, 0) | 1 << lane.number
        return masks

    def meshes(self) -> Iterator[RoadMesh]:
        table = self.builder.built.meshes
        return filter(None, map(table.get, range(table.size)))

    def all_lanes(self) -> Iterator[LaneRef]:
        ribbons = (mesh for mesh in self.meshes() if isinstance(mesh, Ribbon))
        for ribbon in sorted(ribbons, key=lambda ribbon: id_order(ribbon.id)):
            for number in range(len(ribbon.style.offsets)):
                yield LaneRef(ribbon, number)

    def turn(self, junction: Junction, number: int, state: int = 0) -> TurnRef:
        built = self.builder.built
        edge, first, next_edge, last, length = junction.turn(number)
        source, target = LaneRef(built.ribbon(edge), first), LaneRef(built.ribbon(next_edge), last)
        after = junction.state_past(built.rules, number, state)
        return TurnRef(junction, number, source, target, length, after)

    def turns_from(self, lane: LaneRef, state: int = 0) -> list[TurnRef]:
        """Return those that the rules allow. State 0 is that of a route which starts there."""
        junction = self._junction_at(lane, end=1)
        numbers = junction.turns_out_of(lane.ribbon.slot, lane.is_back, lane.rank)
        return [turn for at in numbers if (turn := self.turn(junction, at, state)).state >= 0]

    def describe(self, lane: LaneRef) -> Lane:
        ribbon, style, start = lane.ribbon, lane.ribbon.style, self._junction_at(lane, end=0)
        entries = (
            turn.source.id
            for number in range(start.turn_count)
            if start.turn(number)[2:4] == (ribbon.slot, lane.number)
            and (turn := self.turn(start, number)).state >= 0
        )
        left, right = ribbon.stop_line(lane.number)
        has_stop = len(self._junction_at(lane, end=1).ends()) > 2
        return Lane(
            lane.id,
            ribbon.id,
            -1 if lane.is_back else 1,
            lane.rank + 1,
            style.offsets[lane.number],
            style.lane_width,
            style.speed_limit,
            lane.length,
            tuple(turn.target.id for turn in self.turns_from(lane)),
            tuple(entries),
            (Vec3(*left), Vec3(*right)) if has_stop else None,
        )

    def line_along(self, ids: object, closed: bool) -> Points:
        lanes = [self.lane(id, "each of ids") for id in lane_ids_of(ids, "ids")]
        if not lanes:
            raise ArgumentError("ids must hold at least one lane")
        legs: list[tuple[TurnRef | None, LaneRef, LaneRef]] = [(None, lanes[0], lanes[0])]
        state = 0
        for count, (last, lane) in enumerate(itertools.pairwise([*lanes, *lanes[:closed]]), 1):
            turn = next(
                (turn for turn in self.turns_from(last, state) if turn.target == lane), None
            )
            if turn is not None:
                state = turn.state & HISTORY
                legs.append((turn, lane, lane))
            elif last.runs_beside(lane) and last != lane and count < len(lanes):
                legs[-1] = (*legs[-1][:2], lane)
            else:
                raise ArgumentError(f"in ids, the lane {last.id!r} does not lead on to {lane.id!r}")
        writer = RouteWriter(self.builder.built.meshes)
        for count, (turn, first, lane) in enumerate(reversed(legs)):
            row = 0 if closed and count == 0 else lane.ribbon.rows - 1
            junction, number = (None, 0) if turn is None else turn[:2]
            writer.prepend(lane.ribbon, first.number, lane.number, row, junction, number)
        return run_inline(WorkBudget().run(writer)).written()

    def _junction_at(self, lane: LaneRef, end: int) -> Junction:
        return self.builder.built.junction(lane.ribbon.nodes[end ^ lane.is_back])


def lane_ids_of(lanes: object, name: str) -> Sequence[str]:
    """It takes a route, a single id, or any number of ids."""
    given = (
        [lanes] if isinstance(lanes, str) else _checks.listed(getattr(lanes, "lanes", lanes), name)
    )
    return [_checks.text(id, f"each of {name}") for id in given]
