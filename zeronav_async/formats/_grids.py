"""Grids from files, by suffix."""

import os
from collections.abc import Callable
from typing import Any, NamedTuple

from .. import _checks
from .._errors import ArgumentError
from .._grid.graph import OPTIONS, GridGraph
from ._array_grid import array_grid_shape, read_array_grid
from ._files import File, reader_for
from ._grid_cells import GridCells, Shape
from ._grid_options import CHECKS
from ._octile_map import octile_map_shape, read_octile_map
from ._picture_grid import picture_grid_shape, read_picture_grid
from ._table_grid import read_table_grid
from ._text_grid import read_text_grid
from ._tiled.loading import read_tiled_grid
from ._voxel_map import read_voxel_map, voxel_map_shape


class Reader(NamedTuple):
    read: Callable[..., GridCells]
    options: tuple[str, ...] = ()
    stated_shape: Callable[[File], Shape | None] = lambda _: None


READERS = {
    ".map": Reader(read_octile_map, (), octile_map_shape),
    ".3dmap": Reader(read_voxel_map, (), voxel_map_shape),
    ".txt": Reader(read_text_grid, ("legend", "blocked")),
    **dict.fromkeys((".csv", ".tsv"), Reader(read_table_grid, ("blocked",))),
    ".png": Reader(read_picture_grid, (), picture_grid_shape),
    ".npy": Reader(read_array_grid, ("blocked",), array_grid_shape),
    **dict.fromkeys((".tmx", ".tmj", ".json"), Reader(read_tiled_grid, ("blocked", "layer"))),
}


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


def stated_shape(file: File) -> Shape | None:
    """From the header alone, in the formats that have one."""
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
