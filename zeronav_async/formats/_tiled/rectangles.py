"""The cells under the rectangles of object layers."""

import math
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from ..._checks import shown
from .layers import MAX_TILES, Frame, Layer
from .nodes import Node


def covered_cells(root: Node, frame: Frame, layers: list[Layer]) -> NDArray[np.bool_]:
    covered = np.zeros((frame.height, frame.width), np.bool_)
    blocks, count = [], 0
    for layer in layers:
        for shape, rows, columns in _rectangles(root, frame, layer):
            blocks.append(block := covered[rows, columns])
            if (count := count + block.size) > MAX_TILES:
                raise shape.error(f"the rectangles may cover {MAX_TILES:,} cells between them")
    for block in blocks:
        block.fill(True)
    return covered


def _rectangles(root: Node, frame: Frame, layer: Layer) -> Iterator[tuple[Node, slice, slice]]:
    down = root.whole("tileheight", least=1)
    # An isometric map measures its objects in tile heights along both axes.
    is_flat = root.word("orientation", "orthogonal").lower() == "orthogonal"
    across = root.whole("tilewidth", least=1) if is_flat else down
    shift_x, shift_y = layer.offset if is_flat else (0, 0)
    for shape in layer.node.children("objects"):
        if shape.fields.get("point") or shape.fields.get("text"):
            continue
        if not shape.is_rectangle():
            raise shape.error(
                f"object {shape.whole('id', 0)} of the layer {shown(layer.name)} is not a plain, "
                "unrotated rectangle; redraw it, or choose other layers with layer= (--layer)"
            )
        x, y = shape.number("x") + shift_x, shape.number("y") + shift_y
        columns = _span(x / across - frame.column, shape.number("width", 0) / across)
        rows = _span(y / down - frame.row, shape.number("height", 0) / down)
        yield shape, rows, columns


def _span(start: float, length: float) -> slice:
    """The cells whose centres it covers. A thin wall between centres takes the one it is in."""
    first, end = math.ceil(start - 0.5), math.ceil(start + length - 0.5)
    if end <= first:
        first = math.floor(start + length / 2)
        end = first + 1
    return slice(max(first, 0), max(end, 0))
