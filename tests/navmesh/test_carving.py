"""Edits are seen at once, and obstacles carve meshes that are never baked."""

import itertools
import math
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import shapely
from hypothesis import given, settings
from hypothesis import strategies as st

import zeronav_async as zn
from tests.navmesh import yards
from tests.navmesh.grounds import SMALL, baked, built, floor, is_same, streamed, tick_until, yard
from tests.navmesh.saved import FIXTURE
from tests.navmesh.test_shortest import assert_shortest
from tests.worlds import settle, walked
from zeronav_async._geometry.prisms import carried_shape
from zeronav_async._navmesh import obstacles
from zeronav_async._navmesh.footprints import gap_to_segment

WALL = zn.Box((11, 0, 4), (13, 2, 20))
ACROSS = (2, 12), (22, 12)
ROUND_THE_WALL = 2 + 2 * math.hypot(9, 8)


def imported(nav, side=24):
    return nav.add_navmesh_from_polygons(*floor(0, 0, side, side))


def slow_yard(nav):
    """Its one sector takes several steps to bake."""
    nav.add_geometry(*floor(0, 0, 8, 8))
    return nav.add_navmesh(zn.NavMeshConfig(sector_size=8, cell_size=0.05))


def test_find_path_finishes_the_rebuilds_that_it_meets_and_no_others(nav):
    mesh = built(nav, yard(nav, 80, 24))
    assert nav.find_path(mesh, *ACROSS).cost == pytest.approx(20)
    wall = nav.add_geometry(*yards.block((12, 1, 12), (0.4, 2, 16)))
    nav.add_obstacle(zn.Box((67, 3), (69, 5)))
    at_once = nav.find_path(mesh, *ACROSS).cost
    assert mesh.sector_state((68, 4)) == "rebuilding"
    settle(nav)
    assert 25 < at_once == nav.find_path(mesh, *ACROSS).cost
    wall.remove()
    assert nav.find_path(mesh, *ACROSS).cost == pytest.approx(20)


@pytest.mark.parametrize("is_built", [False, True])
def test_find_path_sees_an_edit_that_came_during_a_bake(stepped, is_built):
    mesh = slow_yard(stepped)
    built(stepped, mesh).invalidate() if is_built else mesh.build()
    tick_until(stepped, lambda: not mesh._store.sectors[0, 0].is_stale)
    tick_until(stepped, lambda: mesh.sector_state((4, 4)) != "queued")
    assert mesh.sector_state((4, 4)) != "ready"
    stepped.add_geometry(*yards.block((4, 1, 4), (0.4, 2, 10)))
    assert stepped.find_path(mesh, (1, 4), (7, 4)).reason == "unreachable"


@pytest.mark.parametrize("end", [(20, 4), (20, 0, 4)])
def test_find_path_takes_a_link_to_ground_that_was_just_added(nav, end):
    nav.add_geometry(*floor(22, 0, 24, 2))
    mesh = built(nav, yard(nav, 8, 8))
    nav.add_link((6, 4), end)
    assert not nav.find_path(mesh, (2, 4), (22, 4))
    nav.add_geometry(*floor(17, 0, 24, 8))
    assert nav.find_path(mesh, (2, 4), (22, 4)).cost == pytest.approx(20)


def test_a_source_may_call_find_path_during_its_own_rebuild(nav):
    found = []

    def source(box):
        if baked(mesh):
            found.append(bool(nav.find_path(mesh, (3, 4), (5, 4))))
        return floor(0, 0, 8, 8)

    mesh = nav.add_navmesh(SMALL, source=source)
    built(nav, mesh, zn.Box((1, 1), (7, 7))).invalidate()
    settle(nav)
    assert found == [True]


def test_point_queries_honour_a_new_obstacle_and_bake_nothing(nav):
    mesh = built(nav, yard(nav))
    assert nav.line_of_sight(mesh, *ACROSS)
    assert nav.find_nearest_point(mesh, (12.5, 12), reachable_from=(2, 2)) == (12.5, 0, 12)
    before, wall = baked(mesh), nav.add_obstacle(WALL, cooldown=0)
    assert not nav.line_of_sight(mesh, *ACROSS)
    for start in (None, (2, 2)):
        nearest = nav.find_nearest_point(mesh, (12.5, 12), reachable_from=start)
        assert nearest == pytest.approx((13.4, 0, 12), abs=1e-5)
    points = shapely.points([nav.random_point(mesh, rng=seed).xz for seed in range(200)])
    assert shapely.distance(yards.footprint(WALL), points).min() >= 0.4
    assert mesh.find_cover((15, 12), (2, 12), 3)[0].x == pytest.approx(13.4, abs=1e-5)
    wall.box = zn.Box((4, 0, 16), (20, 2, 17))
    assert nav.line_of_sight(mesh, *ACROSS)
    assert not nav.line_of_sight(mesh, (6, 14), (6, 20))
    wall.remove()
    assert nav.line_of_sight(mesh, (6, 14), (6, 20))
    assert baked(mesh) == before


