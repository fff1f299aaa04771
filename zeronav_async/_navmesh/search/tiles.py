"""The sectors that moving agents have met. Unlike a query, they wait for none and pin none."""

from ..._world.tariff import Tariff
from ..bake.pipeline import Baked
from ..config import Key
from ..mesh import Mesh
from ..sectors import SectorStore
from .patchwork import Patchwork


class Tiles:
    """Zones are not cut in: a walkway tests them apart, so a moving one costs nothing here."""

    def __init__(self, store: SectorStore, tariff: Tariff) -> None:
        self._store, self._tariff = store, tariff
        self.patchwork = Patchwork(None, store.lattice.seam_tolerance, False)
        self._indices: dict[Key, int] = {}
        self._seen: list[Baked | None] = []

    def index_of(self, key: Key) -> int:
        index = self._indices.get(key)
        if index is None:
            self._seen.append(baked := self._baked(key))
            baked = baked or Baked(Mesh())
            rates = [self._tariff.multiplier(material) for material in baked.materials]
            index = self._indices[key] = self.patchwork.add(key, baked.mesh, baked.mesh, rates)
            self.patchwork.join(index)
        return index

    def is_current(self, tariff: Tariff) -> bool:
        return tariff.multipliers == self._tariff.multipliers and all(
            self._baked(key) is baked for key, baked in zip(self._indices, self._seen, strict=True)
        )

    def _baked(self, key: Key) -> Baked | None:
        sector = self._store.sectors.get(key)
        return None if sector is None else sector.baked
