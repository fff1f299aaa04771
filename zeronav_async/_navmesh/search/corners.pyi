from typing import final

from .patchwork import Patchwork

@final
class Corner:
    def __init__(self, patchwork: Patchwork) -> None: ...
