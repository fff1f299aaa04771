"""What the searches of one profile share, and how it is brought up to date after edits.

An edit only notes where it was. The next search drops the tiles there, and loads them again if it
needs them. Searches that are under way keep the query mesh as it was, and that search takes a copy.
"""

import itertools
import weakref
from collections import deque
from collections.abc import Hashable
from typing import NamedTuple

from ..._geometry.boxes import EVERYWHERE, Bounds, bounds_round
from ..._geometry.prisms import AnyShape
from ..._scheduling.job import Steps
from ..._search.link_edges import LinkEdges
from ..._search.options import Options
from ..._search.snapshot import QuerySnapshot
from ..._world.handle import BoxHandle, serial_of
from ..._world.world import World
from ..config import Key
from ..footprints import bounds_of
from ..store import SectorStore
from .query import MeshQuery
from .query_mesh import QueryMesh
from .sector_loader import (
    TOO_MANY_TO_FREE_AT_ONCE,
    Absence,
    EndsBySector,
    MeshCosts,
    SectorLoader,
    freeing,
    sectors_of_ends,
)

FEW_CACHES, MAX_CACHES = 8, 64
MAX_TILES = 16384
"""More than a few caches are kept only while they hold no more than this in all."""

MAX_EDITS = 1024
MAX_BOXES = 64
MAX_LINKED_SECTORS = 2048
"""Past any of these three, comparing would take more than a step, so every tile is dropped."""


class CacheState(NamedTuple):
    """It tells which world a cache's tiles show."""

    costs: MeshCosts
    exclude: tuple[AnyShape, ...]
    ignored: frozenset[int]
    link_edges: LinkEdges | None
    ends: EndsBySector


class QueryCache:
    def __init__(self, query_mesh: QueryMesh, state: CacheState) -> None:
        self.query_mesh, self.state = query_mesh, state
        self.readers: set[weakref.ref[CacheLoader]] = set()
        self.spare: MeshQuery | None = None
        self.tiles_counted = -1


class CacheLoader(SectorLoader):
    """For as long as it lives, its cache loses no tile."""

    cache: QueryCache
    snapshot: QuerySnapshot[MeshCosts]

    def take_query(self, *, for_worker: bool = False) -> MeshQuery:
        query, self.cache.spare = self.cache.spare, None
        if query is None or for_worker:
            query_mesh = self.query_mesh.copy() if for_worker else self.query_mesh
            query = MeshQuery(query_mesh, self.store)
        query.prepare(self.snapshot, self.link_edges)
        return query


class QueryCaches:
    """One navmesh's caches. The one that was used last comes last."""

    def __init__(self, store: SectorStore, world: World) -> None:
        self._store, self._world = store, world
        self._caches: dict[Hashable, QueryCache] = {}
        self._edited: deque[Bounds] = deque(maxlen=MAX_EDITS)
        self.edits = 0
        store.mesh_outdated.add(self.sector_edited)

    def edited(self, bounds: Bounds) -> None:
        self._edited.append(bounds)
        self.edits += 1

    def sector_edited(self, key: Key) -> None:
        """Its neighbours go too, since queries remember what they saw across its seams."""
        self.edited(self._store.lattice.bounds(key))

    def forget_links(self) -> None:
        """Nothing here may keep alive a link that has gone, or what it names."""
        for cache in self._caches.values():
            cache.state, cache.spare = cache.state._replace(link_edges=None), None

    def ends_of(self, link_edges: LinkEdges) -> Steps[EndsBySector]:
        for cache in self._caches.values():
            if cache.state.link_edges is link_edges:
                return cache.state.ends
        return (yield from sectors_of_ends(self._store, link_edges))

    def loader(
        self, snapshot: QuerySnapshot[MeshCosts], options: Options, state: CacheState
    ) -> CacheLoader:
        refused = frozenset(map(serial_of, snapshot.refused_links))
        key = (state.costs.rules, state.ignored, refused, bool(state.exclude))
        cache = self._caches.pop(key, None) or self._new_cache(state)
        self._caches[key] = cache
        if cache.tiles_counted != cache.query_mesh.count:
            cache.tiles_counted = cache.query_mesh.count
            self._make_room()
        if cache.state != state or state.costs.edits != self.edits:
            if cache.readers:
                self._retire(cache)
                cache = self._caches[key] = QueryCache(cache.query_mesh.copy(), cache.state)
            margin = 1.5 * state.costs.radius + self._store.lattice.height_error + 1e-3
            # A zone on a link also decides whether the tile where that attaches has it.
            margin += max(state.ends.slack, self._store.lattice.link_reach)
            dropped = cache.query_mesh.drop(self._differences(cache.state, state), margin)
            cache.state = state
            if len(dropped) >= TOO_MANY_TO_FREE_AT_ONCE:
                self._store.scheduler.deferred_free.add(freeing(dropped))
        loader = CacheLoader(self._store, snapshot, Absence.RAISE, options, cache.query_mesh)
        loader.cache, loader.link_edges, loader.ends_by_sector = cache, state.link_edges, state.ends
        cache.readers.add(weakref.ref(loader, cache.readers.discard))
        return loader

    def clear(self) -> None:
        while self._caches:
            self._retire(self._caches.popitem()[1])

    def _new_cache(self, state: CacheState) -> QueryCache:
        """It starts as a copy of one that differs only in a few boxes or links, if there is one."""
        for cache in reversed(self._caches.values()):
            if cache.state.costs.rules == state.costs.rules:
                return QueryCache(cache.query_mesh.copy(), cache.state)
        return QueryCache(QueryMesh(self._store.lattice), state)

    def _make_room(self) -> None:
        caches = self._caches
        tiles = sum(cache.query_mesh.count for cache in caches.values())
        while len(caches) > (FEW_CACHES if tiles > MAX_TILES else MAX_CACHES):
            oldest = caches.pop(next(iter(caches)))
            tiles -= oldest.query_mesh.count
            self._retire(oldest)

    def _differences(self, old: CacheState, new: CacheState) -> list[Bounds]:
        count = self.edits - min(old.costs.edits, new.costs.edits)
        boxes = {*old.exclude} ^ {*new.exclude} if old.exclude != new.exclude else set()
        serials, size = old.ignored ^ new.ignored, self._store.lattice.sector_size
        ends = 0 if old.ends is new.ends else len(old.ends) + len(new.ends)
        if count > MAX_EDITS or len(boxes) + len(serials) > MAX_BOXES or ends > MAX_LINKED_SECTORS:
            return [EVERYWHERE]
        edited = list(itertools.islice(reversed(self._edited), count))
        for blocker in map(self._world.handles.get, serials):
            if isinstance(blocker, BoxHandle):  # One that has gone is among the edits.
                boxes.add(blocker.world_box)
        for x, z in old.ends.keys() | new.ends.keys() if ends else ():
            if old.ends.get((x, z)) != new.ends.get((x, z)):
                edited.append(bounds_round(((x + 0.5) * size, 0, (z + 0.5) * size), 0))
        return edited + [bounds_of(box) for box in boxes]

    def _retire(self, cache: QueryCache) -> None:
        if cache.query_mesh.count >= TOO_MANY_TO_FREE_AT_ONCE or cache.readers:
            self._store.scheduler.deferred_free.when_dropped(
                cache, freeing(cache.query_mesh.owners)
            )
