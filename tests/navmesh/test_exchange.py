"""Triangles go out as one conforming mesh, and polygons that come in are joined where they meet."""

import itertools

import numpy as np
import pytest
import shapely
from hypothesis import example, given, settings
from hypothesis import strategies as st

import zeronav_async as zn
from tests.navmesh import yards
from tests.navmesh.grounds import floor

seeds = st.integers(0, 2**32)


def from_faces(nav, faces):
    ends = np.cumsum([len(face) for face in faces])
    polygons = [range(end - len(face), end) for face, end in zip(faces, ends, strict=True)]
    return nav.add_navmesh_from_polygons(np.concatenate(faces), polygons)


def quad(*arguments):
    return np.array(floor(*arguments)[0], float)


@settings(max_examples=15)
@given(seeds, st.booleans())
def test_the_only_open_edges_are_walls_and_every_triangle_faces_up(seed, has_obstacles):
    rng = np.random.default_rng(seed)
    vertices, triangles = yards.random_yard(rng)
    nav, mesh = yards.baked((vertices + vertices[:, :1] % 24 * (0, 0.02, 0), triangles))
    for center in yards.points_on(yards.surface_of(mesh, 1.5), rng, 3 * has_obstacles):
        nav.add_obstacle(zn.Box.around(center, (2, 3), rng.uniform(0, 90)))
    vertices, triangles = mesh.triangles()
    corners = vertices[triangles]
    assert (np.cross(*(corners[:, 1:] - corners[:, :1]).swapaxes(0, 1))[:, 1] > 0).all()
    walls = yards.open_edges(vertices, triangles)[:, :, ::2].mean(axis=1)
    outline = yards.surface_of(mesh, np.inf).boundary
    assert shapely.distance(outline, shapely.points(walls)).max() < 1e-4


def test_floors_above_each_other_stay_apart_at_a_seam():
    nav, mesh = yards.baked(yards.joined([yards.floor(0, 0, 20, 6), yards.floor(3, 1, 17, 5, 2)]))
    vertices, triangles = mesh.triangles()
    assert np.ptp(vertices[triangles][:, :, 1], axis=1).max() < 1e-3
    assert not nav.find_path(
        nav.add_navmesh_from_polygons(vertices, triangles), (1, 0, 3), (9, 2, 3)
    )


@pytest.mark.parametrize("scale", [0.01, 1, 100])
@pytest.mark.parametrize(
    ("right", "is_joined"),
    [
        (quad(5 + 1e-7, 0, 10, 5), True),
        (quad(5.0005, 0.0005, 10, 5, 0.003), True),
        (quad(4.9995, 0, 10, 5), True),
        (quad(5, 1, 10, 3), True),
        (quad(5, 1, 10, 9), True),
        (quad(5.0005, -4, 10, 9), True),
        (quad(5.01, 0, 10, 5), False),
        (quad(5, 0, 10, 5, 0.1), False),
        (quad(5, 5, 10, 9), False),
        (quad(5, 0, 10, 5) + np.outer([1, -1, -1, 1], (0, 1, 0)), False),
    ],
)
def test_polygons_are_joined_where_they_meet_and_only_there(nav, right, is_joined, scale):
    mesh = from_faces(nav, [quad(0, 0, 5, 5) * scale, right * scale])
    result = nav.find_path(mesh, np.multiply((1, 0, 2), scale), right.mean(axis=0) * scale)
    assert bool(result) == is_joined


def test_a_path_goes_round_the_end_of_a_partly_shared_edge(nav):
    mesh = from_faces(nav, [quad(0, 0, 5, 5), quad(5, 3, 10, 9)])
    assert nav.find_path(mesh, (4, 0), (9, 4)).points.tolist() == [[4, 0, 0], [5, 0, 3], [9, 0, 4]]


