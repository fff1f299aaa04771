"""An agent's decisions: when to search, which leg to walk, what to do at a link or at the end.

It runs only when something happens. In between, the kernels move the agent.
"""

import math
from collections.abc import Callable, Hashable
from typing import Any, NamedTuple, cast

import attrs
import numpy as np

from .._errors import StateError, logger
from .._geometry.points import Spot, Vec3
from .._paths.path import Path
from .._paths.tracker import BAD_STARTS, PathRequest, PathTracker
from .._paths.watcher import Progress, Watch
from .._scheduling.blocking import run_inline
from .._scheduling.job import Job, JobStatus, Priority
from .._scheduling.scheduler import Scheduler
from .._scheduling.signals import Emitter, Signal
from .._scheduling.timers import Timer
from .._search.graph import check_options, position_of
from .._search.navigator import SectorHold
from .._search.query import Goals, places_of
from .._search.results import PathStatus
from .._search.validation import PathValidator
from .._world.links import Link, LinkKind
from .._world.volumes import Volume, distance_to, is_moving
from .agent_pool import AgentPool
from .profile_surface import ProfileSurface
from .states import AgentDrive, AgentState
from .tuning import MAX_ACCELERATION, Tuning, checked_position

ARCHED = (LinkKind.JUMP, LinkKind.VAULT, LinkKind.DROP)

LOOK_PERIOD = 0.4
"""An agent whose path a moving zone has cut looks at that zone once in so many seconds."""
HORIZON = 1.0
"""It searches again once the zone is nearer than it walks in so many seconds."""


class Leg(NamedTuple):
    """The points of a path from one link to the next, and the target that it was searched for."""

    watch: Watch
    first: int
    last: int
    target: Spot | Goals


class LinkUnderWay(NamedTuple):
    start: Vec3
    end: Vec3
    kind: LinkKind
    link: Link


@attrs.define(eq=False, repr=False)
class Journey:
    """One `move_to`, as what its job stands for."""

    _controller: "AgentController"
    target: Spot | Goals
    job: Job[AgentState] = attrs.field(init=False)

    @property
    def progress(self) -> float:
        """It counts the points of the present path."""
        watch = self._controller.tracker.watch
        if watch is None or not (progress := self._controller.progress_on(watch)):
            return 0.0
        return min(sum(progress) / max(len(watch.search_result.points) - 1, 1), 0.99)

    def ended(self, job: Job[AgentState]) -> None:
        if self._controller.journey is self:  # It was cancelled.
            self._controller.stop()


