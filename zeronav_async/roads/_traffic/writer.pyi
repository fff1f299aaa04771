from collections.abc import Sequence
from typing import final

from ..._geometry.points import Points
from ..._search.link_edges import AttachedLink
from ..._search.results import Route
from .._rules import Rules
from .._shape.junction import Junction
from .._shape.mesh import RoadMesh
from .._shape.ribbon import Ribbon
from .._table import SlotTable
from .lane_search import LaneSearch

@final
class RouteMeshes:
    def is_outdated(self, meshes: SlotTable[RoadMesh]) -> bool: ...
    def first_illegal(
        self, meshes: SlotTable[RoadMesh], rules: SlotTable[Rules], first: int, last: int
    ) -> int | None: ...

@final
class RouteWriter:
    def __init__(
        self,
        meshes: SlotTable[RoadMesh],
        search: LaneSearch | None = None,
        origin: Sequence[float] | None = None,
        destination: Sequence[float] | None = None,
    ) -> None: ...
    @property
    def length(self) -> float: ...
    @property
    def lanes(self) -> list[str]: ...
    @property
    def link_edges(self) -> list[tuple[int, AttachedLink, bool]]: ...
    @property
    def basis(self) -> RouteMeshes: ...
    def prepend(
        self,
        ribbon: Ribbon,
        from_lane: int,
        lane: int,
        to_row: float,
        junction: Junction | None,
        turn: int,
    ) -> None: ...
    def marks(self) -> bytes: ...
    def unwritten_route(self, cost: float) -> Route | None: ...
    def finish(self) -> tuple[Points, bytes]: ...
    def written(self) -> Points: ...
    def step(self, work: int) -> int: ...
