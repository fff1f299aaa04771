from typing import final

from .mesh import PolyMesh

@final
class Stitcher:
    def __init__(self, mesh: PolyMesh, sideways: float, upright: float) -> None: ...
    def stitch(self) -> None: ...
