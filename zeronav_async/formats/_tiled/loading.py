"""From a Tiled map to cells: which are walls, and what the others cost and are made of."""

import math
import re
from collections.abc import Mapping, Sequence

import attrs
import numpy as np
from numpy.typing import NDArray

from ..._checks import shown
from ..._errors import ArgumentError
from ..._files import File
from ..._grid.arguments import MAX_MATERIALS
from .._grid_cells import GridCells, Value, listing, only_numbers
from .._text import read_text
from .elements import SHAPES, Element, read_root
from .layers import MAX_TILES, Layer, TileRect, read_layers
from .tilesets import Properties, read_tile_properties


@attrs.frozen(eq=False)
class TiledMap:
    root: Element
    is_isometric: bool
    bounds: TileRect
    layers: list[Layer]
    used: list[int]
    properties: Mapping[int, Properties]


def is_tiled_map(file: File) -> bool:
    """Tell a map from a road spec, which has the same suffix but no list of layers."""
    return bool(re.search(r'"layers"\s*+:\s*+\[', read_text(file)))


def read_tiled_grid(
    file: File, blocked: Sequence[Value] | None = None, layer: Sequence[str] | None = None
) -> GridCells:
    tiled = _read_map(file)
    layers = tiled.layers if layer is None else _named_layers(tiled, layer)
    if blocked is None:
        walls, source = _walls_by_properties(tiled, layers, are_chosen=layer is not None)
    else:
        walls, source = _walls_by_id(tiled, layers, only_numbers(blocked, "a Tiled map"))
    return GridCells(~walls, source, _costs(tiled), _materials(tiled), tiled.bounds[:2])


def _read_map(file: File) -> TiledMap:
    root = read_root(file)
    if root.tag != "map" and (root.tag or "layers" not in root.fields):
        raise root.error("this is not a Tiled map, which has a size and layers")
    orientation = root.string("orientation", "orthogonal").lower()
    if orientation not in ("orthogonal", "isometric"):
        raise root.error(
            f"the map is {shown(orientation)}, so its tiles do not neighbour as a grid's cells do; "
            "only orthogonal and isometric maps can be read"
        )
    bounds, layers = read_layers(root)
    ids = (np.unique(layer.tiles).tolist() for layer in layers if layer.tiles is not None)
    used = sorted({tile for tiles in ids for tile in tiles if tile})
    properties = read_tile_properties(root, used)
    return TiledMap(root, orientation == "isometric", bounds, layers, used, properties)


def _named_layers(tiled: TiledMap, names: Sequence[str]) -> list[Layer]:
    for name in names:
        if not any(layer.matches(name) for layer in tiled.layers):
            known = listing(layer.name for layer in tiled.layers)
            raise tiled.root.error(f"there is no layer {shown(name)}; the map has {known}")
    return [layer for layer in tiled.layers if any(map(layer.matches, names))]


def _walls_by_id(
    tiled: TiledMap, layers: list[Layer], blocked: Sequence[float]
) -> tuple[NDArray[np.bool_], str]:
    if wrong := [tile for tile in blocked if tile < 0 or tile % 1 != 0]:
        raise ArgumentError(f"blocked must be tile ids, 0 or more, not {listing(wrong)}")
    if all(layer.tiles is None for layer in layers):
        raise tiled.root.error("blocked= (--blocked) names tiles, but no layer of tiles is read")
    walls = np.zeros((tiled.bounds.height, tiled.bounds.width), np.bool_)
    painted = walls.copy()
    for layer in layers:
        if layer.tiles is not None:
            found = np.isin(layer.tiles, [tile for tile in blocked if tile])
            walls |= _check_offset(tiled, layer, found)
            painted |= layer.tiles != 0
    return (walls | ~painted if 0 in blocked else walls), f"the tile ids {listing(blocked)}"


