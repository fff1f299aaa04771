"""From a Tiled map to cells."""

import io
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from ..._checks import shown
from ..._grid.arguments import MAX_MATERIALS
from .._files import File, opened
from .._grid_cells import GridCells
from .._text import HEAD_BYTES
from .._wall_values import Value, only_numbers
from .layers import read_layers
from .nodes import MAX_MAP_BYTES, Node, read_root
from .tilesets import tile_traits
from .walls import TiledMap, named_layers, walls_by_id, walls_by_marks

SQUARE_LATTICES = ("orthogonal", "isometric")


def is_tiled_map(file: File) -> bool:
    with opened(file) as stream:
        head = stream.read(HEAD_BYTES)
        if stream.seek(0, io.SEEK_END) > MAX_MAP_BYTES:  # A road spec may be larger.
            return b'"layers"' in head
    return _is_map(read_root(file))


def read_tiled_grid(
    file: File, blocked: Sequence[Value] | None = None, layer: Sequence[str] | None = None
) -> GridCells:
    tiled = _read_map(file)
    layers = tiled.layers if layer is None else named_layers(tiled, layer)
    if blocked is None:
        walls, source = walls_by_marks(tiled, layers, are_chosen=layer is not None)
    else:
        walls, source = walls_by_id(tiled, layers, only_numbers(blocked, "a Tiled map"))
    return GridCells(~walls, source, _costs(tiled), _materials(tiled), tiled.frame[:2])


def _is_map(root: Node) -> bool:
    return root.tag == "map" if root.tag else "layers" in root.fields


def _read_map(file: File) -> TiledMap:
    root = read_root(file)
    if not _is_map(root):
        raise root.error("this is not a Tiled map, which has a size and layers")
    if (orientation := root.word("orientation", "orthogonal")).lower() not in SQUARE_LATTICES:
        raise root.error(
            f"the map is {shown(orientation)}, so its tiles do not neighbour as a grid's cells do; "
            "only orthogonal and isometric maps can be read"
        )
    frame, layers = read_layers(root)
    ids = (np.unique(layer.tiles).tolist() for layer in layers if layer.tiles is not None)
    used = sorted({tile for tiles in ids for tile in tiles if tile})
    return TiledMap(root, frame, layers, used, tile_traits(root, used))


def _costs(tiled: TiledMap) -> NDArray[np.float64] | None:
    costs = {tile: each.cost for tile, each in tiled.traits.items() if each.cost is not None}
    return _topmost(tiled, costs, 1) if costs else None


def _materials(tiled: TiledMap) -> dict[str, tuple[NDArray[np.intp], ...]]:
    labels = {tile: each.material for tile, each in tiled.traits.items() if each.material}
    numbers = {label: number for number, label in enumerate(sorted(set(labels.values())))}
    if not numbers:
        return {}
    if len(numbers) > MAX_MATERIALS:
        raise tiled.root.error(f"a grid may have {MAX_MATERIALS} materials, not {len(numbers)}")
    cells = _topmost(tiled, {tile: numbers[label] for tile, label in labels.items()}, -1)
    return {label: np.nonzero(cells == number) for label, number in numbers.items()}


def _topmost(tiled: TiledMap, values: dict[int, float], default: float) -> NDArray[np.float64]:
    """For each cell, the value of the highest tile that has one."""
    ids = np.array(sorted(values))
    table = np.array([values[tile] for tile in sorted(values)])
    cells = np.full((tiled.frame.height, tiled.frame.width), default, np.float64)
    for layer in tiled.layers:
        if layer.tiles is not None:
            stated = np.isin(layer.tiles, ids)
            cells[stated] = table[np.searchsorted(ids, layer.tiles[stated])]
    return cells
