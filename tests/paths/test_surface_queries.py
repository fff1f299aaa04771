"""Rays, slides, walls and random points nearby, on grids and navmeshes, against shapely."""

import collections
import gc
import math
import pickle
import weakref
from types import SimpleNamespace

import numpy as np
import pytest
import shapely

import zeronav_async as zn
from tests import oracle
from tests.navmesh import yards
from tests.navmesh.grounds import baked, built, floor, streamed, yard
from tests.navmesh.test_levels import baked_level
from tests.shapes import outline, random_shape, star
from tests.worlds import corridor, drawn, wall_at

SIDE = 24
KINDS = ["grid", "wide body", "cut corners", "imported", "outline", "baked"]


def squares(mask):
    z, x = np.nonzero(mask)
    return shapely.union_all(shapely.box(x - 0.5, z - 0.5, x + 0.5, z + 0.5))


def random_world(kind, seed, blockers=4):
    """Its `free` is the ground on which the profile may stand, by shapely."""
    rng, nav, profile, margin = np.random.default_rng(seed), zn.Runtime(), None, 0
    walkable = rng.random((SIDE, SIDE)) > (0.02 if kind == "wide body" else 0.15)
    if kind == "baked":
        nav, graph = yards.baked(yards.random_yard(rng, walls=8))
        free, margin = yards.surface_of(graph), 0.4
    elif kind == "outline":
        rim = star(rng, (12, 12), 30, corners=40).points
        holes = [star(rng, rng.uniform(0, SIDE, 2), 3).points for _ in range(12)]
        graph = nav.add_navmesh_from_outline(rim, holes)
        free = shapely.Polygon(rim) - shapely.union_all([shapely.Polygon(hole) for hole in holes])
    elif kind == "imported":
        cells = [(x - 0.5, z - 0.5, x + 0.5, z + 0.5) for z, x in np.argwhere(walkable)]
        graph = nav.add_navmesh_from_polygons(*yards.joined([yards.floor(*at) for at in cells]))
        free = squares(walkable)
    else:
        graph = zn.GridGraph(walkable, cut_corners=kind == "cut corners")
        profile = zn.AgentProfile(radius=0.8 if kind == "wide body" else 0)
        free = squares(walkable & oracle.eroded(walkable, profile.radius))
    if kind in ("imported", "outline"):
        margin = graph.config.agent_radius
    for center in yards.points_on(free, rng, blockers):
        shape = random_shape(rng, center + 0.013, 3)
        nav.add_blocker(shape)
        free -= outline(shape, margin)
    shapely.prepare(free)
    return SimpleNamespace(nav=nav, graph=graph, profile=profile, free=free, rng=rng)


def starts_in(world, count):
    x, z, far_x, far_z = world.free.bounds
    points = world.rng.uniform((x, z), (far_x, far_z), (20 * count, 2))
    return points[shapely.contains_xy(world.free.buffer(-1e-3), *points.T)][:count]


def moves_from(starts, rng):
    return starts + rng.normal(size=starts.shape) * rng.choice([0.3, 2, 10], (len(starts), 1))


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("seed", range(2))
def test_rays_equal_shapelys(kind, seed):
    world = random_world(kind, seed)
    starts = starts_in(world, 300)
    ends = moves_from(starts, world.rng)
    hits = world.nav.raycast(world.graph, starts, ends, world.profile)
    walls = world.free.boundary
    met = shapely.intersection(shapely.linestrings(np.stack([starts, ends], axis=1)), walls)
    truths = shapely.distance(shapely.points(starts), met)
    assert 40 < np.isnan(truths).sum() < 260
    for a, b, hit, truth in zip(starts, ends, hits, truths, strict=True):
        assert hit == world.nav.raycast(world.graph, a, b, world.profile)
        assert (hit is None) == math.isnan(truth)
        if hit is not None:
            normal, towards = np.array(hit.normal.xz), (b - a) / math.dist(a, b)
            assert (np.linalg.norm(normal), hit.normal.y) == pytest.approx((1, 0))
            assert abs(hit.distance - truth) * -(normal @ towards) < 2e-5
            assert normal @ towards < 0
            assert hit.position.xz == pytest.approx(a + towards * hit.distance)
            beside = shapely.Point(hit.position.xz + 1e-3 * normal)
            assert walls.distance(beside) == pytest.approx(1e-3, rel=0.03) or is_corner(world, hit)
        elif shapely.contains_xy(world.free, *b):
            assert world.nav.line_of_sight(world.graph, a, b, world.profile)


