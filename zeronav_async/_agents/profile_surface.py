"""One graph as agents find it, kept up with the world.

Most profiles differ only in what conditions say of them, so they share a `SharedSurface`. Each has
its own live view of the zones, which a zone's move or a door's closing leaves as it is.
"""

from collections.abc import Hashable, Sequence
from typing import Any

import attrs

from .._errors import logger
from .._geometry.boxes import EVERYWHERE, Bounds
from .._search.live_surface import LiveSurface
from .._search.navigator import Navigator
from .._search.options import Options
from .._search.snapshot import ConditionCache
from .._world.handle import Handle, applies_to, scopes_of, serial_of, values_of
from .bodies import AgentBody
from .placement import Placement

SPARE_ANSWERS = 64
MAX_COVERED_BOXES = 64


class SharedSurface(LiveSurface):
    """It serves the profiles that fit in the same places, and to which the same is forbidden."""

    def __init__(
        self, key: Hashable, navigator: Navigator[Any], options: Options, placement: Placement
    ) -> None:
        self.key, self.users, self.placement = key, 0, placement
        self.outlooks: dict[int, tuple[float, ...]] = {}
        """What each agent last saw round it before an edit there, by its index."""
        self._covered: list[Bounds] = []
        super().__init__(navigator, options)
        navigator.covered.add(self._note_covered)

    def refresh(self) -> None:
        if self._covered:
            boxes, self._covered = self._covered, []
            self.outlooks.update(self.placement.outlooks(self.surface, boxes))
        super().refresh()

    def _note_covered(self, boxes: Sequence[Bounds]) -> None:
        self._covered += boxes
        if len(self._covered) > MAX_COVERED_BOXES:
            self._covered = [EVERYWHERE]


class ProfileSurface:
    def __init__(
        self, key: Hashable, shared: SharedSurface, options: Options, body: AgentBody
    ) -> None:
        self.key, self.shared, self.options, self.body = key, shared, options, body
        self.navigator = shared.navigator
        self.conditions = ConditionCache(options.profile)
        self.users = 0
        self.zones = shared.new_zones(attrs.evolve(options, profile=body.walking))
        self._answered = self._answers_held = 0
        self._answered_early: dict[int, int] = {}
        self.ask_new_conditions()

    def refresh(self) -> None:
        self.shared.refresh()
        self.ask_new_conditions()

    def ask_new_conditions(self) -> int:
        """Return how many there were."""
        registry = self.navigator.world.zone_registry
        if self._answered == registry.last_question:
            return 0
        if self._answers_held > 2 * len(registry.questions) + SPARE_ANSWERS:
            self.zones.heed_all()  # Most may be those of blockers that are gone.
            self._answered = self._answers_held = 0
            self._answered_early.clear()
        blockers, early = registry.questions_since(self._answered), self._answered_early
        # This comes first, since a condition may give an agent orders.
        before, self._answered, self._answered_early = self._answered, registry.last_question, {}
        try:
            for blocker in reversed(blockers):
                if early.get(serial_of(blocker), 0) != registry.questions.get(blocker, 0):
                    self._ask(blocker)
        except MemoryError:
            self._answered = before
            raise
        return len(blockers)

    def ask_early(self, blocker: Handle) -> None:
        """Ask one condition ahead of the others, if it is new."""
        number = self.navigator.world.zone_registry.questions.get(blocker, 0)
        if number > max(self._answered, self._answered_early.get(serial_of(blocker), 0)):
            self._answered_early[serial_of(blocker)] = number
            self._ask(blocker)

    def _ask(self, blocker: Handle) -> None:
        values, is_stopped = values_of(blocker), True
        if values["condition"] is not None and applies_to(self.navigator.scope, scopes_of(values)):
            try:
                is_stopped = bool(values["condition"](self.options.profile))
            except Exception:
                logger.exception("the condition of %r raised, so it stops agents", blocker)
        if is_stopped:
            self.zones.heed(serial_of(blocker))
        else:
            self.zones.ignore([serial_of(blocker)])
            self._answers_held += 1
