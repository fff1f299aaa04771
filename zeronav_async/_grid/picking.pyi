from collections.abc import Sequence
from typing import final

from .._world.zone_costs import ZoneCosts
from .grid_filter import GridFilter
from .layer import CostLayer
from .reachability import Reachability

@final
class NearestCells:
    def __init__(self, layer: CostLayer, reachability: Reachability | None) -> None: ...
    def begin(self, point: Sequence[float], max_distance: float) -> None: ...
    def step(self, work: int) -> int: ...
    @property
    def cell(self) -> tuple[int, int, int] | None: ...

@final
class CellsWithin:
    def __init__(self, layer: CostLayer) -> None: ...

def random_cell(
    grid_filter: GridFilter, zone_costs: ZoneCosts | None, seed: int
) -> tuple[int, int, int] | None: ...
