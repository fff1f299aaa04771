"""The pool from which a runtime's searches borrow their scratch."""

from collections.abc import Callable, Iterator
from typing import Protocol, TypeVar

from .._scheduling.job import Steps
from .frontier import Frontier

STEP_WORK = 7000
"""What a kernel is asked to do in one step. A unit of work is roughly 10 ns."""

CALL_WORK = 200
"""What it costs in Python to set a kernel going."""

KEPT_BYTES = 64 << 20
BLOCKS_FREED_IN_A_STEP = 8


class Resumable(Protocol):
    def step(self, work: int) -> int:
        """Returns the work left over once it is done, else -1."""


Kernel = TypeVar("Kernel", bound=Resumable)


class Allowance:
    """One step's work, shared by kernels that run one after another."""

    __slots__ = ("left",)

    def __init__(self) -> None:
        self.left = STEP_WORK

    def is_spent_by(self, work: int) -> bool:
        """If so, the caller must yield."""
        self.left -= work
        if self.left > 0:
            return False
        self.left = STEP_WORK
        return True

    def run(self, kernel: Kernel) -> Steps[Kernel]:
        while (left := kernel.step(self.left)) < 0:
            self.left = STEP_WORK
            yield None
        if self.is_spent_by(self.left - left + CALL_WORK):
            yield None
        return kernel


def shrinking(shrink: Callable[[int], bool]) -> Iterator[None]:
    """Steps that free a kernel's blocks. `shrink` frees some, and says whether any are left."""
    while shrink(BLOCKS_FREED_IN_A_STEP):
        yield None


class Loan:
    __slots__ = ("_frontier", "_pool")

    def __init__(self, pool: "ScratchPool") -> None:
        self._pool = pool

    def __enter__(self) -> Frontier:
        self._frontier = self._pool.borrow()
        return self._frontier

    def __exit__(self, *exception: object) -> None:
        self._pool.give_back(self._frontier)


class ScratchPool:
    """Has no limit on what is out on loan, so no search ever waits for scratch."""

    def __init__(self) -> None:
        self._spare: list[Frontier] = []
        self.spare_bytes = 0

    @property
    def needs_trimming(self) -> bool:
        return self.spare_bytes > KEPT_BYTES

    def borrow(self) -> Frontier:
        if not self._spare:
            return Frontier()
        frontier = self._spare.pop()
        self.spare_bytes -= frontier.nbytes
        return frontier

    def give_back(self, frontier: Frontier) -> None:
        self._spare.append(frontier)
        self.spare_bytes += frontier.nbytes

    def loan(self) -> "Loan":
        """For a `with` block."""
        return Loan(self)

    def trim(self) -> Steps[None]:
        """Free what is kept beyond `KEPT_BYTES`. All at once, that could take several frames."""
        while self.spare_bytes > KEPT_BYTES:
            frontier = self.borrow()
            if frontier.shrink(BLOCKS_FREED_IN_A_STEP):
                self.give_back(frontier)
            yield None

    def clear(self) -> None:
        self._spare.clear()
        self.spare_bytes = 0
