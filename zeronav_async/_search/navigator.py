"""One graph in one runtime: the interface through which paths search it and follow its edits."""

import abc
import random
from collections.abc import Callable, Collection, Hashable, Iterable, Sequence
from typing import Any, Generic, NamedTuple, Protocol

from .._errors import ArgumentTypeError
from .._geometry.boxes import EVERYWHERE, Bounds
from .._geometry.points import Points, Spot, Vec3
from .._scheduling.job import Steps
from .._scheduling.observers import Observers
from .._scheduling.work import CALL_WORK, WorkBudget
from .._world.change import Change
from .._world.cost_summary import CostSummary
from .._world.handle import Handle, applies_to, values_of
from .._world.links import Link
from .._world.profile import AgentProfile, costs_key, walker_key
from .._world.world import World
from .._world.zone_costs import ZoneCosts
from .attachments import AnchorFinder, Attachments
from .batching import BatchSearch
from .link_edges import AttachedLink, LinkEdges
from .open_list import OpenList
from .options import Options
from .query import Anchor, Costs, Goals, Place, Places, Query, SearchResult, places_of
from .results import PathResult
from .scratch import ScratchPool
from .snapshot import NO_QUESTIONS, ConditionCache, Ground, QuerySnapshot, Questions
from .spreading import Flow, Reach
from .walkable_surface import WalkableSurface

MAX_KEPT_SNAPSHOTS = 64
MAX_KEPT_LINK_EDGES = 8


class NavigatorContext(NamedTuple):
    world: World
    pool: ScratchPool
    scope: int
    """The number by which the world knows the graph."""


class SectorHold(Protocol):
    """An agent's hold on the sector under it, where ground comes and goes."""

    pinned_size: float
    """The side of the sector if it is pinned, else 0."""

    def release(self) -> None: ...


class CellLattice(NamedTuple):
    """Where a grid's cells lie: `origin` plus whole multiples of two `(x, z)` vectors."""

    origin: Vec3
    size: float
    axes: tuple[tuple[float, float], tuple[float, float]]
    neighbours: int
    """It is 4, 6 or 8, counted within one layer."""
    cuts_corners: bool
    has_corners: bool
    """Whether a body may stand on the corner that four cells share."""
    widest: float
    """No search plans for a larger radius."""


