"""A waypoint graph's own data, which all runtimes share, and its navigator in one runtime."""

import contextlib
import math
import random
from collections.abc import Hashable, Sequence
from typing import Any

import attrs
import numpy as np
from numpy.typing import NDArray

from .._checks import MAX_COST
from .._geometry.points import Points, Spot, Spots, Vec3
from .._scheduling.blocking import run_inline
from .._scheduling.deferred_free import shrinking
from .._scheduling.job import Steps
from .._scheduling.work import STEP_WORK, WorkBudget
from .._search import stages
from .._search.best_first import BestFirst
from .._search.landmark_keeper import LandmarkKeeper, grown_to
from .._search.landmarks import LandmarkTable
from .._search.navigator import NavigatorContext
from .._search.open_list import OpenList
from .._search.options import Options
from .._search.query import Anchor, Goals, Place, Places, Query, places_of
from .._search.snapshot import QuerySnapshot
from .._search.spreading import Flow, free_when_dropped
from .._world.zone_costs import ZoneCosts
from .node_navigator import GOAL_WORK, GOALS_IN_A_STEP, Ends, NodeNavigator
from .places import NodePlace, on_the_ground
from .waypoint_search import (
    Adjacency,
    NearestNode,
    NearestNodes,
    WaypointSearch,
    feed_links,
    label_components,
    read_flow,
)

LEAST_REACH = 0.5
RANDOM_TRIES = 64


class WaypointData:
    """The nodes and edges as searches read them. They never change."""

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
        self.lowest_rate = min(float(rates.min()), MAX_COST) if len(rates) else 1.0
        self.highest_rate = math.inf if costs[lengths == 0].any() else float(rates.max(initial=1))
        self.components = label_components(len(positions), np.ascontiguousarray(edges))
        if not directed:
            edges, costs = np.concatenate([edges, edges[:, ::-1]]), np.tile(costs, 2)
        order = np.argsort(edges[:, 0], kind="stable")
        nodes = np.arange(len(positions) + 1)
        self._first_edges = np.searchsorted(edges[order, 0], nodes).astype(np.int64)
        self._targets: NDArray[np.uint32] = edges[order, 1].astype(np.uint32)
        shuffled = list(range(len(positions)))
        random.Random(0).shuffle(shuffled)
        self.adjacency = self.backwards = Adjacency(
            positions, self._first_edges, self._targets, costs[order], shuffled
        )
        self.is_directed = directed
        if directed:
            order = np.argsort(edges[:, 1], kind="stable")
            firsts = np.searchsorted(edges[order, 1], nodes).astype(np.int64)
            sources = edges[order, 0].astype(np.uint32)
            self.backwards = Adjacency(positions, firsts, sources, costs[order], [])
        self.keys: list[Hashable] | None = None
        """Users name the nodes by these, if not by their indices."""

    code_of = known_code = staticmethod(int)

    def position_of(self, node: int) -> Vec3:
        return Vec3(*self.positions[node].tolist())

    def neighbours_of(self, node: int) -> NDArray[np.uint32]:
        return self._targets[self._first_edges[node] : self._first_edges[node + 1]]

    def usable_edges(self) -> NDArray[np.int64]:
        sources = np.repeat(np.arange(len(self.positions)), np.diff(self._first_edges))
        return np.column_stack([sources, self._targets])

    def feed(self, table: LandmarkTable) -> Steps[None]:
        yield from grown_to(table, len(self.positions))
        node = 0
        while (node := self.adjacency.feed(table, node, STEP_WORK)) < len(self.positions):
            yield None

    def node_at(self, place: Place) -> Steps[int | None]:
        if isinstance(place, NodePlace):
            return int(place.node)
        return (yield from self.nearest(place, self.reach, None))

    def nodes_at(self, places: Places) -> Steps[list[int | None]]:
        if isinstance(places, Spots):
            pickers = NearestNodes(self.adjacency, places.array, self.reach)
            return (yield from WorkBudget().run(pickers)).nodes
        nodes: list[int | None] = []
        for count in range(1, len(places) + 1):
            place = places[count - 1]
            if type(place) is NodePlace:
                nodes.append(place.node)
            else:
                nodes.append((yield from self.nearest(place, self.reach, None)))
            if count % GOALS_IN_A_STEP == 0:
                yield None
        return nodes

    def nearest(
        self, point: Spot, reach: float, zone_costs: ZoneCosts | None, joined_to: int | None = None
    ) -> Steps[int | None]:
        picker = NearestNode(self.adjacency, zone_costs, point, reach)
        if joined_to is not None:
            picker.keep_to(self.components, self.components[joined_to])
        while picker.step(STEP_WORK) < 0:
            yield None
        return None if picker.node < 0 else picker.node


@attrs.define(eq=False)
class WaypointFlow:
    _data: WaypointData
    _open_list: OpenList

    def costs(self, places: Places) -> NDArray[np.float64]:
        return read_flow(self._data.adjacency, self._open_list, self._nodes_at(places), False)

    def directions(self, places: Places) -> Points:
        return read_flow(self._data.adjacency, self._open_list, self._nodes_at(places), True)

    def _nodes_at(self, places: Places) -> NDArray[np.int64]:
        nodes = run_inline(self._data.nodes_at(places))
        return np.array([-1 if node is None else node for node in nodes], np.int64)


