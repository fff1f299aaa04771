import numpy as np
import pytest
import trimesh

import zeronav_async as zn
from zeronav_async import formats, roads


@pytest.fixture
def net(nav):
    x, z = np.meshgrid(np.arange(0, 130, 5.0), np.arange(0, 90, 5.0))
    terrain = roads.Terrain(3 * np.sin(x / 30) + z / 20, origin=(-15, 0, -15), spacing=5)
    plan = roads.procedural.grid(3, 2, spacing=50)
    network = roads.RoadNetwork.from_plan(
        nav, plan, terrain=terrain, name='a "town"', tint=(1, 0, 0)
    )
    nav.run_until(network.build())
    return network


def read(file):
    return trimesh.load(file, process=False).geometry


@pytest.mark.parametrize("suffix", [".glb", ".gltf", ".GLB"])
def test_roads_read_back_with_the_same_triangles(net, tmp_path, suffix):
    formats.save_gltf(tmp_path / f"town{suffix}", net)
    meshes = read(tmp_path / f"town{suffix}")
    assert len(meshes) == len(net.surfaces()) == 13
    for id, surface in net.surfaces().items():
        mesh = meshes[f'a "town" {id}']
        assert np.array_equal(mesh.faces, np.concatenate([surface.triangles, surface.skirt]))
        assert np.allclose(mesh.vertices, surface.vertices, atol=1e-4)
        assert np.allclose(mesh.vertex_normals, surface.normals, atol=1e-4)
        assert np.allclose(mesh.visual.uv, surface.uvs, atol=1e-4)
        assert mesh.visual.material.baseColorFactor.tolist() == [255, 0, 0, 255]
    assert [file.suffix for file in tmp_path.iterdir()] == [suffix]


def test_a_networks_surfaces_can_be_given_as_they_come(net, tmp_path):
    formats.save_gltf(tmp_path / "town.glb", net.surfaces())
    assert len(read(tmp_path / "town.glb")) == 13


def test_a_navmesh_and_its_paths_read_back(nav, tmp_path):
    nav.add_geometry(*formats.load_mesh("jobs/yard.obj"))
    mesh = nav.add_navmesh()
    nav.run_until(mesh.build())
    path = nav.create_path(mesh)
    result = nav.run_until(path.compute((2, 2), (21, 2, 3)))
    formats.save_gltf(tmp_path / "yard.glb", mesh, [path, result], nav.create_path(mesh))
    saved = read(tmp_path / "yard.glb")
    assert sorted(saved) == ["navmesh default", "path", "path (2)"]
    vertices, triangles = mesh.triangles()
    assert np.allclose(saved["navmesh default"].triangles, vertices[triangles], atol=1e-5)
    assert np.allclose(saved["path"].vertices.reshape(-1, 2, 3)[:, 1], result.points[1:], atol=1e-5)
    loaded, corners = formats.load_mesh(tmp_path / "yard.glb")
    assert np.allclose(loaded[corners], vertices[triangles], atol=1e-5)


@pytest.mark.parametrize("transform", [None, np.diag([-2.0, 1.5, 1, 1])])
def test_terrain_is_saved_as_it_is_drawn_and_faces_up(net, tmp_path, transform):
    terrain = net.terrains[0]
    if transform is not None:
        terrain = roads.Terrain(
            terrain.heights, origin=(3, 1, 2), spacing=(2, 3), transform=transform
        )
    formats.save_gltf(tmp_path / "ground.glb", terrain)
    mesh = read(tmp_path / "ground.glb")["terrain"]
    assert len(mesh.faces) == 2 * 25 * 17
    assert (mesh.face_normals[:, 1] > 0).all()
    for x, y, z in mesh.triangles_center:
        assert terrain.height_at(x, z) == pytest.approx(y, abs=1e-4)


def test_what_cannot_be_saved_is_refused_and_leaves_the_file_alone(nav, net, tmp_path):
    file = tmp_path / "old.glb"
    file.write_bytes(b"old")
    for things, cause in [
        ((net, 5), "not 5"),
        ((), "nothing"),
        ((roads.RoadNetwork(nav),), "nothing"),
    ]:
        with pytest.raises(zn.NavError, match=cause):
            formats.save_gltf(file, *things)
    assert file.read_bytes() == b"old"
    with pytest.raises(zn.FormatError, match=r"use \.gltf or \.glb"):
        formats.save_gltf(tmp_path / "town.obj", net)
