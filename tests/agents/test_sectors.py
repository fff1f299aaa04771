"""Agents on sectors that are not there yet, or that `max_sectors` would drop."""

import numpy as np
import pytest

import zeronav_async as zn
from tests.navmesh import grounds, yards

from .scenes import DT, record, walk


def two_floors(nav):
    for height in (3, 7):
        nav.add_geometry(*yards.floor(0, 0, 24, 8, height))
    return nav.add_navmesh(grounds.SMALL)


def build_at(nav, mesh, x, z=1):
    grounds.built(nav, mesh, zn.Box((x, z), (x + 0.1, z + 0.1)))


def kept(nav, mesh):
    """The sectors along X that outlast a bake far away."""
    build_at(nav, mesh, 1001 + 8 * grounds.baked(mesh))
    return [x for x in range(8) if mesh.sector_state((8 * x + 4, 4)) == "ready"]


def test_one_without_a_height_is_put_on_the_highest_floor_once_that_is_baked(nav, drive):
    mesh = two_floors(nav)
    for place in (4, 4), (4, 3, 4), (20, 4):
        nav.create_agent(mesh, place, drive=drive)
    build_at(nav, mesh, 1)
    assert nav.agent_positions()[:, 1] == pytest.approx([7, 3, 0])
    build_at(nav, mesh, 17)
    assert nav.agent_positions()[:, 1] == pytest.approx([7, 3, 7])
    assert mesh.statistics().sectors_pinned == 0


def test_others_avoid_one_that_was_made_before_the_bake(nav):
    mesh = two_floors(nav)
    nav.create_agent(mesh, (12, 4))
    job = nav.create_agent(mesh, (2, 4)).move_to((22, 4))
    track = record(nav, lambda: job.done)
    assert job.result() == "arrived"
    assert np.linalg.norm(np.diff(track[..., ::2], axis=1), axis=-1).min() > 0.6


@pytest.mark.parametrize(("point", "height"), [((20, 4), 7), ((20, 0, 5), None), ((20, 3, 4), 3)])
def test_it_waits_for_the_ground_where_it_was_last_put(nav, drive, point, height):
    mesh = two_floors(nav)
    agent = nav.create_agent(mesh, (4, 4), drive=drive)
    agent.position = point
    build_at(nav, mesh, 17)
    if height is None:  # A host that writes back the height that it read has given none.
        height = 7 if drive == "velocity" else 0
    assert agent.position == pytest.approx((20, height, point[-1]))


def test_an_order_between_the_bake_and_the_next_tick_does_not_make_it_miss_its_floor(nav, drive):
    mesh = two_floors(nav)
    agent = nav.create_agent(mesh, (4, 4), drive=drive)
    assert nav.find_path(mesh, (2, 2), (6, 6))
    agent.stop()
    nav.tick(DT)
    assert agent.position == pytest.approx((4, 7, 4))


def test_it_waits_on_while_its_sector_has_no_floor(nav):
    mesh = nav.add_navmesh(grounds.SMALL)
    nav.add_geometry(*yards.floor(0, 0, 3, 3))
    agent, removed = (nav.create_agent(mesh, (6, 6)) for _ in range(2))
    grounds.built(nav, mesh)
    removed.remove()
    nav.add_geometry(*yards.floor(4, 4, 8, 8, 5))
    nav.run_until_idle(dt=DT)
    assert (agent.position.y, removed.position.y) == pytest.approx((5, 0))


def test_its_sector_stays_until_it_moves_on_or_is_removed(nav):
    mesh, _ = grounds.streamed(nav, max_sectors=1)
    build_at(nav, mesh, 1)
    agent = nav.create_agent(mesh, (4, 4), speed=20)
    assert (kept(nav, mesh), mesh.statistics().sectors_pinned) == ([0], 1)
    walk(nav, agent, (28, 4))
    assert kept(nav, mesh) == [3]
    agent.teleport((44, 4))
    build_at(nav, mesh, 41)
    assert kept(nav, mesh) == [5]
    agent.remove()
    assert (kept(nav, mesh), mesh.statistics().sectors_pinned) == ([], 0)


@pytest.mark.parametrize("dt", [0, DT])
def test_the_pin_follows_a_body_that_the_host_moves(nav, dt):
    mesh, _ = grounds.streamed(nav, max_sectors=2)
    grounds.built(nav, mesh, zn.Box((1, 1), (15, 7)))
    agent = nav.create_agent(mesh, (4, 4), drive="velocity")
    agent.position = (12, 4)
    nav.tick(dt)
    assert kept(nav, mesh) == kept(nav, mesh) == [1]


def test_one_that_is_stopped_on_a_link_keeps_the_end_that_it_is_put_at(nav):
    for x in (0, 32):
        nav.add_geometry(*yards.floor(x, 0, x + 8, 8))
    mesh = nav.add_navmesh(grounds.SMALL, max_sectors=1)
    nav.add_link((6, 0, 4), (34, 0, 4))
    agent = nav.create_agent(mesh, (4, 4), speed=20)
    agent.move_to((36, 4))
    record(nav, lambda: agent.position.x > 24)
    agent.stop()
    assert kept(nav, mesh) == [4]
