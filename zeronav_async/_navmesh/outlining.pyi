from collections.abc import Sequence
from typing import final

import numpy as np
from numpy.typing import NDArray

from .carving import Carver
from .mesh import PolyMesh

def rectangle(low: Sequence[float], high: Sequence[float]) -> PolyMesh: ...

@final
class Outliner(Carver):
    def __init__(self, mesh: PolyMesh) -> None: ...
    def add_ring(self, points: NDArray[np.float64]) -> None: ...
    def keep_inside(self, outlines: int, order: NDArray[np.intp]) -> None: ...
    def erode(self, radius: float) -> None: ...
