"""Hooks for overlays and profilers."""

import contextlib
import io
import os
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, TextIO

from .._checks import shown
from .._errors import ArgumentTypeError, StateError
from .job import Job
from .signals import Signal
from .statistics import FrameReport

if TYPE_CHECKING:
    from .._search.results import PathResult
    from .scheduler import Scheduler
    from .trace import TraceWriter


class Diagnostics:
    """Signals that cost nothing while unused. Their handlers are called on the spot, not queued.

    `frame_ended` carries each `FrameReport`, `job_ended` each `Job`, and `search_ended` the
    `PathResult` of each search, those of `find_path` and `compute_paths` too.
    """

    frame_ended: Signal[FrameReport]
    job_ended: Signal[Job[Any]]
    search_ended: Signal["PathResult"]

    def __init__(self, scheduler: "Scheduler") -> None:
        self.frame_ended = Signal(scheduler)
        self.job_ended = Signal(scheduler)
        self.search_ended = Signal(scheduler)
        self._trace: TraceWriter | None = None

    @contextlib.contextmanager
    def trace(self, file: str | os.PathLike[str] | TextIO) -> Iterator[None]:
        """Write every frame, step and job inside the block to a file that Perfetto opens."""
        if self._trace is not None:
            raise StateError("this runtime is already being traced; leave that block first")
        with contextlib.ExitStack() as stack:
            if isinstance(file, str | os.PathLike):
                file = stack.enter_context(open(file, "w", encoding="utf-8"))
            elif not hasattr(file, "write") or isinstance(file, io.RawIOBase | io.BufferedIOBase):
                raise ArgumentTypeError(f"file must be a path or a text file, not {shown(file)}")
            from .trace import TraceWriter  # noqa: PLC0415 - it brings json

            writer = TraceWriter(file)
            stack.callback(writer.finish)
            stack.callback(self.job_ended.connect(writer.job).disconnect)
            self._trace = writer
            try:
                yield
            finally:
                self._trace = None

    def _frame_ended(self, report: FrameReport, started: float) -> None:
        if self._trace is not None:
            self._trace.frame(report, started)
        if self.frame_ended._connections:
            self.frame_ended._emit_now(report)
