"""Degenerate and extreme roads, within the stated limits, and real streets."""

import contextlib
import math

import numpy as np
import pytest

from zeronav_async import formats, roads
from zeronav_async._scheduling.blocking import run_inline
from zeronav_async._scheduling.work import WorkBudget
from zeronav_async.roads._build import planes

from . import measures
from .measures import Mesh, named_in
from .scenes import built, hills, road, star

pytestmark = pytest.mark.slow

EXTREMES = {
    "lanes": [(16, 16), (1, 0), (0, 3)],
    "width": [0.05, 1.1, 200],
    "shoulder": [0, 40],
    "bank": [75, -75],
    "elevation": ["points", "span"],
    "smoothing": [0, 1e-9, 2000],
    "lift": [-1e4, 1e4],
    "falloff": [0, 1e-9, 1000],
    "skirt": [0, 1000],
    "resolution": [0.5, 1000],
}


def wild_network(nav, seed):
    """Points on a small lattice coincide and double back. Heights jump as cliffs do."""
    rng = np.random.default_rng(seed)

    def pick(*values):
        return values[rng.integers(len(values))]

    def place():
        return middle + rng.integers(-2, 3, 3) * (1, pick(0, 1, 50), 1) * scale

    scale, spacing = pick(0.01, 0.3, 3, 20), pick(0.01, 0.5, 4, 60)
    middle = np.array([pick(0, 1e7 - 1000), 0, pick(0, 1000 - 1e7)])
    heights = rng.integers(2, size=(24, 24)) * pick(0, 30, 2e5)
    origin = middle - (12 * spacing, 0, 12 * spacing)
    net = roads.RoadNetwork(nav, terrain=roads.Terrain(heights, origin=origin, spacing=spacing))
    nodes = [net.add_node(place(), junction_radius=pick(None, None, 200)) for _ in range(3)]
    while len(net.edge_ids()) < 4:
        settings = {name: pick(*values) for name, values in EXTREMES.items() if rng.random() < 0.2}
        points = [place() for _ in range(pick(0, 1, 4))]
        with contextlib.suppress(ValueError):  # It has no length, or no room for lanes.
            net.add_edge(pick(*nodes), pick(*nodes), points=points, **settings)
    return net


def assert_sound(net):
    for id, surface in net.surfaces().items():
        assert measures.unsound(surface) is None, id
    assert measures.open_seams(net) == []


@pytest.mark.parametrize("first", range(0, 120, 30))
def test_wild_networks_stay_finite_and_above_the_ground(nav, first):
    for seed in range(first, first + 30):
        net = built(wild_network(nav, seed))
        assert np.isfinite(net.terrains[0].heights).all(), seed
        for surface in net.surfaces().values():
            assert measures.unsound(surface) in (None, "it has no triangles"), seed
            assert not (
                measures.depths(net.terrains[0], measures.spread_over(surface, 1)) < 0
            ).any()
        assert all(np.isfinite(line).all() for _, line in measures.lines_driven(net)), seed


def test_a_road_may_double_back_exactly(nav):
    net = road(nav, (0, 0), (50, 0), (10, 0))
    assert_sound(net)
    assert net.edge("road").length == pytest.approx(90, abs=0.1)


@pytest.mark.parametrize("length", [0.011, 0.3])
def test_a_tiny_edge_joins_two_junctions(nav, length):
    net = star(nav, [0, 90, 180, 270], terrain=hills(size=220))
    net.move_node("end0", (length, 0))
    for z in (-50, 50):
        net.add_edge("end0", net.add_node((60, z)))
    assert_sound(built(net))
    assert net.lane("0:+1").next


def test_sixty_four_arms_meet(nav):
    net = built(star(nav, np.arange(64) * 360 / 64, terrain=hills(size=220)))
    assert_sound(net)
    assert measures.holes(net.surfaces()["hub"]) == []
    assert len(net.lane("0:-1").next) == 63


def test_the_pairs_of_many_arms_are_compared_over_several_steps(nav):
    style = star(nav, [0])._model.edge(0).style
    headings = [1j**0.01] * 62 + [1, -1]
    departures = [planes.Departure(heading, 0, 0, style) for heading in headings]
    assert len(list(planes._through_road(departures, WorkBudget()))) >= 10
    assert run_inline(planes._through_road(departures, WorkBudget())) == (62, 63)


def test_the_widest_roads_meet(nav):
    styles = {edge: {"width": 200, "lanes": (16, 16)} for edge in range(3)}
    terrain = hills(size=900, spacing=10)
    net = built(star(nav, [0, 100, 200], length=400, terrain=terrain, styles=styles))
    assert_sound(net)
    assert measures.least_bed(terrain, *net.surfaces().values()) > 0.06 - 1e-6


def test_a_network_far_from_the_origin_has_the_same_shape(nav):
    near, shift = built(star(nav, [0, 47, 170])), np.array([1e7 - 200, 0, 200 - 1e7])
    far, spec = roads.RoadNetwork(nav), near.spec()
    for node in spec["nodes"]:
        node["position"] = (node["position"] + shift[::2]).tolist()
    far.apply(spec)
    assert_sound(built(far))
    for id, surface in near.surfaces().items():
        assert far.surfaces()[id].vertices - shift == pytest.approx(surface.vertices, abs=1e-5)


def andorra(nav, data):
    """On its heightmap, whose samples are three seconds of arc apart from 42.7° N, 1.4° E."""
    latitude, longitude, equator, eccentricity = 42.55, 1.55, 6378137, 0.00669438
    radius = equator / math.sqrt(1 - eccentricity * math.sin(math.radians(latitude)) ** 2)
    east = math.radians(radius * math.cos(math.radians(latitude)))
    north = math.radians(radius**3 * (1 - eccentricity) / equator**2)
    terrain = formats.load_terrain(
        data / "roads/andorra_height.png",
        spacing=(east / 1200, north / 1200),
        origin=(east * (1.4 - longitude), 0, north * (latitude - 42.7)),
    )
    plan = formats.load_osm(data / "roads/andorra.osm", origin=(latitude, longitude))
    return roads.RoadNetwork.from_plan(nav, plan, terrain=terrain)


@pytest.mark.parametrize(("is_flat", "most"), [(True, 1e-9), (False, 0.005)])
def test_leeds_is_sound_and_holds_its_lanes(nav, data, is_flat, most):
    plan = formats.load_osm(data / "roads/leeds.osm")
    for edge in plan.edges if is_flat else ():
        edge.pop("layer", None)
    net = built(roads.RoadNetwork.from_plan(nav, plan, drive="left"))
    assert_sound(net)
    lines = [measures.points_on(line, 1) for _, line in measures.lines_driven(net)]
    assert Mesh(*net.surfaces().values()).gaps(np.concatenate(lines)).max() < most


def test_andorra_is_sound_keeps_the_rates_and_clears_its_mountains(nav, data):
    net = andorra(nav, data)
    named = named_in(nav.run_until(net.build()).warnings)
    assert_sound(net)
    for id in net.edge_ids():
        surface = net.surfaces()[id]
        if id not in named:
            assert measures.grade_rate(surface) <= 0.015, id
            assert measures.twist_rate(surface) <= 0.01, id
        if net.edge(id).settings["conform"]:
            points = surface.vertices[: surface.skirt.min()]
            assert not (measures.depths(net.terrains[0], points) < 0.06 - 1e-6).any(), id
