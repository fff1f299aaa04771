"""Triangles to files, by suffix."""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._files import reader_for
from .._geometry.points import Points
from ._extras import imported_trimesh
from ._meshes import UpAxis

EXPORT_OPTIONS: dict[str, dict[str, Any]] = {
    ".obj": {"header": None},
    ".gltf": {"embed_buffers": True},
    ".glb": {},
    ".ply": {},
    ".stl": {},
}


class MeshWriter:
    """It is made before the work whose result it saves, so that a wrong suffix wastes none."""

    def __init__(self, file: Path, up: UpAxis) -> None:
        self._options = reader_for(file, EXPORT_OPTIONS, "a mesh")
        self._trimesh = imported_trimesh()
        self._file = file
        self._up = up

    def write(self, vertices: Points, triangles: NDArray[np.int32]) -> None:
        if self._up is UpAxis.Z:
            vertices = vertices[:, [0, 2, 1]] * (1, -1, 1)
        mesh = self._trimesh.Trimesh(vertices, triangles, process=False)
        write_export(self._file, mesh, self._options)


def write_export(file: Path, model: Any, options: dict[str, Any]) -> None:
    """Write a trimesh mesh or scene. The file is not touched until its content is ready."""
    content = model.export(file_type=file.suffix[1:].lower(), **options)
    if isinstance(content, dict):
        (content,) = content.values()
    file.write_bytes(content.encode() if isinstance(content, str) else content)
