"""The public face of a path tracker. It checks users' arguments."""

import weakref
from typing import Any

import attrs

from .. import _checks
from .._errors import ArgumentError, ArgumentIndexError, StateError
from .._geometry.points import Vec3
from .._scheduling.guarded import Guarded
from .._scheduling.job import Job
from .._scheduling.signals import Signal
from .._scheduling.thread_guard import ThreadGuard, exclusive
from .._search.goals import checked_goal
from .._search.graph import Graph, checked_place, place_beside, position_of
from .._search.query import places_of
from .._search.results import PathResult, PathStatus, waypoint_at
from .._search.validation import Blockage, BlockCause
from .._search.waypoint import Waypoint
from .._world.profile import AgentProfile
from .tracker import PathTracker


@attrs.frozen
class Blocked:
    """`index` is the first waypoint that can no longer be reached.

    `source` is the blocker, modifier, link or obstacle in the way, or else the graph.
    """

    path: "Path"
    index: int
    cause: BlockCause
    source: Any


class Path(Guarded):
    """Made by `Runtime.create_path`. It is watched until it is closed or nobody holds it."""

    _instead = "store its `result`, or its goal, and make a new path"

    __slots__ = ("__weakref__", "_tracker")

    def __init__(self, tracker: PathTracker) -> None:
        self._tracker = tracker

    @property
    def status(self) -> PathStatus:
        return self._tracker.status

    @property
    def result(self) -> PathResult | None:
        """The last published result. It stays while the next is computed."""
        return self._tracker.result

    @property
    def waypoints(self) -> tuple[Waypoint, ...]:
        result = self._tracker.result
        return () if result is None else result.waypoints

    @property
    def is_blocked(self) -> bool:
        """Whether the rest of `result`, ahead of the walker, is cut."""
        return self._tracker.is_blocked

    @property
    def stale(self) -> bool:
        """Whether something has opened since the search, so that there may be a better path."""
        return self._tracker.is_stale

    @property
    @exclusive
    def position(self) -> Vec3 | None:
        """Where the walker is, at first the start. What lies behind it no longer blocks."""
        tracker = self._tracker
        if tracker.controller is not None:
            return tracker.controller.position
        return None if tracker.place is None else position_of(tracker.graph, tracker.place)

    @position.setter
    def position(self, point: Any) -> None:
        tracker = self._tracker
        if tracker.controller is None:
            tracker.set_place(checked_place(tracker.graph, point, "position"))
        else:
            tracker.controller.set_position(point)

    @property
    @exclusive
    def next_waypoint(self) -> Waypoint | None:
        """The first that the walker has not reached, or None if there is none."""
        watch, result = self._tracker.watch, self._tracker.result
        if watch is None or result is None:
            return None
        self._tracker.update_progress()
        index = watch.progress[0] + 1
        return waypoint_at(result, index) if index < len(result.points) else None

    @property
    def updated(self) -> Signal[PathResult]:
        """Carries each new result."""
        return self._tracker.signal("updated")

    @property
    def status_changed(self) -> Signal[PathStatus]:
        """Carries each new status."""
        return self._tracker.signal("status_changed")

    @property
    def blocked(self) -> Signal[Blocked]:
        """Fires once when an edit cuts the path ahead."""
        self._tracker.event_factory = PathReference(self)
        return self._tracker.signal("blocked", "is_blocked")

    @property
    def unblocked(self) -> Signal["Path"]:
        """Fires with this path when the same result is clear again."""
        self._tracker.event_factory = PathReference(self)
        return self._tracker.signal("unblocked", "is_blocked")

    def compute(self, start: Any, goal: Any) -> Job[PathResult]:
        """Queue a search. A request in flight ends at once, as cancelled and superseded."""
        tracker = self._open_tracker()
        start = checked_place(tracker.graph, start, "start")
        return tracker.search(start, checked_goal(tracker.graph, goal, "goal"))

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
        searched, from `position`. Giving `start` sets `position`. The same goal again is free,
        unless the path is `stale`, or its last search timed out or could not set out from a place
        that the walker has now left.
        """
        tracker = self._open_tracker()
        goal = checked_goal(tracker.graph, goal, "goal")
        start = tracker.place if start is None else checked_place(tracker.graph, start, "start")
        if start is None:
            raise ArgumentError("start is needed, since this path has no position yet")
        tracker.chase(start, goal)

    def advance(self, index: int) -> None:
        """Say that the walker has reached `waypoints[index]`, which becomes its `position`."""
        index, tracker = _checks.integer(index, "index"), self._tracker
        watch = tracker.watch
        count = 0 if watch is None else len(watch.search_result.points)
        if watch is None or not 0 <= index < count:
            raise ArgumentIndexError(f"index is {index}, but the path has {count} waypoints")
        point, place_at = watch.line.point(index, 0), watch.search_result.place_at
        place = point if place_at is None else place_beside(tracker.graph, place_at(index), point)
        tracker.set_place(place, (index, 0.0))

    def cancel(self) -> None:
        """Stop the search in flight, if there is one. The last result stays, and is watched."""
        self._tracker.cancel()

    def close(self) -> None:
        """Cancel, stop watching, and end the path's signals. It cannot search again.

        Closing an agent's path ends its journey, and the agent gets a new path.
        """
        tracker = self._tracker
        if tracker.controller is not None and not tracker.is_closed:
            tracker.controller.replace_path()
        tracker.close()

    def __repr__(self) -> str:
        return f"<Path {self.status}>"

    @property
    def _guard(self) -> ThreadGuard:
        return self._tracker.pathfinder.scheduler.guard

    def _open_tracker(self) -> PathTracker:
        if self._tracker.is_closed:
            raise StateError("the path is closed; make another with `create_path`")
        self._tracker.pathfinder.scheduler.require_open()
        return self._tracker


class PathReference(weakref.ref[Path]):
    """It puts the path in its events. A strong reference would keep a dropped path watched."""

    __slots__ = ()

    def event(self, tracker: PathTracker, cut: Blockage | None) -> Path | Blocked:
        if (path := self()) is None:  # It was dropped with a request in flight.
            path = Path(tracker)
            tracker.event_factory = PathReference(path)
        if cut is None:
            return path
        return Blocked(path, cut.point, cut.cause, cut.source or tracker.graph)


def graph_of(path: Path) -> Graph:
    return path._tracker.graph


def profile_of(path: Path) -> AgentProfile:
    return path._tracker.options.profile


def goal_of(path: Path) -> Vec3 | None:
    """Return the last request's goal, unless that request was cancelled or has failed."""
    tracker, result = path._tracker, path.result
    if tracker.goal is None:
        return None
    index = 0 if tracker.request or result is None else result.goal_index or 0
    return position_of(tracker.graph, places_of(tracker.goal)[index])
