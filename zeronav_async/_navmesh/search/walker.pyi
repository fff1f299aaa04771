from collections.abc import Sequence
from typing import final

from .explorer import Explorer
from .patchwork import Patchwork
from .places import Place

@final
class Walker(Explorer):
    def __init__(self, patchwork: Patchwork) -> None: ...
    def begin(self, place: Place, target: Sequence[float]) -> None: ...
    @property
    def has_arrived(self) -> bool: ...
    @property
    def reached(self) -> Place: ...
