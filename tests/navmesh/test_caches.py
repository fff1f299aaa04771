"""Searches share their sectors, and an edit costs them only those that it touches."""

import gc
import math
import weakref

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import zeronav_async as zn
from tests.navmesh import yards
from tests.navmesh.grounds import built, floor, yard
from tests.worlds import finish
from zeronav_async._navmesh.search import sector_loader

WEST, EAST = (2, 4), (398, 4)


@pytest.fixture
def loads(monkeypatch):
    """It gets an entry for each sector that a search has to read anew."""
    made, make = [], sector_loader.SectorTile
    monkeypatch.setattr(sector_loader, "SectorTile", lambda *parts: made.append(0) or make(*parts))
    return made


@pytest.mark.parametrize(
    ("edit", "most"),
    [
        (lambda nav: nav.add_blocker(zn.Box((1000, 0), (1001, 1))), 0),
        (lambda nav: nav.add_blocker(zn.Box((99, 3), (101, 5))), 1),
        (lambda nav: nav.add_modifier(zn.Box((99, 3), (101, 5)), "mud"), 1),
        (lambda nav: nav.add_link((100, 0, 4), (204, 0, 4), cost=1), 2),
        (lambda nav: nav.add_obstacle(zn.Box((99, 3), (101, 5))), 3),
    ],
)
def test_an_edit_drops_only_the_sectors_that_it_touches(nav, loads, edit, most):
    nav.register_material_cost("mud", 3)
    mesh = built(nav, yard(nav, 400, 8))
    assert nav.find_path(mesh, WEST, EAST)
    assert len(loads) >= 50
    loads.clear()
    edit(nav)
    nav.run_until_idle()
    assert nav.find_path(mesh, WEST, EAST)
    assert len(loads) <= most


@pytest.mark.parametrize(
    "options",
    [
        {"max_cost": 1e9},
        {"max_expanded": 10**9},
        {"partial": True, "timeout": 99},
        {"snap": 1},
        {"exclude": zn.Box((99, 6), (101, 7))},
        {"profile": zn.AgentProfile(traits={"key": True})},
    ],
)
def test_no_option_makes_a_search_do_more(nav, loads, options):
    nav.add_obstacle(zn.Box((200, 2), (201, 6)))
    nav.add_blocker(zn.Box((300, 7), (301, 8)), condition=lambda who: not who.traits)
    mesh = built(nav, yard(nav, 400, 8))
    plain = nav.find_path(mesh, WEST, EAST)
    loads.clear()
    result = nav.find_path(mesh, WEST, EAST, **options)
    assert np.array_equal(result.points, plain.points)
    assert result.expanded <= 1.25 * plain.expanded
    assert len(loads) <= 1


def test_a_search_under_way_keeps_the_world_as_it_was(stepped):
    mesh = built(stepped, yard(stepped, 400, 8))
    door = stepped.add_blocker(zn.Box((390, -1), (391, 9)))
    early = stepped.create_path(mesh).compute(WEST, EAST)
    for _ in range(2):
        stepped.tick(0)
    assert not early.done
    door.blocked = False
    assert stepped.find_path(mesh, WEST, (380, 4))
    assert finish(stepped, early).reason == "unreachable"
    assert stepped.find_path(mesh, WEST, EAST)


def test_a_removed_link_is_not_kept_alive(nav):
    mesh = built(nav, yard(nav, 400, 8))
    link = nav.add_link((4, 0, 4), (390, 0, 4), cost=1)
    assert nav.find_path(mesh, WEST, EAST).cost == pytest.approx(11)
    link.remove()
    link = weakref.ref(link)
    gc.collect()
    assert link() is None
    assert nav.find_path(mesh, WEST, EAST).cost == pytest.approx(396)


