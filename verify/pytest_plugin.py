"""Collects each claim in a test module as a test. Loading this plugin imports no solver."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import pytest

from verify.claims.declare import DECLARED, Claim, declared_in
from verify.kernel.errors import InputError


class ClaimItem(pytest.Item):
    def __init__(self, *, claim: Claim, **arguments: Any) -> None:
        super().__init__(**arguments)
        self.claim = claim
        for marked in (claim.check, claim):  # below `@claim`, and above it
            for mark in getattr(marked, "pytestmark", ()):
                self.add_marker(getattr(pytest.mark, mark.name).with_args(*mark.args, **mark.kwargs))

    @property
    def obj(self) -> Callable[[], object]:
        """pytest evaluates a condition that is given as text in the globals of this."""
        return self.claim.check

    def runtest(self) -> None:
        from verify.assertions import failure

        result = self.claim()
        if result.verdict is not self.claim.expected:
            pytest.fail(failure(result, self.claim.expected), pytrace=False)

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, self.claim.check.__code__.co_firstlineno - 1, self.claim.id


@pytest.hookimpl(tryfirst=True)
def pytest_pycollect_makeitem(
    collector: pytest.Module | pytest.Class, name: str, obj: object
) -> list[ClaimItem] | None:
    if name == DECLARED:
        try:
            declared_in(collector.module)
        except InputError as error:
            raise collector.CollectError(str(error)) from None
    if not isinstance(obj, Claim):
        return None
    return [ClaimItem.from_parent(collector, name=obj.id, claim=obj)]
