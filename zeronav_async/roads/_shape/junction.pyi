from typing import final

from ..._geometry.phased_kernel import PhasedKernel
from .._rules import Rules
from .._settings import Style
from .._table import SlotTable
from .centreline import Centreline
from .mesh import RoadMesh
from .trims import JunctionTrims, NodePlane

@final
class Junction(RoadMesh):
    @property
    def is_paved(self) -> bool: ...
    @property
    def turn_count(self) -> int: ...
    def open_mouths(
        self,
        trims: JunctionTrims,
        node_plane: NodePlane,
        arms: list[tuple[int, Centreline, Style, float]],
    ) -> None: ...
    def edges_changed_from(self, former: Junction | None) -> list[int]: ...
    def turns_out_of(self, edge: int, direction: int, index: int) -> range: ...
    def state_past(self, rules: SlotTable[Rules], number: int, state: int) -> int: ...
    def ends(self) -> list[tuple[int, bool]]: ...
    def turn(self, number: int) -> tuple[int, int, int, int, float]: ...

@final
class JunctionBuilder(PhasedKernel):
    def __init__(
        self, junction: Junction, trims: JunctionTrims, centrelines: list[Centreline]
    ) -> None: ...