class Scene:
    """A yard in which the same seed makes the same edits."""

    def __init__(self, seed):
        self.rng = np.random.default_rng(seed)
        self.nav, self.mesh = yards.baked(yards.random_yard(self.rng, walls=6))
        self.points = yards.points_on(yards.surface_of(self.mesh), self.rng, 30)
        self.nav.register_material_cost("lava", math.inf)
        self.handles = []

    def box(self):
        size = self.rng.choice([0.2, 2, 12], 2)
        return zn.Box.around(self.rng.choice(self.points), size, self.rng.choice([0, 30]))

    def edit(self):
        nav, rng, kind = self.nav, self.rng, self.rng.integers(9)
        if kind == 0:
            nav.register_material_cost("mud", rng.choice([0.5, 1, 3]))
        elif kind <= 2 and self.handles:
            handle = self.handles[rng.integers(len(self.handles))]
            handle.enabled = not handle.enabled
        elif kind <= 4:
            condition = (lambda who: not who.traits) if rng.random() < 0.5 else None
            self.handles.append(nav.add_blocker(self.box(), condition=condition))
        elif kind == 5:
            self.handles.append(nav.add_modifier(self.box(), rng.choice(["mud", "lava"])))
        elif kind == 6:
            self.handles.append(nav.add_obstacle(self.box()))
        else:
            ends = np.insert(rng.choice(self.points, 2), 1, 0, axis=1)
            self.handles.append(nav.add_link(*ends, cost=rng.choice([1, 9]), radius=2))
        nav.run_until_idle(dt=0)


@settings(max_examples=12)
@given(st.integers(0, 2**32))
def test_searches_between_edits_answer_as_the_first_in_a_new_runtime_does(seed):
    rng, used = np.random.default_rng(seed), Scene(seed)
    for edits in range(1, 13):
        used.edit()
        options = {
            "profile": zn.AgentProfile(traits={"key": 1} if rng.random() < 0.5 else {}),
            "exclude": [
                zn.Box.around(center, (3, 3)) for center in rng.choice(used.points, edits % 3)
            ],
        }
        starts, goals = rng.choice(used.points, (2, 12))
        results = finish(used.nav, used.nav.compute_paths(used.mesh, starts, goals, **options))
        if edits % 4 == 0:
            new = Scene(seed)
            for _ in range(edits):
                new.edit()
            for result, *ends in zip(results, starts, goals, strict=True):
                truth = new.nav.find_path(new.mesh, *ends, **options)
                assert (result.reason, result.cost) == (truth.reason, pytest.approx(truth.cost))


@pytest.mark.parametrize("is_shut", [False, True])
def test_a_zone_on_the_end_of_a_link_counts_in_the_sector_where_that_attaches(nav, is_shut):
    nav.add_geometry(*yards.floor(32, 0, 39, 7))
    mesh, ends = built(nav, yard(nav, 7, 7)), [(2, 2), (37, 2)]
    nav.add_link((9.5, 0, 4), (34, 0, 4), radius=4)
    box = zn.Box.around((9.5, 0, 4), (0.4, 2, 0.4))
    door = nav.add_blocker(box, blocked=is_shut)
    for _ in range(3):
        assert bool(nav.find_path(mesh, *ends)) != door.blocked
        assert bool(nav.find_path(mesh, *ends[::-1])) != door.blocked
        door.blocked = not door.blocked
    door.remove()
    assert nav.find_path(mesh, *ends, exclude=zn.Box((1, 5), (2, 6)))
    assert not nav.find_path(mesh, *ends, exclude=box)


def test_a_low_max_cost_gives_the_same_answer_before_and_after_links_are_read(nav):
    """The links to the roof begin on no ground, so a path to `(x, z)` has to end under it."""
    nav.add_geometry(*floor(1, 1, 7, 7, 4))
    mesh = built(nav, yard(nav, 24, 8), zn.Box((-9, -9), (33, 17)))
    for x in (18, 20, 22):
        nav.add_link((x, 9, 4), (4, 4, 4), bidirectional=False)
    costs = [nav.find_path(mesh, (2, 0, 4), (4, 4), max_cost=3).cost for _ in range(5)]
    assert costs == pytest.approx([2] * 5)


def test_twenty_profiles_that_take_turns_each_keep_their_sectors(nav, loads):
    mesh = built(nav, yard(nav, 400, 8))
    nav.add_modifier(zn.Box((99, 3), (101, 5)), "mud")
    profiles = [zn.AgentProfile(costs={"mud": 2 + number}) for number in range(20)]
    for _ in range(2):
        loads.clear()
        assert all(nav.find_path(mesh, WEST, EAST, profile) for profile in profiles)
    assert not loads


def test_a_search_sees_the_first_geometry_of_a_material(nav):
    nav.register_material_cost("mud", 3)
    mesh = built(nav, yard(nav, 10, 8))
    assert nav.find_path(mesh, (2, 4), (8, 4)).cost == pytest.approx(6)
    nav.add_geometry(*floor(100, 0, 110, 8), material="mud")
    assert nav.find_path(mesh, (102, 4), (108, 4)).cost == pytest.approx(18)
