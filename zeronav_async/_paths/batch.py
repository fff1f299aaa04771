"""Many searches as one job: in a kernel where the graph has one, and on worker threads."""

import functools
import math
from collections import deque
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NamedTuple, cast

from .._errors import ArgumentError, WorkerLostError
from .._geometry.points import Spots
from .._scheduling.job import Job, JobStatus, Steps, error_of
from .._scheduling.limiter import Permit
from .._scheduling.work import CALL_WORK, STEP_WORK, WorkBudget
from .._search.batching import BatchSearch
from .._search.goals import GoalList, checked_goals
from .._search.graph import Graph, checked_places
from .._search.navigator import Navigator
from .._search.open_list import OpenList
from .._search.options import Options
from .._search.query import Query, SearchResult
from .._search.results import PathReason, PathResult, crossings_of
from .._search.snapshot import ConditionCache
from .._search.validation import PathValidator
from .pathfinder import Answer, Pathfinder

if TYPE_CHECKING:
    from .._scheduling.workers import Workers

LEAST_FOR_WORKERS = 8
CHUNKS_FOR_A_WORKER = 8
"""Small chunks even out the workers' loads, and let bakes in between."""

LARGEST_CHUNK = 256
SEARCHES_BETWEEN_TRIES = 256
"""They are made on the ticking thread when a graph could not be readied for the workers."""


class BatchChunk(NamedTuple):
    """Searches that a worker has been given."""

    searches: BatchSearch
    open_list: OpenList
    job: Job[None]


