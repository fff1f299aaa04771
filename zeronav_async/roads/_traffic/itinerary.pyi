from typing import final

@final
class Itinerary: ...

@final
class LaneFinder:
    def __init__(self, slots: dict[str, int]) -> None: ...
