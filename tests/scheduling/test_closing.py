import anyio
import pytest

import zeronav_async as zn

from .jobs import calling, collect, tick, turns, waiting_for, with_cleanup, work


def test_leaving_the_block_cancels_what_is_left_and_calls_its_handlers():
    log = []
    with zn.Runtime(budget_steps=1) as nav:
        sleep = nav.sleep(9)
        jobs = [sleep, nav.submit(waiting_for(sleep))]
        jobs += [nav.submit(with_cleanup(lambda: log.append("finally"))), nav.submit(work())]
        tick(nav, 2)
        for job in jobs:
            job.finished.connect(lambda ended: log.append(ended.status))
    assert log == ["finally"] + ["cancelled"] * 4
    assert nav.idle


@pytest.mark.parametrize(
    "call",
    [
        lambda nav: nav.tick(),
        lambda nav: nav.submit(work()),
        lambda nav: nav.sleep(1),
        lambda nav: nav.call_soon_threadsafe(print),
    ],
)
def test_a_closed_runtime_takes_no_work(nav, call):
    nav.close()
    nav.close()
    with pytest.raises(RuntimeError, match="closed"):
        call(nav)


def test_closing_logs_each_failure_that_is_held_and_unseen(nav, logged):
    jobs = [nav.submit(work(), name=f"job {number}", timeout=0) for number in range(90)]

    def ask(job):
        with pytest.raises(zn.JobTimeoutError):
            job.result()

    for job in jobs[::3]:
        job.finished.connect(ask)
    nav.run_until_idle(dt=1)
    assert logged() == []
    nav.close()
    named = sorted(int(message.split("'")[1].split()[1]) for message in logged())
    assert named == [number for number in range(90) if number % 3]


def test_a_handler_may_close(nav, logged):
    first, second, seen = nav.submit(work()), nav.submit(work()), []
    first.finished.connect(lambda _: nav.close())
    first.finished.connect(seen.append)
    second.finished.connect(seen.append)
    nav.run_until_idle()
    assert (seen, second.status, logged()) == ([first, second], "cancelled", [])


def test_a_job_that_closes_is_cancelled_with_the_rest(nav, logged):
    jobs = [nav.submit(calling(nav.close)), nav.submit(work())]
    assert nav.tick().pending == 0
    assert ([job.status for job in jobs], logged()) == (["cancelled"] * 2, [])


def test_a_finally_block_may_close_and_its_jobs_handlers_still_run(stepped):
    job, seen = stepped.submit(with_cleanup(stepped.close)), []
    job.finished.connect(seen.append)
    tick(stepped)
    job.cancel()
    assert (seen, stepped.idle) == ([job], True)


@pytest.mark.anyio
async def test_closing_wakes_every_waiter():
    results = []
    nav = zn.Runtime(stall_timeout=None)
    async with anyio.create_task_group() as tasks:
        for job in [nav.submit(work()), nav.sleep(9)] * 3:
            tasks.start_soon(collect, job, results)
        await turns()
        nav.close()
    assert results == [zn.JobCancelledError] * 6
