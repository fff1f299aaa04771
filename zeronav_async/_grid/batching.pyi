from collections.abc import Callable
from typing import final

from .._search.batching import BatchSearch
from .._search.results import Nodes
from .query import GridQuery

@final
class GridBatchSearch(BatchSearch):
    def __init__(
        self, query: GridQuery, report: Callable[[int, int, int], None], nodes: Nodes
    ) -> None: ...
