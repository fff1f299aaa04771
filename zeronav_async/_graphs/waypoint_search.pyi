from typing import final

import numpy as np
from numpy.typing import NDArray

from .._geometry.points import Points, Spot
from .._search.best_first import BestFirst
from .._search.landmarks import LandmarkGuide, LandmarkTable
from .._search.link_edges import LinkEdges
from .._search.open_list import OpenList
from .._world.zone_costs import ZoneCosts

@final
class Adjacency:
    def feed(self, table: LandmarkTable, first: int, work: int) -> int: ...
    def __init__(
        self,
        positions: Points,
        first_edges: NDArray[np.int64],
        targets: NDArray[np.uint32],
        costs: NDArray[np.float64],
        order: list[int],
    ) -> None: ...

@final
class NearestNode:
    def __init__(
        self, adjacency: Adjacency, zone_costs: ZoneCosts | None, spot: Spot, reach: float
    ) -> None: ...
    def keep_to(self, components: NDArray[np.int64], component: int) -> None: ...
    @property
    def node(self) -> int: ...
    def step(self, work: int) -> int: ...

@final
class WaypointSearch(BestFirst):
    guide: LandmarkGuide | None
    def begin(self, adjacency: Adjacency, start: int, is_flat: bool, rate: float) -> None: ...

def read_flow(
    adjacency: Adjacency, open_list: OpenList, nodes: NDArray[np.int64], gives_directions: bool
) -> NDArray[np.float64]: ...

@final
class NearestNodes:
    def __init__(self, adjacency: Adjacency, points: Points, reach: float) -> None: ...
    @property
    def nodes(self) -> list[int | None]: ...
    def step(self, work: int) -> int: ...

def label_components(nodes: int, edges: NDArray[np.int64]) -> NDArray[np.int64]: ...
def feed_links(link_edges: LinkEdges, table: LandmarkTable, first: int, stop: int) -> None: ...
