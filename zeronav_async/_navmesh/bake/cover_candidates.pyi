from typing import final

import numpy as np
from numpy.typing import NDArray

from ..._geometry.phased_kernel import PhasedKernel
from ..mesh import PolyMesh

@final
class CoverSampler(PhasedKernel):
    def __init__(self, mesh: PolyMesh, spacing: float) -> None: ...
    def candidates(self) -> NDArray[np.float64]: ...
