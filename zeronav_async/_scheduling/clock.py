"""The runtime's own time, and the timers that run on it."""

import itertools
import math
import time
from collections.abc import Callable


class Timer:
    __slots__ = ("callback", "due", "slot")

    def __init__(self, due: tuple[float, int], callback: Callable[[], object]) -> None:
        self.due = due  # The time, then the order of setting.
        self.callback = callback
        self.slot = -1


class Timers:
    """A binary heap from which any timer can be taken at once.

    With heapq, cancelled timers would pile up and have to be cleared inside some frame.
    """

    def __init__(self) -> None:
        self._heap: list[Timer] = []
        self._order = itertools.count()
        self.next_due = math.inf

    def add(self, when: float, callback: Callable[[], object]) -> Timer:
        timer = Timer((when, next(self._order)), callback)
        self._heap.append(timer)
        self._settle(timer, len(self._heap) - 1)
        return timer

    def remove(self, timer: Timer) -> None:
        if timer.slot < 0:
            return
        last = self._heap.pop()
        if last is not timer:
            self._settle(last, timer.slot)
        timer.slot = -1
        self.next_due = self._heap[0].due[0] if self._heap else math.inf

    def fire_next(self) -> None:
        timer = self._heap[0]
        self.remove(timer)
        timer.callback()

    def _settle(self, timer: Timer, slot: int) -> None:
        heap = self._heap
        while slot and timer.due < heap[parent := (slot - 1) // 2].due:
            self._put(heap[parent], slot)
            slot = parent
        while (child := 2 * slot + 1) < len(heap):
            if child + 1 < len(heap) and heap[child + 1].due < heap[child].due:
                child += 1
            if timer.due <= heap[child].due:
                break
            self._put(heap[child], slot)
            slot = child
        self._put(timer, slot)
        self.next_due = heap[0].due[0]

    def _put(self, timer: Timer, slot: int) -> None:
        self._heap[slot] = timer
        timer.slot = slot


class Clock:
    """`time` moves only in ticks: by the `dt` given, else by what a real clock measured."""

    def __init__(self) -> None:
        self.time = 0.0
        self.last_given_dt = 0.0
        self._source: Callable[[], float] = time.perf_counter
        self._last_reading: float | None = None
        self._measuring = False

    def advance(self, dt: float | None) -> None:
        reading = self._source()
        self._measuring = dt is None
        if dt is not None:
            self.time += dt
            self.last_given_dt = dt
        elif self._last_reading is not None:
            self.time += reading - self._last_reading
        self._last_reading = reading

    def now(self) -> float:
        """`time`, plus the real time that the next tick is going to add.

        Timers start from here, or a pause before they were set would count against them.
        """
        if self._measuring and self._last_reading is not None:
            return self.time + self._source() - self._last_reading
        return self.time

    def follow(self, source: Callable[[], float] | None = None) -> None:
        """Go on from `now()` by another real clock, such as an event loop's."""
        ahead = self.now() - self.time
        self._source = source or time.perf_counter
        if self._last_reading is not None:
            self._last_reading = self._source() - ahead

    def resume(self) -> None:
        """Before measured ticks: leave out the time since a tick that was given its `dt`."""
        self.follow(self._source)
