"""Text is counted before it is parsed. The count must refuse nothing that is within the limits."""

import json
import struct

import pytest
import trimesh

import zeronav_async as zn
from zeronav_async.formats import _counting, _gltf, _text, load_grid, load_mesh
from zeronav_async.formats._scenarios import _LINE_START, holds_more_than
from zeronav_async.formats._tiled import loading


@pytest.fixture(autouse=True)
def short_pieces(monkeypatch):
    monkeypatch.setattr(_text, "PIECE_LENGTH", 13)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be"])
@pytest.mark.parametrize(
    ("suffix", "row", "options"),
    [
        (".txt", "..#█", {"legend": {"█": "wall"}}),
        (".txt", "0.000e+00 0.000e+00 1.000e+00 1.000e+00", {}),
        (".csv", "0,0;0,0;1,0;1,0", {}),
        (".csv", "open air, open air, a wall, a wall", {"blocked": "a wall"}),
    ],
)
def test_a_grid_at_the_limit_is_read(saved, monkeypatch, suffix, row, options, encoding):
    monkeypatch.setattr(_counting, "MAX_PACKED_CELLS", 40)
    monkeypatch.setattr(_text, "PIECE_LENGTH", 50)
    grid = load_grid(saved(suffix, (f"{row}\r\n" * 10).encode(encoding)), **options)
    assert grid.walkable.tolist() == [[True, True, False, False]] * 10
    with pytest.raises(zn.FormatError, match="too large"):
        load_grid(saved(suffix, (f"{row}\r\n" * 15).encode(encoding)), **options)


def test_a_long_line_is_named_wherever_the_pieces_end(saved, monkeypatch):
    monkeypatch.setattr(_counting, "MAX_LINE_LENGTH", 20)
    for blank_lines in range(13):
        start = "\n" * blank_lines + "v 0 0 0\nf 1 1 1\n"
        assert len(load_mesh(saved(".obj", start + "#" * 20 + "\n#"))[1]) == 1
        with pytest.raises(zn.FormatError, match=f"line {blank_lines + 3}: the line is too long"):
            load_mesh(saved(".obj", start + "#" * 21 + "\n#"))


@pytest.mark.parametrize(("suffix", "name"), [(".scen", ""), (".3dscen", "ship.3dmap\n")])
def test_headers_and_blank_lines_are_not_counted_as_problems(saved, monkeypatch, suffix, name):
    file = saved(suffix, f"\nVersion 1\n{name}" + "0 0 0 1 1 1 1 1\n;;\n\n" * 20)
    assert not holds_more_than(file, 20)
    monkeypatch.setattr(_text, "PIECE_LENGTH", 1000)
    assert (holds_more_than(file, 19), holds_more_than(file, 20)) == (True, False)


def test_the_empty_rows_that_a_spreadsheet_adds_are_passed_over_once(saved):
    file = saved(".scen", "version 1\n0,m,3,1,0,0,2,0,2\n" + ",,,,,,,,\n" * 200)
    assert (holds_more_than(file, 0), holds_more_than(file, 1)) == (True, False)
    # Looking past a line's end would go through all that follow, once for each.
    assert _LINE_START.match("\n,,,\n0") is None


def test_a_face_that_goes_on_for_too_many_lines_is_refused_there(saved):
    with pytest.raises(zn.FormatError, match=r"line 4098: .* 4,096 corners"):
        load_mesh(saved(".obj", "v 0 0 0\nf " + "1\\\n" * 5000 + "1"))


def test_a_vast_face_among_others_in_a_binary_ply_is_not_unpacked(saved):
    header = (
        b"ply\nformat binary_little_endian 1.0\nelement vertex 1\nproperty float x\n"
        b"property float y\nproperty float z\nelement face 2\n"
        b"property list int uchar vertex_indices\nend_header\n"
    )
    faces = b"".join(struct.pack("<i", count) + bytes(count) for count in (3, 1 << 21))
    with pytest.raises(zn.FormatError, match="a list has 2,097,152 items"):
        load_mesh(saved(".ply", header + bytes(12) + faces))


def test_each_instance_in_a_gltf_counts(saved, monkeypatch):
    scene = trimesh.Scene()
    scene.add_geometry(trimesh.creation.box(), geom_name="box")
    scene.graph.update("again", geometry="box")
    file = saved(".glb", scene.export(file_type="glb"))
    monkeypatch.setattr(_gltf, "MAX_TRIANGLES", 24)
    assert len(load_mesh(file)[1]) == 24
    monkeypatch.setattr(_gltf, "MAX_TRIANGLES", 23)
    with pytest.raises(zn.FormatError, match="may have 23 triangles"):
        load_mesh(file)


def test_json_too_large_for_a_tiled_map_may_still_be_a_road_spec(saved, monkeypatch):
    monkeypatch.setattr(loading, "MAX_MAP_BYTES", 5)
    assert not loading.is_tiled_map(saved(".json", json.dumps({"version": 1, "nodes": []})))
    assert loading.is_tiled_map(saved(".json", json.dumps({"height": 1, "layers": []})))
