"""A path's request in flight, its latest result, and its walker's progress along that.

A `Path` is the public face of one tracker, and an agent's controller steers by one.
"""

import math
from collections.abc import Callable
from typing import Any, Protocol

import attrs

from .._errors import logger
from .._geometry.points import Spot, Vec3
from .._scheduling.job import CANCELLED, ROUTINE, RUNNING, SUCCEEDED, Job, Priority, Steps
from .._scheduling.signals import Emitter, Signal
from .._search.goals import is_same_goal
from .._search.graph import Graph, identity_of, position_of
from .._search.navigator import Navigator
from .._search.options import Options
from .._search.query import Lease, Place, Query, SearchResult
from .._search.results import PathReason, PathResult, PathStatus
from .._search.validation import Blockage
from .._world.volumes import is_moving
from .pathfinder import Answer, Pathfinder
from .watcher import Progress, Watch, Watcher

SUPERSEDED = PathResult(PathStatus.CANCELLED, PathReason.SUPERSEDED)
BAD_STARTS = (PathReason.START_BLOCKED, PathReason.START_OFF_GRAPH)


class PathController(Protocol):
    """An agent. It moves without telling its tracker, and acts on what the tracker finds."""

    @property
    def position(self) -> Vec3: ...
    def set_position(self, point: object) -> None: ...
    def progress_on(self, watch: Watch) -> Progress | None: ...
    def guarded(self, react: Callable[..., None], *args: object) -> None: ...
    def solve(self, query: Query) -> Steps[Answer]: ...
    @property
    def awaits_openings(self) -> bool: ...
    def way_may_be_open(self, is_routine: bool) -> None: ...
    def search_ended(self, request: "PathRequest") -> None: ...
    def path_blocked(self) -> None: ...
    def give_up(self) -> None: ...
    def replace_path(self) -> None: ...


class EventFactory(Protocol):
    def event(self, tracker: "PathTracker", cut: Blockage | None) -> object:
        """Return what `blocked` carries, or with no cut, what `unblocked` does."""


