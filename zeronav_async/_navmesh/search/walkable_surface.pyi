from typing import final

from ..._search.walkable_surface import WalkableSurface
from ..config import Lattice
from .sector_loader import AgentTiles

@final
class MeshSurface(WalkableSurface):
    def __init__(self, lattice: Lattice) -> None: ...
    @property
    def tiles(self) -> AgentTiles | None: ...
    def stand_on(self, tiles: AgentTiles) -> None: ...
