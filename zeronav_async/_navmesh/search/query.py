"""The one query that answers every search on a navmesh, alone or in a batch, with any options.

It first guesses the shortest path on the bare mesh: from the path table if there is one, and else
the straight line. No path is shorter, so if the guess can be walked at the lowest rate and no link
can beat it, it is the cheapest. Otherwise Polyanya searches, in turns with a flood from the goal,
which ends the search if it finds itself shut in. It can pause anywhere, or wait for a sector.
"""

import cython
import numpy as np
from cython.cimports.libc.math import INFINITY, NAN, fabs, isnan
from cython.cimports.libc.string import memcpy
from cython.cimports.zeronav_async._geometry.containers import refill
from cython.cimports.zeronav_async._geometry.planar import distance_xz
from cython.cimports.zeronav_async._geometry.shapes import Bounds, Point, grown
from cython.cimports.zeronav_async._navmesh.mesh import (
    NONE,
    SNAP_WEIGHT,
    QueryExtents,
    nearest_among,
)
from cython.cimports.zeronav_async._navmesh.search.flood import Flood
from cython.cimports.zeronav_async._navmesh.search.hub_labels import HubLabels, LabelLookup
from cython.cimports.zeronav_async._navmesh.search.polyanya import NearestRule, Polyanya
from cython.cimports.zeronav_async._navmesh.search.query import QueryStage
from cython.cimports.zeronav_async._navmesh.search.query_mesh import (
    IS_OVER,
    IS_PAUSED,
    IS_WAITING,
    FacePoint,
    MeshKernel,
    QueryMesh,
    given_place,
    polygons_of,
    run_within,
    sector_at,
)
from cython.cimports.zeronav_async._navmesh.search.visibility_graph import bend_at
from cython.cimports.zeronav_async._navmesh.search.waypoints import (
    PathVertex,
    WaypointBuilder,
    baked_link_edge,
)
from cython.cimports.zeronav_async._search import batching
from cython.cimports.zeronav_async._search.aims import add_target, clear_targets
from cython.cimports.zeronav_async._search.batching import BatchSearch, SearchState, Shortfall
from cython.cimports.zeronav_async._search.heuristics import least_by_link, survey_shortcuts
from cython.cimports.zeronav_async._search.link_edges import LinkEdges, link_edge_at
from cython.cimports.zeronav_async._world.zone_costs import Effects, ZoneCosts

from ..._search import results
from ..._search.query import SearchResult
from . import path_table

WORK_BETWEEN_FLOODS = cython.declare(cython.int, 1000)
MOST_FLOOD_WORK = cython.declare(cython.int, 3000)
BLOCK_WORK = cython.declare(cython.int, 800)
MOST_LINKS_FOR_THE_TABLE = cython.declare(cython.int, path_table.MOST_LINKS)


