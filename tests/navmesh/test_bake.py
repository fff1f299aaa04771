"""The geometry of baked meshes."""

import math

import numpy as np
import pytest
import shapely
from hypothesis import example, given, settings
from hypothesis import strategies as st

import zeronav_async as zn
from tests.navmesh import yards

seeds = st.integers(0, 2**32)


def hills(rng, side=24, height=1.0):
    xs, zs = np.meshgrid(np.arange(side + 1.0), np.arange(side + 1.0))
    ys = (
        height * np.sin(xs / rng.uniform(2, 5) + rng.uniform(0, 6)) * np.cos(zs / rng.uniform(2, 5))
    )
    first = (np.arange(side)[:, None] * (side + 1) + np.arange(side)).reshape(-1, 1)
    triangles = np.vstack(
        [first + np.array(corners) for corners in [(0, side + 1, 1), (1, side + 1, side + 2)]]
    )
    return np.column_stack([xs.ravel(), ys.ravel(), zs.ravel()]), triangles


def heights_at(geometry, points):
    """Of every upward triangle over each point, with NaN for those that are not."""
    a, b, c = geometry[0][geometry[1]].transpose(1, 0, 2)[:, :, None]

    def turn(p, q, r):
        return (q[..., 2] - p[..., 2]) * (r[..., 0] - p[..., 0]) - (q[..., 0] - p[..., 0]) * (
            r[..., 2] - p[..., 2]
        )

    weights = np.array([turn(b, c, points), turn(c, a, points), turn(a, b, points)])
    with np.errstate(all="ignore"):
        heights = (weights * np.array([a, b, c])[..., 1]).sum(axis=0) / weights.sum(axis=0)
    return np.where((weights >= -1e-9).all(axis=0), heights, np.nan)


def stairs(rise, tread=0.4, steps=10):
    flight = [
        yards.block((4 + (i + 0.5) * tread, (i + 1) * rise / 2, 3), (tread, (i + 1) * rise, 6))
        for i in range(steps)
    ]
    top = 4 + steps * tread
    return yards.joined(
        [yards.floor(0, 0, 4, 6), *flight, yards.floor(top, 0, top + 4, 6, steps * rise)]
    )


def assert_follows_floor(result, geometry, limit):
    fractions = np.linspace(0, 1, 9)[:, None, None]
    along = (result.points[:-1] * (1 - fractions) + result.points[1:] * fractions).reshape(-1, 3)
    assert np.nanmin(np.abs(heights_at(geometry, along) - along[:, 1]), axis=0).max() <= limit


@settings(max_examples=15)
@given(seeds)
def test_the_surface_keeps_its_distance_from_walls_and_loses_little_more(seed):
    vertices, _ = geometry = yards.random_yard(np.random.default_rng(seed))
    _, mesh = yards.baked(geometry)
    ground = shapely.MultiPoint(vertices[:4, ::2]).convex_hull
    walls = [
        shapely.MultiPoint(block[:, ::2]).convex_hull for block in vertices[4:].reshape(-1, 8, 3)
    ]
    surface, free = yards.surface_of(mesh), ground - shapely.union_all(walls)
    assert free.buffer(-(0.4 - 0.101)).covers(surface)
    assert surface.buffer(0.21).covers(free.buffer(-1.0))
    corners = np.take(*mesh.triangles(), axis=0)
    corners = corners[corners[:, :, 1].max(axis=1) < 0.5]
    areas = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])[:, 1] / 2
    assert (areas > 0).all()
    assert areas.sum() == pytest.approx(surface.area, rel=1e-5)  # So none overlaps another.


@settings(max_examples=8)
@given(seeds)
def test_meshes_and_paths_follow_rolling_ground(seed):
    rng = np.random.default_rng(seed)
    geometry = hills(rng)
    nav, mesh = yards.baked(geometry)
    middles = np.take(*mesh.triangles(), axis=0).mean(axis=1)
    assert np.nanmax(np.abs(heights_at(geometry, middles) - middles[:, 1])) < 0.3
    for start, goal in rng.uniform(1, 23, (6, 2, 2)):
        result = nav.find_path(mesh, start, goal)
        assert result.cost == pytest.approx(math.dist(start, goal))
        assert result.length >= result.cost
        assert_follows_floor(result, geometry, 0.35)


