from typing import final

from .._search.walkway import Walkway
from .footing import Footing

@final
class GridWalkway(Walkway):
    def stand_on(self, footing: Footing) -> None: ...
