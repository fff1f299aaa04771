"""A grid from a `.npy`."""

from collections.abc import Sequence

import numpy as np

from .._checks import shown
from .._errors import ArgumentError, FormatError
from ._files import File
from ._grid_cells import GridCells, Shape, require_size
from ._npy import npy_shape, read_npy
from ._wall_values import Value, cells_holding, only_numbers, unknown_walls


def array_grid_shape(file: File) -> Shape:
    _check_shape(file, shape := npy_shape(file))
    return shape


def read_array_grid(file: File, blocked: Sequence[Value] | None = None) -> GridCells:
    values = read_npy(file, _check_shape)
    if values.dtype.kind == "b":
        if blocked is not None:
            raise ArgumentError(
                "blocked= (--blocked) is for numbers, but the array holds booleans, of which "
                "True is ground"
            )
        return GridCells(values.view(np.uint8) != 0, "cells that hold False")
    if (gaps := np.isnan(values)).any():
        index = [int(each) for each in np.unravel_index(gaps.argmax(), values.shape)]
        raise FormatError(file, None, f"the cell {index} holds NaN; give it a number")
    if blocked is None:
        if ((values != 0) & (values != 1)).any():
            raise FormatError(file, None, unknown_walls(np.unique(values).astype(float).tolist()))
        blocked = [1]
    walls = np.array(only_numbers(blocked, "an array"))
    if values.dtype.kind == "f":
        with np.errstate(over="ignore"):
            walls = walls.astype(values.dtype)  # 0.1 is another number in float32.
    return GridCells(~np.isin(values, walls), cells_holding(blocked))


def _check_shape(file: File, shape: tuple[int, ...]) -> None:
    if len(shape) not in (2, 3):
        cause = f"a grid is indexed [z, x] or [y, z, x], but the shape is {shown(shape)}"
        raise FormatError(file, None, cause)
    require_size(file, None, shape)
