from typing import TypeAlias, final

from ..._search.frontier import Frontier
from ..._search.hops import Hops
from .patchwork import Patchwork

_Place: TypeAlias = tuple[int, int, tuple[float, float, float]]

OUTCOMES: tuple[str, ...]

@final
class WindowSearch:
    def __init__(
        self,
        patchwork: Patchwork,
        frontier: Frontier,
        hops: Hops | None,
        lowest_rate: float,
        spacing: float,
    ) -> None: ...
    @property
    def expanded(self) -> int: ...
    @property
    def end(self) -> int: ...
    @property
    def found(self) -> bool: ...
    @property
    def was_too_costly(self) -> bool: ...
    @property
    def hit_limit(self) -> bool: ...
    @property
    def progress(self) -> float: ...
    def begin(
        self, start: _Place, goal: _Place, max_cost: float, max_expanded: int, keeps_nearest: bool
    ) -> None: ...
    @property
    def work_left(self) -> int: ...
    def step(self, work: int) -> str: ...
    def shrink(self, blocks: int) -> bool: ...
    def end_at_nearest(self) -> None: ...
