"""STL, as text or binary."""

import io

import numpy as np

from .._errors import FormatError
from ._files import File, read_bytes
from ._polygons import Mesh
from ._text import read_text
from ._trimesh import reading

HEADER_BYTES = 84
TRIANGLE_BYTES = 50


def read_stl(file: File) -> Mesh:
    data = read_bytes(file)
    count = int.from_bytes(data[HEADER_BYTES - 4 : HEADER_BYTES], "little")
    # Only the size tells them apart, since a binary header may begin with "solid" too.
    is_binary = len(data) == HEADER_BYTES + TRIANGLE_BYTES * count
    if not is_binary:
        data = _text(file)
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
