"""A limit on processor time for one call."""

import signal
from contextlib import contextmanager


class OutOfTime(BaseException):
    """Not an Exception, so that no handler in the product can swallow it."""


@contextmanager
def cpu_limit(seconds):
    def stop(*_):
        raise OutOfTime(f"more than {seconds} s")

    previous = signal.signal(signal.SIGPROF, stop)
    signal.setitimer(signal.ITIMER_PROF, seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
        signal.signal(signal.SIGPROF, previous)
