from typing import final

from ..._geometry.points import Spot
from .places import FacePoint, Point
from .query_mesh import MeshKernel, QueryMesh

@final
class DiscSampler(MeshKernel):
    def __init__(
        self, query_mesh: QueryMesh, start: FacePoint, center: Spot, radius: float
    ) -> None: ...
    def point(self, seed: int) -> Point | None: ...
