from collections.abc import Sequence
from typing import TypeAlias, final

from ..._search.best_first import BestFirst
from .atlas import Atlas

_End: TypeAlias = tuple[list[tuple[int, int, float]], Sequence[float] | None]

CHANGE_PENALTY: float

@final
class LaneSearch(BestFirst):
    def begin(
        self,
        atlas: Atlas,
        lane_rows: int,
        by_time: bool,
        rate: float,
        start: _End,
        goal: _End,
    ) -> None: ...
    def end_nearest(self) -> bool: ...
