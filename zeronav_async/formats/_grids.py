"""Grids from files, by suffix."""

from collections.abc import Callable
from typing import Any

from .. import _checks
from .._grid.graph import OPTIONS, GridGraph
from ._files import File, reader_for
from ._grid_cells import GridCells
from ._octile_map import read_octile_map
from ._voxel_map import read_voxel_map

READERS: dict[str, Callable[[File], GridCells]] = {
    ".map": read_octile_map,
    ".3dmap": read_voxel_map,
}


def load_grid(file: File, **options: Any) -> GridGraph:
    """Read a Moving AI `.map` or `.3dmap`. The options are those of `GridGraph`.

    A file that is missing, broken or of another kind raises `FormatError`.
    """
    _checks.known_options(options, OPTIONS)
    return GridGraph(read_cells(file).walkable, **options)


def read_cells(file: File) -> GridCells:
    return reader_for(file, READERS, "a grid")(file)
