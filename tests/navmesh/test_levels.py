"""Real levels, against what Recast and Detour make of them."""

import itertools

import numpy as np
import pytest

import zeronav_async as zn
from tests.navmesh import yards
from zeronav_async import formats

RECAST_AREAS = {"dungeon": 1581, "nav_test": 3993, "undulating": 8796}
SETTINGS = {
    "agent_radius": 0.6,
    "agent_height": 2,
    "max_step": 0.9,
    "cell_size": 0.3,
    "cell_height": 0.2,
    "sector_size": 14.4,
}


def baked_level(data, name) -> tuple[zn.Runtime, zn.NavMesh]:
    return yards.baked(formats.load_mesh(data / "meshes" / f"{name}.obj"), **SETTINGS)


@pytest.mark.parametrize("name", RECAST_AREAS)
def test_the_walkable_area_is_near_recasts(data, name):
    _, mesh = baked_level(data, name)
    corners = np.take(*mesh.triangles(), axis=0)
    area = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])[:, 1].sum() / 2
    assert 0.9 <= area / RECAST_AREAS[name] <= 1.12
    assert mesh.statistics().area == pytest.approx(area)


@pytest.mark.parametrize("name", ["dungeon", "nav_test"])
def test_reachability_and_lengths_agree_with_detour(data, name):
    nav, mesh = baked_level(data, name)
    pairs = np.genfromtxt(data / "meshes" / f"{name}.pairs.csv", delimiter=",", skip_header=1)
    results = nav.run_until(nav.compute_paths(mesh, pairs[:, :3], pairs[:, 3:6]))
    is_found, is_reachable = np.array([bool(result) for result in results]), pairs[:, 6] == 1
    assert (is_found == is_reachable).mean() >= 0.99
    ratios = np.array([result.length for result in results]) / pairs[:, 7]
    assert ratios[is_found & is_reachable].mean() <= 1.02


def test_the_published_lengths_on_aurora(data, nav):
    lines = [line.split() for line in (data / "meshes/aurora_navmesh.obj").read_text().splitlines()]
    vertices = np.array([line[1:] for line in lines if line[:1] == ["v"]], float)
    polygons = [[int(corner) - 1 for corner in line[1:]] for line in lines if line[:1] == ["f"]]
    mesh = nav.add_navmesh_from_polygons(vertices, polygons)
    problems = np.loadtxt(data / "meshes/aurora_navmesh.pairs.csv", delimiter=",", skiprows=1)
    costs = [nav.find_path(mesh, problem[:2], problem[2:4]).cost for problem in problems]
    assert costs == pytest.approx(problems[:, 4], abs=2e-6)


@pytest.mark.parametrize("name", ["dungeon.obj", "nav_test.obj", "house.obj", "dive.glb"])
def test_paths_keep_their_costs_when_saved_and_when_exported(data, tmp_path, name):
    nav, mesh = yards.baked(formats.load_mesh(data / "meshes" / name), sector_size=16)
    mesh.save(tmp_path / "level.znav")
    formats.save_gltf(tmp_path / "level.glb", mesh)
    loaded = nav.load_navmesh(tmp_path / "level.znav")
    imported = nav.add_navmesh_from_polygons(*formats.load_mesh(tmp_path / "level.glb"))
    points = [nav.random_point(mesh, rng=seed) for seed in range(600)]
    baked, *others = (
        [nav.find_path(each, *ends).cost for ends in itertools.pairwise(points)]
        for each in (mesh, loaded, imported)
    )
    assert np.isfinite(baked).sum() > 60
    assert others == [pytest.approx(baked, rel=1e-9), pytest.approx(baked, rel=1e-4)]


@pytest.mark.parametrize("name", ["nav_test.obj", "dungeon.obj"])
def test_paths_by_generated_links_keep_their_costs_when_saved(data, tmp_path, name):
    nav, mesh = yards.baked(formats.load_mesh(data / "meshes" / name), max_drop=3, max_jump=2)
    mesh.save(tmp_path / "level.znav")
    loaded = nav.load_navmesh(tmp_path / "level.znav")
    pairs = list(itertools.pairwise(nav.random_point(mesh, rng=seed) for seed in range(200)))
    baked, again = ([nav.find_path(each, *ends) for ends in pairs] for each in (mesh, loaded))
    assert any(waypoint.link for path in again for waypoint in path.waypoints)
    assert [path.cost for path in again] == pytest.approx([path.cost for path in baked], rel=1e-9)
