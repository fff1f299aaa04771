from typing import final

import numpy as np
from numpy.typing import NDArray

from ..mesh import PolyMesh
from .input import BakeInput

@final
class SectorBake:
    def __init__(self, bake_input: BakeInput) -> None: ...
    def step(self, work: int) -> int: ...
    def output(self) -> tuple[PolyMesh, NDArray[np.float64]]: ...

def finish(bakes: list[SectorBake]) -> None: ...
