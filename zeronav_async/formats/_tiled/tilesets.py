"""The traits of a map's tiles, from the tilesets in it and beside it."""

import bisect
import os
from collections.abc import Iterable

from ..._checks import shown
from .._files import UnreadableFileError
from .nodes import Node, read_root
from .properties import Traits, traits_of


def tile_traits(root: Node, used: Iterable[int]) -> dict[int, Traits]:
    """By global id, for the tiles that state any. An unused tileset is not opened."""
    tilesets = {entry.whole("firstgid", least=1): entry for entry in root.children("tilesets")}
    firsts = sorted(tilesets)
    tiles: dict[int, dict[int, Node]] = {}
    traits = {}
    for tile_id in used:
        if index := bisect.bisect_right(firsts, tile_id):
            first = firsts[index - 1]
            if first not in tiles:
                entries = _opened(tilesets[first]).children("tiles")
                tiles[first] = {entry.whole("id"): entry for entry in entries}
            if (tile := tiles[first].get(tile_id - first)) and (found := _traits(tile)) != Traits():
                traits[tile_id] = found
    return traits


def _traits(tile: Node) -> Traits:
    traits = traits_of(tile)
    return traits._replace(is_wall=True) if traits.is_wall is None and _has_shape(tile) else traits


def _has_shape(tile: Node) -> bool:
    """As drawn in Tiled's collision editor."""
    if isinstance(group := tile.fields.get("objectgroup"), dict):
        return bool(group.get("objects"))
    return any(layer.children("objects") for layer in tile.children("layers"))


def _opened(entry: Node) -> Node:
    if "tileproperties" in entry.fields:
        raise entry.error("the tileset is in an old form; save the map with Tiled 1.2 or later")
    if not (source := entry.word("source")):
        return entry
    path = os.path.join(os.path.dirname(entry.file), source.replace("\\", "/"))
    try:
        tileset = read_root(path)
    except UnreadableFileError as error:
        raise entry.error(
            f"the tileset {shown(source)} is needed for its tiles' properties, but {error.cause}; "
            "put it there, relative to the map, or embed it in Tiled"
        ) from None
    if tileset.tag != "tileset" and (tileset.tag or "tilewidth" not in tileset.fields):
        raise tileset.error("this is not a Tiled tileset")
    return tileset
