from typing import final

import numpy as np
from numpy.typing import NDArray

from ..._geometry.boxes import Bounds
from ..._geometry.loops import Loops
from ..._geometry.points import Points

@final
class Excerpt: ...

@final
class Excerpting(Loops):
    def __init__(
        self, excerpt: Excerpt, bounds: Bounds, vertices: Points, triangles: NDArray[np.int32]
    ) -> None: ...
