import threading

import anyio
import anyio.to_thread
import pytest

from .jobs import tick, turns


def test_calls_from_a_thread_run_in_order_inside_tick(nav):
    log = []

    def send():
        for n in range(50):
            nav.call_soon_threadsafe(lambda n: log.append((n, threading.get_ident())), n)

    thread = threading.Thread(target=send)
    thread.start()
    thread.join()
    assert (log, nav.idle) == ([], False)
    nav.tick()
    assert log == [(n, threading.get_ident()) for n in range(50)]


def test_calls_are_charged_to_the_budget(nav, fake_time):
    for _ in range(10):
        nav.call_soon_threadsafe(fake_time.spend, 0.7)
    assert nav.tick().steps == 3


def test_a_call_made_during_a_tick_waits_for_the_next(nav):
    calls = []

    def again():
        calls.append(nav.call_soon_threadsafe(again))

    nav.call_soon_threadsafe(again)
    tick(nav, 3)
    assert len(calls) == 3


def test_a_calls_error_is_logged_and_stops_no_other(nav, logged):
    log = []
    nav.call_soon_threadsafe(divmod, 1, 0)
    nav.call_soon_threadsafe(log.append, "next")
    nav.tick()
    assert log == ["next"]
    assert logged() == ["'divmod', given to call_soon_threadsafe, raised"]


@pytest.mark.anyio
async def test_a_call_from_a_thread_wakes_a_parked_runtime(nav):
    called = anyio.Event()
    async with nav.running(hz=1e6):
        await turns()
        await anyio.to_thread.run_sync(nav.call_soon_threadsafe, called.set)
        with anyio.fail_after(30):
            await called.wait()
    assert nav.idle


@pytest.mark.anyio
async def test_a_call_from_a_thread_wakes_a_waiter_that_ticks(nav):
    job = nav.sleep(1000)

    async def cancel_from_thread():
        await turns()
        await anyio.to_thread.run_sync(nav.call_soon_threadsafe, job.cancel)

    async with anyio.create_task_group() as tasks:
        tasks.start_soon(cancel_from_thread)
        with anyio.fail_after(30):
            assert (await job.finished.wait()).status == "cancelled"
