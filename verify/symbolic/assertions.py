"""Assertions on statements, for pytest."""

from typing import Any

from verify.assertions import expect
from verify.kernel.verdicts import Verdict
from verify.results import Result
from verify.symbolic.script import prove


def assert_proved(statement: Any, given: Any = (), **options: Any) -> Result:
    """Pass only on a kernel-checked proof. Takes the arguments of `verify.prove`, or a result."""
    __tracebackhide__ = True
    return expect(_judged(statement, given, options), Verdict.PROVED)


def assert_refuted(statement: Any, given: Any = (), **options: Any) -> Result:
    """Pass only on an exact counterexample. Takes the arguments of `verify.prove`, or a result."""
    __tracebackhide__ = True
    return expect(_judged(statement, given, options), Verdict.REFUTED)


def _judged(statement: Any, given: Any, options: dict[str, Any]) -> Result:
    return statement if isinstance(statement, Result) else prove(statement, given, **options)
