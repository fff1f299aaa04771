import bz2
import gzip
import json
import math
import subprocess
import sys
from collections import Counter

import osmium
import pytest

import zeronav_async as zn
from zeronav_async.formats import load_osm
from zeronav_async.formats._osm import reading

from .samples import ENCODINGS, mutations

KMH, MPH = 1 / 3.6, 0.44704


def node(name, latitude, longitude, more=""):
    return f'<node id="{name}" lat="{latitude}" lon="{longitude}" {more}/>'


def way(name, nodes, /, more="", **tags):
    tags = {"highway": "residential"} | {key.replace("__", ":"): v for key, v in tags.items()}
    return (
        f'<way id="{name}" {more}>'
        + "".join(f'<nd ref="{ref}"/>' for ref in nodes)
        + "".join(f'<tag k="{key}" v="{value}"/>' for key, value in tags.items())
        + "</way>"
    )


def document(*elements):
    head = ['<?xml version="1.0" encoding="UTF-8"?>', '<osm version="0.6">']
    return "\n".join([*head, *elements, "</osm>\n"])


NODES = [node(n, 50 + n % 2 / 1000, 8 + n / 1000) for n in range(1, 10)]
WAYS = [
    way(1, [1, 2, 3, 4], name="Große Straße"),
    way(2, [3, 5], oneway="yes"),
    way(3, [2, 6], highway="footway"),
]
TOWN = document(*NODES, *WAYS)


@pytest.fixture
def load(saved):
    return lambda *elements, **options: load_osm(saved(".osm", document(*elements)), **options)


@pytest.fixture
def pbf(saved, tmp_path):
    file = tmp_path / "town.osm.pbf"
    with osmium.SimpleWriter(str(file)) as writer:
        osmium.apply(str(saved(".osm", TOWN)), writer)
    return file.read_bytes()


def ends(plan):
    return {edge["id"]: " ".join(edge["nodes"]) for edge in plan.edges}


def lengths(plan):
    at = {node["id"]: node["position"] for node in plan.nodes}
    lines = ([at[e["nodes"][0]], *e.get("points", []), at[e["nodes"][1]]] for e in plan.edges)
    return [sum(map(math.dist, line, line[1:])) for line in lines]


def test_ways_are_split_where_drivable_ways_share_a_node(load):
    plan = load(*NODES, *WAYS)
    assert ends(plan) == {"w1.1": "n1 n3", "w1.2": "n3 n4", "w2": "n3 n5"}
    assert [node["id"] for node in plan.nodes] == ["n1", "n3", "n4", "n5"]
    assert [len(edge.get("points", [])) for edge in plan.edges] == [1, 0, 0]
    assert json.loads(json.dumps(plan)) == plan
    assert plan.edges[0]["lanes"] is not plan.edges[1]["lanes"]


def test_east_is_x_and_south_is_z(load):
    street = node(1, 45, 7), node(2, 44.9, 7.1), node(3, 10, 10), way(1, [1, 2])
    first, second = (node["position"] for node in load(*street, origin=(45, 7)).nodes)
    assert first == [0, 0]
    assert second == pytest.approx([7884.7, 11113.2], abs=0.1)  # A tenth of a degree, on WGS 84.
    first, second = (node["position"] for node in load(*street).nodes)
    assert first == pytest.approx([-second[0], -second[1]])


@pytest.mark.parametrize("origin", [None, (0, 180), (0, -179.9)])
def test_a_road_runs_on_over_the_antimeridian(load, origin):
    nodes = node(1, 0, 179.999), node(2, 0, 180), node(3, 0, -180), node(4, 0, -179.998)
    plan = load(*nodes, way(1, [1, 2]), way(2, [3, 4]), origin=origin)
    assert ends(plan) == {"w1": "n1 n2", "w2": "n2 n4"}
    assert lengths(plan) == pytest.approx([111.32, 222.64], abs=0.01)


