"""Circles and polygons serve wherever a box does, on every graph, and agree with shapely."""

import copy
import gc
import itertools
import math
import pickle
from types import SimpleNamespace

import numpy as np
import pytest
import shapely
from scipy.sparse import csr_matrix
from scipy.sparse.csgraph import dijkstra

import zeronav_async as zn
from tests.navmesh import yards
from tests.navmesh.grounds import built, yard
from tests.shapes import outline, random_shape, star
from zeronav_async import roads

CUP = [(-3, -3), (3, -3), (3, 3), (2, 3), (2, -2), (-2, -2), (-2, 3), (-3, 3)]
"""It is open towards +Z."""
SIDE = 40


def cup_at(x, z, **options):
    return zn.Polygon(np.add(CUP, (x, z)), **options)


def line_of(result):
    return shapely.LineString(result.points[:, ::2])


@pytest.mark.parametrize("seed", range(12))
def test_contains_agrees_with_shapely_wherever_an_owner_stands(nav, seed):
    rng = np.random.default_rng(seed)
    local = random_shape(rng, rng.uniform(-2, 2, 2), 5)
    owner = SimpleNamespace(position=rng.uniform(-2, 2, 2), yaw=rng.uniform(0, 360))
    carried = nav.add_blocker(local, owner=owner).world_box
    truth = shapely.affinity.rotate(outline(local), -owner.yaw, origin=(0, 0))
    truth = shapely.affinity.translate(truth, *owner.position)
    assert type(carried) is type(local)
    assert outline(carried).symmetric_difference(truth).area < 1e-3
    points = rng.uniform(-8, 8, (300, 2))
    for twin in carried, pickle.loads(pickle.dumps(carried)), copy.deepcopy(carried):
        assert (twin, hash(twin)) == (carried, hash(carried))
        assert list(map(twin.contains, points)) == shapely.contains_xy(truth, *points.T).tolist()


def test_a_shape_is_closed_and_keeps_to_its_heights():
    cup, circle = cup_at(0, 0, y=(1, 2)), zn.Circle((0, 9, 0), 3, y=(1, 2))
    assert all(map(cup.contains, [*CUP, (0, -2), (3, 1, 0), (3, 2, 0)]))
    assert not any(map(cup.contains, [(0, 0), (0, 3), (3, 0.9, 0), (3, 2.1, 0)]))
    assert circle.contains((3, 2, 0))
    assert not circle.contains((0, 0, 0))
    assert cup.center == circle.center == (0, 1.5, 0)
    assert zn.Circle((0, 0), 1, y=(0, math.inf)).contains((0, 1e9, 0))


@pytest.mark.parametrize(
    "points",
    [
        [(0, 0), (4, 4), (4, 0), (0, 2)],
        [(0, 0), (1, 1), (3, 3), (3, -1), (1, 1), (0, 2)],
        [(0, 0), (4, 0), (4, 4), (0, 4)] * 2,
    ],
    ids=["between corners", "at a corner", "twice round"],
)
def test_a_polygon_that_crosses_itself_is_refused(points):
    with pytest.raises(zn.NavError, match=r"points .* cross near"):
        zn.Polygon(points)


def test_a_polygon_may_touch_itself_round_a_hole(nav):
    outer, inner = [(2, 2), (14, 2), (14, 14), (2, 14)], [(5, 5), (5, 11), (11, 11), (11, 5)]
    nav.add_blocker(zn.Polygon([*outer, outer[0], *inner, inner[0]]))
    for graph in zn.GridGraph(np.ones((17, 17), bool)), built(nav, yard(nav, 17, 17)):
        assert nav.find_path(graph, (6, 6), (10, 10)).cost == pytest.approx(math.hypot(4, 4))
        assert nav.find_path(graph, (6, 6), (1, 1)).reason == "unreachable"


def lattice_graphs():
    """One lattice, as a grid that cuts corners, as waypoints and as callbacks."""
    points = np.array(list(itertools.product(range(SIDE), repeat=2)))
    steps = [step for step in itertools.product((-1, 0, 1), repeat=2) if any(step)]

    def neighbors(node):
        for x, z in np.add(node, steps).tolist():
            if 0 <= x < SIDE and 0 <= z < SIDE:
                yield (x, z), math.dist(node, (x, z))

    near = shapely.STRtree(shapely.points(points)).query(shapely.points(points), "dwithin", 1.5).T
    edges = near[near[:, 0] < near[:, 1]]
    grid = zn.GridGraph(np.ones((SIDE, SIDE), bool), cut_corners=True)
    callbacks = zn.CallbackGraph(neighbors, lambda node: node)
    return points, edges, grid, zn.WaypointGraph(points, edges), callbacks


