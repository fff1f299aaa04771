"""Runs a job file's plan and judges each result."""

from pathlib import Path

import attrs

from .._runtime import Runtime
from .._scheduling.job import Job
from .._search.results import NO_POINTS, PathResult
from ._frames import FrameTimes, run_frames
from ._job_file.expectations import unmet_expectations
from ._job_file.plan import Plan, Request


@attrs.frozen
class Outcome:
    request: Request
    result: PathResult
    failures: tuple[str, ...]


@attrs.frozen
class FinishedRun:
    """`outcomes` are in the order of the plan's requests."""

    plan: Plan
    outcomes: list[Outcome]
    frames: FrameTimes

    @property
    def failed(self) -> list[Outcome]:
        return [outcome for outcome in self.outcomes if outcome.failures]


def run_plan(plan: Plan, trace: Path | None) -> FinishedRun:
    settings = plan.runtime
    with Runtime(
        settings.time_budget_ms, budget_steps=settings.budget_steps, max_jobs=len(plan.requests)
    ) as nav:
        requests = _RequestsInFlight(nav, plan)
        frames = run_frames(nav, settings.hz, trace, requests.collect)
    return FinishedRun(plan, requests.outcomes(), frames)


class _RequestsInFlight:
    """Each request has a path of its own, as each walker in a game would."""

    def __init__(self, nav: Runtime, plan: Plan) -> None:
        self._plan = plan
        self._waiting = {self._submit(nav, request): request for request in plan.requests}
        self._ended: list[Job[PathResult]] = []
        self._outcomes: dict[Request, Outcome] = {}
        nav.diagnostics.job_ended.connect(self._ended.append)

    def collect(self) -> tuple[float, str]:
        """Judge the last frame's results, outside its budget, and say how far the run is."""
        for job in self._ended:
            request = self._waiting.pop(job)
            self._outcomes[request] = self._judge(request, job.result())
        self._ended.clear()
        done, total = len(self._outcomes), len(self._plan.requests)
        return done / total, f"{done:,} of {total:,} paths"

    def outcomes(self) -> list[Outcome]:
        return [self._outcomes[request] for request in self._plan.requests]

    def _submit(self, nav: Runtime, request: Request) -> Job[PathResult]:
        graph = self._plan.worlds[request.graph].graph
        path = nav.create_path(graph, priority=request.entry.priority, group=request.entry.group)
        return path.compute(request.start, request.goal)

    def _judge(self, request: Request, result: PathResult) -> Outcome:
        failures = tuple(unmet_expectations(request, result, self._plan.worlds[request.graph]))
        if request.batch is not None:
            result = attrs.evolve(result, points=NO_POINTS)  # A batch's could fill the memory.
        return Outcome(request, result, failures)
