import gc
import subprocess
import sys
import weakref
from types import SimpleNamespace

import numpy as np
import pytest
from matplotlib.offsetbox import AnchoredOffsetbox
from matplotlib.quiver import Quiver
from matplotlib.text import Text

import zeronav_async as zn
from tests.navmesh.grounds import built, floor
from zeronav_async import viz

from .figures import artist, colour_at, key_colour, legend, marks, shapes


@pytest.fixture
def world():
    return zn.Runtime(), zn.GridGraph(np.ones((20, 30), bool))


@pytest.mark.parametrize(
    ("options", "label", "colour"),
    [
        ({}, "blocker, blocking", (230, 70, 70)),
        ({"mode": "avoid"}, "blocker, avoid", (255, 225, 70)),
        ({"blocked": False}, "blocker, off", (200, 200, 200)),
    ],
)
def test_blockers_are_coloured_by_state(world, options, label, colour):
    nav, grid = world
    nav.add_blocker(zn.Box((5, 5), (9, 9)), **options)
    figure = viz.draw(nav, grid)
    assert legend(figure) == ["ground", label]
    assert colour_at(figure, 7, 7) == pytest.approx(colour, abs=15)


def test_circles_and_concave_polygons_cover_what_they_contain(world):
    nav, grid = world
    corner = zn.Polygon([(0, 0), (10, 0), (10, 3), (3, 3), (3, 10), (0, 10)])
    nav.add_blocker(corner, owner=SimpleNamespace(position=(2, 15), yaw=90))
    nav.add_modifier(zn.Circle((22, 10), 6), "mud")
    figure = viz.draw(nav, grid, zn.Circle((14, 2), 1))
    assert "shape" in legend(figure)
    inside = {(3, 7): True, (10, 14): True, (9, 8): False, (22, 15): True, (27, 15): False}
    for place, is_inside in inside.items():
        assert (colour_at(figure, *place) != key_colour(figure, "ground")) == is_inside


def test_a_turned_box_of_a_turned_owner_covers_what_it_contains(world):
    nav, grid = world
    owner = SimpleNamespace(position=(12, 0, 12), yaw=20)
    blocker = nav.add_blocker(zn.Box.around((4, 0), (14, 2), yaw=25), owner=owner)
    nav.add_link((0, 0), (0, 5), owner=SimpleNamespace(position=(3, 0, 3), yaw=90))
    figure = viz.draw(nav, grid)
    for place, is_inside in ((19, 7), True), ((12, 14), True), ((19, 14), False):
        assert blocker.world_box.contains(place) == is_inside
        assert (colour_at(figure, *place) != key_colour(figure, "ground")) == is_inside
    assert marks(figure, "link") == [[3, 3], [8, 3]]


def test_what_belongs_to_another_graph_is_left_out(world):
    nav, grid = world
    other = zn.GridGraph(np.ones((3, 3), bool))
    nav.add_modifier(zn.Box((0, 0), (2, 2)), "mud", graphs=[other])
    nav.create_agent(other, (1, 1))
    assert legend(viz.draw(nav, grid)) == ["ground"]
    assert legend(viz.draw(nav, other)) == ["ground", "mud", "agent"]


def test_a_vast_zone_does_not_shrink_the_level(world):
    nav, grid = world
    nav.add_modifier(zn.Box((10, -1e30), (1e30, 1e30)), "fog")
    figure = viz.draw(nav, grid)
    assert figure.axes[0].get_xlim()[1] < 32
    assert colour_at(figure, 20, 5) != colour_at(figure, 5, 5)


def test_a_path_brings_its_graph_and_shows_when_it_is_blocked(world):
    nav, grid = world
    path = nav.create_path(grid)
    nav.run_until(path.compute((2, 3), (25, 3)))
    figure = viz.draw(nav, path)
    assert legend(figure) == ["ground", "path", "start", "goal"]
    assert (marks(figure, "start"), marks(figure, "goal")) == ([[2, 3]], [[25, 3]])
    nav.add_blocker(zn.Box((10, -1), (11, 30)))
    nav.run_until_idle()
    assert shapes(viz.draw(nav, path), "path, blocked") == shapes(figure, "path")
    nav.run_until(path.compute((2, 3), (25, 3)))
    figure = viz.draw(nav, path)
    assert (marks(figure, "start"), marks(figure, "goal, not reached")) == ([[2, 3]], [[25, 3]])


def test_paths_come_as_results_arrays_and_lists(world):
    nav, grid = world
    result = nav.find_path(grid, (0, 0), (1, 0))
    figure = viz.draw(
        nav, [[result], np.array([[1, 9, 2], [3, 9, 4]])], [(5, 6), (7, 8)], [], (9, 9)
    )
    assert shapes(figure, "path") == [[[0, 0], [1, 0]], [[1, 2], [3, 4]], [[5, 6], [7, 8]]]
    assert marks(figure, "point") == [[9, 9]]


