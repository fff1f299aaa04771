from typing import final

from ..._geometry.loops import Loops
from ..mesh import Mesh

@final
class Merging(Loops):
    def __init__(self, mesh: Mesh, flatness: float) -> None: ...
