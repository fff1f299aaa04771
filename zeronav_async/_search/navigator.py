"""One graph in one runtime: the interface through which paths search it and follow its edits."""

import abc
from collections.abc import Callable, Sequence
from typing import Any, Generic, NamedTuple, Protocol

from .._errors import ArgumentTypeError
from .._geometry.boxes import Bounds
from .._geometry.points import Spot, Vec3
from .._scheduling.job import Steps
from .._world.change import Change
from .._world.handle import Handle, applies_to
from .._world.links import Link
from .._world.pricer import Pricer
from .._world.profile import AgentProfile
from .._world.tariff import Tariff
from .._world.world import World
from .attachments import Attachments
from .batching import Searches
from .frontier import Frontier
from .hops import Hops
from .options import Options
from .query import Anchor, Finding, Place, Query
from .rules import Ground, Rules
from .scratch import Allowance, ScratchPool
from .walkway import Walkway

MAX_KEPT_HOPS = 8


class Setting(NamedTuple):
    world: World
    pool: ScratchPool
    scope: int
    """The number by which the world knows the graph."""


class Foothold(Protocol):
    """An agent's hold on the sector under it, where ground comes and goes."""

    pinned_size: float
    """The side of the sector if it is pinned, else 0."""

    def release(self) -> None: ...


