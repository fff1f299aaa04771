"""A callback graph in one runtime."""

import heapq
import weakref
from collections.abc import Hashable, Iterator

from .._errors import ArgumentError
from .._geometry.points import Spot, Vec3
from .._scheduling.job import Steps
from .._search import stages
from .._search.hops import Hops
from .._search.navigator import Navigator, Setting
from .._search.query import Anchor, Finding, Footless, Place, Query
from .._search.rules import Rules
from .._search.scratch import STEP_WORK
from .._search.trail import Trail
from .._world.profile import AgentProfile
from .._world.tariff import Tariff
from .callback_search import CallbackSearch
from .explorer import MAX_NODES, Callbacks, Explorer
from .places import NODES_IN_A_STEP, NodePlace, gap, nearest_in_sight

DEFAULT_MAX_EXPANDED = 250_000
"""The graph may be endless."""

MAX_NODES_NEAR_A_POINT = 4096


class CallbackNavigator(Navigator[None]):
    knows_its_nodes = False

    def __init__(self, setting: Setting, callbacks: Callbacks) -> None:
        super().__init__(setting)
        # They are often methods of whatever holds the graph, which must not be kept alive.
        self._callbacks: Callbacks = weakref.proxy(callbacks)

    def pin(self, tariff: Tariff, profile: AgentProfile) -> None:
        """What the callbacks answer is the user's affair."""

    def search(self, query: Query, rules: Rules[None]) -> Steps[Finding]:
        options = query.options
        start = yield from self._settle_start(query.start, rules, options.snap)
        goal = yield from self._settle(query.goal, rules, options.snap)
        if isinstance(start, Footless):
            return Finding(start.at_start)
        if isinstance(goal, Footless) and not options.partial:
            return Finding(goal.at_goal)
        explorer = Explorer(self._callbacks)
        try:
            return (yield from self._explore(explorer, query, rules, start, goal))
        finally:
            if pieces := explorer.leavings():
                self.pool.ruins.append(_freeing(pieces))

    def anchor(self, end: Spot, radius: float) -> Steps[Anchor | None]:
        yield from ()
        place = self._callbacks.node_at(end)
        if place is None:
            return None
        anchor = Anchor(place.node, self._callbacks.position_of(place.node))
        return anchor if gap(anchor, end) <= radius + 1e-9 else None

    def nearest(self, point: Spot, max_distance: float, rules: Rules[None]) -> Steps[Anchor | None]:
        if self._callbacks.nearest is None:
            raise ArgumentError("graph needs `nearest=` to find the node nearest to a point")
        place = self._callbacks.node_at(point)
        if place is None:
            return None
        return (yield from self._allowed_near(place.node, point, max_distance, rules))

    def can_walk_straight(self, a: Place, b: Place, rules: Rules[None]) -> Steps[bool]:
        yield from ()
        callbacks = self._callbacks
        first, second = callbacks.node_at(a), callbacks.node_at(b)
        if first is None or second is None:
            return False
        if first != second and all(
            node != second.node for node, _ in callbacks.edges_from(first.node)
        ):
            return False
        return not rules.forbids_way(
            callbacks.position_of(first.node), callbacks.position_of(second.node)
        )

    def random_point(self, seed: int, rules: Rules[None]) -> Vec3 | None:
        raise ArgumentError("a CallbackGraph cannot list its nodes; give `reachable_from=`")

    def _explore(
        self,
        explorer: Explorer,
        query: Query,
        rules: Rules[None],
        start: NodePlace,
        goal: NodePlace | Footless,
    ) -> Steps[Finding]:
        hops = Hops(
            rules.attachments, rules.tariff.multipliers, rules.refused_links, explorer.code_of
        )
        while not hops.step(STEP_WORK):
            yield None
        goal_code = None
        if isinstance(goal, NodePlace):
            goal_code = explorer.code_of(goal.node)
            # Where a blocker replaces an edge's own cost, the user's estimate no longer holds.
            scale = rules.tariff.lowest_multiplier if rules.tariff.avoid_cost is None else 0.0
            exits = (hops.hop(index)[1:] for index in range(hops.count))
            yield from explorer.aim_at(goal.node, scale, exits)
        with self.pool.loan() as frontier:
            search = CallbackSearch(frontier, rules.pricer, hops)
            search.begin(explorer, explorer.code_of(start.node), goal_code, MAX_NODES)
            if query.options.partial:
                search.keep_nearest(self._spot_of(query.goal), -1)
            stages.set_limits(search, query, DEFAULT_MAX_EXPANDED)
            known = goal.at_goal if isinstance(goal, Footless) else None
            reason = yield from stages.run(search, query, known=known)
            if reason is not None and not query.options.partial:
                return Finding(reason)
            trail = Trail(search, True, 20)
            finding = yield from stages.trace(search, trail, reason)
        nodes: list[Hashable] = []
        for first in range(0, len(trail.codes), 512):
            if first:
                yield None
            nodes += map(explorer.node, trail.codes[first : first + 512].tolist())
        finding.place_at = lambda index: NodePlace(nodes[index])
        return finding

    def _settle_start(
        self, place: Place, rules: Rules[None], snap: float | None
    ) -> Steps[NodePlace | Footless]:
        callbacks = self._callbacks
        found = callbacks.node_at(place)
        if found is None or not rules.forbids:
            return found or Footless.OFF_GRAPH
        point = self._spot_of(place)
        if not rules.forbids_reaching(callbacks.position_of(found.node), point):
            return found
        others = (
            Anchor(node, callbacks.position_of(node))
            for node, _ in callbacks.edges_from(found.node)
        )
        anchor = yield from nearest_in_sight(point, others, rules)
        if anchor is None and snap is not None:
            anchor = yield from self._allowed_near(found.node, point, snap, rules)
        return Footless.BLOCKED if anchor is None else NodePlace(anchor.node)

    def _settle(
        self, place: Place, rules: Rules[None], snap: float | None
    ) -> Steps[NodePlace | Footless]:
        found = self._callbacks.node_at(place)
        if found is None:
            return Footless.OFF_GRAPH
        if not rules.forbids:
            return found
        position, point = self._callbacks.position_of(found.node), self._spot_of(place)
        if not rules.forbids_standing(position, point):
            return found
        anchor = (
            None
            if snap is None
            else (yield from self._allowed_near(found.node, point, snap, rules))
        )
        return Footless.BLOCKED if anchor is None else NodePlace(anchor.node)

    def _allowed_near(
        self, node: Hashable, point: Spot, reach: float, rules: Rules[None]
    ) -> Steps[Anchor | None]:
        """Spreads from a node along edges, through forbidden nodes only, nearest first."""
        callbacks = self._callbacks
        first = Anchor(node, callbacks.position_of(node))
        waiting, seen = [(gap(first, point), 0, first)], {node}
        for count in range(1, MAX_NODES_NEAR_A_POINT):
            if not waiting or waiting[0][0] > reach + 1e-9:
                break
            anchor = heapq.heappop(waiting)[2]
            if not rules.forbids_way(anchor.position, anchor.position):
                return anchor
            for other, _ in callbacks.edges_from(anchor.node):
                if other not in seen:
                    seen.add(other)
                    beside = Anchor(other, callbacks.position_of(other))
                    heapq.heappush(waiting, (gap(beside, point), len(seen), beside))
            if count % NODES_IN_A_STEP == 0:
                yield None
        return None

    def _spot_of(self, place: Place) -> Spot:
        if isinstance(place, NodePlace):
            return place.point or self._callbacks.position_of(place.node)
        point: Spot = place
        return point


def _freeing(pieces: list[object]) -> Iterator[None]:
    while pieces:
        pieces.pop()
        yield None
