"""Work counted in lines of Python run, which is the same on a busy machine as on an idle one."""

import sys
from collections.abc import Callable
from types import FrameType
from typing import Any


class Overgrown(BaseException):
    """A map's work or output is past its allowance. The map's own `except Exception` lets this through."""


def counted(limit: int, function: Callable[..., Any], *arguments: Any) -> tuple[Any, int]:
    """The function's value and the steps that it took. It is stopped after `limit` of them."""
    steps = 0

    def trace(frame: FrameType, event: str, value: Any) -> Any:
        nonlocal steps
        steps += 1
        if steps > limit:
            raise Overgrown("work")
        return trace

    earlier = sys.gettrace()
    sys.settrace(trace)
    try:
        value = function(*arguments)
    finally:
        sys.settrace(earlier)
    if steps > limit:
        raise Overgrown("work")
    return value, steps
