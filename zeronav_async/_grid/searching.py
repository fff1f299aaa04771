"""The stages of one search on a grid."""

import itertools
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
from .bucket_search import BucketSearch
from .cell_search import CellSearch
from .ground import Cell
from .jump_search import JumpSearch
from .methods import Method, Methods, is_seamless, steps_of_a_try
from .reachability import IslandLinks
from .ruler import Ruler
from .standing import GridRules, View, nearest_cell, settle

NEAR_WORK = 5000
"""A step of the try that plain A* has at a near goal."""

STEPS_BEFORE_A_FLOOD = 2
"""Many searches that jump are over by then, and never pay for a guard."""


class GridSearch:
    __slots__ = ("_hops", "_island_links", "_methods", "_pool", "_query", "_rules")

    def __init__(
        self,
        query: Query,
        rules: GridRules,
        pool: ScratchPool,
        island_links: IslandLinks,
        methods: Methods,
    ) -> None:
        self._query = query
        self._rules = rules
        self._pool = pool
        self._island_links = island_links
        self._methods = methods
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
            if isinstance(search, BucketSearch):
                self._methods.guides.note_searches(1, search.expanded, start)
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
        query = self._query
        ground, version, _ = self._rules.ground
        if not query.options.partial or not self._is_limited():
            search = yield from self._begin_fastest(frontier, start, goal)
            if not query.options.partial or not isinstance(search, AStar):
                reason = yield from self._run_guarded(search, start, goal)
                if reason is None or not query.options.partial:
                    return search, reason
        # Only plain A* visits every cell, any of which may turn out to be the nearest.
        search = self._plain_search(frontier)
        search.keep_nearest(ground.located(query.goal, version.cells), -1)
        self._begin(search, start, goal)
        return search, (yield from stages.run(search, query))

    def _begin_fastest(self, frontier: Frontier, start: Cell, goal: Cell) -> Steps[CellSearch]:
        rules, hops = self._rules, self._hops
        if steps := steps_of_a_try(rules, hops, start, goal):
            near = self._plain_search(frontier)
            self._begin(near, start, goal)
            for _ in range(steps):
                if near.step(NEAR_WORK):
                    return near
                yield None
        may_use_buckets = not self._query.options.max_expanded
        method = yield from self._in_time(self._methods.fastest(rules, hops, may_use_buckets))
        search = method.search_in(frontier)
        self._begin(search, start, goal)
        return search

    def _in_time(self, choosing: Steps[Method]) -> Steps[Method]:
        """Seams may take many frames to mark, and a search that has timed out waits for none."""
        try:
            while True:
                yield next(choosing)
                if self._query.timed_out:
                    return Method(AStar, self._rules, self._hops)
        except StopIteration as stop:
            method: Method = stop.value
            return method

    def _run_guarded(self, search: CellSearch, start: Cell, goal: Cell) -> Steps[PathReason | None]:
        rules = self._rules
        _, version, footing = rules.ground
        if version.is_labelled and not rules.forbids and not footing.is_picky:
            return (yield from stages.run(search, self._query))
        guard = self._island_links.guard(rules, self._hops, start, goal, self._pool)
        can_wait = version.is_labelled and isinstance(search, JumpSearch)
        delay = itertools.repeat(None, STEPS_BEFORE_A_FLOOD if can_wait else 0)
        try:
            return (yield from stages.run(search, self._query, itertools.chain(delay, guard)))
        finally:
            guard.close()

    def _aim_at_nearest(self, frontier: Frontier, start: Cell) -> Steps[CellSearch]:
        """Head for the nearest cell that might be reached. If it is, nothing need be flooded."""
        query, rules = self._query, self._rules
        ground, version, _ = rules.ground
        beside = start if self._hops is None else None
        aim = yield from nearest_cell(rules.ground, rules.pricer, query.goal, math.inf, beside)
        aim = aim or start
        # Plain A* ends at the cheapest of equally near cells. Only bare, even ground forgoes that.
        is_bare = is_seamless(rules, self._hops) and ground.size[1] == 1
        if version.is_labelled and is_bare and not self._is_limited():
            return (yield from self._begin_fastest(frontier, start, aim))
        target = ground.located(query.goal, version.cells)
        search = self._plain_search(frontier)
        search.keep_nearest(target, math.dist(ground.center_of(aim), target))
        self._begin(search, start, aim, can_end_there=False)
        return search

    def _plain_search(self, frontier: Frontier) -> CellSearch:
        return Method(AStar, self._rules, self._hops).search_in(frontier)

    def _is_limited(self) -> bool:
        """Whether it may end short of a goal that can be reached."""
        options, is_aimless = self._query.options, self._query.any_end_seed is not None
        return options.is_limited or options.timeout < math.inf or is_aimless

    def _begin(
        self, search: CellSearch, start: Cell, goal: Cell, can_end_there: bool = True
    ) -> None:
        search.begin(start, goal, can_end_there)
        stages.set_limits(search, self._query)
