"""The stages of one search on a grid."""

import math

from .._scheduling.job import Steps
from .._search import stages
from .._search.frontier import Frontier
from .._search.hops import Hops
from .._search.navigator import Navigator
from .._search.query import Finding, Footless, Query
from .._search.results import PathReason
from .._search.scratch import ScratchPool
from .._search.smoothing import Smoother
from .._search.trail import Trail
from .astar import AStar
from .cell_search import CellSearch
from .ground import Cell
from .jump_search import JumpSearch
from .reachability import IslandLinks
from .ruler import Ruler
from .standing import GridRules, View, nearest_cell, settle


class GridSearch:
    __slots__ = ("_hops", "_island_links", "_pool", "_query", "_rules")

    def __init__(
        self, query: Query, rules: GridRules, pool: ScratchPool, island_links: IslandLinks
    ) -> None:
        self._query = query
        self._rules = rules
        self._pool = pool
        self._island_links = island_links
        self._hops: Hops | None = None

    def steps(self, navigator: Navigator[View]) -> Steps[Finding]:
        query, rules = self._query, self._rules
        options = query.options
        start = yield from settle(rules, query.start, options.snap)
        goal = yield from settle(rules, query.goal, options.snap)
        if isinstance(start, Footless):
            return Finding(start.at_start)
        if rules.attachments:
            self._hops = yield from navigator.hops(rules)
        reason = None
        if isinstance(goal, Footless):
            reason = goal.at_goal
        elif (
            yield from self._island_links.separates(rules.ground.version, self._hops, start, goal)
        ):
            reason = PathReason.UNREACHABLE
        if reason is not None and not options.partial:
            return Finding(reason)
        with self._pool.loan() as frontier:
            if reason is None and not isinstance(goal, Footless):
                search, reason = yield from self._seek_goal(frontier, start, goal)
            else:
                search = yield from self._aim_at_nearest(frontier, start)
                reason = yield from stages.run(search, query, known=reason)
            if reason is not None and not options.partial:
                return Finding(reason)
            trail = Trail(search, options.smooth, 1)
            finding = yield from stages.trace(search, trail, reason)
        if options.smooth:
            ruler = Ruler(rules.ground.footing, rules.pricer, False)
            return (yield from Smoother(finding, trail.costs, ruler).smoothed())
        return finding

    def _seek_goal(
        self, frontier: Frontier, start: Cell, goal: Cell
    ) -> Steps[tuple[CellSearch, PathReason | None]]:
        query, rules = self._query, self._rules
        ground, version, footing = rules.ground
        if query.options.partial:
            # Jumps pass over cells, any of which may turn out to be the nearest.
            search = self._new_search(frontier, may_jump=self._is_sure_to_arrive())
            search.keep_nearest(ground.located(query.goal, version.cells), -1)
        else:
            search = self._new_search(frontier, may_jump=True)
        self._begin(search, start, goal, can_end_there=True)
        if query.options.partial or (
            version.is_labelled and not rules.forbids and not footing.is_picky
        ):
            return search, (yield from stages.run(search, query))
        guard = self._island_links.guard(rules, self._hops, start, goal, self._pool)
        try:
            return search, (yield from stages.run(search, query, guard))
        finally:
            guard.close()

    def _aim_at_nearest(self, frontier: Frontier, start: Cell) -> Steps[CellSearch]:
        """Head for the nearest cell that might be reached. If it is, nothing need be flooded."""
        query, rules = self._query, self._rules
        ground, version, _ = rules.ground
        beside = start if self._hops is None else None
        aim = yield from nearest_cell(rules.ground, rules.pricer, query.goal, math.inf, beside)
        aim = aim or start
        target = ground.located(query.goal, version.cells)
        may_jump = self._is_sure_to_arrive()
        search = self._new_search(frontier, may_jump)
        search.keep_nearest(target, math.dist(ground.center_of(aim), target))
        self._begin(search, start, aim, can_end_there=isinstance(search, JumpSearch))
        return search

    def _is_sure_to_arrive(self) -> bool:
        """On even ground, at a cell on the start's own island."""
        options = self._query.options
        is_limited = options.max_expanded or min(options.max_cost, options.timeout) < math.inf
        return (
            self._rules.ground.version.is_labelled
            and not is_limited
            and self._query.any_end_seed is None
        )

    def _new_search(self, frontier: Frontier, may_jump: bool) -> CellSearch:
        rules = self._rules
        ground, _, footing = rules.ground
        is_plain = rules.pricer is None and self._hops is None and footing.is_even
        # Where nothing costs anything, all ways tie, and jumps would prune the wrong ones.
        jumps = may_jump and is_plain and ground.size[1] == 1 and footing.lowest_cost > 0
        return (JumpSearch if jumps else AStar)(frontier, rules.pricer, self._hops)

    def _begin(self, search: CellSearch, start: Cell, goal: Cell, can_end_there: bool) -> None:
        footing = self._rules.ground.footing
        search.begin(
            footing, start, goal, can_end_there, self._rules.tariff.lowest_rate(footing.lowest_cost)
        )
        stages.set_limits(search, self._query)
