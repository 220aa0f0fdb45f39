"""Proofs of what a decider has found. Its examples are put in here, and proof search gets what is left."""

from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction
from itertools import chain, islice
from typing import Any

from verify.kernel.errors import InputError, Rejected, require
from verify.kernel.symbolic.deduction import (
    UNIVERSAL,
    induction_premises,
    lemma_instance,
    space_under,
)
from verify.kernel.symbolic.notation import show
from verify.kernel.symbolic.notions import description, existence, meaning, minus, name_of
from verify.kernel.symbolic.points import claim_of
from verify.kernel.symbolic.polynomials import Poly
from verify.kernel.symbolic.signatures import Signature
from verify.kernel.symbolic.statements import Statement, duties
from verify.kernel.symbolic.terms import (
    NAT,
    TRUE,
    UNIT,
    Term,
    applied,
    at,
    children,
    conjunction,
    free_names,
    nameless,
    subterms,
    whole,
)
from verify.symbolic import guesses
from verify.symbolic.consequences import optimum_behind
from verify.symbolic.derivation import FALSE, Derivation, bound_names, instance_of
from verify.symbolic.inputs import problem_of
from verify.symbolic.language.arrays import entrywise
from verify.symbolic.lemmas import Lemma, library
from verify.symbolic.points.deciding import Decider, Outcome, member_at
from verify.symbolic.points.sequences import Tail, as_term, is_closed, last_case, shifted
from verify.symbolic.prover import ALL_LEVELS, Prover
from verify.symbolic.unfolding import is_higher

Facts = Sequence[int]

_VALUED = ("least", "greatest", "limit")
_HELPED = (*_VALUED, "forall", "exists", "tends", "converges")
_MAX_GUESSES = 24


