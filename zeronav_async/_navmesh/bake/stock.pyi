from typing import final

import numpy as np
from numpy.typing import NDArray

from ..._geometry.boxes import Box
from ..._geometry.points import Points

TRIANGLES_IN_A_CHUNK: int

@final
class Stock:
    def __init__(self, frame: dict[str, float]) -> None: ...
    def add_soup(
        self,
        vertices: Points,
        triangles: NDArray[np.int32],
        levels: tuple[NDArray[np.float64], ...],
        material: int,
    ) -> None: ...
    def add_page(self, page: bytes, material: int) -> None: ...
    def add_obstacle(self, box: Box) -> None: ...

@final
class Gathering:
    def __init__(self, stock: Stock) -> None: ...
    @property
    def pages(self) -> list[tuple[bytes, int]]: ...
    def step(self, work: int) -> int: ...
