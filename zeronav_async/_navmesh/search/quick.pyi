from typing_extensions import disjoint_base

from ..._search.batching import Searches
from ..._search.hops import Hops
from ..config import Lattice
from .hubs import Hubs
from .patchwork import Patchwork
from .reader import Costs, Reach
from .route import Route

@disjoint_base
class QuickSearches(Searches):
    work_without_table: int
    def __init__(
        self, patchwork: Patchwork, hops: Hops | None, costs: Costs, lattice: Lattice, snap: Reach
    ) -> None: ...
    @property
    def route(self) -> Route: ...
    @property
    def progress(self) -> float: ...
    def use_table(self, hubs: Hubs) -> None: ...
