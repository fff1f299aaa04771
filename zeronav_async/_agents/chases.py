"""What agents are chasing. Each quarry is read once in a frame, however many are after it."""

from collections import OrderedDict
from typing import Any

import attrs

from .._errors import ArgumentTypeError, logger
from .._geometry.points import Spot
from .._scheduling.work import STEP_WORK
from .agent_pool import AgentPool
from .chasing import ChaseKernel
from .tuning import checked_position

READS_IN_A_STEP = 32


@attrs.define(eq=False)
class Quarry:
    target: Any
    slot: int
    chasers: int = 0
    is_broken: bool = False


def position_to_chase(target: Any) -> Spot:
    if not hasattr(target, "position"):
        raise ArgumentTypeError(
            f"target must have a `position`, which a {type(target).__name__} lacks; "
            "for a point, use `move_to`"
        )
    return checked_position(target.position, "target.position")


class Chases:
    def __init__(self, pool: AgentPool) -> None:
        self.kernel = ChaseKernel(pool)
        self.quarries: dict[int, Quarry] = {}  # The keys are the identities of the targets.
        self._to_read: OrderedDict[Quarry, None] = OrderedDict()  # The kernel reads agents itself.
        self._free_slots: list[int] = []
        self._reads_due, self._is_mending = 0, False

    def quarry_for(self, target: Any, spot: Spot, agent_index: int) -> Quarry:
        """Its caller is one more chaser. The index is -1 unless the target is of the same pool."""
        quarry = self.quarries.get(id(target))
        if quarry is None:
            slot = self._free_slots[-1] if self._free_slots else len(self.quarries)
            self.kernel.set_quarry(slot, spot, agent_index)
            quarry = self.quarries[id(target)] = Quarry(target, slot)
            del self._free_slots[-1:]
            if agent_index < 0:
                self._to_read[quarry] = None
        self.kernel.set_quarry(quarry.slot, spot, agent_index)
        quarry.chasers += 1
        return quarry

    def release(self, quarry: Quarry) -> None:
        quarry.chasers -= 1
        if not quarry.chasers:
            self.kernel.set_quarry(quarry.slot, (0, 0, 0), -1)
            del self.quarries[id(quarry.target)]
            self._to_read.pop(quarry, None)
            self._free_slots.append(quarry.slot)

    def agent_removed(self, agent: object, last_seen: Spot) -> None:
        if (quarry := self.quarries.get(id(agent))) is not None:
            self.kernel.set_quarry(quarry.slot, last_seen, -1)

    def begin(self) -> None:
        self._reads_due, self._is_mending = len(self._to_read), bool(self.quarries)
        if self._is_mending:
            self.kernel.begin()

    def step(self) -> bool:
        """Return whether this frame has more to do."""
        for _ in range(min(self._reads_due, READS_IN_A_STEP)):
            self._reads_due -= 1
            if self._to_read:
                self._to_read.move_to_end(quarry := next(iter(self._to_read)))
                self._read(quarry)
        self._is_mending = self._is_mending and self.kernel.step(STEP_WORK // 4) < 0
        return self._is_mending or self._reads_due > 0

    def _read(self, quarry: Quarry) -> None:
        try:
            spot = position_to_chase(quarry.target)
        except Exception:
            if not quarry.is_broken:
                logger.exception("a target has no position, so agents go to where it last was")
            quarry.is_broken = True
        else:
            quarry.is_broken = False
            if quarry.chasers:  # Reading it may have given orders.
                self.kernel.set_quarry(quarry.slot, spot, -1)
