"""All output for programs, as strict JSON."""

import json
import math
from typing import Any, TypeAlias

from ..._search.results import PathResult

Object: TypeAlias = dict[str, Any]


def print_json(report: Object) -> None:
    print(json.dumps(report, allow_nan=False), flush=True)


def finite_or_null(value: float | None) -> float | None:
    return value if value is not None and math.isfinite(value) else None


def result_figures(result: PathResult) -> Object:
    return {
        "status": result.status,
        "reason": result.reason,
        "cost": finite_or_null(result.cost),
        "length": result.length,
        "frames": result.frames,
    }


def route_figures(result: PathResult) -> Object:
    """The further keys of a result on roads."""
    return {"lanes": () if result.route is None else result.route.lanes}


def waypoint_list(result: PathResult) -> list[Object]:
    return [
        {"position": waypoint.position, "action": waypoint.action, "label": waypoint.label}
        for waypoint in result.waypoints
    ]