def is_corner(world, hit):
    corners = shapely.get_coordinates(world.free)
    return np.linalg.norm(corners - hit.position.xz, axis=1).min() < 0.01


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("seed", range(2))
def test_the_nearest_wall_equals_shapelys(kind, seed):
    world = random_world(kind, seed)
    points, walls = starts_in(world, 300), world.free.boundary
    truths = shapely.distance(shapely.points(points), walls)
    hits = world.nav.nearest_wall(world.graph, points, math.inf, world.profile)
    assert [hit.distance for hit in hits] == pytest.approx(truths, abs=2e-5)
    feet = np.array([hit.position.xz for hit in hits])
    assert shapely.distance(shapely.points(feet), walls).max() < 2e-5
    assert feet + [np.multiply(hit.normal.xz, hit.distance) for hit in hits] == pytest.approx(
        points
    )
    near = [world.nav.nearest_wall(world.graph, point, 0.5, world.profile) for point in points]
    assert [hit and hit.distance for hit in near] == [
        hit.distance if hit.distance <= 0.5 else None for hit in hits
    ]


def check_slides(world, starts, targets):
    """Each must end on the floor, joined to its start by ground within the length of the move."""
    ends = world.nav.slide(world.graph, starts, targets, world.profile)[:, ::2]
    lengths, roomy = np.linalg.norm(targets - starts, axis=1), world.free.buffer(1e-5)
    shapely.prepare(roomy)
    assert shapely.contains_xy(roomy, *ends.T).all()
    assert (np.linalg.norm(targets - ends, axis=1) <= lengths + 1e-3).all()
    is_straight = shapely.covers(roomy, shapely.linestrings(np.stack([starts, ends], axis=1)))
    for a, end, length in zip(
        *(each[~is_straight] for each in (starts, ends, lengths)), strict=True
    ):
        parts = shapely.get_parts(world.free & shapely.Point(a).buffer(length * 1.002 + 1e-3))
        own = parts[shapely.distance(parts, shapely.Point(a)).argmin()]
        assert own.distance(shapely.Point(end)) < 1e-5
    return ends


@pytest.mark.parametrize("kind", KINDS)
def test_no_slide_crosses_a_wall_or_leaves_the_floor(kind):
    world = random_world(kind, 5, blockers=8)
    starts = starts_in(world, 250)
    for _ in range(4):  # Most of the later ones start at a wall or in a corner.
        starts = check_slides(world, starts, moves_from(starts, world.rng))


def check_slides_on_a_level(nav, mesh, starts, targets):
    """Polyanya must find a way from each start to its end that is no longer than the move."""
    ends = nav.slide(mesh, starts, targets)
    lengths = np.linalg.norm((targets - starts)[:, ::2], axis=1)
    results = nav.run_until(nav.compute_paths(mesh, starts, ends), dt=0)
    assert ([result.cost for result in results] <= lengths + 1e-3).all()
    gaps = np.abs([result.points[-1] for result in results] - ends)
    # A face that a zone has cut gets a plane of its own, so a goal may snap to the next one.
    assert (gaps < (1e-3, 0.2, 1e-3)).all()
    return ends


