from typing import final

from ..._geometry.loops import Loops
from .patchwork import Patchwork

@final
class Sightlines(Loops):
    def __init__(self, patchwork: Patchwork, most_bytes: int) -> None: ...
    def shrink(self, blocks: int) -> bool: ...
