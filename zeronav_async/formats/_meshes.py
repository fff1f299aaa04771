"""Triangles from files, by suffix."""

from collections.abc import Callable
from enum import StrEnum

import numpy as np
from numpy.typing import NDArray

from .. import _checks
from .._errors import FormatError
from .._geometry.points import Points
from ._files import File, reader_for
from ._gltf import read_glb, read_gltf
from ._obj import read_obj
from ._ply import read_ply
from ._polygons import Mesh
from ._stl import read_stl

READERS: dict[str, Callable[[File], Mesh]] = {
    ".obj": read_obj,
    ".gltf": read_gltf,
    ".glb": read_glb,
    ".ply": read_ply,
    ".stl": read_stl,
}


class UpAxis(StrEnum):
    Y = "y"
    Z = "z"


def load_mesh(file: File, *, up: UpAxis | str = "y") -> tuple[Points, NDArray[np.int32]]:
    """Read an OBJ, glTF, GLB, PLY or STL as `(vertices, triangles)`, for `Runtime.add_geometry`.

    With `up="z"` the file's `(x, y, z)` becomes `(x, z, -y)`, a rotation, so no face is flipped.
    A file that is missing, broken or of another kind raises `FormatError`.
    """
    up = _checks.choice(up, UpAxis, "up")
    vertices, triangles = reader_for(file, READERS, "a mesh")(file)
    if not len(triangles):
        raise FormatError(file, None, "the file holds no faces")
    if not np.isfinite(vertices).all():
        raise FormatError(file, None, "a vertex has a coordinate that is not a finite number")
    if up is UpAxis.Z:
        vertices = vertices[:, [0, 2, 1]] * (1, 1, -1) + 0.0
    return np.ascontiguousarray(vertices), triangles.astype(np.int32)