@pytest.mark.parametrize("name", ["dungeon", "nav_test"])
def test_slides_keep_to_their_floor_on_real_levels(data, name):
    (nav, mesh), rng = baked_level(data, name), np.random.default_rng(0)
    for _ in range(20):
        x, y, z = nav.random_point(mesh, rng=rng)
        nav.add_blocker(zn.Box.around((x, y + 1, z), (4, 2, 0.01), rng.uniform(0, 180)))
    starts = np.array([nav.random_point(mesh, rng=rng) for _ in range(300)])
    for _ in range(4):
        starts = check_slides_on_a_level(nav, mesh, starts, moves_from(starts, rng))


@pytest.fixture(params=["grid", "navmesh"])
def room(request, nav):
    """It spans 0 to 24 each way, and nothing keeps a body off its walls or blockers."""
    if request.param == "grid":
        return zn.GridGraph(np.ones((SIDE, SIDE), bool), origin=(0.5, 0, 0.5))
    return nav.add_navmesh_from_outline([(0, 0), (SIDE, 0), (SIDE, SIDE), (0, SIDE)])


@pytest.mark.parametrize(
    ("target", "end"),
    [
        ((9, 7), (9, 7)),
        ((5, 5), (5, 5)),
        ((-3, 5), (0, 5)),
        ((-3, 20), (0, 20)),
        ((-9, -2), (0, 0)),
        ((1e308, 5), (24, 5)),
    ],
)
def test_a_slide_goes_along_a_wall_and_stops_in_a_corner(nav, room, target, end):
    assert nav.slide(room, (5, 5), target) == pytest.approx((end[0], 0, end[1]), abs=3e-4)


def test_a_slide_follows_a_slanting_blocker_and_a_hollow_curve(nav, room):
    wedge = nav.add_blocker(zn.Polygon([(0, 24), (24, 0), (24, 24)]))
    assert nav.slide(room, (4, 12), (16, 12)).xz == pytest.approx((14, 10), abs=3e-4)
    angles = np.linspace(0, math.pi, 41)
    arc = np.column_stack([12 + 10 * np.cos(angles), 8 + 10 * np.sin(angles)])
    wedge.box = zn.Polygon([*arc, (2, 23), (22, 23)])
    assert math.dist(nav.slide(room, (21, 9), (12, 60)).xz, (12, 18)) < 0.8


@pytest.mark.parametrize("side", [1, -1])
@pytest.mark.parametrize("kind", ["grid", "thin wall", "navmesh"])
def test_a_move_that_ends_right_on_a_wall_does_not_let_the_next_pass_it(nav, kind, side):
    graph = zn.GridGraph(np.eye(2, dtype=bool) | (kind == "thin wall"), origin=(0.5, 0, 0.5))
    for row in (0, 1) if kind == "thin wall" else ():
        graph.set_passable((row, 0), (row, 1), False)
    if kind == "navmesh":
        graph = nav.add_navmesh_from_outline([zn.Box((0, 0), (1, 1)), zn.Box((1, 1), (2, 2))])
    at = (1 + side / 2, 1 + side / 2)
    for target in (1, 1), (1 - side / 2, 1 - side / 2):
        at = nav.slide(graph, at, target)
        assert (at.x - 1) * side > 0


def test_small_steps_against_a_wall_lose_no_ground(nav, room):
    nav.add_blocker(zn.Box((10, 0), (10, 24)))
    at = zn.Vec3(9, 0, 1)
    for _ in range(400):
        at = nav.slide(room, at, (at.x + 0.05, at.z + 0.05))
    assert at.xz == pytest.approx((10, 21), abs=3e-4)
    assert at.x < 10


def test_a_body_in_a_blocker_may_leave_but_go_no_deeper(nav, room):
    nav.add_blocker(
        zn.Polygon([(4, 4), (12, 4), (12, 12), (10, 12), (10, 6), (6, 6), (6, 12), (4, 12)])
    )
    assert nav.raycast(room, (5.5, 9), (8, 9)) == zn.Hit((5.5, 0, 9), (1, 0, 0), 0)
    assert nav.nearest_wall(room, (5.5, 9), 3).distance == 0
    assert nav.slide(room, (5.5, 9), (1, 9)).x == pytest.approx(5.5, abs=3e-4)
    assert nav.slide(room, (5.5, 9), (20, 9)).x == pytest.approx(10, abs=3e-4)


