"""The cheapest costs from many starts to many goals, as one job on one snapshot."""

from .. import _checks
from .._errors import ArgumentError
from .._geometry.arrays import empty_for_steps
from .._scheduling.job import Job, Steps
from .._search.goals import MAX_GOALS, GoalList, checked_goals
from .._search.graph import Graph, checked_places
from .._search.options import Options
from .._search.query import Costs, Goals, Query
from .pathfinder import Pathfinder
from .tasks import SearchTask

MAX_ENTRIES = 1 << 26


def submit_costs(
    pathfinder: Pathfinder, graph: Graph, starts: object, goals: object, options: Options
) -> Job[Costs]:
    rows, columns = checked_places(graph, starts, "starts"), checked_goals(graph, goals, "goals", 1)
    _checks.few_enough(len(columns), MAX_GOALS, "goals")
    if len(rows) * len(columns) > MAX_ENTRIES:
        raise ArgumentError(
            f"starts and goals would make {len(rows) * len(columns):,} pairs, and a table may "
            f"hold {MAX_ENTRIES:,}; ask for some of the starts at a time"
        )
    navigator, query = pathfinder.binding(graph).navigator, Query(None, Goals(columns), options)
    # These make each pair's answer depend on a search of its own.
    is_by_pairs = options.smooth or options.max_expanded or isinstance(columns, GoalList)
    fill = navigator.fill_costs_by_pairs if is_by_pairs else navigator.fill_costs

    def steps() -> Steps[Costs]:
        costs = empty_for_steps((len(rows), len(columns)))
        if costs.size:
            snapshot = navigator.kept_snapshot(options)
            snapshot = snapshot or (yield from navigator.search_snapshot(options))
            yield from fill(costs, rows, query, snapshot)
        return costs

    return SearchTask(pathfinder, graph, query, steps).submit("costs")
