"""Frame times, for people."""

import attrs

from .._frames import FrameTimes, Spread
from .terminal import counted, say, show_table


def print_frame_times(
    frames: FrameTimes, circumstances: str, agents_ms: Spread | None = None
) -> None:
    spreads = {"CPU": frames.cpu_ms, "elapsed": frames.elapsed_ms, "moving agents": agents_ms}
    rows = [
        [clock, *(f"{ms:,.2f}" for ms in attrs.astuple(spread))]
        for clock, spread in spreads.items()
        if spread is not None
    ]
    show_table(("Frame time, ms", "Median", "95%", "99%", "Worst", "Total"), rows, text_columns=1)
    say(f"{counted(frames.count, 'frame')} with work, {circumstances}")
    if frames.overruns:
        say(
            f"{counted(frames.overruns, 'overrun')} in elapsed time, "
            "which includes the system's pauses"
        )
