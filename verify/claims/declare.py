"""A claim: a function that returns a result, with an id and the verdict that it expects."""

import inspect
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from verify.kernel.errors import InputError
from verify.kernel.verdicts import Verdict

if TYPE_CHECKING:
    from verify.results import Result


@dataclass(frozen=True, eq=False)
class Claim:
    """Call it for its result, which is computed once, so that other claims can use it as a lemma."""

    id: str
    expected: Verdict
    check: Callable[[], "Result"]
    corrected_by: str | None = None

    @property
    def lesson(self) -> str:
        """The function's docstring."""
        return inspect.getdoc(self.check) or ""

    @property
    def place(self) -> str:
        return f"{self.check.__code__.co_filename}:{self.check.__code__.co_firstlineno}"

    @cached_property
    def _result(self) -> "Result":
        from verify.results import Result

        result = self.check()
        if not isinstance(result, Result):
            raise InputError(f"{self.place}: a claim must return a result, not {type(result).__name__}")
        return result

    def __call__(self) -> "Result":
        return self._result


def claim(
    id: str, *, expect: str = "proved", corrected_by: str | None = None
) -> Callable[[Callable[[], "Result"]], Claim]:
    """Declare a claim. A wrong statement expects "refuted", and names the claim that it is `corrected_by`."""
    if not isinstance(id, str) or not re.fullmatch(r"\w[\w.-]{0,119}", id):
        raise InputError('a claim needs an id of letters, digits, "." and "-", as in @claim("topic.name")')
    if expect not in list(Verdict):
        raise InputError(f"{id}: expect must be one of {', '.join(Verdict)}, not {expect!r}")
    return lambda check: Claim(id, Verdict(expect), check, corrected_by)
