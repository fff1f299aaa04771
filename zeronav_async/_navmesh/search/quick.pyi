from typing_extensions import disjoint_base

from ..._search.batching import Searches
from ..._search.hops import Hops
from ..._search.query import Finding
from ..config import Lattice
from .hubs import Hubs
from .patchwork import Patchwork
from .reader import Costs
from .route import Route

@disjoint_base
class QuickSearches(Searches):
    work_without_table: int
    def __init__(
        self, patchwork: Patchwork, hops: Hops | None, costs: Costs, lattice: Lattice
    ) -> None: ...
    @property
    def route(self) -> Route: ...
    @property
    def progress(self) -> float: ...
    @property
    def expanded(self) -> int: ...
    def finding(self) -> Finding | None: ...
    def use_table(self, hubs: Hubs) -> None: ...
