from typing import final

from .cell_search import CellSearch
from .footing import Footing

@final
class AStar(CellSearch):
    def begin_field(self, footing: Footing) -> None: ...
    def add_goal(self, goal: tuple[int, int, int]) -> None: ...
    def go_backwards(self) -> None: ...
