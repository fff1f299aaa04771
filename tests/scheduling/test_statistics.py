import pytest

from zeronav_async._scheduling.statistics import MAX_JOB_NAMES

from .jobs import raising, tick, work


def test_a_new_runtime_has_counted_nothing(nav):
    stats = nav.statistics()
    assert (stats.frames, stats.frame_ms_p99, stats.jobs, stats.slow_steps) == (0, 0, {}, ())


def test_percentiles_are_of_frame_times(nav, fake_time):
    for ms in range(100, 0, -1):
        nav.submit(fake_time.work(1, ms))
        nav.tick(budget_ms=1000)
    stats = nav.statistics()
    times = (stats.frame_ms_p50, stats.frame_ms_p95, stats.frame_ms_p99, stats.frame_ms_max)
    assert times == pytest.approx((50, 95, 99, 100))
    assert (stats.frames, stats.overruns) == (100, 0)


def test_a_step_that_overruns_is_counted_and_named(nav, fake_time):
    def slow_handler(_):
        fake_time.spend(7)

    nav.submit(fake_time.work(30, ms=0.15))
    nav.run_until_idle()
    assert nav.statistics().overruns == 0
    nav.run_until(nav.submit(fake_time.work(1, ms=9), name="hog"))
    nav.submit(work()).finished.connect(slow_handler)
    nav.tick()
    stats = nav.statistics()
    assert stats.overruns == 2
    assert [
        (step.name.split(".")[-1], step.frame, round(step.ms)) for step in stats.slow_steps
    ] == [
        ("hog", 4, 9),
        ("slow_handler", 5, 7),
    ]


def test_each_kind_of_job_has_its_counts_time_and_latency(nav, fake_time):
    nav.submit(fake_time.work(2, ms=5), name="bake")
    nav.submit(raising(KeyError()), name="bake")
    nav.submit(work(), name="bake").cancel()
    fake_time.spend(100)
    nav.run_until_idle()
    bake = nav.statistics().jobs["bake"]
    assert (bake.succeeded, bake.failed, bake.cancelled, bake.steps) == (1, 1, 1, 3)
    assert (bake.total_ms, bake.max_step_ms) == pytest.approx((10, 5))
    assert (bake.mean_latency_ms, bake.max_latency_ms) == pytest.approx((110, 110))


def test_queue_depth_is_the_most_jobs_held_at_once(nav):
    def parent():
        for _ in range(10):
            yield nav.submit(work())

    nav.submit(parent())
    tick(nav)
    assert (nav.statistics().pending, nav.statistics().max_pending) == (0, 2)
    for job in [nav.submit(work()) for _ in range(5)]:
        job.cancel()
    assert nav.statistics().max_pending == 5


def test_a_name_for_each_job_does_not_grow_without_end(nav):
    for n in range(MAX_JOB_NAMES + 50):
        nav.submit(work(), name=str(n))
    nav.tick()
    jobs = nav.statistics().jobs
    assert (len(jobs), jobs["(other)"].succeeded) == (MAX_JOB_NAMES + 1, 50)
