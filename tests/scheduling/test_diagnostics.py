import io
import json
import math

import pytest

from .jobs import work


def events_of(text):
    return json.loads(text, parse_constant=pytest.fail)["traceEvents"]


def test_hooks_see_each_frame_and_job_and_take_no_step(stepped):
    seen = []
    stepped.diagnostics.job_ended.connect(seen.append)
    connection = stepped.diagnostics.frame_ended.connect(seen.append)
    job = stepped.submit(work())
    report = stepped.tick(0)
    connection.disconnect()
    assert stepped.tick(0).steps == 0
    assert seen == [job, report]


def test_a_hook_that_raises_or_ticks_breaks_no_frame(nav, logged):
    nav.diagnostics.frame_ended.connect(lambda _: nav.tick())
    nav.diagnostics.job_ended.connect(lambda _: 1 / 0)
    assert nav.run_until(nav.submit(work(1, "value"))) == "value"
    assert len(logged()) == 2


def test_a_trace_holds_the_frames_steps_and_jobs_of_its_block(nav, fake_time, tmp_path):
    with nav.diagnostics.trace(tmp_path / "trace.json"):
        nav.run_until(nav.submit(fake_time.work(3, ms=1.5), name="bake"))
    nav.run_until(nav.submit(work()))
    events = events_of((tmp_path / "trace.json").read_text())
    spans = [(event["name"], event["ts"], event["dur"]) for event in events if event["ph"] == "X"]
    assert sorted(spans) == [
        ("bake", 0, 1500),
        ("bake", 1500, 1500),
        ("bake", 3000, 1500),
        ("frame", 0, 3000),
        ("frame", 3000, 1500),
    ]
    assert [(e["ph"], e["ts"]) for e in events if e.get("cat") == "job"] == [("b", 0), ("e", 4500)]


@pytest.mark.parametrize("name", ['"},\n{', "back\\slash", "\0\x1f", "путь 🧭", "\ud800", ""])
def test_a_trace_is_valid_json_with_any_job_name(nav, tmp_path, name):
    with nav.diagnostics.trace(str(tmp_path / "trace.json")):
        nav.submit(work(), name=name)
        nav.tick(budget_ms=math.inf)
    assert name in [event["name"] for event in events_of((tmp_path / "trace.json").read_text())]


def test_a_trace_is_whole_after_an_error_and_leaves_a_given_file_open(nav):
    file = io.StringIO()
    with pytest.raises(ZeroDivisionError), nav.diagnostics.trace(file):
        nav.tick().frame / 0
    assert "frame" in [event["name"] for event in events_of(file.getvalue())]


def test_a_failed_write_breaks_no_frame_and_is_raised_at_the_end(nav):
    file, job = io.StringIO(), nav.submit(work(3))

    def trace_to_a_file_that_breaks():
        with nav.diagnostics.trace(file):
            file.close()
            nav.tick()

    with pytest.raises(ValueError, match="closed file"):
        trace_to_a_file_that_breaks()
    assert job.status == "succeeded"


def test_only_one_trace_runs_at_a_time(nav):
    with nav.diagnostics.trace(io.StringIO()), pytest.raises(RuntimeError, match="already"):
        nav.diagnostics.trace(io.StringIO()).__enter__()
