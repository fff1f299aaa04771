import pytest

from tests.worlds import open_grid, recorded, rough_grid


def goals_of(results):
    return [result.waypoints[-1].position.xz for result in results]


def test_the_search_in_flight_is_published_and_then_only_the_newest_goal(stepped):
    path = stepped.create_path(rough_grid())
    results = recorded(path.updated)
    path.set_target((127, 127), (0, 0))
    for x in (100, 101, 102):
        stepped.tick(0)
        path.set_target((x, 127))
    stepped.run_until_idle()
    assert goals_of(results) == [(127, 127), (102, 127)]


def test_a_goal_that_moves_every_frame_still_gets_paths(stepped):
    path = stepped.create_path(rough_grid())
    results = recorded(path.updated)
    for frame in range(120):
        path.set_target((frame, 127), (0, 0))
        stepped.tick(0)
    assert len(results) >= 3


def test_the_same_cell_again_costs_nothing(stepped):
    path = stepped.create_path(open_grid(9))
    results, statuses = recorded(path.updated), recorded(path.status_changed)
    path.set_target((8, 8), (0, 0))
    for _ in range(10):
        path.set_target((8.2, 7.9))
        stepped.tick(0)
    assert len(results) == stepped.statistics().jobs["path"].steps == 1
    assert statuses == ["computing", "success"]


def test_a_goal_that_moves_away_and_back_is_not_searched_twice(stepped):
    path = stepped.create_path(rough_grid())
    results = recorded(path.updated)
    for goal in [(127, 127), (5, 5), (127, 127)]:
        path.set_target(goal, (0, 0))
    stepped.run_until_idle()
    assert goals_of(results) == [(127, 127)]


def test_the_next_search_starts_where_the_walker_is_by_then(stepped):
    path = stepped.create_path(rough_grid())
    path.set_target((127, 127), (0, 0))
    path.set_target((9, 9))
    path.position = (4, 2)
    stepped.run_until_idle()
    assert path.waypoints[0].position.xz == (4, 2)


def test_the_same_goal_is_searched_again_after_a_cancel(stepped):
    path = stepped.create_path(open_grid(9))
    path.set_target((8, 8), (0, 0))
    path.cancel()
    path.set_target((8, 8))
    stepped.run_until_idle()
    assert path.status == "success"


@pytest.mark.parametrize("bad_start", [(4, 4), (-20, 0)])
def test_a_chaser_that_could_not_set_out_tries_again_once_it_has_moved(stepped, bad_start):
    grid = open_grid(9)
    grid.set_walkable((4, 4), False)
    path = stepped.create_path(grid)
    results = recorded(path.updated)
    for start in (bad_start, bad_start, (3, 4), (2, 4)):
        path.position = start
        path.set_target((0, 0))
        stepped.run_until_idle()
    assert [result.status for result in results] == ["no_path", "success"]
