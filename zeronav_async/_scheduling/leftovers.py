"""Memory that nothing needs any more, but which would cost a frame if it were freed at once."""

from collections import deque
from collections.abc import Iterator
from typing import TYPE_CHECKING

from .job import Job, Priority, Steps
from .rotation import UPKEEP

if TYPE_CHECKING:
    from .scheduler import Scheduler


class Leftovers:
    """As a job's task, it frees them in turn."""

    progress = 0.0

    def __init__(self, scheduler: "Scheduler") -> None:
        self._scheduler = scheduler
        self._has_job = False
        self.waiting: deque[Iterator[None]] = deque()

    def add(self, freeing: Iterator[None]) -> None:
        """Each step of `freeing` frees a part. Finalisers call this, so any thread may."""
        if not self._scheduler.closed:
            self.waiting.append(freeing)
            self._scheduler.bridge.unpark()

    def start_job(self) -> None:
        if not self._has_job:
            self._scheduler.submit_task(self, "freeing", Priority.NORMAL, UPKEEP)
            self._has_job = True

    def free_now(self) -> None:
        """For blocking calls, since a program that makes only those never runs the job."""
        while self.waiting:
            self._free_a_part()

    def steps(self) -> Steps[None]:
        while self.waiting:
            self._free_a_part()
            yield None

    def ended(self, job: Job[None]) -> None:
        self._has_job = False

    def _free_a_part(self) -> None:
        try:
            next(self.waiting[0])
        except StopIteration:
            self.waiting.popleft()