def test_agents_have_their_radius_and_followers_their_place(world):
    nav, grid = world
    nav.create_agent(grid, (10, 10), radius=2)
    nav.create_follower([(0, 0), (20, 0)], 4)
    nav.tick(1)
    figure = viz.draw(nav)
    assert colour_at(figure, 11.7, 10) != colour_at(figure, 12.3, 10)
    assert colour_at(figure, 12.3, 10) == key_colour(figure, "ground")
    assert marks(figure, "follower") == [[4, 0]]


def test_flow_arrows_point_to_the_goal():
    nav = zn.Runtime()
    figure = viz.draw(nav, nav.run_until(nav.flow_field(zn.GridGraph([[1] * 4]), (2, 0))))
    [arrows] = figure.findobj(Quiver)
    assert dict(zip(arrows.X, np.sign(arrows.U), strict=True)) == {0: 1, 1: 1, 3: -1}


def test_flow_arrows_of_an_even_footprint_lie_where_it_stands():
    nav, grid = zn.Runtime(), zn.GridGraph(np.ones((2, 4)))
    field = nav.run_until(nav.flow_field(grid, (2.5, 0.5), zn.AgentProfile(footprint=2)))
    [arrows] = viz.draw(nav, field).findobj(Quiver)
    assert list(zip(arrows.X, arrows.Y, strict=True)) == [(0.5, 0.5), (1.5, 0.5)]


def test_a_closed_runtime_can_be_drawn(world):
    nav, grid = world
    nav.add_link((1, 1), (50, 1))
    nav.close()
    assert marks(viz.draw(nav, grid), "link, unattached") == [[1, 1], [50, 1]]


def test_users_words_are_text_and_fit_the_figure(world, tmp_path):
    nav, grid = world
    label = r"_$\nonsense{$"
    nav.add_modifier(zn.Box((0, 0), (2, 2)), label)
    figure = viz.draw(nav, grid, title=label)
    figure.savefig(tmp_path / "a.png")  # Mathtext would raise here.
    assert label in legend(figure)
    axes = figure.axes[0]
    for part in axes.get_legend(), axes.title, axes.yaxis.label, axes.xaxis.label:
        assert figure.bbox.count_contains(part.get_window_extent().corners()) == 4


def test_the_scale_is_as_long_as_it_says(world):
    figure = viz.draw(*world)
    figure.canvas.draw()
    [scale] = figure.findobj(AnchoredOffsetbox)
    assert [text.get_text() for text in scale.findobj(Text)] == ["5 m"]
    (left, _), (right, _) = figure.axes[0].transData.transform([(0, 0), (5, 0)])
    assert scale.get_child().get_children()[0].get_window_extent().width == pytest.approx(
        right - left
    )


@pytest.mark.parametrize(
    ("thing", "words"),
    [("town.map", "town.map"), ([[None]], r"\[0\]\[0\]\[0\] is None"), (np.ones((3, 5)), "things")],
)
def test_what_cannot_be_drawn_is_named(thing, words):
    with pytest.raises(zn.NavError, match=words):
        viz.draw(zn.Runtime(), thing)


def test_nothing_keeps_a_figure(world):
    figure = weakref.ref(viz.draw(*world))
    gc.collect()
    assert figure() is None


def test_without_matplotlib_the_error_names_the_extra():
    code = (
        "import sys; sys.modules['matplotlib'] = None; import zeronav_async as zn\n"
        "try: zn.viz.draw(zn.Runtime())\nexcept zn.NavError as error: print(error)"
    )
    run = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert 'pip install "zeronav_async[viz]"' in run.stdout


def test_frames_show_the_time_the_agents_part_and_overruns():
    times = {1: (1.5, 0.5), 2: (3.0, 0.0), 4: (2.1, 0.0)}
    figure = viz.draw_frames(zn.FrameReport(n, 2.0, *ms, 1, 0, 0) for n, ms in times.items())
    assert colour_at(figure, 1, 0.3) == key_colour(figure, "of which agents")
    assert colour_at(figure, 1, 1.3) == key_colour(figure, "time spent")
    assert colour_at(figure, 1, 1.7) == colour_at(figure, 3, 1) == (255, 255, 255)
    assert set(artist(figure, "budget").get_ydata()) == {2}
    assert marks(figure, "overrun") == [[2, 3]]


def test_frames_may_be_none_or_without_a_budget():
    assert legend(viz.draw_frames([])) == []
    assert legend(viz.draw_frames([zn.Runtime(np.inf).tick()])) == ["time spent"]
    with pytest.raises(zn.NavError, match="each of reports"):
        viz.draw_frames([1.5])


def test_the_links_of_a_bake_are_arrows_by_kind(nav):
    for part in (floor(0, 0, 4, 4, 2), floor(4, 0, 8, 4), floor(9, 0, 13, 4)):
        nav.add_geometry(*part)
    mesh = built(nav, nav.add_navmesh(zn.NavMeshConfig(max_drop=2, max_jump=1)))
    figure = viz.draw(nav, mesh)
    drops, jumps = figure.findobj(Quiver)
    assert {"drop link", "jump link"} <= set(legend(figure))
    assert (pytest.approx(3.6) == drops.X, (drops.U > 0).all()) == (True, True)
    assert set(np.sign(jumps.U)) == {-1, 1}
