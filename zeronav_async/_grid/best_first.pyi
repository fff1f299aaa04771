from typing_extensions import disjoint_base

from .._search.frontier import Frontier
from .cells import Cells

@disjoint_base
class BestFirst:
    def __init__(
        self,
        cells: Cells,
        frontier: Frontier,
        start: tuple[int, int, int],
        goal: tuple[int, int, int],
    ) -> None: ...
    @property
    def expanded(self) -> int: ...
    @property
    def found(self) -> bool: ...
    @property
    def cost(self) -> float: ...
    @property
    def progress(self) -> float: ...
    def step(self, work: int) -> bool: ...
