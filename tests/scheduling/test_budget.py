import math

import pytest

import zeronav_async as zn

from .jobs import noting, tick, work


def test_a_tick_stops_at_the_first_step_past_the_budget(nav, fake_time):
    nav.submit(fake_time.work(100, ms=0.3))
    report = nav.tick()
    assert report.steps == 7
    assert report.spent_ms == pytest.approx(2.1)


def test_the_budget_is_shared_by_all_jobs(nav, fake_time):
    jobs = [nav.submit(fake_time.work(5, ms=0.15), group=n % 7) for n in range(200)]
    while not nav.idle:
        assert nav.tick().spent_ms <= 2.15
    assert all(job.status == "succeeded" for job in jobs)


def test_a_tick_may_have_a_budget_of_its_own(nav, fake_time):
    nav.submit(fake_time.work(100, ms=0.3))
    first, second = nav.tick(budget_ms=0.5), nav.tick()
    assert (first.budget_ms, first.steps) == (0.5, 2)
    assert (second.budget_ms, second.steps) == (2.0, 7)


def test_a_tick_with_no_budget_still_makes_one_step(nav):
    nav.submit(work(5))
    assert nav.tick(budget_ms=0).steps == 1


def test_an_infinite_budget_finishes_everything(nav, fake_time):
    nav.submit(fake_time.work(100, ms=50))
    assert nav.tick(budget_ms=math.inf).pending == 0


def test_handlers_are_charged_to_the_budget(nav, fake_time):
    job, calls = nav.submit(work()), []
    for _ in range(20):
        job.finished.connect(lambda _: calls.append(fake_time.spend(0.7)))
    nav.tick()
    assert len(calls) == 3
    while not nav.idle:
        assert nav.tick().spent_ms <= 2.7
    assert len(calls) == 20


def test_a_loop_that_polls_a_job_has_seen_its_event_too(nav, fake_time):
    job, seen = nav.submit(fake_time.work(1, ms=5)), []
    job.finished.connect(seen.append)
    nav.tick()
    assert seen == [job]


def test_timers_are_sliced(fake_time):
    with zn.Runtime(budget_steps=4) as nav:
        for _ in range(10):
            nav.sleep(1)
        assert [nav.tick(1).finished for _ in range(3)] == [4, 4, 2]


def test_the_report_describes_the_frame(nav, fake_time):
    assert nav.tick() == zn.FrameReport(1, 2.0, 0.0, 0.0, 0, 0, 0)
    for _ in range(3):
        nav.submit(fake_time.work(2, ms=0.75))
    assert nav.tick() == zn.FrameReport(2, 2.0, pytest.approx(2.25), 0.0, 3, 1, 2)


def test_a_budget_in_steps_ignores_time(fake_time):
    with zn.Runtime(budget_steps=3) as nav:
        nav.submit(fake_time.work(7, ms=100))
        assert [nav.tick(0).steps for _ in range(4)] == [3, 3, 1, 0]


def test_a_budget_in_steps_repeats_a_run_at_any_speed(fake_time):
    def run(ms):
        log = []

        def napper():
            yield nav.sleep(0.25)
            log.append("awake")

        with zn.Runtime(budget_steps=3) as nav:
            nav.diagnostics.job_ended.connect(lambda _: fake_time.spend(ms))
            nav.submit(napper())
            for n in range(9):
                nav.submit(noting(log, n, n + 1), group=n % 3, priority=list(zn.Priority)[n % 2])
            while not nav.idle:
                fake_time.spend(ms)
                log.append(f"frame {nav.tick(0.1).frame}")
        return log

    assert run(0.001) == run(900)


def test_time_is_the_sum_of_each_dt(nav, fake_time):
    fake_time.sleep(100)
    tick(nav, 4, dt=0.25)
    assert nav.time == 1.0


def test_dt_defaults_to_the_real_time_since_the_last_tick(nav, fake_time):
    fake_time.sleep(100)
    nav.tick()
    assert nav.time == 0
    fake_time.sleep(0.5)
    nav.tick()
    assert nav.time == 0.5


def test_two_runtimes_never_meet(nav, stepped):
    job = stepped.submit(work())
    nav.tick(1)
    assert (job.status, stepped.time) == ("pending", 0)
