"""A navmesh from an outline, against shapely's regions and a visibility graph of them."""

import itertools
import math

import numpy as np
import pytest
import shapely
from hypothesis import example, given, settings
from hypothesis import strategies as st

import zeronav_async as zn
from tests.navmesh import yards
from tests.worlds import settle

seeds = st.integers(0, 2**32)


def square(x, z, far_x, far_z):
    return [(x, z), (far_x, z), (far_x, far_z), (x, far_z)]


ROOM = square(0, 0, 30, 20)
ACROSS = (2, 10), (28, 10)


def inside(ring):
    """The faces of its own crossings that it winds round."""
    lines = shapely.node(shapely.LineString([*ring, ring[0]]))
    faces = shapely.get_parts(shapely.polygonize(shapely.get_parts(lines)))
    points = np.array([complex(*point) for point in ring])

    def winds(face):
        arms = points - complex(*face.point_on_surface().coords[0])
        return abs(np.angle(np.roll(arms, 1) * arms.conj()).sum()) > 1

    return shapely.union_all([face for face in faces if face.area > 1e-9 and winds(face)])


def random_world(rng, is_on_a_lattice):
    """On the lattice, edges lie on each other and on corners, and rings cross themselves."""
    offset = rng.choice([0, -17, 5000]), rng.choice([0, -13])
    outline = yards.star(rng, (15, 15), 22, 14)
    holes = [yards.star(rng, rng.uniform(2, 28, 2), 5, rng.integers(3, 8)) for _ in range(7)]
    if is_on_a_lattice:
        outline = np.array(square(0, 0, 32, 32))
        holes = [(hole / 2).round() * 2 for hole in holes] + [rng.integers(0, 8, (5, 2)) * 2]
    outline, holes = outline + offset, [hole + offset for hole in holes]
    return outline, holes, inside(outline) - shapely.union_all(list(map(inside, holes)))


def costs_on(nav, mesh, points):
    pairs = itertools.product(points, repeat=2)
    return np.reshape([nav.find_path(mesh, *pair).cost for pair in pairs], (len(points), -1))


@settings(max_examples=30)
@given(seeds, st.booleans())
def test_paths_are_the_shortest_in_the_region(seed, is_on_a_lattice):
    rng, nav = np.random.default_rng(seed), zn.Runtime()
    outline, holes, region = random_world(rng, is_on_a_lattice)
    mesh = nav.add_navmesh_from_outline(outline, holes)
    assert mesh.statistics().area == pytest.approx(region.area, abs=1e-4)
    # No path leads through a point where walls touch, which shapely cannot be told.
    region = region.buffer(-1e-5, join_style="mitre", mitre_limit=2)
    points = yards.points_on(region, rng, 7)
    truth = yards.visibility_costs(region, points)
    assert costs_on(nav, mesh, points) == pytest.approx(truth, abs=5e-4)


@settings(max_examples=16)
@given(seeds, st.booleans(), st.sampled_from([0.05, 0.45, 1.3]))
def test_a_radius_is_kept_from_every_wall_and_at_most_a_hundredth_more(seed, on_lattice, radius):
    rng, nav = np.random.default_rng(seed), zn.Runtime()
    outline, holes, region = random_world(rng, on_lattice)
    mesh = nav.add_navmesh_from_outline(outline, holes, agent_radius=radius)
    surface = yards.surface_of(mesh)
    assert region.covers(surface)
    assert surface.distance(region.boundary) >= radius - 2e-5
    assert (region.buffer(-1.01 * radius, quad_segs=32) - surface).area < 1e-6
    points = yards.points_on(surface, rng, 6)
    truth = yards.visibility_costs(surface, points)
    assert costs_on(nav, mesh, points) == pytest.approx(truth, abs=1e-4)


