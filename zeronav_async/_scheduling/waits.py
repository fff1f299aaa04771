"""One job waiting for another, and lending it its place in the queue meanwhile."""

from typing import Any

from .heap import Entry, Heap
from .job import Job
from .queue import JobQueue


class Wait(Entry[Job[Any]]):
    """It lasts from `yield blocker` until the job's next step, or its end.

    It is itself the job's entry among the blocker's loans, which are woken when that ends.
    """

    __slots__ = ("_queue", "blocker", "earlier", "later")

    def __init__(self, queue: JobQueue, job: Job[Any], blocker: Job[Any]) -> None:
        super().__init__(job._place, job)
        self._queue = queue
        self.blocker = blocker
        self.earlier: Wait | None = None
        self.later: Wait | None = None
        if blocker._done:
            return
        queue.suspend(job)
        if blocker._loans is None:
            blocker._loans = Loans()
        blocker._loans.join(self)
        self._pass_on_loans()

    def end(self) -> None:
        loans = self.blocker._loans  # None once the blocker has ended.
        if loans is not None and self.slot >= 0:
            loans.leave(self)
            self._pass_on_loans()

    def _call(self, _: object) -> object:
        if self.value._wait is self:
            self._queue.resume(self.value)
        return Wait

    def _pass_on_loans(self) -> None:
        """Give each job down the chain the best of its own place and those lent to it."""
        job = self.blocker
        while job._loans is not None:
            place = job._own_place
            if job._loans.entries:
                rank, arrival = job._loans.entries[0].key
                place = min(place, (int(rank), arrival))
            if place == job._place:
                return
            self._queue.move(job, place)
            wait = job._wait
            if wait is None or wait.blocker._loans is None:
                return
            wait.blocker._loans.move(wait, place)
            job = wait.blocker


class Loans(Heap[Job[Any]]):
    """The waits for one job: in a heap by their places, and linked in the order they began."""

    __slots__ = ("_first", "_last")

    def __init__(self) -> None:
        super().__init__()
        self._first: Wait | None = None
        self._last: Wait | None = None

    def __len__(self) -> int:
        return len(self.entries)

    def join(self, wait: Wait) -> None:
        self.push(wait)
        if self._last is None:
            self._first = wait
        else:
            wait.earlier, self._last.later = self._last, wait
        self._last = wait

    def leave(self, wait: Wait) -> None:
        self.remove(wait)
        self._unlink(wait)

    def pop(self) -> Wait:
        """The next to wake, once the job has ended. The heap then only keeps count."""
        wait = self._first
        assert wait is not None
        self.entries.pop()
        self._unlink(wait)
        return wait

    def _unlink(self, wait: Wait) -> None:
        earlier, later = wait.earlier, wait.later
        wait.earlier = wait.later = None
        if earlier is None:
            self._first = later
        else:
            earlier.later = later
        if later is None:
            self._last = earlier
        else:
            later.earlier = earlier


def cycle_through(job: Job[Any], blocker: Job[Any]) -> list[str]:
    """The quoted names round the cycle that this wait would close, if it would close one."""
    if job._loans is None and blocker is not job:
        return []  # Nobody waits for it, which spares the walk along a long chain.
    chain = [job, blocker]
    while (wait := chain[-1]._wait) is not None:
        chain.append(wait.blocker)
    return [repr(member._name) for member in chain] if chain[-1] is job else []
