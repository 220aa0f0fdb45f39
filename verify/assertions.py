"""The failure that every assertion shares, and the assertions on statements."""

from typing import Any

from verify.kernel.verdicts import Verdict
from verify.results import Result


def expect(result: Result, *verdicts: Verdict) -> Result:
    """Fail the calling test unless the result has one of the verdicts."""
    __tracebackhide__ = True
    if result.verdict not in verdicts:
        raise AssertionError(f"expected {' or '.join(verdicts)}, but got {result!r}")
    return result


def assert_proved(statement: Any, given: Any = (), **options: Any) -> Result:
    """Pass only on a kernel-checked proof. Takes the arguments of `verify.prove`, or a result."""
    __tracebackhide__ = True
    return expect(_judged(statement, given, options), Verdict.PROVED)


def assert_refuted(statement: Any, given: Any = (), **options: Any) -> Result:
    """Pass only on an exact counterexample. Takes the arguments of `verify.prove`, or a result."""
    __tracebackhide__ = True
    return expect(_judged(statement, given, options), Verdict.REFUTED)


def _judged(statement: Any, given: Any, options: dict[str, Any]) -> Result:
    if isinstance(statement, Result):
        return statement
    from verify.symbolic import prove

    return prove(statement, given, **options)
