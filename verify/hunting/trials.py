"""One call of the solver, and the verdict on it."""

import random
import traceback
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace

import numpy as np

from verify.alarms import Overtime, time_limit
from verify.hunting.report import brief, reasons
from verify.hunting.subject import Failure, Problem, Subject
from verify.kernel.errors import InputError, LimitError
from verify.kernel.verdicts import Verdict

Solver = Callable[..., object]
TIMEOUT = "timeout"
# Where there is no solution, a solver may raise to say so. These say that it tripped instead.
_SLIPS = (AttributeError, LookupError, NameError, RecursionError, TypeError, ZeroDivisionError)


@contextmanager
def _seeded() -> Iterator[None]:
    """A solver that uses the global generators then fails alike in the hunt and in the pasted test."""
    python_state, numpy_state = random.getstate(), np.random.get_state()
    random.seed(0)
    np.random.seed(0)
    try:
        yield
    finally:
        random.setstate(python_state)
        np.random.set_state(numpy_state)


def trial(subject: Subject, solver: Solver, problem: Problem, seconds: float) -> Failure | str | None:
    """None if the solver is right, and text if there is a reason why that cannot be told."""
    arguments = subject.arguments(problem)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        answer, error = _call(solver, arguments, seconds)
    if isinstance(error, NotImplementedError):
        return f"The solver declined it: {error!r}"
    if isinstance(error, Overtime):
        advice = "If it is only slow, raise seconds= or lower max_size=."
        return Failure(TIMEOUT, f"It gave no answer in {seconds:g} s of CPU time.", (advice,))
    outcome = _changes(subject, problem, arguments) or (
        _crash(subject, problem, error) if error else _verdict(subject, problem, answer)
    )
    if not isinstance(outcome, Failure):
        return outcome
    said = list(dict.fromkeys(f"It warned: {warning.message}" for warning in caught))
    return replace(outcome, details=(*outcome.details, *said[:3]))


def _call(solver: Solver, arguments: Sequence[object], seconds: float) -> tuple[object, BaseException | None]:
    try:
        with _seeded(), time_limit(seconds, lambda: "the solver"):
            return solver(*arguments), None
    except (Exception, SystemExit, Overtime) as error:
        return None, error


def _changes(subject: Subject, problem: Problem, arguments: Sequence[object]) -> Failure | None:
    for name, before, after in zip(problem, subject.arguments(problem), arguments, strict=True):
        with suppress(ValueError):  # a list that was made ragged
            if np.array_equal(np.asarray(before), np.asarray(after)):
                continue
        return Failure("mutation", f"It changed its input {name}.", (f"{name} afterward: {brief(after)}",))
    return None


def _crash(subject: Subject, problem: Problem, error: BaseException) -> Failure | None:
    frames = traceback.extract_tb(error.__traceback__)[1:]
    if not isinstance(error, _SLIPS) and not subject.is_solvable(problem):
        return None
    lines = "".join(traceback.format_list(frames[-3:])).splitlines()
    where = lines or [f"It is called as solver({', '.join(problem)})."]
    name = type(error).__name__
    return Failure(name, f"It raised {name}: {error}", tuple(where))


def _verdict(subject: Subject, problem: Problem, answer: object) -> Failure | str | None:
    try:
        if answer is None and subject.is_solvable(problem):
            return Failure("none", "It returned None, but the problem has a solution.")
        result = subject.judge(problem, answer)
    except LimitError as error:
        return str(error)
    except InputError as error:
        kind, fault = ("nan", "contains NaN") if _has_nan(answer) else ("malformed", "is malformed")
        result = Failure(kind, f"Its answer {fault}: {error}.")
    if result is None:
        return None
    if not isinstance(result, Failure):
        if result.verdict is Verdict.CERTIFIED:
            return None
        first, *rest = reasons(result)
        if result.verdict is not Verdict.REFUTED:
            return " ".join([first, *rest])
        result = Failure("wrong", first, tuple(rest))
    return replace(result, details=(*result.details, f"It returned: {brief(answer)}"))


def _has_nan(answer: object) -> bool:
    with suppress(TypeError, ValueError):
        return bool(np.isnan(np.asarray(answer, dtype=float)).any())
    return False
