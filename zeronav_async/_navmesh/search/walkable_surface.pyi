from typing import final

from ..._search.walkable_surface import WalkableSurface
from ..config import Lattice
from .surface_tiles import SurfaceTiles

@final
class MeshSurface(WalkableSurface):
    def __init__(self, lattice: Lattice) -> None: ...
    @property
    def tiles(self) -> SurfaceTiles | None: ...
    def stand_on(self, tiles: SurfaceTiles) -> None: ...
