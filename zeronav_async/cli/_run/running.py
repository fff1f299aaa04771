"""Runs a job file's plan along its timeline, and judges how each request and agent ends."""

import math
import sys
from collections import deque
from pathlib import Path
from typing import TYPE_CHECKING, Any

import attrs

from ..._runtime import Runtime
from ..._scheduling.job import Job, JobStatus
from ..._search.results import NO_POINTS
from .._frames import FrameTimes, Spread, run_frames
from .._job_file.plan import Edit, Party, Plan, Request, Subject
from .._job_file.schema.edits import PARTIES
from .._output.picture import Picture
from .._worlds.roads import RoadFigures
from .agent_expectations import unmet_by_agent
from .ending import Ending
from .events import AgentEvent, Edited, Event, PathEvent, RoadsBuilt, Updated, VolumeChanged
from .expectations import unmet_expectations
from .scene import Scene
from .traveller import Travels
from .travellers import Travellers
from .volumes import VolumeOutcome, VolumeWatch
from .walker import Walker

if TYPE_CHECKING:
    from ..._navmesh.graph import NavMeshStatistics

FRAME_TOLERANCE = 1e-6
"""In frames. At 100 Hz, 0.07 s is frame 7, though the product of the two is a little more."""

LOOKS_IN_A_COOLDOWN = 1024
MOST_PATHS_DRAWN = 100
"""Of those in batches."""


@attrs.frozen
class Outcome:
    request: Request
    ending: Ending
    failures: tuple[str, ...]


@attrs.frozen
class AgentOutcome:
    travels: Travels
    failures: tuple[str, ...]


@attrs.frozen
class FinishedRun:
    """`outcomes` are in the order of the plan's requests."""

    plan: Plan
    outcomes: list[Outcome]
    events: list[Event]
    unattached_links: list[str]
    frames: FrameTimes
    seconds: float
    navmeshes: dict[str, "NavMeshStatistics"]
    roads: dict[str, RoadFigures]
    volumes: list[VolumeOutcome]
    agents: list[AgentOutcome]
    agents_ms: Spread | None

    @property
    def passed(self) -> bool:
        return not (
            any(outcome.failures for outcome in self.outcomes)
            or any(volume.failures for volume in self.volumes)
            or any(agent.failures for agent in self.agents)
        )


def run_plan(plan: Plan, trace: Path | None, picture: Picture) -> FinishedRun:
    settings = plan.runtime
    with Runtime(
        settings.time_budget_ms,
        budget_steps=settings.budget_steps,
        max_jobs=sys.maxsize,  # The limits of a job file bound the queue already.
        avoid_cost=settings.avoid_cost,
    ) as nav:
        run = _Run(nav, plan, MOST_PATHS_DRAWN if picture.is_wanted else 0)
        run.prepare_next_frame()
        finished = run.finish(run_frames(nav, settings.hz, trace, run.after_frame, run.travellers))
        results = [outcome.ending.result for outcome in finished.outcomes]
        picture.save(nav, *run.scene.graphs.values(), results)
        return finished


