"""An agent's decisions: when to search, which leg to walk, what to do at a link or at the end.

It runs only when something happens. In between, the kernels move the agent.
"""

import math
from collections.abc import Callable, Hashable
from typing import Any, NamedTuple, Protocol, cast

import attrs
import numpy as np

from .._errors import StateError, logger
from .._geometry.points import Points, Spot, Vec3
from .._geometry.prisms import Circle
from .._paths.path import Path
from .._paths.pathfinder import Answer
from .._paths.tracker import BAD_STARTS, PathRequest, PathTracker
from .._paths.watcher import Progress, Watch
from .._scheduling.blocking import run_inline
from .._scheduling.job import Job, JobStatus, Priority, Steps
from .._scheduling.scheduler import Scheduler
from .._scheduling.signals import Emitter, Signal
from .._scheduling.timers import Timer
from .._search.graph import check_options, position_of
from .._search.navigator import SectorHold
from .._search.options import Options
from .._search.query import Goals, Query, SearchResult
from .._search.results import PathResult, PathStatus
from .._search.validation import PathValidator
from .._world.links import Link, LinkKind
from .._world.profile import AgentProfile
from .._world.volumes import Volume, distance_to, is_moving
from .agent_pool import SPARE_POINTS, AgentPool
from .avoidance import LocalAvoidance
from .chases import Chases, Quarry
from .planning import Detour, Planner
from .profile_surface import ProfileSurface
from .states import AgentDrive, AgentMovement, AgentState
from .tuning import MAX_ACCELERATION, Tuning, checked_position

ARCHED = (LinkKind.JUMP, LinkKind.VAULT, LinkKind.DROP)

LOOK_PERIOD = 0.4
"""An agent whose path a moving zone has cut looks at that zone once in so many seconds."""
HORIZON = 1.0
"""It searches again once the zone is nearer than it walks in so many seconds."""
LONGEST_WAIT = 30.0
"""It waits so many seconds for a way to open."""
LONGEST_DITHERING = 120.0
"""It fails if it has been searching again and again from one place for so long."""
MAX_DETOURS = 8
"""It goes round other agents so often in one journey, or two blocked doors would never end it."""
DETOUR_LASTS = 5.0
MAX_DETOUR_SHAPES = 256

NOWHERE: Spot = (math.inf, None, math.inf)
"""It is the target of a leg that was searched for another order, or another agent."""


class CrowdServices(Protocol):
    chases: Chases
    avoidance: LocalAvoidance


class Order(NamedTuple):
    """All that an order says besides its target."""

    within: float
    partial: bool
    priority: Priority
    group: Hashable


class Leg(NamedTuple):
    """The points of a path from one link to the next."""

    found: SearchResult
    searched_in: int
    first: int
    last: int
    target: Spot | Goals
    """It was searched for this, or has been mended to it."""
    goal: Spot
    """The search led to this point."""

    @property
    def is_last(self) -> bool:
        return self.last + 1 == len(self.found.points)


class LinkUnderWay(NamedTuple):
    start: Vec3
    end: Vec3
    kind: LinkKind
    link: Link