@pytest.mark.parametrize("seed", range(5))
def test_edges_cost_what_shapely_says_on_grids_waypoints_and_callbacks(nav, seed):
    rng, (points, edges, grid, waypoints, callbacks) = np.random.default_rng(seed), lattice_graphs()
    lines, middles = shapely.linestrings(points[edges]), points[edges].mean(axis=1)
    costs, excluded = shapely.length(lines), []
    for number in range(9):
        shape = random_shape(rng, rng.uniform(0, SIDE, 2), 14 if number < 4 else 6)
        if number == 0:
            shape = star(rng, (20, 20), 60, corners=700)
        if number < 4:
            nav.register_material_cost(str(number), multiplier := [1.5, 0.4, 3, 7][number])
            nav.add_modifier(shape, str(number))
            costs[shapely.intersects_xy(outline(shape), *middles.T)] *= multiplier
        else:
            nav.add_blocker(shape) if number % 2 else excluded.append(shape)
            costs[shapely.intersects(outline(shape), lines)] = math.inf
    is_open = np.isfinite(costs)
    matrix = csr_matrix((costs[is_open], edges[is_open].T), shape=(len(points),) * 2)
    for start, goal in rng.choice(np.unique(edges[is_open]), (6, 2)):
        truth = dijkstra(matrix, directed=False, indices=start)[goal]
        a, b = tuple(points[start].tolist()), tuple(points[goal].tolist())
        for graph in grid, waypoints, callbacks:
            assert nav.find_path(graph, a, b, exclude=excluded).cost == pytest.approx(truth)
    for shape in excluded:
        nav.add_blocker(shape)
    field = nav.run_until(nav.flow_field(grid, b))
    truth = dijkstra(matrix, directed=False, indices=goal)
    assert field.cost(points) == pytest.approx(truth)


@pytest.mark.parametrize("seed", range(8))
def test_a_straight_line_pays_once_for_the_length_inside(nav, seed):
    rng = np.random.default_rng(seed)
    shape = random_shape(rng, (20, 0.3), 12) if seed else cup_at(20, 0)
    nav.register_material_cost("mud", 3)
    nav.add_modifier(shape, "mud")
    net = roads.RoadNetwork(nav)
    net.add_edge(net.add_node((0, 0)), net.add_node((40, 0)), lanes=(1, 0))
    nav.run_until(net.build())
    strip = nav.add_navmesh_from_polygons(*yards.floor(0, -1e-3, 40, 1e-3))
    for graph, error in (net, 1e-4), (strip, 5e-3):
        result = nav.find_path(graph, (1, 0), (39, 0))
        inside = line_of(result).intersection(outline(shape)).length
        assert result.cost == pytest.approx(38 + 2 * inside, rel=error)


@pytest.mark.parametrize("seed", range(10))
def test_navmesh_paths_go_round_grown_shapes_as_shapely_does(seed):
    rng = np.random.default_rng(seed)
    nav, mesh = yards.baked(yards.random_yard(rng, walls=2))
    ground = yards.surface_of(mesh)
    shapes = [random_shape(rng, center, 4) for center in yards.points_on(ground, rng, 5)]
    for shape in shapes[1:]:
        nav.add_blocker(shape)
    solid = shapely.union_all([outline(shape, 0.4 - 1e-5, 6) for shape in shapes])
    roomy = shapely.union_all([outline(shape, 0.425, 6) for shape in shapes])
    points = yards.points_on(ground.difference(roomy), rng, 6)
    least, most = (yards.visibility_costs(ground - each, points) for each in (solid, roomy))
    for start, goal in itertools.combinations(range(len(points)), 2):
        result = nav.find_path(mesh, points[start], points[goal], exclude=shapes[0])
        assert least[start, goal] - 1e-4 <= result.cost <= most[start, goal] + 0.02
        assert not (result and line_of(result).intersects(solid))


@pytest.mark.parametrize("seed", range(6))
def test_a_navmesh_path_through_a_modifier_is_near_the_cheapest(nav, seed):
    """The truth goes by points along the shape's border, each joined to every other."""
    rng, rate = np.random.default_rng(seed), [0.4, 1.3, 4][seed % 3]
    shape = star(rng, (12, 12), 7) if seed % 2 else zn.Circle(rng.uniform(11, 13, 2), 5)
    mesh, zone = built(nav, yard(nav)), outline(shape, quad_segs=24)
    nav.register_material_cost("odd", rate)
    nav.add_modifier(shape, "odd")
    ends = [(2, rng.uniform(6, 18)), (22, rng.uniform(6, 18)), (12, 12)]
    nodes = np.vstack([ends, shapely.get_coordinates(zone.segmentize(0.5))[1:]])
    pairs = np.triu_indices(len(nodes), 1)
    lines = shapely.linestrings(nodes[np.transpose(pairs)])

    def cost_of(lines):
        inside = shapely.intersection(lines, zone.buffer(1e-6 if rate < 1 else -1e-6, 1))
        return shapely.length(lines) + (rate - 1) * shapely.length(inside)

    truths = dijkstra(csr_matrix((cost_of(lines), pairs), (len(nodes),) * 2), False, 0)
    for goal in 1, 2:
        result = nav.find_path(mesh, ends[0], ends[goal])
        assert result.cost == pytest.approx(truths[goal], rel=0.02)
        assert cost_of(line_of(result)) == pytest.approx(truths[goal], rel=0.02)


