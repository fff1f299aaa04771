from typing import final

from .._search.best_first import BestFirst
from .explorer import Explorer

@final
class CallbackSearch(BestFirst):
    def begin(self, explorer: Explorer, start: int, goal: int | None, max_nodes: int) -> None: ...
