from typing import final

from ..._geometry.loops import Loops
from ..mesh import Mesh

@final
class Thinning(Loops):
    def __init__(self, mesh: Mesh, cell_size: float, height_error: float) -> None: ...
