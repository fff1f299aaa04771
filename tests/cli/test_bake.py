"""`zeronav bake`, and `zeronav path` on a mesh."""

import json
import math
import socket
import sys
from pathlib import Path

import pytest
import trimesh

from zeronav_async.formats import load_mesh

YARD = Path(__file__).parents[2] / "jobs" / "yard.obj"
Z_UP_FLOOR = "v 0 0 3\nv 10 0 3\nv 10 10 3\nv 0 10 3\nf 1 2 3 4\n"


def test_the_report_gives_the_surface_and_the_frames(zeronav):
    ran = zeronav("bake", YARD, "--trace", "trace.json")
    assert ran.code == 0
    assert all(word in ran.out for word in ("8 triangles", "2 of 16 m", "polygons", "Frame time"))
    assert json.loads(Path("trace.json").read_text())


@pytest.mark.parametrize("suffix", [".obj", ".GLB", ".gltf", ".ply", ".stl"])
def test_the_saved_surface_lies_on_the_level(zeronav, suffix):
    Path("floor.obj").write_text(Z_UP_FLOOR)
    options = "--up", "z", "--agent-radius", 1, "--sector-size", 8, "--out", f"out{suffix}"
    report = zeronav("bake", "floor.obj", *options, "--json").json
    assert (report["sectors"], report["config"]["agent_radius"]) == (4, 1)
    assert 55 < report["area"] <= 64.1
    surface = trimesh.Trimesh(*load_mesh(f"out{suffix}"))
    assert surface.area == pytest.approx(report["area"], rel=1e-4)
    assert surface.centroid == pytest.approx((5, 5, 3), abs=0.2)
    assert surface.face_normals[:, 2].min() > 0.99


def test_a_level_with_nothing_to_walk_on_fails_with_a_hint(zeronav):
    Path("floor.obj").write_text(Z_UP_FLOOR)
    ran = zeronav("bake", "floor.obj", "--out", "out.obj", "--save", "out.znav")
    assert not Path("out.znav").exists()
    assert (ran.code, "--up" in ran.out, Path("out.obj").exists()) == (1, True, False)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("bake floor.obj --cell-size 0", "--cell-size must be"),
        ("bake floor.obj --out floor.obj", "would overwrite"),
        ("bake floor.obj --save floor.glb", "--save must name a .znav"),
        ("bake floor.obj --up z --save gone/floor.znav", "cannot be written"),
        ("bake floor.obj --out floor.fbx", "'.fbx' is not supported"),
        ("bake floor.obj --up z --out gone/floor.obj", "cannot be written"),
        ("bake floor.obj --workers 0", "--workers"),
        ("bake floor.obj --workers 2 --scheduler=", "not both"),
        ("bake floor.obj --scheduler=", "must be HOST:PORT"),
        ("bake room.map", "not supported for a mesh"),
        ("path room.map --from 0,0 --to 0,1 --max-step 1", "--max-step is for a mesh"),
        ("path floor.obj --from 0,0 --to 0,1 --radius 1 --agent-radius 1", "only one"),
    ],
)
def test_bad_input_is_one_line(zeronav, arguments, words):
    Path("floor.obj").write_text(Z_UP_FLOOR)
    assert words in zeronav(*arguments.split()).refusal


@pytest.mark.parametrize("option", ["--radius", "--agent-radius"])
def test_a_path_goes_round_the_wall_and_up_the_ramp(zeronav, option):
    found = zeronav("path", YARD, "--from", "2,2", "--to", "21,2,3", option, 1, "--json").json
    points = [waypoint["position"] for waypoint in found["waypoints"]]
    assert max(z for _, _, z in points) == pytest.approx(11, abs=0.25)
    assert math.dist(points[-1], (21, 2, 3)) < 0.1


def test_the_settings_decide_what_can_be_reached(zeronav):
    ran = zeronav("path", YARD, "--from", "2,2", "--to", "21,2,3", "--max-slope", 10)
    assert (ran.code, "unreachable" in ran.out) == (1, True)
    assert "not near walkable ground" in zeronav("path", YARD, "--from", "2,2", "--to", "50,2").out


def test_workers_bake_the_same_surface(zeronav):
    assert zeronav("bake", YARD, "--out", "alone.obj").code == 0
    assert zeronav("bake", YARD, "--out", "both.obj", "--workers", 2, "--trace", "t.json").code == 0
    assert Path("both.obj").read_bytes() == Path("alone.obj").read_bytes()
    assert "bake on a worker" in Path("t.json").read_text()


def test_a_scheduler_needs_the_extra(zeronav, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with socket.socket() as own:
        own.bind(("127.0.0.1", 0))
        ran = zeronav("bake", YARD, "--scheduler", f"127.0.0.1:{own.getsockname()[1]}")
    assert 'pip install "zeronav_async[dask]"' in ran.refusal


def test_a_saved_navmesh_gives_the_path_of_its_level(zeronav):
    ends = "--from", "2,2", "--to", "21,2,3"
    assert "yard.znav" in zeronav("bake", YARD, "--agent-radius", 0.6, "--save", "yard.znav").out
    Path("yard.znav").rename("YARD.ZNAV")
    baked = zeronav("path", YARD, *ends, "--agent-radius", 0.6, "--json").json
    assert zeronav("path", "YARD.ZNAV", *ends, "--json").json["cost"] == pytest.approx(
        baked["cost"]
    )
    assert "radius 0.6 m" in zeronav("path", "YARD.ZNAV", *ends).out
    assert "baked already" in zeronav("path", "YARD.ZNAV", *ends, "--cell-size", 1).refusal
    assert "agent_radius of 0.6" in zeronav("path", "YARD.ZNAV", *ends, "--radius", 1).refusal
    Path("cut.znav").write_bytes(Path("YARD.ZNAV").read_bytes()[:-9])
    assert "cut short" in zeronav("path", "cut.znav", *ends).refusal
