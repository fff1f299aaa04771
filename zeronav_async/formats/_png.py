"""The values that a PNG stores.

Pillow only decodes the pixels here. Opening the file with it would cut 16-bit colour to 8 bits,
stretch 2- and 4-bit grey, skip the pixels' checksums, and fill missing rows with zeros.
"""

import struct
import zlib
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._errors import FormatError
from ._extras import imported
from ._files import File, read_bytes

SIGNATURE = b"\x89PNG\r\n\x1a\n"
HEADER_FIELDS = struct.Struct(">IIBBxxB")
GREY, COLOUR, PALETTE, GREY_ALPHA, COLOUR_ALPHA = 0, 2, 3, 4, 6
CHANNELS = {GREY: 1, COLOUR: 3, PALETTE: 1, GREY_ALPHA: 2, COLOUR_ALPHA: 4}
DEPTHS = {GREY: (1, 2, 4, 8, 16), PALETTE: (1, 2, 4, 8)}  # The other kinds have 8 or 16 bits.

# The first column and row of each pass, and its steps.
PLAIN = ((0, 0, 1, 1),)
INTERLACED = (
    (0, 0, 8, 8), (4, 0, 8, 8), (0, 4, 4, 8), (2, 0, 4, 4), (0, 2, 2, 4), (1, 0, 2, 2),
    (0, 1, 1, 2),
)  # fmt: skip


class Picture(NamedTuple):
    """`values[row, column]` is one grey, or red, green and blue.

    `opacity[row, column]` runs from 0 to `white`, and is None where the file has none.
    """

    values: NDArray[Any]
    white: int
    opacity: NDArray[Any] | None


class _Header(NamedTuple):
    width: int
    height: int
    depth: int
    kind: int
    interlaced: int

    def inflated_size(self) -> int:
        bits, size = self.depth * CHANNELS[self.kind], 0
        for column, row, across, down in INTERLACED if self.interlaced else PLAIN:
            if columns := len(range(column, self.width, across)):
                size += len(range(row, self.height, down)) * (1 + (columns * bits + 7) // 8)
        return size


def png_shape(file: File) -> tuple[int, int] | None:
    """`(rows, columns)`, if the header comes first, as it should."""
    head = read_bytes(file, first=len(SIGNATURE) + 8 + HEADER_FIELDS.size)
    if not head.startswith(SIGNATURE + HEADER_FIELDS.size.to_bytes(4) + b"IHDR"):
        return None
    header = _header(file, head[len(SIGNATURE) + 8 :])
    return header.height, header.width


def read_png(file: File, check_shape: Callable[[File, tuple[int, ...]], None]) -> Picture:
    """`check_shape` may refuse `(rows, columns)`, before any memory is taken for them."""
    chunks: dict[bytes, list[bytes]] = {b"IHDR": [], b"PLTE": [], b"tRNS": [], b"IDAT": []}
    for name, content in _chunks(file, read_bytes(file)):
        chunks.get(name, []).append(content)
    fields, palette, clear, pixels = (b"".join(parts) for parts in chunks.values())
    header = _header(file, fields)
    check_shape(file, (header.height, header.width))
    _require_every_row(file, pixels, header.inflated_size())
    try:
        values = _decoded(header, pixels)
    except ValueError as error:
        raise FormatError(file, None, f"the pixels are damaged: {error}") from None
    if header.kind != PALETTE:
        return _without_palette(header, values, clear)
    colours = np.frombuffer(palette, np.uint8, len(palette) // 3 * 3).reshape(-1, 3)
    if values.max() >= len(colours):
        raise FormatError(file, None, "a pixel has a colour that the palette lacks")
    opacity = np.frombuffer(clear.ljust(256, b"\xff"), np.uint8)[values[..., 0]] if clear else None
    return Picture(colours[values[..., 0]], 255, opacity)


def _without_palette(header: _Header, values: NDArray[Any], clear: bytes) -> Picture:
    white, channels = 2**header.depth - 1, 3 if CHANNELS[header.kind] >= 3 else 1
    opacity = None
    if values.shape[2] > channels:
        opacity = values[..., channels]
    elif len(clear) == 2 * channels:  # One colour stands for transparent.
        opacity = (values != np.frombuffer(clear, ">u2")).any(axis=2) * np.uint16(white)
    return Picture(values[..., :channels], white, opacity)


def _chunks(file: File, data: bytes) -> Iterator[tuple[bytes, bytes]]:
    if not data.startswith(SIGNATURE):
        cause = "this is not a PNG, whatever its name says" if data else "the file is empty"
        raise FormatError(file, None, cause)
    start, name = len(SIGNATURE), b""
    while name != b"IEND":
        end = start + 8 + int.from_bytes(data[start : start + 4])
        if end + 4 > len(data):
            raise FormatError(file, None, "the PNG is cut short")
        name, content = data[start + 4 : start + 8], data[start + 8 : end]
        is_needed = name[:1].isupper()
        if is_needed and zlib.crc32(content, zlib.crc32(name)).to_bytes(4) != data[end : end + 4]:
            raise FormatError(file, None, "the PNG is damaged: a checksum does not match")
        yield name, content
        start = end + 4


def _header(file: File, fields: bytes) -> _Header:
    if len(fields) == HEADER_FIELDS.size:
        header = _Header(*HEADER_FIELDS.unpack(fields))
        is_known = header.kind in CHANNELS and header.depth in DEPTHS.get(header.kind, (8, 16))
        if is_known and header.width and header.height and header.interlaced <= 1:
            return header
    raise FormatError(file, None, "the PNG has no valid header")


def _require_every_row(file: File, pixels: bytes, wanted: int) -> None:
    """Inflates a little at a time and keeps nothing, since the header may be lying."""
    inflater, size, step = zlib.decompressobj(), 0, 1 << 14
    try:
        for start in range(0, len(pixels), step):
            size += len(inflater.decompress(pixels[start : start + step]))
            if size >= wanted:
                return
            if inflater.eof:
                break
    except zlib.error as error:
        raise FormatError(file, None, f"the pixels are damaged: {error}") from None
    raise FormatError(file, None, "the PNG holds fewer pixels than its header claims")


def _decoded(header: _Header, pixels: bytes) -> NDArray[Any]:
    pillow = imported("PIL.Image", extra="images", needed_by="a PNG")

    def unpack(mode: str, layout: str) -> NDArray[np.uint8]:
        size = (header.width, header.height)
        image = pillow.frombytes(mode, size, pixels, "zip", layout, header.interlaced)
        return np.asarray(image).reshape(header.height, header.width, -1)

    if header.depth < 8:
        return unpack("P", f"P;{header.depth}")
    # A pixel of up to four bytes comes through whole, as that many 8-bit channels.
    modes = {1: "L", 2: "LA", 3: "RGB", 4: "RGBA"}
    channels = CHANNELS[header.kind]
    if whole := modes.get(channels * header.depth // 8):
        return unpack(whole, whole).view(f">u{header.depth // 8}")
    # A wider one is read twice: taking it for little-endian gives the low bytes.
    mode = modes[channels]
    return unpack(mode, f"{mode};16B").astype(np.uint16) << 8 | unpack(mode, f"{mode};16L")
