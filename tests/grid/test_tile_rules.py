"""Hexagons and thin walls as geometry, and grids as values that are read back and copied."""

import copy
import math
import pickle
from pathlib import Path

import networkx
import numpy as np
import pytest
import shapely

import zeronav_async as zn
from tests.grid.tile_worlds import LAYOUTS, TileWorld, cell_polygons, hex_centers
from tests.worlds import finish
from zeronav_async import roads

COPIES = [copy.copy, copy.deepcopy, lambda thing: pickle.loads(pickle.dumps(thing))]
STORED = Path(__file__).parents[1] / "surface" / "version_1" / "graphs.pickle"


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_point_is_in_the_hexagon_that_holds_it(layout):
    grid = zn.HexGraph(np.ones((5, 6)), layout=layout, size=3, origin=(10, 2, -7))
    centers = hex_centers((5, 6), layout)
    for index, (x, z) in zip(np.ndindex(5, 6), centers * 3, strict=True):
        assert grid.center_of(index) == pytest.approx((x + 10, 2, z - 7))
    polygons = cell_polygons(centers, layout)
    for x, z in np.random.default_rng(0).uniform(-1.5, 7, (400, 2)):
        point, holders = (
            (3 * x + 10, 3 * z - 7),
            np.flatnonzero(shapely.contains_xy(polygons, x, z)),
        )
        if len(holders):
            assert grid.index_of(point) == divmod(holders[0], 6)
        else:
            with pytest.raises(zn.NavError, match="outside the grid"):
                grid.index_of(point)


def walls_of(world):
    """Return each side that stops a step from an open cell, and the direction of that step."""
    polygons = cell_polygons(world.centers[:, ::2], world.layout)
    lines, normals = [], []
    for cell, polygon, center in zip(world.cells, polygons, world.centers[:, ::2], strict=True):
        corners = shapely.get_coordinates(polygon)
        for side in np.stack([corners[:-1], corners[1:]], axis=1) if world.walkable[cell] else ():
            normal = 2 * (side.mean(axis=0) - center)
            beyond = [
                b for b in world.beside(cell) if np.allclose(world.center(b)[::2], center + normal)
            ]
            if not beyond or not world.walkable[beyond[0]] or (cell, beyond[0]) in world.stopped:
                lines.append(side)
                normals.append(normal)
    return np.array(lines), np.array(normals)


@pytest.mark.parametrize(("seed", "layout"), list(enumerate([None, None, *LAYOUTS])))
def test_rays_slides_and_wall_distances_equal_shapelys(nav, seed, layout):
    rng = np.random.default_rng(seed)
    world = TileWorld(rng, nav, (1, 9, 38), layout)
    for _ in range(60):
        world.edit_side()
    sides, normals = walls_of(world)
    lines = shapely.linestrings(sides)
    starts = rng.choice(world.centers[world.walkable.ravel()], 200)[:, ::2]
    starts += rng.uniform(-0.3, 0.3, starts.shape)
    for start, target in zip(starts, starts + rng.normal(0, 3, starts.shape), strict=True):
        point, ray = shapely.Point(start), shapely.LineString([start, target])
        met = shapely.intersection(lines[normals @ (target - start) > 0], ray)
        first = np.nanmin([math.inf, *shapely.distance(met, point)])
        hit = nav.raycast(world.grid, start, target)
        assert (hit.distance if hit else math.inf) == pytest.approx(first)
        is_facing = np.einsum("ij,ij->i", sides[:, 0] - start, normals) >= 0
        wall = nav.nearest_wall(world.grid, start, math.inf)
        assert wall.distance == pytest.approx(shapely.distance(lines[is_facing], point).min())
        assert np.add(wall.position, np.multiply(wall.normal, wall.distance))[::2] == pytest.approx(
            start
        )
        end = nav.slide(world.grid, start, target)
        way = nav.find_path(world.grid, start, end)
        assert way.cost < math.inf
        assert way.length < 2 * math.dist(start, target) + 3


