"""The public face of a navmesh."""

from collections.abc import Callable, Hashable

import attrs
import numpy as np
from numpy.typing import NDArray

from .. import _checks
from .._errors import ArgumentError, StateError
from .._files import File
from .._geometry.boxes import EVERYWHERE
from .._geometry.points import Point, Points, Spot, Vec3, spot
from .._geometry.prisms import AnyShape, checked_shape
from .._scheduling.arguments import group_key
from .._scheduling.guarded import Guarded
from .._scheduling.job import Job, Priority
from .._scheduling.signals import Signal
from .._search.graph import Graph
from .._search.navigator import NavigatorContext
from .._world.profile import AgentProfile
from .._world.world import World
from .baked_links import LinkMaker
from .config import NavMeshConfig
from .cover.points import CoverPoint
from .cover.query import find_cover
from .exporting import conforming_triangles
from .fixed import Origin
from .footprints import bounds_of
from .navigator import MeshNavigator
from .pins import NavMeshBuildTask
from .saving import save
from .sectors import SectorChange, SectorState, SectorTotals
from .store import SectorStore


@attrs.frozen
class NavMeshStatistics:
    """`sectors_baked` and `sectors_evicted` count from the start. The rest is as things are now."""

    sectors_resident: int
    sectors_baked: int
    sectors_evicted: int
    sectors_pending: int
    sectors_failed: int
    sectors_pinned: int
    polygons: int
    area: float


class NavMesh(Graph, Guarded):
    """Convex polygons in square sectors. Made by `Runtime.add_navmesh`, for that runtime."""

    _has_ranges = False
    _instead = "use `mesh.save(file)` and `nav.load_navmesh(file)`"

    def __init__(self, world: World, make_store: Callable[[int], SectorStore]) -> None:
        """`make_store` is given the scope by which handles name this graph."""
        self._world, self._guard = world, world.guard
        self._store = make_store(id(self))
        self._store.link_maker = LinkMaker(world, self, self._store.lattice)

    @property
    def config(self) -> NavMeshConfig:
        return self._store.lattice.config

    @property
    def sector_changed(self) -> Signal[SectorChange]:
        """Fires each time a sector enters another state."""
        return self._store.sector_changed.signal

    def build(
        self,
        box: AnyShape | None = None,
        *,
        priority: Priority | str = "normal",
        group: Hashable = None,
    ) -> Job[int]:
        """A job for the sectors under the box, or under all added geometry. It gives their number.

        Only those that are missing or out of date are baked. On a mesh that is never baked, it is
        for the sectors that obstacles are still to be carved out of.
        """
        store = self._store
        store.require_alive()
        priority, group = _checks.choice(priority, Priority, "priority"), group_key(group)
        bounds = EVERYWHERE if box is None else bounds_of(checked_shape(box, "box"))
        if store.provider is None:
            rects = store.outdated_in(bounds)
        elif box is None:
            rects = store.provider.rects_in()
        else:
            rects = [store.lattice.checked_rect(bounds, "box")]
        for rect in rects:
            store.lattice.check_size(rect, "a geometry")
        build = NavMeshBuildTask(store, rects, priority, group)
        job = store.scheduler.submit_task(build, "navmesh build", priority, group)
        build.fill()
        return job

    def invalidate(self, box: AnyShape | None = None) -> None:
        """Bake the sectors under the box again, or all of them, asking the source anew."""
        self._store.require_alive()
        bounds = EVERYWHERE if box is None else bounds_of(checked_shape(box, "box"))
        if self._store.provider is not None:
            self._store.invalidate(bounds, True)

    def sector_state(self, point: Point) -> SectorState:
        x, _, z = spot(point, "point")
        sector = self._store.sectors.get(self._store.lattice.key_at(x, z))
        return SectorState.ABSENT if sector is None else sector.state

    def find_cover(self, near: Point, threat: Point, radius: float) -> list[CoverPoint]:
        """Points beside walls, within `radius` of `near`, that are hidden from the threat.

        The nearest comes first. A threat that stands on the floor looks both from there and from
        1.5 m above; any other is the eye itself. Raises `NotReady` over sectors not yet built.
        """
        return find_cover(self._store, near, threat, radius)

    def triangles(self) -> tuple[Points, NDArray[np.int32]]:
        """The surface of the sectors that are there, anticlockwise from above. It blocks.

        It is one conforming mesh: triangles that meet along an edge share both its vertices.
        """
        store = self._store
        corners = conforming_triangles(store.meshes(), store.lattice.seam_tolerance).reshape(-1, 3)
        vertices, indices = np.unique(corners + 0.0, axis=0, return_inverse=True)
        return vertices, indices.reshape(-1, 3).astype(np.int32)

    def save(self, file: File) -> None:
        """Write it for `Runtime.load_navmesh`, with its materials, generated links and cover.

        It blocks, and first bakes what is missing or out of date under the added geometry. The
        obstacles of now become part of the mesh. A file is replaced whole or not at all.
        """
        save(self._store, file)

    def statistics(self) -> NavMeshStatistics:
        store = self._store
        totals = SectorTotals() if store.is_removed else store.totals
        return NavMeshStatistics(
            sectors_resident=store.resident,
            sectors_baked=store.baked,
            sectors_evicted=store.evicted,
            sectors_pending=totals.pending,
            sectors_failed=totals.failed,
            sectors_pinned=totals.pinned,
            polygons=totals.polygons,
            area=totals.area,
        )

    def remove(self) -> None:
        """Free its sectors and stop baking them. Paths on it are blocked, and searches fail."""
        if not self._store.is_removed:
            self._store.remove()

    def __repr__(self) -> str:
        return f"<NavMesh {self.config.name!r} with {self._store.resident} sectors>"

    @property
    def _agent_radius(self) -> float | None:
        radius = self.config.agent_radius
        return radius if radius or self._store.origin is Origin.BAKE else None

    def _check_profile(self, profile: AgentProfile) -> None:
        self._store.require_alive()
        radius = self.config.agent_radius
        if self._store.origin is not Origin.POLYGONS and (profile.radius or 0) > radius + 1e-9:
            raise ArgumentError(
                f"profile.radius is {profile.radius:g}, but the navmesh {self.config.name!r} is "
                f"for an agent_radius of {radius:g}; add a navmesh for the wider agent"
            )

    def _position_of(self, place: Spot) -> Vec3:
        x, y, z = place
        if y is None:
            baked = self._store.current(self._store.lattice.key_at(x, z))
            found = baked and baked.mesh.nearest(place, *self._store.lattice.snap)
            y = found[2][1] if found else 0.0
        return Vec3(x, y, z)

    def _identity_of(self, place: Spot, profile: AgentProfile) -> Hashable:
        size = self._store.lattice.cell_size
        return tuple(None if part is None else round(part / size, 0) for part in place)

    def _check_world(self, world: World, name: str) -> None:
        if world is not self._world:
            raise ArgumentError(f"{name} is a navmesh of another runtime; add one to this runtime")
        if self._store.is_removed:
            raise StateError(f"{name} is a navmesh that was removed; add another")

    def _navigator(self, setting: NavigatorContext) -> MeshNavigator:
        return MeshNavigator(setting, self._store)


def store_of(mesh: NavMesh) -> SectorStore:
    return mesh._store
