"""The pool from which a runtime's searches borrow their scratch."""

from .._scheduling.job import Steps
from .frontier import Frontier

STEP_WORK = 7000
"""What a kernel is asked to do in one step. A unit of work is roughly 10 ns."""

KEPT_BYTES = 64 << 20
BLOCKS_FREED_IN_A_STEP = 8


class ScratchPool:
    """Has no limit on what is out on loan, so no search ever waits for scratch."""

    def __init__(self) -> None:
        self._spare: list[Frontier] = []
        self.spare_bytes = 0

    def borrow(self) -> Frontier:
        if not self._spare:
            return Frontier()
        frontier = self._spare.pop()
        self.spare_bytes -= frontier.nbytes
        return frontier

    def give_back(self, frontier: Frontier) -> None:
        self._spare.append(frontier)
        self.spare_bytes += frontier.nbytes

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
