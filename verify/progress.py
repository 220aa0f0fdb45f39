"""Progress on standard error, for work that turns out to be long."""

import math
import multiprocessing
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

_QUIET_SECONDS = 2.0


@contextmanager
def progress(task: str) -> Iterator[Callable[[str], None]]:
    """Yield a function that reports a status: one live line on a terminal, a line now and then in a log."""
    live = sys.stderr.isatty()
    # A worker's parent reports for it.
    due = time.monotonic() + _QUIET_SECONDS if multiprocessing.parent_process() is None else math.inf
    shown = False

    def report(status: str) -> None:
        nonlocal due, shown
        if time.monotonic() >= due:
            due, shown = time.monotonic() + (0.1 if live else 5.0), True
            print(f"\r\033[K{task}: {status}" if live else f"{task}: {status}\n", end="", file=sys.stderr)
            sys.stderr.flush()

    try:
        yield report
    finally:
        if shown and live:
            print("\r\033[K", end="", file=sys.stderr, flush=True)
