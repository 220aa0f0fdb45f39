"""The library's lemmas. Each is stated at once, and its stored proof is checked when it is first used."""

import inspect
from collections.abc import Callable
from contextvars import ContextVar
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cached_property
from importlib import import_module
from itertools import takewhile
from typing import Any, Protocol

from verify import theorems
from verify.claims.declare import proved_earlier
from verify.kernel.errors import InputError
from verify.kernel.symbolic.statements import Statement
from verify.plaintext import LazyLines
from verify.results import Result
from verify.symbolic.inputs import Given, Reader
from verify.symbolic.printing.text import explain
from verify.symbolic.search.context import Deadline
from verify.symbolic.unfolding import is_higher

Source = Result | Callable[[], Result] | str

_SECONDS = 60  # for a step. No user waits for it, since the proof is stored.
_SHELF: dict[str, "Lemma"] = {}
_PROVING: ContextVar["Lemma | None"] = ContextVar("proving", default=None)


@dataclass(frozen=True, eq=False)
class Lemma:
    """`steps` gets a `Proof` of the statement, and returns what `qed` is to use.

    A `minor` lemma is a step of other proofs, which is neither listed nor tried by shape.
    """

    id: str
    goal: str
    given: Given
    let: dict[str, str]
    steps: Callable[[Any], Any]
    minor: bool = False

    @property
    def lesson(self) -> str:
        return inspect.getdoc(self.steps) or ""

    @cached_property
    def statement(self) -> Statement:
        return Reader().statement(self.goal, self.given, self.let)[0]

    @cached_property
    def _result(self) -> Result:
        with Deadline.paused():  # A verdict must not depend on which lemmas are checked already.
            certificate = theorems.load(self.id, self.statement)
            return (
                Result(certificate, (), LazyLines(explain, certificate)) if certificate else self.from_steps()
            )

    def from_steps(self) -> Result:
        """Search for its proof anew."""
        from verify.symbolic import Proof

        token = _PROVING.set(self)
        try:
            proof = Proof(self.goal, self.given, let=self.let, seconds=_SECONDS)
            return proof.qed(using=self.steps(proof))
        finally:
            _PROVING.reset(token)

    def __call__(self) -> Result:
        return self._result


def lemma(
    id: str, goal: str, given: Given = (), let: dict[str, str] | None = None, *, minor: bool = False
) -> Callable[[Callable[[Any], Any]], Lemma]:
    """Add a lemma to the library. Its proof may use only the lemmas before it."""

    def shelve(steps: Callable[[Any], Any]) -> Lemma:
        known = _SHELF.setdefault(id, Lemma(id, goal, given, let or {}, steps, minor))
        # The same lemma comes again where its module is imported anew, as after Ctrl-C.
        if (known.goal, known.given) != (goal, given):
            raise InputError(f"the library has another lemma with the id {id}")
        return known

    return shelve


def fact(id: str, goal: str, given: Given, lesson: str, *, minor: bool = False) -> Lemma:
    """Add a lemma that search proves with no steps."""

    def no_steps(proof: object) -> None:
        return None

    no_steps.__doc__ = lesson
    return lemma(id, goal, given, minor=minor)(no_steps)


def is_in_library() -> bool:
    """Whether the proof at hand is that of a lemma, whose statement the project's tests have checked."""
    return _PROVING.get() is not None


def library() -> dict[str, Lemma]:
    """The lemmas by id. Within the proof of one, those before it."""
    import_module("verify.symbolic.library")
    return {each.id: each for each in takewhile(lambda each: each is not _PROVING.get(), _SHELF.values())}


def shelved_ids() -> set[str]:
    return set(_SHELF)


def searched() -> list[Lemma]:
    """Those that search may match with a goal."""
    skipped = import_module("verify.symbolic.library").UNSEARCHED
    return [x for x in library().values() if x.id not in skipped]


def citable() -> list[Lemma]:
    """Those that search tries by the sums in their conclusions. The others have rules of their own."""
    return [x for x in library().values() if not x.minor and not is_higher(x.statement.goal)]


class Theorem(Protocol):
    """A lemma of the library, or of the user's own."""

    @property
    def id(self) -> str | None: ...

    @property
    def statement(self) -> Statement: ...

    def __call__(self) -> Result: ...

    def __hash__(self) -> int: ...


@dataclass(frozen=True, eq=False)
class Proved:
    id: str | None
    statement: Statement
    result: Result

    def __call__(self) -> Result:
        return self.result


def is_id(text: str) -> bool:
    return text in library()


def theorem(source: Source) -> Theorem | Result:
    """An id, a claim or a result as a lemma. If it is not one proved statement, its result."""
    if isinstance(source, str) and source not in library():
        near = get_close_matches(source, [x.id for x in library().values() if not x.minor])
        advice = f"Did you mean {' or '.join(near)}?" if near else "`verify lemmas` lists those."
        raise InputError(f"{source!r} is no hypothesis, and no lemma of the library. {advice}")
    if isinstance(source, str | Lemma):
        return library()[source] if isinstance(source, str) else source
    result = source() if callable(source) else source
    if not isinstance(result, Result):
        raise InputError(
            "a lemma is a claim, an id from the library, or the result of verify.prove or of qed()"
        )
    if result.certificate is None or result.certificate.kind != "symbolic.theorem":
        return result
    return Proved(
        getattr(source, "id", None) if callable(source) else None,
        Statement.read(result.certificate.problem),
        result,
    )


def earlier_claims() -> list[Theorem]:
    """The user's own lemmas. Those of the library must not depend on who first asks for them."""
    if _PROVING.get() is not None:
        return []
    with Deadline.paused():
        return [found for found in map(theorem, proved_earlier()) if not isinstance(found, Result)]
