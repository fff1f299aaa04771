import asyncio

import anyio
import pytest
import trio

import zeronav_async as zn

from .jobs import raising, turns, work


@pytest.fixture
def nav():
    """One step a frame."""
    with zn.Runtime(budget_ms=0) as runtime:
        yield runtime


def frame_times(nav):
    times = []
    nav.diagnostics.frame_ended.connect(lambda _: times.append(trio.current_time()))
    return times


@pytest.mark.anyio
async def test_jobs_finish_while_running(nav):
    async with nav.running(hz=1e6):
        assert await nav.submit(work(5, "value")) == "value"


@pytest.mark.trio
async def test_it_ticks_at_its_rate_and_waiters_add_no_frames(nav, autojump_clock):
    times = frame_times(nav)
    async with nav.running(hz=4):
        await nav.submit(work(5))
    assert times == [0, 0.25, 0.5, 0.75, 1]
    assert nav.time == 1


@pytest.mark.trio
async def test_missed_frames_are_skipped(nav, autojump_clock):
    def slow_once():
        autojump_clock.jump(1.1)
        yield from work(3)

    times = frame_times(nav)
    async with nav.running(hz=4):
        await nav.submit(slow_once())
    assert times == pytest.approx([1.1, 1.25, 1.5])


@pytest.mark.trio
async def test_it_parks_until_there_is_work(nav, autojump_clock):
    times = frame_times(nav)
    async with nav.running(hz=4):
        await trio.sleep(100.1)
        await nav.submit(work(2), timeout=1)
        await trio.sleep(100)
    assert times == pytest.approx([0, 100.1, 100.35])


@pytest.mark.trio
async def test_a_trickle_of_work_never_raises_the_rate(nav, autojump_clock):
    async with nav.running(hz=4):
        for _ in range(5):
            await nav.submit(work())
    assert trio.current_time() == 1


@pytest.mark.trio
async def test_it_parks_until_a_timer_is_due(nav, autojump_clock):
    async with nav.running():
        await trio.sleep(50)
        await nav.sleep(100)
    assert trio.current_time() == pytest.approx(150)
    assert nav.statistics().frames <= 3


@pytest.mark.trio
async def test_fixed_dt_is_the_time_of_every_frame(stepped, autojump_clock):
    async with stepped.running(hz=4, fixed_dt=2):
        await stepped.sleep(10)
    assert (stepped.time, trio.current_time()) == (10, 1)


@pytest.mark.trio
async def test_a_slow_rate_is_not_a_stall(nav, autojump_clock, logged):
    async with nav.running(hz=0.1):
        await nav.submit(work(3))
    assert (trio.current_time(), logged()) == (20, [])


@pytest.mark.anyio
async def test_a_lone_error_comes_out_unwrapped(nav):
    with pytest.raises(KeyError):
        async with nav.running():
            await nav.submit(raising(KeyError()))


@pytest.mark.anyio
async def test_the_bodys_own_exception_group_is_kept(nav):
    group = ExceptionGroup("mine", [KeyError()])
    with pytest.raises(ExceptionGroup, match="mine"):
        async with nav.running():
            raise group


@pytest.mark.trio
async def test_ctrl_c_in_a_step_comes_out_unwrapped(nav, autojump_clock):
    nav.submit(raising(KeyboardInterrupt()))
    with pytest.raises(KeyboardInterrupt):
        async with nav.running():
            await trio.sleep(1)


@pytest.mark.anyio
async def test_it_can_be_cancelled_and_entered_again(nav):
    with anyio.CancelScope() as scope:
        async with nav.running():
            scope.cancel()
            await anyio.sleep_forever()
    assert scope.cancelled_caught
    async with nav.running():
        assert await nav.submit(work(1, "again")) == "again"


def test_asyncios_own_cancellation_stops_it(nav):
    async def serve():
        async with nav.running():
            await asyncio.Event().wait()

    async def main():
        task = asyncio.create_task(serve())
        await turns()
        task.cancel()
        await asyncio.wait([task])
        return task.cancelled(), len(asyncio.all_tasks())

    assert asyncio.run(main()) == (True, 1)


@pytest.mark.anyio
async def test_it_cannot_be_entered_twice_at_once(nav):
    async with nav.running():
        with pytest.raises(RuntimeError, match="already running"):
            await nav.running().__aenter__()


@pytest.mark.trio
async def test_closing_inside_the_block_is_quiet(nav, autojump_clock):
    async with nav.running():
        await trio.sleep(1)
        nav.close()
        await trio.sleep(1)
    assert nav.statistics().frames == 1


@pytest.mark.trio
async def test_a_waiter_that_outlives_the_block_takes_over(nav, autojump_clock, logged):
    job = nav.submit(work(100))
    async with trio.open_nursery() as tasks, nav.running(hz=1):
        tasks.start_soon(job.finished.wait)
        await trio.sleep(2.5)
    assert (job.done, trio.current_time(), logged()) == (True, 2.5, [])
