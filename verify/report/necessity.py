"""Which hypotheses a theorem cannot do without."""

from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache

from verify.kernel.errors import InputError
from verify.kernel.symbolic.statements import Statement
from verify.kernel.symbolic.terms import Term
from verify.kernel.verdicts import Verdict
from verify.report.assets import Assets
from verify.report.theorems import Theorem
from verify.results import Result, checked
from verify.symbolic.inputs import problem_of
from verify.symbolic.search.context import Deadline
from verify.symbolic.witnesses import Witnesses

SECONDS = 0.2  # of processor time, for each hypothesis


@dataclass(frozen=True)
class Attempt:
    """A hypothesis, with the kernel's refutation of the statement without it if a brief search finds one."""

    name: str
    formula: Term
    refutation: Theorem | None = None
    certificate: str | None = None


def without_each(assets: Assets, theorem: Theorem) -> list[Attempt]:
    given, attempts = theorem.statement.given, []
    for n, (name, formula) in enumerate(theorem.hypotheses):
        if formula in theorem.unused:
            continue
        result = _refutation(Statement(given[:n] + given[n + 1 :], theorem.statement.goal))
        if result is None or result.certificate is None:
            attempts.append(Attempt(name, formula))
        else:
            attempts.append(
                Attempt(name, formula, Theorem.of(result.certificate), assets.certificate(result))
            )
    return attempts


@lru_cache(maxsize=1024)
def _refutation(statement: Statement) -> Result | None:
    with suppress(InputError):  # What is left may be past a limit.
        point = Witnesses(statement).counterexample(Deadline.after(SECONDS), thorough=False)
        if point is not None:
            result = checked(
                "symbolic.point", problem_of(statement), {"point": point}, question=str(statement)
            )
            return result if result.verdict is Verdict.REFUTED else None
    return None
