"""Proofs: automatic, or as a script of steps that the same search closes."""

import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from typing import Any

from verify.kernel.errors import InputError, LimitError, Rejected
from verify.kernel.symbolic.analysis import extreme_value_theorem, mean_value_theorem
from verify.kernel.symbolic.deduction import EXISTENTIAL, UNIVERSAL, lemma_instance
from verify.kernel.symbolic.notation import show
from verify.kernel.symbolic.notions import DEFINED, DESCRIBED, description, existence, meaning, name_of
from verify.kernel.symbolic.terms import BOOL, NAT, Substitution, Term, applied, quantified, whole
from verify.results import Result
from verify.symbolic import arguments
from verify.symbolic.applying import described_part
from verify.symbolic.blocks import Block, Exports
from verify.symbolic.conclude import Question
from verify.symbolic.derivation import instance_of
from verify.symbolic.inputs import Given, Reader, problem_of
from verify.symbolic.language import loops
from verify.symbolic.language.arrays import broadcast, is_formula
from verify.symbolic.language.text import parse_head
from verify.symbolic.lemmas import Source, Theorem, is_id, theorem
from verify.symbolic.patterns import replaced
from verify.symbolic.prover import ALL_LEVELS, Task, step_count_first
from verify.symbolic.readings import second_opinion
from verify.symbolic.search.schedule import GLANCE
from verify.symbolic.steps import Chain, Step, Using, listed
from verify.symbolic.unfolding import is_higher

SECONDS, MAX_SECONDS = 10.0, 3600.0


def within_limit(seconds: float) -> float:
    if not 0 < seconds <= MAX_SECONDS:
        raise LimitError(f"seconds must be above 0, and within the limit of {MAX_SECONDS:g}")
    return seconds


def prove(
    statement: Any,
    given: Given = (),
    *,
    let: Mapping[str, Any] | None = None,
    lemmas: Iterable[Source] = (),
    seconds: float = SECONDS,
) -> Result:
    """Prove a statement for every size, or refute it with a small exact witness.

    The statement and each hypothesis is text or a sympy relation. `given` is a list, or a dict of names.
    `let` maps heads such as "T(v)[s]" to what they stand for. Search tries the library's lemmas, and
    first any `lemmas` that you name. `seconds` limits the processor time.

    >>> prove("E(p, x) <= max(x)", given=["p in Simplex(I)", "x in Real(I)"]).verdict.value
    'proved'
    """
    return Proof(statement, given, let=let, lemmas=lemmas, seconds=seconds).qed()


