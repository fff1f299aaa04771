import pytest

import zeronav_async as zn
from tests.navmesh.grounds import pass_time, streamed
from tests.worlds import settle


def busy(nav, steps):
    """In the middle of searches, a build, a rebuild and retries, all asked for by one client."""
    mesh, _ = streamed(nav, zn.NotReady, lambda key: key == (1, 0) and nav.time < 1, max_sectors=40)
    jobs = [
        nav.create_path(mesh, group="client").compute((2, 4), (22, 4)),
        mesh.build(zn.Box((0, 0), (16, 16)), group="client"),
    ]
    volume = nav.add_prebuild((4, 4), (6, 6), group="client")
    for step in range(steps):
        nav.tick(0.01)
        if step == 20:
            nav.add_obstacle(zn.Box((3, 6), (4, 7)))
    return mesh, volume, jobs


@pytest.mark.parametrize("steps", [0, 1, 2, 5, 12, 22, 25, 60])
def test_closing_ends_everything_quietly(stepped, caplog, steps):
    mesh, volume, jobs = busy(stepped, steps)
    jobs.append(volume.wait_ready())
    stepped.close()
    assert [job.status for job in jobs] == ["cancelled"] * 3
    assert mesh.statistics().sectors_pending == 0
    mesh.invalidate()
    volume.remove()
    mesh.remove()
    assert (stepped.idle, caplog.text) == (True, "")


@pytest.mark.parametrize("steps", [0, 1, 2, 5, 12, 22, 25, 60])
def test_cancelling_a_group_spares_those_who_shared_its_bakes(stepped, caplog, steps):
    mesh, volume, jobs = busy(stepped, steps)
    other = stepped.create_path(mesh, group="other")
    other.compute((2, 4), (22, 4))
    stepped.tick(0)
    stepped.cancel_group("client")
    pass_time(stepped, 4)
    assert [job.status for job in jobs] == ["cancelled"] * 2
    assert (other.status, volume.status) == ("success", "ready")
    other.close()
    volume.remove()
    settle(stepped)
    assert (mesh.statistics().sectors_pinned, caplog.text) == (0, "")
