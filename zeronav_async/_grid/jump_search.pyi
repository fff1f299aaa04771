from typing import final

from .cell_search import CellSearch
from .seams import Seams, Zones

@final
class JumpSearch(CellSearch):
    def stop_at(self, seams: Seams, zones: Zones) -> None: ...
