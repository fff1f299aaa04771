from collections.abc import Sequence
from typing import final

import numpy as np
from numpy.typing import NDArray

from ..._geometry.phased_kernel import PhasedKernel
from ..._geometry.points import Points
from .._heightmap import GroundSampler

@final
class Centreline(PhasedKernel):
    key: bytes
    layer: int
    def __init__(
        self,
        ends: Sequence[Sequence[float]],
        inner: Points,
        beyond: Sequence[Sequence[float] | None],
        banks: NDArray[np.float64],
        half: float,
        is_even: bool,
        ground: GroundSampler,
    ) -> None: ...
    @property
    def length(self) -> float: ...
    def point(self, station: float) -> tuple[float, float, float, float]: ...
    def outward(self, end: int) -> tuple[complex, float, float]: ...
    def knot_stations(self) -> list[float]: ...