def test_a_start_off_the_ground_goes_nowhere(nav, room):
    assert nav.slide(room, (-9, 5), (5, 5)) == (-9, 0, 5)
    assert nav.raycast(room, (-9, 5), (5, 5)) == zn.Hit((-9, 0, 5), (0, 0, 0), 0)
    assert nav.nearest_wall(room, (5, 50, 5), 1).distance == 0
    assert nav.random_point(room, near=(-9, 5), radius=20) is None


def test_arrays_lists_and_one_point_against_many(nav, room):
    ends = [(5, 9), (-1, 0, 5), (30, 5)]
    assert nav.raycast(room, (5, 5), ends) == [nav.raycast(room, (5, 5), end) for end in ends]
    slid = nav.slide(room, ends, np.array([5, 5]))
    assert (slid.dtype, slid.tolist()) == (float, [list(nav.slide(room, a, (5, 5))) for a in ends])
    none = np.empty((0, 3))
    assert nav.raycast(room, none, none) == nav.nearest_wall(room, [], 1) == []
    assert nav.slide(room, none, none).shape == (0, 3)
    with pytest.raises(zn.NavError, match="as many points, not 3 and 1"):
        nav.raycast(room, ends, ends[:1])


def test_a_hit_is_a_plain_value(nav, room):
    position, normal, distance = hit = nav.raycast(room, (5, 5), (-5, 5))
    assert (position, normal, distance) == ((0, 0, 5), (1, 0, 0), 5)
    assert {hit} == {pickle.loads(pickle.dumps(hit))}
    assert repr(hit).startswith("Hit(position=Vec3(x=0.0")


def test_doors_conditions_costs_and_owners_count_at_once(nav, room):
    def reach(**profile):
        return nav.raycast(room, (2, 5), (30, 5), zn.AgentProfile(**profile)).distance + 2

    assert reach() == 24
    door = nav.add_blocker(zn.Box((8, 0), (9, 24)), condition=lambda who: "key" not in who.traits)
    cart = SimpleNamespace(position=(20, 5))
    nav.add_modifier(zn.Circle((0, 0), 2), "lava", owner=cart)
    nav.add_blocker(zn.Box((4, 0), (5, 24)), mode="avoid")
    assert [reach(), reach(traits={"key": 1}), reach()] == pytest.approx([8, 24, 8])
    door.blocked = False
    assert [reach(), reach(costs={"lava": math.inf})] == pytest.approx([24, 18])
    nav.register_material_cost("lava", math.inf)
    cart.position = (15, 5)
    nav.tick()
    assert [reach(), reach(costs={"lava": 9})] == pytest.approx([13, 24])


def test_an_edit_of_a_grid_counts_at_once(nav):
    grid = drawn("..... ..... .....")
    assert nav.raycast(grid, (0, 1), (4, 1)) is None
    grid.set_walkable((1, 3), False)
    assert nav.raycast(grid, (0, 1), (4, 1)) == zn.Hit((2.5, 0, 1), (-1, 0, 0), 2.5)
    grid.set_material((1, 2), "water")
    dry = zn.AgentProfile(costs={"water": math.inf})
    assert nav.slide(grid, (0, 1), (4, 1), dry).x == pytest.approx(1.5, abs=3e-4)
    assert nav.slide(grid, (2.5, 1), (0, 1)).x == 0


@pytest.mark.parametrize("cut_corners", [False, True])
def test_only_a_grid_that_cuts_corners_lets_a_line_between_two(nav, cut_corners):
    grid = zn.GridGraph(np.eye(2), cut_corners=cut_corners)
    assert (nav.raycast(grid, (0, 0), (1, 1)) is None) == cut_corners
    assert (nav.slide(grid, (0, 0), (1, 1)).x > 0.5) == cut_corners
    points = {nav.random_point(grid, near=(0, 0), radius=2, rng=seed) for seed in range(20)}
    assert len(points) == 1 + cut_corners


