"""Compares how a request ended with what it expects."""

import math
from collections.abc import Iterator, Sequence

import attrs

from ..._checks import shown
from ..._search.results import PathStatus
from .._job_file.plan import Request
from .._job_file.schema.requests import Expectation
from .._output.terminal import abridged, counted, figure, spot_text
from .._worlds.grid import GridWorld
from .._worlds.roads import edges_along
from .._worlds.world import World, explain
from .ending import Ending

LIMIT_TOLERANCE = 1e-9
"""A sum of steps may land a rounding error above a limit that it meets exactly."""

# Scenario files print a length to six digits, or to two decimals of a cell.
SCENARIO_SHARE = 1e-5
SCENARIO_CELLS = 0.005


def unmet_expectations(request: Request, ending: Ending, world: World) -> Iterator[str]:
    """A sentence for each. A request that expects no other ending expects success."""
    expect, result = request.entry.expect, ending.result
    statuses = expect.status or (PathStatus if expect.reason else (PathStatus.SUCCESS,))
    if result.status not in statuses:
        yield f"expected {' or '.join(statuses)}, but {_ending_text(ending, world)}"
    elif expect.reason not in (None, result.reason):
        yield f"expected the reason {expect.reason}, but {_ending_text(ending, world)}"
    if ending.has_way:
        yield from _over_limit("length", result.length, expect.max_length)
        yield from _over_limit("cost", result.cost, expect.max_cost)
        yield from _off_known_length(request, result.length, world)
        yield from _wrong_uses(expect, "link", ending.links)
        if result.route is not None:
            yield from _wrong_uses(expect, "edge", edges_along(result.route.lanes))
            yield from _wrong_uses(expect, "lane", result.route.lanes)
    yield from _wrong_history(expect, ending)


def _ending_text(ending: Ending, world: World) -> str:
    result = ending.result
    if result:
        return f"there is a path of length {figure(result.length)}"
    if result.status is PathStatus.BLOCKED:
        return f"the path is blocked by {ending.obstacle}"
    why = explain(world, result, ending.start, ending.goal)
    return f"got {result.status} ({result.reason}): {why}"


def _over_limit(measure: str, value: float, limit: float | None) -> Iterator[str]:
    if limit is not None and value > limit * (1 + LIMIT_TOLERANCE):
        yield f"expected a {measure} of at most {limit:.10g}, but it is {value:.10g}"


def _off_known_length(request: Request, length: float, world: World) -> Iterator[str]:
    known = request.known_length
    if known is None:
        return
    assert isinstance(world, GridWorld)
    tolerance = SCENARIO_CELLS * world.graph.voxel_size
    if not math.isclose(length, known, rel_tol=SCENARIO_SHARE, abs_tol=tolerance):
        yield (
            f"expected the scenario's length {figure(known)} from {spot_text(request.start)} "
            f"to {spot_text(request.goal)}, but it is {figure(length)}"
        )


def _wrong_uses(expect: Expectation, kind: str, used: Sequence[str]) -> Iterator[str]:
    wanted, unwanted = expect.uses_of(kind).values()
    return wrong_uses("the path", kind, wanted, unwanted, used)


def wrong_uses(
    user: str, kind: str, wanted: Sequence[str], unwanted: Sequence[str], used: Sequence[str]
) -> Iterator[str]:
    for name in wanted:
        if name not in used:
            others = ", ".join(abridged([shown(each) for each in used])) or f"no {kind}"
            yield f"expected {user} to use the {kind} {shown(name)}, but it uses {others}"
    for name in unwanted:
        if name in used:
            yield f"expected {user} not to use the {kind} {shown(name)}, but it does"


def _wrong_history(expect: Expectation, ending: Ending) -> Iterator[str]:
    for kind, wanted in attrs.asdict(expect.events).items():
        if wanted not in (None, count := ending.event_counts[kind]):
            yield f"expected {counted(wanted, f'{kind} event')}, but got {count:,}"
    if expect.stale and not ending.stale:
        yield "expected a stale path, but nothing has opened since its search"
    elif expect.stale is False and ending.stale:
        yield "expected a path that is not stale, but something has opened since its search"
