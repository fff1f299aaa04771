"""What the two kinds of node graph share in a runtime: snapping the ends, and running searches."""

import abc
import math
from collections.abc import Hashable, Iterable, Sequence
from contextlib import AbstractContextManager
from typing import Any, NamedTuple, Protocol

import attrs
import numpy as np
from numpy.typing import NDArray

from .._errors import ArgumentError
from .._geometry.points import Spot, Vec3
from .._scheduling.blocking import run_inline
from .._scheduling.job import Steps
from .._scheduling.work import STEP_WORK, WorkBudget
from .._search import stages
from .._search.best_first import BestFirst
from .._search.landmark_keeper import FEW_GOALS
from .._search.navigator import Navigator
from .._search.open_list import OpenList
from .._search.options import Options
from .._search.own_blockers import own_blockers
from .._search.query import (
    Anchor,
    Costs,
    Place,
    Places,
    Query,
    SearchResult,
    SnapFailure,
    places_of,
    worse_reason,
)
from .._search.range_table import NodeRangeTable
from .._search.reconstruction import PathReconstruction
from .._search.results import PathReason
from .._search.snapshot import QuerySnapshot
from .._search.spreading import NoReach, Reach, TreeReach
from .._world.cost_summary import CostSummary
from .._world.profile import AgentProfile
from .places import NodePlace

NODES_IN_A_STEP = 8
GOAL_WORK = 500
GOALS_IN_A_STEP = 32
SLACK = 1e-9


class Nodes(Protocol):
    def position_of(self, node: Any) -> Vec3: ...
    def neighbours_of(self, node: Any) -> Iterable[Any]: ...


class Numbering(Protocol):
    """Kernels know nodes by their codes."""

    def code_of(self, node: Any, /) -> int: ...
    def known_code(self, node: Any, /) -> int | None: ...


class Target(NamedTuple):
    """A goal near which a path may end. `aims.pxd` has the meaning of the distances."""

    point: Spot
    number: int
    reach: float = -1
    most: float = -1
    stand_ins: Sequence[Anchor] = ()
    """These are the nearest allowed nodes, where the goal has to be snapped."""


@attrs.define
class Ends:
    """Where a search may end."""

    nodes: list[Any] = attrs.Factory(list)
    numbers: list[int] = attrs.Factory(list)
    """They say whose each node is."""
    targets: list[Target] = attrs.Factory(list)
    count: int = 0
    """So many goals may be met."""
    failure: PathReason | None = None
    """This is why the others cannot."""


