from typing import final

import numpy as np
from numpy.typing import NDArray

from ..._geometry.points import Points
from ..._geometry.prisms import AnyShape

TRIANGLES_IN_A_CHUNK: int

@final
class BakeInput:
    def __init__(self, config: dict[str, float], margin: int = 1) -> None: ...
    @property
    def config(self) -> dict[str, float]: ...
    @property
    def boxes(self) -> list[AnyShape]: ...
    def add_soup(
        self,
        vertices: Points,
        triangles: NDArray[np.int32],
        levels: tuple[NDArray[np.float64], ...],
        material: int,
        solids: NDArray[np.float64] | None = None,
    ) -> None: ...
    def add_page(self, page: bytes, material: int, solids: bytes) -> None: ...
    def add_obstacle(self, box: AnyShape) -> None: ...

@final
class TriangleGatherer:
    def __init__(self, bake_input: BakeInput) -> None: ...
    @property
    def pages(self) -> list[tuple[bytes, int, bytes]]: ...
    def step(self, work: int) -> int: ...
