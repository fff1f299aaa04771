"""Frames, steps and jobs in the Trace Event format, written as they happen."""

import json
import math
import time
from typing import Any, TextIO

from .job import Job
from .statistics import FrameReport


class TraceWriter:
    def __init__(self, file: TextIO) -> None:
        self._file = file
        self._origin = time.perf_counter()
        self._jobs = 0
        self._error: OSError | ValueError | None = None
        file.write('{"displayTimeUnit":"ms","traceEvents":[\n')
        file.write('{"name":"process_name","ph":"M","pid":1,"tid":1,"ts":0,')
        file.write('"args":{"name":"zeronav_async"}}')

    def step(self, name: str, started: float, ended: float) -> None:
        self._event(name, "step", "X", started, f'"dur":{(ended - started) * 1e6:.3f}')

    def frame(self, report: FrameReport, started: float) -> None:
        details = {
            "frame": report.frame,
            "budget_ms": report.budget_ms if math.isfinite(report.budget_ms) else None,
            "steps": report.steps,
        }
        rest = f'"dur":{report.spent_ms * 1000:.3f},"args":{json.dumps(details)}'
        self._event("frame", "frame", "X", started, rest)
        self._event("queue", "frame", "C", started, f'"args":{{"pending":{report.pending}}}')

    def job(self, job: Job[Any]) -> None:
        self._jobs += 1
        rest = f'"id":{self._jobs},"args":{{"status":"{job.status}"}}'
        self._event(job.name, "job", "b", max(job._submitted_at, self._origin), rest)
        self._event(job.name, "job", "e", time.perf_counter(), rest)

    def finish(self) -> None:
        if self._error is not None:
            raise self._error
        self._file.write("\n]}\n")

    def _event(self, name: str, category: str, phase: str, at: float, rest: str) -> None:
        if self._error is not None:
            return
        try:
            self._file.write(
                f',\n{{"name":{json.dumps(name)},"cat":"{category}","ph":"{phase}","pid":1,'
                f'"tid":1,"ts":{(at - self._origin) * 1e6:.3f},{rest}}}'
            )
        except (OSError, ValueError) as error:
            self._error = error  # A full disk must not break a frame. It is raised at the end.
