"""A limit on the CPU time of a user's code, which a busy machine does not change."""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

_LONGEST = 1e8  # seconds; the timer overflows at infinity


class Overtime(BaseException):
    """The code ran past its time. `except Exception` lets this through."""


@contextmanager
def time_limit(seconds: float, doing: Callable[[], str]) -> Iterator[None]:
    """Only a main thread gets signals, and Windows has no such timer. Elsewhere there is no limit."""
    if not hasattr(signal, "setitimer") or threading.current_thread() is not threading.main_thread():
        yield
        return
    rang, running = False, True

    def ring(*_: object) -> None:
        nonlocal rang
        if running:
            rang = True
            raise Overtime

    handler, timer = signal.signal(signal.SIGVTALRM, ring), signal.getitimer(signal.ITIMER_VIRTUAL)
    try:
        # It rings again, since a bare `except` or a finalizer may swallow the first alarm.
        signal.setitimer(signal.ITIMER_VIRTUAL, min(seconds, _LONGEST), 0.1)
        yield
    finally:
        running = False
        signal.setitimer(signal.ITIMER_VIRTUAL, *timer)
        signal.signal(signal.SIGVTALRM, handler)
        if rang:
            raise Overtime(f"The limit of {seconds:g} s ran out in {doing()}")
