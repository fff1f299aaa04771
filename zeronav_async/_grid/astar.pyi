from typing_extensions import disjoint_base

from .._search.open_list import OpenList
from .layer import CostLayer

@disjoint_base
class AStar:
    def __init__(self, layer: CostLayer, open_list: OpenList) -> None: ...
    @property
    def expanded(self) -> int: ...
