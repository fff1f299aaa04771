"""A walkable surface that is kept up with the world."""

from typing import Any

from .._world.zone_costs import CostRules, ZoneCosts
from .navigator import Navigator
from .options import Options


class LiveSurface:
    """It reads the zones as they are, so one that only moves needs no `refresh`."""

    def __init__(
        self, navigator: Navigator[Any], options: Options, *, for_queries: bool = False
    ) -> None:
        self.navigator, self._options, self._for_queries = navigator, options, for_queries
        self.rules = CostRules({}, "max", 1, 0)
        self.zones = self.new_zones()
        snapshot = navigator.snapshot_now(options)
        self.surface = navigator.surface(snapshot, None, for_queries=for_queries)
        self._revision = -1
        self.refresh()

    def new_zones(self, options: Options | None = None) -> ZoneCosts:
        """Return a view of the zones for its own profile, or for one that fits the same places."""
        navigator = self.navigator
        zones = ZoneCosts(navigator.world.zone_registry.index, self.rules, (), is_live=True)
        if (body := navigator.body((options or self._options).profile)) is not None:
            radius, height, slack = body
            # Searches keep one more slack above and below, and must start wherever a slide ends.
            more = slack * self._for_queries
            zones.give_body(radius, height + 3 * more, slack + more)
        return zones

    def is_outdated(self) -> bool:
        return self._revision != self.navigator.revision - self.navigator.moves

    def refresh(self) -> None:
        if self.is_outdated():
            navigator = self.navigator
            revision = navigator.revision - navigator.moves
            snapshot = navigator.snapshot_now(self._options)
            navigator.surface(snapshot, self.surface, for_queries=self._for_queries)
            self.rules.assign(snapshot.cost_summary.cost_rules)
            self.surface.set_zones(self.zones if snapshot.forbids else None)
            self._revision = revision
