from collections.abc import Sequence
from typing import final

from ..._geometry.points import Spot
from ..._world.zone_costs import ZoneCosts
from .._index import RoadIndex
from .._rules import Rules
from .._shape.mesh import RoadMesh
from .._table import SlotTable

@final
class Locator:
    skips_closed: bool
    def __init__(
        self,
        roads: RoadIndex,
        meshes: SlotTable[RoadMesh],
        rules: SlotTable[Rules],
        allowed: dict[int, int] | None = None,
    ) -> None: ...
    def find(self, spot: Spot, reach: float, heading: Sequence[float] = (0, 0, 0)) -> bool: ...
    def find_lane(self, spot: Spot, reach: float, zone_costs: ZoneCosts | None) -> bool: ...
    @property
    def place(self) -> tuple[int, int, float]: ...
    @property
    def junction(self) -> int: ...
    @property
    def point(self) -> tuple[float, float, float]: ...
    @property
    def gap(self) -> float: ...
    @property
    def is_on_surface(self) -> bool: ...
    def s_and_offset(self) -> tuple[float, float]: ...
    def equal_lanes(self) -> list[tuple[int, int, float]]: ...
