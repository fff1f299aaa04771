from typing_extensions import disjoint_base

from .._search.best_first import BestFirst
from .footing import Footing

@disjoint_base
class CellSearch(BestFirst):
    def prepare(self, footing: Footing, rate: float) -> None: ...
    def begin(
        self, start: tuple[int, int, int], goal: tuple[int, int, int], can_end_there: bool
    ) -> None: ...
