"""The stages of one search for a flow field, and the freeing of what it leaves."""

import math

from .._geometry.points import Spots
from .._scheduling.job import Steps
from .._scheduling.scheduler import Scheduler
from .._search.frontier import Frontier
from .._search.navigator import Navigator
from .._search.options import Options
from .._search.query import Footless
from .._search.scratch import STEP_WORK, Allowance, shrinking
from .astar import AStar
from .flow_table import FlowTable
from .standing import GridRules, View, settle

GOAL_WORK = 600
BYTES_FREED_AT_ONCE = 1 << 19


class FlowSearch:
    def __init__(
        self, scheduler: Scheduler, navigator: Navigator[View], goals: Spots, options: Options
    ) -> None:
        self._scheduler = scheduler
        self._navigator = navigator
        self._goals = goals
        self._options = options
        self._version: int | None = None
        self.progress = 0.0

    @property
    def has_missed_edits(self) -> bool:
        return self._version not in (None, self._navigator.version)

    def steps(self) -> Steps[tuple[FlowTable, int]]:
        """Gives the table, and the version of the world that it is true to."""
        self._version = self._navigator.version
        rules = yield from self._navigator.full_rules(self._options)
        hops = yield from self._navigator.hops(rules)
        frontier = Frontier()
        try:
            search = AStar(frontier, rules.pricer, hops)
            search.begin_field(rules.ground.footing)
            yield from self._add_goals(search, rules)
            yield from self._spread(search, math.prod(rules.ground.ground.size))
            yield from shrinking(frontier.shrink_heap)
        except GeneratorExit:
            free_in_slices(self._scheduler, frontier)
            raise
        return FlowTable(frontier, rules.ground.version.cells), rules.version

    def _add_goals(self, search: AStar, rules: GridRules) -> Steps[None]:
        allowance = Allowance()
        work = GOAL_WORK * (2 if rules.forbids else 1)
        for index in range(len(self._goals)):
            cell = yield from settle(rules, self._goals[index], None)
            if not isinstance(cell, Footless):
                search.add_goal(cell)
            if allowance.is_spent_by(work):
                yield None

    def _spread(self, search: AStar, cells: int) -> Steps[None]:
        while not search.step(STEP_WORK):
            self.progress = min(search.expanded / cells, 1.0)
            yield None


def free_in_slices(scheduler: Scheduler, frontier: Frontier) -> None:
    if frontier.nbytes > BYTES_FREED_AT_ONCE:
        scheduler.leftovers.add(shrinking(frontier.shrink), waits_for_ticks=True)
