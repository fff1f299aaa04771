"""The one object that users hold. It checks their arguments and hands the work to its parts."""

import functools
import inspect
from collections.abc import Callable, Hashable
from contextlib import AbstractAsyncContextManager
from typing import TYPE_CHECKING, Any, Self, TypeVar, TypeVarTuple

from . import _checks
from ._errors import ArgumentError, ArgumentTypeError
from ._paths.batch import Batch
from ._paths.finder import Finder
from ._paths.path import Path
from ._scheduling import blocking
from ._scheduling.diagnostics import Diagnostics
from ._scheduling.job import Job, Priority, Steps
from ._scheduling.scheduler import Scheduler, group_key
from ._scheduling.settings import Settings, checked_timeout
from ._scheduling.signals import plain_function
from ._scheduling.statistics import FrameReport, Statistics
from ._search.graph import Graph, Query, checked_graph
from ._search.results import PathResult

if TYPE_CHECKING:
    from concurrent.futures import Executor

T = TypeVar("T")
Arguments = TypeVarTuple("Arguments")


class Runtime:
    """Runs navigation as jobs, a frame's budget at a time. It belongs to one thread at a time.

    A tick ends within `budget_ms` plus one step. With `budget_steps` a frame is a number of steps
    instead, and runs repeat exactly. `max_jobs` and `max_jobs_per_group` bound the queue. Tasks
    that await results do the ticking themselves once the host has been silent for `stall_timeout`
    seconds; with None they never do.
    """

    def __init__(
        self,
        budget_ms: float = 2.0,
        *,
        budget_steps: int | None = None,
        executor: "Executor | None" = None,
        max_jobs: int = 100_000,
        max_jobs_per_group: int | None = None,
        stall_timeout: float | None = 1.0,
        avoid_cost: float = 10.0,
    ) -> None:
        settings = Settings.checked(
            budget_ms, budget_steps, max_jobs, max_jobs_per_group, stall_timeout
        )
        if executor is not None:
            raise ArgumentError(
                "executor must be None: "
                + ("with budget_steps all work" if budget_steps else "in this release all work")
                + " runs on the ticking thread"
            )
        self._avoid_cost = _checks.non_negative(avoid_cost, "avoid_cost")
        self._scheduler = Scheduler(settings)
        self._finder = Finder(self._scheduler)

    # Frames

    @property
    def budget_ms(self) -> float:
        return self._scheduler.settings.budget_ms

    @property
    def time(self) -> float:
        """Seconds, as the sum of every tick's `dt`. Timeouts and timers run on it."""
        return self._scheduler.clock.time

    @property
    def idle(self) -> bool:
        """Whether no job is queued or running, and no handler is waiting to be called."""
        return self._scheduler.idle

    @property
    def diagnostics(self) -> Diagnostics:
        return self._scheduler.diagnostics

    def tick(self, dt: float | None = None, *, budget_ms: float | None = None) -> FrameReport:
        """Run one frame. `dt` defaults to the real time since the last tick."""
        scheduler = self._scheduler
        if budget_ms is not None:
            budget_ms = _checks.non_negative(budget_ms, "budget_ms", infinite=True)
            if scheduler.settings.budget_steps is not None:
                raise ArgumentError("budget_ms cannot be given to a runtime with budget_steps")
        report = scheduler.frames.tick(_checked_dt(dt, "dt"), budget_ms)
        scheduler.bridge.host.ticked()
        return report

    def run_until(self, job: Job[T], *, dt: float | None = None, timeout: float | None = None) -> T:
        """Tick without pause until the job has ended, and return its result.

        After `timeout` real seconds this raises `JobTimeoutError` and leaves the job queued.
        """
        job = self._scheduler.own_job(job, "job")
        return blocking.run_until(
            self._scheduler, job, _checked_dt(dt, "dt"), checked_timeout(timeout)
        )

    def run_until_idle(self, *, dt: float | None = None, timeout: float | None = None) -> None:
        """Tick without pause until `idle`. With `budget_steps`, `dt` defaults to the last one."""
        blocking.run_until_idle(self._scheduler, _checked_dt(dt, "dt"), checked_timeout(timeout))

    def running(
        self, hz: float = 60, *, fixed_dt: float | None = None
    ) -> AbstractAsyncContextManager[None]:
        """Tick `hz` times a second during an `async with` block, while there is work."""
        if fixed_dt is None and self._scheduler.settings.budget_steps is not None:
            raise ArgumentError("fixed_dt is required with budget_steps")
        period = 1 / max(_checks.positive(hz, "hz"), 1e-9)
        return self._scheduler.bridge.running(max(period, 1e-9), _checked_dt(fixed_dt, "fixed_dt"))

    def statistics(self) -> Statistics:
        return self._scheduler.recorder.summary(self._scheduler.queue.size)

    # Jobs

    def submit(
        self,
        generator: Steps[T],
        *,
        name: str | None = None,
        priority: Priority | str = "normal",
        group: Hashable = None,
        timeout: float | None = None,
    ) -> Job[T]:
        """Run your own generator as a job. `timeout` is in seconds of `time`, from now.

        A bare `yield` lets the frame end, `yield job` waits for that job and receives its result,
        `yield 0.4` reports progress, and `return` gives the result.
        """
        own_name = _name_of_fresh(generator)
        return self._scheduler.submit_generator(
            generator,
            own_name if name is None else _checks.text(name, "name"),
            _checks.choice(priority, Priority, "priority"),
            group_key(group),
            checked_timeout(timeout),
        )

    def sleep(self, seconds: float) -> Job[None]:
        """A job that ends after `seconds` of `time`. Waiting for it costs no budget."""
        return self._scheduler.sleep(_checks.non_negative(seconds, "seconds"))

    def cancel_group(self, group: Hashable) -> int:
        """Cancel every job of a group, and return how many there were."""
        return self._scheduler.cancel_group(group_key(group))

    def call_soon_threadsafe(
        self, function: Callable[[*Arguments], object], *args: *Arguments
    ) -> None:
        """Have `function(*args)` called inside a tick. The one method that any thread may use."""
        plain_function(function, "function")
        self._scheduler.call_soon_threadsafe(functools.partial(function, *args))

    def close(self) -> None:
        """Cancel what is left, call the handlers that are still due, and wake every waiter."""
        self._scheduler.close()
        self._finder.pool.clear()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    # Paths

    def create_path(
        self, graph: Graph, *, priority: Priority | str = "normal", group: Hashable = None
    ) -> Path:
        self._scheduler.require_open()
        return Path(
            self._finder,
            checked_graph(graph),
            _checks.choice(priority, Priority, "priority"),
            group_key(group),
        )

    def find_path(self, graph: Graph, start: Any, goal: Any) -> PathResult:
        """Search at once, outside any budget. No other job runs."""
        self._scheduler.require_open()
        checked_graph(graph)
        query = Query(graph._place(start, "start"), graph._place(goal, "goal"))
        return blocking.run_inline(self._finder.solve(graph, query, self._scheduler.frames.frame))

    def compute_paths(
        self,
        graph: Graph,
        starts: Any,
        goals: Any,
        *,
        priority: Priority | str = "normal",
        group: Hashable = None,
    ) -> Job[list[PathResult]]:
        """One job that searches from each start to its goal, in order."""
        return self._scheduler.submit_task(
            Batch(self._finder, checked_graph(graph), starts, goals),
            "paths",
            _checks.choice(priority, Priority, "priority"),
            group_key(group),
        )


def _name_of_fresh(generator: object) -> str:
    if not inspect.isgenerator(generator):
        raise ArgumentTypeError(
            "generator must be what calling a generator function returns, as in "
            f"`nav.submit(work())`, not {_checks.shown(generator)}"
        )
    if inspect.getgeneratorstate(generator) != inspect.GEN_CREATED:
        raise ArgumentError("generator has already been started; make a new one")
    return generator.__name__


def _checked_dt(dt: object, name: str) -> float | None:
    return None if dt is None else _checks.non_negative(dt, name)
