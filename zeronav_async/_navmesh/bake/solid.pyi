from typing import final

import numpy as np
from numpy.typing import NDArray

from ..._geometry.loops import Loops
from ..._geometry.points import Points

TRIANGLES_IN_A_CHUNK: int

@final
class Solid(Loops):
    def __init__(self, frame: dict[str, float]) -> None: ...
    @property
    def is_empty(self) -> bool: ...
    def begin(
        self,
        vertices: Points,
        triangles: NDArray[np.int32],
        chunk_bounds: NDArray[np.float64],
        material: int,
    ) -> None: ...