def test_an_obstacle_stays_honoured_in_every_step_of_its_rebuilds(stepped):
    mesh = built(stepped, slow_yard(stepped))
    stepped.add_obstacle(zn.Box((3, 1), (4, 3)))
    tick_until(stepped, lambda: not mesh._store.sectors[0, 0].is_stale)
    stepped.add_obstacle(zn.Box((3, 5), (4, 7)))
    while not stepped.idle:
        assert not any(stepped.line_of_sight(mesh, (1, z), (7, z)) for z in (2, 6))
        stepped.tick(0)
    assert baked(mesh) == 3


def test_a_sector_that_cannot_be_rebuilt_still_loses_the_ground_under_an_obstacle(nav, caplog):
    mesh, source = streamed(nav)
    path = walked(nav, built(nav, mesh, zn.Box((-8, -8), (32, 32))), *ACROSS)
    source.error = OSError
    nav.add_obstacle(WALL)
    assert nav.find_path(mesh, *ACROSS).cost > ROUND_THE_WALL
    tick_until(nav, lambda: path.status == "blocked", dt=0.5)
    assert "keeps its old mesh" in caplog.text


@pytest.mark.parametrize("is_older", [False, True])
def test_an_obstacle_carves_an_imported_mesh_until_it_goes(nav, is_older):
    wall = nav.add_obstacle(WALL) if is_older else None
    mesh = imported(nav)
    wall = wall or nav.add_obstacle(WALL)
    for _ in range(2):
        assert nav.find_path(mesh, *ACROSS).cost == pytest.approx(ROUND_THE_WALL)
        nav.run_until(mesh.build())
        assert mesh.statistics().area == pytest.approx(24 * 24 - 32)
    wall.remove()
    assert nav.line_of_sight(mesh, *ACROSS)
    settle(nav)
    assert is_same(mesh, imported(nav))
    assert baked(mesh) == 0


def test_a_live_path_on_an_imported_mesh_hears_of_an_obstacle(nav):
    mesh, other = imported(nav), imported(nav)
    path = walked(nav, mesh, *ACROSS)
    causes = []
    path.blocked.connect(lambda event: causes.append(event.source))
    nav.add_obstacle(WALL, graphs=[other])
    settle(nav)
    assert path.status == "success"
    wall = nav.add_obstacle(WALL)
    settle(nav)
    assert (path.status, causes) == ("blocked", [wall])
    wall.enabled = False
    settle(nav)
    assert path.status == "success"


@pytest.mark.parametrize("is_there", [False, True])
def test_a_path_hears_of_an_obstacle_that_changed_back_before_any_rebuild(stepped, is_there):
    mesh, wall = imported(stepped), stepped.add_obstacle(zn.Box((11, -1), (13, 25)))
    wall.enabled = is_there
    settle(stepped)
    path = stepped.create_path(mesh, priority="high", auto_repath=True)
    job = path.compute(*ACROSS)
    wall.enabled = not is_there
    tick_until(stepped, lambda: job.done)
    assert (bool(job.result()), mesh.sector_state((12, 12))) == (is_there, "rebuilding")
    wall.enabled = is_there
    settle(stepped)
    assert bool(path.result) != is_there


@pytest.mark.parametrize("width", [0, 0.01])
@pytest.mark.parametrize("radius", [None, 0, 0.01])
def test_a_live_path_hears_of_the_thinnest_wall_and_its_agent_goes_round(nav, radius, width):
    room = zn.Box((0, 0), (24, 24))
    mesh = (
        imported(nav) if radius is None else nav.add_navmesh_from_outline(room, agent_radius=radius)
    )
    agent, path = nav.create_agent(mesh, ACROSS[0]), nav.create_path(mesh)
    journey = agent.move_to(ACROSS[1])
    assert nav.run_until(path.compute(*ACROSS), dt=0.01)
    nav.add_obstacle(zn.Box((11.3, 0), (11.3 + width, 20)))
    for _ in range(100):
        nav.tick(0.1)
    assert path.is_blocked
    assert (journey.done, agent.state) == (True, "arrived")