@pytest.mark.parametrize(
    ("rise", "is_climbed"), [(0.1, True), (0.25, True), (0.5, True), (0.6, False)]
)
def test_stairs_are_climbed_up_to_max_step(rise, is_climbed):
    geometry = stairs(rise, tread=0.6)
    nav, mesh = yards.baked(geometry)
    result = nav.find_path(mesh, (1, 0, 2), (12, 10 * rise, 4))
    assert bool(result) == is_climbed
    if result:
        assert_follows_floor(result, geometry, 0.5)


@pytest.mark.parametrize(("degrees", "is_climbed"), [(30, True), (45, True), (47, False)])
def test_ramps_are_climbed_up_to_max_slope(degrees, is_climbed):
    top = 6 * math.tan(math.radians(degrees))
    ramp = yards.floor(4, 0, 10, 6)
    ramp[0][2:, 1] = top
    nav, mesh = yards.baked(
        yards.joined([yards.floor(0, 0, 4, 6), ramp, yards.floor(10, 0, 14, 6, top)])
    )
    assert bool(nav.find_path(mesh, (1, 0, 3), (12, top, 3))) == is_climbed


@pytest.mark.parametrize(("headroom", "is_passed"), [(1.8, True), (1.7, False)])
def test_a_bridge_is_passed_under_only_with_headroom(headroom, is_passed):
    deck = yards.block((10, headroom + 0.1, 3), (4, 0.2, 20))
    nav, mesh = yards.baked(yards.joined([yards.floor(0, 0, 20, 6), deck]))
    assert bool(nav.find_path(mesh, (2, 0, 3), (18, 0, 3))) == is_passed
    assert nav.find_path(
        mesh, (10, headroom + 0.2, -5), (10, headroom + 0.2, 11)
    ).length == pytest.approx(16)


def test_a_spiral_ramp_passes_over_itself():
    angles = np.linspace(0, 4 * math.pi, 97)
    rims = [np.column_stack([r * np.cos(angles), angles * 0.5, r * np.sin(angles)]) for r in (2, 6)]
    strip = [(i, i + 1, 97 + i) for i in range(96)] + [(i + 1, 98 + i, 97 + i) for i in range(96)]
    geometry = np.vstack(rims), np.array(strip)
    nav, mesh = yards.baked(geometry)
    result = nav.find_path(mesh, (0, math.pi / 4, 4), (0, 5 * math.pi / 4, 4))
    assert 2 * math.pi * 2.4 < result.cost < 2 * math.pi * 3.2
    assert_follows_floor(result, geometry, 0.3)


@settings(max_examples=10)
@given(seeds)
def test_neither_slicing_nor_the_order_of_triangles_changes_the_mesh(seed):
    rng = np.random.default_rng(seed)
    vertices, triangles = yards.joined([hills(rng), yards.random_yard(rng)])
    _, plain = yards.baked((vertices, triangles))
    doubled = rng.permutation(np.vstack([triangles, triangles[::3]]))
    _, other = yards.baked((vertices, doubled), budget_steps=1)
    assert len(plain.triangles()[1])
    for ours, theirs in zip(plain.triangles(), other.triangles(), strict=True):
        assert np.array_equal(ours, theirs)


