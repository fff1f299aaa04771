"""A finished run, for programs."""

import attrs

from ._json_output import Object, finite_or_null, result_figures, waypoint_list
from ._running import FinishedRun, Outcome


def run_as_json(run: FinishedRun) -> Object:
    settings = run.plan.runtime
    is_timed = settings.budget_steps is None
    return {
        "passed": not run.failed,
        "budget_ms": finite_or_null(settings.time_budget_ms) if is_timed else None,
        "budget_steps": settings.budget_steps,
        "frames": attrs.asdict(run.frames),
        "requests": [_outcome_as_json(outcome) for outcome in run.outcomes],
    }


def _outcome_as_json(outcome: Outcome) -> Object:
    request = outcome.request
    return {
        "name": request.name,
        "batch": request.batch,
        "graph": request.graph,
        "start": request.start,
        "goal": request.goal,
        **result_figures(outcome.result),
        "waypoints": waypoint_list(outcome.result) if request.batch is None else None,
        "failures": outcome.failures,
    }
