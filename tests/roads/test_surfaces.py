"""What holds for every surface, measured on its triangles."""

import itertools

import numpy as np
import pytest
import shapely

import zeronav_async as zn

from . import measures
from .measures import Mesh, face_normals, faces, sections
from .scenes import example, hills, random_network

CASES = [("example", 0), *itertools.product((110, 35), (1, 2, 8, 13, 43, 63, 124))]


@pytest.fixture(scope="module", params=CASES, ids=str)
def scene(request):
    pitch, seed = request.param
    with zn.Runtime() as nav:
        terrain = hills(seed)
        if pitch == "example":
            net = example(nav, terrain)
        else:
            net = random_network(nav, seed, terrain, pitch=pitch)
        yield net, nav.run_until(net.build())


@pytest.fixture
def net(scene):
    return scene[0]


@pytest.fixture
def long_edges(scene):
    net, report = scene
    edges = set(net.edge_ids()) - measures.named_in(report.warnings)
    assert len(edges) >= 3
    return {id: net.surfaces()[id] for id in edges}


def is_pinched(surface):
    cuts = sections(surface)
    left, right = np.linalg.norm(cuts[:, ::2] - cuts[:, 1:2], axis=2).T
    return np.abs(left - right).max() > 1e-6


def test_grade_changes_by_at_most_one_and_a_half_per_cent_a_metre(net, long_edges):
    for id, surface in long_edges.items():
        if net.edge(id).settings["elevation"] != "points":
            assert measures.grade_rate(surface) <= 0.015, id


def test_cross_slope_changes_by_at_most_one_per_cent_a_metre(long_edges):
    assert max(map(measures.twist_rate, long_edges.values())) <= 0.01


def test_triangles_stay_within_five_millimetres_of_the_sampled_surface(net):
    assert max(measures.straying(net, id) for id in net.edge_ids()) <= 0.005


def test_nothing_is_folded_or_missing(net):
    for surface in net.surfaces().values():
        assert measures.unsound(surface) is None
        if surface.kind == "edge":
            assert len(surface.triangles) == 4 * (len(sections(surface)) - 1)


def test_seams_share_their_vertices(net):
    assert measures.open_seams(net) == []


def test_junctions_are_plane(net):
    for surface in net.surfaces().values():
        if surface.kind == "junction":
            corners = faces(surface).reshape(-1, 3)
            assert np.linalg.svd(corners - corners[0], compute_uv=False)[2] < 1e-9


def test_lanes_and_the_curves_between_them_lie_on_the_surface(net):
    lines = [measures.points_on(line, 1) for _, line in measures.lines_driven(net)]
    points = np.unique(np.concatenate(lines), axis=0)
    assert Mesh(*net.surfaces().values()).gaps(points).max() < 0.015


def test_normals_agree_with_their_triangles(net, long_edges):
    for id, surface in net.surfaces().items():
        if surface.kind == "junction" or (id in long_edges and not is_pinched(surface)):
            normals = face_normals(faces(surface))
            areas = np.linalg.norm(normals, axis=1)
            cosines = (surface.normals[surface.triangles] * normals[:, None]).sum(axis=2).min(1)
            # The inside of a steep, tight bend is a spiral of slivers.
            assert areas[cosines < areas * np.cos(np.radians(5))].sum() < 0.05 * areas.sum(), id


def test_skirts_stand_upright_and_face_outwards(scene):
    net, report = scene
    for id, surface in net.surfaces().items():
        walls = faces(surface, "skirt")
        normals = face_normals(walls)
        assert np.abs(normals[:, 1]).max() < 1e-9
        if not (is_pinched(surface) if surface.kind == "edge" else report.warnings):
            assert ((surface.normals[surface.skirt] * normals[:, None]).sum(axis=2) > 0).all()
            middles = walls.mean(axis=1)[:, ::2]
            steps = 1e-4 * normals[:, ::2] / np.linalg.norm(normals, axis=1, keepdims=True)
            plan = measures.plan_of(surface)
            shapely.prepare(plan)
            assert shapely.contains_xy(plan, middles - steps).all(), id
            assert not shapely.contains_xy(plan, middles + steps).any(), id


def test_the_ground_stays_under_every_surface(net):
    least = measures.least_bed(net.terrains[0], *net.surfaces().values())
    assert least == pytest.approx(0.06, abs=1e-6)


def test_the_report_counts_what_was_built(scene):
    net, report = scene
    kinds = [surface.kind for surface in net.surfaces().values()]
    terrain = net.terrains[0]
    assert (report.edges, report.junctions) == (kinds.count("edge"), kinds.count("junction"))
    assert report.triangles == sum(len(surface.triangles) for surface in net.surfaces().values())
    assert report.texels == (terrain.heights != terrain.base_heights).sum()
    assert report.lanes == len(net.lane_ids())
