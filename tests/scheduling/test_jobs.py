import gc
import traceback
import weakref

import pytest

import zeronav_async as zn

from .jobs import calling, raising, tick, waiting_for, work


@pytest.fixture
def no_collector():
    gc.disable()
    yield
    gc.enable()


def test_a_job_is_pending_then_running_then_succeeded(stepped):
    job = stepped.submit(work(2, "value"))
    assert (job.status, job.done, stepped.idle) == ("pending", False, False)
    tick(stepped)
    assert (job.status, job.done) == (zn.JobStatus.RUNNING, False)
    tick(stepped)
    assert (job.status, job.done, stepped.idle) == ("succeeded", True, True)
    assert job.result() == "value"


def test_a_job_is_named_after_its_generator_unless_given_a_name(nav):
    assert nav.submit(work()).name == "work"
    assert repr(nav.submit(work(), name="bake")) == "<Job 'bake' pending>"


def test_an_early_result_says_how_to_wait(nav):
    with pytest.raises(RuntimeError, match="run_until"):
        nav.submit(work()).result()


def test_progress_never_falls_and_ends_at_one(stepped):
    job = stepped.submit(share for share in (0.25, None, 0.1, 0.75))
    seen = [job.progress]
    for _ in range(5):
        tick(stepped)
        seen.append(job.progress)
    assert seen == [0, 0.25, 0.25, 0.25, 0.75, 1]


@pytest.mark.parametrize("value", ["text", 1.5, -0.1, float("nan"), True, work()])
def test_yielding_anything_else_fails_the_job_and_runs_its_cleanup(nav, value):
    cleaned = []

    def confused():
        try:
            yield value
        finally:
            cleaned.append(True)

    with pytest.raises(TypeError, match="a job may yield"):
        nav.run_until(nav.submit(confused()))
    assert cleaned == [True]


def test_a_failure_is_the_jobs_own_error_and_harms_no_other(nav):
    error = KeyError("door")
    bad, good = nav.submit(raising(error)), nav.submit(work(2, "fine"))
    nav.tick()
    assert (bad.status, good.result()) == ("failed", "fine")
    with pytest.raises(KeyError) as caught:
        bad.result()
    assert caught.value is error


def test_the_traceback_shows_the_job_and_does_not_grow(nav):
    job = nav.submit(raising(KeyError()))
    nav.tick()
    stacks = []
    for _ in range(2):
        with pytest.raises(KeyError) as caught:
            job.result()
        stacks.append([frame.name for frame in traceback.extract_tb(caught.tb)])
    assert stacks[0] == stacks[1]
    assert stacks[0][-1] == "raising"


@pytest.mark.parametrize("interrupt", [KeyboardInterrupt, SystemExit])
def test_ctrl_c_in_a_step_fails_that_job_and_propagates(nav, logged, interrupt):
    job, other = nav.submit(raising(interrupt())), nav.submit(work(1, "fine"))
    with pytest.raises(interrupt):
        nav.tick()
    assert nav.run_until(other) == "fine"
    assert job.status == "failed"
    nav.close()
    assert logged() == []


def test_ctrl_c_does_not_strike_a_waiting_job_again(nav):
    waiter = nav.submit(waiting_for(nav.submit(raising(KeyboardInterrupt()), priority="low")))
    with pytest.raises(KeyboardInterrupt):
        nav.tick()
    with pytest.raises(RuntimeError, match="interrupted"):
        nav.run_until(waiter)


def test_a_failure_that_nobody_collects_is_logged_when_the_job_is_dropped(
    nav, logged, no_collector
):
    job = nav.submit(raising(KeyError("door")), name="bake")
    nav.tick()
    assert logged() == []
    del job
    [message] = logged()
    assert "'bake'" in message
    assert "door" in message


def test_a_failure_passed_up_a_wait_is_logged_once_when_dropped(nav, logged, no_collector):
    def parent():
        yield nav.submit(raising(KeyError()))

    nav.submit(parent())
    nav.tick()
    [message] = logged()
    assert "'parent'" in message


def test_a_failure_still_held_is_logged_once_at_close(nav, logged):
    job = nav.submit(raising(KeyError()))
    nav.tick()
    nav.close()
    assert len(logged()) == 1
    del job
    assert logged() == []


def test_a_collected_failure_is_not_logged(nav, logged):
    with pytest.raises(KeyError):
        nav.run_until(nav.submit(raising(KeyError())))
    nav.close()
    assert logged() == []


def test_an_ended_job_is_freed_without_the_collector(nav, no_collector):
    blocker = nav.submit(work(2), timeout=5, priority="low")
    jobs = [blocker, nav.submit(waiting_for(blocker)), nav.submit(waiting_for(nav.sleep(9)))]
    blocker.finished.connect(lambda _: None)
    tick(nav)
    jobs[-1].cancel()
    references = [weakref.ref(job) for job in jobs]
    del blocker, jobs
    assert [reference() for reference in references] == [None] * 3


def test_a_generator_submitted_twice_runs_once(nav):
    steps = work(3, "value")
    first, second = nav.submit(steps), nav.submit(steps)
    assert nav.run_until(first) == "value"
    with pytest.raises(RuntimeError, match="run by something else"):
        nav.run_until(second)


def test_cancelling_the_second_job_of_one_generator_spares_the_first(stepped):
    steps = work(3, "value")
    first, second = stepped.submit(steps), stepped.submit(steps)
    tick(stepped)
    second.cancel()
    assert stepped.run_until(first, dt=0) == "value"


def test_a_job_cannot_tick(nav):
    with pytest.raises(RuntimeError, match="inside a tick"):
        nav.run_until(nav.submit(calling(nav.tick)))


def test_a_job_cannot_block_on_another(nav):
    job = nav.submit(calling(lambda: nav.run_until(nav.submit(work()))))
    with pytest.raises(RuntimeError, match="yield job"):
        nav.run_until(job)
