"""The triangles of a job file's geometry."""

import functools
import itertools
import math
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ..._geometry.boxes import Box, cos_sin
from ..._geometry.points import Points, Vec3, vec3
from ..._navmesh.soup import checked_vertices
from ...formats import load_mesh
from ...formats._polygons import MAX_CORNERS, Mesh, normals_of, triangulated
from .mistakes import JobFileError, under
from .plan import Fields
from .schema.scenery import GeometryEntry

SHAPE_KEYS = ("file", "up", "box", "floor")

_BOX_CORNERS = np.array(list(itertools.product((-0.5, 0.5), repeat=3)))
_BOX_FACES = [(0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3)]


def shapes_of(entries: Iterable[GeometryEntry], folder: Path) -> Iterator[Fields]:
    """`vertices` and `triangles`, as the library takes them. A file is read only once."""

    @functools.cache
    def loaded(file: str, up: str) -> Fields:
        return _checked(*load_mesh(folder / file, up=up))

    for entry in entries:
        with under("file" if entry.file is not None else "floor" if entry.box is None else "box"):
            if entry.file is not None:
                shape = loaded(entry.file, entry.up or "y")
            elif entry.box is not None:
                shape = _checked(*_box(entry.box))
            else:
                shape = _checked(*_floor([vec3(each, "a corner") for each in entry.floor or ()]))
        yield shape


def _checked(vertices: Points, triangles: NDArray[np.integer]) -> Fields:
    return {"vertices": checked_vertices(vertices, "vertices"), "triangles": triangles}


def placed_corners(geometry: Fields) -> Points:
    """Shaped `(triangles, 3, 3)`, where `position` and `yaw` put them."""
    position = vec3(geometry["position"], "position")
    corners: Points = geometry["vertices"][geometry["triangles"]]
    return _placed(corners, position, geometry["yaw"])


def _placed(points: Points, position: Vec3, yaw: float) -> Points:
    cos, sin = cos_sin(yaw)
    x, y, z = np.moveaxis(points, -1, 0)
    placed: Points = np.stack([x * cos + z * sin, y, z * cos - x * sin], axis=-1) + position
    return placed


def _box(box: Box) -> Mesh:
    if not math.isfinite(box.size.y):
        raise JobFileError("geometry needs a height, so write its points as [x, y, z]")
    corners = checked_vertices(_BOX_CORNERS * box.size, "corners")
    vertices = _placed(corners, box.center, box.yaw)
    return vertices, triangulated(vertices, _BOX_FACES)


def _floor(corners: list[Vec3]) -> Mesh:
    if not 3 <= len(corners) <= MAX_CORNERS:
        raise JobFileError(f"must list 3 to {MAX_CORNERS:,} corners, in order round its edge")
    vertices = checked_vertices(corners, "corners")
    upward = normals_of(vertices[None])[0, 1]
    if not upward:
        raise JobFileError("covers no ground; list its corners in order round its edge")
    outline = range(len(corners))
    return vertices, triangulated(vertices, [outline if upward > 0 else outline[::-1]])
