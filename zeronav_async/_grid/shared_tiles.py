"""The tiles that the cost layers of one grid share, in one runtime."""

from .._scheduling.deferred_free import DeferredFree, shrinking
from .cells import Cells
from .grid_data import Pricing
from .layer import CostLayer, TileCache, TileStamps

MAX_CACHES = 32


class SharedTiles:
    def __init__(self, cells: Cells, deferred_free: DeferredFree) -> None:
        self.stamps = TileStamps(cells)
        self._deferred_free = deferred_free
        self._caches: dict[Pricing | int, TileCache] = {}

    def share_with(
        self, layer: CostLayer, pricing: Pricing | None, body_cells: int, stamp: int
    ) -> None:
        """Without a pricing, the layer shares only the tiles that no zone or material changes."""
        bare_cache = self._cache(body_cells)
        layer.share(None if pricing is None else self._cache(pricing), bare_cache, stamp)

    def clear(self) -> None:
        self._caches.clear()

    def _cache(self, key: Pricing | int) -> TileCache:
        """A number is the cells of a body on bare ground. The longest unused makes room."""
        caches = self._caches
        caches[key] = cache = caches.pop(key, None) or TileCache(self.stamps)
        if len(caches) > MAX_CACHES:
            self._deferred_free.add(shrinking(caches.pop(next(iter(caches))).shrink))
        return cache
