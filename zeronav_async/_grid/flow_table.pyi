from typing import final

import numpy as np
from numpy.typing import NDArray

from .._geometry.points import Points
from .._search.open_list import OpenList
from .._search.query import Places
from .cells import Cells

@final
class FlowTable:
    def __init__(self, open_list: OpenList, cells: Cells) -> None: ...
    @property
    def open_list(self) -> OpenList: ...
    def costs(self, spots: Places) -> NDArray[np.float64]: ...
    def directions(self, spots: Places) -> Points: ...
