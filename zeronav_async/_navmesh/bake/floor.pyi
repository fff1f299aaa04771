from typing import final

from ..._geometry.loops import Loops
from .solid import Solid

@final
class Floor(Loops):
    def __init__(self, solid: Solid) -> None: ...
