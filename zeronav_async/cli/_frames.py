"""Ticks a runtime as a game would, but without waiting between frames, and times each frame."""

import contextlib
import gc
import time
from array import array
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Protocol

import attrs
import numpy as np

from .._runtime import Runtime
from .._scheduling.blocking import wait_for_workers
from .._scheduling.statistics import FrameReport
from ._output.progress import progress_bar

DEFAULT_HZ = 60.0


@attrs.frozen
class Spread:
    """Of the frames' times, in milliseconds."""

    p50: float
    p95: float
    p99: float
    max: float
    total: float

    @classmethod
    def of(cls, times: "array[float]") -> "Spread":
        ranked = np.percentile(times or [0.0], (50, 95, 99, 100), method="inverted_cdf")
        p50, p95, p99, longest = ranked.tolist()
        return cls(p50, p95, p99, longest, sum(times))


@attrs.frozen
class FrameTimes:
    """`cpu_ms` leaves out the moments in which the system ran something else."""

    count: int
    overruns: int
    elapsed_ms: Spread
    cpu_ms: Spread


class Agents(Protocol):
    """Their journeys need frames, though the runtime counts as idle."""

    @property
    def are_under_way(self) -> bool: ...
    def before_frame(self) -> None: ...
    def after_frame(self, report: FrameReport) -> None: ...


def run_frames(
    nav: Runtime,
    hz: float,
    trace: Path | None,
    after_frame: Callable[[], tuple[float, str]],
    agents: Agents | None = None,
) -> FrameTimes:
    """Tick until idle. `after_frame` returns the share of the work that is done, and words."""
    # The runtime's own percentiles cover only its latest frames.
    elapsed_ms, cpu_ms = array("d"), array("d")
    tracing = contextlib.nullcontext() if trace is None else nav.diagnostics.trace(trace)
    with tracing, progress_bar() as show_progress, _set_up_left_uncollected():
        while not nav.idle or (agents is not None and agents.are_under_way):
            if agents is not None:
                agents.before_frame()
            started = time.thread_time()
            report = nav.tick(1 / hz)
            cpu_ms.append((time.thread_time() - started) * 1000)
            elapsed_ms.append(report.spent_ms)
            if agents is not None:
                agents.after_frame(report)
            share, words = after_frame()
            gc.freeze()  # Nor should a later frame pay for walking the report's growing records.
            show_progress(share, f"{words}, frame {report.frame:,} took {report.spent_ms:.2f} ms")
            wait_for_workers(nav._scheduler)
    overruns = nav.statistics().overruns
    return FrameTimes(len(elapsed_ms), overruns, Spread.of(elapsed_ms), Spread.of(cpu_ms))


@contextlib.contextmanager
def _set_up_left_uncollected() -> Iterator[None]:
    """A collection that walked every imported module would take several frames' budgets."""
    gc.freeze()
    try:
        yield
    finally:
        gc.unfreeze()