@attrs.define(eq=False, repr=False)
class AgentController:
    scheduler: Scheduler
    pool: AgentPool
    ground: ProfileSurface
    drive: AgentDrive
    state: AgentState = AgentState.IDLE
    journey: Journey | None = None
    traversal: LinkUnderWay | None = None
    index: int = attrs.field(init=False)
    tuning: Tuning = attrs.field(init=False)
    tracker: PathTracker = attrs.field(init=False)
    path: Path = attrs.field(init=False)
    link_event: Callable[[Vec3, Vec3, LinkKind, Link], object] | None = None
    """It makes what `link_reached` carries. Whoever asks for that signal sets it."""
    _leg: Leg | None = None  # It is None too where its path no longer holds.
    _has_height: bool = False
    _has_stood: bool = False  # One that was never on the ground is not stepped out of a wall.
    _has_stepped_out: bool = False
    _sector_hold: SectorHold | None = None
    _removed_at: Vec3 | None = None
    _next_look: Timer | None = None
    _signals: dict[str, Emitter[Any]] = attrs.Factory(dict)

    def spawn(self, tracker: PathTracker, point: Spot) -> None:
        self._own(tracker)
        self.index = self.pool.add(
            self.ground.shared.surface, self.ground.zones, self.drive is AgentDrive.VELOCITY
        )
        try:
            self._place(point)
        except BaseException:
            self._swap_sector_hold(None)
            self.pool.remove(self.index)
            raise

    @property
    def is_removed(self) -> bool:
        return self._removed_at is not None

    @property
    def position(self) -> Vec3:
        return self._removed_at or Vec3(*self.pool.position(self.index))

    def velocity(self, *, is_desired: bool) -> Vec3:
        if self._removed_at:
            return Vec3(0.0, 0.0, 0.0)
        return Vec3(*self.pool.velocity(self.index, is_desired))

    def alive(self) -> "AgentController":
        if self._removed_at:
            raise StateError("this agent was removed; create another")
        return self

    def tune(self, tuning: Tuning) -> None:
        acceleration = min(tuning.acceleration, MAX_ACCELERATION)
        self.alive().pool.tune(self.index, *tuning._replace(acceleration=acceleration))
        self.tuning = tuning

    def signal(self, name: str) -> Signal[Any]:
        if name not in self._signals:
            self._signals[name] = Emitter(self.scheduler)
            if self.tracker.is_closed:
                self._signals[name].end()
        return self._signals[name].signal

    # Orders

    def move_to(self, target: Spot | Goals, priority: Priority, group: Hashable) -> Job[AgentState]:
        """A running search is finished first, or a target that keeps moving would get none."""
        tracker, old = self.tracker, self.journey
        self.scheduler.require_open()
        check_options(tracker.graph, tracker.options)
        options, request = tracker.options, tracker.request
        if (options.priority, options.group) != (priority, group):
            tracker.options, request = attrs.evolve(options, priority=priority, group=group), None
        if request is not None and request.job.status is JobStatus.PENDING:
            request.query.start, request.query.goal = self._start(), target
        elif request is None and self.traversal is None and not self._walks_to(target):
            try:
                tracker.search(self._start(), target)
            except Exception:
                tracker.options = options
                raise
        journey = self.journey = Journey(self, target)
        journey.job = self.scheduler.promise("journey", group, journey)
        if old is not None:
            self.scheduler.succeed(old.job, AgentState.IDLE)
        if self.state not in (AgentState.MOVING, AgentState.TRAVERSING_LINK):
            self._enter(AgentState.WAITING)
        return journey.job

    def stop(self) -> None:
        self._end(AgentState.IDLE)

    def give_up(self) -> None:
        if self.journey is not None:
            if self.state is AgentState.TRAVERSING_LINK:
                self._enter(AgentState.WAITING)
            self._end(AgentState.FAILED)

    def teleport(self, point: Spot) -> None:
        self.traversal = self._leg = None
        self.pool.rest(self.index)
        try:
            self._place(point)
            if self.journey is not None:
                self._search()
                self._enter(AgentState.WAITING)
        except Exception:
            self.give_up()
            raise

    def set_position(self, value: object) -> None:
        self.alive()
        point = checked_position(value, "position")
        if self.drive is AgentDrive.TRANSFORM and self.traversal is None:
            self.teleport(point)
        else:
            x, y, z = point
            height = self.pool.ground_height(self.index)
            self.pool.set_host_position(self.index, (x, height if y is None else y, z))
            if self._sector_hold is not None and not self._has_height:
                self._has_height = y not in (None, height)  # It may write back what it has read.
                self.hold_sector()

    def finish_link(self) -> None:
        try:
            self._land()
        except Exception:
            self.give_up()
            raise

    def replace_path(self) -> None:
        old = self.tracker
        if self.journey is not None:
            self.stop()
        if not self.scheduler.closed:
            self._own(PathTracker(old.pathfinder, old.graph, old.options))

    def _own(self, tracker: PathTracker) -> None:
        self.tracker, self.path, tracker.controller = tracker, Path(tracker), self

    def close(self) -> None:
        self.stop()
        self.tracker.close()
        self._swap_sector_hold(None)
        for signal in self._signals.values():
            signal.end()
        self._removed_at = self.position
        # Either would keep it in a cycle, for the garbage collector to find.
        self.tracker.controller = self.link_event = None
        self.tracker.place = self._removed_at[:]

    # What its tracker and the kernels report

    def guarded(self, react: Callable[..., None], *args: object) -> None:
        """An error, as from a link's condition or for want of memory, fails this journey alone."""
        try:
            react(*args)
        except Exception:
            logger.exception("an agent has failed")
            self.give_up()

    def search_ended(self, request: PathRequest) -> None:
        journey, watch, job = self.journey, self.tracker.watch, request.job
        if journey is None:
            return
        if job.status is not JobStatus.SUCCEEDED or watch is None:
            self._end(AgentState.IDLE if job.status is JobStatus.CANCELLED else AgentState.FAILED)
            return
        result, target = job.result(), request.query.goal
        if result or (watch.search_result.reason is None and self._is_cut_by_mover):
            self._walk(watch, 0, target, is_new=self._leg is None or self._leg.target != target)
            if self.journey is journey and target != journey.target:
                self._search()
            elif self.journey is journey and not result:
                self.path_blocked()
        elif (
            result.status is PathStatus.BLOCKED
            or target != journey.target
            or (result.reason in BAD_STARTS and self._step_out())
        ):
            self._wait_for_search()
        else:
            self._end(AgentState.FAILED)

    def path_blocked(self) -> None:
        """What moves may be gone before the agent gets there, so it walks on until that is near."""
        if self.journey is None:
            return
        if self._leg is not None and self._is_cut_by_mover:
            if self._next_look is None:
                self._next_look = self.scheduler.call_later(LOOK_PERIOD, self._look_again)
                if self.traversal is None and self.tracker.request is None and self._is_cut_near:
                    self._search()
        elif self.traversal is not None:
            self._leg = None
        else:
            self._wait_for_search()

    def _look_again(self) -> None:
        self._next_look = None
        if self.tracker.is_blocked:
            self.guarded(self.path_blocked)

    @property
    def _is_cut_by_mover(self) -> bool:
        watch = self.tracker.watch
        return watch is not None and is_moving(watch.culprit)

    @property
    def _is_cut_near(self) -> bool:
        assert self.tracker.watch is not None
        zone, (x, _, z) = (
            cast(Volume, self.tracker.watch.culprit),
            self.pool.position(self.index),
        )
        return distance_to(zone, x, z) < self.tuning.speed * HORIZON + 2 * self.tuning.radius

    def handle_event(self, event: str) -> None:
        leg = self._leg
        if self.traversal is not None:
            self._land(may_stay=self.drive is AgentDrive.VELOCITY)
        elif event == "stuck":
            self._end(AgentState.FAILED)
        elif event == "lost":
            if self.tracker.request is None:
                self._search()
        elif leg is None or self.journey is None or leg.target != self.journey.target:
            self._wait_for_search()
        elif leg.last + 1 == len(leg.watch.search_result.points):
            self._end(AgentState.ARRIVED)
        else:
            self._take_link(leg)

    def progress_on(self, watch: Watch) -> Progress | None:
        leg = self._leg
        if leg is None or leg.watch is not watch or not watch.has_points:
            return None
        if self.traversal is not None:
            return leg.last + 1, 0.0
        ahead = min(leg.first + self.pool.next_point(self.index), leg.last)
        at = self.pool.position(self.index)
        return watch.line.nearest(at, max(ahead - 1, leg.first), ahead)[1:]

    # The sector under it

    def hold_sector(self) -> None:
        x, _, z = self.pool.position(self.index)
        on_baked = None if self._has_height else self._ground_baked
        self._swap_sector_hold(self.ground.navigator.foothold(x, z, on_baked, self._sector_hold))
        if self._sector_hold is not None and self._sector_hold.pinned_size:
            self.pool.watch_sector(self.index, self._sector_hold.pinned_size)

    def _swap_sector_hold(self, hold: SectorHold | None) -> None:
        old, self._sector_hold = self._sector_hold, hold
        if old is not None and old is not hold:
            old.release()

    def _ground_baked(self) -> None:
        x, _, z = self.pool.position(self.index)
        self._place((x, None, z))

    # Steps of a journey

    def _start(self) -> Spot:
        self.ground.shared.refresh()
        x, y, z = self.pool.ground_position(self.index)
        return (x, y if self._has_height else None, z)

    def _walks_to(self, target: Spot | Goals) -> bool:
        leg, tracker = self._leg, self.tracker
        is_current = tracker.request is None and not tracker.is_stale
        return is_current and leg is not None and leg.target == target

    def _search(self) -> None:
        assert self.journey is not None
        if not self.scheduler.closed:
            self.tracker.search(self._start(), self.journey.target, is_repath=True)

    def _wait_for_search(self) -> None:
        self._leg = None
        self.pool.rest(self.index, is_pause=True)
        if self.tracker.request is None:
            self._search()
        if self.tracker.request is not None:  # It stands, so it goes before those who walk on.
            self.scheduler.expedite(self.tracker.request.job)
        self._enter(AgentState.WAITING)

    def _walk(self, watch: Watch, first: int, target: Spot | Goals, *, is_new: bool) -> None:
        search_result, pool = watch.search_result, self.pool
        first, last = next(search_result.walks(first))
        line = np.empty((last - first + 2, 3))
        line[:-1] = search_result.points[first : last + 1]
        is_last = last + 1 == len(search_result.points)
        place = places_of(target)[search_result.goal_index]
        goal = position_of(self.tracker.graph, place) if is_last else None
        self.ground.refresh()
        if not self._has_height:
            x, _, z = pool.position(self.index)
            self._place((x, float(line[0, 1]), z))
        if not pool.follow(self.index, line, goal, is_last, is_new):
            pool.put(self.index, line[0].tolist())
            if not pool.follow(self.index, line, goal, is_last, is_new):
                self.give_up()
                return
        self._leg, self._has_stood = Leg(watch, first, last, target), True
        self._has_stepped_out = False
        self._enter(AgentState.MOVING)

    def _take_link(self, leg: Leg) -> None:
        tracker, search_result, far = self.tracker, leg.watch.search_result, leg.last + 1
        crossing = search_result.crossings[far]
        if tracker.navigator.version != leg.watch.searched_in:  # The watcher may lag behind.
            conditions = self.ground.conditions
            check = PathValidator(tracker.navigator, search_result, tracker.options, conditions)
            if run_inline(check.check_link(far, crossing), self.scheduler) is not None:
                self._wait_for_search()
                return
        start, end = (Vec3(*search_result.points[index].tolist()) for index in (leg.last, far))
        traversal = LinkUnderWay(start, end, (link := crossing.attachment.link).kind, link)
        journey, self.journey = self.journey, None
        tracker.cancel()  # A search from here would be of no use on the other side.
        self.journey, self.traversal = journey, traversal
        self._enter(AgentState.TRAVERSING_LINK)
        listeners = self._signals.get("link_reached")
        if listeners is not None and listeners.has_handlers and self.link_event is not None:
            self.pool.hold(self.index)
            listeners.emit(self.link_event(*traversal))
        else:
            self.pool.traverse_link(self.index, end, traversal.kind in ARCHED)

    def _land(self, *, may_stay: bool = False) -> None:
        """Put it on its link's far end. One that `may_stay` is left alone if on the ground."""
        assert self.traversal is not None
        assert self.journey is not None
        end, self.traversal, leg = self.traversal.end, None, self._leg
        self.ground.refresh()
        self.pool.rest(self.index, is_pause=True)
        is_grounded = may_stay and self.pool.put(self.index, self.position)
        is_grounded = is_grounded or self.pool.put(self.index, end)
        if is_grounded and leg is not None and leg.target == self.journey.target:
            self._walk(leg.watch, leg.last + 1, leg.target, is_new=True)
        else:
            self._wait_for_search()

    def _step_out(self) -> bool:
        """Leave a wall or a door that has closed on it, and return whether it could."""
        if not self._has_stood or self._has_stepped_out:
            return False
        self._has_stepped_out = True  # Only a search that succeeds resets this, so it cannot loop.
        try:
            point = self.ground.nearest_exit(self._start(), self.tuning.radius)
        except Exception:  # Its ground is not built, or a condition has raised.
            return False
        if point is not None:
            self.pool.put(self.index, point)
        return point is not None

    def _end(self, state: AgentState) -> None:
        journey, traversal, tracker = self.journey, self.traversal, self.tracker
        if state is AgentState.ARRIVED and tracker.watch is not None:
            tracker.watch.progress = (len(tracker.watch.search_result.points) - 1, 0.0)
        self.journey = self.traversal = self._leg = None
        self._has_stepped_out = False
        if self._next_look is not None:
            self.scheduler.timers.remove(self._next_look)
            self._next_look = None
        self.pool.rest(self.index)
        if traversal is not None:
            ends = traversal.start, traversal.end
            self.pool.put(self.index, min(ends, key=lambda end: math.dist(end, self.position)))
        if self._sector_hold is not None:
            self.hold_sector()  # This must come before its path lets go of that sector.
        tracker.cancel()
        tracker.stop_watching()
        self._enter(state)
        if journey is not None:
            self.scheduler.succeed(journey.job, state)

    def _place(self, point: Spot) -> None:
        """A point without a height may have to wait for its ground to be built."""
        self.ground.refresh()
        self._has_stood = self.pool.put(self.index, position_of(self.tracker.graph, point))
        self._has_height = point[1] is not None or self._has_stood
        self._has_stepped_out = False
        self.hold_sector()

    def _enter(self, state: AgentState) -> None:
        if state is not self.state:
            self.state = state
            if "state_changed" in self._signals:
                self._signals["state_changed"].emit(state)