def test_among_voxels_a_ceiling_is_a_wall_to_rays_and_slides(nav):
    walkable = np.ones((4, 5, 5), bool)
    walkable[2] = False
    grid = zn.GridGraph(walkable)
    assert nav.raycast(grid, (2, 0, 2), (2, 3, 2)) == zn.Hit((2, 1.5, 2), (0, -1, 0), 1.5)
    assert nav.slide(grid, (0, 0, 2), (3, 3, 2)) == pytest.approx((3, 1.5, 2), abs=3e-4)
    assert nav.slide(grid, (0, 1, 2), (3, 2)) == (3, 1, 2)
    assert nav.nearest_wall(grid, (1, 1, 2), 9) == zn.Hit((-0.5, 1, 2), (1, 0, 0), 1.5)


def test_a_new_obstacle_counts_before_any_bake(nav):
    mesh = built(nav, yard(nav))
    assert nav.raycast(mesh, (2, 12), (22, 12)) is None
    before, rock = baked(mesh), nav.add_obstacle(zn.Circle((12, 12), 2))
    assert nav.raycast(mesh, (2, 12), (22, 12)).position.x == pytest.approx(9.6, abs=0.03)
    assert nav.slide(mesh, (2, 12), (11, 12)).x == pytest.approx(9.6, abs=0.03)
    assert nav.nearest_wall(mesh, (8, 12), 5).distance == pytest.approx(1.6, abs=0.03)
    points = nav.random_point(mesh, near=[(9, 12)] * 100, radius=4, rng=0)
    assert min(math.dist(point.xz, (12, 12)) for point in points) >= 2.4
    assert baked(mesh) == before
    rock.remove()
    nav.run_until_idle()
    assert nav.raycast(mesh, (2, 12), (22, 12)) is None


def test_a_start_in_a_margin_moves_out_of_it(nav):
    mesh = built(nav, yard(nav, 24, 8))
    nav.add_blocker(zn.Box((12, 0), (12.1, 8)))
    assert nav.raycast(mesh, (11.9, 4), (2, 4)) is None
    assert nav.line_of_sight(mesh, (0.1, 4), (11.9, 4))
    assert nav.slide(mesh, (11.9, 4), (20, 5)).xz == pytest.approx((11.6, 5), abs=3e-4)
    assert nav.slide(mesh, (12.2, 4), (2, 5)).xz == pytest.approx((12.5, 5), abs=3e-4)


def test_floors_and_slopes(nav):
    hill = [(x, y, z) for x, y in [(0, 0), (12, 6), (24, 0)] for z in (0, 8)]
    mesh = nav.add_navmesh_from_polygons(
        [*hill, *floor(0, 0, 24, 8, y=10)[0]], [(0, 1, 3, 2), (2, 3, 5, 4), (6, 7, 8, 9)]
    )
    assert nav.slide(mesh, (2, 1, 4), (10, 1, 4)) == pytest.approx((10, 5, 4))
    assert nav.slide(mesh, (2, 4), (10, 4)) == pytest.approx((10, 10, 4))
    assert nav.raycast(mesh, (2, 1, 4), (10, 1, 4)) is nav.raycast(mesh, (2, 1, 4), (10, 4)) is None
    assert nav.raycast(mesh, (2, 1, 4), (10, 10, 4)) == zn.Hit((10, 5, 4), (0, -1, 0), 8)
    nav.add_blocker(zn.Box((11, 5, 0), (13, 7, 8)))
    reach = 11 - mesh.config.agent_radius
    assert nav.raycast(mesh, (2, 1, 4), (22, 1, 4)).position == pytest.approx((reach, reach / 2, 4))
    assert nav.nearest_wall(mesh, (8, 4, 4), 9).distance == pytest.approx(reach - 8)
    assert nav.raycast(mesh, (2, 10, 4), (22, 10, 4)) is None
    assert nav.nearest_wall(mesh, (10, 10, 4), 9).distance == 4


