"""The state of a proof script: what a step may use, how search closes it, and what is kept of it."""

import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from numbers import Real
from typing import Any

from verify.kernel.errors import InputError, LimitError, Rejected
from verify.kernel.symbolic.notation import show
from verify.kernel.symbolic.terms import Substitution, Term
from verify.results import Result
from verify.symbolic.blocks import Block, Exports
from verify.symbolic.conclude import Question
from verify.symbolic.inputs import Expression, Given, Reader
from verify.symbolic.lemmas import Source, Theorem, is_id, theorem
from verify.symbolic.prover import ALL_LEVELS
from verify.symbolic.refuting import Task
from verify.symbolic.search.schedule import GLANCE
from verify.symbolic.steps import Chain, Step, Using, listed
from verify.symbolic.unfolding import is_higher

SECONDS, MAX_SECONDS = 10.0, 3600.0
_OURS = (
    __name__,
    Step.__module__,
    "verify.symbolic.script",
)  # a failure is placed in the first caller that is not


def within_limit(seconds: float) -> float:
    if not isinstance(seconds, Real) or not 0 < seconds <= MAX_SECONDS:
        raise LimitError(f"seconds must be a number above 0, and within the limit of {MAX_SECONDS:g}")
    return seconds


class Unproved(Exception):
    """Holds the formula that search did not reach."""


class Workings:
    """All of a `Proof` but its rules."""

    def __init__(
        self,
        statement: Expression,
        given: Given = (),
        *,
        let: Mapping[str, Expression] | None = None,
        lemmas: Iterable[Source] = (),
        seconds: float = SECONDS,
    ) -> None:
        within_limit(seconds)
        reader = Reader()
        parsed, names = reader.statement(statement, given, let)
        self._begin(reader, Question(parsed, names, seconds, reader.vacuous_if), lemmas)

    def _begin(self, reader: Reader, question: Question, lemmas: Iterable[Source] = ()) -> None:
        self._reader, self._question = reader, question
        self._prover, self._derivation = self._question.prover, self._question.derivation
        self._exported = Exports(self._prover)
        self._available = [Step(self, n) for n in range(len(question.names))]
        self._block = Block()
        self._failure: list[str] = []
        self._lemmas = list(filter(None, map(self._lemma, listed(lemmas))))

    def _have(self, formula: Term, using: Using, unfold: Sequence[str] | None = None) -> Step:
        claim = self._checked(self._block.wrapped(formula))
        return self._step(lambda facts: self._need(claim, facts, unfold), using)

    def _lemma(self, source: Source) -> Theorem | None:
        if isinstance(found := theorem(source), Result):
            self._fail(f"the lemma is {found.verdict}, and not a single proved statement: {found.statement}")
            return None
        return found

    def _value(self, source: Any) -> Term:
        return self._reader.value(source, self._block.scope)

    def _formula(self, source: Any) -> Term:
        return self._reader.formula(source, self._block.scope)

    def _checked(self, formula: Term) -> Term:
        """Refuses a formula that uses a name in another way than the proof does."""
        self._derivation.signature.add(formula)
        self._derivation.signature.require_general()
        return formula

    def _positions(self, using: Using, implicit: bool = True) -> list[int]:
        """The assumptions of the open blocks are `implicit`: a step need not list them."""
        positions = []
        steps = [self._listed(x) for x in listed(using) if not self._is_lemma(x)]
        is_free = using is None or (bool(listed(using)) and not steps)
        for step in self._available if is_free else steps:
            with suppress(*[InputError] * is_free):
                positions += (
                    []
                    if step.position is None
                    else [self._exported(step.position, step.frames, self._block.frames)]
                )
        return list(
            dict.fromkeys([*self._block.local(positions, self._prover), *self._block.assumptions * implicit])
        )

    def _is_lemma(self, item: object) -> bool:
        if isinstance(item, str):
            return item not in self._question.names and is_id(item)
        return isinstance(item, Result) or callable(item)

    def _listed(self, item: object) -> Step:
        step = item.step if isinstance(item, Chain) else item
        if isinstance(step, Step) and step.proof is self:
            return step
        if not isinstance(step, str):
            raise InputError("using takes hypotheses by name, steps of this proof, and lemmas")
        if step not in (names := self._question.names):
            known = ", ".join(names) or "none"
            raise InputError(f"{step!r} is no lemma, no step of this proof, nor a hypothesis; it has {known}")
        return Step(self, names.index(step))

    def _facts(self, using: Using) -> list[int]:
        """What the next step may use. The lemmas among it go to search."""
        lemmas = [self._lemma(x) for x in listed(using) if self._is_lemma(x)]
        self._prover.named = tuple(filter(None, [*lemmas, *self._lemmas]))
        self._prover.is_free = using is None
        return self._positions(using)

    def _need(
        self,
        claim: Term,
        using: Sequence[int],
        unfold: Sequence[str] | None = None,
        tactic: Callable[..., int | None] | None = None,
    ) -> int:
        deadline = self._question.deadline_for(claim, using)
        attempts = [(level, using) for level in ALL_LEVELS]
        # Every step of a block gets its assumption. One over reals is slow to search, and seldom needed.
        slow = [n for n in self._block.assumptions if is_higher(self._derivation.known[n])]
        if slow and not is_higher(claim) and self._prover.restated(claim, slow) is None:
            fewer = [n for n in using if n not in slow]
            attempts = [(GLANCE, fewer), (0, fewer), *attempts]
        for level, facts in attempts:
            task = Task(level, deadline, unfold=unfold)
            if (position := (tactic or self._prover.prove)(claim, facts, task)) is not None:
                return position
        raise Unproved(claim)

    def _step(self, make: Callable[[list[int]], int | None], using: Using) -> Step:
        facts = self._facts(using)
        if self._failure:
            return Step(self, None)
        try:
            position = make(facts)
        except Unproved as gap:
            details = [*getattr(gap, "__notes__", ()), *self._question.diagnose(*gap.args)]
            return self._fail(f"this step is not proved: {show(gap.args[0])}", *details)
        except Rejected as reason:
            return self._fail(f"this step does not apply: {reason}")
        return Step(self, None) if position is None else self._kept(position)

    def _closed_step(
        self, make: Callable[[Substitution, list[int]], int], using: Using, more: Sequence[Any] = ()
    ) -> Step:
        """A step by a rule that needs closed terms, for all of the block's indices and any `more`."""

        def for_more(at: Substitution, facts: list[int]) -> int | None:
            return self._prover.consequences.throughout(
                more, lambda inner: make(Substitution(indices={**at.indices, **inner.indices}), facts)
            )

        return self._step(
            lambda facts: self._block.at_arbitrary_indices(self._prover, facts, for_more), using
        )

    def _kept(self, position: int) -> Step:
        step = Step(self, position, self._block.frames)
        self._available += [] if step in self._available else [step]
        self._derivation.outline.append(position)
        return step

    def _fail(self, reason: str, *details: str) -> Step:
        frame = sys._getframe()
        while frame.f_back and frame.f_globals["__name__"] in _OURS:
            frame = frame.f_back
        self._failure = self._failure or [f"{frame.f_code.co_filename}:{frame.f_lineno}: {reason}", *details]
        return Step(self, None)
