"""Heightmaps as terrains."""

import os
from collections.abc import Sequence

from .._geometry.points import Point
from ..roads import Terrain
from ._heights import read_heights


def load_terrain(
    file: str | os.PathLike[str],
    *,
    spacing: float | Sequence[float],
    origin: Point = (0, 0, 0),
    scale: float = 1.0,
) -> Terrain:
    """Read a grey PNG or a `.npy` array. A height is the stored value times `scale`.

    Rows run along +Z and columns along +X, `spacing` metres apart: one number, or `(x, z)`.
    """
    return Terrain(read_heights(file, scale), origin=origin, spacing=spacing)
