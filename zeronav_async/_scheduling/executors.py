"""Where the kinds of executor differ, so that none of them holds up the ticking thread."""

import contextlib
import functools
import os
import pickle
import sys
from collections.abc import Callable
from concurrent.futures import (
    BrokenExecutor,
    Executor,
    Future,
    InvalidStateError,
    ThreadPoolExecutor,
)
from typing import Any

PIPE_BYTES = 1 << 20
CLIENT_CHECK_SECONDS = 0.25


class Cluster(Executor):
    """Stands in for Dask's executor, and uses its client and its options.

    Dask's own `submit` pickles, its `cancel` waits for the network, and its futures never end if
    something goes wrong while a result is being fetched.
    """

    def __init__(self, executor: Any) -> None:
        self._executor, self._client = executor, executor._client
        # Even waking the client's loop would give the GIL away. The thread ends with its pool.
        self._errands = ThreadPoolExecutor(1, "zeronav")

    @property
    def threads(self) -> int:
        """As the client last heard. Its public ways to ask wait for the network."""
        identity = getattr(self._client, "_scheduler_identity", {})
        workers = identity.get("workers", {}).values()
        threads: int = identity.get("total_threads") or sum(each["nthreads"] for each in workers)
        return threads

    def submit(self, function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Future[Any]:
        future: Future[Any] = Future()
        self._errands.submit(self._send, future, functools.partial(function, *args, **kwargs))
        return future

    def _send(self, future: Future[Any], call: Callable[..., Any]) -> None:
        if future.cancelled():
            return
        # A second try at a "pure" call would be given the failure of the first.
        options = {**self._executor._kwargs, "pure": False}
        try:
            if self._executor._shutdown:
                raise RuntimeError("it was shut down")
            sent = self._client.submit(_call_pickled, pickle.dumps(call), **options)
            future.add_done_callback(lambda _: sent.release())  # Dask drops what nobody holds.
            self._client.loop.add_callback(self._fetch, future, sent)
        except Exception as error:
            with contextlib.suppress(InvalidStateError):  # It was cancelled meanwhile.
                future.set_exception(BrokenExecutor(str(error)))

    async def _fetch(self, future: Future[Any], sent: Any) -> None:
        with contextlib.suppress(InvalidStateError):
            try:
                result = pickle.loads(await self._answer_to(sent))
            except BaseException as error:  # Even the end of the loop must end the future.
                future.set_exception(error)
            else:
                future.set_result(result)

    async def _answer_to(self, sent: Any) -> bytes:
        """A client never ends a call that came as it closed, as after losing its scheduler."""
        import asyncio  # noqa: PLC0415 - slow, and only Dask needs it

        answer = asyncio.ensure_future(self._client.gather(sent, asynchronous=True))
        try:
            while not (await asyncio.wait([answer], timeout=CLIENT_CHECK_SECONDS))[0]:
                if self._client.status == "closed":
                    raise BrokenExecutor("Dask's client is closed")
            result: bytes = answer.result()
            return result
        finally:
            answer.cancel()


def _call_pickled(call: bytes) -> bytes:
    """Dask would search arguments for tasks, and send each array of a result by itself."""
    return pickle.dumps(pickle.loads(call)())


def adapted(executor: Executor) -> Executor:
    if _is_instance(executor, "distributed.cfexecutor", "ClientExecutor"):
        return Cluster(executor)
    if _is_process_pool(executor):
        _widen_pipe(executor)
        # It starts its processes in `submit`, which would cost a frame tens of milliseconds.
        with contextlib.suppress(RuntimeError, OSError):  # The first real call will say so.
            for _ in range(count_of(executor)):
                executor.submit(int)
    return executor


def count_of(executor: Executor) -> int:
    if isinstance(executor, Cluster):
        return executor.threads or 1
    return getattr(executor, "_max_workers", None) or os.cpu_count() or 1


def drop(future: Future[Any], executor: Executor) -> None:
    """Cancel a call, unless it has begun."""
    if sys.version_info < (3, 12) and _is_process_pool(executor):
        # A pool that breaks fails even its cancelled futures. That raises, and the rest never end.
        future.set_exception = lambda exception: None  # type: ignore[method-assign]
    future.cancel()


def _widen_pipe(pool: Any) -> None:
    """A worker that dies with its answer half written hangs the pool. In a wide pipe it never
    has to wait in the middle of one."""
    if sys.platform == "linux":
        import fcntl  # noqa: PLC0415 - not on every platform

        with contextlib.suppress(AttributeError, OSError):
            fcntl.fcntl(pool._result_queue._reader.fileno(), fcntl.F_SETPIPE_SZ, PIPE_BYTES)


def _is_process_pool(executor: Executor) -> bool:
    return _is_instance(executor, "concurrent.futures.process", "ProcessPoolExecutor")


def _is_instance(value: object, module: str, name: str) -> bool:
    """Without importing the module, which is slow or not installed."""
    return module in sys.modules and isinstance(value, getattr(sys.modules[module], name))