@settings(max_examples=15)
@given(seeds, st.sampled_from([1e-8, 1e-7, 1e-6]), st.sampled_from([0, 0.3]))
@example(8, 1e-7, 0)
def test_walls_that_touch_but_for_rounding_give_the_paths_of_the_exact_ones(seed, noise, radius):
    rng, nav = np.random.default_rng(seed), zn.Runtime()
    outline, holes, _ = random_world(rng, True)
    shaken = [ring + rng.uniform(-noise, noise, ring.shape) for ring in (outline, *holes)]
    exact = nav.add_navmesh_from_outline(outline, holes, agent_radius=radius)
    mesh = nav.add_navmesh_from_outline(shaken[0], shaken[1:], agent_radius=radius)
    points = [nav.random_point(exact, rng=seed) for seed in range(6)]
    truth = costs_on(nav, exact, points)
    assert costs_on(nav, mesh, points) == pytest.approx(truth, abs=1e-4 + radius / 100)


def test_a_path_bends_at_the_very_corners_that_were_given(nav):
    mesh = nav.add_navmesh_from_outline(ROOM, [[(10.1, 13.7), (14.3, -1), (20.7, 12.9)]])
    points = nav.find_path(mesh, *ACROSS).points.tolist()
    assert points == [[2, 0, 10], [10.1, 0, 13.7], [20.7, 0, 12.9], [28, 0, 10]]


def test_a_path_round_a_corner_follows_the_arc(nav):
    mesh = nav.add_navmesh_from_outline(ROOM, [square(10, -5, 20, 12)], agent_radius=2)
    cost = nav.find_path(mesh, (8, 3), (22, 3)).cost
    assert 0 < cost - (28 + 2 * math.pi) < 0.04


@pytest.mark.parametrize(("gap", "is_open"), [(0, False), (0.99, False), (1.02, True)])
@pytest.mark.parametrize("scale", [0.01, 1, 1000])
def test_a_gap_between_two_tips_is_open_if_the_body_fits(nav, gap, is_open, scale):
    holes = np.array([[(10, -1), (15, 10), (21, -1)], [(8, 21), (15, 10 + gap), (20, 21)]])
    mesh = nav.add_navmesh_from_outline(
        np.multiply(ROOM, scale), holes * scale, agent_radius=0.5 * scale
    )
    assert bool(nav.find_path(mesh, *np.multiply(ACROSS, scale))) == is_open


@pytest.mark.parametrize(
    "holes",
    [
        [square(10, 0, 15, 10), square(15, 10, 20, 20)],
        [square(10, 0, 20, 10), square(12, 10, 18, 20)],
        [[(10, 0), (20, 0), (20, 11), (10, 9)], [(11, 9.2), (19, 10.8), (15, 25)]],
    ],
)
def test_holes_that_touch_each_other_and_the_outline_leave_no_way(nav, holes):
    mesh = nav.add_navmesh_from_outline(ROOM, holes)
    assert nav.find_path(mesh, *ACROSS).reason == "unreachable"


@pytest.mark.parametrize("radius", [0, 0.5])
@pytest.mark.parametrize(
    ("outline", "holes"),
    [
        ([*ROOM, ROOM[0]], []),
        ([(0, 0), (0, 0), (7, 0), (30, 0), (40, 0), (30, 0), (30, 20), (0, 20)], []),
        (ROOM + ROOM, []),
        ([square(0, 0, 15, 20), square(15, 0, 30, 20)[::-1], square(5, 5, 25, 15)], []),
        (ROOM, [[(15, -5), (15, 5), (15, 25)], [(3, 3)] * 4, square(30, 0, 40, 20)]),
        (ROOM, [square(-9e6, -9e6, -1, 9e6)]),
    ],
    ids=["closed", "spike", "twice", "united", "holes without ground", "huge hole"],
)
def test_every_way_to_give_a_plain_room(nav, outline, holes, radius):
    mesh = nav.add_navmesh_from_outline(iter(outline), iter(holes), agent_radius=radius)
    assert mesh.statistics().area == pytest.approx((30 - 2 * radius) * (20 - 2 * radius))
    assert nav.find_path(mesh, *ACROSS).cost == pytest.approx(26)


