"""The heights of a terrain from files, by suffix."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import _checks
from .._errors import FormatError
from ..roads._terrain import MAX_HEIGHT, MAX_SAMPLES
from ._files import File, reader_for
from ._npy import read_npy
from ._png import read_png


def read_heights(file: File, scale: float = 1.0) -> NDArray[np.float64]:
    """A new array `heights[z, x]`: each stored value times `scale`."""
    scale = _checks.finite(scale, "scale")
    stored = reader_for(file, READERS, "a terrain")(file)
    with np.errstate(all="ignore"):
        heights = stored.astype(np.float64, order="C")
        heights *= scale
    if not -MAX_HEIGHT <= heights.min() <= heights.max() <= MAX_HEIGHT:
        row, column = _first(~(np.abs(heights) <= MAX_HEIGHT))
        raise FormatError(
            file,
            None,
            f"row {row}, column {column} holds {stored[row, column]:g}, but times the scale of "
            f"{scale:g} a height must be a number within {MAX_HEIGHT:,.0f} m of 0",
        )
    return heights


def _read_greys(file: File) -> NDArray[Any]:
    values = read_png(file, _check_shape).values
    greys = values[..., 0]
    if values.shape[2] > 1:
        coloured = (values[..., 1] != greys) | (values[..., 2] != greys)
        if coloured.any():
            row, column = _first(coloured)
            raise FormatError(
                file,
                None,
                f"the picture is in colour: row {row}, column {column} is "
                f"{tuple(values[row, column].tolist())}; save the heights as greyscale",
            )
    return greys


def _read_array(file: File) -> NDArray[Any]:
    return read_npy(file, _check_shape)


READERS: dict[str, Callable[[File], NDArray[Any]]] = {".png": _read_greys, ".npy": _read_array}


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


def _first(found: NDArray[np.bool_]) -> tuple[int, int]:
    return divmod(int(found.argmax()), int(found.shape[1]))
