from typing import final

from .._search.best_first import BestFirst
from .network import Network

@final
class NetworkSearch(BestFirst):
    def begin(
        self, network: Network, start: int, goal: int, can_end_there: bool, rate: float
    ) -> None: ...
