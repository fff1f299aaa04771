from collections.abc import Sequence
from typing import TypeAlias, final

from .patchwork import Patchwork

_Place: TypeAlias = tuple[int, int, tuple[float, float, float]]

OUTCOMES: tuple[str, ...]

@final
class Walker:
    def __init__(self, patchwork: Patchwork) -> None: ...
    @property
    def cost(self) -> float: ...
    @property
    def reached(self) -> _Place: ...
    def begin(self, place: _Place, target: Sequence[float]) -> None: ...
    @property
    def work_left(self) -> int: ...
    def step(self, work: int) -> str: ...
