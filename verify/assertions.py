"""The failure that every assertion shares."""

from verify.kernel.verdicts import Verdict
from verify.results import Result


def expect(result: Result, *verdicts: Verdict) -> Result:
    """Fail the calling test unless the result has one of the verdicts."""
    __tracebackhide__ = True
    if result.verdict not in verdicts:
        raise AssertionError(f"expected {' or '.join(verdicts)}, but got {result!r}")
    return result
