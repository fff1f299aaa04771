from collections.abc import Callable
from typing import final

from ..._geometry.points import Spot, Vec3
from .._results import Ahead, LanePosition, Nearest
from .lane_graph import LaneGraph

@final
class Steering:
    def __init__(self, lanes: LaneGraph) -> None: ...
    def nearest(
        self, position: object, heading: object, max_distance: object, lanes: object
    ) -> Nearest | None: ...
    def look_ahead(
        self,
        start: object,
        metres: object,
        route: object,
        choose: Callable[[list[str]], str] | None,
    ) -> Ahead: ...
    def place(self, value: object, name: str) -> LanePosition | Spot: ...
    def point_at(self, place: LanePosition) -> Vec3 | None: ...
