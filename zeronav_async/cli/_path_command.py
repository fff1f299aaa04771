"""`zeronav path`: one search, and its report."""

import functools
from pathlib import Path
from typing import Annotated

import numpy as np
import typer

from .. import _checks
from .._errors import ArgumentError
from .._geometry.points import Points
from .._grid.graph import GridGraph
from .._runtime import Runtime
from .._search.results import PathResult
from .._world.profile import AgentProfile
from ..formats import _grids, _meshes
from ..formats._files import reader_for
from . import _mesh_options as mesh_options
from ._frames import DEFAULT_HZ, FrameTimes, run_frames
from ._grid_world import GridWorld
from ._json_output import print_json, result_figures, waypoint_list
from ._mesh_world import MeshWorld
from ._options import (
    DEFAULT_BUDGET_MS,
    AsJson,
    ExitCode,
    TraceFile,
    budget_option,
    number_option,
    parsed_box,
    parsed_point,
)
from ._terminal import counted, figure, point_text, say, warn
from ._worlds import World, explain, graph_in

MAX_TURNS_SHOWN = 12
STRAIGHT_TOLERANCE = 1e-6
IS_MESH = dict.fromkeys(_grids.READERS, False) | dict.fromkeys(_meshes.READERS, True)

_limit = functools.partial(_checks.non_negative, infinite=True)
_count = functools.partial(_checks.integer, least=1)

Smooth = Annotated[bool, typer.Option("--smooth", help="Use straight lines at any angle.")]
Partial = Annotated[
    bool, typer.Option("--partial", help="Get as near as possible to a goal that is out of reach.")
]
Spacing = Annotated[
    float | None,
    number_option("--spacing", "M", _checks.positive, "The most metres between waypoints."),
]
Snap = Annotated[
    float | None,
    number_option("--snap", "M", _limit, "How far an end may be moved to open ground."),
]
Radius = Annotated[
    float | None, number_option("--radius", "M", _checks.non_negative, "Keep this far from walls.")
]
Exclude = Annotated[
    list[str] | None,
    typer.Option("--exclude", metavar="X,Z:X,Z", help="Keep out of this box. May be repeated."),
]
MaxCost = Annotated[
    float | None, number_option("--max-cost", "COST", _limit, "Give up on paths that cost more.")
]
MaxExpanded = Annotated[
    int | None, number_option("--max-expanded", "N", _count, "Give up after this many nodes.")
]


def path(
    file: Annotated[
        Path, typer.Argument(metavar="WORLD", help="A .map or .3dmap, or a mesh as for bake.")
    ],
    start_text: Annotated[
        str, typer.Option("--from", metavar="X,Z", help="The start: X,Z or X,Y,Z.")
    ],
    goal_text: Annotated[str, typer.Option("--to", metavar="X,Z", help="The goal, likewise.")],
    smooth: Smooth = False,
    partial: Partial = False,
    spacing: Spacing = None,
    snap: Snap = None,
    radius: Radius = None,
    exclude: Exclude = None,
    max_cost: MaxCost = None,
    max_expanded: MaxExpanded = None,
    up: mesh_options.Up = None,
    agent_radius: mesh_options.AgentRadius = None,
    agent_height: mesh_options.AgentHeight = None,
    max_step: mesh_options.MaxStep = None,
    max_slope: mesh_options.MaxSlope = None,
    cell_size: mesh_options.CellSize = None,
    cell_height: mesh_options.CellHeight = None,
    sector_size: mesh_options.SectorSize = None,
    budget_ms: Annotated[float, budget_option("The time a frame may take.")] = DEFAULT_BUDGET_MS,
    as_json: AsJson = False,
    trace: TraceFile = None,
) -> ExitCode:
    """Find the cheapest path between two points of a map or a mesh.

    The options from --up to --sector-size are for a mesh.

    \b
    Examples:
      zeronav path town.map --from 2,2 --to 250,250
      zeronav path town.map --from 2,2 --to 250,250 --json
      zeronav path town.map --from 2,2 --to 250,250 --smooth --radius 1
      zeronav path ship.3dmap --from 5,0,8 --to 40,12,9 --budget-ms 0.5
      zeronav path yard.obj --from 2,2 --to 21,2,3 --agent-radius 0.3
    """
    start, goal = parsed_point(start_text, "--from"), parsed_point(goal_text, "--to")
    excluded = [parsed_box(text, "--exclude") for text in exclude or ()]
    settings = {
        "agent_radius": agent_radius,
        "agent_height": agent_height,
        "max_step": max_step,
        "max_slope": max_slope,
        "cell_size": cell_size,
        "cell_height": cell_height,
        "sector_size": sector_size,
    }
    with Runtime(budget_ms) as nav:
        world: World
        if reader_for(file, IS_MESH, "a world"):
            world = _mesh_world(settings, radius)
            mesh_options.add_level(nav, file, up)
        else:
            world = _grid_world(file, {"up": up, **settings})
        job = nav.create_path(
            graph_in(nav, world),
            AgentProfile(radius),
            smooth=smooth,
            partial=partial,
            spacing=spacing,
            snap=snap,
            exclude=excluded,
            max_cost=max_cost,
            max_expanded=max_expanded,
        ).compute(start, goal)
        times = run_frames(nav, DEFAULT_HZ, trace, lambda: (job.progress, "searching"))
    result = job.result()
    if as_json:
        print_json(result_figures(result) | {"waypoints": waypoint_list(result)})
    elif result.has_path:
        _report(result, world, times, budget_ms)
    if result:
        return ExitCode.SUCCESS
    tell = warn if as_json else say
    verdict = "Short of the goal" if result.has_path else "No path"
    tell(f"{verdict} ({result.reason}): {explain(world, result, start, goal)}")
    return ExitCode.FAILURE


def _mesh_world(settings: dict[str, float | None], radius: float | None) -> MeshWorld:
    if settings["agent_radius"] is None:
        settings = settings | {"agent_radius": radius}
    elif radius is not None:
        raise ArgumentError("on a mesh --radius is the same as --agent-radius; give only one")
    return MeshWorld(mesh_options.config_from(**settings))


def _grid_world(file: Path, mesh_settings: dict[str, object]) -> GridWorld:
    for name, value in mesh_settings.items():
        if value is not None:
            raise ArgumentError(f"{mesh_options.option_name(name)} is for a mesh, not for a grid")
    cells = _grids.read_cells(file)
    graph = GridGraph(cells.walkable)
    return GridWorld(graph, cells.walls, graph.walkable)


def _report(result: PathResult, world: World, times: FrameTimes, budget_ms: float) -> None:
    turns = _turns(result.points)
    is_flat = isinstance(world, GridWorld) and len(world.size) == 2
    stops = [point_text(turn) for turn in (turns[:, ::2] if is_flat else turns.round(3) + 0.0)]
    if len(stops) > MAX_TURNS_SHOWN:
        kept = MAX_TURNS_SHOWN // 2
        stops[kept:-kept] = ["..."]
    say(
        f"Found a path on {world.describe()} ({result.status})",
        "bold green" if result else "bold yellow",
    )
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
    steps = np.diff(points, axis=0)
    directions = steps / np.linalg.norm(steps, axis=1, keepdims=True)
    is_kept[1:-1] = np.abs(np.diff(directions, axis=0)).max(axis=1) > STRAIGHT_TOLERANCE
    return points[is_kept]
