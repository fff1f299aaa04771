"""The tile ids of a layer or a chunk, in each of Tiled's encodings."""

import base64
import zlib

import numpy as np
from numpy.typing import NDArray

from ..._checks import shown
from .nodes import Node

ID_BITS = 0x0FFFFFFF
"""The four bits above these flip and rotate the tile."""


def tile_ids(layer: Node, part: Node, width: int, height: int) -> NDArray[np.uint32]:
    """`part` is the layer itself or one of its chunks."""
    data = "".join(part.text) if part.tag else part.fields.get("data")
    encoding, count = layer.word("encoding"), width * height
    if encoding == "base64" and isinstance(data, str):
        ids = _unpacked(layer, part, data, 4 * count)
    elif encoding == "csv" and isinstance(data, str):
        ids = _from_numbers(layer, part, [_parsed(field) for field in data.split(",")])
    elif encoding in ("", "csv") and isinstance(data, list):
        ids = _from_numbers(layer, part, data)
    elif not encoding and part.tag:
        ids = _from_numbers(layer, part, [tile.whole("gid", 0) for tile in part.children("tiles")])
    else:
        raise part.error(f"{_called(layer)} has no tile data in CSV or base64")
    if len(ids) != count:
        raise part.error(f"{_called(layer)} has {len(ids):,} tiles for {width} x {height} cells")
    return (ids & np.uint32(ID_BITS)).reshape(height, width)


def _called(layer: Node) -> str:
    return f"the layer {shown(layer.word('name'))}"


def _parsed(field: str) -> int | str:
    digits = field.strip()
    return int(digits) if digits.isdecimal() and len(digits) <= 10 else digits


def _from_numbers(layer: Node, part: Node, numbers: list[object]) -> NDArray[np.uint32]:
    for index, number in enumerate(numbers):
        if type(number) is not int or not 0 <= number < 1 << 32:
            raise part.error(f"tile {index + 1} of {_called(layer)} is {shown(number)}, not an id")
    return np.array(numbers, np.uint32)


def _unpacked(layer: Node, part: Node, text: str, size: int) -> NDArray[np.uint32]:
    compression = layer.word("compression")
    if compression not in ("", "zlib", "gzip"):
        raise part.error(
            f"{_called(layer)} is compressed with {shown(compression)}, which is not supported; "
            "in Tiled's Map Properties, set Tile Layer Format to CSV or zlib"
        )
    try:
        data = base64.b64decode("".join(text.split()), validate=True)
        if compression:
            inflater = zlib.decompressobj(zlib.MAX_WBITS | 32)  # Takes either header.
            data = inflater.decompress(data, size + 1)
            if len(data) > size:
                raise ValueError("it unpacks to more tiles than the layer has cells")
            if not inflater.eof:
                raise ValueError("it is cut short")
        return np.frombuffer(data, "<u4")
    except (ValueError, zlib.error) as error:
        raise part.error(f"the data of {_called(layer)} is damaged: {error}") from None
