"""The options that say how a level is read and baked. One that is left out is None."""

import re
from pathlib import Path
from typing import Annotated

import attrs
import typer

from ..._errors import ArgumentError, FormatError
from ..._navmesh.config import NavMeshConfig
from ..._runtime import Runtime
from ...formats._meshes import UpAxis, load_mesh
from .._worlds.mesh import MeshWorld
from .common import option_name

_SETTING = re.compile(r"\b(agent|max|cell|sector)_([a-z]+)\b")


def _setting(name: str, metavar: str, description: str) -> object:
    default = attrs.fields_dict(NavMeshConfig)[name].default
    return typer.Option(
        option_name(name), metavar=metavar, help=f"{description}  [default: {default}]"
    )


AgentRadius = Annotated[float | None, _setting("agent_radius", "M", "Keep this far from walls.")]
AgentHeight = Annotated[float | None, _setting("agent_height", "M", "The headroom needed.")]
MaxStep = Annotated[float | None, _setting("max_step", "M", "The highest step to climb.")]
MaxSlope = Annotated[float | None, _setting("max_slope", "DEGREES", "The steepest ground.")]
CellSize = Annotated[float | None, _setting("cell_size", "M", "The side of a voxel.")]
CellHeight = Annotated[float | None, _setting("cell_height", "M", "The height of a voxel.")]
SectorSize = Annotated[float | None, _setting("sector_size", "M", "The side of a sector.")]
Up = Annotated[
    UpAxis | None,
    typer.Option("--up", case_sensitive=False, help="The mesh file's up axis.  [default: y]"),
]


@attrs.frozen
class MeshOptions:
    up: Up = None
    agent_radius: AgentRadius = None
    agent_height: AgentHeight = None
    max_step: MaxStep = None
    max_slope: MaxSlope = None
    cell_size: CellSize = None
    cell_height: CellHeight = None
    sector_size: SectorSize = None

    @property
    def up_axis(self) -> UpAxis:
        return self.up or UpAxis.Y

    def world(self) -> MeshWorld:
        settings = attrs.asdict(self, filter=attrs.filters.exclude("up"))
        given = {name: value for name, value in settings.items() if value is not None}
        try:
            return MeshWorld(NavMeshConfig(**given))
        except ArgumentError as error:
            raise ArgumentError(_SETTING.sub(r"--\1-\2", str(error))) from None

    def add_level(self, nav: Runtime, file: Path) -> int:
        """Returns the number of its triangles."""
        vertices, triangles = load_mesh(file, up=self.up_axis)
        try:
            nav.add_geometry(vertices, triangles)
        except ArgumentError as error:
            raise FormatError(file, None, str(error)) from None
        return len(triangles)
