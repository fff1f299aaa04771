"""Cover, against rays that are cast apart from the library."""

import math
import pickle

import numpy as np
import pytest
import shapely

import zeronav_async as zn
from tests.navmesh import yards
from tests.navmesh.test_levels import SETTINGS
from tests.navmesh.yards import block, floor, joined
from tests.worlds import settle
from zeronav_async import formats

UP = np.array([0.0, 1.0, 0.0])
GROUND = floor(0, 0, 24, 24)
NEAR, THREAT = (14, 0, 12), (4, 0, 12)


def wall(height, x=12, y=0, length=6):
    return block((x, y + height / 2, 12), (0.4, height, length))


def is_stopped(geometry, start, end):
    """Möller and Trumbore's test, on every triangle."""
    a, b, c = geometry[0][geometry[1]].transpose(1, 0, 2)
    direction, offset = np.subtract(end, start), start - a
    p, q = np.cross(direction, c - a), np.cross(offset, b - a)
    with np.errstate(all="ignore"):
        scale = 1 / ((b - a) * p).sum(axis=1)
        u, v, t = (
            np.array([(offset * p).sum(axis=1), q @ direction, ((c - a) * q).sum(axis=1)]) * scale
        )
        is_inside = (u >= -1e-9) & (v >= -1e-9) & (u + v <= 1 + 1e-9)
    return bool((is_inside & (t > 1e-7) & (t < 1 - 1e-7)).any())


def true_kind(geometry, point, threat, *, stands=True):
    eyes = [threat, threat + 1.5 * UP] if stands else [threat]
    low, high = (
        all(is_stopped(geometry, point + height * UP, eye) for eye in eyes) for height in (0.6, 1.5)
    )
    return ("high" if high else "low") if low else None


def assert_true_cover(geometry, cover, near, threat, radius, *, stands=True):
    gaps = [math.dist(point, near) for point in cover]
    assert (np.diff(gaps) > -1e-9).all()
    assert max(gaps, default=0) <= radius + 1e-9
    for point in cover:
        assert point.kind == true_kind(geometry, point, threat, stands=stands)


def kinds_of(cover):
    return {point.kind for point in cover}


def walled_yard(rng):
    """Walls of every height, and an upper floor with its own."""
    parts = [GROUND, block((6, 3.9, 6), (10, 0.2, 10))]
    for level, side in [(0, 24)] * 12 + [(4, 10)] * 2:
        size = np.array([rng.uniform(1, 7), rng.choice([0.8, 1.2, 2.5]), rng.uniform(0.1, 0.7)])
        center = rng.uniform(1, side, 3) * (1, 0, 1) + (level + size[1] / 2) * UP
        parts.append(block(center, size, rng.choice([0, 90, rng.uniform(0, 180)])))
    return parts


def streamed(geometry, **options):
    nav = zn.Runtime()
    return nav, nav.add_navmesh(zn.NavMeshConfig(sector_size=8), source=geometry, **options)


def all_candidates(mesh):
    return np.concatenate(
        [sector.baked.cover_candidates[:, 0] for sector in mesh._store.sectors.values()]
    )


@pytest.mark.parametrize("seed", range(8))
def test_random_yards_give_all_the_cover_that_rays_confirm_and_no_other(seed):
    rng = np.random.default_rng(seed)
    parts = walled_yard(rng)
    geometry = joined(parts)
    nav, mesh = yards.baked(geometry)
    walls = [
        (corners[:, 1].min(), shapely.MultiPoint(corners[:, ::2]).convex_hull)
        for corners, _ in parts[2:]
    ]

    def gap_to_wall(point):
        flat = shapely.Point(point[0], point[2])
        return min(shape.distance(flat) for y, shape in walls if abs(y - point[1]) < 1)

    def is_far_from_ledges(point):
        low, high = (0, 24) if point[1] < 3 else (1, 11)
        return low + 0.7 < min(point[::2]) and max(point[::2]) < high - 0.7

    found = 0
    for stands in (True, True, False):
        near, threat = (np.array(nav.random_point(mesh, rng=rng)) for _ in range(2))
        threat += 0 if stands else 2.2 * UP
        cover = mesh.find_cover(near, threat, 14)
        assert_true_cover(geometry, cover, near, threat, 14, stands=stands)
        for point in cover:
            assert gap_to_wall(point) < 1.1
            assert math.dist(nav.find_nearest_point(mesh, point), point) < 1e-6
        missed = [
            candidate
            for candidate in all_candidates(mesh)
            if math.dist(candidate, near) <= 14
            and gap_to_wall(candidate) < 0.65
            and is_far_from_ledges(candidate)
            and tuple(candidate) not in cover
            and true_kind(geometry, candidate, threat, stands=stands)
        ]
        assert missed == []
        found += len(cover)
    assert found > 20


