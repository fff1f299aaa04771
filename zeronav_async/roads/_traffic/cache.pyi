from typing import final

from .._rules import Rules
from .._shape.mesh import RoadMesh
from .._table import SlotTable

@final
class LaneGraphCache:
    def __new__(
        cls, meshes: SlotTable[RoadMesh], rules: SlotTable[Rules], extra_states: int
    ) -> LaneGraphCache: ...
    @property
    def rules(self) -> SlotTable[Rules]: ...
    @property
    def meshes(self) -> SlotTable[RoadMesh]: ...