@pytest.mark.parametrize("cut_corners", [False, True])
def test_no_diagonal_slips_round_a_thin_wall(nav, cut_corners):
    grid = zn.GridGraph(np.ones((2, 2)), cut_corners=cut_corners)
    grid.set_passable((0, 0), (0, 1), False)
    assert nav.find_path(grid, (0, 0), (1, 1), smooth=True).cost == 2
    assert nav.find_path(grid, (0, 0), (1, 0), smooth=True).cost == 3
    assert not nav.line_of_sight(grid, (0, 0), (1, 1))


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_smoothed_line_between_two_hexagons_touches_no_thin_wall(nav, layout):
    board = zn.HexGraph(np.ones((6, 6)), layout=layout)
    at = {cell: board.center_of(cell) for cell in np.ndindex(6, 6)}
    start = (2, 3)
    for goal in [cell for cell in at if 1.7 < math.dist(at[cell], at[start]) < 1.8]:
        left, right = (
            cell for cell in at if max(math.dist(at[cell], at[end]) for end in (start, goal)) < 1.1
        )
        assert len(nav.find_path(board, at[start], at[goal], smooth=True).points) == 2
        for side in [(start, left), (start, right), (left, right), (left, goal), (right, goal)]:
            board.set_passable(*side, False)
            assert len(nav.find_path(board, at[start], at[goal], smooth=True).points) == 3
            board.set_passable(*side, True)


def test_smoothing_goes_down_a_ledge_but_not_up(nav):
    grid = zn.GridGraph(np.ones((9, 9)))
    for row in range(8):
        grid.set_passable((row, 5), (row, 4), False, one_way=True)
    assert nav.find_path(grid, (0, 0), (8, 3), smooth=True).cost == pytest.approx(math.hypot(8, 3))
    assert nav.find_path(grid, (8, 3), (0, 0), smooth=True).points[:, 2].max() == 8


@pytest.mark.parametrize("kind", [zn.GridGraph, zn.HexGraph])
def test_an_agent_walks_round_a_thin_wall(nav, kind):
    grid = kind(np.ones((7, 7)))
    for row in range(6):
        for other in (row - 1, row, row + 1) if kind is zn.HexGraph and row % 2 else (row,):
            if other < 6:
                grid.set_passable((row, 3), (other, 4), False)
    agent, rows = nav.create_agent(grid, grid.center_of((0, 2))), set()
    journey = agent.move_to(grid.center_of((0, 5)))
    for _ in range(900):
        nav.tick(1 / 60)
        rows.add(grid.index_of(agent.position)[0])
    assert (journey.done, agent.state) == (True, "arrived")
    assert 6 in rows


def test_a_blocker_on_one_cell_stops_a_footprint_that_would_cover_it(nav):
    grid, ogre = zn.GridGraph(np.ones((3, 9))), zn.AgentProfile(footprint=2)
    path = nav.create_path(grid, ogre)
    assert finish(nav, path.compute((0.5, 0.5), (7.5, 0.5))).cost == 7
    guard = nav.add_blocker(grid.cell_box((0, 4)))
    nav.run_until_idle()
    assert path.status == "blocked"
    assert nav.find_path(grid, (0.5, 0.5), (7.5, 0.5), ogre).points[:, 2].max() == 1.5
    guard.box = grid.cell_box((1, 4))
    assert not nav.find_path(grid, (0.5, 0.5), (7.5, 0.5), ogre)


@pytest.mark.parametrize("n", [2, 5, 16])
def test_a_footprint_pays_for_its_dearest_cell_and_covers_no_forbidden_one(nav, n):
    rng = np.random.default_rng(n)
    costs, lava = rng.uniform(1, 9, (n + 1, 110)), np.zeros((n + 1, 110), bool)
    lava[0, rng.integers(n, 110, 3)] = True
    grid = zn.GridGraph(np.ones(costs.shape), costs=costs, connectivity=4, step_cost="enter")
    grid.set_material(lava, "lava")
    under = np.lib.stride_tricks.sliding_window_view(np.where(lava, np.inf, costs), (n, n))
    places = zn.GridGraph(
        np.ones(under.shape[:2]), costs=under.max(axis=(2, 3)), connectivity=4, step_cost="enter"
    )
    giant, middle = zn.AgentProfile(footprint=n, costs={"lava": math.inf}), (n - 1) / 2
    truth = finish(nav, nav.compute_range(places, (0, 0), math.inf))
    found = finish(nav, nav.compute_range(grid, (middle, middle), math.inf, giant))
    assert len(found.points) == len(truth.points)
    paid = [found.path_to(point).cost for point in truth.points[:, ::2] + middle]
    np.testing.assert_allclose(paid, truth.costs)


