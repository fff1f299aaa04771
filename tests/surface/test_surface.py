import difflib
import importlib
import inspect
import pkgutil
import re
import subprocess
import sys

import pytest

import zeronav_async as zn
from zeronav_async import roads

from .listing import MODULES, PINNED, is_ours, listing, members, public_classes

ADVICE = """The public surface has changed. Programs depend on every line of it, so lines may be
added, and a call may gain an optional argument, but nothing may go or change. If this is such an
addition, run `python -m tests.surface.listing` and commit tests/surface/surface.txt."""


@pytest.fixture(scope="module")
def all_classes():
    names = [found.name for found in pkgutil.walk_packages(zn.__path__, f"{zn.__name__}.")]
    things = [thing for name in names for thing in vars(importlib.import_module(name)).values()]
    return {thing for thing in things if isinstance(thing, type) and is_ours(thing)}


def test_the_surface_is_as_pinned():
    pinned, now = PINNED.read_text("utf-8").splitlines(), listing().splitlines()
    if changes := list(difflib.unified_diff(pinned, now, "pinned", "now", lineterm="")):
        pytest.fail("\n".join([ADVICE, *changes]), pytrace=False)


@pytest.mark.parametrize("module", MODULES, ids=lambda module: module.__name__)
def test_a_module_shows_only_its_public_names(module):
    assert {name for name in dir(module) if name[0] != "_"} == set(module.__all__)


def test_private_subclasses_add_no_public_names(all_classes):
    public = public_classes()
    # The names of a shared base are pinned with the public classes that have them.
    for kind in all_classes - {base for each in public for base in each.__mro__}:
        if bases := [base for base in kind.__mro__ if base in public]:
            assert members(kind).keys() == members(bases[0]).keys(), kind


def test_whatever_users_receive_has_a_public_name(all_classes):
    public = public_classes()
    things = [getattr(module, name) for module in MODULES for name in module.__all__]
    received = []
    for kind in public:
        things += members(kind).values()
        received += [hint for name, hint in inspect.get_annotations(kind).items() if name[0] != "_"]
    for thing in things:
        function = getattr(thing, "fget", None) or getattr(thing, "__func__", thing)
        if inspect.isfunction(function):
            received.append(function.__annotations__.get("return"))
    words = set(re.findall(r"\w+", str(received)))
    ours = words & {kind.__name__ for kind in all_classes}
    assert {"Job", "PathResult", "Scenario"} <= ours
    assert ours <= {kind.__name__ for kind in public}


def test_objects_hold_no_public_attributes_beyond_those_of_their_classes():
    with zn.Runtime() as nav:
        grid, box = zn.GridGraph([[True, True]]), zn.Box((5, 0, 5), (6, 1, 6))
        path, net = nav.create_path(grid), roads.RoadNetwork(nav)
        corners = [(0, 0, 0), (0, 0, 4), (4, 0, 0)]
        things = [
            nav,
            grid,
            net,
            path,
            path.compute((0, 0), (1, 0)),
            path.updated,
            path.updated.connect(id),
            zn.WaypointGraph(corners, [(0, 1)]),
            zn.CallbackGraph(lambda node: [], lambda node: (0, 0)),
            roads.Terrain([[0, 0], [0, 0]]),
            nav.add_modifier(box, "mud"),
            nav.add_blocker(box),
            nav.add_link((0, 0), (1, 0)),
            nav.add_geometry(corners, [(0, 1, 2)]),
            nav.add_obstacle(box),
            nav.add_navmesh(),
            nav.add_navmesh_from_polygons(corners, [(0, 1, 2)]),
            nav.add_prebuild((0, 0, 0), (1, 1, 1)),
            nav.create_agent(grid, (0, 0)),
            nav.create_follower(corners, 1),
            nav.run_until(nav.flow_field(grid, (0, 0))),
            nav.diagnostics,
        ]
        for thing in things:
            own = {name for name in getattr(thing, "__dict__", ()) if name[0] != "_"}
            assert own <= members(type(thing)).keys(), thing


def test_the_package_runs_as_the_command():
    command = [sys.executable, "-m", "zeronav_async", "path", "missing.map"]
    run = subprocess.run(command, capture_output=True, text=True)
    assert (run.returncode, run.stdout) == (2, "")
    assert "'zeronav path --help'" in run.stderr