@settings(max_examples=40)
@given(seeds, st.sampled_from([0, 0, 0.2, 0.4]))
@example(1080, 0)  # Faces that go more than a full turn round a vertex,
@example(3495, 0)  # and round one on a seam.
def test_any_soup_bakes_into_a_mesh_on_which_searches_and_floods_agree(seed, radius):
    rng = np.random.default_rng(seed)
    scales = rng.choice([1e-9, 0.05, 2, 9], (60, 1, 1)) * (1, rng.choice([0.05, 0.3, 1]), 1)
    corners = rng.uniform(0, 12, (60, 1, 3)) * (1, 0.4, 1) + rng.normal(size=(60, 3, 3)) * scales
    corners[::7] = corners[::7].round()
    corners[::11, 2] = corners[::11, 1]
    nav = zn.Runtime()
    for part, material in enumerate([None, "grass", "sand"]):
        nav.add_geometry(
            corners[part::3].reshape(-1, 3), np.arange(60).reshape(-1, 3), material=material
        )
    nav.add_geometry(*yards.floor(0, 0, 12, 12))
    config = zn.NavMeshConfig(agent_radius=radius, agent_height=0.8, sector_size=5, max_slope=70)
    mesh = nav.add_navmesh(config)
    nav.run_until(mesh.build())
    for _ in range(6):
        start = nav.random_point(mesh, rng=rng)
        goal = nav.random_point(mesh, rng=rng, reachable_from=start)
        there, back = nav.find_path(mesh, start, goal), nav.find_path(mesh, goal, start)
        assert there
        assert back.cost == pytest.approx(there.cost, abs=1e-5)


@pytest.mark.parametrize(
    "geometry",
    [
        (np.array([(0, 0, 0), (9, 0, 0), (9, 5, 0), (0, 5, 0)]), [(0, 1, 2), (0, 2, 3)]),
        (yards.floor(0, 0, 9, 9)[0], [(2, 1, 0), (3, 2, 0)]),
        yards.floor(0, 0, 30, 1e-7),
        (np.zeros((3, 3)), [(0, 1, 2)]),
        (np.zeros((0, 3)), []),
    ],
    ids=["a wall", "a ceiling", "a sliver", "a point", "nothing"],
)
def test_what_cannot_be_stood_on_gives_an_empty_mesh(geometry):
    nav, mesh = yards.baked(geometry)
    assert mesh.triangles()[1].shape == (0, 3)
    assert nav.find_path(mesh, (1, 0), (2, 0)).reason == "start_off_graph"


@pytest.mark.parametrize(("rise", "max_step"), [(0.4, 0.5), (0.25, 0.25)])
def test_steep_stairs_are_climbed_if_each_step_can_be(rise, max_step):
    nav, mesh = yards.baked(stairs(rise, tread=0.3), max_step=max_step)
    assert nav.find_path(mesh, (1, 0, 2), (9, 10 * rise, 4))


@pytest.mark.parametrize("max_step", [0, 0.1])
def test_a_ramp_is_no_step(max_step):
    ramp = yards.floor(4.05, 0, 10.05, 6)
    ramp[0][2:, 1] = 5
    parts = [yards.floor(0, 0, 4.05, 6), ramp, yards.floor(10.05, 0, 14, 6, 5)]
    nav, mesh = yards.baked(
        yards.joined([*parts, yards.floor(14, 0, 18, 6, 5.15)]), max_step=max_step
    )
    assert nav.find_path(mesh, (1, 0, 3), (12, 5, 3))
    assert nav.find_path(mesh, (12, 5, 3), (16, 5.15, 3)).reason == "unreachable"


@pytest.mark.parametrize(("edge", "kept_to"), [(10, 9.6), (10.1, 9.6), (9.9, 9.4)])
def test_a_ledge_takes_the_radius_and_any_cell_that_hangs_over_it(edge, kept_to):
    _, mesh = yards.baked(yards.floor(0, 0, edge, edge))
    assert yards.surface_of(mesh).bounds == pytest.approx((0.4, 0.4, kept_to, kept_to), abs=1e-5)


def test_a_search_waits_for_a_rebuild():
    nav, mesh = yards.baked(yards.floor(0, 0, 30, 30))
    nav.add_obstacle(zn.Box((14, 0), (16, 20)))
    path = nav.create_path(mesh)
    assert nav.run_until(path.compute((2, 5), (28, 5))).cost > 40
    nav.run_until_idle()
    assert path.status == "success"


def test_a_source_may_pair_each_mesh_with_its_material(nav):
    mesh = nav.add_navmesh(source=lambda box: [(yards.floor(0, 0, 9, 9), "mud")])
    nav.register_material_cost("mud", 3)
    assert nav.find_path(mesh, (2, 2), (6, 2)).cost == pytest.approx(12)
