import io
import math
from concurrent.futures import Executor

import pytest

import zeronav_async as zn

from .jobs import work


async def coroutine_function(_):
    pass


def started():
    steps = work(2)
    next(steps)
    return steps


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("budget_ms", -1),
        ("budget_ms", math.nan),
        ("budget_ms", "2"),
        ("budget_steps", 0),
        ("budget_steps", 1.5),
        ("max_jobs", 0),
        ("max_jobs", None),
        ("max_jobs_per_group", True),
        ("stall_timeout", 0),
        ("avoid_cost", -1),
        ("executor", Executor),
    ],
)
def test_a_wrong_setting_is_named(name, value):
    with pytest.raises(ValueError, match=name) as caught:
        zn.Runtime(**{name: value})
    assert isinstance(caught.value, zn.NavError)


@pytest.mark.parametrize(
    ("name", "call"),
    [
        ("dt", lambda nav: nav.tick(-1)),
        ("dt", lambda nav: nav.tick(math.inf)),
        ("budget_ms", lambda nav: nav.tick(1, budget_ms=math.nan)),
        ("generator", lambda nav: nav.submit(work)),
        ("generator", lambda nav: nav.submit(iter([]))),
        ("generator", lambda nav: nav.submit(started())),
        ("name", lambda nav: nav.submit(work(), name=3)),
        ("priority", lambda nav: nav.submit(work(), priority="urgent")),
        ("group", lambda nav: nav.submit(work(), group=[])),
        ("timeout", lambda nav: nav.submit(work(), timeout=-1)),
        ("group", lambda nav: nav.cancel_group({})),
        ("seconds", lambda nav: nav.sleep(math.nan)),
        ("job", lambda nav: nav.run_until(work())),
        ("another runtime", lambda nav: nav.run_until(zn.Runtime().sleep(1))),
        ("dt", lambda nav: nav.run_until_idle(dt=-1)),
        ("timeout", lambda nav: nav.run_until_idle(timeout="soon")),
        ("hz", lambda nav: nav.running(hz=0)),
        ("fixed_dt", lambda nav: nav.running(fixed_dt=-1)),
        ("function", lambda nav: nav.call_soon_threadsafe(None)),
        ("function", lambda nav: nav.call_soon_threadsafe(coroutine_function, 1)),
        ("handler", lambda nav: nav.diagnostics.job_ended.connect(3)),
        ("handler", lambda nav: nav.diagnostics.job_ended.connect(coroutine_function)),
        ("handler", lambda nav: nav.diagnostics.job_ended.connect(work)),
        ("file", lambda nav: nav.diagnostics.trace(3).__enter__()),
        ("file", lambda nav: nav.diagnostics.trace(io.BytesIO()).__enter__()),
    ],
)
def test_a_wrong_argument_is_named_and_changes_nothing(nav, name, call):
    with pytest.raises(ValueError, match=name) as caught:
        call(nav)
    assert isinstance(caught.value, zn.NavError)
    assert (nav.idle, nav.time, nav.tick().frame) == (True, 0, 1)


@pytest.mark.parametrize(
    ("name", "call"),
    [
        ("dt", lambda nav: nav.tick()),
        ("dt", lambda nav: nav.run_until(nav.submit(work()))),
        ("fixed_dt", lambda nav: nav.running()),
        ("budget_ms", lambda nav: nav.tick(0, budget_ms=1)),
    ],
)
def test_a_budget_in_steps_refuses_real_time(stepped, name, call):
    with pytest.raises(ValueError, match=name):
        call(stepped)
