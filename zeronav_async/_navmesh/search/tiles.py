"""The sectors that moving agents have met. Unlike a query, they wait for none and pin none."""

from ..._world.tariff import Tariff
from ..bake.pipeline import Baked
from ..config import Key
from ..mesh import Mesh
from ..store import SectorStore
from .patchwork import Patchwork


class Tiles:
    """Zones are not cut in: a walkway tests them apart, so a moving one costs nothing here."""

    def __init__(self, store: SectorStore, tariff: Tariff) -> None:
        self._store, self._tariff = store, tariff
        self.patchwork = Patchwork(None, store.lattice.seam_tolerance, False)
        self._met: dict[Key, tuple[int, Baked | None]] = {}

    def index_of(self, key: Key) -> int:
        if key not in self._met:
            baked = self._store.baked_at(key)
            ground = baked or Baked(Mesh())
            rates = [self._tariff.multiplier(material) for material in ground.materials]
            index = self.patchwork.add(key, ground.mesh, ground.mesh, rates)
            self.patchwork.join(index, [])
            self._met[key] = (index, baked)
        return self._met[key][0]

    def is_current(self, tariff: Tariff) -> bool:
        return tariff.multipliers == self._tariff.multipliers and all(
            self._store.baked_at(key) is baked for key, (_, baked) in self._met.items()
        )