def _walls_by_properties(
    tiled: TiledMap, layers: list[Layer], *, are_chosen: bool
) -> tuple[NDArray[np.bool_], str]:
    """Find the walls by the names of layers and the properties of tiles."""
    solid = [tile for tile, each in tiled.properties.items() if each.is_wall]
    clear = [tile for tile, each in tiled.properties.items() if each.is_wall is False]
    drawn = [each for each in layers if each.tiles is None and (each.is_collision or are_chosen)]
    walls = _covered_cells(tiled, drawn)
    collision_layers, has_solid_tiles = [layer.name for layer in drawn], False
    for layer in layers:
        if layer.tiles is None:
            continue
        found = np.isin(layer.tiles, solid)
        is_marked = bool(found.any())
        # A layer with a tile in every cell has floor in it too, whatever it is called.
        has_floor = is_marked and layer.tiles.all()
        if (layer.is_collision and not has_floor) or (are_chosen and not is_marked):
            found = _all_tiles(layer, layer.tiles, clear)
            collision_layers.append(layer.name)
        else:
            has_solid_tiles |= is_marked
        walls |= _check_offset(tiled, layer, found)
    sources = [f"the contents of the layer {listing(collision_layers)}"] if collision_layers else []
    if has_solid_tiles:
        sources.append(f"the tiles that their tileset marks as solid (ids {listing(solid)})")
    if not sources and (not clear or set(tiled.used) - set(clear)):
        raise tiled.root.error(
            "nothing says which tiles are walls; name the layer of walls with layer= (--layer), "
            "or their tile ids with blocked= (--blocked); the layers are "
            f"{listing(layer.name for layer in layers)}, and the ids {listing(tiled.used)}"
        )
    return walls, " and ".join(sources) or "no tiles"


def _all_tiles(layer: Layer, tiles: NDArray[np.uint32], clear: list[int]) -> NDArray[np.bool_]:
    found = ~np.isin(tiles, [0, *clear])
    if found.all():
        raise layer.element.error(
            f"the layer {shown(layer.name)} has a tile in every cell, so name the walls among "
            f"its ids, {listing(np.unique(tiles).tolist())}, with blocked= (--blocked)"
        )
    return found


def _check_offset(tiled: TiledMap, layer: Layer, walls: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """Refuse walls that are drawn in other cells than their own. An isometric shift is height."""
    if any(layer.offset) and walls.any() and not tiled.is_isometric:
        sizes = tiled.root.number("tilewidth"), tiled.root.number("tileheight")
        if any(abs(shift) > size / 2 for shift, size in zip(layer.offset, sizes, strict=True)):
            raise layer.element.error(
                f"the layer {shown(layer.name)} is offset by over half a tile; set its offset to 0"
            )
    return walls


def _covered_cells(tiled: TiledMap, layers: list[Layer]) -> NDArray[np.bool_]:
    """The cells under the rectangles of these object layers."""
    covered, count = np.zeros((tiled.bounds.height, tiled.bounds.width), np.bool_), 0
    for layer in layers:
        down = tiled.root.integer("tileheight", least=1)
        # An isometric map measures its objects in tile heights along both axes.
        across = down if tiled.is_isometric else tiled.root.integer("tilewidth", least=1)
        shift_x, shift_y = (0, 0) if tiled.is_isometric else layer.offset
        for shape in layer.element.children("objects"):
            if shape.fields.get("point") or shape.fields.get("text"):
                continue
            is_other = any(map(shape.fields.get, (*SHAPES, "gid", "template")))
            if is_other or shape.number("rotation", 0):
                raise shape.error(
                    f"object {shape.integer('id', 0)} of the layer {shown(layer.name)} is not a "
                    "plain, unrotated rectangle; redraw it, or choose other layers with "
                    "layer= (--layer)"
                )
            x, y = shape.number("x") + shift_x, shape.number("y") + shift_y
            columns = _span(x / across - tiled.bounds.column, shape.number("width", 0) / across)
            rows = _span(y / down - tiled.bounds.row, shape.number("height", 0) / down)
            covered[rows, columns] = True
            if (count := count + covered[rows, columns].size) > MAX_TILES:
                raise shape.error(f"the rectangles may cover {MAX_TILES:,} cells between them")
    return covered


def _span(start: float, length: float) -> slice:
    """The cells whose centres it covers. A thin wall between centres takes the one it is in."""
    first, end = math.ceil(start - 0.5), math.ceil(start + length - 0.5)
    if end <= first:
        first = math.floor(start + length / 2)
        end = first + 1
    return slice(max(first, 0), max(end, 0))


def _costs(tiled: TiledMap) -> NDArray[np.float64] | None:
    costs = {tile: each.cost for tile, each in tiled.properties.items() if each.cost is not None}
    return _topmost(tiled, costs, 1) if costs else None


def _materials(tiled: TiledMap) -> dict[str, tuple[NDArray[np.intp], ...]]:
    labels = {tile: each.material for tile, each in tiled.properties.items() if each.material}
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
    cells = np.full((tiled.bounds.height, tiled.bounds.width), default, np.float64)
    for layer in tiled.layers:
        if layer.tiles is not None:
            stated = np.isin(layer.tiles, ids)
            cells[stated] = table[np.searchsorted(ids, layer.tiles[stated])]
    return cells
