"""What the custom properties of tiles and layers say about walking, and the tiles' tilesets."""

import bisect
import math
import os
from collections.abc import Iterable
from typing import NamedTuple

from ..._checks import MAX_COST, shown
from ..._files import UnreadableFileError
from .elements import Element, parse_number, read_root

GROUND_NAMES = ("walkable", "passable")
WALL_NAMES = (
    "blocked", "collides", "collide", "collidable", "collision", "collider", "solid", "wall",
    "obstacle",
)  # fmt: skip
FLAGS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}


class Properties(NamedTuple):
    """What the file does not state is None."""

    is_wall: bool | None = None
    cost: float | None = None
    material: str | None = None


def read_properties(owner: Element) -> Properties:
    flags, cost, material = set(), None, None
    for entry in owner.children("properties"):
        name = entry.string("name").strip().lower()
        value = entry.fields.get("value", "".join(entry.text))
        if name in GROUND_NAMES or name in WALL_NAMES:
            flag = FLAGS.get(str(value).strip().lower())
            if flag is None:
                raise entry.error(
                    f"the property {name!r} must be true or false, not {shown(value)}"
                )
            flags.add(flag == (name in WALL_NAMES))
        elif name == "cost":
            cost = parse_number(value)
            if not (0 <= cost <= MAX_COST or cost == math.inf):
                raise entry.error(f"the property 'cost' must be 0 or more, not {shown(value)}")
        elif name == "material":
            material = str(value).strip() or None
    if cost == math.inf:
        return Properties(True, None, material)
    # Tiled writes false for a box that was never ticked, so a wall wins a disagreement.
    return Properties(any(flags) if flags else None, cost, material)


def read_tile_properties(root: Element, used: Iterable[int]) -> dict[int, Properties]:
    """The properties of the used tiles, by global id. An unused tileset is not opened."""
    tilesets = {entry.integer("firstgid", least=1): entry for entry in root.children("tilesets")}
    firsts = sorted(tilesets)
    tiles: dict[int, dict[int, Element]] = {}
    properties = {}
    for tile_id in used:
        if index := bisect.bisect_right(firsts, tile_id):
            first = firsts[index - 1]
            if first not in tiles:
                entries = _open_tileset(tilesets[first]).children("tiles")
                tiles[first] = {entry.integer("id"): entry for entry in entries}
            if tile := tiles[first].get(tile_id - first):
                properties[tile_id] = stated = read_properties(tile)
                if stated.is_wall is None and _has_shape(tile):
                    properties[tile_id] = stated._replace(is_wall=True)
    return properties


def _has_shape(tile: Element) -> bool:
    """Whether a shape was drawn on the tile in Tiled's collision editor."""
    if isinstance(group := tile.fields.get("objectgroup"), dict):
        return bool(group.get("objects"))
    return any(layer.children("objects") for layer in tile.children("layers"))


def _open_tileset(entry: Element) -> Element:
    if "tileproperties" in entry.fields:
        raise entry.error("the tileset is in an old form; save the map with Tiled 1.2 or later")
    if not (source := entry.string("source")):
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
