"""Small jobs for the tests."""

import anyio.lowlevel


def work(steps=1, value=None):
    for _ in range(steps - 1):
        yield
    return value


def noting(log, label, steps=1):
    """Adds its label to the log in each step."""
    for _ in range(steps - 1):
        log.append(label)
        yield
    log.append(label)


def calling(function):
    """Returns what the function returns, in one step."""
    return function()
    yield


def raising(error):
    raise error
    yield


def waiting_for(job):
    return (yield job)


def with_cleanup(cleanup):
    try:
        while True:
            yield
    finally:
        cleanup()


def tick(nav, frames=1, dt=0.0):
    for _ in range(frames):
        nav.tick(dt)


def frames_until_done(nav, job, dt=0.0, most=2000):
    for frame in range(most):
        if job.done:
            return frame
        nav.tick(dt)
    raise AssertionError(f"{job} did not end in {most} frames")


async def turns(count=10):
    for _ in range(count):
        await anyio.lowlevel.checkpoint()


async def collect(job, results):
    try:
        results.append(await job)
    except Exception as error:
        results.append(type(error))
