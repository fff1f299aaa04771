"""A navmesh that was made elsewhere: checked, and filed in sectors that are never baked."""

import math
import sys

import numpy as np
from numpy.typing import NDArray

from .. import _checks
from .._errors import ArgumentError
from .._geometry.points import Points
from .bake.pipeline import BakedSector
from .config import NavMeshConfig
from .finishing import MeshFinisher
from .fixed import FixedMesh, Origin, lattice_of
from .importing import rough_sectors
from .soup import checked_vertices

POLYGONS_IN_A_SECTOR = 256
"""Its sectors only keep each query's work local."""


def imported(vertices: object, polygons: object) -> FixedMesh:
    points, corners = _welded(vertices, polygons)
    size = _sector_size(points, len(corners))
    parts = rough_sectors(points, corners, size)
    if not parts:
        raise ArgumentError("polygons have no area as seen from above; Y must be up")
    config = NavMeshConfig(agent_radius=0, sector_size=size, cell_size=size / 256)
    sectors = {}
    for key, rough in parts.items():
        finishing = MeshFinisher(rough, 1)
        finishing.step(sys.maxsize)
        sectors[key] = BakedSector(finishing.mesh)
    return FixedMesh(lattice_of(config, Origin.POLYGONS), Origin.POLYGONS, sectors)


def _welded(vertices: object, polygons: object) -> tuple[Points, list[list[int]]]:
    """Vertices at one point become one. Adding 0 turns -0 into it."""
    points, welded = np.unique(
        checked_vertices(vertices, "vertices") + 0.0, axis=0, return_inverse=True
    )
    corners = [
        _checked_polygon(polygon, index, welded.ravel())
        for index, polygon in enumerate(_checks.listed(polygons, "polygons"))
    ]
    if not corners:
        raise ArgumentError("polygons must hold at least one polygon")
    return points, corners


def _sector_size(points: Points, polygons: int) -> float:
    width = float(np.ptp(points[:, ::2], axis=0).max())
    sectors_across = max(1, polygons / POLYGONS_IN_A_SECTOR) ** 0.5
    return 2.0 ** round(math.log2(min(max(width / sectors_across, 4), 65536)))


def _checked_polygon(polygon: object, index: int, welded: NDArray[np.intp]) -> list[int]:
    name = f"polygons[{index}]"
    corners = [
        _checks.integer(corner, f"each corner of {name}", least=0)
        for corner in _checks.listed(polygon, name)
    ]
    if len(corners) < 3 or max(corners) >= len(welded):
        raise ArgumentError(
            f"{name} must name 3 or more of {len(welded)} vertices, not {_checks.shown(corners)}"
        )
    corners = welded[corners].tolist()
    return [
        corner
        for corner, after in zip(corners, corners[1:] + corners[:1], strict=True)
        if corner != after
    ]
