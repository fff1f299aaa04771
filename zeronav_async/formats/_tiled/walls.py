"""Decides which cells of a map are walls."""

from collections.abc import Mapping, Sequence

import attrs
import numpy as np
from numpy.typing import NDArray

from ..._checks import shown
from ..._errors import ArgumentError
from .._wall_values import listing
from .layers import Frame, Layer
from .nodes import Node
from .properties import Traits
from .rectangles import covered_cells

REMEDY = (
    "name the layer of walls with layer= (--layer), or their tile ids with blocked= (--blocked)"
)


@attrs.frozen(eq=False)
class TiledMap:
    root: Node
    frame: Frame
    layers: list[Layer]
    used: list[int]
    traits: Mapping[int, Traits]

    def marked(self, *, as_wall: bool) -> list[int]:
        return [tile for tile, traits in self.traits.items() if traits.is_wall is as_wall]


def named_layers(tiled: TiledMap, names: Sequence[str]) -> list[Layer]:
    for name in names:
        if not any(layer.answers_to(name) for layer in tiled.layers):
            known = listing(layer.name for layer in tiled.layers)
            raise tiled.root.error(f"there is no layer {shown(name)}; the map has {known}")
    return [layer for layer in tiled.layers if any(map(layer.answers_to, names))]


def walls_by_id(
    tiled: TiledMap, layers: list[Layer], blocked: Sequence[float]
) -> tuple[NDArray[np.bool_], str]:
    if wrong := [tile for tile in blocked if tile < 0 or tile % 1 != 0]:
        raise ArgumentError(f"blocked must be tile ids, 0 or more, not {listing(wrong)}")
    if all(layer.tiles is None for layer in layers):
        raise tiled.root.error("blocked= (--blocked) names tiles, but no layer of tiles is read")
    walls = np.zeros((tiled.frame.height, tiled.frame.width), np.bool_)
    painted = walls.copy()
    for layer in layers:
        if layer.tiles is not None:
            walls |= _placed(tiled, layer, np.isin(layer.tiles, [tile for tile in blocked if tile]))
            painted |= layer.tiles != 0
    return (walls | ~painted if 0 in blocked else walls), f"the tile ids {listing(blocked)}"


def walls_by_marks(
    tiled: TiledMap, layers: list[Layer], *, are_chosen: bool
) -> tuple[NDArray[np.bool_], str]:
    """By the names of layers and the properties of tiles."""
    solid, clear = tiled.marked(as_wall=True), tiled.marked(as_wall=False)
    drawn = [each for each in layers if each.tiles is None and (each.is_for_walls or are_chosen)]
    walls = covered_cells(tiled.root, tiled.frame, drawn)
    whole, has_solid_tiles = [layer.name for layer in drawn], False
    for layer in layers:
        if layer.tiles is None:
            continue
        found = np.isin(layer.tiles, solid)
        is_marked = bool(found.any())
        # A layer with a tile in every cell has floor in it too, whatever it is called.
        if (layer.is_for_walls and not (is_marked and layer.tiles.all())) or (
            are_chosen and not is_marked
        ):
            found = _all_tiles(layer, layer.tiles, clear)
            whole.append(layer.name)
        else:
            has_solid_tiles |= is_marked
        walls |= _placed(tiled, layer, found)
    sources = [f"the contents of the layer {listing(whole)}"] if whole else []
    if has_solid_tiles:
        sources.append(f"the tiles that their tileset marks as solid (ids {listing(solid)})")
    if not sources and (not clear or set(tiled.used) - set(clear)):
        raise tiled.root.error(
            f"nothing says which tiles are walls; {REMEDY}; the layers are "
            f"{listing(layer.name for layer in layers)}, and the ids {listing(tiled.used)}"
        )
    return walls, " and ".join(sources) or "no tiles"


def _all_tiles(layer: Layer, tiles: NDArray[np.uint32], clear: list[int]) -> NDArray[np.bool_]:
    found = ~np.isin(tiles, [0, *clear])
    if found.all():
        raise layer.node.error(
            f"the layer {shown(layer.name)} has a tile in every cell, so name the walls among "
            f"its ids, {listing(np.unique(tiles).tolist())}, with blocked= (--blocked)"
        )
    return found


def _placed(tiled: TiledMap, layer: Layer, walls: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """Refuses walls that are drawn in other cells than their own. An isometric shift is height."""
    root = tiled.root
    if any(layer.offset) and walls.any() and root.word("orientation").lower() != "isometric":
        sizes = root.number("tilewidth"), root.number("tileheight")
        if any(abs(shift) > size / 2 for shift, size in zip(layer.offset, sizes, strict=True)):
            raise layer.node.error(
                f"the layer {shown(layer.name)} is offset by over half a tile; set its offset to 0"
            )
    return walls
