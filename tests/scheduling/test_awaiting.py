import asyncio

import anyio
import pytest
import trio

import zeronav_async as zn

from .jobs import collect, raising, tick, turns, work


@pytest.fixture
def nav():
    """One step a frame."""
    with zn.Runtime(budget_ms=0) as runtime:
        yield runtime


async def host(nav, frames, period=0.25):
    for _ in range(frames):
        nav.tick(period)
        await anyio.sleep(period)


async def tick_once_in_another_task(nav):
    async with anyio.create_task_group() as tasks:
        tasks.start_soon(host, nav, 1, 0)


@pytest.mark.anyio
async def test_each_backend_is_the_one_that_it_is_labelled(anyio_backend):
    assert trio.lowlevel.in_trio_task() == (anyio_backend == "trio")


@pytest.mark.anyio
async def test_where_nobody_ticks_the_waiter_does(nav, logged):
    assert await nav.submit(work(50, "value")) == "value"
    assert (nav.statistics().frames, logged()) == (50, [])


@pytest.mark.anyio
async def test_await_raises_the_jobs_error(nav):
    with pytest.raises(KeyError):
        await nav.submit(raising(KeyError()))


@pytest.mark.anyio
async def test_awaiting_an_ended_job_is_a_checkpoint(nav):
    job = nav.submit(work())
    nav.tick()
    with anyio.CancelScope() as scope:
        scope.cancel()
        await job
    assert scope.cancelled_caught


@pytest.mark.anyio
async def test_cancelling_an_await_only_stops_the_wait(nav):
    job = nav.submit(work(100, "value"))
    async with anyio.create_task_group() as tasks:
        tasks.start_soon(collect, job, [])
        await turns()
        tasks.cancel_scope.cancel()
    assert job.status == "running"
    assert await job == "value"


@pytest.mark.trio
async def test_waiters_tick_in_real_time_and_sleep_through_timers(nav, autojump_clock):
    await nav.sleep(100)
    assert (trio.current_time(), nav.time) == pytest.approx((100, 100))
    assert nav.statistics().frames == 2


@pytest.mark.anyio
async def test_the_task_that_ticks_may_await(logged):
    with zn.Runtime(budget_ms=0, stall_timeout=1e6) as nav, anyio.fail_after(30):
        for _ in range(3):
            nav.tick(0.1)
            assert await nav.submit(work(5, "value")) == "value"
    assert logged() == []


@pytest.mark.trio
async def test_while_the_host_ticks_waiters_wait_for_its_frames(nav, autojump_clock, logged):
    async with trio.open_nursery() as tasks:
        tasks.start_soon(host, nav, 21)
        await trio.sleep(0.1)
        await nav.submit(work(20))
        assert (trio.current_time(), nav.statistics().frames, logged()) == (5, 21, [])


@pytest.mark.trio
async def test_a_task_that_ticked_once_gives_way_to_a_new_host(nav, autojump_clock):
    async def game():
        await trio.sleep(1)
        tick(nav)
        nav.submit(work(1000))
        await host(nav, 8)
        timer.cancel()

    nav.tick(0)
    timer = nav.sleep(1000)
    async with trio.open_nursery() as tasks:
        tasks.start_soon(game)
        await collect(timer, [])
    assert nav.statistics().jobs["work"].steps == 8


@pytest.mark.trio
async def test_waiters_take_over_from_a_stalled_host_with_one_warning(nav, autojump_clock, logged):
    for stall in range(2):
        await tick_once_in_another_task(nav)
        started = trio.current_time()
        await nav.submit(work(50))
        await nav.submit(work(50))
        assert trio.current_time() - started == pytest.approx(1)
        assert ["stall_timeout" in message for message in logged()] == [True] * (1 - stall)


@pytest.mark.anyio
async def test_a_stall_is_noticed_on_each_backend(logged):
    with zn.Runtime(stall_timeout=0.01) as nav, anyio.fail_after(30):
        await tick_once_in_another_task(nav)
        assert await nav.submit(work(3, "value")) == "value"
    assert len(logged()) == 1


@pytest.mark.trio
async def test_impatient_waiters_notice_a_stall_between_them(nav, autojump_clock):
    await tick_once_in_another_task(nav)
    job = nav.submit(work())
    for _ in range(25):
        with trio.move_on_after(0.05):
            await job
    assert job.done


