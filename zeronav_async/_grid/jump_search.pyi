from typing import final

from .best_first import BestFirst

@final
class JumpSearch(BestFirst): ...