@pytest.mark.parametrize(("height", "kind"), [(1.2, "low"), (2.5, "high")])
@pytest.mark.parametrize("x", [12, 15.4, 16])  # The second puts the outline on a seam.
def test_a_wall_gives_cover_about_every_metre_of_its_far_side(height, kind, x):
    _, mesh = yards.baked(joined([GROUND, wall(height, x, length=12)]))
    cover = mesh.find_cover((x + 1, 0, 12), THREAT, 5)
    assert kinds_of(cover) == {kind}
    for point in cover:
        assert (point.x, point.y) == pytest.approx((x + 0.6, 0))
        assert point.normal == pytest.approx((1, 0, 0))
        assert point.height == {"low": 0.6, "high": 1.5}[kind]
    along = np.sort([point.z for point in cover])
    assert along[0] < 8.1
    assert along[-1] > 15.9
    assert 0.7 < np.diff(along).min() <= np.diff(along).max() < 1.3


@pytest.mark.parametrize("yaw", [0, 20, 45])
def test_a_crate_gives_cover_from_every_side(yaw):
    _, mesh = yards.baked(joined([GROUND, block((12.1, 1, 11.9), (1, 2, 1), yaw)]))
    for angle in np.radians(np.arange(0, 360, 15)):
        assert mesh.find_cover((12, 12), (12 + 9 * math.cos(angle), 12 + 9 * math.sin(angle)), 3)


def test_a_round_tower_has_cover_along_its_short_walls():
    staves = [block((12, 1, 12), (2.4, 2, 0.32), yaw) for yaw in range(0, 180, 15)]
    _, mesh = yards.baked(joined([GROUND, *staves]), cell_size=0.05)
    assert 2 <= len(mesh.find_cover(NEAR, THREAT, 5)) <= 4


def test_a_cover_point_is_a_point():
    nav, mesh = yards.baked(joined([GROUND, wall(2)]))
    point = mesh.find_cover(NEAR, THREAT, 5)[0]
    assert isinstance(point, zn.CoverPoint)
    assert (type(point.position), point.position) == (zn.Vec3, point)
    assert pickle.loads(pickle.dumps(point)).kind is zn.CoverKind.HIGH
    assert nav.find_path(mesh, THREAT, point).points[-1] == pytest.approx(point)


def test_hidden_ledges_and_seams_are_no_cover():
    geometry = joined([GROUND, block((2, 5, 12), (0.4, 10, 100))])
    _, mesh = yards.baked(geometry)
    assert true_kind(geometry, np.array([23.6, 0, 12]), np.array([1, 0, 12])) == "high"
    assert mesh.find_cover((18, 0, 12), (1, 0, 12), 14) == []


def test_a_ramp_up_to_a_ledge_is_no_wall():
    vertices, triangles = floor(8, 0, 20, 24)
    vertices[:, 1] = (vertices[:, 0] - 8) * 0.9
    geometry = joined([floor(0, 0, 8, 24), (vertices, triangles), block((5, 20, 12), (1, 40, 99))])
    _, mesh = yards.baked(geometry, agent_radius=1)
    assert mesh.find_cover((18.5, 12), (2, 12), 4) == []
    assert mesh.find_cover((7, 12), (2, 12), 4)


