from typing import final

from ._shape.pavement import Pavement

PATCH_WORK: int
PATCHES_IN_A_CALL: int

@final
class Index:
    def add(self, pavement: Pavement) -> int: ...
    def drop(self, pavement: Pavement) -> int: ...
