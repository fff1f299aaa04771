import anyio
import pytest

import zeronav_async as zn
from tests.worlds import open_grid, rough_grid

pytestmark = pytest.mark.anyio


async def test_a_path_is_awaited_with_nobody_ticking(nav):
    path = nav.create_path(open_grid(9))
    assert (await path.compute_async((0, 0), (8, 0))).cost == 8
    assert (await path.computeAsync((0, 0), (7, 0))).cost == 7
    assert (await path.compute((0, 0), (6, 0))).cost == 6


async def test_a_path_is_awaited_under_running(nav):
    async with nav.running(hz=1000):
        result = await nav.create_path(rough_grid(32)).compute_async((0, 0), (31, 31))
    assert result.cost == nav.find_path(rough_grid(32), (0, 0), (31, 31)).cost


async def test_cancelling_the_wait_cancels_the_search(stepped):
    path = stepped.create_path(rough_grid())
    async with anyio.create_task_group() as tasks:
        tasks.start_soon(path.compute_async, (0, 0), (127, 127))
        await anyio.wait_all_tasks_blocked()
        assert path.status == "computing"
        tasks.cancel_scope.cancel()
    assert path.status == "cancelled"
    assert stepped.idle


async def test_a_replaced_wait_returns_superseded_and_spares_its_successor(stepped):
    path = stepped.create_path(rough_grid())
    results = []

    async def ask():
        results.append(await path.compute_async((0, 0), (127, 127)))

    async with anyio.create_task_group() as tasks:
        tasks.start_soon(ask)
        await anyio.wait_all_tasks_blocked()
        newer = path.compute((0, 0), (1, 0))
    assert [(result.status, result.reason) for result in results] == [("cancelled", "superseded")]
    assert stepped.run_until(newer, dt=0)


async def test_closing_a_path_wakes_those_who_wait_on_it(nav):
    path = nav.create_path(open_grid(3))
    seen = []

    async def listen():
        async with path.updated.listen() as results:
            seen.extend([result.cost async for result in results])

    with anyio.fail_after(30):
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(listen)
            await anyio.wait_all_tasks_blocked()
            await path.compute_async((0, 0), (2, 0))
            path.close()
    assert seen == [2]
    with pytest.raises(zn.NavError, match="closed"):
        await path.updated.wait()