@attrs.define(eq=False, repr=False)
class Journey:
    """One order, as what its job stands for."""

    _controller: "AgentController"
    target: Spot | Goals
    quarry: Quarry | None = None
    party: int = 0
    detours: int = 0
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
    crowd: CrowdServices
    pool: AgentPool
    ground: ProfileSurface
    drive: AgentDrive
    movement: AgentMovement
    has_stated_radius: bool
    profile: AgentProfile
    state: AgentState = AgentState.IDLE
    journey: Journey | None = None
    traversal: LinkUnderWay | None = None
    leg: Leg | None = None  # It is None too where its path no longer holds.
    awaits_party: Journey | None = None
    """This journey's search is a group's."""
    given_target: Any = None
    index: int = attrs.field(init=False)
    tuning: Tuning = attrs.field(init=False)
    tracker: PathTracker = attrs.field(init=False)
    path: Path = attrs.field(init=False)
    link_event: Callable[[Vec3, Vec3, LinkKind, Link], object] | None = None
    """It makes what `link_reached` carries. Whoever asks for that signal sets it."""
    _way: Leg | None = None  # This order last walked it, and waits on it if there is no other.
    _is_cut: bool = False  # It has had a way, and its last search has found none.
    _goal_found: Spot = (0, None, 0)
    _arrived_at: Spot | Goals | None = None
    _detour: Detour | None = None
    _searched_from: tuple[float, float, float] | None = None  # These are x, z and since when.
    _has_waited_at_link: bool = False
    _has_height: bool = False
    _has_stood: bool = False  # One that was never on the ground is not stepped out of a wall.
    _has_stepped_out: bool = False
    _sector_hold: SectorHold | None = None
    _removed_at: Vec3 | None = None
    _timer: Timer | None = None  # It ends a wait, or has the agent look at a moving zone.
    _signals: dict[str, Emitter[Any]] = attrs.Factory(dict)

    def spawn(self, tracker: PathTracker, point: Spot, tuning: Tuning) -> None:
        self._own(tracker)
        self.index = self.pool.add(self.drive is AgentDrive.VELOCITY, self.is_cell_locked)
        try:
            ground = self.ground
            self.pool.set_ground(self.index, ground.shared.surface, ground.zones, ground.body)
            self.tune(tuning)
            self._place(point)
        except BaseException:
            self._swap_sector_hold(None)
            self.pool.remove(self.index)
            raise

    @property
    def is_cell_locked(self) -> bool:
        return self.movement is AgentMovement.CELLS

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

    def change_ground(self, ground: ProfileSurface) -> None:
        """Take another profile or radius. A journey goes on by a new search."""
        tracker, at = self.tracker, self.pool.ground_position(self.index)
        self.ground.shared.outlooks.pop(self.index, None)
        self.ground = ground
        tracker.options = self._options_for(_order_of(tracker.options))
        self.pool.set_ground(self.index, ground.shared.surface, ground.zones, ground.body)
        self._arrived_at = None
        if self.traversal is not None:
            self.leg = None
            return
        ground.refresh()
        if self.is_cell_locked:
            self.pool.put(self.index, at)
        if self.journey is not None:
            self.guarded(self._search)
            self.guarded(self._wait_for_search)

    # Orders

    def move_to(self, target: Spot | Goals, order: Order) -> Job[AgentState]:
        """A running search is finished first, or a target that keeps moving would get none."""
        tracker, old = self.tracker, self.journey
        self.check_order()
        options, request = tracker.options, tracker.request
        is_alike = order == _order_of(options) and (old is None or not (old.quarry or old.party))
        if not is_alike:
            tracker.options, request = self._options_for(order), None
        is_same = is_alike and old is not None and old.target == target
        if is_alike and old is None and self._arrived_at == target and self.pool.settle(self.index):
            self._begin(Journey(self, target), order.group)
            self._enter(AgentState.MOVING)
            return cast(Journey, self.journey).job
        is_carried_on, needs_search = is_same and self._is_cut, False
        if is_alike and self.leg is not None and self.traversal is None and not self._is_cut:
            is_carried_on, needs_search = self._mend_to(target)
            needs_search |= is_same and tracker.is_stale
        if request is not None and request.job.status is JobStatus.PENDING:
            request.query.start, request.query.goal = self.start(), target
        elif request is None and self.traversal is None and (needs_search or not is_carried_on):
            try:
                tracker.search(self.start(), target, is_repath=is_carried_on)
            except Exception:
                tracker.options = options
                raise
        if not (is_same or is_carried_on):
            self._forget_way()
        if not is_alike and self.leg is not None:
            self.leg = self.leg._replace(target=NOWHERE)
        detours = old.detours if old is not None and is_same else 0
        return self._begin(Journey(self, target, detours=detours), order.group).job

    def follow(self, target: Any, spot: Spot, agent_index: int, order: Order) -> Job[AgentState]:
        chases, old = self.crowd.chases, self.journey
        is_repeated = old is not None and old.quarry is not None and old.quarry.target is target
        if is_repeated and order == _order_of(self.tracker.options):
            self.check_order()
            journey = Journey(self, cast(Journey, old).target)
            journey.quarry = chases.quarry_for(target, spot, agent_index)
            self._begin(journey, order.group, is_new=False)
        else:
            self._arrived_at = None
            self.move_to(spot, order)
            journey = cast(Journey, self.journey)
            journey.quarry = chases.quarry_for(target, spot, agent_index)
            chases.kernel.chase(self.index, journey.quarry.slot)
        return journey.job

    def join_party(self, goal: Spot | Goals, party: int, order: Order) -> Journey:
        """It stands until the group gives it a path, or tells it to search."""
        self._cancel_search()
        self.tracker.stop_watching()
        if order != _order_of(self.tracker.options):
            self.tracker.options = self._options_for(order)
        self._forget_way()
        self.leg, journey = None, self._begin(Journey(self, goal, party=party), order.group)
        if self.traversal is None:
            self.awaits_party = journey
            self.pool.rest(self.index, is_pause=True)
            self._enter(AgentState.WAITING)
        return journey

    def check_order(self) -> None:
        self.scheduler.require_open()
        check_options(self.tracker.graph, self.tracker.options)

    def stop(self) -> None:
        self._end(AgentState.IDLE)

    def give_up(self) -> None:
        if self.journey is not None:
            if self.state is AgentState.TRAVERSING_LINK:
                self._enter(AgentState.WAITING)
            self._end(AgentState.FAILED)

    def teleport(self, point: Spot) -> None:
        self.traversal = self.leg = self._arrived_at = None
        self._forget_way()
        self.pool.rest(self.index)
        try:
            self._place(point)
            if self.journey is not None:
                self._search()
                self._enter(AgentState.WAITING)
        except Exception:
            self.give_up()
            raise

    def push(self, offset: tuple[float, float, float]) -> None:
        if self.traversal is not None:
            return
        self.ground.refresh()
        self.pool.push(self.index, offset)
        self._arrived_at = None
        if self._sector_hold is not None:
            self.hold_sector()
        if self.journey is not None and self.state is AgentState.ARRIVED:  # It is a chaser.
            self.guarded(self._wait_for_search)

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
        self.ground.shared.outlooks.pop(self.index, None)
        for signal in self._signals.values():
            signal.end()
        self._removed_at = self.position
        # Either would keep it in a cycle, for the garbage collector to find.
        self.tracker.controller = self.link_event = self.given_target = None
        self.tracker.place = self._removed_at[:]

    # What its tracker and the kernels report

    def guarded(self, react: Callable[..., None], *args: object) -> None:
        """An error, as from a link's condition or for want of memory, fails this journey alone."""
        try:
            react(*args)
        except Exception:
            logger.exception("an agent has failed")
            self.give_up()

    def solve(self, query: Query) -> Steps[Answer]:
        if self.journey is not None and self.journey.quarry is not None:
            query.start = self.start()  # Both may have moved while the search was queued.
            query.goal = self.journey.target = self._quarry_spot(self.journey.quarry)
        if self._detour is not None and self._detour.until < self.scheduler.clock.time:
            self._detour = None
        planner = Planner(self.tracker.pathfinder, self.pool, self.ground, self.index, query)
        answer, self._goal_found = yield from planner.plan(self._detour)
        return answer

    @property
    def awaits_openings(self) -> bool:
        return self._way is not None or self.tracker.options.partial

    def way_may_be_open(self, is_routine: bool) -> None:
        if self.journey is not None and self.traversal is None and self.tracker.request is None:
            self._search(is_routine=is_routine)

    def search_again(self) -> None:
        self.awaits_party = None
        self.way_may_be_open(False)

    def search_ended(self, request: PathRequest) -> None:
        journey, watch, job = self.journey, self.tracker.watch, request.job
        if journey is None:
            return
        if job.status is not JobStatus.SUCCEEDED or watch is None:
            self._end(AgentState.IDLE if job.status is JobStatus.CANCELLED else AgentState.FAILED)
            return
        result, found, target = job.result(), watch.search_result, request.query.goal
        if result.has_path or (len(found.points) and self._is_cut_by_mover):
            is_new = self._way is None or self._way.target != target
            first, last = next(found.walks())
            leg = Leg(found, watch.searched_in, first, last, target, self._goal_found)
            self._walk(leg, is_new=is_new and not (journey.quarry and self.leg))
            if self.journey is journey and not result.has_path:
                self.path_blocked()
        elif result.status is PathStatus.BLOCKED or (
            result.reason in BAD_STARTS and self._step_out()
        ):
            self._wait_for_search()
        elif journey.quarry is not None:
            self._await_quarry(AgentState.WAITING)
        elif self._way is not None:
            self._walk_to_cut()
        elif target != journey.target:
            self._wait_for_search()
        else:
            self._end(AgentState.FAILED)
        if self.journey is journey and self.tracker.watcher.openings.may_help(watch):
            self.way_may_be_open(self.tracker.watcher.openings.is_routine(watch))

    def share_path(self, leg: Leg, line: Points, center: list[float]) -> None:
        """Hundreds do this in one frame, so it is `_walk` with all that they share left out."""
        journey, pool, index = cast(Journey, self.journey), self.pool, self.index
        self.awaits_party, target = None, journey.target
        pool.aim(index, center, 0, journey.party)
        if not (self._has_height and pool.follow(index, line.copy(), None, leg.is_last, True)):
            self._search()
            return
        if not isinstance(target, Goals) and pool.mend(index, target)[0]:
            leg = Leg(leg.found, leg.searched_in, leg.first, leg.last, target, leg.goal)
            pool.aim(index, center, 0, journey.party)  # All gather round the common goal.
        self.leg = self._way = leg
        self._has_stood = True
        self._enter(AgentState.MOVING)

    def line_of(self, leg: Leg) -> Points:
        """Return the points that its body walks, with room for more."""
        ground, count = self.ground, leg.last - leg.first + 1
        line = np.empty((count + SPARE_POINTS, 3))
        line[:count] = leg.found.points[leg.first : leg.last + 1]
        ground.refresh()
        if ground.body.cells is None and ground.body.is_wide:
            ground.shared.placement.round_corners(self.index, line, count, ground.body.search_gap)
        return line

    def publish_shared(self, result: PathResult, answer: Answer) -> None:
        tracker, leg = self.tracker, self.leg
        if leg is not None and leg.found is answer.search_result and tracker.request is None:
            tracker.goal = leg.goal
            tracker.publish(result, answer)
            if answer.cut is not None:
                self.path_blocked()

    def path_blocked(self) -> None:
        """What moves may be gone before the agent gets there, so it walks on until that is near."""
        if self.journey is None or self._is_cut or self.state is AgentState.ARRIVED:
            return
        if self.leg is not None and self._is_cut_by_mover:
            if self._timer is None:
                self._timer = self.scheduler.call_later(LOOK_PERIOD, self._look_again)
                if self.traversal is None and self.tracker.request is None and self._is_cut_near:
                    self._search()
        elif self.traversal is not None:
            self.leg = None
        else:
            self._wait_for_search()

    def _look_again(self) -> None:
        self._timer = None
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
        journey = self.journey
        if event == "carried":
            self.teleport(self.position[:])
        elif journey is None:
            return
        elif self.traversal is not None:
            self._land(may_stay=self.drive is AgentDrive.VELOCITY and not self.is_cell_locked)
        elif event == "settled":
            self._end_settled(journey)
        elif event == "resumed" and self.leg is not None:
            self._enter(AgentState.MOVING)
        elif event in ("lost", "stuck") and self._is_as_near_as_it_fits(journey):
            self._end(AgentState.ARRIVED)
        elif journey.quarry is None and (
            event == "stuck" or (event == "lost" and self._has_been_lost_for(LONGEST_WAIT))
        ):
            self._end(AgentState.FAILED)
        elif event == "jammed":
            self._go_round_others(journey)
        elif event in ("lost", "stuck", "strayed", "resumed"):
            if self.state is not AgentState.MOVING and not self._is_cut:
                self._wait_for_search()
            elif not self._is_cut:
                if event == "lost" and self._has_been_lost_for(HORIZON):
                    self._leave_margin()
                self.search_again()
        elif event == "at cut" and not self.pool.is_at_end(self.index):
            self._wait_at_cut()
        else:
            self._end_leg(journey)

    def progress_on(self, watch: Watch) -> Progress | None:
        leg = self.leg
        if leg is None or leg.found is not watch.search_result or not watch.has_points:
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

    def start(self) -> Spot:
        self.ground.shared.refresh()
        x, y, z = self.pool.ground_position(self.index)
        return (x, y if self._has_height else None, z)

    def end_for(self, goal: Spot) -> tuple[float, float, float] | None:
        """Return where it stands at a goal, unless that is simply the end of its path."""
        body = self.ground.body
        if body.walking is self.ground.options.profile and not body.goal_gap:
            return position_of(self.tracker.graph, goal) if body.cells else None
        return self.ground.shared.placement.standing_place(self.index, goal, body.goal_gap)

    def _options_for(self, order: Order) -> Options:
        options = self.ground.options
        if order == _order_of(options) and options.profile is self.profile:
            return options
        return attrs.evolve(options, profile=self.profile, **order._asdict())

    def _begin(self, journey: Journey, group: Hashable, *, is_new: bool = True) -> Journey:
        old, self.journey, self.awaits_party = self.journey, journey, None
        journey.job = self.scheduler.promise("journey", group, journey)
        if old is not None:
            if old.quarry is not None:
                self.crowd.chases.release(old.quarry)
                if is_new:
                    self.crowd.chases.kernel.chase(self.index, -1)
            self.scheduler.succeed(old.job, AgentState.IDLE)
        if is_new and self.state not in (AgentState.MOVING, AgentState.TRAVERSING_LINK):
            self._enter(AgentState.WAITING)
        return journey

    def _forget_way(self) -> None:
        if self._is_cut:
            self.leg = None
            self._stop_timer()
        self._way = self._detour = self._searched_from = None
        self._is_cut = False

    def _stop_timer(self) -> None:
        if self._timer is not None:
            self.scheduler.timers.remove(self._timer)
            self._timer = None

    def _quarry_spot(self, quarry: Quarry) -> Spot:
        return self.crowd.chases.kernel.spot_of(quarry.slot)

    def _mend_to(self, target: Spot | Goals) -> tuple[bool, bool]:
        """Return whether its leg will do for a target, and whether to search all the same."""
        leg = cast(Leg, self.leg)
        if leg.target == target:
            return True, False
        if isinstance(target, Goals) or isinstance(leg.target, Goals):
            return False, True
        if leg.target is not NOWHERE and not self._is_near_goal(leg, target):
            return False, True
        self.ground.refresh()
        is_mended, needs_search = self.pool.mend(self.index, target)
        if is_mended:
            self.leg = self._way = leg._replace(target=target)
        return not needs_search or (is_mended and self._is_near_goal(leg, target)), needs_search

    def _is_near_goal(self, leg: Leg, target: Spot) -> bool:
        known = leg.goal if isinstance(leg.target, Goals) or leg.target is NOWHERE else leg.target
        return math.dist(known[::2], target[::2]) < 2 * self.pool.unit(self.index)

    def _search(self, *, is_routine: bool = False) -> None:
        journey = self.journey
        assert journey is not None
        if self.scheduler.closed:
            return
        start, self.awaits_party = self.start(), None
        if self._way is not None and journey.quarry is None and self._is_dithering(start):
            self.give_up()
        else:
            self.tracker.search(start, journey.target, is_repath=True, is_routine=is_routine)

    def _is_dithering(self, start: Spot) -> bool:
        """Each new path may seem to be progress, where the agent in fact stays in one place."""
        (x, _, z), now = start, self.scheduler.clock.time
        reach = min(4 * self.pool.unit(self.index), self.tuning.speed * LONGEST_WAIT / 8)
        before = self._searched_from
        if before is None or math.dist(before[:2], (x, z)) >= reach:
            before = self._searched_from = (x, z, now)
        return now > before[2] + LONGEST_DITHERING

    def _cancel_search(self) -> None:
        journey, self.journey = self.journey, None
        self.tracker.cancel()
        self.journey = journey

    def _wait_for_search(self) -> None:
        if self.journey is None:
            return
        self.leg = None
        self.pool.rest(self.index, is_pause=True)
        if self.tracker.request is None:
            self._search()
        if self.tracker.request is not None:  # It stands, so it goes before those who walk on.
            self.scheduler.expedite(self.tracker.request.job)
        if self.journey is not None:
            self._enter(AgentState.WAITING)

    def _walk(self, leg: Leg, *, is_new: bool) -> None:
        journey = cast(Journey, self.journey)
        if self._is_cut:
            self._is_cut = False
            self._stop_timer()
        if not self._load(leg, is_new=is_new):
            return
        self._enter(AgentState.MOVING)
        if journey.quarry is not None:
            self.crowd.chases.kernel.has_searched_for(self.index, leg.goal)
        elif leg.target != journey.target:
            is_enough, needs_search = self._mend_to(journey.target)
            if journey.party and leg.target is NOWHERE:
                # All gather round the common goal, and a path there will do until it ends.
                self.pool.aim(self.index, leg.found.points[-1].tolist(), 0, journey.party)
            elif needs_search or not is_enough:
                self.search_again()

    def _load(self, leg: Leg, *, is_new: bool) -> bool:
        """Give the kernel a leg. Return False if the journey has failed instead."""
        pool, index, ground, line = self.pool, self.index, self.ground, self.line_of(leg)
        within, end, is_last = self.tracker.options.within, None, leg.is_last
        if is_last and leg.found.reason is None and not within:
            x, y, z = leg.found.points[-1].tolist()
            end = self.end_for(leg.goal if ground.body.cells else (x, y, z))
        if not self._has_height:
            x, _, z = pool.position(index)
            self._place((x, float(line[0, 1]), z))
        pool.aim(index, leg.goal, within, cast(Journey, self.journey).party)
        if not pool.follow(index, line, end, is_last, is_new):
            pool.put(index, line[0].tolist())
            if not pool.follow(index, line, end, is_last, is_new):
                self.give_up()
                return False
        self.leg = self._way = leg
        self._has_stood, self._has_stepped_out = True, False
        return True

    def _end_leg(self, journey: Journey) -> None:
        leg = self.leg
        if leg is None:
            self._wait_for_search()
        elif not leg.is_last:
            # A target that keeps moving is never the one that was searched for, so it waits once.
            is_outdated = journey.quarry is None and leg.target not in (journey.target, NOWHERE)
            is_outdated |= leg.target is NOWHERE and not journey.party
            if is_outdated and self.tracker.request is not None and not self._has_waited_at_link:
                self._has_waited_at_link = True
                self._wait_for_search()
            else:
                self._take_link(leg)
        elif journey.quarry is not None:
            self._await_quarry(AgentState.ARRIVED)
        elif self._is_cut:
            self._wait_at_cut()
            self.search_again()
        elif leg.target == journey.target:
            self._end(AgentState.ARRIVED)
        elif not journey.party and leg.target is not NOWHERE and self._mend_to(journey.target)[0]:
            if cast(Leg, self.leg).target != journey.target:
                self._wait_for_search()
        else:
            self._wait_for_search()

    def _has_been_lost_for(self, seconds: float) -> bool:
        if (before := self._searched_from) is None or not self.tuning.speed:
            return False
        is_still = math.dist(before[:2], self.position.xz) < self.pool.unit(self.index) / 64
        return is_still and self.scheduler.clock.time > before[2] + seconds

    def _leave_margin(self) -> None:
        """Searches start outside the margins of zones, which it has found no way to walk out of."""
        start = self.start()
        place = self.ground.shared.placement.standing_place(self.index, start, 0)
        if place is not None and place[::2] != start[::2]:
            self.pool.put(self.index, place)

    def _is_as_near_as_it_fits(self, journey: Journey) -> bool:
        """A goal may lie in a nook beside the end of the path, where a wide body has no room."""
        leg, body = self.leg, self.ground.body
        if leg is None or not (body.search_gap and body.cells and leg.is_last) or self._is_cut:
            return False
        is_there = math.dist(self.position, leg.found.points[-1]) <= body.cells.size
        return is_there and journey.quarry is None and leg.target == journey.target

    def _end_settled(self, journey: Journey) -> None:
        """Another order may have come since it was found to be there already."""
        if journey.target == self._arrived_at and self.tracker.request is None:
            self.journey = None  # It goes on making way, if it was.
            self._enter(AgentState.ARRIVED)
            self.scheduler.succeed(journey.job, AgentState.ARRIVED)
        else:
            self._wait_for_search()

    def _await_quarry(self, state: AgentState) -> None:
        if state is AgentState.WAITING:
            self.leg = None
            self.pool.rest(self.index)
        self.crowd.chases.kernel.await_quarry(self.index)
        self._enter(state)

    def _walk_to_cut(self) -> None:
        if not self._is_cut:
            self._is_cut = True
            self._stop_timer()
        self.ground.refresh()
        self.leg = self._way
        if self.pool.walk_to_cut(self.index):
            self._enter(AgentState.MOVING)
        else:
            self._wait_at_cut()

    def _wait_at_cut(self) -> None:
        if not self._is_cut:  # It has a new order, and is only finishing the walk of the old one.
            self._wait_for_search()
            return
        self.pool.rest(self.index)
        self._enter(AgentState.WAITING)
        if self._timer is None:
            self._timer = self.scheduler.call_later(LONGEST_WAIT, self._end_wait)

    def _end_wait(self) -> None:
        self._timer = None
        self.guarded(self.give_up)

    def _go_round_others(self, journey: Journey) -> None:
        if self._is_cut or self.tracker.request is not None:
            return
        found = self.crowd.avoidance.obstruction(self.index)
        if found is None or (journey.detours >= MAX_DETOURS and journey.quarry is None):
            return
        (discs, worth), radius = found, self.tuning.radius
        body, (own_x, _, own_z) = (
            self.ground.navigator.body(self.ground.body.walking),
            self.position,
        )
        grown, height = 0 if body is None else body[0], self.pool.unit(self.index) / 2
        shapes = []
        for x, y, z, size in discs:
            apart = min(size + 0.95 * radius, 0.98 * math.hypot(x - own_x, z - own_z))
            size = max(apart - grown, apart / 16, height / 1024)
            shapes.append(Circle((x, z), size, y=(y - height, y + height)))
        if self._detour is not None:
            shapes += self._detour.shapes[: MAX_DETOUR_SHAPES - len(shapes)]
        journey.detours += worth == math.inf or self._detour is None
        lasts = DETOUR_LASTS * (4 if worth == math.inf else 1)
        self._detour = Detour(tuple(shapes), worth, self.scheduler.clock.time + lasts)
        self._search(is_routine=worth < math.inf)

    def _take_link(self, leg: Leg) -> None:
        tracker, found, far = self.tracker, leg.found, leg.last + 1
        crossing = found.crossings[far]
        if tracker.navigator.version != leg.searched_in:  # The watcher may lag behind.
            options = tracker.options if tracker.watch is None else tracker.watch.options
            check = PathValidator(tracker.navigator, found, options, self.ground.conditions)
            if run_inline(check.check_link(far, crossing), self.scheduler) is not None:
                self._wait_at_cut()
                return
        start, end = (Vec3(*found.points[index].tolist()) for index in (leg.last, far))
        traversal = LinkUnderWay(start, end, (link := crossing.attachment.link).kind, link)
        self._cancel_search()  # A search from here would be of no use on the other side.
        self.traversal, self._has_waited_at_link = traversal, False
        if self._is_cut:
            self._stop_timer()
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
        end, self.traversal, leg, way = self.traversal.end, None, self.leg, self._way
        self.ground.refresh()
        self.pool.rest(self.index, is_pause=True)
        is_grounded = may_stay and self.pool.put(self.index, self.position)
        is_grounded = is_grounded or self.pool.put(self.index, end)
        self._way, is_open = None, leg is not None and not self._is_cut
        if (leg := leg or way) is not None and is_grounded:
            first, last = next(leg.found.walks(leg.last + 1))
            leg = leg._replace(first=first, last=last)
            is_for_it = leg.target == self.journey.target or self.journey.quarry is not None
            if is_open and (is_for_it or (self.journey.party and leg.target is NOWHERE)):
                self._walk(leg, is_new=True)
                return
            if way is not None and not self._load(leg, is_new=True):  # It may have to wait on it.
                return
        self._wait_for_search()

    def _step_out(self) -> bool:
        """Leave a wall or a door that has closed on it, and return whether it could."""
        if not self._has_stood or self._has_stepped_out:
            return False
        self._has_stepped_out = True  # Only a search that succeeds resets this, so it cannot loop.
        shared = self.ground.shared
        self.ground.refresh()
        self.pool.ground_position(self.index)
        point = shared.placement.way_out(self.index, shared.outlooks.get(self.index))
        if point is not None:
            self.pool.put(self.index, point)
        return point is not None

    def _end(self, state: AgentState) -> None:
        journey, traversal, tracker = self.journey, self.traversal, self.tracker
        if state is AgentState.ARRIVED and tracker.watch is not None:
            tracker.watch.progress = (len(tracker.watch.search_result.points) - 1, 0.0)
        self._forget_way()
        self._stop_timer()
        self.journey = self.traversal = self.leg = self.awaits_party = None
        self._has_stepped_out = self._has_waited_at_link = False
        self._arrived_at = journey.target if journey and state is AgentState.ARRIVED else None
        if journey is not None and journey.quarry is not None:
            self.crowd.chases.kernel.chase(self.index, -1)
            self.crowd.chases.release(journey.quarry)
            self.given_target = None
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
        if state is AgentState.MOVING and self.state is AgentState.ARRIVED:  # It is a chaser.
            self._enter(AgentState.WAITING)
        if state is not self.state:
            self.state = state
            if "state_changed" in self._signals:
                self._signals["state_changed"].emit(state)


def _order_of(options: Options) -> Order:
    return Order(options.within, options.partial, options.priority, options.group)
