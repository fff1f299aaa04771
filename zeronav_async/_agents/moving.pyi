from typing import final

from .bodies import Bodies

@final
class Mover:
    def __init__(self, bodies: Bodies) -> None: ...
    def move(self, dt: float) -> None: ...
