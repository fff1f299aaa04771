from typing import final

@final
class Frontier:
    @property
    def nbytes(self) -> int: ...
    def shrink(self, blocks: int) -> bool: ...
