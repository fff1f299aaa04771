"""How a request stands once nothing more can happen to it."""

import math
from collections import Counter

import attrs

from ..._search.results import PathResult
from .._worlds.world import Spot


@attrs.frozen
class Ending:
    """`result` is the last one, with the path's own status. `start` and `goal` are its search's."""

    result: PathResult
    start: Spot
    goal: Spot
    stale: bool
    links: tuple[str, ...]
    event_counts: Counter[str]
    obstacle: str | None
    """What blocked the path last, in words."""

    @property
    def has_way(self) -> bool:
        """Whole, partial or blocked."""
        return self.result.cost < math.inf