def test_shapes_and_points_with_heights_serve_as_polygons(nav):
    holes = [
        zn.Circle((5, 5), 2),
        zn.Polygon(square(9, 9, 11, 12)),
        zn.Box.around((20, 9), (2, 4), 30),
    ]
    for outline in zn.Box((0, 0), (30, 20)), [zn.Polygon(ROOM)], [(x, 0, z) for x, z in ROOM]:
        area = nav.add_navmesh_from_outline(outline, holes).statistics().area
        assert area == pytest.approx(600 - 4 * math.pi - 6 - 8, abs=0.01)


def test_a_ring_may_reach_its_hole_by_a_slit_which_is_no_wall(nav):
    ring = [*ROOM, (0, 0), *square(10, 8, 20, 12)[:1], *square(10, 8, 20, 12)[::-1]]
    meshes = [
        nav.add_navmesh_from_outline(*polygons, agent_radius=0.5)
        for polygons in ([ring], [ROOM, [square(10, 8, 20, 12)]])
    ]
    assert meshes[0].statistics().area == pytest.approx(meshes[1].statistics().area)
    assert nav.line_of_sight(meshes[0], (2, 6), (6, 2))


def test_a_fine_curve_and_many_holes_make_few_polygons(nav):
    angles = np.linspace(0, 2 * math.pi, 3000, endpoint=False)
    holes = [square(x, z, x + 2, z + 2) for x in range(-60, 60, 6) for z in range(-60, 60, 6)]
    mesh = nav.add_navmesh_from_outline(100 * np.c_[np.cos(angles), np.sin(angles)], holes)
    assert mesh.statistics().area == pytest.approx(math.pi * 1e4 - 4 * len(holes), rel=1e-5)
    assert mesh.statistics().polygons < 3 * len(holes)


def test_zones_links_obstacles_and_agents_work_on_it(nav):
    mesh = nav.add_navmesh_from_outline(ROOM, [square(14, -1, 16, 15)], agent_radius=0.5)
    assert nav.find_path(mesh, (0, 0), (30, 0))
    assert nav.find_path(mesh, (2, 10), (15, 10)).reason == "goal_off_graph"
    agent = nav.create_agent(mesh, ACROSS[0])
    assert (agent.radius, nav.run_until(agent.move_to(ACROSS[1]), dt=0.05)) == (0.5, "arrived")
    nav.add_obstacle(zn.Box((14, 15.9), (16, 19.1)))
    settle(nav)
    assert nav.find_path(mesh, *ACROSS).reason == "unreachable"
    nav.add_link((13, 10), (17, 10), cost=1)
    nav.register_material_cost("mud", 3)
    nav.add_modifier(zn.Box((20, -1), (22, 21)), "mud")
    assert nav.find_path(mesh, *ACROSS).cost == pytest.approx(27, rel=0.02)
    with pytest.raises(ValueError, match="radius"):
        nav.find_path(mesh, *ACROSS, zn.AgentProfile(radius=0.6))


@pytest.mark.parametrize(
    ("cause", "arguments"),
    [
        ("outline must be a polygon of 3", {"outline": ROOM[:2]}),
        ("outline must be a polygon of 3", {"outline": []}),
        ("outline has no area", {"outline": [(0, 0), (1, 1), (5, 5)]}),
        ("outline has no area", {"outline": [(0, 0), (1, 0), (5, 0)]}),
        ("outline has no area", {"outline": [(1, 1)] * 3}),
        ("Y is up", {"outline": [(0, 0, 0), (9, 0, 0), (9, 9, 0)]}),
        ("no area outside the holes", {"holes": [ROOM]}),
        (r"holes\[0\] must be a polygon", {"holes": square(1, 1, 2, 2)}),
        (r"holes\[1\]", {"holes": [ROOM, square(1, 1, 2, math.nan)]}),
        (r"outline\[1\] must be a number", {"outline": [ROOM, square(1, 1, 2, 2e7)]}),
        ("agent_radius is 10, and no ground", {"agent_radius": 10}),
    ],
)
def test_wrong_input_is_named(nav, cause, arguments):
    with pytest.raises(zn.NavError, match=cause):
        nav.add_navmesh_from_outline(**{"outline": ROOM, **arguments})
    assert nav.navmeshes == ()
