import anyio
import pytest

from .jobs import raising, tick, turns, work


def test_handlers_run_in_order_once_the_job_has_ended(nav):
    job, log = nav.submit(work(1, "value")), []
    for n in range(20):
        job.finished.connect(lambda ended, n=n: log.append((n, ended.result(), nav.statistics())))
    nav.run_until_idle()
    assert [(n, value, stats.pending) for n, value, stats in log] == [
        (n, "value", 0) for n in range(20)
    ]


def test_finished_fires_once_however_the_job_ends(nav):
    jobs, seen = [nav.submit(steps) for steps in (work(), work(), raising(KeyError()))], []
    for job in jobs:
        job.finished.connect(lambda ended: seen.append(ended.status))
    jobs[0].cancel()
    assert seen == []  # Handlers run only inside a tick.
    tick(nav, 2)
    assert seen == ["cancelled", "succeeded", "failed"]


def test_a_handler_that_connects_late_is_called_in_the_next_tick(nav):
    job, seen = nav.submit(work()), []
    nav.tick()
    job.finished.connect(seen.append)
    assert (seen, nav.idle) == ([], False)
    tick(nav, 2)
    assert seen == [job]


def test_disconnecting_stops_a_value_that_is_on_its_way(nav):
    job, seen = nav.submit(work()), []
    job.finished.connect(lambda _: later.disconnect())
    later = job.finished.connect(seen.append)
    nav.tick()
    later.disconnect()
    assert (job.done, seen) == (True, [])


def test_a_handlers_error_is_logged_and_stops_no_other(nav, logged):
    job, seen = nav.submit(work()), []
    job.finished.connect(lambda _: 1 / 0)
    job.finished.connect(seen.append)
    nav.tick()
    assert seen == [job]
    [message] = logged()
    assert "<lambda>" in message


def test_ctrl_c_in_a_handler_propagates_and_loses_no_other(nav):
    def interrupt(_):
        raise KeyboardInterrupt

    job, seen = nav.submit(work()), []
    job.finished.connect(interrupt)
    job.finished.connect(seen.append)
    with pytest.raises(KeyboardInterrupt):
        nav.tick()
    nav.tick()
    assert seen == [job]


def test_a_handler_may_submit(nav):
    made = []
    nav.submit(work()).finished.connect(lambda _: made.append(nav.submit(work(1, "next"))))
    nav.tick()
    assert made[0].result() == "next"


def test_a_nested_tick_raises(nav, caplog):
    nav.submit(work()).finished.connect(lambda _: nav.tick())
    assert nav.tick().frame == 1
    [record] = caplog.records
    assert "already inside a tick" in str(record.exc_info[1])
    assert nav.tick().frame == 2


def test_a_signal_has_no_truth_value(nav):
    with pytest.raises(TypeError, match="`done`"):
        bool(nav.submit(work()).finished)


@pytest.mark.anyio
async def test_wait_gives_the_next_value(nav):
    job = nav.submit(work(3))
    assert await job.finished.wait() is job
    assert await job.finished.wait() is job


@pytest.mark.anyio
async def test_listen_loses_nothing_between_awaits(nav):
    seen = []
    async with nav.diagnostics.frame_ended.listen() as events:
        tick(nav, 3)
        async for report in events:
            seen.append(report.frame)
            if len(seen) == 1:
                tick(nav, 2)
                nav.close()
    assert seen == [1, 2, 3, 4, 5]


@pytest.mark.anyio
async def test_listening_to_a_job_ends_with_it(nav):
    job = nav.submit(work(3))
    async with job.finished.listen() as events:
        assert [event async for event in events] == [job]


@pytest.mark.anyio
async def test_a_cancelled_wait_for_an_event_loses_none(nav):
    async with nav.diagnostics.frame_ended.listen() as events:
        nav.tick()
        with anyio.CancelScope() as scope:
            scope.cancel()
            await anext(events)
        assert (await anext(events)).frame == 1


@pytest.mark.anyio
async def test_wait_raises_when_the_runtime_closes(nav):
    async def close_soon():
        await turns()
        nav.close()

    async with anyio.create_task_group() as tasks:
        tasks.start_soon(close_soon)
        with pytest.raises(RuntimeError, match="closed"):
            await nav.diagnostics.search_ended.wait()


@pytest.mark.anyio
async def test_a_listener_that_was_not_entered_raises_instead_of_hanging(nav):
    with pytest.raises(RuntimeError, match="async with"):
        await anext(nav.submit(work()).finished.listen())


@pytest.mark.anyio
async def test_a_listener_cannot_be_entered_twice(nav):
    listener = nav.diagnostics.job_ended.listen()
    async with listener:
        pass
    with pytest.raises(RuntimeError, match="only once"):
        await listener.__aenter__()
