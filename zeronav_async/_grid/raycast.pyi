from collections.abc import Sequence
from typing import final

from .._geometry.points import Points
from .._world.zone_costs import ZoneCosts
from .grid_filter import GridFilter

@final
class GridRaycast:
    def __init__(
        self,
        grid_filter: GridFilter,
        zone_costs: ZoneCosts | None,
        may_graze: bool,
        berth: float = ...,
    ) -> None: ...
    @property
    def cost(self) -> float: ...
    @property
    def is_done(self) -> bool: ...
    def begin(self, a: Sequence[float], b: Sequence[float], max_cost: float) -> None: ...
    def step(self, work: int) -> int: ...
    def follow(self, points: Points, last: int, segment: int, work: int) -> int: ...
