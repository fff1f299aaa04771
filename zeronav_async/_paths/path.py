"""A walker's path: its requests, its latest result, and signals for both."""

from collections.abc import Hashable
from typing import Any

from .._errors import ArgumentError, StateError
from .._geometry.points import Vec3
from .._scheduling.job import Job, JobStatus, Priority, Steps
from .._scheduling.signals import Signal
from .._search.graph import Graph, Place, Query
from .._search.results import PathReason, PathResult, PathStatus, Waypoint
from .finder import Finder

SUPERSEDED = PathResult(PathStatus.CANCELLED, PathReason.SUPERSEDED)


class Request:
    """One search for a path, as a job's task."""

    __slots__ = ("_asked_in_frame", "_path", "query")

    def __init__(self, path: "Path", query: Query) -> None:
        self._path = path
        self._asked_in_frame = path._finder.scheduler.frames.frame
        self.query = query

    @property
    def progress(self) -> float:
        return self.query.progress

    def steps(self) -> Steps[PathResult]:
        return self._path._finder.solve(self._path._graph, self.query, self._asked_in_frame)

    def ended(self, job: Job[PathResult]) -> None:
        self._path._request_ended(job)


class Path:
    """Made by `Runtime.create_path`. It searches for one start and goal at a time."""

    __slots__ = (
        "__weakref__",
        "_closed",
        "_finder",
        "_goal",
        "_graph",
        "_group",
        "_job",
        "_next_goal",
        "_place",
        "_priority",
        "_result",
        "_signals",
        "_status",
    )

    def __init__(self, finder: Finder, graph: Graph, priority: Priority, group: Hashable) -> None:
        self._finder = finder
        self._graph = graph
        self._priority = priority
        self._group = group
        self._status = PathStatus.IDLE
        self._result: PathResult | None = None
        self._job: Job[PathResult] | None = None
        self._place: Place | None = None
        self._goal: Place | None = None
        self._next_goal: Place | None = None
        self._signals: dict[str, Signal[Any]] = {}
        self._closed = False

    @property
    def status(self) -> PathStatus:
        return self._status

    @property
    def result(self) -> PathResult | None:
        """The last published result. It stays while the next is computed."""
        return self._result

    @property
    def waypoints(self) -> tuple[Waypoint, ...]:
        return () if self._result is None else self._result.waypoints

    @property
    def position(self) -> Vec3 | None:
        """Where the walker is: the last start given, until this is set."""
        return None if self._place is None else self._graph._position_of(self._place)

    @position.setter
    def position(self, point: Any) -> None:
        self._place = self._graph._place(point, "position")

    @property
    def updated(self) -> Signal[PathResult]:
        """Carries each new result."""
        return self._signal("updated")

    @property
    def status_changed(self) -> Signal[PathStatus]:
        """Carries each new status."""
        return self._signal("status_changed")

    def compute(self, start: Any, goal: Any) -> Job[PathResult]:
        """Queue a search. A request in flight ends at once, as cancelled and superseded."""
        self._require_open()
        return self._request(self._graph._place(start, "start"), self._graph._place(goal, "goal"))

    async def compute_async(self, start: Any, goal: Any) -> PathResult:
        """Search and await the result. Cancelling the wait cancels the search."""
        job = self.compute(start, goal)
        try:
            return await job
        finally:
            job.cancel()

    computeAsync = compute_async  # noqa: N815 - as Roblox and Zero spell it

    def set_target(self, goal: Any, start: Any = None) -> None:
        """Chase a goal, as often as every frame.

        A search in flight is finished and published first, and then only the newest goal is
        searched, from `position`. Giving `start` sets `position`. The same goal again is free.
        """
        self._require_open()
        graph = self._graph
        goal = graph._place(goal, "goal")
        start = self._place if start is None else graph._place(start, "start")
        if start is None:
            raise ArgumentError("start is needed, since this path has no position yet")
        is_new = self._goal is None or graph._identity_of(goal) != graph._identity_of(self._goal)
        if self._job is not None:
            self._next_goal = goal if is_new else None
        elif is_new:
            self._request(start, goal)
        self._place = start

    def cancel(self) -> None:
        """Stop the search in flight, if there is one. The last result stays."""
        if self._job is not None:
            self._job.cancel()

    def close(self) -> None:
        """Cancel, and end the path's signals. It cannot be used to search again."""
        self._closed = True
        self.cancel()
        for signal in self._signals.values():
            signal._end()

    def __repr__(self) -> str:
        return f"<Path {self._status}>"

    def _request(self, start: Place, goal: Place) -> Job[PathResult]:
        scheduler = self._finder.scheduler
        request = Request(self, Query(start, goal))
        replaced = self._job
        self._job = job = scheduler.submit_task(
            request, "path", self._priority, self._group, replacing=replaced
        )
        self._place, self._goal, self._next_goal = start, goal, None
        self._set_status(PathStatus.COMPUTING)
        if replaced is not None:
            scheduler.succeed(replaced, SUPERSEDED)
        return job

    def _request_ended(self, job: Job[PathResult]) -> None:
        if job is not self._job:
            return
        self._job = None
        next_goal, self._next_goal = self._next_goal, None
        if job.status is JobStatus.SUCCEEDED:
            self._publish(job.result())
        else:
            self._goal = None
            cancelled = job.status is JobStatus.CANCELLED
            self._set_status(PathStatus.CANCELLED if cancelled else PathStatus.FAILED)
        if next_goal is not None and job.status is not JobStatus.CANCELLED:
            self._request(self._place, next_goal)

    def _publish(self, result: PathResult) -> None:
        self._result = result
        self._set_status(result.status)
        self._emit("updated", result)

    def _set_status(self, status: PathStatus) -> None:
        if status is not self._status:
            self._status = status
            self._emit("status_changed", status)

    def _signal(self, name: str) -> Signal[Any]:
        signal = self._signals.get(name)
        if signal is None:
            signal = self._signals[name] = Signal(self._finder.scheduler)
            if self._closed:
                signal._end()
        return signal

    def _emit(self, name: str, value: object) -> None:
        if name in self._signals:
            self._signals[name]._emit(value)

    def _require_open(self) -> None:
        if self._closed:
            raise StateError("the path is closed; make another with `create_path`")
        self._finder.scheduler.require_open()