class Showing:
    """Each method gives the position of a formula, or raises `Rejected`. `facts` are open assumptions."""

    def __init__(self, decider: Decider) -> None:
        self.decider, self.deadline = decider, decider.deadline
        self.derivation = Derivation(Statement((), TRUE))
        self.prover, self.known = Prover(self.derivation), self.derivation.known
        self._shown: dict[Term, int] = {}

    def evidence(self, parts: Mapping[Term, Outcome]) -> dict[str, Any]:
        """For the kernel: the parts with their values, and one proof of them all."""
        pairs = [(part, x if isinstance(x, bool) else as_term(x)) for part, x in parts.items()]
        claims = [claim_of(*pair) for pair in pairs]
        goal = self.derivation.record(conjunction(claims), "restatement", list(map(self.claim, claims)))
        defined = [self.claim(duty) for claim in claims for duty in duties(claim)]
        return {"parts": pairs, **self.derivation.evidence([goal, *defined])}

    def claim(self, claim: Term, facts: Facts = ()) -> int:
        if facts or not is_closed(claim):
            return self._claim(claim, facts)
        if (key := nameless(claim)) not in self._shown:
            self._shown[key] = self._claim(claim, facts)
        return self._shown[key]

    def _claim(self, claim: Term, facts: Facts) -> int:
        if (position := self.prover.restated(claim, facts)) is not None:
            return position
        plain = [n for n in facts if not is_higher(self.known[n])]
        if not _needs_help(claim) and (len(plain) == len(facts) or self._is_valid(claim, plain)):
            return self._searched(claim, plain)
        try:
            return self._guided(claim, facts) if _needs_help(claim) else self._by_denial(claim, facts, plain)
        except (Rejected, InputError):
            return self._searched(claim, facts, ALL_LEVELS[:3])

    def _searched(self, claim: Term, facts: Facts, levels: Sequence[int] = ALL_LEVELS) -> int:
        if (position := self.prover.search(claim, facts, levels, self.deadline)) is None:
            self.deadline.check()
            raise Rejected(f"no proof of {show(claim)} was found")
        return position

    def _guided(self, claim: Term, facts: Facts) -> int:
        derivation = self.derivation
        match claim:
            case ("and", *parts):
                return derivation.record(claim, "restatement", [self.claim(x, facts) for x in parts])
            case ("implies", condition, _) if self._is_valid(("not", condition), facts):
                return self._searched(claim, [self.claim(("not", condition), facts)])
            case ("implies", condition, body):
                assumed = derivation.assume(condition)
                return derivation.discharge(assumed, self.claim(body, [*facts, assumed]))
            case ("or", *cases):
                case = next((x for x in cases if self._is_valid(x, facts)), None)
                others = conjunction([("not", x) for x in cases[:-1]])
                return self._searched(claim, [self.claim(case or ("implies", others, cases[-1]), facts)])
            case ("not", ("converges", sequence)) if is_closed(sequence):
                return self._diverges(sequence)
            case ("not", inner):
                assumed = derivation.assume(inner)
                return self._searched(claim, [derivation.discharge(assumed, self._absurd(assumed, facts))])
            case ("all", _, "Nat", _) if last_case(shifted(claim, 1)) < last_case(claim):
                return self._by_first_step(claim, facts)
            case ("all" | "forall", _, over, body) if over != NAT or is_higher(body):
                name, value = derivation.arbitrary(claim, bound_names(claim))
                inner = self.claim(applied(claim, [value]), facts)
                return derivation.record(claim, "generalization", [inner], name=name)
            case ("any" | "exists", *_) if (
                is_closed(claim) and (optimum := optimum_behind(claim)) is not None
            ):
                self._value(optimum)
                return self._shown[nameless(claim)]
            case ("any" | "exists", *_):
                value = self._example(claim, facts)
                inner = self.claim(applied(claim, [value]), facts)
                return derivation.record(claim, "witness", [inner], value=value)
            case ("converges" | "tends", sequence, *_) if is_closed(sequence):
                return self._converges(claim, facts)
            case ("call", *_):
                inner = self.claim(meaning(claim), facts)
                return derivation.record(claim, "restatement", [inner], unfold=[name_of(claim)])
        return self._searched(claim, [*facts, *self._values_in(claim)])

    def _by_denial(self, claim: Term, facts: Facts, plain: Facts) -> int:
        """If the claim were false, the last quantified assumption would have a counterexample."""
        denied = self.derivation.assume(("not", claim))
        false = self._absurd(next(n for n in reversed(facts) if n not in plain), [*plain, denied])
        return self._searched(claim, [self.derivation.discharge(denied, false)])

    def _absurd(self, position: int, facts: Facts) -> int:
        """`False`, from a formula that cannot hold."""
        formula, derivation = self.known[position], self.derivation
        match formula if _needs_help(formula) else None:
            case ("not", inner):
                return self._searched(FALSE, [position, self.claim(inner, facts)])
            case ("and", *parts):
                each = [derivation.record(x, "restatement", [position]) for x in parts]
                false = (n for n in each if self._is_valid(("not", self.known[n]), facts))
                if (culprit := next(false, None)) is not None:
                    return self._absurd(culprit, facts)
                *others, last = sorted(each, key=lambda n: _needs_help(self.known[n]))
                return self._absurd(last, [*facts, *others])
            case ("implies", condition, _):
                return self._absurd(derivation.modus_ponens(position, self.claim(condition, facts)), facts)
            case ("or", *cases):
                return self._searched(FALSE, [position, *(self.claim(("not", x), facts) for x in cases)])
            case ("all" | "forall", *_):
                return self._absurd(derivation.specialize(position, self._example(formula, facts)), facts)
            case ("any" | "exists", name, over, body) if over != NAT or is_higher(body):
                return self._absurd(
                    derivation.choose(position, derivation.fresh(name, bound_names(formula))), facts
                )
            case ("any", name, _, body):
                never = self.claim(("all", name, NAT, ("not", body)), facts)
                return self._searched(FALSE, [position, never])
            case ("tends", sequence, limit) if is_closed(sequence):
                converges = self._lemma(library()["limit.value"], {"x": sequence, "a": limit}, [position])
                if self.decider.limit(sequence) is None:
                    return self._searched(FALSE, [converges, self._diverges(sequence)])
                return self._searched(FALSE, [*facts, converges, self._value(("limit", sequence))])
            case ("call", *_):
                opened = derivation.record(
                    meaning(formula), "restatement", [position], unfold=[name_of(formula)]
                )
                return self._absurd(opened, facts)
        return self._searched(FALSE, [*facts, position, *self._values_in(formula)])

    def _is_valid(self, formula: Term, facts: Facts) -> bool:
        if is_closed(formula):
            return self.decider.holds(formula) is True
        return self.decider.is_valid(("implies", self._assumed(facts), formula)) is True

    def _assumed(self, facts: Facts) -> Term:
        return conjunction([self.known[n] for n in facts])

    def _example(self, quantifier: Term, facts: Facts) -> Term:
        """A value at which a universal formula fails, or an existential one holds."""
        tag = {"all": "any", "forall": "exists"}.get(quantifier[0])
        wanted = quantifier if tag is None else (tag, *quantifier[1:3], ("not", quantifier[3]))
        if quantifier[0] in ("all", "any") and quantifier[2] != NAT:
            point, over = self.decider.point(), quantifier[2]
            values: Iterator[Term] = (
                ("member", over, point.element(over, n)) for n in range(point.size(over))
            )
        elif is_closed(quantifier):
            self.decider.outcome(quantifier)
            values = iter(self.decider.examples.get(nameless(quantifier), ()))
        else:
            known = [self.known[n] for n in facts]
            formulas = guesses.for_some(wanted, known, Signature.of([wanted, *known]))
            constants = islice(self.decider.constants(quantifier, self._assumed(facts)), 1)
            values = chain(constants, self._nearby(quantifier), islice(formulas, _MAX_GUESSES))
        for value in (x for x in values if self._is_valid(applied(wanted, [x]), facts)):
            return value
        raise Rejected(f"no example for {show(quantifier)} was found")

    def _nearby(self, quantifier: Term) -> Iterator[Term]:
        """Values a little way from the other variables of the same space."""
        signature, space = Signature.of([quantifier]), space_under(quantifier)
        for name in (
            x for x in free_names(quantifier) if x in signature.axes and signature.space(x) == space
        ):
            for near in _NEARBY if space[0] == "Real" else _NEARBY[:1]:
                yield entrywise(near, whole(name, space))

    def _by_first_step(self, claim: Term, facts: Facts) -> int:
        """At step 0, and then at all later steps. It takes the entries of a table one at a time."""
        derivation, (_, k, _, body) = self.derivation, claim
        first, later = self.claim(at(claim, (None, 0)), facts), self.claim(shifted(claim, 1), facts)
        name, value = derivation.arbitrary(claim, bound_names(claim))
        step = derivation.discharge(
            derivation.assume(applied(claim, [value])), derivation.specialize(later, value)
        )
        steps = ("all", k, NAT, ("implies", body, at(claim, (k, 1))))
        return derivation.record(
            claim, "induction", [first, derivation.record(steps, "generalization", [step], name=name)]
        )

    def _values_in(self, formula: Term) -> list[int]:
        """The value of each limit and optimum that has no variable."""
        if formula[0] in _VALUED and is_closed(formula):
            return [self._value(formula)]
        inner = [meaning(formula)] if formula[0] == "call" else children(formula)
        return list(dict.fromkeys(n for x in inner if _needs_help(x) for n in self._values_in(x)))

    def _value(self, term: Term) -> int:
        require(isinstance(value := self.decider.outcome(term), Poly), f"{show(term)} has no known value")
        claim = ("==", term, as_term(value))  # type: ignore[arg-type]
        if (key := nameless(claim)) not in self._shown:
            if term[0] == "limit":
                both = self._lemma(
                    library()["limit.value"], {"x": term[1], "a": claim[2]}, [self._tends(term[1])]
                )
                self._shown[key] = self.derivation.record(claim, "restatement", [both])
            else:
                self._shown[key] = self._optimum(claim)
        return self._shown[key]

    def _optimum(self, claim: Term) -> int:
        """The best member bounds the optimum on one side, and the member that attains it on the other."""
        term, derivation = claim[1], self.derivation
        best = self.decider.examples[nameless(term)]
        exists, bound = self._attained(existence(term), best)
        self._shown[nameless(existence(term))] = exists
        described = derivation.record(description(term), "description", [exists], term=term)
        attained, bounds = (derivation.record(x, "restatement", [described]) for x in description(term)[1:])
        chosen, conditions = [], []
        while (formula := self.known[attained])[0] != "==":
            if formula[0] == "and":
                conditions.append(derivation.record(formula[1], "restatement", [attained]))
                attained = derivation.record(formula[2], "restatement", [attained])
            else:
                attained = derivation.choose(
                    attained, name := derivation.fresh(formula[1], bound_names(claim))
                )
                chosen.append(whole(name, space_under(formula)))
        sides = [attained, self._at(bound, chosen, conditions), self._at(bounds, best, [])]
        return self._searched(claim, [*sides, *self._values_in(member_at(term[1], best)[1])])

    def _attained(self, claim: Term, values: Sequence[Term]) -> tuple[int, int]:
        """That an optimum is attained, and that no member is better than these values."""
        if claim[0] in UNIVERSAL or claim[0] == "implies":
            return (bound := self.claim(claim)), bound
        if claim[0] == "and":
            inner, bound = self._attained(claim[2], values)
            return self.derivation.record(claim, "restatement", [self.claim(claim[1]), inner]), bound
        inner, bound = self._attained(applied(claim, values[:1]), values[1:])
        return self.derivation.record(claim, "witness", [inner], value=values[0]), bound

    def _at(self, position: int, values: Sequence[Term], conditions: Facts) -> int:
        waiting = list(values)
        while (formula := self.known[position])[0] in (*UNIVERSAL, "implies"):
            if formula[0] == "implies":
                position = self.derivation.modus_ponens(position, self.claim(formula[1], conditions))
            else:
                position = self.derivation.specialize(position, waiting.pop(0))
        return position

    def _lemma(self, lemma: Lemma, values: Mapping[str, Term], facts: Facts = ()) -> int:
        instance = instance_of(problem_of(lemma.statement), lemma.id, values, {})
        hypotheses = [self.claim(x, facts) for x in lemma_instance(instance)[:-1]]
        if (certificate := lemma().certificate) is None:
            raise Rejected(f"the lemma {lemma.id} is not proved")
        return self.derivation.use_lemma(lambda: certificate, instance, hypotheses)

    def _converges(self, claim: Term, facts: Facts) -> int:
        tends = self._tends(claim[1])
        if claim[0] == "converges":
            limit = self.known[tends][2]
            exists = self.derivation.record(meaning(claim), "witness", [tends], value=limit)
            return self.derivation.record(claim, "restatement", [exists], unfold=["converges"])
        if self.prover.restated(claim, [tends]) is not None:
            return self._searched(claim, [tends])
        return self._searched(
            claim, [*facts, tends, self.claim(("==", claim[2], self.known[tends][2]), facts)]
        )

    def _tends(self, sequence: Term) -> int:
        """The slow part has the limit. Each other part tends to 0, and the first steps do not matter."""
        from verify.symbolic.points import tails

        if (key := ("tends", nameless(sequence))) in self._shown:
            return self._shown[key]
        tail = Tail(sequence, self.decider.point())
        if (value := tail.limit()) is None:
            raise Rejected(f"{show(sequence)} does not converge")
        limit, total = as_term(value), tail.slow
        bound = _number(tail.harmonic_bound(value))
        position = self._lemma(tails.harmonic_rate, {"x": total, "a": limit, "c": bound})
        nulls = [(tail.sequence_of(x.term), x.ratio) for x in tail.decays]
        for n, (null, ratio) in enumerate(nulls or [(tail.sequence_of(Poly.of(0)), Fraction(0))], 1):
            vanishes = self._lemma(tails.ratio_test, {"x": null, "g": _number(ratio)})
            is_last = n >= len(nulls)
            more = tail.late if is_last else (*total[:3], ("add", total[3], at(null, total[1])))
            sums = [self._by_induction(*x) for x in tail.sums] if is_last else []
            values = {"x": more, "y": total, "z": null, "a": limit}
            position, total = self._lemma(tails.plus_null, values, [position, vanishes, *sums]), more
        for steps in reversed(range(tail.start)):
            position = self._lemma(tails.shift, {"x": shifted(sequence, steps), "a": limit}, [position])
        self._shown[key] = position
        return position

    def _by_induction(self, terms: Term, total: Term) -> int:
        base, step = induction_premises(total)
        using = [self.claim(base), self._searched(step, [self.claim(terms)])]
        return self.derivation.record(total, "induction", using)

    def _diverges(self, sequence: Term) -> int:
        from verify.symbolic.points import tails

        start, size = Tail(sequence, self.decider.point()).jump()
        return self._lemma(
            tails.jumps, {"x": sequence, "n": ("member", NAT, (None, start)), "d": _number(size)}
        )


def _number(value: Fraction | int) -> Term:
    return ("num", Fraction(value))


_NEARBY = (
    lambda x: x,
    lambda x: ("add", x, UNIT),
    lambda x: minus(x, UNIT),
    lambda x: ("neg", x),
    lambda x: ("div", x, _number(2)),
    lambda x: ("add", ("abs", x), UNIT),
    lambda x: ("quotient", UNIT, x),
)


def _needs_help(formula: Term) -> bool:
    """Whether a term has a part for which proof search would have to guess a value."""
    return any(x[0] in _HELPED or (x[0] in ("all", "any") and x[2] == NAT) for x in subterms(formula))
