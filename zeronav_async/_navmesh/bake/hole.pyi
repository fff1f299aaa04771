from typing import final

from ..mesh import Mesh

@final
class Hole:
    def __init__(self, mesh: Mesh, cell_size: float) -> None: ...
