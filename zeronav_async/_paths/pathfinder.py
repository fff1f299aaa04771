"""Runs searches for one runtime, on any graph."""

import math
import time
import weakref
from collections.abc import Callable
from typing import Any, NamedTuple

import attrs

from .._scheduling.admission import Admission
from .._scheduling.blocking import run_inline
from .._scheduling.job import Steps
from .._scheduling.scheduler import Scheduler
from .._scheduling.signals import Emitter
from .._search.batching import result_of
from .._search.goals import checked_goal
from .._search.graph import Graph, checked_graph, checked_place, new_navigator
from .._search.navigator import Navigator, NavigatorContext
from .._search.options import Options
from .._search.query import Goals, Query, SearchResult
from .._search.results import PathResult, PathStatus
from .._search.scratch import ScratchPool
from .._search.snapshot import ConditionCache
from .._search.spacing import spaced
from .._search.validation import Blockage, PathValidator
from .._world.links import Link
from .._world.volumes import is_moving
from .._world.world import World
from .watcher import Watcher

MAX_TRIES = 3


@attrs.define
class Answer:
    """A search's result, and the versions of the graph in which it was found and last checked."""

    search_result: SearchResult
    searched_in: int = 0
    checked_in: int = 0
    conditions: ConditionCache | None = None
    cut: Blockage | None = None
    query: Query | None = None
    """An agent sets this to the search that it made, if that differs from the one asked for."""


class Binding(NamedTuple):
    navigator: Navigator[Any]
    watcher: Watcher


class Pathfinder:
    def __init__(self, scheduler: Scheduler, avoid_cost: float) -> None:
        self.scheduler = scheduler
        self.pool = ScratchPool()
        self.admission = Admission(scheduler)
        self.search_ended: Emitter[PathResult] = Emitter(scheduler)
        self.world = World(scheduler, self, avoid_cost)
        self._bindings: weakref.WeakKeyDictionary[Graph, Binding] = weakref.WeakKeyDictionary()

    def binding(self, graph: Graph) -> Binding:
        binding = self._bindings.get(graph)
        if binding is None:
            navigator = new_navigator(graph, NavigatorContext(self.world, self.pool, id(graph)))
            binding = self._bindings[graph] = Binding(navigator, Watcher(self.scheduler, navigator))
        return binding

    def checked(self, graph: object, name: str) -> Graph:
        return checked_graph(graph, self.world, name)

    def is_attached(self, link: Link, graph: object) -> bool:
        return run_inline(
            self.binding(self.checked(graph, "graph")).navigator.is_attached(link), self.scheduler
        )

    def find_path(self, graph: Graph, start: object, goal: object, options: Options) -> PathResult:
        start, goal = checked_place(graph, start, "start"), checked_goal(graph, goal, "goal")
        navigator, result = self.binding(graph).navigator, None
        if options.timeout == math.inf and options.spacing is None:
            result = navigator.find_at_once(start, goal, options)
        if result is None:
            query = Query(start, goal, options, is_blocking=True)
            return self.result(self.solve_now(navigator, query), query, self.scheduler.frames.frame)
        if self.pool.needs_trimming:
            run_inline(self.pool.trim())
        if self.scheduler.deferred_free.waiting:
            self.scheduler.deferred_free.free_now()
        self.search_ended.emit_now(result)
        return result

    def is_reachable(self, graph: Graph, a: object, b: object, options: Options) -> bool:
        start, goal = checked_place(graph, a, "a"), checked_goal(graph, b, "b")
        navigator = self.binding(graph).navigator
        if (verdict := navigator.can_reach_at_once(start, goal, options)) is not None:
            if self.scheduler.deferred_free.waiting:
                self.scheduler.deferred_free.free_now()
            return verdict
        query = Query(start, goal, options, is_blocking=True, needs_path=False)
        return self.solve_now(navigator, query).search_result.reason is None

    def solve(self, navigator: Navigator[Any], query: Query) -> Steps[Answer]:
        """Search, and search again if the edits made meanwhile have cut the path."""
        options = query.options
        for attempt in range(1, MAX_TRIES + 1):
            snapshot = navigator.kept_snapshot(options)
            if snapshot is None:
                snapshot = yield from navigator.search_snapshot(options)
            search_result = yield from navigator.search(query, snapshot)
            if options.spacing is not None and len(search_result.points):
                search_result = yield from spaced(search_result, options.spacing)
            if self.pool.needs_trimming:
                yield from self.pool.trim()
            answer = Answer(search_result, snapshot.version, navigator.version, snapshot.answers)
            if answer.checked_in != answer.searched_in and len(search_result.points):
                answer.conditions = answer.conditions or ConditionCache(options.profile)
                is_edited = navigator.ground_changed_in > answer.searched_in
                check = PathValidator(
                    navigator, search_result, options, answer.conditions, is_edited
                )
                answer.cut = yield from check.first_cut(0, 0.0)
            if answer.cut is None or query.timed_out:
                break
            if query.passes_movers and is_moving(answer.cut.source):
                break
            if attempt < MAX_TRIES:
                search_result.release()
            yield None
        return answer

    def solve_now(self, navigator: Navigator[Any], query: Query) -> Answer:
        """Serve a blocking call. Nobody will watch the path, so it pins no ground."""
        look_at_clock = None if query.options.timeout == math.inf else _stopwatch(query)
        answer = run_inline(self.solve(navigator, query), self.scheduler, look_at_clock)
        answer.search_result.release()
        self.scheduler.deferred_free.free_now()
        return answer

    def result(self, answer: Answer, query: Query, asked_in_frame: int) -> PathResult:
        found = answer.search_result
        status = PathStatus.BLOCKED if answer.cut else found.status
        result = published(found, status, query, self.scheduler.frames.frame - asked_in_frame)
        self.search_ended.emit_now(result)
        return result

    def close(self) -> None:
        for binding in self._bindings.values():
            binding.navigator.close()
        self.pool.clear()
        self._bindings.clear()


def published(found: SearchResult, status: PathStatus, query: Query, frames: int) -> PathResult:
    found.points.setflags(write=False)
    values = (
        status,
        found.reason,
        found.cost,
        found.length,
        found.points,
        frames,
        query.expanded,
        found.crossings,
        found.route,
        found.goal_index if type(query.goal) is Goals and len(found.points) else None,
        None if query.options.smooth else found.nodes,
    )
    return result_of(values)


def _stopwatch(query: Query) -> Callable[[], None]:
    """No tick moves the runtime's time during a blocking call, so this goes by real time."""
    deadline = time.perf_counter() + query.options.timeout

    def look() -> None:
        query.timed_out = time.perf_counter() >= deadline

    return look
