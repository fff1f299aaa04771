"""One path, for people."""

import math
from collections.abc import Sequence

import numpy as np

from ..._geometry.points import Points
from ..._search.options import Measure
from ..._search.results import PathResult
from .._frames import FrameTimes
from .._output.terminal import abridged, counted, figure, point_text, say
from .._worlds.grid import GridWorld
from .._worlds.roads import RoadWorld
from .._worlds.world import World

STRAIGHT_TOLERANCE = 1e-6


def print_path(result: PathResult, world: World, by: Measure | None) -> None:
    say(
        f"Found a path on {world.describe()} ({result.status})",
        "bold green" if result else "bold yellow",
    )
    say(f"  length     {figure(result.length)}")
    say(f"  cost       {figure(result.cost)}{' seconds' * (by is Measure.TIME)}")
    say(f"  waypoints  {len(result.points):,} (--json lists them)")
    if result.route is not None:  # Roads bend at nearly every point.
        say(f"  lanes      {' '.join(abridged(result.route.lanes)) or 'none'}")
        return
    turns = _turns(result.points)
    is_flat = isinstance(world, GridWorld) and len(world.size) == 2
    stops = [point_text(turn) for turn in (turns[:, ::2] if is_flat else turns.round(3) + 0.0)]
    say(f"  route      {' '.join(abridged(stops))}")


def print_ends(result: PathResult, start: Sequence[float], goal: Sequence[float]) -> None:
    """A route takes the nearest lanes however far off they are, which could hide a wrong point."""
    for name, option, asked, index in ("start", "--from", start, 0), ("end", "--to", goal, -1):
        point = result.points[index]
        away = math.dist(point[::2], (asked[0], asked[-1]))
        say(f"  {name:<9}  {point_text(point.round(1) + 0.0)}, {away:,.1f} m from {option}")


def print_time(result: PathResult, world: World, times: FrameTimes, budget_ms: float) -> None:
    say(
        f"  search     {times.elapsed_ms.total:.2f} ms in {counted(result.frames, 'frame')}"
        f"{' with the build' * isinstance(world, RoadWorld)}, at a budget of {budget_ms:g} ms"
    )


def _turns(points: Points) -> Points:
    """The two ends, and each point at which the direction changes."""
    is_kept = np.ones(len(points), np.bool_)
    steps = np.diff(points, axis=0)
    directions = steps / np.linalg.norm(steps, axis=1, keepdims=True)
    is_kept[1:-1] = np.abs(np.diff(directions, axis=0)).max(axis=1) > STRAIGHT_TOLERANCE
    return points[is_kept]
