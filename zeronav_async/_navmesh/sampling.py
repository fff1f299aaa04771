"""Random points on a navmesh, evenly by area: anywhere, or within a walk of a point."""

import bisect
import itertools
import random
from collections.abc import Iterator

import numpy as np

from .._errors import NotReady
from .._geometry.points import Spot, Vec3
from .._scheduling.job import Steps
from .._search.query import SnapFailure
from .mesh import PolyMesh
from .search.disc_sampler import DiscSampler
from .search.searching import snap_end
from .search.sector_loader import SectorLoader
from .sectors import SectorNotReadyError
from .store import SectorStore


class AreaSampler:
    """It serves one `version` of a store. It ignores zones, and all geometry must be built."""

    def __init__(self, store: SectorStore) -> None:
        for rect in store.provider.rects_in() if store.provider else ():
            for key in itertools.filterfalse(store.is_resident, rect.sectors()):
                raise SectorNotReadyError(key)
        meshes = store.meshes()
        if not meshes and store.is_streamed:
            raise NotReady("no sector has been built; use `mesh.build(box)` or a prebuild volume")
        self.version = store.version
        self._meshes = [mesh for mesh in meshes if mesh.polygons]
        self._summed_areas = list(itertools.accumulate(mesh.area for mesh in self._meshes))

    def points(self, count: int, seed: int) -> Iterator[Spot]:
        """Yield none at all if there is no ground."""
        rng, areas = random.Random(seed), self._summed_areas
        for _ in range(count if areas else 0):
            yield _point_on(self._meshes[bisect.bisect(areas, rng.random() * areas[-1])], rng)


def point_near(loader: SectorLoader, near: Spot, radius: float, seed: int) -> Steps[Vec3 | None]:
    start = yield from snap_end(loader, near)
    if isinstance(start, SnapFailure):
        return None
    sampler = DiscSampler(loader.query_mesh, start, near, radius)
    while (yield from loader.budget.run(sampler)).is_waiting:
        yield from loader.supply()
    point = sampler.point(seed)
    return point and Vec3(*point)


def _point_on(mesh: PolyMesh, rng: random.Random) -> Spot:
    corners = mesh.triangles()
    u, v = corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]
    areas = np.cumsum(u[:, 2] * v[:, 0] - u[:, 0] * v[:, 2])
    index = areas.searchsorted(rng.random() * areas[-1])
    along, across = rng.random(), rng.random()
    if along + across > 1:
        along, across = 1 - along, 1 - across
    x, y, z = (corners[index, 0] + along * u[index] + across * v[index]).tolist()
    return (x, y, z)
