from typing import final

from ..._geometry.loops import Loops
from ..._geometry.points import Points
from ..._search.hops import Attachment
from ..config import Key
from .windows import WindowSearch

@final
class Route(Loops):
    def __init__(self, search: WindowSearch, height_error: float) -> None: ...
    @property
    def points(self) -> Points: ...
    @property
    def hops(self) -> list[tuple[int, Attachment, bool]]: ...
    @property
    def sectors(self) -> set[Key]: ...
    @property
    def cost(self) -> float: ...
    @property
    def length(self) -> float: ...