class Batch:
    def __init__(
        self, pathfinder: Pathfinder, graph: Graph, starts: object, goals: object, options: Options
    ) -> None:
        self._pathfinder = pathfinder
        self._graph = graph
        self._options = options
        self._starts = checked_places(graph, starts, "starts")
        self._count = len(self._starts)
        self._goals = checked_goals(graph, goals, "goals", self._count)
        if self._count != len(self._goals):
            raise ArgumentError(
                f"starts has {self._count} points and goals has {len(self._goals)}; "
                "give one goal for each start"
            )
        self._asked_in_frame = pathfinder.scheduler.frames.frame
        self._results: list[PathResult] = []
        self._query: Query | None = None
        self._job: Job[list[PathResult]] | None = None
        self._timed_out = False
        self._next_try_of_workers = 0

    @property
    def progress(self) -> float:
        return len(self._results) / (self._count or 1)

    def submit(self) -> Job[list[PathResult]]:
        options, scheduler = self._options, self._pathfinder.scheduler
        job = scheduler.submit_task(self, "paths", options.priority, options.group, is_search=True)
        self._job = job
        if options.timeout != math.inf:
            scheduler.set_deadline(job, options.timeout, functools.partial(self._time_out, job))
        return job

    def steps(self) -> Steps[list[PathResult]]:
        navigator = self._pathfinder.binding(self._graph).navigator
        job, begin = self._job, functools.partial(self._answer_some, navigator)
        assert job is not None
        while self._is_unfinished:
            yield from self._pathfinder.admission.run(job, self._options.group, begin, False)
            if self._is_unfinished:
                yield None
        return self._results

    def ended(self, job: Job[list[PathResult]]) -> None:
        self._job = None

    def _answer_some(self, navigator: Navigator[Any]) -> Steps[None]:
        if self._suits_a_kernel and not self._timed_out:
            yield from self._answer_in_bulk(navigator)
        # One search outlasts any edits, so the batch gets on however often they come.
        if self._is_unfinished:
            self._results.append((yield from self._solve(navigator, len(self._results))))

    @property
    def _is_unfinished(self) -> bool:
        return len(self._results) < self._count

    @property
    def _suits_a_kernel(self) -> bool:
        """A kernel neither divides its paths nor keeps part of a search that time cuts short."""
        options = self._options
        return options.spacing is None and not (options.partial and options.timeout < math.inf)

    def _solve(self, navigator: Navigator[Any], index: int) -> Steps[PathResult]:
        query = self._query = Query(self._starts[index], self._goals[index], self._options)
        if self._timed_out:
            answer = Answer(SearchResult(PathReason.TIMED_OUT))
        else:
            answer = yield from self._pathfinder.solve(navigator, query)
            answer.search_result.release()
        return self._pathfinder.result(answer, query, self._asked_in_frame)

    def _answer_in_bulk(self, navigator: Navigator[Any]) -> Steps[None]:
        """Answer as many as can be answered before the world changes."""
        workers, revision, first = (
            self._pathfinder.scheduler.workers,
            navigator.revision,
            len(self._results),
        )
        stop = self._count
        if workers is None or not workers.shares_memory or stop - first < LEAST_FOR_WORKERS:
            workers = None
        elif first < self._next_try_of_workers:
            workers, stop = None, min(stop, self._next_try_of_workers)
        if workers is None and isinstance(self._goals, GoalList):
            stop = min(stop, first + LARGEST_CHUNK)  # Their points are gathered in one step.
        make = yield from navigator.searches(
            self._options, stop - first, for_workers=workers is not None
        )
        if workers is not None and (make is None or navigator.revision != revision):
            self._next_try_of_workers = first + SEARCHES_BETWEEN_TRIES
        elif make is not None and workers is not None:
            yield from self._on_workers(navigator, revision, make, workers)
        elif make is not None:
            with self._pathfinder.pool.loan() as open_list:
                yield from self._in_steps(navigator, revision, make(open_list), stop)
        if self._pathfinder.pool.needs_trimming:
            yield from self._pathfinder.pool.trim()

    def _in_steps(
        self, navigator: Navigator[Any], revision: int, searches: BatchSearch, stop: int
    ) -> Steps[None]:
        self._begin(searches, len(self._results), stop)
        budget = WorkBudget()
        while navigator.revision == revision and not self._timed_out:
            work = budget.left - searches.step(budget.left)
            before = len(self._results)
            yield from self._collect(navigator, searches, navigator.version)
            if len(self._results) == stop:
                return
            if len(self._results) > before and self._pathfinder.admission.has_waiters:
                return  # Long searches elsewhere wait for its permit.
            if searches.is_waiting:
                yield from searches.supply()
            if budget.spend(work + CALL_WORK):
                yield None

    def _on_workers(
        self,
        navigator: Navigator[Any],
        revision: int,
        make: Callable[[OpenList], BatchSearch],
        workers: "Workers",
    ) -> Steps[None]:
        pool, version, first = self._pathfinder.pool, navigator.version, len(self._results)
        total, permit = self._count - first, None
        chunks: deque[BatchChunk] = deque()
        try:
            while True:
                while first < self._count and len(chunks) < workers.limiter.capacity():
                    permit = Permit(workers.limiter, self._options.group)
                    is_held = not self._timed_out and (yield from permit.wait())
                    if not is_held or navigator.revision != revision:
                        permit.release()
                        first = self._count
                        break
                    searches = make(open_list := pool.borrow())
                    size = math.ceil(total / (CHUNKS_FOR_A_WORKER * workers.count))
                    stop = first + min(size, LARGEST_CHUNK)
                    self._begin(searches, first, stop)
                    job = workers.run(permit, "paths", searches.run)
                    chunks.append(BatchChunk(searches, open_list, job))
                    first = stop
                    yield None
                if not chunks or not (yield from self._wait_for(chunks[0].job)):
                    return
                yield from self._collect(navigator, chunks[0].searches, version)
                pool.give_back(chunks.popleft().open_list)
        finally:
            if permit is not None:
                permit.release()
            for chunk in chunks:  # Their scratch is never lent again: a worker may still be in it.
                chunk.searches.stop()
                if not chunk.job.cancel():
                    error_of(chunk.job)  # It needs no logging, since the chunk is not used.

    def _wait_for(self, job: Job[None]) -> Steps[bool]:
        """Return whether the worker has done its chunk in time."""
        try:
            if not self._timed_out:
                yield job
        except WorkerLostError:
            return False
        return job.status is JobStatus.SUCCEEDED

    def _begin(self, searches: BatchSearch, first: int, stop: int) -> None:
        starts, goals = cast(Spots, self._starts).array[first:stop], self._goals
        if isinstance(goals, GoalList):
            searches.begin(starts, *goals.rows(first, stop))
        else:
            searches.begin(starts, cast(Spots, goals).array[first:stop])

    def _collect(
        self, navigator: Navigator[Any], searches: BatchSearch, version: int
    ) -> Steps[None]:
        """Take the results of searches that saw the world as it was in `version`."""
        results, scheduler = self._results, self._pathfinder.scheduler
        is_outdated = version != navigator.version
        while searches.has_results:
            first, frames = len(results), scheduler.frames.frame - self._asked_in_frame
            is_declined = searches.collect(results, frames, STEP_WORK)
            if is_outdated or self._pathfinder.search_ended.has_handlers:
                for index in range(first, len(results)):
                    if is_outdated and (yield from self._is_blocked(navigator, results[index])):
                        results[index] = yield from self._solve(navigator, index)
                    else:
                        self._pathfinder.search_ended.emit_now(results[index])
            if is_declined:
                yield None
                results.append((yield from self._solve(navigator, len(results))))
            if searches.has_results:
                yield None

    def _is_blocked(self, navigator: Navigator[Any], result: PathResult) -> Steps[bool]:
        if not result.has_path:
            return False
        yield None
        search_result = SearchResult(
            None, result.cost, result.length, result.points, dict(crossings_of(result))
        )
        check = PathValidator(
            navigator, search_result, self._options, ConditionCache(self._options.profile)
        )
        return (yield from check.first_cut(0, 0.0)) is not None

    def _time_out(self, job: Job[list[PathResult]]) -> None:
        self._timed_out = True
        if self._query is not None:
            self._query.timed_out = True
        self._pathfinder.scheduler.interrupt(job)
