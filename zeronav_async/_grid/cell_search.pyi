from typing_extensions import disjoint_base

from .._search.best_first import BestFirst
from .footing import Footing

@disjoint_base
class CellSearch(BestFirst):
    def begin(
        self,
        footing: Footing,
        start: tuple[int, int, int],
        goal: tuple[int, int, int],
        can_end_there: bool,
        rate: float,
    ) -> None: ...
