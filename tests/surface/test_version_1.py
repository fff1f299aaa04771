"""People keep specs, job files and navmeshes, so those in `version_1/` must open in every release.

When a test here fails, mend the library. The files only ever gain lines, for new keys.
"""

import inspect
import json
import math
from pathlib import Path

import attrs
import pytest

import zeronav_async as zn
from zeronav_async import roads
from zeronav_async.cli import main
from zeronav_async.cli._job_file import schema, structuring
from zeronav_async.cli._job_file.loading import load_plan

FILES = Path(__file__).with_name("version_1")
SPEC = json.loads((FILES / "roads.json").read_text("utf-8"))
RULES = json.loads((FILES / "road_rules.json").read_text("utf-8"))


@pytest.fixture
def net():
    with zn.Runtime() as nav:
        net = roads.RoadNetwork(nav)
        net.apply(SPEC)
        nav.run_until(net.build())
        yield net


def test_the_spec_comes_back_whole(net):
    assert json.loads(json.dumps(net.spec())) == SPEC


def test_the_spec_builds_the_same_roads(net):
    lanes = {"west:+1", "west:+2", "west:-1", "8:+1", "8:+2", "8:-1", "quay:+1"}
    assert set(net.lane_ids()) == lanes
    assert (net.edge("west").width, net.edge("quay").width) == (12, 7)
    assert (net.lane("west:+1").speed_limit, net.lane("quay:+1").speed_limit) == (12.5, 8)
    assert net.lane("west:+2").offset == -3.5  # Traffic keeps left.
    assert net.edge("west").span == pytest.approx((0, 85), abs=0.01)
    looks = {id: (surface.material, surface.collider) for id, surface in net.surfaces().items()}
    assert looks["quay"] == ("cobbles", {"restitution": 0.2})
    assert looks[8] == ("asphalt", False)


def test_the_specs_use_every_setting():
    assert (SPEC["settings"] | RULES["settings"]).keys() == roads.DEFAULTS.keys()
    edge = SPEC["edges"][-1] | RULES["edges"][-1]
    assert edge.keys() == {"id", "nodes", "points", *roads.DEFAULTS}


def test_the_spec_with_rules_comes_back_whole_and_keeps_traffic_to_them(nav):
    net = roads.RoadNetwork(nav)
    net.apply(RULES)
    nav.run_until(net.build())
    assert json.loads(json.dumps(net.spec())) == RULES
    onward = [net.lane(id).next for id in ("ab:+1", "bc:+1", "bc:-1", "cd:-1")]
    assert onward == [("bc:+1",), ("bc:-1",), ("ab:-1",), ()]


def test_the_saved_navmesh_opens_with_its_materials_links_and_cover(nav):
    mesh = nav.load_navmesh(FILES / "keep.znav")
    assert mesh.config == zn.NavMeshConfig("guard", sector_size=8, max_drop=2, max_jump=1.5)
    nav.register_material_cost("mud", 4)
    assert nav.find_path(mesh, (0, 2), (6, 2)).cost == pytest.approx(4 + 2 * 4)
    assert not nav.line_of_sight(mesh, (-6, 5.5), (0, 5.5))
    platform, other, ground = (7, 1.5, 12), (11.2, 1.5, 12), (0, 0, 12)
    for goal, label in (other, "jump"), (ground, "drop"):
        waypoints = nav.find_path(mesh, platform, goal).waypoints
        assert [each.label for each in waypoints if each.link] == [label]
    assert nav.find_path(mesh, ground, platform).cost == math.inf
    behind_the_wall = mesh.find_cover((-2, 10), (-7, 0.3, 10), 1)[0]
    behind_the_crate = mesh.find_cover((10.3, 6), (5, 6), 1)[0]
    assert (behind_the_wall.kind, behind_the_crate.kind) == ("low", "high")


def run(name, capsys):
    code = main(["run", str(FILES / name), "--json"])
    out, err = capsys.readouterr()
    assert (code, err) == (0, "")
    return json.loads(out)


def test_the_job_file_runs_as_it_always_has(capsys):
    report = run("job.toml", capsys)
    costs = {request["name"]: request["cost"] for request in report["requests"]}
    assert len(costs) == 15
    worked_out = {
        "porter": 2 + 3 + 3 * 3,
        "guest": 2 + 3 + 3 * 2,
        "way back": 0,
        "climb": 2 + 2,
        "cellar": (1 + 3) / 2,
        "sheet": 6,
        "hall": 4,
        "errand": 5,
        "stroll": 12,
        "known #1": 2,
        "known #3": 1,
    }
    assert {name: costs[name] for name in worked_out} == pytest.approx(worked_out)
    assert costs["cart"] == pytest.approx(200 / 10 + 61 / 5, rel=0.02)


def test_the_job_file_with_a_budget_in_time_runs(capsys):
    assert run("timed.toml", capsys)["budget_ms"] == 5


def test_the_job_files_use_every_key(monkeypatch):
    classes = [each for each in vars(schema).values() if inspect.isclass(each) and attrs.has(each)]
    tables = [table for table in classes if table.__module__ == schema.__name__]
    assert len(tables) > 40
    unused = {
        (each, key.name) for each in tables for key in attrs.fields(each) if not key.inherited
    }
    read = structuring._require_known_keys

    def note(given, fields):
        for table in tables:
            if all(attrs.fields_dict(table).get(key) is field for key, field in fields.items()):
                unused.difference_update((base, key) for base in table.__mro__ for key in given)
        read(given, fields)

    monkeypatch.setattr(structuring, "_require_known_keys", note)
    for file in FILES.glob("*.toml"):
        load_plan(file)
    assert not sorted(f"{table.__name__}.{key}" for table, key in unused)
