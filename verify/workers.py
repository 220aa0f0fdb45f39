"""Mapping over items in order: in this process, on all cores, or on a Dask cluster."""

import gc
import multiprocessing
import os
import pickle
import signal
import site
import sys
import sysconfig
import threading
import time
import warnings
from collections.abc import Callable, Generator, Sequence
from contextlib import ExitStack, suppress
from functools import partial
from types import ModuleType
from typing import Any

from verify.kernel.errors import InputError

# Work that ends sooner than this, or has less than this left, is not worth starting processes for.
_ALONE_SECONDS = 2.0
_CONNECT_SECONDS = 10
# Certificates are many small objects with no cycles. By default, scanning them takes a quarter of a run.
COLLECT_AFTER = 500_000

Results = Generator[Any, None, None]

_is_worker = False
_work: tuple[Callable[[Any], Any], Sequence[Any]] | None = None  # a worker's, if it could load it


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def mapped(
    function: Callable[[Any], Any], items: Sequence[Any], workers: int | None, scheduler: str | None = None
) -> Results:
    """The results in the order of the items, so that nothing depends on the workers. Closing stops them.

    What cannot be sent to another process runs in this one.
    """
    if scheduler is not None:
        yield from _on_cluster(function, items, scheduler)
        return
    count = 1 if _is_worker or multiprocessing.current_process().daemon else workers or cores()
    done, start = 0, time.monotonic()
    while done < len(items) and workers is None:
        spent = time.monotonic() - start
        if spent >= _ALONE_SECONDS and spent * (len(items) - done) >= _ALONE_SECONDS * done:
            break
        yield function(items[done])
        done += 1
    if (count := min(count, len(items) - done)) > 1:
        done += yield from _on_cores(function, items[done:], count)
    yield from map(function, items[done:])


def _batches(count: int, workers: int) -> list[range]:
    size = max(1, min(16, count // (32 * workers)))
    return [range(first, min(first + size, count)) for first in range(0, count, size)]


def _on_cores(
    function: Callable[[Any], Any], items: Sequence[Any], workers: int
) -> Generator[Any, None, int]:
    """Returns how many items are done. Workers start afresh: a fork would lose the solvers' threads."""
    from loky import BrokenProcessPool, ProcessPoolExecutor

    try:
        packed = _packed((function, items))
    except (pickle.PicklingError, TypeError, ValueError, RuntimeError):
        return 0
    # loky says so when it replaces a worker that has grown, which loses nothing.
    warnings.filterwarnings("ignore", "A worker (stopped|was restarted) while some jobs", module="loky")
    pool = ProcessPoolExecutor(
        workers, initializer=_start, initargs=(packed, os.getpid(), sys.stdout is sys.stderr)
    )
    try:
        for batch, future in [(batch, pool.submit(_run, batch)) for batch in _batches(len(items), workers)]:
            if (results := future.result()) is None:
                return batch.start
            yield from results
    except BrokenProcessPool:
        raise InputError("a worker died: the code that it ran crashed, or met a limit on memory") from None
    finally:
        pool.shutdown(kill_workers=True)
    return len(items)


def _packed(work: object) -> bytes:
    """The user's own modules go as they are now. A fresh import would miss a patch, and check other code."""
    import cloudpickle

    with ExitStack() as stack:
        for module in _own_modules():
            if module.__name__ not in cloudpickle.list_registry_pickle_by_value():
                cloudpickle.register_pickle_by_value(module)
                stack.callback(cloudpickle.unregister_pickle_by_value, module)
        return cloudpickle.dumps(work)


def _own_modules() -> list[ModuleType]:
    """Those that are neither installed nor this project's."""
    installed = (sysconfig.get_path("stdlib"), *site.getsitepackages(), site.getusersitepackages())
    files = {
        name: getattr(module, "__dict__", {}).get("__file__") for name, module in sys.modules.copy().items()
    }
    return [
        sys.modules[name]
        for name, file in files.items()
        if isinstance(file, str) and not file.startswith(installed)
        if name.partition(".")[0] not in ("verify", "proofs") and sys.modules[name].__name__ == name
    ]


def _start(packed: bytes, parent: int, prints_to_stderr: bool) -> None:
    global _is_worker, _work
    gc.set_threshold(COLLECT_AFTER)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_end_with, args=(parent,), daemon=True).start()
    if prints_to_stderr:
        sys.stdout = sys.stderr
    _is_worker = True
    with suppress(Exception):  # It may name a module that only the parent can import.
        _work = pickle.loads(packed)


def _end_with(parent: int) -> None:
    """A parent that is killed cannot stop its workers."""
    while os.name != "posix" or os.getppid() == parent:
        time.sleep(1)
    os._exit(1)


def _run(batch: range) -> list[Any] | None:
    return None if _work is None else _run_all(_work[0], _work[1][batch.start : batch.stop])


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