@pytest.mark.parametrize("is_streamed", [False, True])
def test_the_floor_inside_a_solid_without_a_bottom_is_no_cover(is_streamed):
    poking_in = block((14, 1, 10.5), (5, 2, 0.4))
    corners, faces = block((12, 2, 12), (6, 4, 6))
    geometry = joined([GROUND, (corners, np.delete(faces, [4, 5], axis=0)), poking_in])
    nav, mesh = streamed(lambda box: geometry) if is_streamed else yards.baked(geometry)
    nav.run_until(mesh.build(zn.Box((0, 0), (24, 24))))
    assert nav.find_nearest_point(mesh, (12, 0, 12), max_distance=0.1)
    cover = mesh.find_cover((12, 0, 12), THREAT, 4)
    assert cover
    assert all(max(abs(point.x - 12), abs(point.z - 12)) > 3 for point in cover)


@pytest.mark.parametrize("order", [1, -1])
def test_a_single_sheet_hides_whichever_way_it_faces(order):
    corners = np.array([(12, 0, 8), (12, 0, 16), (12, 2, 16), (12, 2, 8)], float)
    _, mesh = yards.baked(joined([GROUND, (corners, GROUND[1][:, ::order])]))
    assert len(mesh.find_cover(NEAR, THREAT, 3)) >= 4


def test_a_floor_of_one_sheet_overhead_is_no_solid():
    _, mesh = yards.baked(joined([GROUND, floor(0, 0, 24, 24, 3), wall(2), wall(2, x=15)]))
    assert len(mesh.find_cover((12.6, 0, 12), THREAT, 2)) >= 4


def test_an_agent_of_no_radius_finds_cover_only_on_the_far_side():
    _, mesh = yards.baked(joined([GROUND, wall(2, x=12.07)]), agent_radius=0)
    cover = mesh.find_cover((12, 0, 12), THREAT, 2.5)
    assert len(cover) >= 4
    assert all(point.x > 12.2 for point in cover)


def test_a_standing_threat_looks_from_its_feet_and_from_its_eyes():
    _, over = yards.baked(joined([GROUND, wall(0.8, x=6, length=20), wall(0.55, length=4)]))
    for threat in [(4, 12), (4, 0, 12), (4, 0.45, 12)]:
        assert over.find_cover((13, 0, 12), threat, 1.5) == []
    _, under = yards.baked(joined([GROUND, wall(3, y=0.58)]))
    assert under.find_cover((13, 0, 12), THREAT, 1.5) == []
    assert kinds_of(under.find_cover((13, 0, 12), (4, 1.5, 12), 1.5)) == {"high"}


def test_a_threat_off_the_floor_is_the_eye_itself():
    _, mesh = yards.baked(joined([GROUND, wall(1.2, x=6)]))
    assert kinds_of(mesh.find_cover((7, 0, 12), (4, 0.4, 12), 1.5)) == {"low"}
    assert kinds_of(mesh.find_cover((7, 0, 12), (4.8, -0.1, 12), 1.5)) == {"low"}
    assert kinds_of(mesh.find_cover((7, 0, 12), (5.4, 0.6, 12), 1.5)) == {"high"}
    assert mesh.find_cover((7, 0, 12), (4, 30, 12), 1.5) == []


def test_a_threat_without_a_height_stands_on_the_highest_surface_even_off_the_mesh():
    _, mesh = yards.baked(joined([GROUND, wall(2), block((-5, 20, 12), (0.3, 40, 0.3))]))
    assert kinds_of(mesh.find_cover(NEAR, (-5, 12), 2)) == {"low"}
    assert kinds_of(mesh.find_cover(NEAR, (-5, 13), 2)) == {"high"}
    assert kinds_of(mesh.find_cover(NEAR, (-1e7, 13), 2)) == {"high"}