@pytest.mark.trio
async def test_a_host_that_only_held_up_the_loop_has_not_stalled(
    nav, autojump_clock, fake_time, logged
):
    async def game():
        await host(nav, 1)
        autojump_clock.jump(5)
        fake_time.sleep(5)
        await trio.sleep(0.01)
        await host(nav, 3)

    async with trio.open_nursery() as tasks:
        tasks.start_soon(game)
        await trio.sleep(0.1)
        await nav.submit(work(3))
    assert (nav.statistics().frames, logged()) == (4, [])


@pytest.mark.trio
async def test_the_hosts_own_await_is_not_counted_as_silence(
    nav, autojump_clock, fake_time, logged
):
    async with trio.open_nursery() as tasks:
        nav.tick(0)
        tasks.start_soon(collect, nav.sleep(1000), [])
        fake_time.sleep(5)
        await nav.sleep(5)
        nav.submit(work(3))
        await trio.sleep(0.5)
        nav.close()
    assert logged() == []


@pytest.mark.trio
async def test_waiters_stop_ticking_when_the_host_is_back(nav, autojump_clock):
    await tick_once_in_another_task(nav)
    async with trio.open_nursery() as tasks:
        tasks.start_soon(collect, nav.sleep(1000), [])
        await trio.sleep(5)
        nav.submit(work(1000))
        await host(nav, 8)
        nav.close()
    assert nav.statistics().jobs["work"].steps == 8


@pytest.mark.trio
async def test_without_a_stall_timeout_waiters_never_tick(autojump_clock, logged):
    results = []
    with zn.Runtime(stall_timeout=None) as nav:
        async with trio.open_nursery() as tasks:
            tasks.start_soon(collect, nav.submit(work(1, "value")), results)
            await trio.sleep(1000)
            assert nav.statistics().frames == 0
            nav.tick()
    assert (results, logged()) == (["value"], [])


@pytest.mark.trio
async def test_with_a_budget_in_steps_waiters_warn_but_never_tick(stepped, autojump_clock, logged):
    results = []
    async with trio.open_nursery() as tasks:
        tasks.start_soon(collect, stepped.submit(work(1, "value")), results)
        await trio.sleep(1000)
        assert stepped.statistics().frames == 0
        tick(stepped)
    [message] = logged()
    assert "budget_steps" in message
    assert results == ["value"]


@pytest.mark.anyio
async def test_many_waiters_share_one_budget_in_each_turn_of_the_loop(nav):
    results, loop_turns = [], 0
    async with anyio.create_task_group() as tasks:
        for n in range(100):
            tasks.start_soon(collect, nav.submit(work(3, n)), results)
        while len(results) < 100:
            await turns(1)
            loop_turns += 1
            # The first turn may already have begun.
            assert nav.statistics().frames <= loop_turns + 1
    assert sorted(results) == list(range(100))


@pytest.mark.anyio
async def test_waking_many_waiters_is_sliced(stepped):
    job, results = stepped.submit(work()), []
    async with anyio.create_task_group() as tasks:
        for _ in range(50):
            tasks.start_soon(collect, job, results)
        await turns()
        tick(stepped)
        await turns()
        assert 0 < len(results) < 20
        stepped.run_until_idle()
    assert len(results) == 50


@pytest.mark.anyio
async def test_another_waiter_leads_when_the_leader_is_cancelled(nav):
    job, results = nav.submit(work(200, "value")), []
    with anyio.fail_after(30):
        async with anyio.create_task_group() as others, anyio.create_task_group() as leader:
            leader.start_soon(collect, job, results)
            await turns()
            others.start_soon(collect, job, results)
            await turns()
            leader.cancel_scope.cancel()
    assert results == ["value"]


@pytest.mark.anyio
async def test_cancelling_a_job_wakes_its_waiters_without_a_tick():
    results = []
    with zn.Runtime(stall_timeout=None) as nav:
        job = nav.submit(work())
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(collect, job, results)
            await turns()
            job.cancel()
    assert results == [zn.JobCancelledError]


def test_one_runtime_serves_one_event_loop_after_another(nav):
    async def with_asyncio():
        return await asyncio.gather(*(nav.submit(work(3, n), timeout=60) for n in range(3)))

    async def with_trio():
        return await nav.submit(work(3, "trio"), timeout=60)

    assert asyncio.run(with_asyncio()) == [0, 1, 2]
    assert trio.run(with_trio) == "trio"
    assert asyncio.run(with_asyncio()) == [0, 1, 2]
    assert nav.time < 60  # The loops' clocks are hours apart.
