import sys

import numpy as np
import pytest

from tests.scheduling.conftest import FakeTime
from zeronav_async._scheduling import frames

from .scenes import NEAR_DOOR, WALL, Yard


@pytest.fixture
def costly(monkeypatch):
    """A runtime with 2 ms, whose agents take `moving_ms` to move and never finish avoiding."""

    def make(moving_ms):
        time, yard = FakeTime(), Yard("grid", budget_steps=None)
        yard.agent((2, 2))
        monkeypatch.setattr(frames, "perf_counter", time.perf_counter)
        monkeypatch.setattr(yard.nav._crowd, "move", lambda *_: time.spend(moving_ms))
        monkeypatch.setattr(yard.nav._crowd, "follow_up", lambda: time.spend(0.01) or True)
        return yard.nav, time

    return make


@pytest.mark.parametrize("moving_ms", [0.3, 1.8, 5])
def test_a_quarter_of_the_budget_is_kept_for_jobs(costly, moving_ms):
    nav, time = costly(moving_ms)
    nav.submit(time.work(1000, 0.01))
    report = nav.tick(0.1)
    assert report.agents_ms == pytest.approx(moving_ms)
    assert report.steps == pytest.approx(50, abs=2)
    assert report.spent_ms == pytest.approx(max(2, moving_ms + 0.5), abs=0.02)


def test_with_no_job_waiting_avoidance_has_the_rest(costly):
    nav, _ = costly(0.3)
    assert nav.tick(0.1).spent_ms == pytest.approx(2, abs=0.02)


def test_runs_with_a_budget_in_steps_repeat(kind):
    def run():
        yard, rng = Yard(kind, WALL, budget_steps=2), np.random.default_rng(0)
        places = rng.uniform((1, 1), (9, 19), (40, 2))
        jobs = [yard.agent((x, z)).move_to((20.5 - x, z)) for x, z in places]
        yard.until(lambda: yard.nav.time > 2)
        yard.nav.add_blocker(NEAR_DOOR)
        return yard.finish(*jobs)

    assert np.array_equal(run(), run())


def test_agents_that_simply_walk_cost_no_python_call(kind):
    def calls_with(count):
        yard, calls = Yard(kind, size=(15, 15)), []
        for row in range(count):
            yard.agent((1.5, 1.5 + row), speed=1).move_to((13.5, 1.5 + row))
        yard.until(lambda: yard.nav.time > 1)
        sys.setprofile(lambda frame, event, _: event == "call" and calls.append(frame.f_code))
        try:
            for _ in range(60):
                yard.nav.tick(0.1)
        finally:
            sys.setprofile(None)
        assert all(agent.position.x > 7 for agent in yard.agents)
        return len(calls)

    assert calls_with(12) == calls_with(1)
