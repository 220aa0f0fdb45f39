"""The run that the three assertions share."""

import warnings
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields, replace
from typing import TypedDict

from numpy.typing import ArrayLike

from verify.allowances import Tolerance
from verify.hunting.report import report
from verify.hunting.shrinking import Shrinker, size
from verify.hunting.strategies import MAX_SIZE, sample, strategy
from verify.hunting.subject import Domain, Failure, Problem, Subject
from verify.hunting.trials import TIMEOUT, Solver, trial
from verify.kernel.errors import InputError
from verify.kernel.numbers import integer
from verify.results import SampleResult, sampled

SECONDS = 10.0
_LEAST_JUDGED = 0.1  # trivial problems alone must not carry a run


class Options(TypedDict, total=False):
    """docs/solvers.md describes these."""

    hard: bool
    include: Iterable[str]
    without: Iterable[str]
    max_size: int
    examples: int
    seed: int
    seconds: float
    problems: Iterable[Sequence[ArrayLike]]


@dataclass(frozen=True, eq=False, repr=False)
class HuntResult(SampleResult):
    """`count` answers were right, and `undecided` more could not be judged."""

    undecided: int | None = None


def hunt(
    subject: Subject,
    solver: Solver,
    *,
    hard: bool = False,
    include: Iterable[str] = (),
    without: Iterable[str] = (),
    max_size: int = MAX_SIZE,
    examples: int = 300,
    seed: int = 0,
    seconds: float = SECONDS,
    problems: Iterable[Sequence[ArrayLike]] | None = None,
) -> HuntResult:
    __tracebackhide__ = True
    _check_options(subject, solver, seconds)
    domain = Domain.of(subject, hard, include, without)
    if problems is None:
        drawn = sample(strategy(domain, max_size), integer(examples, "examples", 1), integer(seed, "seed"))
        posed = sorted(drawn, key=size)
    else:
        posed = [subject.read(problem) for problem in problems]
        for problem in posed:
            subject.pose(problem)
    doubts = []
    for problem in posed:
        outcome = trial(subject, solver, problem, seconds)
        if isinstance(outcome, Failure):
            if problems is None:
                problem, outcome = _shrunk(domain, solver, problem, outcome, seconds)
            options = _settings(subject) | ({} if seconds == SECONDS else {"seconds": seconds})
            raise AssertionError(report(subject, solver, problem, outcome, options))
        if outcome is not None:
            doubts.append(outcome)
    return _passed(len(posed), doubts, seed)


def _settings(subject: Subject) -> dict[str, object]:
    """The options that differ from their defaults."""
    return {
        f.name: getattr(subject, f.name) for f in fields(subject) if getattr(subject, f.name) != f.default
    }


def _check_options(subject: Subject, solver: Solver, seconds: float) -> None:
    """A bad tolerance would otherwise come up in a check, and be blamed on the answer."""
    if not callable(solver):
        raise InputError(f"the solver must be a function of ({', '.join(subject.names)})")
    if not (isinstance(seconds, int | float) and seconds > 0):
        raise InputError("seconds must be a positive number")
    for name, value in _settings(subject).items():
        if name.endswith("tol"):
            Tolerance.read(*((value, 0) if name == "rtol" else (0, value)))


def _shrunk(
    domain: Domain, solver: Solver, problem: Problem, failure: Failure, seconds: float
) -> tuple[Problem, Failure]:
    """The simplest problem that fails in the same way, and does so again on a fresh call."""

    def repeated(candidate: Problem, limit: float) -> Failure | None:
        outcome = trial(domain.subject, solver, candidate, limit)
        return outcome if isinstance(outcome, Failure) and outcome.kind == failure.kind else None

    limit = seconds / (100 if failure.kind == TIMEOUT else 4)
    best = Shrinker(domain, problem, lambda candidate: repeated(candidate, limit) is not None).run()
    for candidate in (best, problem):
        if again := repeated(candidate, seconds):
            return candidate, again
    doubt = "A second call did not fail so. The solver keeps state or is random, and the test below may pass."
    return problem, replace(failure, details=(*failure.details, doubt))


def _passed(total: int, doubts: Sequence[str], seed: int) -> HuntResult:
    __tracebackhide__ = True
    count = total - len(doubts)
    notes = (
        [f"{len(doubts)} of {total} answers could not be judged. The last: {doubts[-1]}"] if doubts else []
    )
    if count == 0 or count < _LEAST_JUDGED * total:
        raise AssertionError(
            " ".join(["Too little was judged to pass the solver.", *(notes or ["There were no problems."])])
        )
    if count < total / 2:
        warnings.warn(notes[0], stacklevel=4)
    statement = f"The solver's answers to {count} problem(s) are right"
    return HuntResult.read(sampled(statement, *notes, seed=seed, count=count, undecided=len(doubts)))
