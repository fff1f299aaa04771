from typing_extensions import disjoint_base

from .._world.pricer import Pricer

@disjoint_base
class Walkway:
    is_uneven: bool
    def set_zones(self, pricer: Pricer | None) -> None: ...
