from collections.abc import Iterable
from typing import final

from ..._geometry.boxes import Box
from ..._geometry.loops import Loops
from .solid import Solid

@final
class Floor(Loops):
    solid: Solid | None
    def __init__(self, solid: Solid, obstacles: Iterable[Box]) -> None: ...
