"""The sectors that a walkable surface has met. Unlike a search, it waits for none and pins none.

Zones are not cut in. The surface tests them apart, so a moving one costs nothing here.
"""

from ..._geometry.boxes import bounds_round
from ..._world.cost_summary import CostSummary
from ..bake.pipeline import BakedSector
from ..config import Key
from ..mesh import PolyMesh
from ..sectors import SectorNotReadyError
from ..store import SectorStore
from .query_mesh import QueryMesh, SectorTile
from .sector_loader import TOO_MANY_TO_FREE_AT_ONCE, freeing


class SurfaceTiles:
    def __init__(self, store: SectorStore, cost_summary: CostSummary, *, for_queries: bool) -> None:
        """Ground that has not been baked stops a query with an error, and is a wall to agents."""
        self._store, self._cost_summary, self._for_queries = store, cost_summary, for_queries
        self.query_mesh, self._is_large = QueryMesh(store.lattice), False
        self._swapped: set[Key] = set()
        store.mesh_swapped.add(self._mesh_swapped)

    def has_ground(self, key: Key) -> bool:
        store = self._store
        if store.is_resident(key):
            return True
        if self._for_queries and store.provider is not None:
            size = store.lattice.sector_size
            x, z = (key[0] + 0.5) * size, (key[1] + 0.5) * size
            rects = store.rects_near(x, z, size / 2, 1)
            if any(key[0] in rect.xs and key[1] in rect.zs for rect in rects):
                raise SectorNotReadyError(key)
        return False

    def add(self, key: Key) -> int:
        """Make the tile of a sector that has none, and return its index."""
        baked = (self.has_ground(key) and self._store.current(key)) or BakedSector(PolyMesh())
        rates = [self._cost_summary.multiplier(material) for material in baked.materials]
        index = self.query_mesh.add(key, SectorTile(baked.mesh, baked.mesh, None, rates, False))
        if self.query_mesh.count >= TOO_MANY_TO_FREE_AT_ONCE and not self._is_large:
            steps = freeing(self.query_mesh.owners)
            self._store.scheduler.deferred_free.when_dropped(self, steps, waits_for_ticks=True)
            self._is_large = True
        return index

    def serves(self, cost_summary: CostSummary) -> bool:
        is_few = len(self._swapped) < TOO_MANY_TO_FREE_AT_ONCE and not self._store.is_removed
        return is_few and cost_summary.multipliers == self._cost_summary.multipliers

    def drop_swapped(self) -> bool:
        """Take out the tiles whose sectors have changed, and return whether there were any."""
        size = self._store.lattice.sector_size
        middles = [((x + 0.5) * size, 0, (z + 0.5) * size) for x, z in self._swapped]
        dropped = self.query_mesh.drop([bounds_round(middle, 0) for middle in middles], 0)
        self._swapped.clear()
        return bool(dropped)

    def _mesh_swapped(self, key: Key) -> None:
        if self.query_mesh.index_of(key) is not None:
            self._swapped.add(key)
