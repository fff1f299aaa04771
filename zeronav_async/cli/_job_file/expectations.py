"""Compares a result with what its request expects."""

import math
from collections.abc import Iterator

from ..._search.results import PathResult, PathStatus
from .._grid_world import GridWorld
from .._terminal import figure, point_text
from .plan import Request

LIMIT_TOLERANCE = 1e-9
"""A sum of steps may land a rounding error above a limit that it meets exactly."""

# Scenario files print a length to six digits, or to two decimals of a cell.
SCENARIO_SHARE = 1e-5
SCENARIO_CELLS = 0.005


def unmet_expectations(request: Request, result: PathResult, world: GridWorld) -> Iterator[str]:
    """A sentence for each. A request that expects no other ending expects success."""
    expect = request.entry.expect
    statuses = expect.status or (PathStatus if expect.reason else (PathStatus.SUCCESS,))
    if result.status not in statuses:
        yield f"expected {' or '.join(statuses)}, but {_ending(request, result, world)}"
    elif expect.reason not in (None, result.reason):
        yield f"expected the reason {expect.reason}, but {_ending(request, result, world)}"
    if result.has_path:
        yield from _over_limit("length", result.length, expect.max_length)
        yield from _over_limit("cost", result.cost, expect.max_cost)
        yield from _off_known_length(request, result.length, world.graph.voxel_size)


def _ending(request: Request, result: PathResult, world: GridWorld) -> str:
    if result:
        return f"there is a path of length {figure(result.length)}"
    why = world.explain(result, request.start, request.goal)
    return f"got {result.status} ({result.reason}): {why}"


def _over_limit(measure: str, value: float, limit: float | None) -> Iterator[str]:
    if limit is not None and value > limit * (1 + LIMIT_TOLERANCE):
        yield f"expected a {measure} of at most {limit:.10g}, but it is {value:.10g}"


def _off_known_length(request: Request, length: float, cell_size: float) -> Iterator[str]:
    known = request.known_length
    if known is not None and not math.isclose(
        length, known, rel_tol=SCENARIO_SHARE, abs_tol=SCENARIO_CELLS * cell_size
    ):
        yield (
            f"expected the scenario's length {figure(known)} from {point_text(request.start)} "
            f"to {point_text(request.goal)}, but it is {figure(length)}"
        )
