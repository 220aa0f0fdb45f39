"""Proofs: automatic, or as a script of steps that the same search closes."""

import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from verify.claims import Claim
from verify.kernel.errors import InputError, LimitError
from verify.kernel.symbolic.statements import Statement, show
from verify.kernel.symbolic.terms import NAT, Binder, Signature, Term, quantified
from verify.kernel.symbolic.theorems import lemma_instance
from verify.results import Result
from verify.symbolic.conclude import Question
from verify.symbolic.derivation import ALL_LEVELS, step_count_first
from verify.symbolic.inputs import Given, Reader
from verify.symbolic.parse import parse_binders, parse_head
from verify.symbolic.readings import second_opinion
from verify.symbolic.search.context import Deadline

SECONDS, MAX_SECONDS = 10.0, 3600.0


def prove(
    statement: Any, given: Given = (), *, let: Mapping[str, Any] | None = None, seconds: float = SECONDS
) -> Result:
    """Prove a statement for every size, or refute it with a small exact witness.

    The statement and each hypothesis is text or a sympy relation. `given` is a list, or a dict of names.
    `let` maps abbreviations such as "T[s]" to what they stand for. `seconds` limits the processor time.
    """
    return Proof(statement, given, let=let, seconds=seconds).qed()


@dataclass(frozen=True)
class Step:
    """A formula that a proof has established. Pass it in `using`."""

    proof: "Proof"
    position: int | None


Using = Iterable["str | Step | Chain"] | str | Step | None