@pytest.mark.parametrize(
    ("tags", "lanes"),
    [
        ({}, [1, 1]),
        *(({"oneway": word}, [1, 0]) for word in ("yes", "true", "1", "-1", " Yes")),
        *(({"oneway": word}, [1, 1]) for word in ("no", "reversible", "perhaps")),
        ({"junction": "roundabout"}, [1, 0]),
        ({"junction": "roundabout", "oneway": "no"}, [1, 1]),
        ({"highway": "motorway"}, [2, 0]),
        ({"highway": "motorway", "oneway": "no", "lanes": "2"}, [1, 1]),
        ({"lanes": "1"}, [1, 1]),
        ({"lanes": "3"}, [2, 1]),
        ({"lanes": "4;2"}, [2, 2]),
        ({"lanes": "3", "lanes__forward": "1"}, [1, 2]),
        ({"lanes": "4", "lanes__backward": "3"}, [1, 3]),
        ({"lanes": "5", "lanes__both_ways": "1"}, [2, 2]),
        ({"lanes__backward": "2"}, [1, 2]),
        ({"lanes": "3", "oneway": "yes"}, [3, 0]),
        ({"lanes": "3", "lanes__backward": "1", "oneway": "yes"}, [2, 0]),
        ({"lanes__backward": "2", "oneway": "-1"}, [2, 0]),
        *(({"lanes": junk}, [1, 1]) for junk in ("0", "-2", "two", "99", "²", "9" * 200)),
    ],
)
def test_lanes(load, tags, lanes):
    assert load(*NODES, way(1, [1, 2], **tags)).edges[0]["lanes"] == lanes


def test_a_way_drawn_against_its_traffic_is_turned_round(load):
    against = load(*NODES, way(1, [1, 2, 3, 4], oneway="-1"))
    assert against == load(*NODES, way(1, [4, 3, 2, 1], oneway="yes"))


@pytest.mark.parametrize(
    ("tags", "speed"),
    [
        *(({"maxspeed": text}, 50 * KMH) for text in ("50", "50 km/h", "90;50", "DE:urban")),
        *(({"maxspeed": text}, 20 * MPH) for text in ("20 mph", "20MPH", "GB:zone20")),
        *(({"maxspeed": text}, 20 * KMH) for text in ("DE:zone20", "DE:zone:20")),
        *(({"maxspeed": text}, 30 * KMH) for text in ("", "signals", "0", "-5", "nan", "9" * 200)),
        ({"maxspeed": "7,5"}, 7.5 * KMH),
        ({"maxspeed": "10 knots"}, 5.1444),
        ({"maxspeed": "walk"}, 7 * KMH),
        ({"maxspeed": "none"}, 130 * KMH),
        ({"maxspeed__type": "GB:nsl_single"}, 60 * MPH),
        ({"maxspeed": "80", "maxspeed__backward": "60"}, 60 * KMH),
        ({"maxspeed": "80", "maxspeed__backward": "60", "oneway": "yes"}, 80 * KMH),
        ({"highway": "trunk", "maxspeed": "fast"}, 90 * KMH),
    ],
)
def test_speed_limits(load, tags, speed):
    edge = load(*NODES, way(1, [1, 2], **tags)).edges[0]
    assert edge["speed_limit"] == pytest.approx(speed, abs=1e-4)


@pytest.mark.parametrize("key", ["bridge", "tunnel"])
def test_bridges_and_tunnels_span(load, key):
    ways = (way(n, [n, n + 1], **{key: v}) for n, v in enumerate(["yes", "viaduct", "no"], 1))
    settings = [(edge.get("elevation"), edge.get("conform")) for edge in load(*NODES, *ways).edges]
    assert settings == [("span", False), ("span", False), (None, None)]


@pytest.mark.parametrize(
    ("tags", "layer"),
    [
        ({"bridge": "yes"}, 1),
        ({"bridge": "viaduct", "layer": "3"}, 3),
        ({"bridge": "yes", "layer": "-1"}, -1),
        *(({"tunnel": "yes", "layer": junk}, -1) for junk in ("0", "low", "1.5", "999")),
        ({"tunnel": "building_passage"}, None),
        ({"layer": "-2;-1"}, -2),
    ],
)
def test_layers(load, tags, layer):
    assert load(*NODES, way(1, [1, 2], **tags)).edges[0].get("layer") == layer


@pytest.mark.parametrize(
    ("elements", "expected"),
    [
        ([way(1, [1, 2, 77, 3, 4, 78, 5])], {"w1.1": "n1 n2", "w1.2": "n3 n4"}),
        ([way(1, [1, 2, 2, 3, 3]), way(2, [2]), way(3, [])], {"w1": "n1 n3"}),
        ([way(1, [1, 2, 3, 1])], {"w1": "n1 n1"}),
        ([way(1, [1, 2, 3, 4, 2])], {"w1.1": "n1 n2", "w1.2": "n2 n2"}),
        ([way(1, [1, 2, 1])], {"w1": "n1 n2"}),
        ([way(1, [1, 2, 3]), way(1, [1, 2, 3])], {"w1": "n1 n3"}),
        ([way(1, [1, 2, 3]), way(2, [2, 4, 5, 2], area="yes")], {"w1": "n1 n3"}),
        ([node(-1, 50, 8), way(-1, [-1, 1])], {"w-1": "n-1 n1"}),
        ([way(1, [1, 2, 3]), way(2, [2, 4], "action='delete'")], {"w1": "n1 n3"}),
        ([way(1, [1, 2, 3]), way(2, [2, 4], "visible='false'")], {"w1": "n1 n3"}),
        ([node(20, 50, 8, "action='delete'"), way(20, [1, 2, 20])], {"w20": "n1 n2"}),
        (['<node id="20"/>', way(1, [1, 2, 20])], {"w1": "n1 n2"}),
        (
            [node(20, 50, 8.002), node(21, 50, 8.0020001)]
            + [way(n, pair) for n, pair in enumerate([(3, 21), (21, 20), (20, 2), (2, 1)])],
            {"w0": "n3 n2", "w3": "n2 n1"},
        ),
    ],
)
def test_what_real_extracts_hold(load, elements, expected):
    plan = load(*NODES, *elements)
    assert ends(plan) == expected
    assert {node["id"] for node in plan.nodes} == set(" ".join(expected.values()).split())
    assert load(*reversed([*NODES, *elements])) == plan


