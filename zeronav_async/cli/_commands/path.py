"""`zeronav path`: one search, and its report."""

import functools
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any

import attrs
import numpy as np
import typer

from ... import _checks
from ..._errors import ArgumentError
from ..._runtime import Runtime
from ..._scheduling.job import Job
from ..._search.graph import Graph
from ..._search.options import Measure
from ..._search.results import PathResult
from ..._world.profile import AgentProfile
from ...formats import _grids, _meshes
from ...formats._files import reader_for
from ...formats._osm.projection import projected
from ...formats._tiled.loading import is_tiled_map
from .._frames import DEFAULT_HZ, run_frames
from .._options import grids as grid_options
from .._options import meshes as mesh_options
from .._options import roads as road_options
from .._options.common import (
    DEFAULT_BUDGET_MS,
    AsJson,
    ExitCode,
    TraceFile,
    budget_option,
    number_option,
    option_name,
    parsed_box,
    parsed_point,
)
from .._output.as_json import print_json, result_figures, route_figures, waypoint_list
from .._output.picture import Picture, PngFile
from .._output.terminal import say, warn
from .._worlds.grid import GridWorld
from .._worlds.mesh import MeshWorld
from .._worlds.roads import RoadWorld
from .._worlds.world import World, explain
from .path_report import print_ends, print_path, print_time

GRID, MESH, ROADS = "a grid", "a mesh", "roads"
KINDS = dict.fromkeys(_grids.READERS, GRID) | dict.fromkeys(_meshes.READERS, MESH)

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
By = Annotated[
    Measure | None,
    typer.Option("--by", case_sensitive=False, help="What to make least.  [default: distance]"),
]
InDegrees = Annotated[bool, typer.Option("--degrees", help="Read --from and --to as LAT,LON.")]


