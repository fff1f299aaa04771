from collections.abc import Iterable, Sequence

from typing_extensions import disjoint_base

from .._geometry.phased_kernel import PhasedKernel
from .mesh import PolyMesh

@disjoint_base
class Carver(PhasedKernel):
    def __init__(self, mesh: PolyMesh) -> None: ...
    @property
    def mesh(self) -> PolyMesh: ...
    @property
    def has_cut(self) -> bool: ...
    def add_convex(
        self, corners: Iterable[Sequence[float]], radius: float, low: float, high: float
    ) -> None: ...
