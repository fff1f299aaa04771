"""A search that blocks until it is over."""

import math
import time
from collections.abc import Callable

from .._scheduling.blocking import run_inline
from .._search.graph import Graph
from .._search.options import Options
from .._search.query import Query
from .._search.results import PathResult
from .finder import Finder


def find_path(
    finder: Finder, graph: Graph, start: object, goal: object, options: Options
) -> PathResult:
    query = Query(graph._place(start, "start"), graph._place(goal, "goal"), options)
    query.is_blocking = True
    steps = finder.solve(finder.binding(graph).navigator, query)
    look_at_clock = None if options.timeout == math.inf else _stopwatch(query)
    answer = run_inline(steps, finder.scheduler, look_at_clock)
    answer.finding.release()
    return finder.result(answer, query, finder.scheduler.frames.frame)


def _stopwatch(query: Query) -> Callable[[], None]:
    """No tick moves the runtime's time during a blocking call, so this goes by real time."""
    deadline = time.perf_counter() + query.options.timeout

    def look() -> None:
        query.timed_out = time.perf_counter() >= deadline

    return look