@cython.final
@cython.cclass
class MeshQuery(MeshKernel):
    def __init__(self, query_mesh: QueryMesh, store):
        lattice, self.link_maker = store.lattice, store.link_maker
        self.query_mesh, self.stage = query_mesh, QueryStage.TIDYING
        self.needs_path = True
        self.search, self.flood = Polyanya(query_mesh), Flood(query_mesh)
        self.waypoints = WaypointBuilder(self.search, lattice.height_error / 2)
        self.snap = QueryExtents(lattice.snap.sideways, lattice.snap.upright, True)

    def prepare(self, snapshot, link_edges: LinkEdges | None):
        """Learn of the cheap zones and links, unless they are as they were."""
        costs, effects = snapshot.ground, cython.declare(Effects)
        if self.prepared_for == (snapshot.cost_summary, costs, link_edges):
            return
        if costs.plain_rate > costs.lowest_rate:
            everywhere = grown(Bounds(Point(0, 0, 0), Point(0, 0, 0)), INFINITY)
            cython.cast(ZoneCosts, snapshot.zone_costs).gather(everywhere, effects)
        plane = cython.address(self.search.plane)
        survey_shortcuts(plane, costs.lowest_rate, costs.plain_rate, effects, link_edges)
        self.search.may_vary, self.search.link_edges = costs.may_vary, link_edges
        for kind in range(2):
            self.link_rates[kind] = costs.link_rates[kind] if costs.link_rates else INFINITY
        self.prepared_for = (snapshot.cost_summary, costs, link_edges)

    def use_table(self, table):
        hubs: HubLabels = None if table is None else table.labels
        if hubs is None or self.lookup is None or self.lookup.hubs is not hubs:
            self.lookup = None if hubs is None else LabelLookup(hubs)
            if hubs is not None:
                self.table_links = table.links

    def limit(self, max_cost: cython.double, max_expanded, partial: cython.bint):
        self.search.max_cost, self.search.max_expanded = max_cost * (1 + 1e-12), max_expanded
        self.search.nearest_rule = NearestRule.ON_THE_WAY if partial else NearestRule.IGNORED

    def locate(self, spot):
        """Return None where `SectorLoader.place` is needed."""
        place = cython.declare(FacePoint)
        point = Point(spot[0], NAN if spot[1] is None else spot[1], spot[2])
        state = self.place(point, cython.address(place))
        return given_place(place) if state == SearchState.FOUND else None

    def begin(self, start, goals: list, spot, is_first: cython.bint):
        """Seek the cheapest of some goals. What is ruled out stays so, unless it `is_first`."""
        self.start = self.query_mesh.place_of(start)
        self.search.goals.clear()
        for goal in goals:
            self.search.goals.push_back(self.query_mesh.place_of(goal))
        self.target = Point(spot[0], NAN if spot[1] is None else spot[1], spot[2])
        self.has_targets = False
        self.set_out(is_first)

    def begin_among(self, start):
        """`add_target` gives it the goals in their order, and `depart` then sets it going."""
        self.start, self.has_targets = self.query_mesh.place_of(start), True
        self.search.goals.clear()
        self.search.numbers.clear()
        clear_targets(cython.address(self.search.targets), self.start.at)

    def add_target(self, spot, goals: list, within: cython.double):
        """With `within`, there must be a goal in each region of a tile that comes so near."""
        number, reach = self.search.targets.listed.size(), within + 1e-9 if within else -1
        point = Point(spot[0], NAN if spot[1] is None else spot[1], spot[2])
        add_target(cython.address(self.search.targets), point, number, reach, reach)
        for goal in goals:
            self.search.goals.push_back(self.query_mesh.place_of(goal))
            self.search.numbers.push_back(number)

    def depart(self):
        if self.search.goals.empty():
            raise ValueError("a search needs a goal")
        self.set_out(True)

    @property
    def goals(self) -> list:
        """They are those on a lower floor, if it has gone on to one."""
        return [given_place(goal) for goal in self.search.goals]

    @property
    def floor_rate(self) -> float:
        return self.search.plane.floor_rate

    def stop(self, reason):
        """Give up, and have the next steps trace a partial path if one is wanted."""
        if self.stage < QueryStage.SEARCHING:
            self.begin_search()
            run_within(self.search, WORK_BETWEEN_FLOODS, cython.address(self.work))
        if self.stage < QueryStage.TRACING:
            self.end_search(results.REASONS.index(reason))

    def search_result(self):
        waypoints, reason = self.waypoints, results.REASONS[self.shortfall]
        if waypoints.draped.empty():
            return SearchResult(reason)
        points, crossings = np.empty((waypoints.draped.size(), 3)), {}
        slots: cython.double[:, ::1] = points
        memcpy(cython.address(slots[0, 0]), waypoints.draped.data(), points.nbytes)
        for taken in waypoints.taken_links:
            if taken.link_edge < 0:
                crossings[taken.far_point] = self.baked_crossing(
                    taken.link_edge, points, taken.far_point
                )
                continue
            link_edge = link_edge_at(self.search.link_edges, taken.link_edge)
            attachment = self.search.link_edges.attachments[link_edge.attachment]
            crossings[taken.far_point] = results.LinkCrossing(attachment, link_edge.is_reversed)
        found = SearchResult(reason, waypoints.cost, waypoints.length, points, crossings)
        found.goal_index = self.search.nearest_number if self.shortfall else self.search.end_number
        return found

    def baked_crossing(self, link_edge: cython.int, points, far: cython.Py_ssize_t):
        ends = points[far - 1 : far + 1].tolist()
        return self.link_maker.crossing(baked_link_edge(link_edge), *ends)

    @property
    def expanded(self) -> int:
        return self.search.expanded

    @property
    def progress(self) -> float:
        return 1 - self.search.least_heuristic / (self.search.start_heuristic or 1)

    @property
    def tiles_met(self) -> int:
        return self.search.tiles_met.size()

    @property
    def sectors(self) -> list:
        """The keys of those that the path crosses."""
        slots = self.query_mesh.slots.data()
        return [(slots[tile].x, slots[tile].z) for tile in self.waypoints.tiles_crossed]

    def place(self, point, place):
        """Return a `SearchState`. It declines at sector corners, and on forbidden ground."""
        size, reach, score = self.query_mesh.sector_size, self.snap.sideways, INFINITY
        if size <= 2 * reach:
            return SearchState.DECLINED
        x, z = sector_at(point.x, size), sector_at(point.z, size)
        for _ in range(2):
            tile = self.query_mesh.find_tile(x, z)
            if tile == NONE:
                return SearchState.WAITING
            polygons = polygons_of(self.query_mesh.tiles[tile])
            nearest = nearest_among(polygons, cython.NULL, point, self.snap)
            self.work -= 10 + polygons.count // 2
            if nearest.score < score:
                score, place[0] = nearest.score, FacePoint(tile, nearest.face, nearest.at)
            # Only a sector that is nearer than this can hold a better point.
            reach = max(min(reach, (score - 1e-9) / (1 if isnan(point.y) else SNAP_WEIGHT)), 0)
            other_x = sector_at(point.x - reach, size) + sector_at(point.x + reach, size) - x
            other_z = sector_at(point.z - reach, size) + sector_at(point.z + reach, size) - z
            if other_x != x and other_z != z:
                return SearchState.DECLINED
            if other_x == x and other_z == z:
                break
            x, z = other_x, other_z
        if score == INFINITY or self.query_mesh.tiles[place.tile].rates[place.face] == INFINITY:
            return SearchState.DECLINED
        return SearchState.FOUND

    def set_out(self, is_first):
        if is_first:
            self.search.expanded = 0
            self.flood.forget()
        goal, plane = self.search.goals[0], cython.address(self.search.plane)
        if not self.has_targets:
            height = goal.at.y if isnan(self.target.y) else self.target.y
            targets = cython.address(self.search.targets)
            clear_targets(targets, self.start.at)
            add_target(targets, Point(self.target.x, height, self.target.z), 0, -1, -1)
            self.search.numbers.clear()
        self.work -= self.search.aim(self.start)
        self.stage, self.shortfall = QueryStage.GUESSING, Shortfall.NO_SHORTFALL
        self.is_start_shut_in = False
        self.least_by_link = straight = plane.lowest_rate * distance_xz(self.start.at, goal.at)
        is_plain: cython.bint = fabs(self.search.start_heuristic - straight) <= 1e-9 * straight
        is_plain &= self.needs_path and self.search.targets.widest < 0
        if self.search.goals.size() > 1 or straight > self.search.max_cost or not is_plain:
            return self.begin_search()
        links: cython.int = 0 if self.search.link_edges is None else self.search.link_edges.count
        takes_baked_links: cython.bint = min(self.link_rates[0], self.link_rates[1]) < INFINITY
        if self.lookup is not None and takes_baked_links:
            links += self.table_links.shape[0]
        if self.lookup is None or links > MOST_LINKS_FOR_THE_TABLE:
            return self.guess()
        if not self.lookup.begin(self.query_mesh, self.start, goal):
            return self.guess()
        by_link = least_by_link(plane, self.search.link_edges, self.start.at)
        if takes_baked_links:
            by_link = min(by_link, self.least_by_baked_link() - plane.most_saved)
        self.stage, self.least_by_link = QueryStage.LOOKING_UP, max(by_link, straight)
        self.work -= links
        return 0

    def least_by_baked_link(self):
        """The first link of any path starts in a sector that the table has."""
        least, rate, slack = (
            INFINITY,
            self.search.plane.lowest_rate,
            self.query_mesh.landing.sideways,
        )
        for index in range(self.table_links.shape[0]):
            row = cython.address(self.table_links[index, 0])
            start, end = Point(row[0], 0, row[2]), Point(row[3], 0, row[5])
            if self.link_rates[row[6] != 0] < INFINITY:
                run = distance_xz(self.start.at, start) + distance_xz(start, end)
                least = min(
                    least, rate * (run + distance_xz(end, self.search.goals[0].at) - 4 * slack)
                )
        return least

    def advance(self):
        state: cython.int = IS_PAUSED
        self.is_flood_waiting = False
        while state == IS_PAUSED and self.work > 0:
            if self.stage == QueryStage.LOOKING_UP:
                if run_within(self.lookup, self.work, cython.address(self.work)) == IS_OVER:
                    self.guess() if self.lookup.cost < INFINITY else self.begin_search()
            elif self.stage == QueryStage.SEARCHING:
                state = self.run_flood() if self.work_until_flood <= 0 else self.run_search()
            elif self.stage == QueryStage.LOWERING:
                state = self.lower_goal()
            elif self.stage != QueryStage.TIDYING:
                state = self.trace()
            elif self.search.drop_spare_block():
                self.work -= BLOCK_WORK
            else:
                state = IS_OVER
        return state

    def guess(self):
        stops = cython.address(self.waypoints.stops)
        self.waypoints.restart(NONE, INFINITY)
        stops.push_back(PathVertex(self.search.goals[0], 0, NONE))
        bends: cython.int = self.lookup.path.size() if self.stage == QueryStage.LOOKING_UP else 0
        for index in range(bends, 0, -1):
            bend = bend_at(self.lookup.graph, self.lookup.path[index - 1])
            stops.push_back(PathVertex(bend.place, 0, NONE))
        stops.push_back(PathVertex(self.start, 0, NONE))
        self.stage = QueryStage.GUESSING
        return 0

    def begin_search(self):
        self.search.set_out()
        self.flood.go_back(self.search.goals, self.start)
        self.stage, self.is_flood_stuck = QueryStage.SEARCHING, False
        self.work_until_flood = WORK_BETWEEN_FLOODS if self.needs_path else 0
        self.flood_work = WORK_BETWEEN_FLOODS // 2
        return 0

    def run_search(self):
        had = self.work
        state = run_within(self.search, min(had, self.work_until_flood), cython.address(self.work))
        self.work_until_flood -= had - self.work
        self.work_without_table += had - self.work if self.search.plane.lowest_rate == 1 else 0
        if state == IS_WAITING and had - self.work > 10:  # The flood may spare it further sectors.
            self.work_until_flood = 0
        if state != IS_OVER:
            return state
        if self.search.end != NONE:
            self.end_search(Shortfall.NO_SHORTFALL)
        elif self.search.hit_limit:
            self.end_search(Shortfall.SEARCH_LIMIT)
        elif not self.search.was_too_costly:
            self.is_start_shut_in = True
            self.end_search(Shortfall.NO_CONNECTION)
        elif self.flood.found or self.is_flood_stuck:
            self.end_search(Shortfall.TOO_COSTLY)
        else:  # Only the flood can tell whether a higher limit would help.
            self.work_until_flood = 0
        return IS_PAUSED

    def run_flood(self):
        state = run_within(self.flood, self.flood_work, cython.address(self.work))
        self.flood_work = min(2 * self.flood_work, MOST_FLOOD_WORK)
        self.work_until_flood = 1 << 30 if self.flood.found else WORK_BETWEEN_FLOODS
        if state == IS_OVER and not self.flood.found:
            self.end_search(Shortfall.NO_CONNECTION)
        elif self.flood.found and not self.needs_path:
            self.end_search(Shortfall.NO_SHORTFALL)
        elif state == IS_PAUSED and not self.needs_path:
            self.work_until_flood = 0
        self.is_flood_waiting, self.is_flood_stuck = state == IS_WAITING, False
        return IS_WAITING if self.is_flood_waiting else IS_PAUSED

    def end_search(self, shortfall):
        self.shortfall, self.stage = shortfall, QueryStage.TRACING
        if shortfall == Shortfall.NO_SHORTFALL and not self.needs_path:
            self.waypoints.restart(NONE, INFINITY)
            self.stage = QueryStage.TIDYING
        elif shortfall == Shortfall.NO_SHORTFALL:
            self.waypoints.restart(self.search.end, INFINITY)
        elif (
            shortfall == Shortfall.NO_CONNECTION or self.search.nearest_rule == NearestRule.IGNORED
        ):
            self.waypoints.restart(NONE, INFINITY)
            may_lower: cython.bint = shortfall == Shortfall.NO_CONNECTION and isnan(self.target.y)
            may_lower &= not self.has_targets
            self.stage = QueryStage.LOWERING if may_lower else QueryStage.TIDYING
        elif (
            shortfall == Shortfall.TOO_COSTLY and self.search.nearest_rule == NearestRule.ON_THE_WAY
        ):
            self.search.nearest_rule, self.stage = NearestRule.WITHIN_MAX_COST, QueryStage.SEARCHING
            self.search.aim(self.start)
            self.search.set_out()
            self.search.was_too_costly = True
        else:
            self.waypoints.restart(self.search.add_root(self.search.nearest), self.search.max_cost)
        return 0

    def lower_goal(self):
        """Go on to the next floor under a goal that has no height, if there is one."""
        at, size, reach = self.target, self.query_mesh.sector_size, self.snap.sideways
        ceiling = self.search.goals[0].at.y - self.query_mesh.seam_tolerance
        self.flood.aim_at(at, self.snap, ceiling)
        is_near: cython.bint = distance_xz(at, self.search.goals[0].at) <= reach
        for corner in range(5 if is_near else 0):
            x = sector_at(at.x + reach * (corner > 0) * (1 if corner & 1 else -1), size)
            z = sector_at(at.z + reach * (corner > 0) * (1 if corner & 2 else -1), size)
            tile = self.query_mesh.find_tile(x, z)
            if tile == NONE:
                return IS_WAITING
            self.flood.look_in(tile)
        self.stage = QueryStage.TIDYING
        if not self.flood.ends.empty():
            self.search.goals.swap(self.flood.ends)
            self.set_out(False)
        return IS_PAUSED

    def trace(self):
        state = run_within(self.waypoints, self.work, cython.address(self.work))
        if state != IS_OVER:
            return state
        cost, expanded = self.waypoints.cost, self.search.expanded + self.waypoints.faces_crossed
        if self.stage == QueryStage.GUESSING:
            least = min(self.search.plane.lowest_rate * self.waypoints.run, self.least_by_link)
            is_good: cython.bint = cost <= min(least * (1 + 1e-9), self.search.max_cost)
            is_good &= expanded <= self.search.max_expanded
            if not (is_good and self.waypoints.ray.touches(self.search.goals[0])):
                self.begin_search()
                return IS_PAUSED
            self.search.expanded = expanded
        self.stage = QueryStage.TIDYING
        if self.shortfall == Shortfall.NO_SHORTFALL and cost > self.search.max_cost:
            self.end_search(Shortfall.TOO_COSTLY)
        return IS_PAUSED


