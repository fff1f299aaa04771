"""STL, as text or binary."""

import io

import numpy as np

from .._errors import FormatError
from ._files import File, opened, read_bytes
from ._polygons import Mesh
from ._text import read_text
from ._trimesh import reading

HEADER_BYTES = 84
TRIANGLE_BYTES = 50


def stated_triangles(file: File) -> int | None:
    """None for text. Only the size tells them apart, since a binary may begin with "solid" too."""
    with opened(file) as stream:
        count = int.from_bytes(stream.read(HEADER_BYTES)[HEADER_BYTES - 4 :], "little")
        size = stream.seek(0, io.SEEK_END)
    return count if size == HEADER_BYTES + TRIANGLE_BYTES * count else None


def read_stl(file: File) -> Mesh:
    if (count := stated_triangles(file)) is not None:
        is_binary, data = True, read_bytes(file)
    else:
        is_binary, data = False, _text(file)
        count = data.split().count(b"endfacet")
    with reading(file, "STL") as trimesh:
        stl = trimesh.exchange.stl
        loaded = (stl.load_stl_binary if is_binary else stl.load_stl_ascii)(io.BytesIO(data))
        solids = loaded["geometry"].values() if "geometry" in loaded else [loaded]
        vertices = np.concatenate([np.empty((0, 3)), *(solid["vertices"] for solid in solids)])
    if len(vertices) != 3 * count:
        cause = f"only {len(vertices) // 3:,} of its {count:,} facets are whole; is it cut short?"
        raise FormatError(file, None, cause)
    return vertices, np.arange(len(vertices)).reshape(-1, 3)


def _text(file: File) -> bytes:
    try:
        return read_text(file).lower().encode("ascii", "replace")
    except FormatError as error:
        cause = f"the size does not fit a binary STL, and as text: {error.cause}"
        raise FormatError(file, None, cause) from None