class Navigator(abc.ABC, Generic[Ground]):
    knows_its_nodes = True
    """Whether `random_point` can answer."""
    cut_by = "cell"
    """The `BlockCause` when the graph itself stops a path."""

    def __init__(self, setting: Setting) -> None:
        self.world, self.pool, self.scope = setting
        self.attachments = Attachments(self.world, self.scope)
        self.version = 0
        self.opened_in = 0
        """The last version in which some way may have appeared or become cheaper."""
        self.observer: Callable[[Sequence[Bounds], bool], None] | None = None
        self._kept_hops: dict[object, tuple[dict[str, float], Hops]] = {}
        self.world.listeners[self] = None

    # What each kind of graph supplies

    @abc.abstractmethod
    def pin(self, tariff: Tariff, profile: AgentProfile) -> Ground:
        """The graph's own state as it is now, safe from later edits."""

    @abc.abstractmethod
    def search(self, query: Query, rules: Rules[Ground]) -> Steps[Finding]: ...

    @abc.abstractmethod
    def anchor(self, end: Spot, radius: float) -> Steps[Anchor | None]:
        """The node that a link's end reaches, whatever zones lie there."""

    @abc.abstractmethod
    def nearest(
        self, point: Spot, max_distance: float, rules: Rules[Ground]
    ) -> Steps[Anchor | None]:
        """The nearest node at which the walker may stand."""

    @abc.abstractmethod
    def can_walk_straight(self, a: Place, b: Place, rules: Rules[Ground]) -> Steps[bool]: ...

    @abc.abstractmethod
    def random_point(self, seed: int, rules: Rules[Ground]) -> Vec3 | None: ...

    def first_obstructed(
        self, finding: Finding, origin: Sequence[float], first: int, last: int, rules: Rules[Ground]
    ) -> Steps[int | None]:
        """The first point up to `last` that the graph itself no longer lets one reach.

        The walk starts at `origin`, which lies between the points `first` and `first + 1`.
        """
        yield from ()
        return None

    def searches(
        self, options: Options, count: int, *, for_workers: bool
    ) -> Steps[Callable[[Frontier], Searches] | None]:
        """What makes kernels for `count` searches with plain options, if the graph has any.

        Those `for_workers` run side by side, so they may read nothing that anybody else writes.
        """
        yield from ()
        return None

    def close(self) -> None:
        """Let go of whatever it keeps for later searches."""

    def numbering(self) -> Callable[[Any], int] | None:
        """Numbers the nodes that one set of links reaches, where they are not numbers already."""
        return None

    def walkway(self, rules: Rules[Ground], old: Walkway | None) -> Walkway:
        """The graph itself as moving agents test it. `old` is brought up to date and returned."""
        raise ArgumentTypeError(
            "graph must be a grid or a navmesh for an agent; along other paths, use a follower"
        )

    def foothold(
        self, x: float, z: float, on_baked: Callable[[], None] | None, old: Foothold | None
    ) -> Foothold | None:
        """None where there is nothing to keep or to wait for, and `old` if that still serves.

        `on_baked` is called as a handler is, whenever the ground there has come or changed.
        """
        return None

    @property
    def revision(self) -> int:
        """It changes whenever a walkway may be out of date."""
        return self.version

    def margin(self, profile: AgentProfile) -> float:
        """How far from a path an edit of the graph itself can cut it."""
        return 0.0

    def culprit(self, a: Sequence[float], b: Sequence[float]) -> Handle | None:
        """The handle to blame, if there is one, where the graph itself stops a path."""
        return None

    # What they share

    def rules_now(self, options: Options) -> Rules[Ground]:
        """Without links, and with no condition asked."""
        tariff = self.world.tariff(self.scope, options.profile)
        pricer = None
        if tariff.has_zones or options.exclude:
            pricer = Pricer(self.world.census.index, tariff.prices, options.exclude)
        forbids = tariff.forbids or bool(options.exclude)
        ground = self.pin(tariff, options.profile)
        return Rules(self.version, options.profile, tariff, pricer, forbids, ground, [])

    def has_conditions(self, options: Options) -> bool:
        """Whether a search would have to ask some blocker or link about the profile."""
        attachments, tariff = self.attachments, self.world.tariff(self.scope, options.profile)
        return (
            bool(attachments.conditional)
            or any(link.condition is not None for link in attachments.outdated)
            or any(tally.conditional for tally in tariff.tallies)
        )

    def full_rules(self, options: Options, *, with_links: bool = True) -> Steps[Rules[Ground]]:
        attachments = self.attachments
        version = self.version
        if with_links and attachments.outdated:
            yield from attachments.refresh(self.anchor)
        rules = self.rules_now(options)
        rules.version = version
        links = []
        if with_links:
            rules.attachments = attachments.listed()
            links = list(attachments.conditional.values())
        blockers = [tally.conditional.copy() for tally in rules.tariff.tallies if tally.conditional]
        if links or blockers:
            yield from rules.ask_conditions(blockers, links)
        return rules

    def hops(self, rules: Rules[Ground]) -> Steps[Hops | None]:
        """Searches with the same rules share them."""
        if not rules.attachments:
            return None
        key = (rules.profile._costs_key, rules.refused_links)
        multipliers, hops = self._kept_hops.get(key, (None, None))
        if (
            hops is None
            or hops.attachments is not rules.attachments
            or multipliers != rules.tariff.multipliers
        ):
            hops = Hops(
                rules.attachments, rules.tariff.multipliers, rules.refused_links, self.numbering()
            )
            if len(self._kept_hops) >= MAX_KEPT_HOPS:
                del self._kept_hops[next(iter(self._kept_hops))]
            self._kept_hops[key] = (rules.tariff.multipliers, hops)
        yield from Allowance().run(hops)
        return hops if hops.count else None

    def is_attached(self, link: Link) -> Steps[bool]:
        return (yield from self.attachments.attach(link, link._values, self.anchor)) is not None

    def world_changed(self, change: Change) -> None:
        if applies_to(self.scope, change.scopes):
            if change.link is not None:
                self.link_changed(change.link)
            self.changed(change.places, change.opens)

    def link_changed(self, link: Link) -> None:
        self.attachments.link_changed(link)
        self._kept_hops.clear()  # They hold the link as it was, and with it the graphs it named.

    def changed(self, places: Sequence[Bounds], opens: bool) -> None:
        self.version += 1
        if opens:
            self.opened_in = self.version
        if self.observer is not None:
            self.observer(places, opens)
