from typing import final

from ..._geometry.loops import Loops
from .sectioning import Sectioning

@final
class Sweeping(Loops):
    def __init__(self, sectioning: Sectioning) -> None: ...
