"""Heightmaps as terrains."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import _checks
from .._errors import ArgumentError, FormatError
from .._files import File, reader_for
from .._geometry.points import Point, Points
from .._geometry.projection import checked_degrees, projected
from ..roads import Terrain
from ..roads._terrain import MAX_HEIGHT, MAX_SAMPLES
from ._arrays import read_npy, read_png, stated_png_shape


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
    return Terrain(_read_heights(file, scale), origin=origin, spacing=spacing)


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
    heights = _read_heights(file, scale)
    spacing = (metres[1] - metres[0]) / (np.array(heights.shape[::-1]) - 1)
    return Terrain(heights, origin=metres[0], spacing=spacing.tolist())


def placed_samples(terrain: Terrain, rows: NDArray[np.intp], columns: NDArray[np.intp]) -> Points:
    """The world positions of these samples, shaped `(rows, columns, 3)`."""
    across, down = terrain.spacing
    heights, matrix = terrain.heights[np.ix_(rows, columns)], terrain.transform
    local = np.stack(np.broadcast_arrays(columns * across, heights, rows[:, None] * down), axis=-1)
    placed: Points = (local + terrain.origin) @ matrix[:3, :3].T + matrix[:3, 3]
    return placed


def _read_heights(file: File, scale: float) -> NDArray[np.float64]:
    scale = _checks.finite(scale, "scale")
    stored = reader_for(file, {".png": _read_greys, ".npy": read_npy}, "a terrain")(file)
    _check_shape(file, stored.shape)
    with np.errstate(all="ignore"):
        heights = stored.astype(np.float64, order="C")
        heights *= scale
    if not -MAX_HEIGHT <= heights.min() <= heights.max() <= MAX_HEIGHT:
        row, column = np.unravel_index((np.abs(heights) <= MAX_HEIGHT).argmin(), heights.shape)
        cause = (
            f"row {row}, column {column} holds {stored[row, column]:g}, but times the scale of "
            f"{scale:g} a height must be a number within {MAX_HEIGHT:,.0f} m of 0"
        )
        raise FormatError(file, None, cause)
    return heights


def _read_greys(file: File) -> NDArray[Any]:
    _check_shape(file, stated_png_shape(file))
    colours = read_png(file).colours
    is_coloured = (colours[..., 1:] != colours[..., :1]).any(axis=2)
    if is_coloured.any():
        row, column = np.unravel_index(is_coloured.argmax(), colours.shape[:2])
        cause = (
            f"the picture is in colour: row {row}, column {column} is "
            f"{tuple(colours[row, column].tolist())}; save the heights as greyscale"
        )
        raise FormatError(file, None, cause)
    return colours[..., 0]


def _check_shape(file: File, shape: tuple[int, ...]) -> None:
    if len(shape) != 2:
        cause = f"heights need two axes, [z, x], but the shape is {_checks.shown(shape)}"
        raise FormatError(file, None, cause)
    if min(shape) < 2 or math.prod(shape) > MAX_SAMPLES:
        raise FormatError(
            file,
            None,
            f"there are {shape[0]:,} rows of {shape[1]:,} samples, but a terrain has from "
            f"2 x 2 to {MAX_SAMPLES:,} in all",
        )
