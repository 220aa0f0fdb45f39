"""Collects each claim in a test module as a test. Loading this plugin imports no solver."""

from pathlib import Path
from typing import Any

import pytest

from verify.claims.declare import DECLARED, Claim, declared_in
from verify.kernel.errors import InputError


class ClaimItem(pytest.Item):
    def __init__(self, *, claim: Claim, **arguments: Any) -> None:
        super().__init__(**arguments)
        self.claim = claim

    def runtest(self) -> None:
        result = self.claim()
        if result.verdict is not self.claim.expected:
            pytest.fail(f"expected {self.claim.expected}, but got {result!r}", pytrace=False)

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