class WaypointNavigator(NodeNavigator):
    _nodes: WaypointData

    def __init__(self, setting: NavigatorContext, data: WaypointData) -> None:
        super().__init__(setting)
        self._nodes, self._own_numbers = data, contextlib.nullcontext(data)
        self._landmarks = LandmarkKeeper(self.world.scheduler, data.feed)

    def close(self) -> None:
        super().close()
        self._landmarks.close()

    def can_reach_at_once(self, start: Place, goal: Place | Goals, options: Options) -> bool | None:
        data, attachments = self._nodes, self.attachments
        if data.is_directed or attachments.current or attachments.outdated or type(goal) is Goals:
            return None
        if self.world.cost_summary(self.scope, options.profile).forbids:
            return None
        a, b = run_inline(data.node_at(start)), run_inline(data.node_at(goal))
        return a is not None and b is not None and bool(data.components[a] == data.components[b])

    def flow(self, query: Query) -> Steps[tuple[Flow, int]]:
        snapshot = yield from self.full_snapshot(query.options)
        goals, budget, open_list = places_of(query.goal), WorkBudget(), OpenList()
        search = WaypointSearch(
            open_list, snapshot.zone_costs, (yield from self.link_edges(snapshot))
        )
        search.begin(self._nodes.backwards, 0, False, 0)
        search.is_backwards, table = True, WaypointFlow(self._nodes, open_list)
        stages.set_limits(search, query)
        try:
            for index in range(len(goals) if snapshot.forbids else 0):
                yield from self._free(goals[index], snapshot)
                if budget.spend(2 * GOAL_WORK):
                    yield None
            for index in range(len(goals)):
                goal = yield from self._snap_end(goals[index], snapshot, None, is_start=False)
                if isinstance(goal, NodePlace):
                    search.add_start(goal.node)
                if budget.spend(GOAL_WORK):
                    yield None
            while search.step(STEP_WORK) < 0:
                query.progress = search.expanded / len(self._nodes.positions)
                yield None
            yield from shrinking(open_list.shrink_heap)
        finally:
            free_when_dropped(table, open_list, self.world.scheduler.deferred_free)
        return table, snapshot.version

    def anchor(self, end: Spot, radius: float) -> Steps[Anchor | None]:
        node = yield from self._nodes.nearest(end, radius, None)
        return None if node is None else self._anchor_at(node)

    def nearest(
        self, point: Spot, max_distance: float, snapshot: QuerySnapshot[None]
    ) -> Steps[Anchor | None]:
        nearest = yield from self._allowed_near(None, point, max_distance, snapshot)
        return next(iter(nearest), None)

    def random_point(self, seed: int, snapshot: QuerySnapshot[None]) -> Vec3 | None:
        rng, count = random.Random(seed), len(self._nodes.positions)
        for tries in (min(count, RANDOM_TRIES), count):
            for point in map(self._nodes.position_of, rng.sample(range(count), tries)):
                if not snapshot.forbids_way(point, point):
                    return point
        return None

    def _node_at(self, place: Place) -> Steps[NodePlace | None]:
        node = yield from self._nodes.node_at(place)
        return None if node is None else NodePlace(node)

    def _nodes_at(self, places: Places) -> Steps[list[Any]]:
        return self._nodes.nodes_at(places)

    def _allowed_near(
        self,
        own: NodePlace | None,
        point: Spot,
        reach: float,
        snapshot: QuerySnapshot[None],
        start: NodePlace | None = None,
    ) -> Steps[list[Anchor]]:
        joined_to = None if start is None or snapshot.attachments else start.node
        node = yield from self._nodes.nearest(point, reach, snapshot.zone_costs, joined_to)
        return [] if node is None else [self._anchor_at(node)]

    def _numbering(self) -> contextlib.nullcontext[WaypointData]:
        return self._own_numbers

    def _new_search(
        self,
        open_list: OpenList,
        numbering: WaypointData,
        start: NodePlace,
        ends: Ends,
        snapshot: QuerySnapshot[None],
    ) -> Steps[BestFirst]:
        data, link_edges = self._nodes, (yield from self.link_edges(snapshot))
        targets = [each for each in ends.targets if each.most >= 0] if ends.targets else ()
        search = WaypointSearch(open_list, snapshot.zone_costs, link_edges)
        rate = snapshot.cost_summary.lowest_rate(data.lowest_rate)
        is_flat = bool(targets) and any(target.point[1] is None for target in targets)
        search.begin(data.adjacency, start.node, is_flat, rate)
        if ends.nodes and not ends.targets:
            summary, scale = snapshot.cost_summary, min(snapshot.cost_summary.lowest_multiplier, 1)
            if summary.avoid_cost is not None:  # It replaces an edge's own rate.
                scale *= min(summary.avoid_cost / data.highest_rate, 1)
            search.guide = yield from self._landmarks.guide(scale, link_edges, feed_links)
        for count, target in enumerate(targets, 1):
            # A lone goal's further stand-ins count only once all that can be reached has been seen.
            radius = target.reach if ends.count == 1 else target.most
            search.add_aim(on_the_ground(target.point), min(radius, MAX_COST))
            if count % GOALS_IN_A_STEP == 0:
                yield None
        return search

    def _note_search(self, search: BestFirst, ends: Ends, query: Query) -> None:
        if isinstance(search, WaypointSearch) and ends.nodes and not ends.targets:
            count, was_guided = len(self._nodes.positions), search.guide is not None
            self._landmarks.note_search(count, search.expanded, was_guided, query.is_blocking)

    def _few_goals(self) -> int:
        return self._landmarks.few_goals

    def _names_of(self, numbering: WaypointData, codes: NDArray[np.uint32]) -> Steps[Sequence[int]]:
        yield from ()
        nodes: Sequence[int] = codes.data  # It gives plain integers.
        return nodes

    def _as_given(self, nodes: Sequence[Any]) -> Sequence[Hashable]:
        keys = self._nodes.keys
        return nodes if keys is None else [keys[node] for node in nodes]

    def _are_apart(self, a: int, b: int, snapshot: QuerySnapshot[None]) -> bool:
        components = self._nodes.components
        return not snapshot.attachments and components.item(a) != components.item(b)