def test_places_may_be_written_into_the_way(load):
    inline = way(1, ['1" lat="50.001" lon="8.001', '2" lat="50" lon="8.002'])
    assert load(inline) == load(*NODES, way(1, [1, 2]))


def test_a_file_too_large_for_the_location_index_reads_the_same(load, monkeypatch):
    elements = [*WAYS, way(4, [4, 7, 99, 8, 9]), *reversed(NODES), node(5, 50.01, 8)]
    stored = load(*elements)
    monkeypatch.setattr(reading, "MAX_INDEXED_BYTES", 0)
    assert load(*elements) == stored
    assert len(stored.edges) == 5


def test_a_very_long_way_is_divided(load):
    plan = load(*(node(n, 0, n / 2) for n in range(8)), way(1, range(8)))
    assert max(lengths(plan)) < 100_000
    assert sum(lengths(plan)) == pytest.approx(3.5 * 111_319.5)


@pytest.mark.parametrize("encode", ENCODINGS.values(), ids=ENCODINGS)
def test_a_file_reads_the_same_however_it_was_saved(saved, encode):
    assert load_osm(saved(".OSM", encode(TOWN))) == load_osm(saved(".osm", TOWN))


def test_every_container_gives_the_same_plan(saved, pbf):
    clean, data = load_osm(saved(".osm", TOWN)), TOWN.encode()
    assert load_osm(saved(".osm.gz", gzip.compress(TOWN.encode("utf-16")))) == clean
    assert load_osm(saved(".osm.gz", data)) == clean
    assert load_osm(saved(".osm.bz2", bz2.compress(data[:99]) + bz2.compress(data[99:]))) == clean
    assert load_osm(saved(".OSM.PBF", pbf)) == clean
    assert load_osm(saved(".osm.xml", TOWN.encode("cp1252"))) == clean


