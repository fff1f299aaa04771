"""Runs a job file's plan along its timeline, and judges how each request ends."""

import math
from collections import deque
from pathlib import Path
from typing import Any

import attrs

from .._runtime import Runtime
from .._scheduling.job import Job, JobStatus
from .._search.results import NO_POINTS
from ._ending import Ending
from ._events import Edited, Event, PathEvent, Updated
from ._frames import FrameTimes, run_frames
from ._job_file.expectations import unmet_expectations
from ._job_file.plan import Edit, Plan, Request
from ._scene import Scene
from ._walker import Walker

FRAME_TOLERANCE = 1e-6
"""In frames. At 100 Hz, 0.07 s is frame 7, though the product of the two is a little more."""


@attrs.frozen
class Outcome:
    request: Request
    ending: Ending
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

    @property
    def failed(self) -> list[Outcome]:
        return [outcome for outcome in self.outcomes if outcome.failures]


def run_plan(plan: Plan, trace: Path | None) -> FinishedRun:
    settings = plan.runtime
    with Runtime(
        settings.time_budget_ms,
        budget_steps=settings.budget_steps,
        max_jobs=len(plan.requests) + len(plan.worlds),  # Each graph has a job for its checks.
        avoid_cost=settings.avoid_cost,
    ) as nav:
        run = _Run(nav, plan)
        run.prepare_next_frame()
        return run.finish(run_frames(nav, settings.hz, trace, run.after_frame))


class _Run:
    """All that it does itself falls between frames, outside their budget."""

    def __init__(self, nav: Runtime, plan: Plan) -> None:
        self.nav = nav
        self.plan = plan
        self.scene = Scene(nav, plan)
        timed: list[Request | Edit] = [*plan.requests, *plan.edits]
        self._timeline = deque(sorted(timed, key=_time_of))
        self._singles = {each.name: each for each in plan.requests if each.batch is None}
        self._frame = 0
        self._walkers: dict[Request, Walker] = {}
        self._answered: set[Request] = set()
        self._settled: list[Request] = []
        self._failed_jobs: list[Job[Any]] = []
        self._events: list[Event] = []
        self._outcomes: dict[Request, Outcome] = {}
        nav.diagnostics.job_ended.connect(self._job_ended)

    @property
    def time(self) -> float:
        """Counted in frames, since the runtime's sum of every `dt` drifts."""
        return self._frame / self.plan.runtime.hz

    def record(self, event: PathEvent) -> None:
        self._events.append(event)
        if isinstance(event, Updated):
            self._answered.add(event.request)
            if not self.plan.edits:  # Nothing can change it now, so its path need not be kept.
                self._settled.append(event.request)

    def prepare_next_frame(self) -> None:
        """Do what is due. While the runtime is idle, leap to what is due next."""
        while self._timeline:
            due = math.ceil(_time_of(self._timeline[0]) * self.plan.runtime.hz - FRAME_TOLERANCE)
            if due > self._frame:
                if not self.nav.idle:
                    break
                self.nav.tick((due - self._frame) / self.plan.runtime.hz)
                self._frame = due
            self._carry_out(self._timeline.popleft())
        if not self.nav.idle:
            self._frame += 1

    def after_frame(self) -> tuple[float, str]:
        """Returns the share of the work that is done, and words."""
        for job in self._failed_jobs:
            job.result()  # Raises, as for a spacing that would give a path too many waypoints.
        while self._settled:
            self._judge(self._settled.pop())
        self.prepare_next_frame()
        done, total = len(self._answered), len(self.plan.requests)
        return done / (total + len(self._timeline)), f"{done:,} of {total:,} paths"

    def finish(self, frames: FrameTimes) -> FinishedRun:
        for request in list(self._walkers):
            self._judge(request)
        outcomes = [self._outcomes[request] for request in self.plan.requests]
        unattached = self.scene.unattached_links()
        return FinishedRun(self.plan, outcomes, self._events, unattached, frames, self.time)

    def _carry_out(self, timed: Request | Edit) -> None:
        if isinstance(timed, Request):
            self._walkers[timed] = Walker(self, timed)
            return
        self._events.append(Edited(self.time, timed))
        if timed.subject.kind == "request":
            self._walkers[self._singles[timed.subject.name]].move(timed.changes)
        else:
            self.scene.apply(timed)

    def _job_ended(self, job: Job[Any]) -> None:
        if job.status is JobStatus.FAILED:
            self._failed_jobs.append(job)

    def _judge(self, request: Request) -> None:
        ending = self._walkers.pop(request).finish()
        failures = tuple(unmet_expectations(request, ending, self.plan.worlds[request.graph]))
        if request.batch is not None:  # A batch's points could fill the memory.
            ending = attrs.evolve(ending, result=attrs.evolve(ending.result, points=NO_POINTS))
        self._outcomes[request] = Outcome(request, ending, failures)


def _time_of(timed: Request | Edit) -> float:
    return timed.entry.at if isinstance(timed, Request) else timed.at
