import pytest

import zeronav_async as zn

from .jobs import frames_until_done, noting, raising, tick, waiting_for, work


def test_a_job_receives_the_result_of_the_job_that_it_yields(nav):
    def parent():
        return (yield nav.submit(work(3, 20))) + (yield nav.submit(work(1, 22)))

    assert nav.run_until(nav.submit(parent())) == 42


def test_a_job_that_has_ended_can_be_waited_for(nav):
    job = nav.submit(work(1, "old"))
    nav.tick()
    assert nav.run_until(nav.submit(waiting_for(job))) == "old"


def test_an_error_is_raised_at_the_yield(nav, logged):
    def parent():
        try:
            yield nav.submit(raising(KeyError()))
        except KeyError:
            yield
            return "caught"

    assert nav.run_until(nav.submit(parent())) == "caught"
    assert logged() == []


def test_cancelling_a_job_fails_those_that_wait_for_it(nav):
    blocker = nav.sleep(9)
    waiter = nav.submit(waiting_for(blocker))
    nav.tick()
    blocker.cancel()
    with pytest.raises(zn.JobCancelledError, match="sleep"):
        nav.run_until(waiter)
    assert waiter.status == "failed"


def test_a_waiting_job_costs_no_steps_but_is_not_idle(nav):
    nav.submit(waiting_for(nav.sleep(9)))
    nav.tick()
    assert (nav.tick().steps, nav.idle) == (0, False)


def test_many_waiters_come_back_in_order_of_arrival(nav):
    log = []

    def napper(n):
        yield nav.sleep(1 + n * 7 % 30 / 100)
        log.append(n)

    for n in range(30):
        nav.submit(napper(n))
    tick(nav, 2, dt=2)
    assert log == list(range(30))


def test_a_child_runs_in_its_parents_place(nav):
    log = []

    def parent():
        yield nav.submit(noting(log, "child"))
        log.append("parent")

    nav.submit(parent())
    nav.submit(noting(log, "later"))
    nav.tick()
    assert log == ["child", "parent", "later"]


def test_priority_is_lent_down_a_chain(stepped):
    last = stepped.submit(work(3), priority="low")
    middle = stepped.submit(waiting_for(last), priority="normal")
    tick(stepped)
    stepped.submit(work(1000))
    first = stepped.submit(waiting_for(middle), priority="high")
    stepped.submit(work(1000), priority="high")
    assert frames_until_done(stepped, first) == 6


def test_priority_is_lent_to_a_job_of_another_group(stepped):
    stepped.submit(work(1000), group="b")
    blocker = stepped.submit(work(3), priority="low", group="b")
    waiter = stepped.submit(waiting_for(blocker), priority="high", group="a")
    assert frames_until_done(stepped, waiter) < 10


def test_a_loan_ends_with_the_wait(stepped):
    log = []
    blocker = stepped.submit(noting(log, "low", 3), priority="low")
    stepped.submit(noting(log, "normal", 2))
    waiter = stepped.submit(waiting_for(blocker), priority="high")
    tick(stepped, 2)
    waiter.cancel()
    stepped.run_until_idle()
    assert log == ["low", "normal", "normal", "low", "low"]


def test_when_one_lender_leaves_the_best_other_loan_stands(stepped):
    log = []
    stepped.submit(noting(log, "low"), priority="low")
    blocker = stepped.submit(noting(log, "blocker", 3), priority="low")
    stepped.submit(waiting_for(blocker))
    tick(stepped)
    urgent = stepped.submit(waiting_for(blocker), priority="high")
    stepped.submit(noting(log, "high"), priority="high")
    tick(stepped, 2)
    urgent.cancel()
    stepped.run_until_idle()
    assert log == ["blocker", "high", "blocker", "blocker", "low"]


@pytest.mark.parametrize("length", [1, 2, 5])
def test_a_cycle_of_waits_fails_and_names_its_jobs(nav, length):
    def member(n):
        yield jobs[(n + 1) % length]

    jobs = [nav.submit(member(n), name=f"j{n}") for n in range(length)]
    nav.run_until_idle()
    names = " -> ".join(f"'j{n}'" for n in [length - 1, *range(length)])
    for job in jobs:
        with pytest.raises(zn.NavError, match=f"cycle: {names}"):
            job.result()


def test_a_deep_chain_needs_no_recursion(nav):
    def count(n):
        return 1 + (yield nav.submit(count(n - 1))) if n else 0

    assert nav.run_until(nav.submit(count(2000))) == 2000


def test_a_job_of_another_runtime_cannot_be_waited_for(nav, stepped):
    with pytest.raises(ValueError, match="another runtime"):
        nav.run_until(nav.submit(waiting_for(stepped.submit(work()))))


@pytest.mark.parametrize("leavers", [(), (0,), (2, 3), (5, 0)])
def test_priority_does_not_order_the_waking_of_other_groups(leavers):
    nav, woken = zn.Runtime(budget_steps=1), []
    blocker = nav.sleep(1)

    def waiter(number):
        yield blocker
        woken.append(number)

    priorities = ["low", "low", "normal", "high", "normal", "high"]
    jobs = [nav.submit(waiter(n), priority=p, group=n) for n, p in enumerate(priorities)]
    tick(nav, len(jobs))
    for number in leavers:
        jobs[number].cancel()
    tick(nav, 20, dt=1)
    assert woken == [number for number in range(len(jobs)) if number not in leavers]


def test_a_handler_is_not_held_up_by_the_jobs_that_wait():
    nav, heard = zn.Runtime(budget_steps=1), []
    blocker = nav.sleep(1)
    blocker.finished.connect(heard.append)
    for _ in range(100):
        nav.submit(waiting_for(blocker))
    tick(nav, 100)
    nav.tick(2)
    assert heard == [blocker]
