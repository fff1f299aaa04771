from typing import final

from ..._geometry.loops import Loops
from .floor import Floor

@final
class Patches(Loops):
    def __init__(self, floor: Floor) -> None: ...
