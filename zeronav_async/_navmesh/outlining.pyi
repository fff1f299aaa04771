from collections.abc import Sequence
from typing import final

import numpy as np
from numpy.typing import NDArray

from .carving import Carver
from .mesh import PolyMesh

def rectangle(low: Sequence[float], high: Sequence[float]) -> PolyMesh: ...

@final
class Outliner(Carver):
    def keep_inside(
        self, edges: NDArray[np.float64], rings: NDArray[np.intc], outlines: int
    ) -> None: ...
    def erode(self, radius: float) -> None: ...
