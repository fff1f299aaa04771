from typing import final

from .._geometry.loops import Loops
from .mesh import Mesh

@final
class Cutting(Loops):
    def __init__(self, mesh: Mesh, shapes: bytes) -> None: ...
    @property
    def mesh(self) -> Mesh: ...
