from collections.abc import Sequence
from typing import TypeAlias, final

from ..._search.best_first import BestFirst
from .atlas import Atlas

_Place: TypeAlias = tuple[int, int, float]
_End: TypeAlias = tuple[list[_Place], Sequence[float] | None]

CHANGE_PENALTY: float

@final
class Stops:
    def __call__(self, place: _Place, /) -> int: ...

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
