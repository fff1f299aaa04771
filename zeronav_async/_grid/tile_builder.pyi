from typing import final

from .._geometry.phased_kernel import PhasedKernel
from .._world.zone_costs import ZoneCosts
from .grid_filter import GridFilter

@final
class TileBuilder(PhasedKernel):
    def __init__(
        self, grid_filter: GridFilter, zone_costs: ZoneCosts | None, max_rate: float, direction: int
    ) -> None: ...
