"""One edge's centreline and surface, and what each setting does to them."""

import numpy as np
import pytest
import shapely

from zeronav_async import roads

from . import measures
from .measures import profile, sections
from .scenes import built, hills, hillside, road

STRAIGHT = [(-50, 0, 0), (50, 0, 0)]
BENDS = [(0, 0, 0), (40, 2, 10), (55, 5, 60), (20, 4, 75), (-30, 1, 140)]


def catmull_rom(points):
    """The centripetal spline by Barry and Goldman's pyramid, with mirrored ends."""
    points = np.array([2 * points[0] - points[1], *points, 2 * points[-1] - points[-2]])
    times = np.concatenate([[0], np.cumsum(np.linalg.norm(np.diff(points, axis=0), axis=1) ** 0.5)])
    for first in range(len(points) - 3):
        knots, level = times[first : first + 4], list(points[first : first + 4])
        now = np.linspace(knots[1], knots[2], 400)[:, None]
        for pairs in ([(0, 1), (1, 2), (2, 3)], [(0, 2), (1, 3)], [(1, 2)]):
            level = [
                a + (b - a) * (now - knots[early]) / (knots[late] - knots[early])
                for (early, late), a, b in zip(pairs, level, level[1:], strict=False)
            ]
        yield from level[0]


def surface_of(nav, *points, **settings):
    return road(nav, *points, **settings).surfaces()["road"]


def test_the_centreline_is_a_centripetal_catmull_rom_spline():
    expected = shapely.LineString(list(catmull_rom(np.array(BENDS, float)[:, ::2])))
    line = roads.geometry.centreline(BENDS, spacing=0.5)
    assert shapely.distance(expected, shapely.points(line[:, ::2])).max() < 0.002
    steps = np.linalg.norm(np.diff(line, axis=0), axis=1)
    assert steps == pytest.approx(steps.mean(), abs=1e-3)
    assert 0.49 < steps.mean() <= 0.5
    assert line[[0, -1]] == pytest.approx(np.array(BENDS)[[0, -1]], abs=0.005)


def test_repeated_points_are_dropped():
    assert roads.geometry.mesh(np.repeat(BENDS, 2, axis=0)) == roads.geometry.mesh(BENDS)


def test_geometry_gives_what_a_network_builds(nav):
    surface = surface_of(nav, *BENDS, bank=4, lanes=(2, 1))
    assert roads.geometry.mesh(BENDS, bank=4, lanes=(2, 1)) == surface
    cuts = roads.geometry.cross_sections(BENDS, bank=4, lanes=(2, 1))
    assert np.array_equal(cuts, sections(surface))


def test_geometry_refuses_a_single_point():
    with pytest.raises(ValueError, match="two ends"):
        roads.geometry.mesh([(0, 0, 0)])


def test_s_is_the_length_in_three_dimensions_and_frames_are_square(nav):
    net = road(nav, (0, 0, 0), (40, 15, 10), (80, 40, -20), elevation="points", bank=10)
    places = np.linspace(0, net.edge("road").length, 400)
    samples = [net.sample("road", s) for s in places]
    steps = np.diff([sample.position for sample in samples], axis=0)
    assert np.linalg.norm(steps, axis=1) == pytest.approx(places[1], rel=0.01)
    for sample, step in zip(samples, steps, strict=False):
        assert sample.forward == pytest.approx(step / places[1], abs=0.02)
        assert np.cross(sample.forward, sample.up) == pytest.approx(sample.right)
        assert np.dot(sample.forward, sample.up) == pytest.approx(0, abs=1e-12)


@pytest.mark.parametrize(
    ("settings", "width"),
    [
        ({}, 8),
        ({"lanes": (2, 1)}, 11.5),
        ({"lane_width": 3}, 7),
        ({"shoulder": 2}, 11),
        ({"width": 20, "lanes": (3, 0)}, 20),
    ],
)
def test_width(nav, settings, width):
    expected = shapely.box(-50, -width / 2, 50, width / 2)
    assert (measures.plan_of(surface_of(nav, *STRAIGHT, **settings)) ^ expected).area < 1e-9


def test_a_positive_bank_lowers_the_right_and_keeps_the_width(nav):
    left, centre, right = sections(surface_of(nav, *STRAIGHT, bank=10))[7]
    across = 4 * np.array([0, -np.sin(np.radians(10)), np.cos(np.radians(10))])
    assert right - centre == pytest.approx(across)
    assert centre - left == pytest.approx(across)


def test_a_list_of_banks_is_met_at_the_control_points(nav):
    net = road(nav, (0, 0, 0), (10, 0, 0), (60, 0, 0), bank=[0, 25, -5])
    assert [net.sample("road", s).bank for s in (0, 10, 60)] == pytest.approx([0, 25, -5])
    assert measures.straying(net, "road", 0.1) <= 0.005


def test_points_keep_their_heights_over_any_ground(nav):
    points = [(-60, 9, 0), (-20, 14, 5), (0, 8, 0), (60, 12, 0)]
    net = road(nav, *points, terrain=hills(size=160), elevation="points")
    mesh = measures.Mesh(net.surfaces()["road"])
    assert mesh.gaps(np.array(points, float)).max() < 0.02


def test_spans_run_evenly_between_the_ground_at_their_far_ends(nav):
    terrain = hills(size=200)
    net = roads.RoadNetwork(nav, terrain=terrain, elevation="span", conform=False)
    a, b, c = (net.add_node((x, 0)) for x in (-80, -30, 80))
    net.add_edge(a, b, points=[(-50, 99, 0)])
    net.add_edge(c, b)
    ends = terrain.height_at(-80, 0), terrain.height_at(80, 0)
    for surface in built(net).surfaces().values():
        x, y, _ = sections(surface)[:, 1].T
        assert y == pytest.approx(np.interp(x, (-80, 80), ends), abs=1e-6)


