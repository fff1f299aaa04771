from typing import final

from .cell_search import CellSearch

@final
class JumpSearch(CellSearch): ...
