"""The lane graph as plain data, for your own algorithms."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .. import _checks
from .._errors import ArgumentError
from .._search.options import Measure
from .._search.results import Route
from ._network import RoadNetwork, lane_graph_of
from ._records import Id, checked_id
from ._results import Lane, LanePosition
from ._traffic.lane_graph import LaneRef
from ._traffic.lane_search import CHANGE_PENALTY

__all__ = ["Arcs", "Lane", "LanePosition", "Route", "arcs", "lane_id"]


class Arcs(NamedTuple):
    """Each leads from the start of one lane to the start of another, by their places in `ids`.

    Where the turns from a lane depend on how a route came to it, it is in `ids` again for each such
    way, after all the lanes. A route starts at the first of these places, and ends at any.
    """

    ids: list[str]
    sources: NDArray[np.int64]
    targets: NDArray[np.int64]
    costs: NDArray[np.float64]


def lane_id(edge: Id, direction: int, index: int = 1) -> str:
    """`direction` is 1 from the edge's first node, and -1 towards it."""
    if _checks.integer(direction, "direction") not in (1, -1):
        raise ArgumentError(f"direction must be 1 or -1, not {_checks.shown(direction)}")
    return f"{checked_id(edge, 'edge')}:{direction * _checks.integer(index, 'index', least=1):+d}"


def arcs(network: RoadNetwork, by: Measure | str = "distance") -> Arcs:
    """A lane with each curve after it, and each change to a lane beside it. Zones do not count."""
    lanes = lane_graph_of(_checks.instance(network, RoadNetwork, "network"))
    by_time = _checks.choice(by, Measure, "by") is Measure.TIME

    def metre_cost(lane: LaneRef) -> float:
        return 1 / lane.ribbon.style.speed_limit if by_time else 1.0

    nodes = [(lane, 0) for lane in lanes.all_lanes()]
    places = {node: place for place, node in enumerate(nodes)}
    costs: dict[tuple[int, int], float] = {}

    def place_of(lane: LaneRef, state: int) -> int:
        if (lane, state) not in places:
            places[lane, state] = len(nodes)
            nodes.append((lane, state))
        return places[lane, state]

    for place, (lane, state) in enumerate(nodes):
        if lanes.builder.built.is_closed(lane.ribbon.slot):
            continue
        for turn in lanes.turns_from(lane, state):
            curve = turn.length * (metre_cost(lane) + metre_cost(turn.target)) / 2
            costs[place, place_of(turn.target, turn.state)] = lane.length * metre_cost(lane) + curve
        for beside in (LaneRef(lane.ribbon, lane.number + step) for step in (-1, 1)):
            if (beside, 0) in places and lane.runs_beside(beside):
                change = lane.ribbon.style.lane_width + CHANGE_PENALTY
                costs[place, place_of(beside, state)] = change * metre_cost(lane)
    sources, targets = np.array(list(costs), np.int64).reshape(-1, 2).T
    return Arcs([lane.id for lane, _ in nodes], sources, targets, np.array(list(costs.values())))


def __dir__() -> list[str]:
    return __all__
