"""PLY, as text or binary."""

import io
import re
import struct
from collections.abc import Iterator
from typing import Any

import numpy as np

from .._errors import FormatError
from ._counting import MAX_LINE_LENGTH, refuse_long_lines
from ._files import File, read_bytes
from ._polygons import MAX_CORNERS, Mesh, triangulated
from ._text import lines_of, read_text
from ._trimesh import reading

_BINARY = re.compile(
    rb"\s*ply\s.*?^format binary_(little|big)_endian.*?^end_header *\r?\n", re.I | re.M | re.S
)
_CODES = {
    **dict(zip(("char", "uchar", "short", "ushort", "int", "uint"), "bBhHiI", strict=True)),
    **dict(zip(("int8", "uint8", "int16", "uint16", "int32", "uint32"), "bBhHiI", strict=True)),
    **dict(zip(("float", "double", "float32", "float64"), "fdfd", strict=True)),
}
MAX_HEADER_BYTES = 1 << 16


def read_ply(file: File) -> Mesh:
    with reading(file, "PLY") as trimesh:
        if header := _BINARY.match(read_bytes(file, first=MAX_HEADER_BYTES)):
            data = read_bytes(file)
            try:
                elements = _elements(trimesh, data)
            except ValueError:  # trimesh reads a binary file only if its faces are all of one size.
                elements = _elements(trimesh, _as_text(file, data, header))
        else:
            refuse_long_lines(file)
            lines = (line.text.lower() for line in lines_of(file, read_text(file)))
            elements = _elements(trimesh, "\n".join(lines).encode("ascii", "replace"))
        columns = [elements["vertex"]["data"][axis] for axis in "xyz"]
        vertices = np.column_stack(columns).astype(np.float64)
        faces = _faces(elements["face"]) if elements.get("face", {}).get("length") else []
        if faces and len(faces) != elements["face"]["length"]:
            raise FormatError(file, None, "there are fewer faces than the header says")
        for number, face in enumerate(faces, 1):
            if not (3 <= len(face) <= MAX_CORNERS and 0 <= min(face) <= max(face) < len(vertices)):
                cause = f"face {number:,} must name 3 to {MAX_CORNERS:,} of the file's vertices"
                raise FormatError(file, None, cause)
        return vertices, triangulated(vertices, faces)


def _elements(trimesh: Any, data: bytes) -> Any:
    """As they are in the file, since trimesh would cut a concave face as if it were convex."""
    loaded = trimesh.exchange.ply.load_ply(io.BytesIO(data), fix_texture=False, skip_materials=True)
    return loaded["metadata"]["_ply_raw"]


def _faces(element: Any) -> list[list[int]]:
    """One that has too many corners is cut short, but still has too many."""
    name = "vertex_index" if "vertex_index" in element["properties"] else "vertex_indices"
    rows = element["data"][name]
    return [row[: MAX_CORNERS + 1].tolist() for row in (rows["f1"] if rows.dtype.names else rows)]


def _as_text(file: File, data: bytes, header: re.Match[bytes]) -> bytes:
    lines = header[0].decode("ascii", "replace").strip().splitlines()
    elements: list[tuple[int, list[list[str]]]] = []
    for line in lines:
        match line.split():
            case ["element", _, count]:
                elements.append((int(count), []))
            case ["property", "list", *types, _] | ["property", *types, _]:
                elements[-1][1].append([_CODES[name] for name in types])
    body = io.BytesIO(data)
    body.seek(header.end())
    order = "<" if header[1].lower() == b"little" else ">"
    lines = ["format ascii 1.0" if line.startswith("format") else line for line in lines]
    for size, properties in elements:
        for _ in range(size if properties else 0):
            lines.append(" ".join(map(repr, _row(file, body, order, properties))))
    return "\n".join(lines).encode("ascii", "replace")


def _row(file: File, body: io.BytesIO, order: str, properties: list[list[str]]) -> Iterator[float]:
    def take(layout: str) -> tuple[Any, ...]:
        return struct.unpack(order + layout, body.read(struct.calcsize(order + layout)))

    for first, *items in properties:
        (value,) = take(first)
        yield value
        if items and value > MAX_LINE_LENGTH:
            cause = f"a list has {value:,} items, and a face may have {MAX_CORNERS:,} corners"
            raise FormatError(file, None, cause)
        if items:
            yield from take(f"{value}{items[0]}")