def test_each_floor_has_its_own_cover():
    deck = block((12, 4.9, 12), (20, 0.2, 20))
    _, mesh = yards.baked(joined([GROUND, wall(2), deck, wall(1.2, y=5)]))
    upstairs = mesh.find_cover((14, 12), (4, 12), 3)
    assert ({point.y for point in upstairs}, kinds_of(upstairs)) == ({5}, {"low"})
    below = mesh.find_cover((12, 0, 12), (4, 5, 12), 2)
    assert {point.y for point in below} == {0}
    assert {round(point.normal.x) for point in below} == {-1, 1}  # The deck hides both sides.


def test_cover_follows_geometry_that_moves_or_goes():
    nav, mesh = yards.baked(GROUND)
    assert mesh.find_cover(NEAR, THREAT, 20) == []
    handle = nav.add_geometry(*wall(2))
    settle(nav)
    assert mesh.find_cover(NEAR, THREAT, 20)[0].x == pytest.approx(12.6)
    handle.position = (5, 0, 0)
    assert mesh.find_cover(NEAR, THREAT, 20) == []  # The old points are at once no cover.
    settle(nav)
    cover = mesh.find_cover(NEAR, THREAT, 20)
    assert cover[0].x == pytest.approx(17.6)
    assert_true_cover(joined([GROUND, wall(2, x=17)]), cover, NEAR, np.array(THREAT), 20)
    handle.remove()
    settle(nav)
    assert mesh.find_cover(NEAR, THREAT, 20) == []


@pytest.mark.parametrize(("height", "kind"), [(1.2, "low"), (3, "high")])
def test_an_obstacle_is_cover(height, kind):
    nav, mesh = yards.baked(GROUND)
    shape = ((12, height / 2, 12), (1, height, 6), 30)
    obstacle = nav.add_obstacle(zn.Box.around(*shape))
    settle(nav)
    cover = mesh.find_cover(NEAR, THREAT, 6)
    assert (len(cover) >= 5, kinds_of(cover)) == (True, {kind})
    assert_true_cover(joined([GROUND, block(*shape)]), cover, NEAR, np.array(THREAT), 6)
    obstacle.box = zn.Box((18, 10), (19, 14))
    settle(nav)
    assert all(point.x > 18 for point in mesh.find_cover(NEAR, THREAT, 6))
    assert kinds_of(mesh.find_cover(NEAR, THREAT, 6)) == {"high"}


def test_only_the_meshs_own_layers_hide():
    nav, mesh = yards.baked(joined([GROUND, wall(1.2)]), layers=["default"])
    screen = nav.add_geometry(*wall(3, x=6), layer="glass")
    assert kinds_of(mesh.find_cover(NEAR, THREAT, 3)) == {"low"}
    screen.layer = "default"
    assert kinds_of(mesh.find_cover(NEAR, THREAT, 3)) == {"high"}


def test_a_far_wall_is_found_among_many_triangles():
    tiles = [floor(x, z, x + 1, z + 1) for x in range(150) for z in range(150)]
    nav, mesh = yards.baked(joined([GROUND, wall(1.2)]))
    hall = nav.add_geometry(*joined([*tiles, block((100, 5, 100), (4, 10, 4))]))
    hall.position = (-160, 0, -160)
    threat = (12.6 - 72.6 * 3, 1.5, 12 - 72 * 3)
    assert mesh.find_cover((12.6, 0, 12), threat, 1)[0].kind == "high"
    assert mesh.find_cover((12.6, 0, 12), (threat[0], 1.5, -150), 1)[0].kind == "low"


@pytest.mark.parametrize("seed", range(3))
def test_streamed_geometry_gives_the_cover_that_added_geometry_does(seed):
    rng = np.random.default_rng(seed)
    parts = walled_yard(rng)
    _, added = yards.baked(joined(parts))
    nav, mesh = streamed(lambda box: parts)
    nav.run_until(mesh.build(zn.Box((-16, -16), (40, 40))))
    found = 0
    for near, threat in rng.uniform(1, 23, (20, 2, 2)):
        ours, theirs = (
            [(point, point.kind) for point in each.find_cover(near, threat, 6)]
            for each in (mesh, added)
        )
        assert ours == theirs
        found += len(ours)
    assert found > 50


