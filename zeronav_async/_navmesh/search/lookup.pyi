from typing import final

from .hubs import Hubs
from .patchwork import Patchwork

@final
class Lookup:
    def __init__(self, hubs: Hubs, patchwork: Patchwork) -> None: ...