@pytest.mark.parametrize(("smoothing", "lift"), [(0, 0), (6, 0), (16, 0), (16, 1.5), (50, -2)])
def test_the_profile_is_the_ground_s_centred_average_and_the_lift(nav, smoothing, lift):
    x = np.arange(-100, 100.1, 0.5)
    ground = 0.6 * np.sin(x / 10) + 0.03 * x
    terrain = roads.Terrain(np.tile(ground, (3, 1)), origin=(-100, 0, -20), spacing=(0.5, 20))
    surface = surface_of(nav, *STRAIGHT, terrain=terrain, smoothing=smoothing, lift=lift)
    x, y, _ = sections(surface)[:, 1].T
    expected = 0.6 * np.sin(x / 10) * np.sinc(smoothing / 20 / np.pi) + 0.03 * x + lift
    assert y == pytest.approx(expected, abs=0.003)


def test_a_road_over_a_cliff_keeps_to_the_grade_rate(nav):
    ground = np.tile(np.arange(201) > 100, (3, 1)) * 12.0
    terrain = roads.Terrain(ground, origin=(-100, 0, -20), spacing=(1, 20))
    surface = surface_of(nav, (-90, 0), (90, 0), terrain=terrain)
    assert 0.01 < measures.grade_rate(surface) <= 0.015
    assert profile(surface)[1][[0, -1]] == pytest.approx([0, 12])


@pytest.mark.parametrize(("resolution", "count"), [(2, 51), (0.5, 201), (7, 16), (1000, 2)])
def test_resolution_spaces_the_sections_of_an_even_road(nav, resolution, count):
    surface = surface_of(nav, *STRAIGHT, terrain=hillside(0.1, 0), resolution=resolution)
    assert sections(surface)[:, 1, 0] == pytest.approx(np.linspace(-50, 50, count))


def test_a_coarse_resolution_still_follows_hills_and_bends(nav):
    net = road(nav, *BENDS, terrain=hills(size=320), resolution=1000)
    assert measures.straying(net, "road") <= 0.005
    lane = measures.points_on(net.lane_path(["road:+1"]))
    assert measures.Mesh(net.surfaces()["road"]).gaps(lane).max() < 0.015


@pytest.mark.parametrize(("uv_scale", "metres"), [(None, 8), (2.5, 2.5)])
def test_a_texture_spans_the_width_and_repeats_along_the_slope(nav, uv_scale, metres):
    surface = surface_of(nav, (0, 0, 0), (40, 30, 0), uv_scale=uv_scale)
    x, _, z = surface.vertices.T
    assert surface.uvs == pytest.approx(np.stack([z / 8 + 0.5, x * 1.25 / metres], axis=1))
    assert surface.uvs.dtype == surface.normals.dtype == np.float32


@pytest.mark.parametrize("skirt", [0, 0.8, 3])
def test_skirts_go_all_the_way_round_a_lone_road(nav, skirt):
    walls = measures.faces(surface_of(nav, *STRAIGHT, skirt=skirt), "skirt")
    area = np.linalg.norm(measures.face_normals(walls), axis=1).sum() / 2
    assert area == pytest.approx(216 * skirt)


def test_looks_and_colliders_pass_through(nav):
    plain = surface_of(nav, *STRAIGHT)
    assert (plain.material, plain.tint) == ("default", (0.2, 0.2, 0.2))
    assert plain.collider == {"friction": 1.0}
    own = surface_of(nav, *STRAIGHT, material="ice", tint=None, collider={"restitution": 0.5})
    assert (own.material, own.tint, own.collider) == ("ice", None, {"restitution": 0.5})
    assert surface_of(nav, *STRAIGHT, collider=False).collider is False


@pytest.mark.parametrize("radius", [1, 2.5, 3.9])
@pytest.mark.parametrize("side", [1, -1])
def test_the_inner_border_pinches_in_a_tight_bend(nav, radius, side):
    turn = np.radians(np.arange(0, 121, 20))
    bend = np.stack([radius * np.sin(turn), side * radius * (1 - np.cos(turn))], axis=1)
    onward = bend[-1] + 40 * np.array([np.cos(turn[-1]), side * np.sin(turn[-1])])
    surface = surface_of(nav, (-40, 0), *bend, onward)
    assert measures.unsound(surface) is None
    assert measures.overlap(surface) < 0.05
    cuts = sections(surface)
    outer, inner = np.linalg.norm(cuts[:, ::2] - cuts[:, 1:2], axis=2).T[::side]
    assert outer == pytest.approx(4)
    assert inner.min() < radius * 1.05
    full = shapely.LineString(cuts[:, 1, ::2]).buffer(4, cap_style="flat", quad_segs=32)
    assert (full - measures.plan_of(surface)).area < 0.01 * full.area


def test_triangles_follow_a_twist_that_changes_its_rate_within_a_strip(nav):
    rng, steps = np.random.default_rng(1), np.arange(-200, 200, 2.0)
    for _ in range(12):
        heights = 8 * np.sin(steps / rng.uniform(8, 50)) * np.cos(steps / 30)[:, None]
        terrain = roads.Terrain(heights, origin=(-200, 0, -200), spacing=2)
        points = np.column_stack([np.linspace(-100, 100, 7), rng.uniform(-25, 25, 7)])
        banks = rng.uniform(-8, 8, 7).tolist()
        net = road(nav, *points.tolist(), terrain=terrain, bank=banks, conform=False)
        assert measures.straying(net, "road", 0.31) <= 0.005