@pytest.mark.parametrize(("gap", "is_blocked"), [(0.39, True), (0.42, False)])
def test_a_live_path_on_an_exact_mesh_is_blocked_just_when_the_body_would_touch(
    nav, gap, is_blocked
):
    path = nav.create_path(nav.add_navmesh_from_outline(zn.Box((0, 0), (24, 24)), agent_radius=0.4))
    assert nav.run_until(path.compute(*ACROSS))
    nav.add_obstacle(zn.Circle((11.3, 13 + gap), 1))
    nav.run_until_idle()
    assert path.is_blocked == is_blocked


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize("at", [4, 4.6, 8])
def test_the_bake_carves_a_hairline_that_lies_on_the_border_of_cells(nav, at, order):
    mesh = yard(nav, 24, 24)
    points = [(0, -3), (at + 1e-9, -3), (at + 1e-9, 25), (at, 25), (at, -2), (0, -2)]
    nav.add_obstacle(zn.Polygon([point[::order] for point in points]))
    assert nav.find_path(mesh, *(end[::order] for end in ACROSS)).reason == "unreachable"


def test_moving_one_of_many_obstacles_on_a_plain_outline_carves_few_of_them_anew(nav, monkeypatch):
    mesh = nav.add_navmesh_from_outline(zn.Box((0, 0), (2000, 2000)), agent_radius=8)
    places = np.random.default_rng(0).uniform(100, 1900, (200, 2))
    crates = [nav.add_obstacle(zn.Circle(place, 12)) for place in places]
    nav.run_until_idle()
    assert mesh.statistics().polygons < 30 * len(crates)
    carved, parts = [], obstacles.convex_parts
    monkeypatch.setattr(obstacles, "convex_parts", lambda *given: carved.append(0) or parts(*given))
    crates[0].box = zn.Circle(places[0] + 5, 12)
    nav.run_until_idle()
    assert 0 < len(carved) < 20


@pytest.mark.parametrize("seed", range(3))
def test_the_gap_between_a_shape_and_a_segment_is_shapelys(seed):
    rng, notch = np.random.default_rng(seed), [(0, 0), (4, 0), (1, 1), (0, 4)]
    polygon = carried_shape(zn.Polygon(notch), zn.Vec3(1, 0, -2), 40 * seed)
    shapes = {
        polygon: (shapely.Polygon(polygon.points), 0),
        zn.Circle((1, 2), 1.5): (shapely.Point(1, 2), 1.5),
        zn.Box((1, -1e9), (1, 2)): (shapely.LineString([(1, -99), (1, 2)]), 0),
    }
    for ends in rng.uniform(-6, 6, (50, 2, 3)):
        for shape, (truth, radius) in shapes.items():
            gap = max(truth.distance(shapely.LineString(ends[:, ::2])) - radius, 0)
            assert gap_to_segment(shape, *ends) == pytest.approx(gap, abs=1e-6)


@pytest.mark.parametrize("shape", [zn.Circle((8, 4), 2), zn.Polygon([(6, 2), (10, 2), (8, 6)])])
def test_any_shape_says_which_sectors_to_build_and_to_bake_again(nav, shape):
    nav.add_geometry(*floor(0, 0, 24, 24))
    mesh = nav.add_navmesh(zn.NavMeshConfig(sector_size=8))
    assert nav.run_until(mesh.build(shape)) == 2
    nav.run_until(mesh.build())
    mesh.invalidate(shape)
    assert [mesh.sector_state((x, 4)) for x in (4, 12, 20)] == ["rebuilding", "rebuilding", "ready"]


def test_find_path_in_a_handler_sees_its_own_edit_while_workers_bake():
    def edit_and_ask():
        nav.add_geometry(*yards.block((12, 1, 12), (0.4, 2, 16)))
        costs.append(nav.find_path(mesh, *ACROSS).cost)

    with ThreadPoolExecutor(1) as pool, zn.Runtime(executor=pool) as nav:
        mesh, costs = built(nav, yard(nav)), []
        mesh.invalidate()
        nav.tick(0)
        nav.call_soon_threadsafe(edit_and_ask)
        nav.run_until_idle()
        assert [nav.find_path(mesh, *ACROSS).cost] == costs > [25]


@pytest.mark.parametrize(
    ("low", "high", "is_in_the_way"),
    [(-1, 0, False), (-1, 0.1, True), (1.7, 3, True), (1.81, 3, False)],
)
def test_carving_agrees_with_the_bake_on_heights(nav, low, high, is_in_the_way):
    meshes = built(nav, yard(nav)), imported(nav)
    nav.add_obstacle(zn.Box((11, low, 4), (13, high, 20)))
    for _ in range(2):
        assert [nav.line_of_sight(mesh, *ACROSS) for mesh in meshes] == [not is_in_the_way] * 2
        settle(nav)


