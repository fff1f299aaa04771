from typing import final

from .cell_search import CellSearch

@final
class AStar(CellSearch):
    def go_backwards(self) -> None: ...
