import pytest

import zeronav_async as zn
from tests.worlds import corridor, events_of, settle, walked, wall_at

ENDS = ((0, 0), (9, 0))

handles = pytest.mark.parametrize(
    ("add", "fields"),
    [
        (lambda nav, **given: nav.add_modifier(wall_at(4, 2), "mud", **given), "box label"),
        (lambda nav, **given: nav.add_blocker(wall_at(4), **given), "box mode blocked condition"),
        (
            lambda nav, **given: nav.add_link(*ENDS, cost=1, **given),
            "start end label cost bidirectional kind condition radius",
        ),
    ],
    ids=["modifier", "blocker", "link"],
)


@pytest.fixture(autouse=True)
def mud(nav):
    nav.register_material_cost("mud", 5)


@handles
def test_setting_a_field_to_its_own_value_does_nothing(nav, add, fields):
    grid, handle = corridor(), add(nav)
    path = walked(nav, grid, *ENDS, auto_repath=True, partial=True)
    events = events_of(path)
    for field in [*fields.split(), "enabled", "graphs"]:
        setattr(handle, field, getattr(handle, field))
    nav.register_material_cost("mud", 5)
    nav.modifier_conflict = "multiply"
    grid.set_walkable(..., True)
    grid.set_cost(..., 1)
    grid.set_material(..., None)
    path.set_target(ENDS[1])
    assert (nav.idle, path.stale, events) == (True, False, [])


@handles
def test_a_removed_handle_is_gone_for_good(nav, add, fields):
    grid, handle = corridor(), add(nav)
    assert nav.find_path(grid, *ENDS).cost != 9
    handle.remove()
    handle.remove()
    with pytest.raises(RuntimeError, match="removed"):
        handle.enabled = True
    assert (nav.find_path(grid, *ENDS).cost, handle.enabled) == (9, False)


@handles
def test_graphs_limits_where_it_applies(nav, add, fields):
    graphs = [corridor(), corridor("waypoints"), corridor("callbacks")]
    handle = add(nav, graphs=graphs[:2])

    def affected():
        return [nav.find_path(graph, *ENDS).cost != 9 for graph in graphs]

    assert affected() == [True, True, False]
    handle.graphs = graphs[1:]
    assert affected() == [False, True, True]
    handle.graphs = None
    assert affected() == [True] * 3


@handles
def test_a_misspelt_field_raises(nav, add, fields):
    with pytest.raises(AttributeError):
        add(nav).enable = False


def test_a_blocker_that_changes_graphs_tells_the_paths_of_both(nav):
    graphs = [corridor(), corridor()]
    paths = [walked(nav, graph, *ENDS) for graph in graphs]
    door = nav.add_blocker(wall_at(4), graphs=graphs[:1])
    settle(nav)
    door.graphs = graphs[1:]
    settle(nav)
    assert [path.is_blocked for path in paths] == [False, True]


def test_a_closed_runtime_takes_no_more(nav):
    nav.close()
    with pytest.raises(zn.NavError, match="closed"):
        nav.add_blocker(wall_at(4))
