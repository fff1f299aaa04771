from collections.abc import Sequence

from .._geometry.points import Spot
from .._world.zone_costs import ZoneCosts

def own_blockers(
    zone_costs: ZoneCosts | None, node: Sequence[float], point: Spot, reach: float
) -> list[int]: ...
