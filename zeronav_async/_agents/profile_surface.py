"""One graph as agents find it, kept up with the world.

Most profiles differ only in what conditions say of them, so they share a `SharedSurface`. Each has
its own live view of the zones, which a zone's move or a door's closing leaves as it is.
"""

import math
from collections.abc import Hashable
from typing import Any

from .._errors import logger
from .._geometry.points import Spot, Vec3
from .._scheduling.blocking import run_inline
from .._search.live_surface import LiveSurface
from .._search.navigator import Navigator
from .._search.options import Options
from .._search.snapshot import ConditionCache
from .._search.surface_queries import line_of_sight_without_zones
from .._world.handle import Handle, applies_to, scopes_of, serial_of, values_of

SPARE_ANSWERS = 64

EXIT_REACH = 2.0
"""An agent steps out of a new wall by so many metres more than its own width."""


class SharedSurface(LiveSurface):
    """It serves the profiles that fit in the same places, and to which the same is forbidden."""

    def __init__(self, key: Hashable, navigator: Navigator[Any], options: Options) -> None:
        super().__init__(navigator, options)
        self.key, self.users = key, 0


class ProfileSurface:
    def __init__(self, key: Hashable, shared: SharedSurface, options: Options) -> None:
        self.key, self.shared, self.options = key, shared, options
        self.navigator = shared.navigator
        self.conditions = ConditionCache(options.profile)
        self.users = 0
        self.zones = shared.new_zones(options)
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

    def nearest_exit(self, at: Spot, radius: float) -> Vec3 | None:
        """Find where an agent steps to when a door, a wall or an obstacle is put on top of it.

        That is the nearest allowed point. Out of a zone, it is one with no wall in between.
        """
        navigator = self.navigator
        snapshot = run_inline(navigator.full_snapshot(self.options, with_links=False))
        self.shared.refresh()
        surface = self.shared.surface
        has_ground = line_of_sight_without_zones(surface, at, at)
        reach, (x, y, z) = EXIT_REACH + 2 * radius, at
        found: list[tuple[float, Vec3]] = []
        # The very nearest may lie behind a wall, so it looks to each side too.
        for east, south in (0, 0), (1, 0), (-1, 0), (0, 1), (0, -1):
            probe = (x + east * reach / 2, y, z + south * reach / 2)
            anchor = run_inline(navigator.nearest(probe, reach, snapshot))
            if anchor is None:
                continue
            point = Vec3(*anchor.position)
            metres = math.dist(point.xz, (x, z))
            if metres <= reach and (
                not has_ground or line_of_sight_without_zones(surface, at, point[:])
            ):
                found.append((metres, point))
                if not (east or south):
                    break
        return min(found)[1] if found else None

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