def test_wrong_uses_say_what_to_do(nav):
    board = zn.HexGraph(np.ones((3, 3)))
    with pytest.raises(zn.NavError, match=r"footprint.*HexGraph.*radius"):
        nav.find_path(board, (0, 0), (1, 0), zn.AgentProfile(footprint=2))
    with pytest.raises(zn.NavError, match="share a side"):
        board.set_passable((0, 0), (1, 1), False)
    with pytest.raises(zn.NavError, match="share a side"):
        zn.GridGraph(np.ones((3, 3))).set_passable((0, 0), (1, 1), False)


def test_costs_are_read_only_and_follow_edits():
    grid = zn.GridGraph(np.ones((2, 3)), costs=2)
    grid.set_cost((0, 1), math.inf)
    costs = grid.costs
    grid.set_cost(np.s_[1], [3, 4, 5])
    assert costs.tolist() == [[2, math.inf, 2], [3, 4, 5]]
    with pytest.raises(ValueError, match="read-only"):
        costs[0, 0] = 1


@pytest.mark.parametrize("duplicate", COPIES)
@pytest.mark.parametrize(
    ("shape", "layout"), [((1, 9, 40), "even-q"), ((1, 5, 35), "odd-r"), ((3, 4, 34), None)]
)
def test_a_copy_is_equal_and_independent(nav, duplicate, shape, layout):
    world = TileWorld(np.random.default_rng(1), nav, shape, layout)
    for _ in range(25):
        world.edit_cells()
        world.edit_side()
    world.grid.name = "cave"
    twin = duplicate(world.grid)
    world.grid.set_walkable(..., False)
    world.grid.set_cost(..., 9)
    assert (type(twin), twin.name, twin.step_cost) == (type(world.grid), "cave", world.step_cost)
    for cell in world.cells:
        index = world.index(cell)
        assert (twin.walkable[index], twin.costs[index]) == (
            world.walkable[cell],
            world.costs[cell],
        )
        assert (twin.material_at(index) or "fog") == world.materials[cell]
        assert twin.center_of(index) == pytest.approx(world.center(cell))
        for other in world.beside(cell):
            assert twin.is_passable(index, world.index(other)) == (
                (cell, other) not in world.stopped
            )


@pytest.mark.parametrize("duplicate", COPIES)
def test_a_waypoint_graph_is_copied_with_its_keys(nav, duplicate):
    graph = networkx.DiGraph([("a", "b", {"weight": 7})])
    networkx.set_node_attributes(graph, {"a": (0, 0), "b": (3, 4)}, "pos")
    twin = duplicate(zn.WaypointGraph.from_networkx(graph))
    assert nav.find_path(twin, "a", "b").cost == 7
    assert not nav.find_path(twin, "b", "a")


def test_the_first_pickles_still_open(nav):
    grid, board, ring = pickle.loads(STORED.read_bytes())
    nav.register_material_cost("mud", 3)
    assert nav.find_path(grid, (0, 0), (4, 0)).cost == 2 * 2 + 2 * 5 * 3
    assert not nav.find_path(grid, (4, 0), (0, 0))
    assert board.center_of((0, 1)) == pytest.approx((3**0.5, 0, -1))
    assert nav.find_path(ring, 0, 1).cost == 7


@pytest.mark.parametrize("duplicate", COPIES)
def test_what_lives_in_a_runtime_says_what_to_store_instead(nav, duplicate):
    grid = zn.GridGraph(np.ones((3, 3)))
    path = nav.create_path(grid)
    for thing, advice in [
        (nav, "your graphs"),
        (path, "`result`"),
        (path.blocked, "connect"),
        (nav.sleep(1), "its result"),
        (nav.create_agent(grid, (1, 1)), "its position"),
        (nav.add_blocker(grid.cell_box((0, 0))), "make it again"),
        (nav.add_navmesh(), "mesh.save"),
        (roads.RoadNetwork(nav), "net.spec"),
        (finish(nav, nav.flow_field(grid, (1, 1))), "its goals"),
        (zn.CallbackGraph(list, tuple), "callbacks"),
    ]:
        with pytest.raises(zn.NavError, match=f"{type(thing).__name__} cannot be copied.*{advice}"):
            duplicate(thing)
