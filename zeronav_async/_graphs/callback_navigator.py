"""A callback graph in one runtime."""

import contextlib
import copy
import heapq
import weakref
from collections.abc import Hashable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._errors import ArgumentError
from .._geometry.points import Spot, Vec3
from .._scheduling.job import Steps
from .._scheduling.work import WorkBudget
from .._search.best_first import BestFirst
from .._search.link_edges import LinkEdges
from .._search.navigator import NavigatorContext
from .._search.open_list import OpenList
from .._search.query import Anchor, Place
from .._search.snapshot import QuerySnapshot
from .callback_search import CallbackSearch
from .implicit_graph import MAX_NODES, Callbacks, ImplicitGraph
from .node_navigator import NODES_IN_A_STEP, Ends, NodeNavigator, gap
from .places import NodePlace

DEFAULT_MAX_EXPANDED = 250_000
"""The graph may be endless, so a search needs a limit."""

MAX_NODES_NEAR_A_POINT = 4096
NODES_LISTED_IN_A_STEP = 512


class CallbackNavigator(NodeNavigator):
    _nodes: Callbacks
    knows_its_nodes = False
    default_max_expanded, point_work = DEFAULT_MAX_EXPANDED, 20

    def __init__(self, setting: NavigatorContext, callbacks: Callbacks) -> None:
        super().__init__(setting)
        # They are often methods of whatever holds the graph, which must not be kept alive.
        self._nodes = weakref.proxy(callbacks)

    def anchor(self, end: Spot, radius: float) -> Steps[Anchor | None]:
        yield from ()
        place = self._nodes.node_at(end)
        if place is None:
            return None
        anchor = self._anchor_at(place.node)
        return anchor if gap(anchor, end) <= radius + 1e-9 else None

    def nearest(
        self, point: Spot, max_distance: float, snapshot: QuerySnapshot[None]
    ) -> Steps[Anchor | None]:
        if self._nodes.nearest is None:
            raise ArgumentError("graph needs `nearest=` to find the node nearest to a point")
        own = self._nodes.node_at(point)
        return next(iter((yield from self._allowed_near(own, point, max_distance, snapshot))), None)

    def random_point(self, seed: int, snapshot: QuerySnapshot[None]) -> Vec3 | None:
        raise ArgumentError("a CallbackGraph cannot list its nodes; give `reachable_from=`")

    @contextlib.contextmanager
    def _numbering(self) -> Iterator[ImplicitGraph]:
        graph = ImplicitGraph(self._nodes)
        try:
            yield graph
        finally:
            if pieces := graph.garbage():
                self.world.scheduler.deferred_free.add(_freeing(pieces))

    def _kept(self, numbering: ImplicitGraph) -> ImplicitGraph:
        kept = copy.copy(numbering)
        if pieces := numbering.garbage():
            self.world.scheduler.deferred_free.when_dropped(kept, _freeing(pieces))
        return kept

    def _new_search(
        self,
        open_list: OpenList,
        numbering: ImplicitGraph,
        start: NodePlace,
        ends: Ends,
        snapshot: QuerySnapshot[None],
    ) -> Steps[BestFirst]:
        summary = snapshot.cost_summary
        link_edges = LinkEdges(
            snapshot.attachments, summary.multipliers, snapshot.refused_links, numbering.code_of
        )
        yield from WorkBudget().run(link_edges)
        goals, targets = ends.nodes, [t for t in ends.targets if t.most >= 0]
        if ends.count == 1 and targets and targets[0].stand_ins:
            goals = [anchor.node for anchor in targets[0].stand_ins]
        elif targets:  # The heuristic says nothing about the nodes that are only near a goal.
            goals = []
        # Where a blocker replaces an edge's own cost, the user's heuristic no longer holds.
        scale = summary.lowest_multiplier if summary.avoid_cost is None else 0.0
        exits = (link_edges.link_edge(index)[1:] for index in range(link_edges.count))
        yield from numbering.prepare_heuristic(goals, scale, exits)
        search = CallbackSearch(open_list, snapshot.zone_costs, link_edges)
        origin = self._nodes.position_of(start.node) if ends.targets else (0, 0, 0)
        search.begin(numbering, origin, MAX_NODES)
        return search

    def _names_of(self, numbering: ImplicitGraph, codes: NDArray[np.uint32]) -> Steps[list[Any]]:
        nodes: list[Hashable] = []
        for first in range(0, len(codes), NODES_LISTED_IN_A_STEP):
            if first:
                yield None
            nodes += map(numbering.node, codes[first : first + NODES_LISTED_IN_A_STEP].tolist())
        return nodes

    def _node_at(self, place: Place) -> Steps[NodePlace | None]:
        yield from ()
        return self._nodes.node_at(place)

    def _allowed_near(
        self,
        own: NodePlace | None,
        point: Spot,
        reach: float,
        snapshot: QuerySnapshot[None],
        start: NodePlace | None = None,
    ) -> Steps[list[Anchor]]:
        """Spread from a node along edges, through forbidden nodes only, nearest first."""
        nearest: list[Anchor] = []
        if own is None:
            return nearest
        first = self._anchor_at(own.node)
        waiting, seen = [(gap(first, point), 0, first)], {own.node}
        for count in range(1, MAX_NODES_NEAR_A_POINT):
            if not waiting or waiting[0][0] > reach + 1e-9:
                break
            distance, _, anchor = heapq.heappop(waiting)
            is_allowed = not snapshot.forbids_way(anchor.position, anchor.position)
            if is_allowed:
                nearest.append(anchor)
                reach = min(reach, distance)
            for other in () if is_allowed else self._nodes.neighbours_of(anchor.node):
                if other not in seen:
                    seen.add(other)
                    beside = self._anchor_at(other)
                    heapq.heappush(waiting, (gap(beside, point), len(seen), beside))
            if count % NODES_IN_A_STEP == 0:
                yield None
        return sorted(nearest, key=lambda anchor: gap(anchor, point))


def _freeing(pieces: list[object]) -> Iterator[None]:
    while pieces:
        pieces.pop()
        yield None
