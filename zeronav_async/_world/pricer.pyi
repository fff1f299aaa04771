from collections.abc import Iterable, Sequence
from typing import Self, final

from .._geometry.boxes import Box
from .zones import ZoneIndex

@final
class Prices:
    def __init__(
        self, multipliers: dict[int, float], conflict: str, avoid_cost: float, scope: int
    ) -> None: ...

@final
class Pricer:
    def __new__(cls, index: ZoneIndex, prices: Prices, excluded: Iterable[Box]) -> Self: ...
    def ignore(self, serial: int) -> None: ...
    def forbidder_between(self, a: Sequence[float], b: Sequence[float]) -> int | None: ...