def test_on_a_ramp_only_the_heights_that_an_obstacle_bars_are_carved(nav):
    ramp = [(0, 0, 0), (0, 0, 4), (20, 10, 4), (20, 10, 0)]
    mesh = nav.add_navmesh_from_polygons(ramp, [range(4)])
    nav.add_obstacle(zn.Box((-1, 4.8, -1), (21, 6, 5)))
    ends = [nav.find_path(mesh, (x, 2), (20 - x, 2), partial=True).points[-1] for x in (1, 19)]
    assert np.array(ends)[:, 1] == pytest.approx([3, 6], abs=1e-3)


@pytest.mark.parametrize(
    "boxes",
    [
        [((12, -1), (12, 25))],
        [((11, -1), (12, 12)), ((12, 12), (13, 25))],
        [((-1e300, -1e300), (1e300, 1e300))],
    ],
)
def test_obstacles_that_are_thin_or_touch_or_are_huge_leave_no_gap(nav, boxes):
    mesh = imported(nav)
    for corners in boxes:
        nav.add_obstacle(zn.Box(*corners))
    assert not nav.find_path(mesh, *ACROSS)


@settings(max_examples=20)
@given(st.integers(0, 2**32), st.booleans())
def test_carved_ground_is_the_old_less_the_grown_obstacles(seed, is_imported):
    rng = np.random.default_rng(seed)
    nav, mesh = yards.baked(yards.random_yard(rng, walls=4))
    if is_imported:
        mesh = nav.add_navmesh_from_polygons(*mesh.triangles())
    whole, radius, solids = yards.surface_of(mesh), mesh.config.agent_radius, []
    for center in yards.points_on(whole, rng, 5):
        size = rng.choice([0.1, 2, 8]), rng.choice([1, rng.uniform(0.1, 6)])
        box = zn.Box.around(center, size, rng.choice([0, 45, rng.uniform(0, 90)]))
        nav.add_obstacle(box)
        solids.append(yards.footprint(box))
    solid, carved = shapely.union_all(solids), yards.surface_of(mesh)
    assert carved.distance(solid) >= radius - 1e-6
    assert (whole - solid.buffer(1.01 * radius + 1e-5, quad_segs=32) - carved).area < 1e-4
    assert (carved - whole).area < 1e-4
    if is_imported:
        assert_shortest(nav, mesh, carved, rng)


@settings(max_examples=10)
@given(st.integers(0, 2**32))
def test_amid_random_edits_and_steps_a_loaded_mesh_answers_like_a_fresh_one(seed):
    rng, nav = np.random.default_rng(seed), zn.Runtime(budget_steps=1)
    mesh, ends = nav.load_navmesh(FIXTURE), ((-7, 0, 1), (13, 0, 8))
    walls = [nav.add_obstacle(zn.Box((0, 0), (0, 0)), cooldown=0, move_threshold=0) for _ in "abc"]
    path = nav.create_path(mesh, priority="high", auto_repath=True)
    path.compute(*ends)
    for _ in range(12):
        wall = walls[rng.integers(3)]
        wall.enabled = rng.random() < 0.7
        if rng.random() < 0.5:
            wall.box = zn.Box.around(rng.uniform((-4, 3), (9, 9)), (1, 14), rng.uniform(-20, 20))
        for _ in range(rng.integers(8)):
            nav.tick(0)
        fresh = zn.Runtime()
        for wall in walls:
            fresh.add_obstacle(wall.box).enabled = wall.enabled
        truth = fresh.find_path(fresh.load_navmesh(FIXTURE), *ends)
        assert nav.find_path(mesh, *ends).cost == pytest.approx(truth.cost)
    settle(nav)
    assert (path.status == "success") == bool(truth)


@pytest.mark.parametrize("more", [0, 2e-6])
@pytest.mark.parametrize("seed", range(6))
def test_obstacles_that_all_but_coincide_with_holes_change_no_path(seed, more):
    """They leave tiny edges, whose directions rounding has turned."""
    rng, room = np.random.default_rng(seed), zn.Box((0, 0), (1024, 1024))
    shape = np.array([(0, 0), (128, 0), (96, 64), (0, 128)])
    holes = [shape + 64 * corner for corner in rng.integers(0, 15, (16, 2))]
    nav = zn.Runtime(math.inf)
    plain, mesh = (nav.add_navmesh_from_outline(room, holes, agent_radius=9.6) for _ in range(2))
    for hole in holes:
        nav.add_obstacle(zn.Polygon(hole - more), graphs=[mesh])
    for start, goal in itertools.pairwise(nav.random_point(plain, rng=rng) for _ in range(100)):
        wanted = nav.find_path(plain, start, goal).cost
        assert nav.find_path(mesh, start, goal).cost == pytest.approx(wanted, rel=1e-3)
