from typing import final

from ..._geometry.loops import Loops
from .._ground.heightfield import Ground
from .ribbon import Ribbon

@final
class Grading(Loops):
    def __init__(self, ribbon: Ribbon, ground: Ground) -> None: ...
    @property
    def is_too_short(self) -> bool: ...
