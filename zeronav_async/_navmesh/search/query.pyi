from typing import Any, Final, final

from typing_extensions import disjoint_base

from ..._geometry.points import Points, Spot
from ..._search.batching import BatchSearch
from ..._search.link_edges import LinkEdges
from ..._search.options import Options
from ..._search.query import SearchResult
from ..._search.results import LinkCrossing, PathReason
from ..._search.snapshot import QuerySnapshot
from ..config import Key
from ..store import SectorStore
from .flood import Flood
from .path_table import PathTable
from .places import FacePoint
from .query_mesh import MeshKernel, QueryMesh

@final
class MeshQuery(MeshKernel):
    work_without_table: int
    needs_path: bool
    def __init__(self, query_mesh: QueryMesh, store: SectorStore) -> None: ...
    def prepare(self, snapshot: QuerySnapshot[Any], link_edges: LinkEdges | None) -> None: ...
    def use_table(self, table: PathTable | None) -> None: ...
    def limit(self, max_cost: float, max_expanded: float, partial: bool) -> None: ...
    def locate(self, spot: Spot) -> FacePoint | None: ...
    def begin(
        self, start: FacePoint, goals: list[FacePoint], spot: Spot, is_first: bool
    ) -> None: ...
    def begin_among(self, start: FacePoint) -> None: ...
    def add_target(self, spot: Spot, goals: list[FacePoint], within: float) -> None: ...
    def depart(self) -> None: ...
    goals: Final[list[FacePoint]]
    floor_rate: Final[float]
    def stop(self, reason: PathReason) -> None: ...
    def search_result(self) -> SearchResult: ...
    def baked_crossing(self, link_edge: int, points: Points, far: int) -> LinkCrossing: ...
    flood: Final[Flood]
    is_flood_stuck: bool
    is_flood_waiting: Final[bool]
    is_start_shut_in: Final[bool]
    expanded: Final[int]
    progress: Final[float]
    tiles_met: Final[int]
    sectors: Final[list[Key]]

@disjoint_base
class MeshBatchSearch(BatchSearch):
    def __init__(self, query: MeshQuery, options: Options) -> None: ...
    def own_crossing(self, link_edge: int, points: Points, far: int) -> LinkCrossing: ...
    query: Final[MeshQuery]