@attrs.define(eq=False, repr=False)
class PathTracker:
    pathfinder: Pathfinder
    graph: Graph
    options: Options
    controller: PathController | None = None
    event_factory: EventFactory | None = None
    status: PathStatus = PathStatus.IDLE
    request: "PathRequest | None" = None
    result: PathResult | None = None
    watch: Watch | None = None
    place: Place | None = None  # This is where the walker is.
    goal: Place | None = None  # A search that is cancelled or fails clears it.
    is_closed: bool = False
    navigator: Navigator[Any] = attrs.field(init=False)
    watcher: Watcher = attrs.field(init=False)
    _outcome: PathStatus = PathStatus.IDLE  # This is how the last request ended.
    _start: Place | None = None
    _next_goal: Place | None = None
    _lease: Lease | None = None
    _is_unprojected: bool = False  # The walker has moved, and the watch's progress has not.
    _signals: dict[str, Emitter[Any]] = attrs.Factory(dict)

    def __attrs_post_init__(self) -> None:
        self.navigator, self.watcher = self.pathfinder.binding(self.graph)

    @property
    def is_blocked(self) -> bool:
        return self.watch is not None and self.watch.is_blocked

    @property
    def is_stale(self) -> bool:
        return self.watch is not None and self.watcher.openings.is_stale(self.watch)

    def close(self) -> None:
        if not self.is_closed:
            self.is_closed = True
            self.cancel()
            self.stop_watching()
            for signal in self._signals.values():
                signal.end()

    # Requests

    def search(
        self, start: Place, goal: Place, is_repath: bool = False, is_routine: bool = False
    ) -> Job[PathResult]:
        """Replace the request in flight. A full queue refuses no repath, as no user would hear.

        One that `is_routine` answers something that keeps moving, so other searches go first.
        """
        replaced, query = self.request, Query(start, goal, self.options)
        query.passes_movers = self.controller is not None
        priority: str = self.options.priority
        if is_routine:
            priority = Priority.NORMAL if priority is Priority.HIGH else ROUTINE
        request = self.request = PathRequest(self, query, priority, replaced, is_repath)
        self._start, self.goal, self._next_goal = start, goal, None
        self._update_status()
        if replaced is not None:
            self.pathfinder.scheduler.succeed(replaced.job, SUPERSEDED)
        self._move_to(start)
        return request.job

    def chase(self, start: Place, goal: Place) -> None:
        is_new = self.goal is None or not is_same_goal(self.graph, goal, self.goal, self.options)
        if self.request is not None:
            self._next_goal = goal if is_new else None
        elif is_new or self._may_do_better_from(start):
            self.search(start, goal)
        self._move_to(start)

    def repath(self, is_routine: bool) -> None:
        if self.controller is not None:
            self.controller.guarded(self.controller.way_may_be_open, is_routine)
        elif self.options.auto_repath and self.request is None and self.goal is not None:
            self.search(self.place, self.goal, is_repath=True, is_routine=is_routine)

    def cancel(self) -> None:
        if self.request is not None:
            self.request.job.cancel()

    def request_ended(self, request: "PathRequest") -> None:
        if request is not self.request:
            return
        if self.controller is None:
            self._take_up(request)
        else:
            self.controller.guarded(self._take_up, request)

    def _may_do_better_from(self, start: Place) -> bool:
        reason, graph = None if self.result is None else self.result.reason, self.graph
        if self.is_stale or reason is PathReason.TIMED_OUT:
            return True
        return reason in BAD_STARTS and (
            identity_of(graph, start, self.options) != identity_of(graph, self._start, self.options)
        )

    def _take_up(self, request: "PathRequest") -> None:
        next_goal, self._next_goal, self.request = self._next_goal, None, None
        status = request.job.status
        if status is SUCCEEDED and request.answer is not None:
            self.publish(request.job.result(), request.answer, request.is_shut_off)
            if self.place is not request.query.start:
                self._follow_walker()
        else:
            self.goal = None
            self._outcome = PathStatus.CANCELLED if status is CANCELLED else PathStatus.FAILED
            self._update_status()
        if next_goal is not None and status is not CANCELLED:
            self.search(self.place, next_goal, is_repath=True)
        elif self.options.auto_repath and (watch := self.watch) is not None:
            if watch.is_blocked:
                self.repath(is_moving(watch.culprit))
            elif self.watcher.openings.may_help(watch):
                self.repath(self.watcher.openings.is_routine(watch))
        if self.controller is not None:
            self.controller.search_ended(request)

    def publish(self, result: PathResult, answer: Answer, is_shut_off: bool = False) -> None:
        self.stop_watching()
        found, options = answer.search_result, self.options
        if answer.query is not None:
            options = answer.query.options
        self.result, self._is_unprojected = result, False
        self._outcome = result.status if answer.cut is None else found.status
        # The watch outlives a path that is dropped. Held here, the lease goes with the path.
        self._lease, found.lease = found.lease, None
        watch = self.watch = Watch(self, self.watcher.on_dropped)
        watch.begin(found, options, answer.conditions, answer.searched_in, answer.cut)
        if found.reason is not None and self.awaits_openings:
            self.watcher.openings.add(watch, is_shut_off)
        self.watcher.add(watch, answer.checked_in)
        self._update_status()
        if self._signals:
            self._emit("updated", result)
        if answer.cut is not None:
            self._announce("blocked", answer.cut)

    @property
    def awaits_openings(self) -> bool:
        controller = self.controller
        return self.options.auto_repath if controller is None else controller.awaits_openings

    # The walker

    def set_place(self, place: Place, progress: Progress | None = None) -> None:
        """Without `progress`, the walker is at the nearest point of the path."""
        if progress is None:
            spot = self._spot_of(place)  # A graph's callback may refuse it.
            progress = None if self.watch is None else self.watch.progress_at(spot)
        self.place, self._is_unprojected = place, False
        if self.watch is not None and progress is not None:
            self.watcher.walker_moved(self.watch, progress)

    def update_progress(self) -> None:
        if self._is_unprojected:
            self._follow_walker()
        watch, controller = self.watch, self.controller
        if watch is not None and controller and (progress := controller.progress_on(watch)):
            watch.progress = progress

    def _move_to(self, place: Place) -> None:
        if place is not self.place:
            self.place, watch = place, self.watch
            # From the start of a clear path it can only go on, which nobody needs to hear of yet.
            if watch is not None and not watch.is_blocked and watch.progress == (0, 0.0):
                self._is_unprojected = True
            else:
                self._follow_walker()

    def _follow_walker(self) -> None:
        watch, self._is_unprojected = self.watch, False
        if watch is None or not watch.has_points:
            return
        try:
            spot = self._spot_of(self.place)
        except Exception as error:  # A graph's callback raised in the middle of a change.
            self.check_failed(error)
        else:
            self.watcher.walker_moved(watch, watch.progress_at(spot))

    def _spot_of(self, place: Place) -> Spot:
        x, y, z = place if type(place) is tuple else position_of(self.graph, place)
        return (x, y, z)  # Kernels take no subclass of tuple.

    # What the watcher reports

    def path_blocked(self, cut: Blockage) -> None:
        self._update_status()
        self._announce("blocked", cut)
        if self.controller is None:
            self.repath(is_moving(cut.source))
        else:
            self.controller.guarded(self.controller.path_blocked)

    def path_unblocked(self, status: PathStatus) -> None:
        if self.result is not None and self.result.status is PathStatus.BLOCKED:
            self.result = attrs.evolve(self.result, status=status)
        self._update_status()
        self._announce("unblocked", None)

    def check_failed(self, error: Exception) -> None:
        logger.error("a path failed, since watching it raised %r", error, exc_info=error)
        self.stop_watching()
        if self.watch is not None:
            self.watch.is_blocked, self.watch.culprit = False, None
        self._outcome = PathStatus.FAILED
        if self.request is None:
            self.goal = None
        self._update_status()
        if self.controller is not None:
            self.controller.give_up()

    def stop_watching(self) -> None:
        if self._lease is not None:
            self._lease.release()
        if self.watch is not None:
            self.watcher.remove(self.watch)

    # Signals

    def signal(self, name: str, flag: str | None = None) -> Signal[Any]:
        """Each is made at its first use, since most paths have no handlers."""
        if name not in self._signals:
            self._signals[name] = Emitter(self.pathfinder.scheduler, flag)
            if self.is_closed:
                self._signals[name].end()
        return self._signals[name].signal

    def _update_status(self) -> None:
        if self.request is not None:
            status = PathStatus.COMPUTING
        elif self.is_blocked and self._outcome is not PathStatus.FAILED:
            status = PathStatus.BLOCKED
        else:
            status = self._outcome
        if status is not self.status:
            self.status = status
            if self._signals:
                self._emit("status_changed", status)

    def _announce(self, name: str, cut: Blockage | None) -> None:
        if self.event_factory is not None:
            self._emit(name, self.event_factory.event(self, cut))

    def _emit(self, name: str, value: object) -> None:
        if name in self._signals:
            self._signals[name].emit(value)


