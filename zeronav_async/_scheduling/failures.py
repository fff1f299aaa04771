"""Jobs' errors, none of which may pass unseen."""

import weakref
from collections import deque

from .._errors import logger

TIDIED_FOR_EACH = 2


class Failure:
    """A job's error. It is logged if it is dropped before anyone has asked for it."""

    __slots__ = ("__weakref__", "_job_name", "_traceback", "error", "seen")

    def __init__(self, job_name: str, error: BaseException) -> None:
        self._job_name = job_name
        self._traceback = error.__traceback__
        self.error = error
        self.seen = False

    def collect(self) -> BaseException:
        self.seen = True
        # Raising it again and again must not make the traceback grow.
        return self.error.with_traceback(self._traceback)

    def log_if_unseen(self) -> None:
        if not self.seen:
            error = self.collect()
            message = "the job %r failed and nobody asked for its result: %r"
            logger.error(message, self._job_name, error, exc_info=error)

    def __del__(self) -> None:
        self.log_if_unseen()


class Failures:
    """Those that are still held, so that closing the runtime can log them."""

    def __init__(self) -> None:
        self._held: deque[weakref.ref[Failure]] = deque()  # A set would stall as it grew.

    def add(self, job_name: str, error: BaseException) -> Failure:
        for _ in range(min(len(self._held), TIDIED_FOR_EACH)):
            if (older := self._held.popleft()()) is not None and not older.seen:
                self._held.append(weakref.ref(older))
        failure = Failure(job_name, error)
        self._held.append(weakref.ref(failure))
        return failure

    def log_unseen(self) -> None:
        while self._held:
            if (failure := self._held.popleft()()) is not None:
                failure.log_if_unseen()
