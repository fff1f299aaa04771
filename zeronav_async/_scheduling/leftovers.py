"""Memory that nothing needs any more, but which would cost a frame if it were freed at once."""

from collections import deque
from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

from .job import Job, Priority, Steps
from .rotation import UPKEEP

if TYPE_CHECKING:
    from .scheduler import Scheduler


class Leftover(NamedTuple):
    freeing: Iterator[None]
    waits_for_ticks: bool


class Leftovers:
    """As a job's task, it frees them in turn.

    Each leaves the queue before it is begun, since freeing runs users' finalisers, and those may
    search or close the runtime.
    """

    progress = 0.0

    def __init__(self, scheduler: "Scheduler") -> None:
        self._scheduler = scheduler
        self._has_job = False
        self.waiting: deque[Leftover] = deque()

    def add(self, freeing: Iterator[None], *, waits_for_ticks: bool = False) -> None:
        """Each step of `freeing` frees a part. Finalisers call this, so any thread may.

        What only ticks make `waits_for_ticks`: it cannot pile up without them.
        """
        if not self._scheduler.closed:
            self.waiting.append(Leftover(freeing, waits_for_ticks))
            self._scheduler.bridge.unpark()

    def start_job(self) -> None:
        if not self._has_job:
            self._scheduler.submit_task(self, "freeing", Priority.NORMAL, UPKEEP)
            self._has_job = True

    def free_now(self) -> None:
        """For blocking calls, since a program that makes only those never runs the job."""
        for _ in range(len(self.waiting)):
            if self.waiting and self.waiting[0].waits_for_ticks:
                self.waiting.rotate(-1)
            elif self.waiting:
                for _ in self.waiting.popleft().freeing:
                    pass

    def steps(self) -> Steps[None]:
        while self.waiting:
            yield from self.waiting.popleft().freeing
            yield None

    def ended(self, job: Job[None]) -> None:
        self._has_job = False