class NodeNavigator(Navigator[None]):
    _nodes: Nodes
    keeps_snapshots = True
    default_max_expanded, point_work = -1, 1

    # What each kind supplies

    @abc.abstractmethod
    def _node_at(self, place: Place) -> Steps[NodePlace | None]:
        """Return the node whatever zones lie there, or None if the place is off the graph."""

    @abc.abstractmethod
    def _allowed_near(
        self,
        own: NodePlace | None,
        point: Spot,
        reach: float,
        snapshot: QuerySnapshot[None],
        start: NodePlace | None = None,
    ) -> Steps[list[Anchor]]:
        """Return one or more of the nearest nodes at which the walker may stand, if there is any.

        `_node_at` gave `own`. It may pass over those that `_are_apart` from `start`.
        """

    @abc.abstractmethod
    def _numbering(self) -> AbstractContextManager[Numbering]: ...

    @abc.abstractmethod
    def _new_search(
        self,
        open_list: OpenList,
        numbering: Any,
        start: NodePlace,
        ends: Ends,
        snapshot: QuerySnapshot[None],
    ) -> Steps[BestFirst]:
        """Return a kernel whose heuristic leads to the ends. It has no start and no goal yet."""

    @abc.abstractmethod
    def _names_of(self, numbering: Any, codes: NDArray[np.uint32]) -> Steps[Sequence[Hashable]]:
        """Return nodes as `NodePlace` holds them."""

    def _nodes_at(self, places: Places) -> Steps[list[Any]]:
        """Give None for each place whose node is not to be had in bulk."""
        yield from ()
        return [None] * len(places)

    def _as_given(self, nodes: Sequence[Hashable]) -> Sequence[Hashable]:
        """Return such nodes as users name them."""
        return nodes

    def _kept(self, numbering: Any) -> Numbering:
        """Return a numbering that outlives its `with` block."""
        kept: Numbering = numbering
        return kept

    def _are_apart(self, a: Any, b: Any, snapshot: QuerySnapshot[None]) -> bool:
        """Whether it is known without a search that no path joins two nodes."""
        return False

    def _note_search(self, search: BestFirst, ends: Ends, query: Query) -> None:
        """Hear of a search that is over, which may make landmarks worth their while."""

    def _few_goals(self) -> int:
        return FEW_GOALS

    # What they share

    def pin(self, cost_summary: CostSummary, profile: AgentProfile) -> None:
        """Listed nodes never change, and what callbacks answer is the user's affair."""

    def search(self, query: Query, snapshot: QuerySnapshot[None]) -> Steps[SearchResult]:
        options = query.options
        start = yield from self._snap_end(query.start, snapshot, options.snap, is_start=True)
        if isinstance(start, SnapFailure):
            return SearchResult(start.at_start)
        is_aimless = query.any_end_seed is not None
        ends = Ends() if is_aimless else (yield from self._ends(query, start, snapshot))
        known = None if ends.count else ends.failure
        if known is not None and not options.partial:
            return SearchResult(known)
        with self._numbering() as numbering, self.pool.loan() as open_list:
            search = yield from self._new_search(open_list, numbering, start, ends, snapshot)
            search.keeps_nearest = options.partial
            yield from self._set_out(search, numbering, start, ends, query)
            reason = yield from stages.run(search, query, known)
            self._note_search(search, ends, query)
            if not query.needs_path or (reason is not None and not options.partial):
                return SearchResult(reason)
            reconstruction = PathReconstruction(search, self.point_work)
            found = yield from stages.reconstruct(search, reconstruction, reason)
            nodes = yield from self._names_of(numbering, reconstruction.codes)
        found.place_at, found.nodes = lambda index: NodePlace(nodes[index]), self._as_given(nodes)
        if reason is None and search.end_number < 0:
            found.goal_index = ends.numbers[ends.nodes.index(nodes[-1])]
        else:
            found.goal_index = max(search.end_number, 0)
        return found

    def fill_costs(
        self, costs: Costs, starts: Places, query: Query, snapshot: QuerySnapshot[None]
    ) -> Steps[None]:
        if costs.shape[1] <= self._few_goals():
            return (yield from self.fill_costs_by_pairs(costs, starts, query, snapshot))
        every, snap = (yield from self._ends(query, None, snapshot)), query.options.snap
        for row in range(len(starts)):
            costs[row], query.progress = math.inf, row / len(starts)
            start = yield from self._snap_end(starts[row], snapshot, snap, is_start=True)
            if not isinstance(start, SnapFailure):
                # Which node a goal snaps to depends on what the start can reach.
                ends = every if snap is None else (yield from self._ends(query, start, snapshot))
                yield from self._fill_row(costs[row], start, ends, query, snapshot)
            yield None

    def reach(self, query: Query) -> Steps[Reach]:
        snapshot = yield from self.full_snapshot(query.options)
        yield from self._free(query.start, snapshot)
        start = yield from self._snap_end(query.start, snapshot, None, is_start=True)
        if isinstance(start, SnapFailure):
            return NoReach(start.at_start)
        with self._numbering() as numbering, self.pool.loan() as open_list:
            search = yield from self._new_search(open_list, numbering, start, Ends(), snapshot)
            search.lists_nodes = True
            yield from self._set_out(search, numbering, start, Ends(), query)
            if (yield from stages.run(search, query)) is PathReason.SEARCH_LIMIT:
                raise ArgumentError(
                    f"max_cost={query.options.max_cost:g} reaches over "
                    f"{self.default_max_expanded:,} nodes of a CallbackGraph; lower it"
                )
            table = yield from WorkBudget().run(NodeRangeTable(search, self.point_work))
            numbering = self._kept(numbering)

        def code_at(place: Place) -> int | PathReason | None:
            own = run_inline(self._node_at(place))
            return PathReason.GOAL_OFF_GRAPH if own is None else numbering.known_code(own.node)

        def nodes_in(rows: slice | list[int]) -> Sequence[Hashable]:
            return self._as_given(run_inline(self._names_of(numbering, table.rows[rows, 0])))

        return TreeReach(table, search.was_too_costly, code_at, nodes_in)

    def can_walk_straight(self, a: Place, b: Place, snapshot: QuerySnapshot[None]) -> Steps[bool]:
        first = yield from self._node_at(a)
        second = yield from self._node_at(b)
        if first is None or second is None:
            return False
        if first.node != second.node and second.node not in self._nodes.neighbours_of(first.node):
            return False
        return not snapshot.forbids_way(
            self._nodes.position_of(first.node), self._nodes.position_of(second.node)
        )

    def _ends(
        self, query: Query, start: NodePlace | None, snapshot: QuerySnapshot[None]
    ) -> Steps[Ends]:
        options, places, ends = query.options, places_of(query.goal), Ends()
        is_plain = not (snapshot.forbids or options.within or options.partial)
        nodes = (yield from self._nodes_at(places)) if is_plain else [None] * len(places)
        work = 0
        for number, node in enumerate(nodes):
            if node is None or (start and self._are_apart(start.node, node, snapshot)):
                yield from self._add_goal(ends, places[number], number, options, start, snapshot)
                work += GOAL_WORK
            else:
                ends.nodes.append(node)
                ends.numbers.append(number)
                ends.count, work = ends.count + 1, work + GOAL_WORK // 10
            if work > STEP_WORK and number:
                work = 0
                yield None
        return ends

    def _add_goal(
        self,
        ends: Ends,
        place: Place,
        number: int,
        options: Options,
        start: NodePlace | None,
        snapshot: QuerySnapshot[None],
    ) -> Steps[None]:
        own = yield from self._snap_end(place, snapshot, None, is_start=False)
        failure, target, snap = None, None, -1.0
        if isinstance(own, SnapFailure):
            failure, snap = own.at_goal, -1 if options.snap is None else options.snap
        elif start is not None and self._are_apart(start.node, own.node, snapshot):
            failure = PathReason.UNREACHABLE
        else:
            ends.nodes.append(own.node)
            ends.numbers.append(number)
        if options.within or snap >= 0:
            near = yield from self._target_near(place, options.within, snap, start, snapshot)
            if isinstance(near, Target):
                target, failure = near._replace(number=number), None
            elif failure is not None:
                failure = near or failure
        if target is None and options.partial:
            target = Target(self._spot_of(place), number)
        if target is not None:
            ends.targets.append(target)
        ends.count += failure is None
        ends.failure = worse_reason(ends.failure, failure)

    def _target_near(
        self,
        place: Place,
        within: float,
        snap: float,
        start: NodePlace | None,
        snapshot: QuerySnapshot[None],
    ) -> Steps[Target | PathReason | None]:
        """Return None if no allowed node is near, and a reason if none of those can be reached."""
        own, point = (yield from self._node_at(place)), self._spot_of(place)
        most = max(within, snap)
        if within >= snap and not self.knows_its_nodes:
            return Target(point, 0, within + SLACK, within + SLACK)
        nearest = yield from self._allowed_near(own, point, most, snapshot, start)
        if nearest:
            least = gap(nearest[0], point)
            stand_ins = nearest if least > within + SLACK else ()
            return Target(point, 0, max(least, within) + SLACK, most + SLACK, stand_ins)
        if within and not self.knows_its_nodes:
            return Target(point, 0, within + SLACK, within + SLACK)
        has_any = yield from self._allowed_near(own, point, most, snapshot)
        return PathReason.UNREACHABLE if has_any else None

    def _set_out(
        self, search: BestFirst, numbering: Numbering, start: NodePlace, ends: Ends, query: Query
    ) -> Steps[None]:
        for first in range(0, len(ends.nodes), GOALS_IN_A_STEP):
            if first:
                yield None
            search.add_goals([*map(numbering.code_of, ends.nodes[first : first + GOALS_IN_A_STEP])])
        for count, target in enumerate(ends.targets, 1):
            search.add_target(*target[:4])
            if count % GOALS_IN_A_STEP == 0:
                yield None
        stages.set_limits(search, query, self.default_max_expanded)
        search.add_start(numbering.code_of(start.node))

    def _fill_row(
        self, row: Costs, start: NodePlace, ends: Ends, query: Query, snapshot: QuerySnapshot[None]
    ) -> Steps[None]:
        nodes, numbers, own = [], [], Query(start, None, query.options)
        for count, (node, number) in enumerate(zip(ends.nodes, ends.numbers, strict=True), 1):
            if not self._are_apart(start.node, node, snapshot):
                nodes.append(node)
                numbers.append(number)
            if count % (8 * GOALS_IN_A_STEP) == 0:
                yield None
        ends = Ends(nodes, numbers, ends.targets)
        if not nodes and not ends.targets:
            return
        with self._numbering() as numbering, self.pool.loan() as open_list:
            aimed = ends if self.knows_its_nodes and not ends.targets else Ends()
            search = yield from self._new_search(open_list, numbering, start, aimed, snapshot)
            search.seeks_every_goal = True
            yield from self._set_out(search, numbering, start, ends, own)
            yield from stages.run(search, own)
            self._note_search(search, ends, own)
            for first in range(0, len(nodes), 8 * GOALS_IN_A_STEP):
                some = slice(first, first + 8 * GOALS_IN_A_STEP)
                codes = np.array([*map(numbering.code_of, nodes[some])], np.uint32)
                search.write_costs(codes, np.array(numbers[some], np.uint32), row)
                yield None
            search.write_target_costs(row)

    def _free(self, place: Place, snapshot: QuerySnapshot[None]) -> Steps[None]:
        """Leave out the blockers round a unit's own node, unless they reach as far as another."""
        own = (yield from self._node_at(place)) if snapshot.forbids else None
        if own is None:
            return
        here, point = self._nodes.position_of(own.node), self._spot_of(place)
        if snapshot.forbids_reaching(here, point):
            others = map(self._nodes.position_of, self._nodes.neighbours_of(own.node))
            reach = min((math.dist(here, other) or math.inf for other in others), default=math.inf)
            snapshot.ignore(frozenset(own_blockers(snapshot.zone_costs, here, point, reach)))

    def _snap_end(
        self, place: Place, snapshot: QuerySnapshot[None], snap: float | None, *, is_start: bool
    ) -> Steps[NodePlace | SnapFailure]:
        own = yield from self._node_at(place)
        if own is not None and not snapshot.forbids:
            return own
        point, anchor = self._spot_of(place), None
        if own is not None:
            forbids = snapshot.forbids_reaching if is_start else snapshot.forbids_standing
            if not forbids(self._nodes.position_of(own.node), point):
                return own
            if is_start:  # A walker on an edge may be nearest to the node that a door has cut off.
                anchor = yield from self._nearest_in_sight(
                    point, self._nodes.neighbours_of(own.node), snapshot
                )
        if anchor is None and snap is not None:
            anchor = next(iter((yield from self._allowed_near(own, point, snap, snapshot))), None)
        if anchor is None:
            return SnapFailure.OFF_GRAPH if own is None else SnapFailure.BLOCKED
        return NodePlace(anchor.node)

    def _nearest_in_sight(
        self, point: Spot, nodes: Iterable[Any], snapshot: QuerySnapshot[None]
    ) -> Steps[Anchor | None]:
        nearest, least = None, math.inf
        for count, anchor in enumerate(map(self._anchor_at, nodes), 1):
            distance = gap(anchor, point)
            if distance < least and not snapshot.forbids_reaching(Vec3(*anchor.position), point):
                nearest, least = anchor, distance
            if count % NODES_IN_A_STEP == 0:
                yield None
        return nearest

    def _anchor_at(self, node: Any) -> Anchor:
        return Anchor(node, self._nodes.position_of(node))

    def _spot_of(self, place: Place) -> Spot:
        if isinstance(place, NodePlace):
            return place.point or self._nodes.position_of(place.node)
        point: Spot = place
        return point


def gap(anchor: Anchor, point: Spot) -> float:
    x, y, z = point
    return math.dist(anchor.position, (x, anchor.position[1] if y is None else y, z))
