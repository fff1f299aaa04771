"""glTF and GLB: every mesh of the default scene, where its nodes put it."""

import io
import json
import re
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import numpy as np

from .._checks import shown
from .._errors import FormatError
from .._files import File, library_errors, read_bytes
from ._extras import imported_trimesh
from ._polygons import Mesh
from ._text import read_json

TRIANGLE_FAN = 6
MAX_ACCESSOR_ITEMS = 1 << 28
MAX_TRIANGLES = 1 << 26
COMPRESSIONS = ("KHR_draco_mesh_compression", "EXT_meshopt_compression", "KHR_meshopt_compression")

_NOT_RELATIVE = re.compile(r"[a-z][a-z0-9+.-]*:|[/\\]", re.IGNORECASE)


class _BufferResolver:
    """The files that a glTF names. Only those on a relative path are read."""

    def __init__(self, file: File) -> None:
        self._file = file

    def __getitem__(self, uri: str) -> bytes:
        if _NOT_RELATIVE.match(name := unquote(uri)):
            cause = f"the buffer {shown(uri)} is not fetched; name it by a relative path"
            raise FormatError(self._file, None, cause)
        try:
            return read_bytes(Path(self._file).parent / name)
        except FormatError as error:
            raise FormatError(self._file, None, f"its buffer {shown(uri)}: {error.cause}") from None


def read_gltf(file: File) -> Mesh:
    header = read_json(file)
    with library_errors(file, "valid glTF"):
        _require_readable(file, header)
        data = json.dumps(header).encode()
        return _flatten_scene(file, imported_trimesh().exchange.gltf.load_gltf, data)


def read_glb(file: File) -> Mesh:
    data = read_bytes(file)
    if not data.startswith(b"glTF"):
        raise FormatError(file, None, "this is not GLB, which begins with 'glTF'")
    with library_errors(file, "valid GLB"):
        _require_readable(file, json.loads(data[20 : 20 + int.from_bytes(data[12:16], "little")]))
        return _flatten_scene(file, imported_trimesh().exchange.gltf.load_glb, data)


def _require_readable(file: File, header: Any) -> None:
    """trimesh would leave these out, or read them as zeros, without an error."""
    accessors = header.get("accessors", [])
    unread = [name for name in COMPRESSIONS if name in header.get("extensionsRequired", ())]
    for primitive in (each for mesh in header.get("meshes", ()) for each in mesh["primitives"]):
        if primitive.get("mode") == TRIANGLE_FAN:
            unread.append("triangle fans")
        for index in primitive["attributes"].get("POSITION"), primitive.get("indices"):
            if index is not None and "sparse" in accessors[index]:
                unread.append("sparse accessors")
    if "EXT_mesh_gpu_instancing" in header.get("extensionsUsed", ()):
        unread.append("GPU instancing")
    if unread:
        raise FormatError(file, None, f"{unread[0]} cannot be read; export the level without")
    if any(accessor["count"] > MAX_ACCESSOR_ITEMS for accessor in accessors):
        raise FormatError(file, None, f"an accessor may have {MAX_ACCESSOR_ITEMS:,} items")


def _flatten_scene(file: File, load: Any, data: bytes) -> Mesh:
    loaded = load(io.BytesIO(data), resolver=_BufferResolver(file), skip_materials=True)
    graph = imported_trimesh().scene.transforms.SceneGraph(loaded["base_frame"], repair_rigid=None)
    for edge in loaded["graph"]:
        graph.update(**edge)
    instances = [graph[node] for node in graph.nodes_geometry]
    if sum(len(loaded["geometry"][name].get("faces", ())) for _, name in instances) > MAX_TRIANGLES:
        cause = f"the scene may have {MAX_TRIANGLES:,} triangles, with those of each instance"
        raise FormatError(file, None, cause)
    vertices, triangles, count = [np.empty((0, 3))], [np.empty((0, 3), np.int64)], 0
    for matrix, name in instances:
        part = loaded["geometry"][name]
        if not len(part.get("faces", ())):
            continue
        points, faces = np.asarray(part["vertices"], float), np.asarray(part["faces"], np.int64)
        if faces.min() < 0 or faces.max() >= len(points):
            raise FormatError(file, None, f"the mesh {shown(name)} names a vertex that it lacks")
        is_mirrored = np.linalg.det(matrix[:3, :3]) < 0  # A mirror reverses the winding.
        vertices.append(points @ matrix[:3, :3].T + matrix[:3, 3])
        triangles.append((faces[:, ::-1] if is_mirrored else faces) + count)
        count += len(points)
    return np.concatenate(vertices), np.concatenate(triangles)
