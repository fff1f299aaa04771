from typing_extensions import disjoint_base

@disjoint_base
class Loops:
    def step(self, work: int) -> int: ...
