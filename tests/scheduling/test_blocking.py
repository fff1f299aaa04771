import pytest

import zeronav_async as zn

from .jobs import tick, waiting_for, work


def test_run_until_ticks_without_pause_and_stops_with_its_job(nav, fake_time):
    job, later = nav.submit(fake_time.work(10, ms=3)), nav.submit(fake_time.work(10, ms=3))
    nav.run_until(job)
    assert (nav.statistics().frames, fake_time.slept, later.status) == (10, 0, "pending")


def test_run_until_does_not_tick_for_a_job_that_has_ended(nav):
    job = nav.submit(work(1, "value"))
    nav.tick()
    assert (nav.run_until(job), nav.statistics().frames) == ("value", 1)


def test_run_until_returns_after_all_the_jobs_handlers(stepped):
    job, seen = stepped.submit(work()), []
    for _ in range(30):
        job.finished.connect(seen.append)
    stepped.run_until(job, dt=0)
    assert len(seen) == 30


def test_run_until_sleeps_while_all_work_waits_on_a_timer(nav, fake_time):
    nav.run_until(nav.submit(waiting_for(nav.sleep(0.1))))
    assert fake_time.slept == pytest.approx(0.1)


def test_with_a_dt_timers_take_no_real_time(nav, fake_time):
    nav.run_until(nav.sleep(60), dt=1)
    assert (nav.time, fake_time.slept) == (60, 0)


def test_a_pause_after_a_given_dt_does_not_become_runtime_time(nav, fake_time):
    nav.tick(1)
    fake_time.sleep(100)
    nav.run_until(nav.sleep(0.1))
    assert nav.time == pytest.approx(1.1)


def test_a_timeout_is_in_real_seconds_and_leaves_the_job_queued(nav, fake_time):
    job = nav.submit(fake_time.work(100, ms=125))
    with pytest.raises(zn.JobTimeoutError, match="still queued"):
        nav.run_until(job, dt=50, timeout=1)
    assert (job.status, fake_time.now) == ("running", 1)
    nav.run_until(job)
    assert job.status == "succeeded"


def test_a_timer_that_can_never_fire_is_an_error_not_a_hang(nav):
    with pytest.raises(RuntimeError, match="dt=0"):
        nav.run_until(nav.sleep(1), dt=0)
    with pytest.raises(zn.JobTimeoutError):
        nav.run_until(nav.sleep(1), dt=0, timeout=0.1)


def test_run_until_idle_finishes_jobs_but_leaves_sleeping_timers(nav):
    timer, job = nav.sleep(1000), nav.submit(waiting_for(nav.sleep(0.05)))
    nav.run_until_idle()
    assert (job.done, timer.done, nav.idle) == (True, False, True)


def test_run_until_idle_has_a_timeout(nav, fake_time):
    nav.submit(fake_time.work(100, ms=125))
    with pytest.raises(zn.JobTimeoutError, match="still queued"):
        nav.run_until_idle(timeout=1)


def test_with_a_budget_in_steps_run_until_idle_keeps_the_last_dt(stepped):
    stepped.submit(work(4))
    tick(stepped, dt=0.5)
    stepped.run_until_idle()
    assert stepped.time == 2
