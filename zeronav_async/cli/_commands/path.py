"""`zeronav path`: one search, and its report."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any

import attrs
import numpy as np
import typer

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
from .._options.common import (
    DEFAULT_BUDGET_MS,
    Budget,
    ExitCode,
    OutputOptions,
    option_name,
    parsed_point,
)
from .._options.grids import GridOptions
from .._options.meshes import MeshOptions
from .._options.roads import RoadOptions, origin_of, parsed_degrees
from .._options.searches import SearchOptions
from .._output.as_json import print_json, result_figures, route_figures, waypoint_list
from .._output.picture import Picture
from .._output.terminal import say, warn
from .._worlds.roads import RoadWorld
from .._worlds.world import World, explain
from .path_report import print_ends, print_path, print_time

GRID, MESH, ROADS = "a grid", "a mesh", "roads"
KINDS = dict.fromkeys(_grids.READERS, GRID) | dict.fromkeys(_meshes.READERS, MESH)

By = Annotated[
    Measure | None,
    typer.Option("--by", case_sensitive=False, help="What to make least.  [default: distance]"),
]
InDegrees = Annotated[bool, typer.Option("--degrees", help="Read --from and --to as LAT,LON.")]


def path(
    *,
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
    search: SearchOptions,
    grid: GridOptions,
    mesh: MeshOptions,
    by: By = None,
    degrees: InDegrees = False,
    roads: RoadOptions,
    budget_ms: Budget = DEFAULT_BUDGET_MS,
    output: OutputOptions,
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
    parsed = parsed_degrees if degrees else parsed_point
    start, goal = as_given = parsed(start_text, "--from"), parsed(goal_text, "--to")
    options = search.path_options()
    options["by"] = by or Measure.DISTANCE
    kind = _kind_of(file)
    _check_options(kind, GRID, attrs.asdict(grid))
    _check_options(kind, MESH, attrs.asdict(mesh))
    _check_options(kind, ROADS, {"by": by, "degrees": degrees or None, **attrs.asdict(roads)})
    picture = Picture(output.png, file.name)
    output.keep_intact(file, roads.terrain)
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
            world = _with_radius(mesh, search.radius).world()
            mesh.add_level(nav, file)
            graph = world.added_to(nav)
        else:
            world = grid.world_of(file)
            graph = world.graph
        job = nav.create_path(graph, AgentProfile(search.radius), **options).compute(start, goal)
        times = run_frames(nav, DEFAULT_HZ, output.trace, lambda: _progress(job, build))
        picture.save(nav, graph, job.result())
    if build is not None:
        build.result()  # If it failed, its error says more than the want of a path.
    result = job.result()
    if output.as_json:
        lanes = route_figures(result) if kind == ROADS else {}
        print_json(result_figures(result) | {"waypoints": waypoint_list(result)} | lanes)
    elif result.has_path:
        print_path(result, world, by)
        if kind == ROADS:
            print_ends(result, start, goal)
        print_time(result, world, times, budget_ms)
    if result:
        return ExitCode.SUCCESS
    tell = warn if output.as_json else say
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


def _with_radius(mesh: MeshOptions, radius: float | None) -> MeshOptions:
    if radius is None:
        return mesh
    if mesh.agent_radius is not None:
        raise ArgumentError("on a mesh --radius is the same as --agent-radius; give only one")
    return attrs.evolve(mesh, agent_radius=radius)


def _in_metres(degrees: Sequence[float], world: RoadWorld) -> tuple[float, ...]:
    origin = origin_of(world, "--degrees")
    return tuple(projected(np.array([degrees]), origin)[0].tolist())


def _progress(search: Job[PathResult], build: Job[Any] | None) -> tuple[float, str]:
    if build is None or build.done:
        return search.progress, "searching"
    return build.progress, "building"
