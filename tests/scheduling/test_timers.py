import pytest

import zeronav_async as zn

from .jobs import frames_until_done, tick, waiting_for, with_cleanup, work


def test_a_sleep_ends_on_the_runtimes_time(nav, fake_time):
    job = nav.sleep(1)
    assert nav.idle
    fake_time.sleep(100)
    assert frames_until_done(nav, job, dt=0.25) == 4
    assert job.result() is None


def test_rounding_does_not_cost_a_timer_a_frame(nav):
    assert frames_until_done(nav, nav.sleep(1), dt=0.1) == 10


def test_timers_fire_in_order_of_time_then_of_setting(nav):
    log = []
    for label, seconds in zip("abcd", (3, 1, 2, 1), strict=True):
        nav.sleep(seconds).finished.connect(lambda _, label=label: log.append(label))
    nav.tick(5)
    assert "".join(log) == "bdca"


def test_a_timeout_fails_a_running_job_and_runs_its_cleanup(stepped):
    cleaned = []
    job = stepped.submit(with_cleanup(lambda: cleaned.append(True)), timeout=1)
    assert frames_until_done(stepped, job, dt=0.25) == 4
    assert (job.status, cleaned) == ("failed", [True])
    with pytest.raises(zn.JobTimeoutError, match="1 s"):
        job.result()


def test_a_timeout_covers_time_in_the_queue(stepped):
    stepped.submit(work(100))
    with pytest.raises(TimeoutError):
        stepped.run_until(stepped.submit(work(), timeout=1), dt=0.5)
    assert stepped.time == 1


def test_a_timeout_covers_a_wait_and_spares_the_job_waited_for(nav):
    blocker = nav.sleep(9)
    with pytest.raises(zn.JobTimeoutError):
        nav.run_until(nav.submit(waiting_for(blocker), timeout=1), dt=0.5)
    assert not blocker.done


def test_a_job_that_ends_in_time_leaves_no_timer(nav):
    job = nav.submit(work(), timeout=1)
    nav.tick(0)
    assert (nav.tick(5).steps, job.status) == (0, "succeeded")


@pytest.mark.parametrize("dt_before", [None, 0.25])
@pytest.mark.parametrize("dt_after", [None, 0.25])
def test_a_pause_before_a_timer_is_set_neither_shortens_nor_lengthens_it(
    nav, fake_time, dt_before, dt_after
):
    nav.tick(dt_before)
    fake_time.sleep(100)
    job = nav.submit(waiting_for(nav.sleep(500)), timeout=1)
    for _ in range(4):
        assert not job.done
        fake_time.sleep(0.25)
        nav.tick(dt_after)
    with pytest.raises(zn.JobTimeoutError):
        job.result()


def test_a_change_to_given_dt_leaves_older_timers_as_they_were(nav, fake_time):
    old = nav.sleep(2)
    nav.tick()
    fake_time.sleep(100)
    new = nav.sleep(1)
    assert frames_until_done(nav, new, dt=0.25) == 4
    assert frames_until_done(nav, old, dt=0.25) == 4


def test_timers_set_after_a_pause_cost_no_extra_steps(nav, fake_time):
    nav.tick()
    fake_time.sleep(100)
    for _ in range(10):
        nav.sleep(1)
    assert nav.tick().steps == 0


def test_a_pause_after_a_timer_is_set_counts_only_without_dt(nav, fake_time):
    job = nav.sleep(1)
    tick(nav)
    fake_time.sleep(100)
    nav.tick(0.1)
    assert not job.done
    fake_time.sleep(100)
    nav.tick()
    assert job.done
