"""Wrong input is named, and changes nothing."""

import contextlib
import math
from types import SimpleNamespace

import pytest

import zeronav_async as zn
from tests.worlds import corridor, walked, wall_at

DOOR = wall_at(4)
NAN = math.nan
ENDS = ((0, 0), (9, 0))


@pytest.fixture
def scene(nav):
    grid = corridor()
    handles = {
        "zone": nav.add_modifier(DOOR, "mud"),
        "door": nav.add_blocker(DOOR, blocked=False),
        "link": nav.add_link(*ENDS, cost=20),
    }
    path = walked(nav, grid, *ENDS)
    yield SimpleNamespace(nav=nav, grid=grid, path=path, **handles)
    assert (nav.idle, path.status, path.stale, path.position) == (True, "success", False, (0, 0, 0))
    assert nav.find_path(grid, *ENDS).cost == 9


@contextlib.contextmanager
def refused(name):
    with pytest.raises(zn.NavError, match=name) as caught:
        yield
    assert isinstance(caught.value, ValueError)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("partial", "yes"),
        ("smooth", None),
        ("spacing", 0),
        ("snap", -1),
        ("exclude", [(0, 0)]),
        ("exclude", [DOOR] * 2000),
        ("max_cost", NAN),
        ("max_expanded", 0),
        ("max_expanded", 1.5),
        ("timeout", -1),
        ("auto_repath", 2),
        ("profile", {"radius": 1}),
        ("profile", zn.AgentProfile(radius=1e6)),
        ("smoth", True),
    ],
)
def test_options(scene, name, value):
    with refused(name):
        scene.nav.create_path(scene.grid, **{name: value})
    with refused(name):
        scene.nav.find_path(scene.grid, *ENDS, **{name: value})


@pytest.mark.parametrize(
    ("handle", "name", "value"),
    [
        ("zone", "box", ENDS),
        ("zone", "label", None),
        ("zone", "graphs", [3]),
        ("door", "mode", "shut"),
        ("door", "blocked", "no"),
        ("door", "condition", True),
        ("door", "graphs", "all"),
        ("link", "start", (NAN, 0)),
        ("link", "end", (1,)),
        ("link", "cost", -1),
        ("link", "cost", 1e200),
        ("link", "kind", "rope"),
        ("link", "radius", math.inf),
        ("link", "label", 3),
        ("link", "bidirectional", None),
    ],
)
def test_fields_when_added_and_when_set(scene, handle, name, value):
    add, arguments = {
        "zone": (scene.nav.add_modifier, {"box": DOOR, "label": "mud"}),
        "door": (scene.nav.add_blocker, {"box": DOOR}),
        "link": (scene.nav.add_link, {"start": (0, 0), "end": (9, 0), "cost": 1}),
    }[handle]
    with refused(name):
        add(**arguments | {name: value})
    handle = getattr(scene, handle)
    before = getattr(handle, name)
    with refused(name):
        setattr(handle, name, value)
    assert getattr(handle, name) == before


@pytest.mark.parametrize(
    ("name", "call"),
    [
        ("owner", lambda s: s.nav.add_blocker(DOOR, owner=object())),
        ("position", lambda s: s.nav.add_blocker(DOOR, owner=SimpleNamespace(position=(NAN, 0)))),
        ("yaw", lambda s: s.nav.add_blocker(DOOR, owner=SimpleNamespace(position=(0, 0), yaw="n"))),
        ("cost", lambda s: s.nav.register_material_cost("mud", -1)),
        ("label", lambda s: s.nav.material_cost(None)),
        ("modifier_conflict", lambda s: setattr(s.nav, "modifier_conflict", "min")),
        ("avoid_cost", lambda s: zn.Runtime(avoid_cost=math.inf)),
        ("radius", lambda s: zn.AgentProfile(radius=-1)),
        ("mud", lambda s: zn.AgentProfile(costs={"mud": NAN})),
        ("traits", lambda s: zn.AgentProfile(traits=["swims"])),
        ("position", lambda s: setattr(s.path, "position", None)),
        ("index", lambda s: s.path.advance(10)),
        ("index", lambda s: s.path.advance(-1)),
        ("index", lambda s: s.nav.create_path(s.grid).advance(0)),
        ("goal", lambda s: s.path.set_target("there", (3, 0))),
        ("auto_repath", lambda s: s.nav.find_path(s.grid, *ENDS, auto_repath=True)),
        ("graph", lambda s: s.link.is_attached(None)),
        ("point", lambda s: s.nav.find_nearest_point(s.grid, (math.inf, 0))),
        ("max_distance", lambda s: s.nav.find_nearest_point(s.grid, (0, 0), max_distance=-1)),
        ("reachable_from", lambda s: s.nav.random_point(s.grid, reachable_from=3)),
        ("rng", lambda s: s.nav.random_point(s.grid, rng="dice")),
        ("^b must", lambda s: s.nav.line_of_sight(s.grid, (0, 0), None)),
    ],
)
def test_other_calls(scene, name, call):
    with refused(name):
        call(scene)
