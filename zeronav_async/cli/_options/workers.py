"""The options that take a bake off the ticking thread."""

import contextlib
from collections.abc import Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from typing import Annotated

import typer

from ... import _checks
from ..._errors import ArgumentError
from ...formats._extras import imported
from .._output.terminal import warn

MAX_WORKERS = 1024
CONNECT_SECONDS = 5.0

WorkerCount = Annotated[
    int | None,
    typer.Option("--workers", metavar="N", min=1, max=MAX_WORKERS, help="Bake on N threads."),
]
SchedulerAddress = Annotated[
    str | None,
    typer.Option(
        "--scheduler", metavar="ADDRESS", help="Bake on the Dask cluster whose scheduler is there."
    ),
]


def executor_from(
    workers: int | None, scheduler: str | None
) -> contextlib.AbstractContextManager[Executor | None]:
    if scheduler is None:
        return contextlib.nullcontext() if workers is None else ThreadPoolExecutor(workers)
    if workers is not None:
        raise ArgumentError(
            "give --workers or --scheduler, not both: a cluster has its own workers"
        )
    return _cluster_at(scheduler)


@contextlib.contextmanager
def _cluster_at(address: str) -> Iterator[Executor]:
    if not address.rpartition(":")[2].isdecimal():  # Given none, Dask would start a cluster.
        raise ArgumentError(
            f"--scheduler must be HOST:PORT or tcp://HOST:PORT, not {_checks.shown(address)}"
        )
    distributed = imported("distributed", extra="dask", needed_by="--scheduler")
    try:
        client = distributed.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except Exception as error:  # Each of Dask's transports has errors of its own.
        raise ArgumentError(
            f"--scheduler: no Dask scheduler answers at {_checks.shown(address)}: {error}"
        ) from None
    with client:
        if not client.nthreads():
            warn("The cluster has no workers yet, so the bake waits for one")
        yield client.get_executor()
