from collections.abc import Sequence
from typing import final

from .._search.best_first import BestFirst
from .implicit_graph import ImplicitGraph

@final
class CallbackSearch(BestFirst):
    def begin(self, graph: ImplicitGraph, start: Sequence[float], max_nodes: int) -> None: ...