def test_only_ground_that_is_needed_must_be_built(nav):
    mesh, source = streamed(nav)
    built(nav, mesh, zn.Box((1, 1), (7, 7)))
    queries = [
        lambda reach: nav.raycast(mesh, (4, 4), (4 + reach, 4)),
        lambda reach: nav.slide(mesh, (4, 4), (4 + reach, 4)),
        lambda reach: nav.nearest_wall(mesh, (4, 4), reach),
        lambda reach: nav.random_point(mesh, near=(4, 4), radius=reach),
    ]
    for query in queries:
        query(3)
        with pytest.raises(zn.NotReady):
            query(9)
    door = nav.add_blocker(wall_at(7))
    assert all(query(9) for query in queries[:3])
    assert (len(source.calls), nav.idle) == (1, True)
    door.remove()
    built(nav, mesh, zn.Box((-15, -15), (15, 15)))
    assert [bool(query(9)) for query in queries] == [False, True, False, True]


def test_a_random_point_nearby_is_even_and_on_this_side_of_a_wall(nav, room):
    nav.add_blocker(zn.Box((13.9, 0), (14.1, 20)))  # The way round it leaves the circle.
    nav.add_blocker(zn.Circle((10, 10), 1))
    points = np.array(nav.random_point(room, near=[(12, 12)] * 3000, radius=5, rng=1))[:, ::2]
    truth = shapely.Point(12, 12).buffer(5, 256) & shapely.box(0, 0, 13.9, 24)
    truth -= shapely.Point(10, 10).buffer(1)
    assert shapely.contains_xy(truth, *points.T).all()
    if isinstance(room, zn.GridGraph):
        centers = np.argwhere(room.walkable) + 0.5
        counts = collections.Counter(map(tuple, points.tolist()))
        assert set(counts) == set(
            map(tuple, centers[shapely.contains_xy(truth, *centers.T)].tolist())
        )
        assert max(counts.values()) < 2.5 * min(counts.values())
    else:
        for part in shapely.box(0, 0, 10, 24), shapely.box(0, 13, 24, 24):
            share = shapely.contains_xy(part, *points.T).mean()
            assert share == pytest.approx((truth & part).area / truth.area, abs=0.03)
    one = nav.random_point(room, near=(12.5, 12.5), radius=5, rng=7)
    assert one == nav.random_point(room, near=(12.5, 12.5), radius=5, rng=7)
    assert nav.random_point(room, near=(12.5, 12.5), radius=0) == (12.5, 0, 12.5)


def test_wrong_uses_say_what_to_do(nav, room):
    for call, message in [
        (lambda: nav.raycast(corridor("waypoints"), (0, 0), (1, 0)), "grid or a navmesh"),
        (lambda: nav.random_point(corridor("waypoints"), near=(0, 0), radius=1), "grid or a nav"),
        (lambda: nav.random_point(room, near=(1, 1)), "near and radius"),
        (lambda: nav.random_point(room, near=(1, 1), radius=1, reachable_from=(1, 1)), "not both"),
        (lambda: nav.random_point(room, near=(1, 1), radius=-1), "radius must"),
        (lambda: nav.random_point(room, near=(1, math.nan), radius=1), "of near"),
        (lambda: nav.slide(room, [(1, 1), (math.inf, 1)], (1, 1)), r"a\[1\]"),
    ]:
        with pytest.raises(zn.NavError, match=message):
            call()
    nav.slide(room, (1, 1), (2, 2))
    room.remove() if isinstance(room, zn.NavMesh) else nav.close()
    with pytest.raises(zn.NavError, match=r"removed|closed"):
        nav.slide(room, (1, 1), (2, 2))


def test_a_query_keeps_no_graph_alive(nav):
    grid = drawn("... ...")
    nav.raycast(grid, (0, 0), (1, 1), zn.AgentProfile(traits={"home": grid}))
    reference = weakref.ref(grid)
    del grid
    gc.collect()
    assert reference() is None
    assert not nav._surfaces._kept