class _Run:
    """All that it does itself falls between frames, outside their budget."""

    def __init__(self, nav: Runtime, plan: Plan, batch_paths_kept: int) -> None:
        self.nav = nav
        self.plan = plan
        self.scene = Scene(nav, plan)
        self.travellers = Travellers(self)
        timed: list[Request | Party | Edit] = [*plan.requests, *plan.parties, *plan.edits]
        self._timeline = deque(sorted(timed, key=_time_of))
        self._singles = {each.name: each for each in plan.requests if each.batch is None}
        self._agent_count = sum(party.count for party in plan.parties)
        self._frame = 0
        self._batch_paths_left = batch_paths_kept
        self._walkers: dict[Request, Walker] = {}
        self._answered: set[Request] = set()
        self._settled: list[Request] = []
        self._failed_jobs: list[Job[Any]] = []
        self._events: list[Event] = []
        self._outcomes: dict[Request, Outcome] = {}
        self._cooled_at = 0
        volumes = self.scene.volumes()
        self._volumes = list(volumes.values())
        self._watches = {
            name: VolumeWatch(name, volume, self._volume_changed)
            for name, volume in volumes.items()
        }
        nav.diagnostics.job_ended.connect(self._job_ended)

    @property
    def time(self) -> float:
        """Counted in frames, since the runtime's sum of every `dt` drifts."""
        return self._frame / self.plan.runtime.hz

    @property
    def _is_busy(self) -> bool:
        return not self.nav.idle or self.travellers.are_under_way

    def record(self, event: PathEvent | AgentEvent) -> None:
        self._events.append(event)
        if isinstance(event, Updated):
            self._answered.add(event.request)
            if not self.plan.edits:  # Nothing can change it now, so its path need not be kept.
                self._settled.append(event.request)

    def prepare_next_frame(self) -> None:
        """Do what is due. While nothing works or walks, leap to what is due next."""
        while True:
            due = self._frame_at(_time_of(self._timeline[0])) if self._timeline else None
            if due is not None and due <= self._frame:
                self._carry_out(self._timeline.popleft())
            elif self._is_busy:
                break
            elif self._frame < self._cooled_at:
                # A carve that is only waiting for its time does not count as work.
                stride = max(1, (self._cooled_at - self._frame) // LOOKS_IN_A_COOLDOWN)
                self._leap_to(min(self._frame + stride, due or self._cooled_at))
            elif due is not None:
                self._leap_to(due)
            else:
                break
        if self._is_busy:
            self._frame += 1

    def after_frame(self) -> tuple[float, str]:
        """Returns the share of the work that is done, and words."""
        for job in self._failed_jobs:
            job.result()  # Raises, as for a spacing that would give a path too many waypoints.
        while self._settled:
            self._judge(self._settled.pop())
        self.prepare_next_frame()
        done, total = len(self._answered), len(self.plan.requests)
        baked = sum(volume.progress for volume in self._volumes)
        built = sum(build.progress for build in self.scene.builds)
        others = len(self._volumes) + len(self.scene.builds) + len(self._timeline)
        ended, agents = self.travellers.ended, self._agent_count
        share = (done + ended + baked + built) / max(total + agents + others, 1)
        if agents:
            return share, f"{ended:,} of {agents:,} journeys at {self.time:,.1f} s"
        return share, f"{done:,} of {total:,} paths"

    def finish(self, frames: FrameTimes) -> FinishedRun:
        for request in list(self._walkers):
            self._judge(request)
        outcomes = [self._outcomes[request] for request in self.plan.requests]
        volumes = [
            watch.finish(self.plan.handles[Subject("prebuild", name)]["expect"])
            for name, watch in self._watches.items()
        ]
        agents = [
            AgentOutcome(each, tuple(unmet_by_agent(each))) for each in self.travellers.finish()
        ]
        navmeshes = self.scene.navmesh_statistics()  # First, since looking for links may bake.
        unattached = self.scene.unattached_links()
        return FinishedRun(
            self.plan,
            outcomes,
            self._events,
            unattached,
            frames,
            self.time,
            navmeshes,
            self.scene.road_figures(),
            volumes,
            agents,
            Spread.of(self.travellers.moving_ms) if agents else None,
        )

    def _frame_at(self, seconds: float) -> int:
        return math.ceil(seconds * self.plan.runtime.hz - FRAME_TOLERANCE)

    def _leap_to(self, frame: int) -> None:
        frames, self._frame = frame - self._frame, frame
        self.nav.tick(frames / self.plan.runtime.hz)

    def _volume_changed(self, name: str, status: str) -> float:
        self._events.append(VolumeChanged(self.time, name, status))
        return self.time

    def _carry_out(self, timed: Request | Party | Edit) -> None:
        if isinstance(timed, Request):
            self._walkers[timed] = Walker(self, timed)
            return
        if isinstance(timed, Party):
            self.travellers.add(timed)
            return
        self._events.append(Edited(self.time, timed))
        if timed.subject.kind == "request":
            self._walkers[self._singles[timed.subject.name]].move(timed.changes)
        elif timed.subject.kind in PARTIES:
            self.travellers.obey(timed)
        else:
            self.scene.apply(timed)
            if cooldown := self.scene.cooldown_of(timed.subject):
                self._cooled_at = max(self._cooled_at, self._frame_at(self.time + cooldown) + 1)

    def _job_ended(self, job: Job[Any]) -> None:
        if job.status is JobStatus.FAILED:
            self._failed_jobs.append(job)
        elif (graph := self.scene.builds.pop(job, None)) is not None:
            self._events.append(RoadsBuilt(self.time, graph, job.result()))

    def _judge(self, request: Request) -> None:
        ending = self._walkers.pop(request).finish()
        failures = tuple(unmet_expectations(request, ending, self.plan.worlds[request.graph]))
        if request.batch is not None and self._batch_paths_left:
            self._batch_paths_left -= 1
        elif request.batch is not None:  # A batch's points could fill the memory.
            result = attrs.evolve(ending.result, points=NO_POINTS, route=None)
            ending = attrs.evolve(ending, result=result)
        self._outcomes[request] = Outcome(request, ending, failures)


def _time_of(timed: Request | Party | Edit) -> float:
    return timed.at if isinstance(timed, Edit) else timed.entry.at