@cython.cclass
class MeshBatchSearch(BatchSearch):
    """It declines the searches whose ends only `SectorLoader` can choose."""

    def __init__(self, query: MeshQuery, options):
        self.query, self.link_edges = query, query.search.link_edges
        self.moves_goals = options.partial or options.snap is not None
        query.limit(options.max_cost, options.max_expanded or INFINITY, False)
        query.needs_path, query.has_targets = True, False

    def own_crossing(self, link_edge, points, far):
        return self.query.baked_crossing(link_edge, points, far)

    def begin_search(self, start, goal):
        self.start, self.query.target, self.is_placed = start, goal, False
        return 0

    def seek(self):
        goal = cython.declare(FacePoint)
        target, self.query.work = self.query.target, self.work
        if not self.is_placed:
            state = self.query.place(self.start, cython.address(self.query.start))
            if state == SearchState.FOUND:
                state = self.query.place(target, cython.address(goal))
            if state != SearchState.FOUND or (self.moves_goals and distance_xz(goal.at, target)):
                return SearchState.WAITING if state == SearchState.WAITING else SearchState.DECLINED
            refill(self.query.search.goals, 1, goal)
            self.query.set_out(True)
            self.is_placed = True
        state = self.query.advance()
        self.work, self.outcome.expanded = self.query.work, self.query.search.expanded
        if state != IS_OVER:
            return SearchState.WAITING if state == IS_WAITING else SearchState.PAUSED
        self.outcome.shortfall = self.query.shortfall
        if self.query.shortfall:
            return SearchState.DECLINED if self.moves_goals else SearchState.UNREACHABLE
        self.outcome.cost = self.query.waypoints.cost
        self.outcome.length = self.query.waypoints.length
        for index in range(self.query.waypoints.draped.size()):
            batching.add_point(self, self.query.waypoints.draped[index])
        for index in range(self.query.waypoints.taken_links.size()):
            taken = self.query.waypoints.taken_links[index]
            batching.add_taken_link(self, taken.far_point, taken.link_edge)
        return SearchState.FOUND
