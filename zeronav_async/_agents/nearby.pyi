from typing import final

from .bodies import Bodies

@final
class Nearby:
    def __init__(self, bodies: Bodies) -> None: ...
