"""Mapping over items in order: in this process, on all cores, or on a Dask cluster."""

import multiprocessing
import os
import signal
import time
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from functools import partial
from typing import Any

from verify.kernel.errors import InputError

# Work that ends sooner than this is not worth starting processes for.
_ALONE_SECONDS = 0.5
_CONNECT_SECONDS = 10

Results = Generator[Any, None, None]

_inherited: tuple[Callable[[Any], Any], Sequence[Any]]


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def mapped(
    function: Callable[[Any], Any], items: Sequence[Any], workers: int | None, scheduler: str | None = None
) -> Results:
    """The results in the order of the items, so that nothing depends on the workers. Closing stops them."""
    if scheduler is not None:
        yield from _on_cluster(function, items, scheduler)
        return
    can_fork = (
        "fork" in multiprocessing.get_all_start_methods() and not multiprocessing.current_process().daemon
    )
    count, start = (workers or cores()) if can_fork else 1, time.monotonic()
    for done, item in enumerate(items):
        worthwhile = workers is not None or time.monotonic() - start > _ALONE_SECONDS
        if worthwhile and min(count, len(items) - done) > 1:
            yield from _on_cores(function, items[done:], min(count, len(items) - done))
            return
        yield function(item)


def _batches(count: int, workers: int) -> list[range]:
    size = max(1, min(16, count // (32 * workers)))
    return [range(first, min(first + size, count)) for first in range(0, count, size)]


def _inherit(function: Callable[[Any], Any], items: Sequence[Any]) -> None:
    global _inherited
    _inherited = function, items
    signal.signal(signal.SIGINT, signal.SIG_IGN)


def _run_inherited(batch: range) -> list[Any]:
    function, items = _inherited
    return [function(items[position]) for position in batch]


def _on_cores(function: Callable[[Any], Any], items: Sequence[Any], workers: int) -> Results:
    # A forked worker inherits the function, so lambdas and code from a notebook need no pickling.
    others = set(multiprocessing.active_children())
    pool = ProcessPoolExecutor(workers, multiprocessing.get_context("fork"), _inherit, (function, items))
    try:
        for future in [pool.submit(_run_inherited, batch) for batch in _batches(len(items), workers)]:
            yield from future.result()
    except BrokenProcessPool:
        raise InputError("a worker died: the code that it ran crashed, or met a limit on memory") from None
    finally:
        for process in set(multiprocessing.active_children()) - others:
            process.kill()
        # A worker may have died halfway through a result. The pool waits for the rest while a writer is open.
        pool._result_queue._writer.close()  # type: ignore[attr-defined]
        pool.shutdown()


def _run_all(function: Callable[[Any], Any], items: Sequence[Any]) -> list[Any]:
    return list(map(function, items))


def _on_cluster(function: Callable[[Any], Any], items: Sequence[Any], address: str) -> Results:
    try:
        from distributed import Client
    except ImportError:
        raise InputError("a scheduler needs Dask: pip install 'verify-claims[dask]'") from None
    try:
        client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"no Dask scheduler answers at {address} ({error})") from None
    with client:
        # Inside a partial, Dask leaves the instances alone, and does not search their tuples for tasks.
        batches = _batches(len(items), max(1, len(client.nthreads())))
        tasks = [partial(_run_all, function, items[batch.start : batch.stop]) for batch in batches]
        for future in [client.submit(task, pure=False) for task in tasks]:
            yield from future.result()
