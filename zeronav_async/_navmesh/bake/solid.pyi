from typing import final

from ..._geometry.loops import Loops
from .stock import Stock

@final
class Solid(Loops):
    def __init__(self, stock: Stock) -> None: ...
