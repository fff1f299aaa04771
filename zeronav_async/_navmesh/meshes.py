"""All the navmeshes and prebuild volumes of one runtime."""

from collections.abc import Hashable, Iterable, Mapping
from typing import Any

import numpy as np

from .. import _checks
from .._errors import ArgumentError, UnknownNameError
from .._scheduling.scheduler import Scheduler
from .._world.world import World
from .bakery import Bakery
from .config import Lattice, NavMeshConfig
from .given import given_store
from .graph import NavMesh
from .pieces import Scenery
from .prebuild import PrebuildVolume
from .retrying import RetryPolicy
from .scenery import Geometry, Obstacle
from .store import SectorStore
from .supply import Source, Supply


class Meshes:
    def __init__(self, scheduler: Scheduler, world: World) -> None:
        self._scheduler = scheduler
        self._world = world
        self.scenery = Scenery(scheduler, world)
        self._bakery = Bakery(scheduler, scheduler.workers) if scheduler.workers else None
        self._baked: list[NavMesh] = []
        self._volumes_for_all: list[PrebuildVolume] = []

    def add_geometry(
        self, graphs: object, owner: object, vertices: Any, triangles: Any, **fields: Any
    ) -> Geometry:
        if triangles is None and (surfaces := _surfaces_in(vertices)):
            vertices, triangles = _joined(surfaces)
        return Geometry(self.scenery, graphs, owner, vertices, triangles, **fields)

    def add_obstacle(self, *arguments: Any, **fields: Any) -> Obstacle:
        return Obstacle(self.scenery, *arguments, **fields)

    def add_baked(self, config: object, source: Source | None, max_sectors: object) -> NavMesh:
        self._scheduler.require_open()
        lattice = Lattice(
            NavMeshConfig() if config is None else _checks.instance(config, NavMeshConfig, "config")
        )
        limit = (
            None if max_sectors is None else _checks.integer(max_sectors, "max_sectors", least=1)
        )
        if source is not None:
            _checks.function(source, "source")
        mesh = NavMesh(self._world, self._forget)
        supply = Supply(lattice, self.scenery, source, id(mesh))
        if supply.is_async and self._scheduler.settings.budget_steps:
            raise ArgumentError("source cannot be async with budget_steps, since runs must repeat")
        mesh._store = SectorStore(self._scheduler, lattice, supply, limit, self._bakery)
        volumes = [volume for volume in self._volumes_for_all if not volume._removed]
        for volume in volumes:
            lattice.checked_area(volume._bounds(), "a prebuild volume")
        self._volumes_for_all = volumes
        self._baked.append(mesh)
        self.scenery.listeners[mesh._scenery_changed] = None
        for volume in volumes:
            volume._stores.append(mesh._store)
            volume._apply(None)
        return mesh

    def add_given(self, vertices: object, polygons: object) -> NavMesh:
        self._scheduler.require_open()
        mesh = NavMesh(self._world, self._forget)
        mesh._store = given_store(self._scheduler, vertices, polygons)
        return mesh

    def add_volume(
        self, navmesh: object, group: Hashable, owner: object, retry: object, **fields: Any
    ) -> PrebuildVolume:
        stores = [mesh._store for mesh in self._chosen(navmesh)]
        volume = PrebuildVolume(
            self._scheduler,
            self._world,
            stores,
            group,
            owner,
            retry=RetryPolicy() if retry is None else retry,
            **fields,
        )
        if navmesh is None:
            self._volumes_for_all = [
                *(other for other in self._volumes_for_all if not other._removed),
                volume,
            ]
        return volume

    def _chosen(self, navmesh: object) -> list[NavMesh]:
        if navmesh is None:
            return self._baked
        if isinstance(navmesh, str):
            named = [mesh for mesh in self._baked if mesh.config.name == navmesh]
            if not named:
                names = ", ".join(repr(mesh.config.name) for mesh in self._baked) or "none"
                raise UnknownNameError(
                    f"navmesh is {_checks.shown(navmesh)}, but this runtime has {names}"
                )
            return named
        mesh = _checks.instance(navmesh, NavMesh, "navmesh")
        if mesh not in self._baked:
            raise ArgumentError("navmesh must be one that this runtime bakes, and not removed")
        return [mesh]

    def _forget(self, mesh: NavMesh) -> None:
        if mesh in self._baked:
            self._baked.remove(mesh)
            del self.scenery.listeners[mesh._scenery_changed]
            for handle in list(self._world.handles.values()):
                if isinstance(handle, PrebuildVolume) and mesh._store in handle._stores:
                    handle._stores.remove(mesh._store)
                    if handle._stores or handle in self._volumes_for_all:
                        handle._apply(None)
                    else:
                        handle.remove()  # It can never be ready, so nobody must wait for that.


def _is_surface(value: object) -> bool:
    """By its arrays, since this folder cannot import the roads'."""
    return hasattr(value, "vertices") and hasattr(value, "triangles")


def _surfaces_in(value: object) -> list[Any]:
    if _is_surface(value):
        return [value]
    if not isinstance(value, Iterable) or isinstance(value, np.ndarray):
        return []
    items = _checks.listed(value.values() if isinstance(value, Mapping) else value, "vertices")
    return items if all(map(_is_surface, items)) else []


def _joined(surfaces: list[Any]) -> tuple[Any, Any]:
    if len(surfaces) == 1:
        return surfaces[0].vertices, surfaces[0].triangles
    firsts = np.cumsum([0, *(len(surface.vertices) for surface in surfaces[:-1])])
    return (
        np.concatenate([surface.vertices for surface in surfaces]),
        np.concatenate(
            [one.triangles + first for one, first in zip(surfaces, firsts, strict=True)]
        ),
    )
