"""A waypoint graph in one runtime."""

import random
from collections.abc import Iterable

from .._geometry.points import Spot, Vec3
from .._scheduling.job import Steps
from .._search import stages
from .._search.navigator import Setting
from .._search.query import Anchor, Finding, Footless, Place, Query
from .._search.results import PathReason
from .._search.rules import Rules
from .._search.trail import Trail
from .layout import Layout
from .network_search import NetworkSearch
from .node_navigator import NodeNavigator
from .places import NodePlace

RANDOM_TRIES = 64


class WaypointNavigator(NodeNavigator):
    def __init__(self, setting: Setting, layout: Layout) -> None:
        super().__init__(setting)
        self._layout = layout

    def search(self, query: Query, rules: Rules[None]) -> Steps[Finding]:
        layout, options = self._layout, query.options
        start, goal = yield from self._settle_ends(query, rules)
        if isinstance(start, Footless):
            return Finding(start.at_start)
        hops = yield from self.hops(rules)
        reason = None
        if isinstance(goal, Footless):
            reason, goal = goal.at_goal, start
        elif hops is None and layout.parts[start.node] != layout.parts[goal.node]:
            reason = PathReason.UNREACHABLE
        if reason is not None and not options.partial:
            return Finding(reason)
        with self.pool.loan() as frontier:
            search = NetworkSearch(frontier, rules.pricer, hops)
            rate = rules.tariff.lowest_rate(layout.lowest_rate)
            search.begin(layout.network, start.node, goal.node, reason is None, rate)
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
        node = yield from self._layout.nearest(end, radius, None)
        return None if node is None else self._anchor_at(node)

    def nearest(self, point: Spot, max_distance: float, rules: Rules[None]) -> Steps[Anchor | None]:
        node = yield from self._layout.nearest(point, max_distance, rules.pricer)
        return None if node is None else self._anchor_at(node)

    def random_point(self, seed: int, rules: Rules[None]) -> Vec3 | None:
        chance, count = random.Random(seed), len(self._layout.positions)
        for tries in (min(count, RANDOM_TRIES), count):
            for point in map(self._layout.position, chance.sample(range(count), tries)):
                if not rules.forbids_way(point, point):
                    return point
        return None

    def _node_at(self, place: Place) -> Steps[NodePlace | None]:
        node = yield from self._layout.node_at(place)
        return None if node is None else NodePlace(node)

    def _position_of(self, node: int) -> Vec3:
        return self._layout.position(node)

    def _neighbours(self, node: int) -> Iterable[int]:
        return self._layout.neighbours(node)

    def _allowed_near(
        self, own: NodePlace | None, point: Spot, reach: float, rules: Rules[None]
    ) -> Steps[Anchor | None]:
        return self.nearest(point, reach, rules)
