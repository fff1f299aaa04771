"""A search of any length as a job's task, for the answers that are not paths."""

import math
from collections.abc import Callable
from typing import Generic, TypeVar

from .._errors import JobTimeoutError
from .._scheduling.job import Job, Steps
from .._search.graph import Graph
from .._search.query import Query
from .pathfinder import Pathfinder

T = TypeVar("T")


class SearchTask(Generic[T]):
    """It waits for permits as paths do, so that many of them cannot take all the memory."""

    __slots__ = ("_begin", "_graph", "_job", "_pathfinder", "_query")

    def __init__(
        self, pathfinder: Pathfinder, graph: Graph, query: Query, begin: Callable[[], Steps[T]]
    ) -> None:
        self._pathfinder, self._query, self._begin = pathfinder, query, begin
        self._graph = graph  # Its navigator does not keep it alive.
        self._job: Job[T] | None = None

    @property
    def progress(self) -> float:
        return self._query.progress

    def submit(self, name: str) -> Job[T]:
        options, scheduler = self._query.options, self._pathfinder.scheduler
        job = scheduler.submit_task(self, name, options.priority, options.group, is_search=True)
        self._job = job
        if options.timeout != math.inf:
            error = JobTimeoutError(f"the job {name!r} did not end in {options.timeout:g} s")
            scheduler.set_deadline(job, options.timeout, lambda: scheduler.fail(job, error))
        return job

    def steps(self) -> Steps[T]:
        assert self._job is not None
        pathfinder, group = self._pathfinder, self._query.options.group
        result = yield from pathfinder.admission.run(self._job, group, self._begin, True)
        if pathfinder.pool.needs_trimming:
            yield from pathfinder.pool.trim()
        return result

    def ended(self, job: Job[T]) -> None:
        self._job = None
