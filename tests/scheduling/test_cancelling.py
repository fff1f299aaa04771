import pytest

import zeronav_async as zn

from .jobs import calling, frames_until_done, noting, tick, waiting_for, with_cleanup, work


def fail_with(error):
    def fail():
        raise error

    return fail


def test_a_cancelled_job_never_starts(nav):
    log = []
    job = nav.submit(noting(log, "step"))
    assert job.cancel()
    assert (job.status, job.done, nav.idle) == ("cancelled", True, True)
    nav.tick()
    assert log == []
    with pytest.raises(zn.JobCancelledError):
        job.result()


def test_cancelling_an_ended_job_changes_nothing(nav):
    job = nav.submit(work(1, "value"))
    nav.tick()
    assert not job.cancel()
    assert job.result() == "value"


def test_cancelled_jobs_cost_no_budget(stepped):
    for job in [stepped.submit(work(9), timeout=0.1) for _ in range(1000)]:
        job.cancel()
    assert frames_until_done(stepped, stepped.submit(work(3)), dt=1) == 3


def test_cancelling_runs_finally_blocks_at_once(stepped):
    seen = []
    job = stepped.submit(with_cleanup(lambda: seen.append(job.status)))
    tick(stepped)
    job.cancel()
    assert seen == ["cancelled"]


def test_a_job_that_cancels_itself_stops_at_its_next_yield(nav):
    log = []

    def quitter():
        try:
            job.cancel()
            log.append("same step")
            yield nav.sleep(1)
            log.append("next step")
        finally:
            log.append("finally")

    job = nav.submit(quitter())
    nav.tick()
    assert (log, job.status, nav.idle) == (["same step", "finally"], "cancelled", True)


def test_returning_does_not_undo_a_jobs_own_cancel(nav):
    job = nav.submit(calling(lambda: job.cancel()))
    nav.tick()
    assert job.status == "cancelled"


def test_a_handler_may_cancel_the_next_job(nav):
    first, second = nav.submit(work()), nav.submit(work())
    first.finished.connect(lambda _: second.cancel())
    nav.tick()
    assert second.status == "cancelled"


def test_a_finally_block_may_cancel_and_submit(stepped):
    made = []

    def cleanup():
        made.extend([job.cancel(), other.cancel(), stepped.submit(work(1, "new"))])

    job, other = stepped.submit(with_cleanup(cleanup)), stepped.submit(work())
    tick(stepped)
    job.cancel()
    assert made[:2] == [False, True]
    assert stepped.run_until(made[2], dt=0) == "new"


def test_a_finally_block_may_cancel_the_job_that_cancelled_it(stepped, logged):
    victim = stepped.submit(with_cleanup(lambda: killer.cancel()))
    tick(stepped)
    killer = stepped.submit(calling(victim.cancel), priority="high")
    tick(stepped)
    assert (victim.status, killer.status, logged()) == ("cancelled", "cancelled", [])


def test_an_error_in_a_finally_block_is_logged(stepped, logged):
    job = stepped.submit(with_cleanup(fail_with(KeyError())))
    tick(stepped)
    assert job.cancel()
    assert logged() == ["the job 'with_cleanup' raised while it was being stopped"]


def test_ctrl_c_in_a_finally_block_still_wakes_those_that_wait(stepped):
    job = stepped.submit(with_cleanup(fail_with(KeyboardInterrupt())))
    waiter = stepped.submit(waiting_for(job), priority="high")
    tick(stepped, 2)
    with pytest.raises(KeyboardInterrupt):
        job.cancel()
    frames_until_done(stepped, waiter)
    with pytest.raises(zn.JobCancelledError):
        waiter.result()


def test_cancel_group_cancels_running_waiting_and_queued_jobs_of_that_group(stepped):
    jobs = [stepped.submit(waiting_for(stepped.sleep(9)), group="ann")]
    jobs += [stepped.submit(work(9), group="ann", priority=rank) for rank in ("normal", "low")]
    tick(stepped, 2)
    other = stepped.submit(work(), group="bob")
    assert stepped.cancel_group("ann") == 3
    assert [job.status for job in jobs] == ["cancelled"] * 3
    assert (other.done, stepped.cancel_group("ann")) == (False, 0)


def test_a_job_may_cancel_its_own_group_and_use_it_again(nav):
    def restart():
        nav.cancel_group("ann")
        made.append(nav.submit(work(2, "new"), group="ann"))
        yield

    made = [nav.submit(restart(), group="ann"), nav.submit(work(), group="ann")]
    nav.submit(work(5), group="bob")
    nav.run_until_idle()
    assert [job.status for job in made] == ["cancelled", "cancelled", "succeeded"]
