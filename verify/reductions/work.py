"""A map's work, in lines of Python run, which a busy machine does not change."""

import sys
from collections.abc import Callable
from types import FrameType
from typing import Any

# The work of a compiled solver takes no lines, so a call into one is past any allowance.
_SOLVERS = ("pysat.solvers", "z3.", "ortools.", "pulp.", "scipy.optimize._milp", "verify.reductions.cadical")


class Overgrown(BaseException):
    """A map overran its "work" or "output", or called a "solver". `except Exception` lets this through."""


def counted(limit: int, function: Callable[..., Any], *arguments: Any) -> tuple[Any, int]:
    """The function's value and the steps that it took. It is stopped after `limit` of them."""
    steps, calls_solver = 0, False

    def trace(frame: FrameType, event: str, value: Any) -> Any:
        nonlocal steps, calls_solver
        steps += 1
        if event == "call" and str(frame.f_globals.get("__name__")).startswith(_SOLVERS):
            calls_solver = True
        if steps > limit:
            raise Overgrown("work")
        return trace

    earlier = sys.gettrace()
    sys.settrace(trace)
    try:
        value = function(*arguments)
    finally:
        sys.settrace(earlier)
    # A bare `except` in the map may have caught the first alarm.
    if calls_solver or steps > limit:
        raise Overgrown("solver" if calls_solver else "work")
    return value, steps