class Navigator(abc.ABC, Generic[Ground]):
    knows_its_nodes = True
    """Whether `random_point` can answer."""
    keeps_snapshots = False
    """Whether one snapshot can serve many searches."""
    has_surface = False
    """Whether it has ground between its nodes, and so a `surface`."""
    cut_by = "cell"
    """The `BlockCause` when the graph itself stops a path."""

    def __init__(self, setting: NavigatorContext) -> None:
        self.world, self.pool, self.scope = setting
        self.attachments = Attachments(self.world, self.scope)
        self.version = 0
        self.opened_in = 0
        """The last version in which some path may have appeared or become cheaper."""
        self.ground_changed_in = 0
        """The last version that came of an edit to anything but a zone."""
        self.moves = 0
        """It counts the versions in which a zone has only moved."""
        self.observers: Observers[Sequence[Bounds], bool, Change | None] = Observers()
        self.covered: Observers[Sequence[Bounds]] = Observers()
        """They hear where ground may have gone, before any walkable surface shows it."""
        self.repriced: Observers[Sequence[Bounds]] = Observers()
        """They hear where ground may have become more expensive."""
        self._questions, self._questions_of = NO_QUESTIONS, 0
        self._snapshots: dict[Hashable, QuerySnapshot[Ground]] = {}
        self._kept_link_edges: dict[object, tuple[dict[str, float], LinkEdges]] = {}
        self.world.links.observers.add(self._link_edited)
        self.world.observers.add(self.world_changed)

    # What each kind of graph supplies

    @abc.abstractmethod
    def pin(self, cost_summary: CostSummary, profile: AgentProfile) -> Ground:
        """The graph's own state as it is now, safe from later edits."""

    @abc.abstractmethod
    def search(self, query: Query, snapshot: QuerySnapshot[Ground]) -> Steps[SearchResult]: ...

    @abc.abstractmethod
    def anchor(self, end: Spot, radius: float) -> Steps[Anchor | None]:
        """The node that a link's end reaches, whatever zones lie there."""

    @abc.abstractmethod
    def nearest(
        self, point: Spot, max_distance: float, snapshot: QuerySnapshot[Ground]
    ) -> Steps[Anchor | None]:
        """The nearest node at which the walker may stand."""

    @abc.abstractmethod
    def random_point(self, seed: int, snapshot: QuerySnapshot[Ground]) -> Vec3 | None: ...

    def can_walk_straight(self, a: Place, b: Place, snapshot: QuerySnapshot[Ground]) -> Steps[bool]:
        """A graph supplies this unless it `has_surface`."""
        raise NotImplementedError

    def random_points_near(
        self,
        points: Iterable[Spot],
        radius: float,
        rng: random.Random,
        snapshot: QuerySnapshot[Ground],
    ) -> list[Vec3 | None]:
        """A graph supplies this if it `has_surface`."""
        raise NotImplementedError

    def first_obstructed(
        self,
        search_result: SearchResult,
        origin: Sequence[float],
        first: int,
        last: int,
        snapshot: QuerySnapshot[Ground],
    ) -> Steps[int | None]:
        """The first point up to `last` that the graph itself no longer lets one reach.

        The walk starts at `origin`, which lies between the points `first` and `first + 1`.
        """
        yield from ()
        return None

    def find_at_once(
        self, start: Place, goal: Place | Goals, options: Options
    ) -> PathResult | None:
        """Run the kernel of `search` to its end, if it needs nothing made first.

        No edit can come between, so a blocking call is spared the generators that allow for one.
        """
        return None

    def can_reach_at_once(self, start: Place, goal: Place | Goals, options: Options) -> bool | None:
        """As `find_at_once`, for whether there is a path."""
        return None

    def reach(self, query: Query) -> Steps[Reach]:
        """Find all that lies within `max_cost` of the start. A graph with ranges supplies this."""
        raise NotImplementedError

    def flow(self, query: Query) -> Steps[tuple[Flow, int]]:
        """Search backwards from the goals, on a graph with flow fields. Give the version too."""
        raise NotImplementedError

    def fill_costs(
        self, costs: Costs, starts: Places, query: Query, snapshot: QuerySnapshot[Ground]
    ) -> Steps[None]:
        """Fill in a row for each start and a column for each of the query's goals.

        A graph replaces this if one search of its own can seek all the goals.
        """
        return self.fill_costs_by_pairs(costs, starts, query, snapshot)

    def searches(
        self, options: Options, count: int, *, for_workers: bool
    ) -> Steps[Callable[[OpenList], BatchSearch] | None]:
        """Return a maker of kernels for `count` searches, if the graph has any that serve.

        Those `for_workers` run side by side, so they may read nothing that anybody else writes.
        """
        yield from ()
        return None

    def close(self) -> None:
        """Let go of whatever it keeps for later searches."""
        self._snapshots.clear()

    def numbering(self) -> Callable[[Any], int] | None:
        """Return what numbers the nodes that links reach, where they are not numbers already."""
        return None

    def surface(
        self,
        snapshot: QuerySnapshot[Ground],
        old: WalkableSurface | None,
        *,
        for_queries: bool = False,
    ) -> WalkableSurface:
        """Return the graph as moving things test it. `old` is brought up to date and returned."""
        raise ArgumentTypeError(
            "graph must be a grid or a navmesh for an agent; along other paths, use a follower"
        )

    def cost_along(self, points: Points, snapshot: QuerySnapshot[Ground]) -> Steps[float]:
        """Price straight lines between points. A graph supplies this if it `has_surface`."""
        raise NotImplementedError

    @property
    def cell_lattice(self) -> CellLattice | None:
        return None

    @property
    def wall_margin(self) -> float | None:
        """How far its ground lies from the solid walls, if that is known."""
        return 0.0

    @property
    def has_air(self) -> bool:
        """Whether what lies over the ground is air. Among stacked voxels it is rock."""
        return True

    def foothold(
        self, x: float, z: float, on_baked: Callable[[], None] | None, old: SectorHold | None
    ) -> SectorHold | None:
        """Return None where there is nothing to keep or wait for, and `old` if that still serves.

        `on_baked` is called as a handler is, whenever the ground there has come or changed.
        """
        return None

    @property
    def revision(self) -> int:
        """It changes whenever a walkable surface may be out of date."""
        return self.version

    def margin(self, profile: AgentProfile) -> float:
        """How far from a path an edit of the graph itself can cut it."""
        return 0.0

    def body(self, profile: AgentProfile) -> tuple[float, float, float] | None:
        """What `ZoneCosts.give_body` takes, on a graph where zones keep a body off."""
        return None

    def fit(self, profile: AgentProfile) -> Hashable:
        """It is equal for profiles whose bodies fit in the same places of the graph itself."""
        return None

    def culprit(self, a: Sequence[float], b: Sequence[float]) -> Handle | None:
        """The handle to blame, if there is one, where the graph itself stops a path."""
        return None

    # What they share

    def fill_costs_by_pairs(
        self, costs: Costs, starts: Places, query: Query, snapshot: QuerySnapshot[Ground]
    ) -> Steps[None]:
        goals = places_of(query.goal)
        for index in range(costs.size):
            row, column = divmod(index, len(goals))
            pair = Query(starts[row], goals[column], query.options)
            found = yield from self.search(pair, snapshot)
            found.release()
            costs[row, column], query.progress = found.cost, index / costs.size
            yield None

    def zone_costs(self, cost_summary: CostSummary, options: Options) -> ZoneCosts:
        index = self.world.zone_registry.index
        zone_costs = ZoneCosts(index, cost_summary.cost_rules, options.exclude)
        if (body := self.body(options.profile)) is not None:
            zone_costs.give_body(*body)
        return zone_costs

    def snapshot_now(self, options: Options) -> QuerySnapshot[Ground]:
        """It has no links, and no condition has been asked."""
        cost_summary = self.world.cost_summary(self.scope, options.profile)
        zone_costs = None
        if cost_summary.has_zones or options.exclude:
            zone_costs = self.zone_costs(cost_summary, options)
        forbids = cost_summary.forbids or bool(options.exclude)
        ground = self.pin(cost_summary, options.profile)
        return QuerySnapshot(
            self.version, options.profile, cost_summary, zone_costs, forbids, ground, []
        )

    def kept_snapshot(self, options: Options) -> QuerySnapshot[Ground] | None:
        """Return an earlier `search_snapshot` that still holds."""
        return None if options.exclude else self._snapshots.get(walker_key(options.profile))

    def search_snapshot(self, options: Options) -> Steps[QuerySnapshot[Ground]]:
        """Return a `full_snapshot`, and keep it until the next edit if it can serve others."""
        revision, attachments = self.revision, self.attachments
        snapshot = yield from self.full_snapshot(options)
        is_for_all = self.keeps_snapshots and snapshot.answers is None and not options.exclude
        is_current = revision == self.revision and snapshot.attachments is attachments.listed()
        if is_for_all and is_current and not attachments.outdated:
            if len(self._snapshots) >= MAX_KEPT_SNAPSHOTS:
                del self._snapshots[next(iter(self._snapshots))]
            self._snapshots[walker_key(options.profile)] = snapshot
        return snapshot

    def has_conditions(self, options: Options) -> bool:
        """Whether a search would have to ask some blocker or link about the profile."""
        attachments, cost_summary = (
            self.attachments,
            self.world.cost_summary(self.scope, options.profile),
        )
        return (
            bool(attachments.conditional)
            or any(link.condition is not None for link in attachments.outdated)
            or any(counts.conditional for counts in cost_summary.zone_counts)
        )

    def full_snapshot(
        self, options: Options, *, with_links: bool = True
    ) -> Steps[QuerySnapshot[Ground]]:
        attachments = self.attachments
        version = self.version
        if with_links and attachments.outdated:
            yield from attachments.refresh(self.anchor)
        snapshot = self.snapshot_now(options)
        snapshot.version = version
        links = []
        if with_links:
            snapshot.attachments = attachments.listed()
            links = list(attachments.conditional.values())
        if self._questions_of != (edits := self.world.zone_registry.conditions_edited):
            blockers = (counts.conditional for counts in snapshot.cost_summary.zone_counts)
            self._questions, self._questions_of = Questions(blockers), edits
        if links or self._questions.conditions:
            yield from snapshot.ask_conditions(self._questions, links)
        return snapshot

    def link_edges(self, snapshot: QuerySnapshot[Ground]) -> Steps[LinkEdges | None]:
        """Searches with the same rules share them."""
        if not snapshot.attachments:
            return None
        key = (costs_key(snapshot.profile), snapshot.refused_links)
        multipliers, link_edges = self._kept_link_edges.get(key, (None, None))
        if (
            link_edges is None
            or link_edges.attachments is not snapshot.attachments
            or multipliers != snapshot.cost_summary.multipliers
        ):
            link_edges = LinkEdges(
                snapshot.attachments,
                snapshot.cost_summary.multipliers,
                snapshot.refused_links,
                self.numbering(),
            )
            if len(self._kept_link_edges) >= MAX_KEPT_LINK_EDGES:
                del self._kept_link_edges[next(iter(self._kept_link_edges))]
            self._kept_link_edges[key] = (snapshot.cost_summary.multipliers, link_edges)
        yield from WorkBudget().run(link_edges)
        return link_edges if link_edges.count else None

    def attach_again(
        self,
        snapshot: QuerySnapshot[Ground],
        profile: AgentProfile,
        boxes: Iterable[Bounds],
        find_anchor: AnchorFinder,
    ) -> Steps[None]:
        """Give one search the links of its own ground, which differs from the graph's in boxes."""
        near: dict[Link, None] = {}
        budget = WorkBudget()
        for bounds in boxes if self.world.links.leaves else ():
            near.update(dict.fromkeys(self.world.links.near(bounds)))
            if budget.spend(CALL_WORK):
                yield None
        if not near:
            return
        attachments = [each for each in snapshot.attachments if each.link not in near]
        answers = snapshot.answers or ConditionCache(profile)
        for link in near:
            yield None
            values = values_of(link)
            if link.enabled:
                attached = yield from self.attachments.attach(link, values, find_anchor)
                if attached is not None and answers.accepts(link, values):
                    attachments.append(attached)
        snapshot.attachments = attachments

    def attached_now(self, taken: AttachedLink) -> Steps[AttachedLink | None]:
        """Return a link that a path has taken as it is now, or None if it is of no use."""
        link = taken.link
        if not link.enabled:
            return None
        return (yield from self.attachments.attach(link, values_of(link), self.anchor))

    def blocker_across(self, link: Link, zone_costs: ZoneCosts) -> int | None:
        """Return the serial of one between the ends of a link whose course the graph knows."""
        return None

    def is_attached(self, link: Link) -> Steps[bool]:
        return (yield from self.attachments.attach(link, values_of(link), self.anchor)) is not None

    def world_changed(self, change: Change) -> None:
        # Even a zone on another graph cannot be freed while a snapshot from before it is kept.
        self._snapshots.clear()
        if applies_to(self.scope, change.scopes):
            self.changed(change.places, change.opens, change if change.zones else None)
            if change.may_reprice:
                self.repriced.notify(change.zone_bounds or [EVERYWHERE])

    def _link_edited(self, link: Link, scopes: Collection[int]) -> None:
        if applies_to(self.scope, scopes):
            self.link_changed(link)

    def link_changed(self, link: Link) -> None:
        self.attachments.link_changed(link)
        self._snapshots.clear()
        self._kept_link_edges.clear()  # They keep alive the graphs that the link named.

    def changed(self, places: Sequence[Bounds], opens: bool, of_zone: Change | None = None) -> None:
        self.version += 1
        self._snapshots.clear()
        if opens:
            self.opened_in = self.version
        if of_zone is None:
            self.ground_changed_in = self.version
        else:
            self.moves += of_zone.is_move
        self.observers.notify(places, opens, of_zone)
