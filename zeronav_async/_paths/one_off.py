"""Searches that nobody watches afterwards: one at once, or many as a job."""

import functools
import math
import time

from .._errors import ArgumentError
from .._scheduling.blocking import run_inline
from .._scheduling.job import Job, Steps
from .._search.graph import Graph
from .._search.options import Options
from .._search.query import Finding, Query
from .._search.results import PathReason, PathResult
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


class Batch:
    def __init__(
        self, finder: Finder, graph: Graph, starts: object, goals: object, options: Options
    ) -> None:
        self._finder = finder
        self._graph = graph
        self._options = options
        self._starts = graph._places(starts, "starts")
        self._goals = graph._places(goals, "goals")
        if len(self._starts) != len(self._goals):
            raise ArgumentError(
                f"starts has {len(self._starts)} points and goals has {len(self._goals)}; "
                "give one goal for each start"
            )
        self._asked_in_frame = finder.scheduler.frames.frame
        self._query: Query | None = None
        self._timed_out = False
        self.progress = 0.0

    def submit(self) -> Job[list[PathResult]]:
        options, scheduler = self._options, self._finder.scheduler
        job = scheduler.submit_task(self, "paths", options.priority, options.group)
        if options.timeout != math.inf:
            scheduler.set_deadline(job, options.timeout, functools.partial(self._time_out, job))
        return job

    def steps(self) -> Steps[list[PathResult]]:
        finder = self._finder
        navigator = finder.binding(self._graph).navigator
        results = []
        count = len(self._starts)
        for index in range(count):
            if index:
                self.progress = index / count
                yield None
            query = self._query = Query(self._starts[index], self._goals[index], self._options)
            if self._timed_out:
                answer = Answer(Finding(PathReason.TIMED_OUT))
            else:
                answer = yield from finder.solve(navigator, query)
                answer.finding.release()
            results.append(finder.result(answer, query, self._asked_in_frame))
        return results

    def ended(self, job: Job[list[PathResult]]) -> None:
        """Nobody but the job's holder needs to know."""

    def _time_out(self, job: Job[list[PathResult]]) -> None:
        self._timed_out = True
        if self._query is not None:
            self._query.timed_out = True
            self._finder.scheduler.interrupt(job)
