from typing import final

from .._geometry.loops import Loops
from .mesh import Mesh

@final
class Finishing(Loops):
    def __init__(self, rough: Mesh, scale: float) -> None: ...
    @property
    def mesh(self) -> Mesh: ...
