"""A map's layers, taken out of their groups and laid on one frame of cells."""

import re
from collections.abc import Iterator
from typing import NamedTuple

import attrs
import numpy as np
from numpy.typing import NDArray

from ..._checks import shown
from .._grid_cells import MAX_PACKED_CELLS, require_size
from .nodes import MAX_NUMBER, Node
from .properties import WALL_NAMES, traits_of
from .tile_data import tile_ids

MAX_TILES = 1 << 28
"""In all layers together."""

_WALL_LAYER = re.compile(
    rf"({'|'.join(WALL_NAMES)}|blocking)s?[ _-]*(layer|tiles|objects)?[ _-]*[0-9]*", re.IGNORECASE
)


class Frame(NamedTuple):
    column: int
    row: int
    width: int
    height: int


@attrs.define(eq=False)
class Layer:
    """`path` ends with its own name. `tiles` is None for a layer of objects."""

    node: Node
    path: tuple[str, ...]
    offset: tuple[float, float]
    is_for_walls: bool
    tiles: NDArray[np.uint32] | None = None

    @property
    def name(self) -> str:
        return "/".join(self.path)

    def answers_to(self, name: str) -> bool:
        """To its own name, to a group's, and to the path of either."""
        paths = ("/".join(self.path[: end + 1]) for end in range(len(self.path)))
        return name.strip().lower() in (each.strip().lower() for each in (*self.path, *paths))


def read_layers(root: Node) -> tuple[Frame, list[Layer]]:
    """From the bottom up. Hidden ones count, since collision layers are usually hidden."""
    layers = list(_flattened(Layer(root, (), (0, 0), False)))
    tiled = [layer for layer in layers if _kind(layer.node) != "objectgroup"]
    is_infinite = root.fields.get("infinite") in (True, "1", "true")
    if is_infinite:
        parts = [[(each, _frame(each)) for each in one.node.children("chunks")] for one in tiled]
        frame = _around(root, [place for chunks in parts for _, place in chunks])
    else:
        frame = Frame(0, 0, root.whole("width"), root.whole("height"))
        parts = [[(layer.node, frame)] for layer in tiled]
    require_size(root.file, root.line, frame[2:], MAX_PACKED_CELLS)
    stored = sum(place.width * place.height for chunks in parts for _, place in chunks)
    if max(stored, len(tiled) * frame.width * frame.height) > MAX_TILES:
        raise root.error(f"the layers may have {MAX_TILES:,} cells between them")
    for layer, chunks in zip(tiled, parts, strict=True):
        layer.tiles = _laid_out(layer.node, chunks, frame)
    return (_cropped(root, frame, tiled) if is_infinite else frame), layers


def _kind(node: Node) -> str:
    return node.tag or node.word("type")


def _flattened(group: Layer) -> Iterator[Layer]:
    group.node.check_depth(len(group.path))
    for node in group.node.children("layers"):
        name, stated = node.word("name"), traits_of(node).is_wall
        is_named = group.is_for_walls or bool(_WALL_LAYER.fullmatch(name.strip()))
        x, y = group.offset
        offset = (x + node.number("offsetx", 0), y + node.number("offsety", 0))
        layer = Layer(node, (*group.path, name), offset, is_named if stated is None else stated)
        match _kind(node):
            case "group":
                yield from _flattened(layer)
            case "layer" | "tilelayer" | "objectgroup":
                yield layer
            case "imagelayer":
                pass
            case kind:
                raise node.error(f"the layer {shown(name)} has the unknown type {shown(kind)}")


def _frame(chunk: Node) -> Frame:
    column, row = (chunk.whole(key, least=-MAX_NUMBER) for key in "xy")
    return Frame(column, row, chunk.whole("width", least=1), chunk.whole("height", least=1))


def _around(root: Node, frames: list[Frame]) -> Frame:
    if not frames:
        raise root.error("the map is infinite and has no tiles")
    column, row = min(each.column for each in frames), min(each.row for each in frames)
    right = max(each.column + each.width for each in frames)
    bottom = max(each.row + each.height for each in frames)
    return Frame(column, row, right - column, bottom - row)


def _laid_out(layer: Node, parts: list[tuple[Node, Frame]], frame: Frame) -> NDArray[np.uint32]:
    tiles = np.zeros((frame.height, frame.width), np.uint32)
    for part, (column, row, width, height) in parts:
        if (part.whole("width", width), part.whole("height", height)) != (width, height):
            raise part.error(f"the layer {shown(layer.word('name'))} is not the size of the map")
        ids = tile_ids(layer, part, width, height)
        tiles[row - frame.row :, column - frame.column :][:height, :width] = ids
    return tiles


def _cropped(root: Node, frame: Frame, layers: list[Layer]) -> Frame:
    """To what is painted, or paths would go round the outside through the chunks' padding."""
    painted = np.zeros((frame.height, frame.width), np.bool_)
    for layer in layers:
        painted |= layer.tiles != 0
    if not painted.any():
        raise root.error("the map is infinite and has no tiles")
    top, bottom = np.flatnonzero(painted.any(axis=1))[[0, -1]].tolist()
    left, right = np.flatnonzero(painted.any(axis=0))[[0, -1]].tolist()
    for layer in layers:
        assert layer.tiles is not None
        layer.tiles = layer.tiles[top : bottom + 1, left : right + 1]
    return Frame(frame.column + left, frame.row + top, right - left + 1, bottom - top + 1)
