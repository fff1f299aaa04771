"""Grids from files, by suffix, and the two formats that are arrays already."""

import math
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .. import _checks
from .._checks import shown
from .._errors import ArgumentError, ArgumentTypeError, FormatError
from .._files import File, reader_for
from .._grid.graph import OPTIONS, GridGraph
from ._arrays import read_npy, read_png, stated_png_shape
from ._grid_cells import (
    MAX_UNPACKED_CELLS,
    GridCells,
    GridShape,
    Value,
    cells_holding,
    only_numbers,
    parse_value,
    require_size,
    unknown_walls,
)
from ._moving_ai import read_octile_map, read_voxel_map, stated_map_shape
from ._table_grid import read_table_grid
from ._text_grid import read_text_grid
from ._tiled.loading import read_tiled_grid

LEGEND_COSTS = {"wall": math.inf, "ground": 1.0}
LUMA = (0.299, 0.587, 0.114)
MAX_VALUES = 1 << 20


def load_grid(file: File, **options: Any) -> GridGraph:
    """Read a Tiled map, text, CSV, a PNG, a `.npy`, or a Moving AI `.map` or `.3dmap`.

    `blocked` names the values or tile ids that are walls. `legend` maps the characters of a text
    to "wall", "ground" or a cost. `layer` names the layers of a Tiled map that hold its walls.
    The other options are those of `GridGraph`.

    A file that is missing, broken, ambiguous or of another kind raises `FormatError`.
    """
    _checks.known_options(options, (*CHECKS, *OPTIONS))
    reading = {name: options.pop(name, None) for name in CHECKS}
    return read_cells(file, **reading).graph(**options)


def stated_shape(file: File) -> GridShape | None:
    """The shape of `walkable` from the header alone, in the formats that have one."""
    return reader_for(file, READERS, "a grid").stated_shape(file)


def read_cells(file: File, **options: object) -> GridCells:
    """An option that is None counts as not given."""
    reader = reader_for(file, READERS, "a grid")
    given = {name: value for name, value in options.items() if value is not None}
    for name in given:
        if name not in reader.options:
            suffixes = ", ".join(each for each in READERS if name in READERS[each].options)
            raise ArgumentError(
                f"{name}= (--{name}) is for {suffixes}, not for {os.path.splitext(file)[1]}"
            )
    return reader.read(file, **{name: CHECKS[name](value) for name, value in given.items()})


def _read_array_grid(file: File, blocked: Sequence[Value] | None = None) -> GridCells:
    values = _read_array(file)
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


def _read_array(file: File) -> NDArray[Any]:
    values = read_npy(file)
    if len(shape := values.shape) not in (2, 3):
        cause = f"a grid is indexed [z, x] or [y, z, x], but the shape is {shown(shape)}"
        raise FormatError(file, None, cause)
    require_size(file, None, shape)
    return values


def _read_picture_grid(file: File) -> GridCells:
    _picture_shape(file)
    colours, alpha, white = read_png(file)
    brightness = np.zeros(colours.shape[:2], np.float32)
    for channel, weight in enumerate(LUMA if colours.shape[2] == 3 else (1,)):
        brightness += colours[..., channel] * np.float32(weight / white)
    darkness = 1 - brightness
    if alpha is not None:
        darkness *= alpha / np.float32(white)  # The picture lies on a white background.
    walkable = darkness <= 0.5
    if not walkable.any() and darkness.min() < darkness.max():
        cause = "every shade in the picture is dark, so all would be wall; make the ground white"
        raise FormatError(file, None, cause)
    if walkable.all() and alpha is not None and alpha.any() and not alpha.all():
        cause = "the picture is light on transparent, so none would be wall; make walls black"
        raise FormatError(file, None, cause)
    return GridCells(walkable, "pixels darker than mid-grey")


def _picture_shape(file: File) -> GridShape:
    shape = stated_png_shape(file)
    require_size(file, None, shape[::-1], MAX_UNPACKED_CELLS)
    return shape


def _checked_blocked(blocked: object) -> tuple[Value, ...]:
    return tuple(
        parse_value(each) if isinstance(each, str) else _checks.number(each, "a value in blocked")
        for each in _one_or_several(blocked, "blocked")
    )


def checked_legend(legend: object) -> dict[str, float]:
    """The cost of each character, which is infinite for a wall."""
    if not isinstance(legend, Mapping):
        raise ArgumentTypeError(f"legend must be a dict, as in {{'~': 3}}, not {shown(legend)}")
    costs = {}
    for character, meaning in legend.items():
        if not isinstance(character, str) or len(character) != 1:
            raise ArgumentError(f"each key of legend must be one character, not {shown(character)}")
        name = f"legend[{character!r}]"
        if not isinstance(meaning, str):
            costs[character] = _checks.cost(meaning, name)
        elif meaning.lower() in LEGEND_COSTS:
            costs[character] = LEGEND_COSTS[meaning.lower()]
        else:
            raise ArgumentError(f"{name} must be 'wall', 'ground' or a cost, not {shown(meaning)}")
    return costs


def _checked_layer(layer: object) -> tuple[str, ...]:
    names = tuple(_checks.text(each, "layer") for each in _one_or_several(layer, "layer"))
    if not names:
        raise ArgumentError("layer must name at least one layer")
    return names


def _one_or_several(given: object, name: str) -> list[object]:
    if isinstance(given, np.ndarray):
        given = given.tolist()
    if isinstance(given, str | bytes | Mapping) or not isinstance(given, Iterable):
        return [given]
    return _checks.listed(given, name, MAX_VALUES)


class Reader(NamedTuple):
    read: Callable[..., GridCells]
    options: tuple[str, ...] = ()
    stated_shape: Callable[[File], GridShape | None] = lambda _: None


READERS = {
    ".map": Reader(read_octile_map, (), stated_map_shape),
    ".3dmap": Reader(read_voxel_map, (), stated_map_shape),
    ".txt": Reader(read_text_grid, ("legend", "blocked")),
    **dict.fromkeys((".csv", ".tsv"), Reader(read_table_grid, ("blocked",))),
    ".png": Reader(_read_picture_grid, (), _picture_shape),
    ".npy": Reader(_read_array_grid, ("blocked",), lambda file: _read_array(file).shape),
    **dict.fromkeys((".tmx", ".tmj", ".json"), Reader(read_tiled_grid, ("blocked", "layer"))),
}
CHECKS: dict[str, Callable[[object], object]] = {
    "blocked": _checked_blocked,
    "legend": checked_legend,
    "layer": _checked_layer,
}
