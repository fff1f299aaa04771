from typing import final

from .cell_search import CellSearch
from .world_seams import WorldSeams, Zones

@final
class JumpSearch(CellSearch):
    def stop_at(self, seams: WorldSeams, zones: Zones) -> None: ...
