from collections.abc import Iterable
from typing import final

from ..._geometry.phased_kernel import PhasedKernel
from .._heightmap import GroundSampler
from .ribbon import Ribbon

@final
class VerticalAlignment(PhasedKernel):
    def __init__(
        self,
        ribbon: Ribbon,
        ground: GroundSampler,
        lift: float,
        ramps: Iterable[tuple[float, float, float, float]],
    ) -> None: ...
    @property
    def is_too_short(self) -> bool: ...
