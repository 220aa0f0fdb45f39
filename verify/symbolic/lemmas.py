"""The library's lemmas. Each is stated at once, and proved when it is first used."""

import inspect
from collections.abc import Callable
from contextvars import ContextVar
from dataclasses import dataclass
from functools import cached_property
from importlib import import_module
from itertools import takewhile
from typing import Any

from verify.kernel.symbolic.statements import Statement
from verify.results import Result
from verify.symbolic.inputs import Given, Reader
from verify.symbolic.search.context import Deadline

_SHELF: dict[str, "Lemma"] = {}
_PROVING: ContextVar["Lemma | None"] = ContextVar("proving", default=None)


@dataclass(frozen=True, eq=False)
class Lemma:
    """`steps` gets a `Proof` of the statement, and returns what `qed` is to use."""

    id: str
    goal: str
    given: Given
    let: dict[str, str]
    steps: Callable[[Any], Any]

    @property
    def lesson(self) -> str:
        return inspect.getdoc(self.steps) or ""

    @cached_property
    def statement(self) -> Statement:
        return Reader().statement(self.goal, self.given, self.let)[0]

    @cached_property
    def _result(self) -> Result:
        from verify.symbolic import Proof

        token = _PROVING.set(self)
        try:
            with Deadline.paused():  # A verdict must not depend on which lemmas are proved already.
                proof = Proof(self.goal, self.given, let=self.let)
                return proof.qed(using=self.steps(proof))
        finally:
            _PROVING.reset(token)

    def __call__(self) -> Result:
        return self._result


def lemma(
    id: str, goal: str, given: Given = (), let: dict[str, str] | None = None
) -> Callable[[Callable[[Any], Any]], Lemma]:
    """Add a lemma to the library. Its proof may use only the lemmas before it."""
    return lambda steps: _SHELF.setdefault(id, Lemma(id, goal, given, let or {}, steps))


def fact(id: str, goal: str, given: Given, lesson: str) -> Lemma:
    """Add a lemma that search proves with no steps."""

    def no_steps(proof: object) -> None:
        return None

    no_steps.__doc__ = lesson
    return lemma(id, goal, given)(no_steps)


def library() -> dict[str, Lemma]:
    """The lemmas by id. Within the proof of one, those before it."""
    import_module("verify.symbolic.library")
    return {each.id: each for each in takewhile(lambda each: each is not _PROVING.get(), _SHELF.values())}
