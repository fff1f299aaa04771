"""`zeronav path`: one search, and its report."""

from pathlib import Path
from typing import Annotated

import numpy as np
import typer

from .._geometry.points import Points
from .._grid.graph import GridGraph
from .._runtime import Runtime
from .._search.results import PathResult
from ..formats._grids import read_cells
from ._frames import DEFAULT_HZ, FrameTimes, run_frames
from ._grid_world import GridWorld
from ._json_output import print_json, result_figures, waypoint_list
from ._options import DEFAULT_BUDGET_MS, AsJson, ExitCode, TraceFile, budget_option, parsed_point
from ._terminal import counted, figure, point_text, say, warn

MAX_TURNS_SHOWN = 12


def path(
    file: Annotated[Path, typer.Argument(metavar="WORLD", help="A Moving AI .map or .3dmap.")],
    start_text: Annotated[
        str, typer.Option("--from", metavar="X,Z", help="The start: column,row or X,Y,Z.")
    ],
    goal_text: Annotated[str, typer.Option("--to", metavar="X,Z", help="The goal, likewise.")],
    budget_ms: Annotated[float, budget_option("The time a frame may take.")] = DEFAULT_BUDGET_MS,
    as_json: AsJson = False,
    trace: TraceFile = None,
) -> ExitCode:
    """Find the cheapest path between two points of a map.

    \b
    Examples:
      zeronav path town.map --from 2,2 --to 250,250
      zeronav path town.map --from 2,2 --to 250,250 --json
      zeronav path ship.3dmap --from 5,0,8 --to 40,12,9 --budget-ms 0.5
    """
    start, goal = parsed_point(start_text, "--from"), parsed_point(goal_text, "--to")
    world = _load_world(file)
    with Runtime(budget_ms) as nav:
        job = nav.create_path(world.graph).compute(start, goal)
        times = run_frames(nav, DEFAULT_HZ, trace, lambda: (job.progress, "searching"))
    result = job.result()
    if as_json:
        print_json(result_figures(result) | {"waypoints": waypoint_list(result)})
    if not result:
        tell = warn if as_json else say
        tell(f"No path ({result.reason}): {world.explain(result, start, goal)}")
        return ExitCode.FAILURE
    if not as_json:
        _report(result, world, times, budget_ms)
    return ExitCode.SUCCESS


def _load_world(file: Path) -> GridWorld:
    cells = read_cells(file)
    graph = GridGraph(cells.walkable)
    return GridWorld(graph, cells.walls, graph.walkable)


def _report(result: PathResult, world: GridWorld, times: FrameTimes, budget_ms: float) -> None:
    turns = _turns(result.points)
    stops = [point_text(turn) for turn in (turns[:, ::2] if len(world.size) == 2 else turns)]
    if len(stops) > MAX_TURNS_SHOWN:
        kept = MAX_TURNS_SHOWN // 2
        stops[kept:-kept] = ["..."]
    say(f"Found a path on {world.describe()} ({result.status})", "bold green")
    say(f"  length     {figure(result.length)}")
    say(f"  cost       {figure(result.cost)}")
    say(f"  waypoints  {len(result.points):,} (--json lists them)")
    say(f"  route      {' '.join(stops)}")
    say(
        f"  search     {times.elapsed_ms.total:.2f} ms in {counted(result.frames, 'frame')}, "
        f"at a budget of {budget_ms:g} ms"
    )


def _turns(points: Points) -> Points:
    """The two ends, and each point at which the direction changes."""
    is_kept = np.ones(len(points), np.bool_)
    is_kept[1:-1] = np.diff(points, n=2, axis=0).any(axis=1)
    return points[is_kept]
