"""Checks for what users build and edit grids with, and the cells that a NumPy index picks."""

import math
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import _checks
from .._errors import ArgumentError, ArgumentIndexError

MAX_CELLS = 1 << 29
"""With more, a cell's three coordinates might not fit in 32 bits."""

MAX_SIDE = 1 << 20
MAX_MATERIALS = 255
MAX_RADIUS_IN_CELLS = {"flat": 64, "layered or hex": 16}

VOXEL_SIZES = (1e-9, 1e9)

checked_voxel_size = _checks.within(*VOXEL_SIZES)


def checked_shape(shape: tuple[int, ...], name: str) -> None:
    if 0 in shape:
        raise ArgumentError(f"{name} must have at least one cell, but has the shape {shape}")
    if max(shape) > MAX_SIDE or math.prod(shape) > MAX_CELLS:
        raise ArgumentError(
            f"{name} has the shape {shape}, but a grid may have {MAX_CELLS:,} cells and "
            f"{MAX_SIDE:,} along a side; use larger cells or several grids"
        )


def checked_connectivity(connectivity: object, shape: tuple[int, ...]) -> int:
    if connectivity is None:
        return 8 if len(shape) == 2 else 26
    count = _checks.integer(connectivity, "connectivity")
    if len(shape) == 3 and shape[0] > 1 and count not in (6, 26):
        raise ArgumentError(f"connectivity must be 6 or 26 on several layers, not {count}")
    if count not in (4, 8, 6, 26):
        raise ArgumentError(f"connectivity must be 4 or 8 in 2D and 6 or 26 in 3D, not {count}")
    return count


def checked_flags(array: NDArray[Any], name: str) -> NDArray[np.bool_]:
    """Return a new array that is true where `array` is not zero."""
    if array.dtype.kind == "f" and np.isnan(array).any():
        raise ArgumentError(f"{name} must not hold NaN; use True where one can stand, else False")
    return array.astype(np.bool_, order="C")


def check_radius(radius: float, voxel_size: float, is_flat: bool) -> None:
    most = MAX_RADIUS_IN_CELLS["flat" if is_flat else "layered or hex"]
    if radius > most * voxel_size:
        raise ArgumentError(
            f"profile.radius is {radius:g}, but on this grid it may be at most {most} cells, "
            f"which is {most * voxel_size:g}; use a grid of larger cells"
        )


BATCH_CELLS = 8192


def coordinate_views(shape: tuple[int, ...]) -> list[NDArray[np.intp]]:
    """Return X, Y and Z of every cell, as arrays of the grid's shape that take no memory."""
    y, z, x = np.indices((1, *shape)[-3:], dtype=np.intp, sparse=True)
    if len(shape) == 2:
        y, z, x = y[0], z[0], x[0]
    return [np.broadcast_to(axis, shape) for axis in (x, y, z)]


def _most_picked(where: Any) -> int:
    """Arrays of indices are broadcast together, so small ones can pick very many cells."""
    parts = where if isinstance(where, tuple) else (where,)
    arrays = [part for part in parts if isinstance(part, np.ndarray) and part.dtype.kind != "b"]
    return np.broadcast(*arrays).size if arrays else 0


class CellSelection:
    """The cells that a NumPy index picks, found at a cost that follows their number."""

    def __init__(self, coordinates: list[NDArray[np.intp]], where: Any) -> None:
        try:
            if where is None:
                raise IndexError("use `...` for every cell")
            if _most_picked(where) > MAX_CELLS:
                raise IndexError(f"it may pick {MAX_CELLS:,} cells")
            self._axes = [np.asarray(axis[where]) for axis in coordinates]
        except (IndexError, TypeError, ValueError, OverflowError) as error:
            raise ArgumentIndexError(
                f"where={_checks.shown(where)} is not an index into a grid of the shape "
                f"{coordinates[0].shape}: {error}"
            ) from None

    def fitted(
        self, value: object, check: Callable[[Any, str], NDArray[Any]], name: str
    ) -> NDArray[Any]:
        """Return one value for each cell. `check` may copy, so the shape is looked at first."""
        values, shape = _checks.numeric_array(value, name), self._axes[0].shape
        if values.shape == shape:
            return check(values, name)
        try:
            if values.ndim:
                np.broadcast_to(values, shape)
        except ValueError:
            raise ArgumentError(
                f"{name} has the shape {values.shape}, but must be one value or fit the shape "
                f"{shape} that `where` picks"
            ) from None
        return np.broadcast_to(check(values, name), shape)

    def batches(self, *values: NDArray[Any]) -> Iterator[Any]:
        """Give flat arrays of X, Y, Z and each of `values`, a bounded number of cells at a time."""
        arrays = [*self._axes, *values]
        if arrays[0].size <= BATCH_CELLS:
            return iter([[array.ravel() for array in arrays]])
        return np.nditer(arrays, ["external_loop", "buffered"], order="C", buffersize=BATCH_CELLS)
