"""A search that blocks until it is over."""

import math
import time

from .._scheduling.blocking import run_inline
from .._scheduling.job import Steps
from .._search.graph import Graph
from .._search.options import Options
from .._search.query import Query
from .._search.results import PathResult
from .finder import Answer, Finder


def find_path(
    finder: Finder, graph: Graph, start: object, goal: object, options: Options
) -> PathResult:
    query = Query(graph._place(start, "start"), graph._place(goal, "goal"), options)
    query.is_blocking = True
    steps = finder.solve(finder.binding(graph).navigator, query)
    if options.timeout != math.inf:
        steps = _against_the_clock(steps, query)
    answer = run_inline(steps, finder.scheduler)
    answer.finding.release()
    return finder.result(answer, query, finder.scheduler.frames.frame)


def _against_the_clock(steps: Steps[Answer], query: Query) -> Steps[Answer]:
    """No tick moves the runtime's time during a blocking call, so this goes by real time."""
    deadline = time.perf_counter() + query.options.timeout
    try:
        request = next(steps)
        while True:
            try:
                value = yield request
            except Exception as error:
                query.timed_out = time.perf_counter() >= deadline
                request = steps.throw(error)
            else:
                query.timed_out = time.perf_counter() >= deadline
                request = steps.send(value)
    except StopIteration as stop:
        answer: Answer = stop.value
        return answer
