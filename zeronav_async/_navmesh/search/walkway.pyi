from typing import final

from ..._search.walkway import Walkway
from .tiles import Tiles

@final
class MeshWalkway(Walkway):
    def __init__(self, sector_size: float, headroom: float) -> None: ...
    @property
    def tiles(self) -> Tiles | None: ...
    def stand_on(self, tiles: Tiles) -> None: ...
