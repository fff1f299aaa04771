"""Heightmaps as terrains."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from .._errors import ArgumentError
from .._geometry.points import Point, Points
from ..roads import Terrain
from ._files import File
from ._heights import read_heights
from ._osm.projection import checked_degrees, projected


def load_terrain(
    file: File,
    *,
    spacing: float | Sequence[float],
    origin: Point = (0, 0, 0),
    scale: float = 1.0,
) -> Terrain:
    """Read a grey PNG or a `.npy` array. A height is the stored value times `scale`.

    Rows run along +Z and columns along +X, `spacing` metres apart: one number, or `(x, z)`.
    """
    return Terrain(read_heights(file, scale), origin=origin, spacing=spacing)


def load_terrain_between(
    file: File, corners: Sequence[Sequence[float]], origin: Sequence[float], scale: float
) -> Terrain:
    """A heightmap gridded in degrees, placed under the streets that were read with this `origin`.

    `corners` are the latitudes and longitudes of its first and its last sample.
    """
    degrees = [checked_degrees(corner, "each of corners") for corner in corners]
    metres = projected(np.reshape(degrees, (-1, 2)), origin)
    if len(metres) != 2 or (metres[1] <= metres[0]).any():
        raise ArgumentError(
            "corners must be the north-west sample and then the south-east one, "
            "each as latitude and longitude"
        )
    heights = read_heights(file, scale)
    spacing = (metres[1] - metres[0]) / (np.array(heights.shape[::-1]) - 1)
    return Terrain(heights, origin=metres[0], spacing=spacing.tolist())


def placed_samples(terrain: Terrain, rows: NDArray[np.intp], columns: NDArray[np.intp]) -> Points:
    """In world space, shaped `(rows, columns, 3)`."""
    across, down = terrain.spacing
    heights, matrix = terrain.heights[np.ix_(rows, columns)], terrain.transform
    local = np.stack(np.broadcast_arrays(columns * across, heights, rows[:, None] * down), axis=-1)
    placed: Points = (local + terrain.origin) @ matrix[:3, :3].T + matrix[:3, 3]
    return placed
