from typing import Final, final

import numpy as np
from numpy.typing import NDArray
from typing_extensions import disjoint_base

from .._geometry.points import Points
from .best_first import BestFirst
from .query import SearchResult

@disjoint_base
class RangeTable:
    points: Final[Points]
    costs: Final[NDArray[np.float64]]
    rows: Final[NDArray[np.uint32]]
    def step(self, work: int) -> int: ...
    def row_of(self, code: int) -> int | None: ...
    def path_to(self, last: int) -> tuple[SearchResult, list[int]]: ...

@final
class NodeRangeTable(RangeTable):
    def __init__(self, search: BestFirst, point_work: int) -> None: ...
