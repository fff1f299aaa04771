from typing import final

from ..._geometry.loops import Loops
from ..._search.query import Finding
from ..._search.results import PathReason
from ..config import Key
from .windows import WindowSearch

@final
class Route(Loops):
    def __init__(self, search: WindowSearch, height_error: float) -> None: ...
    def finding(self, reason: PathReason | None) -> Finding: ...
    @property
    def sectors(self) -> set[Key]: ...
