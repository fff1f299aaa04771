"""A game loop that does random mischief, and keeps count of every job and every waiter."""

import contextlib
import itertools
import logging
import weakref

import anyio

import zeronav_async as zn
from tests.soak.mischief import HandlerError, Mischief, StepError
from tests.soak.scene import BOUNDS, SourceError, assert_equals_a_fresh_build

DT = 1 / 60
MOST_LISTENERS = 20
PROVOKED = (
    HandlerError,
    StepError,
    SourceError,
    KeyboardInterrupt,
    zn.NotReady,
    zn.JobCancelledError,
    zn.JobTimeoutError,
    zn.PrebuildError,
    zn.SectorUnavailableError,
)


def is_provoked(error):
    return isinstance(error, PROVOKED) or isinstance(error.__cause__, KeyboardInterrupt)


class Surprises(logging.Handler):
    """Keeps the errors that nothing here has provoked, and no others: memory must stay flat."""

    def __init__(self):
        super().__init__()
        self.errors = []

    def emit(self, record):
        if record.exc_info and not is_provoked(record.exc_info[1]):
            self.errors.append(self.format(record))


@contextlib.contextmanager
def surprises():
    logger, handler = logging.getLogger("zeronav_async"), Surprises()
    logger.addHandler(handler)
    logger.propagate = False
    try:
        yield handler.errors
    finally:
        logger.removeHandler(handler)
        logger.propagate = True


class Soak:
    def __init__(self, nav, seed, tasks):
        self.nav, self.tasks = nav, tasks
        self.ended, self.endings, self.second_endings = weakref.WeakSet(), 0, 0
        self.waiting = self.listening = self.woken = self.interruptions = 0
        nav.diagnostics.job_ended.connect(self.job_ended)
        self.mischief = Mischief(nav, seed, self.await_job, self.await_signal)

    def job_ended(self, job):
        self.second_endings += job in self.ended
        self.ended.add(job)
        self.endings += 1

    def await_job(self, job):
        self.waiting += 1
        self.tasks.start_soon(self.wait_for_job, job)

    def await_signal(self, signal):
        if self.listening < MOST_LISTENERS:
            self.listening += 1
            self.tasks.start_soon(self.wait_for_signal, signal)

    async def wait_for_job(self, job):
        try:
            await job
        except Exception as error:
            if not is_provoked(error):
                raise
        assert job.done
        self.waiting -= 1
        self.woken += 1

    async def wait_for_signal(self, signal):
        with contextlib.suppress(zn.NavError):  # Its owner may close.
            await signal.wait()
        self.listening -= 1

    async def tick(self):
        try:
            self.nav.tick(DT)
        except KeyboardInterrupt:
            self.interruptions += 1
        await anyio.lowlevel.checkpoint()

    async def play(self, frames):
        for _ in range(frames):
            self.mischief.act()
            await self.tick()

    async def settle(self):
        """Mend the source, and let all that is under way come to its end."""
        scene, net = self.mischief.scene, self.mischief.net
        scene.trouble = None
        for mesh in (scene.mesh, scene.thrifty_mesh):
            if mesh.statistics().sectors_failed:  # It has given up on them.
                mesh.invalidate(BOUNDS)
        for frame in itertools.count():
            await self.tick()
            if frame > 6 / DT and self.nav.idle and not self.waiting:  # Past any retry's delay.
                break
            assert frame < 100_000, f"{self.waiting} waiters never woke"
        for job in (scene.mesh.build(BOUNDS), net.build()):
            self.nav.run_until(job, dt=DT)
        self.nav.run_until_idle(dt=DT)


async def soak(nav, seed, frames, rounds=1, after_round=lambda: None):
    with surprises() as errors:
        async with anyio.create_task_group() as tasks:
            run = Soak(nav, seed, tasks)
            for _ in range(rounds):
                await run.play(frames)
                await run.settle()
                assert_equals_a_fresh_build(run.mischief.scene, run.mischief.net, run.mischief.rng)
                after_round()
            await run.play(100)
            while not (run.waiting and run.listening):
                await run.play(1)
            nav.close()
            for _ in range(10):
                await anyio.lowlevel.checkpoint()
            assert (run.waiting, run.listening) == (0, 0)
    assert not errors, errors[0]
    assert (run.endings, run.second_endings) == (next(nav._scheduler._arrivals), 0)
    return run
