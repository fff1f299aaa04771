from typing import final

from .cell_search import CellSearch
from .footing import Footing

def suits(footing: Footing) -> bool: ...

@final
class BucketSearch(CellSearch): ...