def test_a_thin_spike_of_floor_is_not_joined_to_itself(nav):
    tip, base = (100, 0, 0), [(0, 0, 0), (0, 0, 1e-4), (0, 0, 2e-4)]
    mesh = from_faces(nav, [[tip, *base[:2]], [tip, *base[1:]], quad(-100, -50, 0, 50)])
    lengths = np.linalg.norm(np.diff(yards.open_edges(*mesh.triangles()), axis=1), axis=2)
    assert lengths.sum() == pytest.approx(600, abs=0.01)


def test_a_sliver_that_rounding_has_turned_over_is_no_error_and_no_wall(nav):
    a, b, middle = (5, 0, 0), (5, 0, 5), (5 - 1e-6, 0, 2)
    sides = [[a, middle, (9, 0, 2)], [middle, b, (9, 0, 2)]]
    mesh = from_faces(nav, [[a, b, middle], quad(0, 0, 5, 5), *sides])
    for z in (1, 3):
        assert nav.find_path(mesh, (1, z), (6, z)).cost == pytest.approx(5)


def bricks(rng, x, z, far_x, far_z, depth):
    """Rectangles that fill one, with T-junctions all over."""
    if not depth:
        return [(x, z, far_x, far_z)]
    t = rng.choice([0.5, rng.uniform(0.3, 0.7)])
    if far_x - x > far_z - z:
        halves = (x, z, x + t * (far_x - x), far_z), (x + t * (far_x - x), z, far_x, far_z)
    else:
        halves = (x, z, far_x, z + t * (far_z - z)), (x, z + t * (far_z - z), far_x, far_z)
    return [brick for half in halves for brick in bricks(rng, *half, depth - 1)]


@settings(max_examples=20)
@given(seeds, st.sampled_from([0, 1e-7, 1e-4]))
@example(40, 1e-7)  # A path has to follow a wall that is straight but for the noise.
def test_a_turned_and_shaken_brick_floor_has_the_paths_of_the_true_one(seed, noise):
    rng, nav = np.random.default_rng(seed), zn.Runtime()
    kept = [brick for brick in bricks(rng, 0, 0, 30, 30, 6) if rng.random() < 0.8]
    angle = rng.choice([0, rng.uniform(0, 6)])
    turn = np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
    faces = np.insert(np.array([quad(*brick)[:, ::2] for brick in kept]) @ turn, 1, 0, axis=2)
    mesh = from_faces(nav, faces + rng.uniform(-noise, noise, faces.shape))
    surface = shapely.union_all([shapely.box(*brick) for brick in kept])
    surface = surface.buffer(1e-9, join_style="mitre").buffer(-1e-5, join_style="mitre")
    points = yards.points_on(surface, rng, 7)
    truth = yards.visibility_costs(surface, points)
    for a, b in itertools.permutations(range(len(points)), 2):
        cost = nav.find_path(mesh, points[a] @ turn, points[b] @ turn).cost
        assert cost == pytest.approx(truth[a, b], abs=2e-3)


@settings(max_examples=12)
@given(seeds, st.sampled_from([0, 3e-8, 3e-7, 3e-6, 5e-5]), st.booleans())
@example(223, 5e-5, True)  # Its sectors' corner lies amid specks of faces.
def test_an_export_comes_back_with_the_same_paths_however_it_was_rounded(seed, noise, is_loose):
    rng = np.random.default_rng(seed)
    nav, mesh = yards.baked(yards.random_yard(rng))
    vertices, triangles = mesh.triangles()
    if is_loose:
        vertices = vertices[triangles].reshape(-1, 3)
        triangles = np.arange(triangles.size).reshape(-1, 3)
    vertices = vertices + rng.uniform(0, noise, vertices.shape)
    again = nav.add_navmesh_from_polygons(vertices if noise else vertices.astype("f4"), triangles)
    points = [nav.random_point(mesh, rng=seed) for seed in range(6)]
    for ends in itertools.permutations(points, 2):
        cost = nav.find_path(again, *ends, max_expanded=100_000).cost
        assert cost == pytest.approx(nav.find_path(mesh, *ends).cost, abs=2e-3)