class _Unproved(Exception):
    """Holds the formula that search did not reach."""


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
        lemmas: Iterable[Source] = (),
        seconds: float = SECONDS,
    ) -> None:
        within_limit(seconds)
        self._reader = Reader()
        parsed, names = self._reader.statement(statement, given, let)
        self._question = Question(parsed, names, seconds, self._reader.vacuous_if)
        self._prover, self._derivation = self._question.prover, self._question.derivation
        self._exported = Exports(self._prover)
        self._available = [Step(self, n) for n in range(len(names))]
        self._block = Block()
        self._failure: list[str] = []
        self._lemmas = list(filter(None, map(self._lemma, listed(lemmas))))

    def let(self, head: str, body: Any) -> None:
        """Add a definition for the steps that follow, as in `let("gap[i, j]", "C[i, j] - f[i] - g[j]")`."""
        if (name := parse_head(head).name) in self._derivation.signature.variables:
            raise InputError(f"{name} is already in use")
        self._reader.define(head, body, self._block.scope)

    @contextmanager
    def fix(self, names: str) -> Iterator[None]:
        """Within the block, speak of arbitrary values such as "s in S, v in Real(S)". Steps hold for all."""
        with self._within(self._reader.binders(names, self._block.scope)):
            yield

    @contextmanager
    def suppose(self, condition: Any) -> Iterator[Step]:
        """Within the block, assume a condition. Every step there may use it, and becomes an implication."""
        formula = self._reader.formula(condition, self._block.scope)
        with self._within([("where", formula)]):
            yield self._supposed(formula)

    def _supposed(self, formula: Term) -> Step:
        """The condition of the innermost block, as a step that `apply` takes."""
        block = self._block
        if not block.conditions or block.conditions[-1] != formula:
            return Step(self, block.assumptions[-1], block.frames)
        position = block.at_arbitrary_indices(
            self._prover, [], lambda at, own: self._prover.restated(at(formula), own)
        )
        return Step(self, position, block.frames)

    @contextmanager
    def _within(self, links: Sequence[Term]) -> Iterator[None]:
        before = self._block
        try:
            values: dict[str, Term] = {}
            for link in links:
                # A fixed variable may get another name, which the conditions on it must follow.
                renamed = ("where", Substitution(values)(link[1])) if link[0] == "where" else link
                self._block = self._block.inside(renamed, self._prover)
                values |= {link[1]: self._block.scope[link[1]][1]} if link[0] == "every" else {}
            yield
        finally:
            gone = {
                name for name, kind in self._block.scope.items() if kind[0] == "alias"
            } - before.scope.keys()
            self._reader.words.forget(gone)
            self._block = before

    def have(self, claim: Any, using: Using = None, *, unfold: Iterable[str] | str | None = None) -> Step:
        """Establish a formula. Search unfolds definitions as it sees fit, or just those in `unfold`."""
        names = None if unfold is None else [unfold] if isinstance(unfold, str) else list(unfold)
        return self._have(self._formula(claim), using, names)

    def _have(self, formula: Term, using: Using, unfold: Sequence[str] | None = None) -> Step:
        claim = self._checked(self._block.wrapped(formula))
        return self._step(lambda facts: self._need(claim, facts, unfold), using)

    def chain(self, start: Any) -> "Chain":
        """Begin a chain of equalities and inequalities, as in `chain(a).eq(b).le(c, using="rows")`."""
        term = self._value(start)
        return Chain(self, term, term, "==", None)

    def unfold(self, term: Any) -> Step:
        """What a defined term is, as in `unfold("T(v)")`. See also `describe`."""
        binders, [entry] = broadcast([self._reader.expression(term, self._block.scope)])
        if entry[0] not in DEFINED:
            raise InputError(f"{term} is no use of a definition")
        both = [entry, meaning(entry)]
        same = ("and", ("implies", *both), ("implies", *both[::-1])) if is_formula(entry) else ("==", *both)
        return self._have(quantified(binders, same), [], [name_of(entry)])

    def induct(self, claim: Any, using: Using = None) -> Step:
        """Establish `all(... for k in Nat)`, or `all(... for B in Subset(I))`, by induction."""
        formula = self._checked(self._block.wrapped(self._formula(claim)))
        moved = formula if formula[0] == "forall" and formula[2][-1] == BOOL else step_count_first(formula)
        if moved is None:
            raise InputError(f"induction proves all(... for k in {NAT}), or all(... for B in Subset(I))")
        return self._step(lambda facts: self._need(moved, facts, tactic=self._prover.induction), using)

    def apply(
        self,
        lemma: Source | Step,
        where: Mapping[str, Any] | None = None,
        using: Using = None,
    ) -> Step:
        """Use a lemma, or a step or hypothesis that holds for all values. Search shows its conditions.

        A lemma is a proved result, a claim, or an id from the library. `where` gives values to its names, as
        in `{"I": "S", "c": "2*e", "x": "u - v"}` or `{"x[i]": "u[i] - v[i]"}`. Others come from the goal.
        """
        if isinstance(lemma, Step | Chain) or lemma in self._question.names:
            return self._specialized(lemma, where or {}, using)
        if (found := self._lemma(lemma)) is None:
            return Step(self, None)
        block, formulas = self._block, [self._derivation.known[n] for n in self._positions(None)[::-1]]
        values = arguments.replacements(found, where or {}, self._reader, block.scope)
        formulas, names = [self._question.statement.goal, *formulas], self._derivation.signature
        is_open = where is None and isinstance(lemma, str)
        variables, sets, over = arguments.completed(found, *values, formulas, names, is_open)
        over = [*block.indices, *(x for x in over if x not in block.indices)]
        instance = instance_of(problem_of(found.statement), found.id, variables, sets, over, block.condition)
        *hypotheses, _ = map(self._checked, lemma_instance(instance))

        def use(facts: list[int]) -> int:
            try:
                shown = [self._need(x, facts) for x in hypotheses]
            except _Unproved as gap:
                gap.add_note(f"It is a hypothesis of {arguments.title(found)}.")
                raise
            return self._derivation.use_lemma(lambda: found().certificate, instance, shown)

        return self._step(use, using)

    def _lemma(self, source: Source) -> Theorem | None:
        if isinstance(found := theorem(source), Result):
            self._fail(f"the lemma is {found.verdict}, and not a single proved statement: {found.statement}")
            return None
        return found

    def _specialized(self, source: "Step | Chain | str", where: Mapping[str, Any], using: Using) -> Step:
        values = arguments.Values(where, self._reader, self._block.scope, dict(self._block.indices))

        def use(at: Substitution, facts: list[int]) -> int:
            position = self._positions([source], implicit=False)[0]
            while (further := self._next_instance(position, values, at, facts)) is not None:
                position = further
            return position

        return self._closed_step(use, using)

    def _next_instance(
        self, position: int, values: arguments.Values, at: Substitution, facts: list[int]
    ) -> int | None:
        """A fact without its first condition or quantifier, while any value is left to give."""
        derivation, formula = self._derivation, self._derivation.known[position]
        if formula[0] == "implies":
            return derivation.modus_ponens(position, self._need(formula[1], facts))
        if not values.left and not (formula[0] == "all" and formula[1] in values.fixed):
            return None
        if formula[0] in DEFINED:
            return derivation.record(meaning(formula), "restatement", [position], unfold=[name_of(formula)])
        if formula[0] == "and":
            return derivation.record(max(formula[1:], key=values.bearing_on), "restatement", [position])
        return derivation.specialize(position, at(values.take(formula, UNIVERSAL)))

    def obtain(self, names: str, claim: Any, using: Using = None) -> Step:
        """Show that something exists, and name it, as in `obtain("v in Real(S)", "T(v) == v")`."""
        block, links = self._block, self._reader.binders(names, self._block.scope)
        exists = loops.closed("any", links, self._reader.formula(claim, block.scope | loops.scope_of(links)))
        wrapped = self._checked(block.wrapped(exists))
        chosen = {link[1]: self._derivation.fresh(link[1]) for link in links if link[0] != "where"}
        for link in (link for link in links if link[0] != "where"):
            space = link[2] if link[0] == "every" else ("Map", link[2])
            block.scope[link[1]] = (
                "alias",
                whole(chosen[link[1]], space, [(i, 0) for i, _ in block.indices]),
            )
            self._reader.words.declare(chosen[link[1]], (space[0], *dict(block.indices).values(), *space[1:]))

        def name(facts: list[int]) -> int:
            position = self._need(wrapped, facts)
            for new in chosen.values():
                position = self._derivation.choose(position, new)
            return position

        return self._step(name, using)

    def witness(self, claim: Any, values: Mapping[str, Any], using: Using = None) -> Step:
        """Establish `any(... for x in ...)` by giving a value, as in `witness(claim, {"x": "a + 1"})`."""
        formula = self._formula(claim)
        self._checked(self._block.wrapped(formula))
        given = arguments.Values(values, self._reader, self._block.scope)
        return self._closed_step(lambda at, facts: self._witnessed(at(formula), given, at, facts), using)

    def _witnessed(self, claim: Term, values: arguments.Values, at: Substitution, facts: list[int]) -> int:
        if not values.left:
            return self._need(claim, facts)
        if claim[0] in DEFINED:
            inner = self._witnessed(meaning(claim), values, at, facts)
            return self._derivation.record(claim, "restatement", [inner], unfold=[name_of(claim)])
        if claim[0] == "and":
            parts = [
                *(self._need(part, facts) for part in claim[1:-1]),
                self._witnessed(claim[-1], values, at, facts),
            ]
            return self._derivation.record(claim, "restatement", parts)
        value = at(values.take(claim, EXISTENTIAL))
        inner = self._witnessed(applied(claim, [value]), values, at, facts)
        return self._derivation.record(claim, "witness", [inner], value=value)

    def describe(self, term: Any, using: Using = None) -> Step:
        """What is true of a limit, an inverse or an optimum. Search shows that it exists."""
        binders, entry, names = self._described(term)

        def use(at: Substitution, facts: list[int]) -> int:
            exists = self._need(existence(at(entry)), facts)
            return self._derivation.record(description(at(entry)), "description", [exists], term=at(entry))

        step = self._closed_step(use, using, binders)
        return self._folded(step, term, entry, names)

    def _described(self, source: Any) -> tuple[list[Any], Term, list[str]]:
        """The described term that the text is, under any definitions, whose names come last."""
        (binders, [entry]), names = broadcast([self._value(source)]), list[str]()
        while entry[0] == "call":
            names, entry = [*names, entry[1]], meaning(entry)
        if entry[0] not in DESCRIBED:
            raise InputError(f"{source} is no limit, inverse or optimum that may fail to exist")
        return ([], described_part(entry), names) if entry[0] == "inv" else (binders, entry, names)

    def _folded(self, step: Step, source: Any, entry: Term, names: list[str]) -> Step:
        """The step with a described term under the name that the user gave it."""
        binders, [call] = broadcast([self._value(source)])
        if step.position is None or not names or entry[0] == "inv":
            return step
        claim = self._block.wrapped(quantified(binders, replaced(description(entry), entry, call)))
        position = self._prover.restated(claim, [step.position])
        if position is None:
            return step
        self._derivation.outline.pop()
        return self._kept(position)

    def archimedes(self, number: Any) -> Step:
        """The Archimedean property: `any(n > number for n in Nat)`."""
        term = self._reader.term(number, self._block.scope)
        return self._closed_step(lambda at, facts: self._prover.archimedes(at(term)), [])

    def extreme_value(
        self, optimum: Any, member: Mapping[str, Any] | None = None, bound: Any = None, using: Using = None
    ) -> Step:
        """The extreme value theorem: a `min(...)` or `max(...)` over a closed and bounded set is attained.

        `member` is a point of the set, and `bound` bounds every entry in size, if search needs them.
        """
        binders, entry, _ = self._described(optimum)
        scope = self._block.scope

        def use(at: Substitution, facts: list[int]) -> int:
            nonempty, *others, attained = extreme_value_theorem(at(entry))
            shown = [
                self._witnessed(nonempty, arguments.Values(member or {}, self._reader, scope), at, facts)
            ]
            for premise in others:
                size = {premise[1]: bound} if bound is not None and premise[0] == "exists" else {}
                shown.append(self._witnessed(premise, arguments.Values(size, self._reader, scope), at, facts))
            return self._derivation.record(attained, "extreme_value_theorem", shown, term=at(entry))

        return self._closed_step(use, using, binders)

    def mean_value(self, term: Any, variable: str, low: Any, high: Any, using: Using = None) -> Step:
        """The mean value theorem: at some `c` between the ends, the term's derivative is its mean slope."""
        scope = self._block.scope
        function = ("lambda", variable, ("Real",), self._reader.term(term, scope | {variable: ("Real",)}))
        ends = [self._reader.term(end, scope) for end in (low, high)]

        def use(at: Substitution, facts: list[int]) -> int:
            *premises, conclusion = mean_value_theorem(at(function), *map(at, ends))
            shown = [self._need(premise, facts) for premise in premises]
            return self._derivation.record(
                conclusion, "mean_value_theorem", shown, function=at(function), ends=list(map(at, ends))
            )

        return self._closed_step(use, using)

    def cite(self, claim: Any, source: str) -> Step:
        """Take a formula on the word of a source. The result becomes `conditional`, and lists it."""
        block = self._block
        formula = block.standalone(self._formula(claim), self._derivation.known)
        return self._kept(
            block.entered(self._derivation.record(formula, "citation", [], source=source), self._derivation)
        )

    def qed(self, using: Using = None) -> Result:
        """Close the goal, show that the statement is defined, and have the kernel check every step."""
        if self._block.indices or self._block.frames:
            raise InputError("qed() belongs outside every fix() and suppose() block")
        sources = list(self._reader.sources)
        result = self._question.conclude(self._facts(using), self._positions(None), sources, self._failure)
        return second_opinion(self._question, self._reader, result)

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
        raise _Unproved(claim)

    def _step(self, make: Callable[[list[int]], int | None], using: Using) -> Step:
        facts = self._facts(using)
        if self._failure:
            return Step(self, None)
        try:
            position = make(facts)
        except _Unproved as gap:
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
        self._derivation.outline.append(
            {"at": position, "indices": len(self._block.indices), "conditions": len(self._block.conditions)}
        )
        return step

    def _fail(self, reason: str, *details: str) -> Step:
        frame = sys._getframe()
        while frame.f_back and frame.f_globals["__name__"] in (__name__, Step.__module__):
            frame = frame.f_back
        self._failure = self._failure or [f"{frame.f_code.co_filename}:{frame.f_lineno}: {reason}", *details]
        return Step(self, None)
