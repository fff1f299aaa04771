"""The options that say how roads are read, and on what ground. One that is left out is None."""

from pathlib import Path
from typing import Annotated, Literal

import attrs
import typer

from ... import _checks
from ..._errors import ArgumentError
from ...formats._osm.projection import checked_degrees
from .._worlds.roads import Degrees, RoadWorld
from .common import number_option, option_name, parsed_numbers, parsed_point

Drive = Annotated[
    Literal["left", "right"] | None,
    typer.Option(
        "--drive",
        case_sensitive=False,
        help="The side that traffic keeps to.  [default: the spec's, or right]",
    ),
]
Origin = Annotated[
    str | None,
    typer.Option(
        "--origin",
        metavar="LAT,LON",
        help="Where X and Z are 0.  [default: the middle of the streets]",
    ),
]
TerrainFile = Annotated[
    Path | None,
    typer.Option("--terrain", metavar="FILE", help="A heightmap: a grey .png, or a .npy."),
]
TerrainSpacing = Annotated[
    str | None,
    typer.Option("--terrain-spacing", metavar="M", help="Metres between its samples, or X,Z."),
]
TerrainOrigin = Annotated[
    str | None,
    typer.Option(
        "--terrain-origin", metavar="X,Y,Z", help="Where its first sample is.  [default: 0,0,0]"
    ),
]
TerrainCorners = Annotated[
    str | None,
    typer.Option(
        "--terrain-corners",
        metavar="LAT,LON:LAT,LON",
        help="Instead of those two: its north-west and south-east samples.",
    ),
]
TerrainScale = Annotated[
    float | None,
    number_option(
        "--terrain-scale", "M", _checks.finite, "Metres of height for a stored 1.  [default: 1]"
    ),
]


@attrs.frozen
class RoadOptions:
    drive: Drive = None
    origin: Origin = None
    terrain: TerrainFile = None
    terrain_spacing: TerrainSpacing = None
    terrain_origin: TerrainOrigin = None
    terrain_corners: TerrainCorners = None
    terrain_scale: TerrainScale = None

    def world_of(self, file: Path) -> RoadWorld:
        from .._worlds.road_sources import on_terrain, read_roads  # noqa: PLC0415 - it loads the roads

        self._check_terrain()
        origin = None if self.origin is None else parsed_degrees(self.origin, "--origin")
        spacing, corners = self._spacing(), self._corners()
        first = self.terrain_origin
        first_sample = None if first is None else parsed_point(first, "--terrain-origin")
        world = read_roads(file, origin, self.drive, {})
        if self.terrain is None:
            return world
        if corners is not None:
            origin_of(world, "--terrain-corners")
        scale = 1.0 if self.terrain_scale is None else self.terrain_scale
        try:
            return on_terrain(
                world,
                self.terrain,
                spacing=spacing,
                origin=first_sample,
                corners=corners,
                scale=scale,
            )
        except ArgumentError as error:
            raise ArgumentError(f"--terrain: {error}") from None

    def _check_terrain(self) -> None:
        if self.terrain is None:
            for name, value in attrs.asdict(self).items():
                if name.startswith("terrain_") and value is not None:
                    raise ArgumentError(f"{option_name(name)} needs a heightmap; add --terrain")
        elif self.terrain_corners is None:
            if self.terrain_spacing is None:
                raise ArgumentError(
                    "--terrain needs --terrain-spacing in metres, or --terrain-corners in degrees"
                )
        elif self.terrain_spacing is not None or self.terrain_origin is not None:
            raise ArgumentError(
                "--terrain-corners sets the spacing and the origin, so give neither of them"
            )

    def _spacing(self) -> float | tuple[float, ...] | None:
        if self.terrain_spacing is None:
            return None
        steps = parsed_numbers(self.terrain_spacing, "--terrain-spacing", (1, 2), "M or X,Z")
        return steps if len(steps) == 2 else steps[0]

    def _corners(self) -> list[Degrees] | None:
        if self.terrain_corners is None:
            return None
        corners = self.terrain_corners.split(":")
        if len(corners) != 2:
            raise ArgumentError(
                "--terrain-corners must be two corners, LAT,LON:LAT,LON, "
                f"not {_checks.shown(self.terrain_corners)}"
            )
        return [parsed_degrees(corner, "each of --terrain-corners") for corner in corners]


def parsed_degrees(text: str, option: str) -> Degrees:
    return checked_degrees(parsed_numbers(text, option, (2,), "LAT,LON"), option)


def origin_of(world: RoadWorld, option: str) -> Degrees:
    """For an option that is in degrees."""
    if world.origin is None:
        raise ArgumentError(f"a spec is in metres, so {option} needs --origin to place it on Earth")
    return world.origin