class Proof:
    """A proof in steps. Takes the arguments of `prove`; `seconds` is then the limit for each step.

    A step may use everything before it, unless `using` lists hypotheses by name and earlier steps.
    """

    def __init__(
        self,
        statement: Any,
        given: Given = (),
        *,
        let: Mapping[str, Any] | None = None,
        seconds: float = SECONDS,
    ) -> None:
        if not 0 < seconds <= MAX_SECONDS:
            raise LimitError(f"seconds must be above 0, and within the limit of {MAX_SECONDS:g}")
        self._reader = Reader()
        parsed, names = self._reader.statement(statement, given, let)
        self._question = Question(parsed, names, seconds, self._reader.vacuous_if)
        self._derivation = self._question.derivation
        self._available = list(range(len(self._derivation.known)))
        self._indices: list[Binder] = []
        self._conditions: list[Term] = []
        self._failure: list[str] = []

    def let(self, name: str, term: Any) -> None:
        """Abbreviate a term for the steps that follow, as in `let("gap[i, j]", "C[i, j] - f[i] - g[j]")`."""
        if parse_head(name)[0] in Signature.of([*self._derivation.known, self._question.statement.goal]).axes:
            raise InputError(f"{parse_head(name)[0]} is already in use")
        self._reader.abbreviate(name, term, self._indices)

    @contextmanager
    def fix(self, indices: str) -> Iterator[None]:
        """Within the block, speak of arbitrary indices such as "s in S, a in A". Steps hold for all."""
        before, self._indices = self._indices, [*self._indices, *parse_binders(indices)]
        try:
            if len(dict(self._indices)) < len(self._indices):
                raise InputError(f"an index in {indices!r} is already fixed")
            yield
        finally:
            self._indices = before

    @contextmanager
    def suppose(self, condition: Any) -> Iterator[None]:
        """Within the block, assume a condition. Steps there become implications, for a proof by cases."""
        self._conditions.append(self._reader.formula(condition, self._indices))
        try:
            yield
        finally:
            self._conditions.pop()

    def have(self, claim: Any, using: Using = None) -> Step:
        """Establish a formula."""
        return self._close(self._formula(claim), self._positions(using))

    def chain(self, start: Any) -> "Chain":
        """Begin a chain of equalities and inequalities, as in `chain(a).eq(b).le(c, using="rows")`."""
        term = self._term(start)
        return Chain(self, term, term, "==", None)

    def induct(self, claim: Any, using: Using = None) -> Step:
        """Establish `all(... for k in Nat)` by induction on its first step count."""
        moved, positions = step_count_first(self._formula(claim)), self._positions(using)
        if moved is None:
            raise InputError(f"induction proves a claim of the form all(... for k in {NAT})")
        return self._run(moved, positions, self._derivation.induction)

    def apply(
        self,
        lemma: Result | Callable[[], Result],
        where: Mapping[str, Any] | None = None,
        using: Using = None,
    ) -> Step:
        """Use a proved statement, or a claim. Search shows its hypotheses, and the step is its conclusion.

        `where` replaces the lemma's names, as in `{"I": "S", "c": "2*e", "x[i]": "u[i] - v[i]"}`.
        """
        result = lemma() if callable(lemma) else lemma
        if not isinstance(result, Result):
            raise InputError("a lemma is a claim, or the result of verify.prove or of qed()")
        certificate = result.certificate
        if certificate is None or certificate.kind != "symbolic.theorem":
            return self._fail(
                f"the lemma is {result.verdict}, and not a single proved statement: {result.statement}"
            )
        details = self._replacements(Statement.read(certificate.problem), where or {})
        details |= {
            "problem": certificate.problem,
            "evidence": certificate.evidence,
            "over": list(self._indices),
        }
        details |= {"when": self._condition(), "name": lemma.id if isinstance(lemma, Claim) else None}
        *hypotheses, conclusion = lemma_instance(details)
        Signature.of([*self._derivation.known, conclusion])
        positions = self._positions(using)
        shown = [self._close(hypothesis, positions, keep=False).position for hypothesis in hypotheses]
        if self._failure:
            return Step(self, None)
        return self._kept(
            self._derivation.record(conclusion, "lemma", [n for n in shown if n is not None], **details)
        )

    def cite(self, claim: Any, source: str) -> Step:
        """Take a formula on the word of a source. The result becomes `conditional`, and lists it."""
        return self._kept(self._derivation.record(self._formula(claim), "citation", [], source=source))

    def qed(self, using: Using = None) -> Result:
        """Close the goal, show that the statement is defined, and have the kernel check every step."""
        if self._indices or self._conditions:
            raise InputError("qed() belongs outside every fix() and suppose() block")
        sources = list(self._reader.sources)
        result = self._question.conclude(self._positions(using), self._available, sources, self._failure)
        return second_opinion(self._question, self._reader, result)

    def _replacements(self, lemma: Statement, where: Mapping[str, Any]) -> dict[str, Any]:
        signature, sets, variables = lemma.signature(), {}, {}
        for head, value in where.items():
            name, indices = parse_head(head)
            if name in signature.sets:
                sets[name] = str(value)
            elif name in signature.axes:
                counts = [
                    (index, NAT)
                    for index, axis in zip(indices, signature.axes[name], strict=False)
                    if axis == NAT
                ]
                variables[name] = (indices, self._reader.term(value, [*self._indices, *counts]))
            else:
                raise InputError(
                    f"the lemma has no {name}; it has {', '.join([*signature.sets, *signature.axes])}"
                )
        return {"sets": sets, "variables": variables}

    def _term(self, source: Any) -> Term:
        return self._reader.term(source, self._indices)

    def _condition(self) -> Term | None:
        return ("and", *self._conditions) if len(self._conditions) > 1 else next(iter(self._conditions), None)

    def _formula(self, source: Any) -> Term:
        return self._in_context(self._reader.formula(source, self._indices))

    def _in_context(self, formula: Term) -> Term:
        condition = self._condition()
        formula = quantified(self._indices, formula if condition is None else ("implies", condition, formula))
        Signature.of([*self._derivation.known, self._question.statement.goal, formula])
        return formula

    def _positions(self, using: Using) -> list[int]:
        if using is None:
            return list(self._available)
        positions = []
        for item in using if isinstance(using, Iterable) and not isinstance(using, str) else [using]:
            step = item.step if isinstance(item, Chain) else item
            if isinstance(step, Step) and step.proof is self:
                positions += [] if step.position is None else [step.position]
            elif not isinstance(step, str):
                raise InputError(
                    "using takes hypotheses by name and steps of this proof; apply() takes lemmas"
                )
            elif step in self._question.names:
                positions.append(self._question.names.index(step))
            else:
                names = ", ".join(self._question.names) or "none"
                raise InputError(f"{step!r} is no step of this proof, nor a hypothesis; it has {names}")
        return list(dict.fromkeys(positions))

    def _close(self, claim: Term, using: Sequence[int], keep: bool = True) -> Step:
        return self._run(claim, using, self._derivation.search, keep)

    def _run(
        self, claim: Term, using: Sequence[int], search: Callable[..., int | None], keep: bool = True
    ) -> Step:
        if self._failure:
            return Step(self, None)
        position = search(claim, using, ALL_LEVELS, Deadline.after(self._question.seconds))
        if position is None:
            return self._fail(
                f"this step is not proved: {show(claim)}", *self._question.diagnose(claim, using)
            )
        return self._kept(position) if keep else Step(self, position)

    def _kept(self, position: int) -> Step:
        if position not in self._available:
            self._available.append(position)
        return Step(self, position)

    def _fail(self, reason: str, *details: str) -> Step:
        frame = sys._getframe()
        while frame.f_back and frame.f_code.co_filename == __file__:
            frame = frame.f_back
        self._failure = self._failure or [f"{frame.f_code.co_filename}:{frame.f_lineno}: {reason}", *details]
        return Step(self, None)


@dataclass(frozen=True)
class Chain:
    """`first RELATION last`, built link by link. Pass it in `using` like a step."""

    proof: Proof
    first: Term
    last: Term
    relation: str
    step: Step | None

    def eq(self, term: Any, using: Using = None) -> "Chain":
        return self._link("==", term, using)

    def le(self, term: Any, using: Using = None) -> "Chain":
        return self._link("<=", term, using)

    def lt(self, term: Any, using: Using = None) -> "Chain":
        return self._link("<", term, using)

    def ge(self, term: Any, using: Using = None) -> "Chain":
        return self._link(">=", term, using)

    def gt(self, term: Any, using: Using = None) -> "Chain":
        return self._link(">", term, using)

    def _link(self, relation: str, source: Any, using: Using) -> "Chain":
        proof, term = self.proof, self.proof._term(source)
        directions = set(self.relation + relation) - {"="}
        if len(directions) > 1:
            raise InputError(f"a chain cannot go from {self.relation} to {relation}")
        overall = min(self.relation, relation, key=lambda r: (len(r), r == "=="))
        step = proof._close(proof._in_context((relation, self.last, term)), proof._positions(using))
        if self.step is not None:
            step = proof._close(
                proof._in_context((overall, self.first, term)), proof._positions([self.step, step])
            )
        return Chain(proof, self.first, term, overall, step)
