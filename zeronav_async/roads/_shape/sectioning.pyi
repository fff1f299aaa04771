from typing import final

from ..._geometry.loops import Loops
from .ribbon import Ribbon

@final
class Sectioning(Loops):
    def __init__(self, ribbon: Ribbon) -> None: ...
