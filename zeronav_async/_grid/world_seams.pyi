from typing import final

from .._search.hops import Hops
from .._world.pricer import Pricer
from .footing import Footing
from .ground_seams import GroundSeams
from .seams import Seams

@final
class Zones:
    def __init__(self, footing: Footing, pricer: Pricer | None) -> None: ...
    def __len__(self) -> int: ...
    @property
    def are_in_scale(self) -> bool: ...

@final
class WorldSeams(Seams):
    def __init__(self, ground: GroundSeams, zones: Zones, hops: Hops | None) -> None: ...
    def are_for(self, ground: GroundSeams, zones: Zones, hops: Hops | None) -> bool: ...
    def step(self, work: int) -> int: ...
