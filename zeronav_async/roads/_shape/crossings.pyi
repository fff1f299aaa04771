from typing import final

from ..._geometry.phased_kernel import PhasedKernel
from .._table import SlotTable
from .centreline import Centreline

@final
class CrossingSearch(PhasedKernel):
    def __init__(
        self, centrelines: SlotTable[Centreline], former: SlotTable[Centreline]
    ) -> None: ...
    @property
    def crossing_count(self) -> int: ...
    def crossing(self, number: int) -> tuple[int, float, int, float, float]: ...
