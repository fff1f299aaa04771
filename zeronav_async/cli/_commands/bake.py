"""`zeronav bake`: a level's whole navmesh, its report and its export."""

from pathlib import Path
from typing import Annotated

import attrs
import typer

from ..._runtime import Runtime
from ...formats._mesh_export import MeshWriter
from .._frames import DEFAULT_HZ, run_frames
from .._options.common import (
    DEFAULT_BUDGET_MS,
    Budget,
    ExitCode,
    OutputOptions,
    keep_intact,
)
from .._options.meshes import MeshOptions
from .._options.workers import SchedulerAddress, WorkerCount, executor_from
from .._output.as_json import finite_or_null, print_json
from .._output.frame_report import print_frame_times
from .._output.picture import Picture
from .._output.terminal import counted, say, warn

NOTHING_WALKABLE = (
    "Nothing is walkable. Check that the level is in metres, that its floors are anticlockwise "
    "from above, and that --up names its up axis"
)

Out = Annotated[
    Path | None,
    typer.Option("--out", metavar="FILE", help="Save the walkable surface, in a LEVEL's formats."),
]


def bake(
    *,
    file: Annotated[
        Path, typer.Argument(metavar="LEVEL", help="An .obj, .gltf, .glb, .ply or .stl.")
    ],
    level: MeshOptions,
    out: Out = None,
    workers: WorkerCount = None,
    scheduler: SchedulerAddress = None,
    budget_ms: Budget = DEFAULT_BUDGET_MS,
    output: OutputOptions,
) -> ExitCode:
    """Bake a level's navmesh, a frame's budget at a time.

    \b
    Examples:
      zeronav bake yard.obj --png yard.png
      zeronav bake castle.glb --agent-radius 0.6 --out walkable.glb
      zeronav bake scan.ply --up z --budget-ms 1 --json
      zeronav bake city.glb --workers 4
    """
    world = level.world()
    config = world.config
    writer = None if out is None else MeshWriter(out, level.up_axis)
    keep_intact(file, "the level", "--out", out)
    picture = Picture(output.png, file.name)
    output.keep_intact(file)
    with (
        executor_from(workers, scheduler) as executor,
        Runtime(budget_ms, executor=executor) as nav,
    ):
        triangles = level.add_level(nav, file)
        mesh = world.added_to(nav)
        job = mesh.build()
        frames = run_frames(nav, DEFAULT_HZ, output.trace, lambda: (job.progress, "baking"))
        sectors, statistics = job.result(), mesh.statistics()
        if writer is not None and statistics.polygons:
            writer.write(*mesh.triangles())
        picture.save(nav, mesh)
    if output.as_json:
        settings = attrs.asdict(config, filter=attrs.filters.exclude("name", "layers"))
        print_json(
            {
                "triangles": triangles,
                "sectors": sectors,
                "polygons": statistics.polygons,
                "area": statistics.area,
                "config": settings,
                "budget_ms": finite_or_null(budget_ms),
                "frames": attrs.asdict(frames),
            }
        )
    elif statistics.polygons:
        say(f"Baked {world.describe()}", "bold green")
        say(f"  level     {file}, {counted(triangles, 'triangle')}")
        say(f"  sectors   {sectors:,} of {config.sector_size:g} m")
        say(f"  polygons  {statistics.polygons:,}")
        say(f"  area      {statistics.area:,.1f} square metres")
        if out is not None:
            say(f"  saved as  {out}")
        say()
        print_frame_times(frames, f"at a budget of {budget_ms:g} ms")
    if statistics.polygons:
        return ExitCode.SUCCESS
    (warn if output.as_json else say)(NOTHING_WALKABLE)
    return ExitCode.FAILURE
