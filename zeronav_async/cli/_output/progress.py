"""A progress bar, on a terminal only."""

import contextlib
import math
import sys
import time
from collections.abc import Callable, Iterator

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn

REDRAW_SECONDS = 0.08


@contextlib.contextmanager
def progress_bar() -> Iterator[Callable[[float, str], None]]:
    """Gives a function that takes the share done, from 0 to 1, and a few words about it."""
    if not sys.stderr.isatty():
        yield lambda share, words: None
        return
    bar = Progress(
        BarColumn(bar_width=24),
        TaskProgressColumn(),
        TextColumn("{task.description}", markup=False),
        console=Console(stderr=True),
        auto_refresh=False,  # A drawing thread would take the GIL in the middle of frames.
        transient=True,
    )
    task = bar.add_task("", total=1)
    drawn_at = -math.inf

    def show(share: float, words: str) -> None:
        nonlocal drawn_at
        if (now := time.monotonic()) - drawn_at >= REDRAW_SECONDS:
            drawn_at = now
            bar.update(task, completed=share, description=words, refresh=True)

    with bar:
        yield show
