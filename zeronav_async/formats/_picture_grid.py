"""A grid from a PNG: a pixel is a cell, and a dark one is a wall."""

import numpy as np
from numpy.typing import NDArray

from .._errors import FormatError
from ._files import File
from ._grid_cells import MAX_PACKED_CELLS, GridCells, Shape, require_size
from ._png import Picture, png_shape, read_png

LUMA = (0.299, 0.587, 0.114)


def picture_grid_shape(file: File) -> Shape | None:
    if shape := png_shape(file):
        _check_shape(file, shape)
    return shape


def read_picture_grid(file: File) -> GridCells:
    picture = read_png(file, _check_shape)
    darkness = 1 - _brightness(picture)
    if picture.opacity is not None:
        darkness *= picture.opacity / np.float32(picture.white)  # As if it lay on white paper.
    walkable = darkness <= 0.5
    if not walkable.any() and darkness.min() < darkness.max():
        cause = "every shade in the picture is dark, so all would be wall; make the ground white"
        raise FormatError(file, None, cause)
    if walkable.all() and picture.opacity is not None:
        is_seen = picture.opacity > 0
        if is_seen.any() and not is_seen.all():
            cause = "the picture is light on transparent, so none would be wall; make walls black"
            raise FormatError(file, None, cause)
    return GridCells(walkable, "pixels darker than mid-grey")


def _brightness(picture: Picture) -> NDArray[np.float32]:
    brightness = np.zeros(picture.values.shape[:2], np.float32)
    for channel, weight in enumerate(LUMA if picture.values.shape[2] == 3 else (1,)):
        brightness += picture.values[..., channel] * np.float32(weight / picture.white)
    return brightness


def _check_shape(file: File, shape: tuple[int, ...]) -> None:
    require_size(file, None, shape[::-1], MAX_PACKED_CELLS)
