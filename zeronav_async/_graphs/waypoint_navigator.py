"""A waypoint graph in one runtime."""

import random

import numpy as np
from numpy.typing import NDArray

from .._geometry.points import Points, Spot, Vec3
from .._scheduling.job import Steps
from .._search import stages
from .._search.navigator import Navigator, Setting
from .._search.query import Anchor, Finding, Footless, Place, Query
from .._search.results import PathReason
from .._search.rules import Rules
from .._search.scratch import STEP_WORK
from .._search.trail import Trail
from .._world.pricer import Pricer
from .._world.profile import AgentProfile
from .._world.tariff import Tariff
from .network import NearestNode, Network
from .network_search import NetworkSearch
from .parts import parts_of
from .places import NodePlace, nearest_in_sight

LEAST_REACH = 0.5
RANDOM_TRIES = 64


class Layout:
    """What all runtimes share of a graph. It never changes."""

    def __init__(
        self,
        positions: Points,
        edges: NDArray[np.int64],
        costs: NDArray[np.float64],
        lengths: NDArray[np.float64],
        directed: bool,
    ) -> None:
        self.positions = positions
        self.reach = max(float(lengths.max(initial=0)), LEAST_REACH)
        is_usable = np.isfinite(costs)
        edges, costs, lengths = edges[is_usable], costs[is_usable], lengths[is_usable]
        with np.errstate(over="ignore"):
            rates = costs[lengths > 0] / lengths[lengths > 0]
        self.lowest_rate = min(float(rates.min()), 1e100) if len(rates) else 1.0
        self.parts = parts_of(len(positions), np.ascontiguousarray(edges))
        if not directed:
            edges, costs = np.concatenate([edges, edges[:, ::-1]]), np.tile(costs, 2)
        order = np.argsort(edges[:, 0], kind="stable")
        self._first_edges = np.searchsorted(edges[order, 0], np.arange(len(positions) + 1)).astype(
            np.int64
        )
        self._targets: NDArray[np.uint32] = edges[order, 1].astype(np.uint32)
        shuffled = list(range(len(positions)))
        random.Random(0).shuffle(shuffled)
        self.network = Network(positions, self._first_edges, self._targets, costs[order], shuffled)

    def position(self, node: int) -> Vec3:
        return Vec3(*self.positions[node].tolist())

    def neighbours(self, node: int) -> NDArray[np.uint32]:
        return self._targets[self._first_edges[node] : self._first_edges[node + 1]]

    def node_at(self, place: Place) -> Steps[int | None]:
        if isinstance(place, NodePlace):
            return int(place.node)
        return (yield from self.nearest(place, self.reach, None))

    def nearest(self, point: Spot, reach: float, pricer: Pricer | None) -> Steps[int | None]:
        picker = NearestNode(self.network, pricer, point, reach)
        while not picker.step(STEP_WORK):
            yield None
        return None if picker.node < 0 else picker.node


class WaypointNavigator(Navigator[None]):
    def __init__(self, setting: Setting, layout: Layout) -> None:
        super().__init__(setting)
        self._layout = layout

    def pin(self, tariff: Tariff, profile: AgentProfile) -> None:
        """The graph never changes."""

    def search(self, query: Query, rules: Rules[None]) -> Steps[Finding]:
        layout, options = self._layout, query.options
        start = yield from self._settle_start(query.start, rules, options.snap)
        goal = yield from self._settle(query.goal, rules, options.snap)
        if isinstance(start, Footless):
            return Finding(start.at_start)
        hops = yield from self.hops(rules)
        reason = None
        if isinstance(goal, Footless):
            reason, goal = goal.at_goal, start
        elif hops is None and layout.parts[start] != layout.parts[goal]:
            reason = PathReason.UNREACHABLE
        if reason is not None and not options.partial:
            return Finding(reason)
        with self.pool.loan() as frontier:
            search = NetworkSearch(frontier, rules.pricer, hops)
            search.begin(
                layout.network,
                start,
                goal,
                reason is None,
                rules.tariff.lowest_rate(layout.lowest_rate),
            )
            if options.partial:
                search.keep_nearest(self._spot_of(query.goal), -1)
            stages.set_limits(search, query)
            reason = yield from stages.run(search, query, known=reason)
            if reason is not None and not options.partial:
                return Finding(reason)
            trail = Trail(search, True, 1)
            finding = yield from stages.trace(search, trail, reason)
        codes = trail.codes
        finding.place_at = lambda index: NodePlace(codes.item(index))
        return finding

    def anchor(self, end: Spot, radius: float) -> Steps[Anchor | None]:
        return self._anchor_at((yield from self._layout.nearest(end, radius, None)))

    def nearest(self, point: Spot, max_distance: float, rules: Rules[None]) -> Steps[Anchor | None]:
        return self._anchor_at((yield from self._layout.nearest(point, max_distance, rules.pricer)))

    def can_walk_straight(self, a: Place, b: Place, rules: Rules[None]) -> Steps[bool]:
        layout = self._layout
        first = yield from layout.node_at(a)
        second = yield from layout.node_at(b)
        if (
            first is None
            or second is None
            or not (first == second or second in layout.neighbours(first))
        ):
            return False
        return not rules.forbids_way(layout.position(first), layout.position(second))

    def random_point(self, seed: int, rules: Rules[None]) -> Vec3 | None:
        chance, count = random.Random(seed), len(self._layout.positions)
        for is_last_resort in (False, True):
            nodes = chance.sample(
                range(count), count if is_last_resort else min(count, RANDOM_TRIES)
            )
            for point in map(self._layout.position, nodes):
                if not rules.forbids_way(point, point):
                    return point
        return None

    def _settle_start(
        self, place: Place, rules: Rules[None], snap: float | None
    ) -> Steps[int | Footless]:
        layout = self._layout
        node = (yield from layout.node_at(place)) if rules.forbids else None
        if node is None or not rules.forbids_reaching(layout.position(node), self._spot_of(place)):
            return (yield from self._settle(place, rules, snap))
        point = self._spot_of(place)
        others = (Anchor(int(other), layout.position(other)) for other in layout.neighbours(node))
        anchor = yield from nearest_in_sight(point, others, rules)
        if anchor is None and snap is not None:
            anchor = yield from self.nearest(point, snap, rules)
        return Footless.BLOCKED if anchor is None else int(anchor.node)

    def _settle(
        self, place: Place, rules: Rules[None], snap: float | None
    ) -> Steps[int | Footless]:
        layout = self._layout
        node = yield from layout.node_at(place)
        trouble = Footless.OFF_GRAPH if node is None else Footless.BLOCKED
        point = self._spot_of(place)
        if node is not None and rules.forbids_standing(layout.position(node), point):
            node = None
        if node is None and snap is not None:
            node = yield from layout.nearest(point, snap, rules.pricer)
        return trouble if node is None else node

    def _spot_of(self, place: Place) -> Spot:
        if isinstance(place, NodePlace):
            return place.point or self._layout.position(place.node)
        point: Spot = place
        return point

    def _anchor_at(self, node: int | None) -> Anchor | None:
        return None if node is None else Anchor(node, self._layout.position(node))
