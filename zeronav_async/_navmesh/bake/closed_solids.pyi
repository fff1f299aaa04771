from typing import final

import numpy as np
from numpy.typing import NDArray

from ..._geometry.boxes import Bounds
from ..._geometry.phased_kernel import PhasedKernel
from ..._geometry.points import Points

@final
class SolidFinder(PhasedKernel):
    def __init__(
        self, vertices: Points, triangles: NDArray[np.int32], window: Bounds | None = None
    ) -> None: ...
    @property
    def solids(self) -> NDArray[np.float64] | None: ...
