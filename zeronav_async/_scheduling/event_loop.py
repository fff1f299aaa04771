"""The little that is needed of the running event loop, on asyncio and trio alike."""

import math
import threading
from collections.abc import Callable
from typing import Any

import anyio
import anyio.lowlevel


def loop_clock() -> Callable[[], float]:
    """The running loop's clock, in a form that can be read outside its tasks too."""
    native: Any = anyio.lowlevel.current_token().native_token
    if hasattr(native, "time"):
        clock: Callable[[], float] = native.time
        return clock
    import trio  # noqa: PLC0415 - slow to import, and already loaded if it is running

    return trio.lowlevel.current_clock().current_time


class Alarm:
    """Lets one task sleep until it is rung. Ringing is safe from any thread, and never lost."""

    __slots__ = ("_event", "_native_loop", "_rung", "_thread")

    def __init__(self) -> None:
        self._thread = threading.get_ident()
        self._native_loop: Any = anyio.lowlevel.current_token().native_token
        self._event: anyio.Event | None = None
        self._rung = False

    def ring(self, _: object = None) -> None:
        self._rung = True
        event, self._event = self._event, None
        if event is None:
            return
        if threading.get_ident() == self._thread:
            event.set()
            return
        # anyio's own way in from a thread blocks until the loop has made the call.
        loop = self._native_loop
        call_soon = getattr(loop, "call_soon_threadsafe", None) or loop.run_sync_soon
        try:
            call_soon(event.set)
        except RuntimeError:
            return  # The loop has ended, so nobody is left to wake.

    async def sleep(self, seconds: float = math.inf) -> None:
        event = self._event = anyio.Event()
        try:
            if self._rung or seconds <= 0:
                await anyio.lowlevel.checkpoint()
            elif seconds == math.inf:
                await event.wait()
            else:
                with anyio.move_on_after(seconds):
                    await event.wait()
        finally:
            self._event = None
        self._rung = False
