"""A set of slots that never stalls a frame, as a dict does when it grows."""

from array import array
from collections.abc import Iterable, Iterator


class Slots:
    """It keeps their order, and may grow while it is gone through."""

    __slots__ = ("_marks", "_order")

    def __init__(self, size: int) -> None:
        self._marks = bytearray(size)
        self._order = array("i")

    def add(self, slot: int) -> bool:
        """Returns whether it is new."""
        if self._marks[slot]:
            return False
        self._marks[slot] = True
        self._order.append(slot)
        return True

    def update(self, slots: Iterable[int]) -> None:
        for slot in slots:
            self.add(slot)

    def __contains__(self, slot: int) -> bool:
        return bool(self._marks[slot])

    def __iter__(self) -> Iterator[int]:
        return iter(self._order)

    def __len__(self) -> int:
        return len(self._order)