def test_a_shape_keeps_to_its_own_floor(nav):
    nav.add_geometry(*yards.floor(0, 0, 24, 4, y=5))
    mesh = built(nav, yard(nav, 24, 4))
    nav.add_blocker(zn.Circle((8, 2), 3, y=(0, 2)))
    nav.add_blocker(cup_at(16, 2, y=(0, 2)))
    assert not nav.find_path(mesh, (1, 0, 2), (23, 0, 2))
    assert nav.find_path(mesh, (1, 5, 2), (23, 5, 2)).cost == pytest.approx(22)


@pytest.mark.parametrize("shape", [cup_at(12, 12), zn.Circle((12, 12), 3)], ids=["cup", "circle"])
def test_an_obstacle_is_carved_with_the_radius_round_it_and_gives_cover(nav, shape):
    nav.add_geometry(*yards.floor(0, 0, 24, 24))
    mesh = built(nav, nav.add_navmesh())
    whole = yards.surface_of(mesh)
    obstacle = nav.add_obstacle(zn.Box((1, 1), (2, 2)))
    obstacle.box = shape
    nav.run_until_idle(dt=1)
    ground = yards.surface_of(mesh)
    assert ground.distance(outline(shape)) > 0.25
    assert whole.difference(outline(shape, 0.9)).difference(ground).area < 1e-3
    cover = mesh.find_cover(near=(12, 12), threat=(12, 1, 2), radius=9)
    assert len(cover) > 3
    assert all(shapely.LineString([spot.xz, (12, 2)]).intersects(outline(shape)) for spot in cover)


@pytest.mark.parametrize("seed", range(16))
def test_obstacles_carve_at_once_what_shapely_takes_away(nav, seed):
    rng = np.random.default_rng(seed)
    imported = nav.add_navmesh_from_polygons(*yards.floor(0, 0, 24, 24))
    margins = {imported: 0, built(nav, yard(nav)): 0.4}
    wholes = {mesh: yards.surface_of(mesh) for mesh in margins}
    owner = SimpleNamespace(position=(12, 12), yaw=rng.choice([0, 90, 31]))
    shapes = [random_shape(rng, rng.uniform(-9, 9, 2), 9) for _ in range(3)]
    solid = shapely.union_all([outline(nav.add_obstacle(s, owner=owner).world_box) for s in shapes])
    points = rng.uniform(1, 23, (150, 2))
    gaps = shapely.distance(solid, shapely.points(points))
    for mesh, margin in margins.items():
        is_ground = [nav.find_nearest_point(mesh, at, max_distance=1e-6) for at in points]
        is_ground = np.array([found is not None for found in is_ground])
        assert shapely.contains_xy(wholes[mesh], *points.T).all()
        assert not is_ground[gaps <= margin].any()
        assert is_ground[gaps > margin + 0.02].all()


@pytest.fixture(params=["grid", "navmesh"])
def ground(request, nav):
    if request.param == "grid":
        return zn.GridGraph(np.ones((25, 25), bool))
    return built(nav, yard(nav))


def test_a_live_path_is_blocked_by_the_shape_and_not_by_its_bounds(nav, ground):
    path, cart = nav.create_path(ground), SimpleNamespace(position=(12, 12), yaw=0)
    nav.run_until(path.compute((12, 22), (12, 12)))
    blocker = nav.add_blocker(zn.Polygon(CUP), owner=cart)
    for cart.yaw, status in [(0, "success"), (10, "success"), (90, "blocked")]:
        nav.run_until_idle(dt=0.1)
        gc.collect()
        assert path.status == status
    blocker.box = zn.Circle((2.5, -2.5), 2)
    assert nav.run_until(path.compute((12, 22), (12, 12))).cost == pytest.approx(10)


def test_agents_leave_a_cup_by_its_mouth(nav, ground):
    shapes = [cup_at(12.3, 12.3), zn.Circle((7, 10), 1.2)]
    for shape in shapes:
        nav.add_blocker(shape)
    solid = shapely.union_all([outline(shape) for shape in shapes])
    agents = [
        nav.create_agent(ground, (11 + x, 11 + z), radius=0.3) for x in (0, 2) for z in (0, 2)
    ]
    for number, agent in enumerate(agents):
        agent.move_to((9 + 2 * number, 3))
    trails = []
    for _ in range(400):
        nav.tick(0.05)
        trails.append(nav.agent_positions()[:, ::2])
    assert [agent.state for agent in agents] == ["arrived"] * 4
    assert not shapely.intersects(solid, shapely.linestrings(np.swapaxes(trails, 0, 1))).any()


def test_a_search_keeps_the_polygons_that_it_began_with(stepped):
    rng, grid = np.random.default_rng(1), zn.GridGraph(np.ones((200, 200), bool))
    blocker = stepped.add_blocker(star(rng, (100, 100), 90, corners=300))
    truth = stepped.find_path(zn.GridGraph(grid.walkable), (0, 0), (199, 199)).cost
    job = stepped.create_path(grid).compute((0, 0), (199, 199))
    stepped.tick(0)
    stepped.tick(0)
    assert not job.done
    for _ in range(30):  # Their rings would take the memory of one that was freed.
        blocker.box = star(rng, (900, 900), 90, corners=300)
    assert stepped.run_until(job, dt=0).cost == pytest.approx(truth)