def test_a_streamed_wall_that_grows_over_the_same_floor_hides_more():
    heights = [1.2]
    nav, mesh = streamed(lambda box: [GROUND, wall(heights[-1])])
    nav.run_until(mesh.build(zn.Box((0, 0), (24, 24))))
    assert kinds_of(mesh.find_cover(NEAR, THREAT, 3)) == {"low"}
    heights.append(2.5)
    mesh.invalidate()
    settle(nav)
    assert kinds_of(mesh.find_cover(NEAR, THREAT, 3)) == {"high"}


def test_a_streamed_mesh_needs_the_sectors_under_the_rays_and_no_others():
    nav, mesh = streamed(lambda box: [floor(-99, -99, 99, 99), wall(2)])
    threat = (-52, -52)
    for x in (12, -52):
        nav.run_until(mesh.build(zn.Box.around((x, x), (8, 8))))
    with pytest.raises(zn.NotReady):
        mesh.find_cover((13, 12), threat, 2)
    for x in range(-52, 12, 8):
        nav.run_until(mesh.build(zn.Box.around((x + 4, x + 4), (16, 16))))
    assert mesh.find_cover((13, 12), threat, 2)
    assert mesh.sector_state((12, -52)) == "absent"
    for far, radius in [((1e7, 12), 2), ((12, -1e7), 2), (threat, 1e300)]:
        with pytest.raises(zn.NotReady):
            mesh.find_cover((13, 12), far, radius)


def test_sectors_round_both_points_must_be_built_and_none_is_asked_for(nav):
    nav.add_geometry(*joined([GROUND, wall(2)]))
    mesh = nav.add_navmesh(zn.NavMeshConfig(sector_size=8))
    for box in (zn.Box((8, 8), (16, 16)), zn.Box((0, 8), (8, 16))):
        with pytest.raises(zn.NotReady):
            mesh.find_cover((13, 0, 12), THREAT, 2)
        assert nav.idle
        nav.run_until(mesh.build(box))
    assert mesh.find_cover((13, 0, 12), THREAT, 2)
    with pytest.raises(zn.NotReady):
        mesh.find_cover((13, 0, 12), THREAT, 3.5)


def test_a_mesh_made_from_polygons_has_no_cover(nav):
    mesh = nav.add_navmesh_from_polygons(GROUND[0], [[0, 1, 2, 3]])
    nav.add_geometry(*wall(2))
    assert mesh.find_cover(NEAR, THREAT, 50) == []


def test_cover_in_a_real_level_is_hidden(data):
    geometry = formats.load_mesh(data / "meshes" / "dungeon.obj")
    nav, mesh = yards.baked(geometry, **SETTINGS)
    rng, kinds = np.random.default_rng(0), []
    for _ in range(8):
        near = np.array(nav.random_point(mesh, rng=rng))
        threat = np.array(nav.find_nearest_point(mesh, near + rng.uniform(-9, 9, 3) * (1, 0, 1)))
        cover = mesh.find_cover(near, threat, 8)
        assert_true_cover(geometry, cover, near, threat, 8)
        kinds += [point.kind for point in cover]
    assert len(kinds) > 50
    assert set(kinds) == {"low", "high"}


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("near", None),
        ("near", (1, math.nan)),
        ("threat", (1, 2, 3, 4)),
        ("threat", (1e300, 0)),
        ("radius", -1),
        ("radius", math.inf),
        ("radius", "far"),
    ],
)
def test_a_wrong_argument_is_named(nav, name, value):
    with pytest.raises(zn.NavError, match=name):
        nav.add_navmesh().find_cover(**{"near": NEAR, "threat": THREAT, "radius": 5, name: value})


def test_a_removed_mesh_refuses(nav):
    mesh = nav.add_navmesh()
    mesh.remove()
    with pytest.raises(zn.NavError, match="removed"):
        mesh.find_cover(NEAR, THREAT, 5)
