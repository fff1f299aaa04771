from typing import Final, final

from .._geometry.boxes import Bounds
from .._geometry.points import Points
from .._search.open_list import OpenList
from .._search.query import Costs
from .._search.range_table import RangeTable
from .._world.zone_costs import ZoneCosts
from .cells import Cells
from .grid_filter import GridFilter
from .layer import CostLayer
from .query import GridQuery

@final
class Occupancy:
    cells: Final[Cells | None]
    blockers: Final[list[int]]
    opened: Final[list[tuple[float, float, float]]]
    def __init__(
        self, grid_filter: GridFilter, zone_costs: ZoneCosts | None, points: Points, reach: float
    ) -> None: ...
    def step(self, work: int) -> int: ...

def make_own_tiles(layer: CostLayer, bounds: Bounds, work: int) -> int: ...

@final
class GridFlood:
    is_off_grid: Final[bool]
    expanded: Final[int]
    was_too_costly: Final[bool]
    def __init__(self, query: GridQuery, points: Points, is_backwards: bool) -> None: ...
    def step(self, work: int) -> int: ...

@final
class GridRangeTable(RangeTable):
    def __init__(self, flood: GridFlood) -> None: ...

@final
class GridCosts:
    row: Final[int]
    expanded: Final[int]
    def __init__(
        self, query: GridQuery, starts: Points, goals: Points, costs: Costs, width: int
    ) -> None: ...
    def keep_jumps_in(self, open_list: OpenList) -> None: ...
    def step(self, work: int) -> int: ...

@final
class CellIndexer:
    def __init__(self, cells: Cells, axes: int) -> None: ...
    def __call__(self, points: Points) -> list[tuple[int, ...]]: ...