def path(
    file: Annotated[
        Path,
        typer.Argument(
            metavar="WORLD",
            help="A .tmx, .tmj, .txt, .csv, .png, .npy, .map or .3dmap, or as for bake or roads.",
        ),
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
    blocked: grid_options.Blocked = None,
    legend: grid_options.Legend = None,
    layer: grid_options.Layer = None,
    up: mesh_options.Up = None,
    agent_radius: mesh_options.AgentRadius = None,
    agent_height: mesh_options.AgentHeight = None,
    max_step: mesh_options.MaxStep = None,
    max_slope: mesh_options.MaxSlope = None,
    cell_size: mesh_options.CellSize = None,
    cell_height: mesh_options.CellHeight = None,
    sector_size: mesh_options.SectorSize = None,
    by: By = None,
    degrees: InDegrees = False,
    drive: road_options.Drive = None,
    origin: road_options.Origin = None,
    terrain: road_options.TerrainFile = None,
    terrain_spacing: road_options.TerrainSpacing = None,
    terrain_origin: road_options.TerrainOrigin = None,
    terrain_corners: road_options.TerrainCorners = None,
    terrain_scale: road_options.TerrainScale = None,
    budget_ms: Annotated[float, budget_option("The time a frame may take.")] = DEFAULT_BUDGET_MS,
    as_json: AsJson = False,
    trace: TraceFile = None,
    png: PngFile = None,
) -> ExitCode:
    """Find the cheapest path between two points of a map, a mesh or roads.

    The options from --blocked to --layer are for a grid, those from --up to --sector-size for a
    mesh, and those from --by to --terrain-scale for roads.

    \b
    Examples:
      zeronav path town.map --from 2,2 --to 250,250 --png way.png
      zeronav path town.map --from 2,2 --to 250,250 --json
      zeronav path town.map --from 2,2 --to 250,250 --smooth --radius 1
      zeronav path level.tmx --from 1,1 --to 18,9 --layer Trees --png path.png
      zeronav path floor.csv --from 0,0 --to 7,4 --blocked 2,3
      zeronav path ship.3dmap --from 5,0,8 --to 40,12,9 --budget-ms 0.5
      zeronav path yard.obj --from 2,2 --to 21,2,3 --agent-radius 0.3
      zeronav path streets.json --from -150,40 --to 200,-80 --by time
      zeronav path andorra.osm --degrees --from 42.507,1.521 --to 42.543,1.734
    """
    parsed = road_options.parsed_degrees if degrees else parsed_point
    start, goal = as_given = parsed(start_text, "--from"), parsed(goal_text, "--to")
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
    roads = road_options.RoadOptions(
        drive, origin, terrain, terrain_spacing, terrain_origin, terrain_corners, terrain_scale
    )
    reading: dict[str, object] = {
        "blocked": grid_options.parsed_blocked(blocked),
        "legend": grid_options.parsed_legend(legend),
        "layer": layer or None,
    }
    kind = _kind_of(file)
    _check_options(kind, GRID, reading)
    _check_options(kind, MESH, {"up": up, **settings})
    _check_options(kind, ROADS, {"by": by, "degrees": degrees or None, **attrs.asdict(roads)})
    picture = Picture(png, file, terrain)
    with Runtime(budget_ms) as nav:
        world: World
        graph: Graph
        build = None
        if kind == ROADS:
            world = roads.world_of(file)
            graph = network = world.added_to(nav)
            build = network.build()
            if degrees:
                start, goal = _in_metres(start, world), _in_metres(goal, world)
        elif kind == MESH:
            world = _mesh_world(settings, radius)
            mesh_options.add_level(nav, file, up)
            graph = world.added_to(nav)
        else:
            world = _grid_world(file, reading)
            graph = world.graph
        job = nav.create_path(
            graph,
            AgentProfile(radius),
            by=by or Measure.DISTANCE,
            smooth=smooth,
            partial=partial,
            spacing=spacing,
            snap=snap,
            exclude=excluded,
            max_cost=max_cost,
            max_expanded=max_expanded,
        ).compute(start, goal)
        times = run_frames(nav, DEFAULT_HZ, trace, lambda: _progress(job, build))
        picture.save(nav, graph, job.result())
    if build is not None:
        build.result()  # If it failed, its error says more than the want of a path.
    result = job.result()
    if as_json:
        lanes = route_figures(result) if kind == ROADS else {}
        print_json(result_figures(result) | {"waypoints": waypoint_list(result)} | lanes)
    elif result.has_path:
        print_path(result, world, by)
        if kind == ROADS:
            print_ends(result, start, goal)
        print_time(result, world, times, budget_ms)
    if result:
        return ExitCode.SUCCESS
    tell = warn if as_json else say
    verdict = "Short of the goal" if result.has_path else "No path"
    tell(f"{verdict} ({result.reason}): {explain(world, result, *as_given)}")
    return ExitCode.FAILURE


def _kind_of(file: Path) -> str:
    if file.suffix.lower() == ".json" and not is_tiled_map(file):
        return ROADS
    if kind := KINDS.get(file.suffix.lower()):
        return kind
    from .._worlds.road_sources import IS_SPEC  # noqa: PLC0415 - it loads the roads

    return reader_for(file, KINDS | dict.fromkeys(IS_SPEC, ROADS), "a world")


def _check_options(kind: str, meant_for: str, options: dict[str, object]) -> None:
    for name, value in options.items():
        if value is not None and kind != meant_for:
            raise ArgumentError(f"{option_name(name)} is for {meant_for}, not for {kind}")


def _mesh_world(settings: dict[str, float | None], radius: float | None) -> MeshWorld:
    if settings["agent_radius"] is None:
        settings = settings | {"agent_radius": radius}
    elif radius is not None:
        raise ArgumentError("on a mesh --radius is the same as --agent-radius; give only one")
    return MeshWorld(mesh_options.config_from(**settings))


def _grid_world(file: Path, reading: dict[str, object]) -> GridWorld:
    cells = _grids.read_cells(file, **reading)
    graph = cells.graph()
    return GridWorld(graph, cells.walls, graph.walkable)


def _in_metres(degrees: Sequence[float], world: RoadWorld) -> tuple[float, ...]:
    origin = road_options.origin_of(world, "--degrees")
    return tuple(projected(np.array([degrees]), origin)[0].tolist())


def _progress(search: Job[PathResult], build: Job[Any] | None) -> tuple[float, str]:
    if build is None or build.done:
        return search.progress, "searching"
    return build.progress, "building"
