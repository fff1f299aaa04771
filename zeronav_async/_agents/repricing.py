"""Has agents search again when the ground ahead of them has become much more expensive."""

from collections.abc import Mapping, Sequence

from .._geometry.boxes import EVERYWHERE, Bounds
from .._scheduling.job import Job, Priority, Steps
from .._scheduling.round_robin import UPKEEP
from .._scheduling.scheduler import Scheduler
from .controller import AgentController
from .placement import Placement

PERIOD = 0.2
"""Edits are gathered for so many seconds."""
MAX_BOXES = 32
AGENTS_IN_A_STEP = 128
MUCH_OF_THE_COST = 0.2
MUCH_IN_SECONDS = 3.0
"""A rise is much if it is that part of a path's cost, or what so many seconds' walk costs."""


class Repricing:
    progress = 0.0

    def __init__(
        self, scheduler: Scheduler, placement: Placement, controllers: Mapping[int, AgentController]
    ) -> None:
        self._scheduler, self._placement, self._controllers = scheduler, placement, controllers
        self._boxes: list[Bounds] = []
        self._is_due = False

    def note(self, boxes: Sequence[Bounds]) -> None:
        if self._controllers:
            self._boxes += boxes
            self._boxes = self._boxes if len(self._boxes) <= MAX_BOXES else [EVERYWHERE]
            self._wait()

    def steps(self) -> Steps[None]:
        boxes, self._boxes = self._boxes, []
        for first in range(0, len(self._controllers), AGENTS_IN_A_STEP):
            for index in self._placement.passing_through(boxes, first, first + AGENTS_IN_A_STEP):
                if index in self._controllers:
                    yield from self._check(self._controllers[index])
                    yield None
            yield None

    def ended(self, job: Job[None]) -> None:
        self._is_due = False
        if self._boxes:
            self._wait()

    def _wait(self) -> None:
        if not (self._is_due or self._scheduler.closed):
            self._scheduler.call_later(PERIOD, self._start)
            self._is_due = True

    def _start(self) -> None:
        self._scheduler.submit_task(self, "path costs", Priority.NORMAL, UPKEEP, past_limits=True)

    def _check(self, controller: AgentController) -> Steps[None]:
        """A rise behind the agent counts too. That costs one needless search at most."""
        leg, watch, navigator = (
            controller.leg,
            controller.tracker.watch,
            controller.ground.navigator,
        )
        if leg is None or watch is None or not (found := leg.found).length:
            return
        try:
            snapshot = yield from navigator.full_snapshot(watch.options, with_links=False)
            multipliers = snapshot.cost_summary.multipliers
            cost = sum(taken.attachment.cost(multipliers) for taken in found.crossings.values())
            for first, last in found.walks():
                cost += yield from navigator.cost_along(found.points[first : last + 1], snapshot)
        except Exception:  # The agent's own search will meet the cause, and report it.
            cost = found.cost * 2
        seconds = MUCH_IN_SECONDS * controller.tuning.speed / found.length
        is_dear = found.cost * (1 + min(MUCH_OF_THE_COST, seconds)) < cost < float("inf")
        if is_dear and controller.leg is not None and controller.leg.found is found:
            controller.guarded(controller.search_again)
