from typing import final

from .patchwork import Patchwork

@final
class Samples:
    def __init__(self, patchwork: Patchwork) -> None: ...