class PathRequest:
    """One search, as a job's task. It keeps its tracker alive until it ends."""

    __slots__ = ("_asked_in_frame", "_tracker", "answer", "is_shut_off", "job", "query")

    def __init__(
        self,
        tracker: PathTracker,
        query: Query,
        priority: str,
        replaced: "PathRequest | None",
        past_limits: bool,
    ) -> None:
        scheduler, options = tracker.pathfinder.scheduler, query.options
        self._tracker, self.query, self._asked_in_frame = tracker, query, scheduler.frames.frame
        self.answer: Answer | None = None
        self.is_shut_off = False
        replacing = None if replaced is None else replaced.job
        self.job: Job[PathResult] = scheduler.submit_task(
            self, "path", priority, options.group, replacing, past_limits, True
        )
        if options.timeout != math.inf:
            scheduler.set_deadline(self.job, options.timeout, self._time_out)

    @property
    def progress(self) -> float:
        return self.query.progress

    def steps(self) -> Steps[PathResult]:
        admission = self._tracker.pathfinder.admission
        return admission.run(self.job, self.query.options.group, self._search, True)

    def _search(self) -> Steps[PathResult]:
        tracker, query = self._tracker, self.query
        if (answer := self.answer) is None:
            query.expanded = 0
            if tracker.controller is None:
                answer = yield from tracker.pathfinder.solve(tracker.navigator, query)
            else:
                answer = yield from tracker.controller.solve(query)
            self.answer = answer
        if tracker.controller is not None:
            yield None  # Setting an agent going is a step's work in itself.
        if (found := answer.search_result).reason is not None and tracker.awaits_openings:
            made = answer.query or query
            self.is_shut_off = yield from tracker.watcher.openings.is_shut_off(made, found)
        return tracker.pathfinder.result(answer, query, self._asked_in_frame)

    def ended(self, job: Job[PathResult]) -> None:
        self._tracker.request_ended(self)

    def _time_out(self) -> None:
        pathfinder, version = self._tracker.pathfinder, self._tracker.navigator.version
        if self.answer is None and self.query.options.partial and self.job.status is RUNNING:
            self.query.timed_out = True  # It has something to show, and needs a step to trace it.
            pathfinder.scheduler.interrupt(self.job)
            return
        self.answer = self.answer or Answer(SearchResult(PathReason.TIMED_OUT), version, version)
        result = pathfinder.result(self.answer, self.query, self._asked_in_frame)
        pathfinder.scheduler.succeed(self.job, result)
