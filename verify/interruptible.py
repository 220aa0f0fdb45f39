"""Long calls into C that Ctrl-C can leave."""

import contextvars
import threading
from collections.abc import Callable
from concurrent.futures import Future, wait
from typing import TypeVar

T = TypeVar("T")


def interruptible(call: Callable[[], T]) -> T:
    """Python handles a signal only between bytecodes, so the call runs in a thread while this one waits.

    An abandoned call runs on to its end, and its answer is dropped. A pool's thread would delay the exit.
    """
    future: Future[T] = Future()

    def run() -> None:
        try:
            future.set_result(call())
        except BaseException as error:
            future.set_exception(error)

    threading.Thread(target=contextvars.copy_context().run, args=(run,), daemon=True).start()
    while not wait([future], timeout=0.1).done:  # the signal may be delivered to the other thread
        pass
    return future.result()
