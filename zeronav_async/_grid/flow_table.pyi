from typing import final

import numpy as np
from numpy.typing import NDArray

from .._geometry.points import Points
from .._search.frontier import Frontier
from .cells import Cells

@final
class FlowTable:
    def __init__(self, frontier: Frontier, cells: Cells) -> None: ...
    @property
    def frontier(self) -> Frontier: ...
    def costs(self, points: Points) -> NDArray[np.float64]: ...
    def directions(self, points: Points) -> Points: ...
