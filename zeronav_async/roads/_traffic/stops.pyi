from typing import final

@final
class Stops:
    def __call__(self, place: tuple[int, int, float], /) -> int: ...
