from typing import final

from .._shape.pavement import Pavement
from .._table import Table

@final
class Atlas:
    def __new__(cls, parts: Table[Pavement]) -> Atlas: ...
    @property
    def parts(self) -> Table[Pavement]: ...
