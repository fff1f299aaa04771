from typing import final

from .._geometry.boxes import Bounds
from .._geometry.prisms import AnyShape

BLOCK_LABEL: int
AVOID_LABEL: int

@final
class ZoneIndex:
    def add(self, box: AnyShape, serial: int, label: int, scope: int) -> int: ...
    def move(
        self, slot: int, box: AnyShape, x: float, y: float, z: float
    ) -> tuple[int, Bounds]: ...
    def remove(self, slot: int) -> None: ...
    def bounds(self, slot: int) -> Bounds: ...
    def modifiers_round(self, box: AnyShape) -> int: ...