@pytest.mark.parametrize(
    ("content", "line", "cause"),
    [
        ("", None, "empty"),
        (TOWN[: TOWN.index('<node id="3"') + 9], 5, "cut short"),
        ("\n\n" + TOWN.replace('id="2" lat', "id=2 lat"), 6, "not valid XML"),
        (TOWN.replace('"8.004"', '"8,004"'), 6, "coordinate"),
        (TOWN.replace('"8.004"', '"188"'), 6, "node 4 .* longitude 188"),
        (TOWN.replace('ref="5"', 'ref="five"'), 13, "five"),
        ("\n<html></html>", 2, "html"),
        ('<!DOCTYPE osm [<!ENTITY a "b">]><osm version="0.6" action="delete"/>', 1, "entities"),
        (document(*NODES, *WAYS, "<remark> runtime error: timed out</remark>"), 15, "timed out"),
        (document(*NODES), None, "no drivable ways"),
        (document(*WAYS), None, "none of their nodes"),
        (document(*NODES, way(1, [1, 77, 2])), None, "two nodes in a row"),
        (document(*NODES, node(20, 0, 0), way(7, [1, 20])), None, "way 7 jumps"),
        (gzip.compress(TOWN.encode(), mtime=0)[:-20], None, "gzip data.* cut short"),
        (b"BZh9 and no more of it", None, "bzip2 data.* damaged"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_broken_file_gives_line_and_cause(saved, content, line, cause):
    file = saved(".osm", content)
    with pytest.raises(zn.FormatError, match=cause) as caught:
        load_osm(file)
    assert (caught.value.file, caught.value.line) == (str(file), line)


def test_unpacking_stops_at_the_limit(saved, monkeypatch):
    monkeypatch.setattr(reading, "MAX_FILE_BYTES", 100)
    with pytest.raises(zn.FormatError, match="unpacks to more"):
        load_osm(saved(".osm.gz", gzip.compress(TOWN.encode())))
    with pytest.raises(zn.FormatError, match="unpacks to more"):  # The last member claims little.
        load_osm(saved(".osm.gz", gzip.compress(TOWN.encode()) + gzip.compress(b" ")))


@pytest.mark.parametrize("suffix", [".osm", ".osm.gz", ".osm.pbf"])
@pytest.mark.slow
def test_damaged_files_raise_nothing_but_format_error(saved, pbf, suffix):
    clean = {".osm": TOWN.encode(), ".osm.gz": gzip.compress(TOWN.encode(), mtime=0)}
    causes = []
    for data in mutations(clean.get(suffix, pbf), 200):
        try:
            load_osm(saved(suffix, data))
        except zn.FormatError as error:
            causes.append(error.cause)
    assert len(causes) > 100
    assert max(map(len, causes)) < 300


@pytest.mark.skipif(sys.platform == "win32", reason="no file there can have such a name")
@pytest.mark.parametrize("name", ["file:town.osm", "http:town.osm", "-.osm"])
def test_a_name_is_only_ever_a_file(tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", "")  # So that curl could not start, even if this broke.
    with pytest.raises(FileNotFoundError):
        load_osm(name)
    (tmp_path / name).write_text(TOWN, "utf-8")
    assert len(load_osm(name).edges) == 3
    with pytest.raises(zn.FormatError, match="suffix"):
        load_osm("-")


@pytest.mark.parametrize(
    "origin", [5, (1, 2, 3), (90, 0), (0, 181), (math.nan, 0), "ab", (0, -170)]
)
def test_a_wrong_origin_is_named(load, origin):
    with pytest.raises(ValueError, match="origin") as caught:
        load(*NODES, *WAYS, origin=origin)
    assert not isinstance(caught.value, zn.FormatError)


def test_without_osmium_the_error_names_the_install_command(load, monkeypatch):
    monkeypatch.setitem(sys.modules, "osmium", None)
    with pytest.raises(ImportError, match=r'pip install "zeronav_async\[osm\]"') as caught:
        load(*NODES, *WAYS)
    assert isinstance(caught.value, zn.NavError)


def test_extras_are_not_imported_until_they_are_needed():
    script = "import sys; from zeronav_async.formats import *; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {"osmium", "PIL", "plyfile", "trimesh"} & set(modules)


@pytest.mark.parametrize(
    ("name", "edges", "junctions", "km", "one_way", "short", "ways_of_a_kind"),
    [
        ("leeds", 132, 53, pytest.approx(6.6, abs=0.05), 102, 7, (8, 4, 1)),
        ("andorra", 1784, 822, pytest.approx(397, abs=0.5), 576, 154, (198, 123, 13)),
    ],
)
def test_real_streets(data, name, edges, junctions, km, one_way, short, ways_of_a_kind):
    file = data / "roads" / f"{name}.osm"
    plan = load_osm(file)
    arms = Counter(node for edge in plan.edges for node in edge["nodes"])
    assert len(plan.edges) == len(ends(plan)) == edges
    assert sum(count >= 3 for count in arms.values()) == junctions
    assert sum(lengths(plan)) / 1000 == km
    assert sum(length < 10 for length in lengths(plan)) == short
    assert sum(edge["lanes"][1] == 0 for edge in plan.edges) == one_way

    tags = {f"w{way.id}": dict(way.tags) for way in osmium.FileProcessor(file, osmium.osm.WAY)}
    tagged = [(edge, tags[edge["id"].partition(".")[0]]) for edge in plan.edges]
    assert ways_of_a_kind == (
        sum(tag.get("junction") == "roundabout" and not edge["lanes"][1] for edge, tag in tagged),
        sum("bridge" in tag and "elevation" in edge for edge, tag in tagged),
        sum("tunnel" in tag and "elevation" in edge for edge, tag in tagged),
    )


def test_real_loops_and_parallel_roads(data):
    pairs = [frozenset(edge["nodes"]) for edge in load_osm(data / "roads/andorra.osm").edges]
    assert sum(len(pair) == 1 for pair in pairs) == 4
    assert sum(count > 1 for count in Counter(pairs).values()) == 10


def test_a_node_listed_again_without_its_place_keeps_it(load):
    plan = load(*NODES, '<node id="3"/>', *WAYS)
    assert ends(plan) == {"w1.1": "n1 n3", "w1.2": "n3 n4", "w2": "n3 n5"}


def test_a_plan_tells_the_origin_that_was_chosen_for_it(load):
    plan = load(node(1, 10, 20), node(2, 10.002, 20.004), way(1, [1, 2]))
    assert plan.origin == pytest.approx((10.001, 20.002))
