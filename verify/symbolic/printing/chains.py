"""A refutation, turned into a direct chain of equalities and inequalities.

A refutation of `left <= right` ends in a sum of terms of known sign. If the denied claim enters that sum only
as a factor, the other terms add up to a multiple of `right - left`. Adding them to `left` in turn is a chain.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import reduce
from typing import Any, NamedTuple, TypeAlias

from verify.kernel.certificate import Fields
from verify.kernel.symbolic.atoms import inverse
from verify.kernel.symbolic.binders import substitute, sum_over
from verify.kernel.symbolic.clauses import Literal, Signs
from verify.kernel.symbolic.polynomials import ONE, Node, Poly
from verify.kernel.symbolic.rules import (
    Fact,
    Fixed,
    derive,
    fact,
    instance,
    plus,
    read_index,
    references,
    signs_of,
    summand_of,
    times,
)
from verify.symbolic.printing.laws import Law, law_of, square_in

Ground: TypeAlias = int | str | Law  # a formula's position, words, or a law
Grounds: TypeAlias = tuple[Ground, ...]
EQUAL: Signs = frozenset([0])
_MAX_PARTS = 60


class Part(NamedTuple):
    """A term of known sign."""

    poly: Poly
    signs: Signs
    grounds: Grounds

    def scaled(self, factor: Poly) -> "Part":
        """By a constant."""
        return Part(self.poly * factor, times(self.signs, signs_of(factor)), self.grounds)


class Linear(NamedTuple):
    """A fact, as `multiplier` times the denied comparison, plus the parts."""

    multiplier: Poly
    parts: tuple[Part, ...]


class Link(NamedTuple):
    """A chain goes on to `to`, which differs from what came before by a term with these signs."""

    to: Poly
    signs: Signs
    grounds: Grounds


class Cases(NamedTuple):
    grounds: Grounds
    branches: list[tuple[Literal, "Replay", Sequence[Fields]]]


@dataclass
class Replay:
    """The facts of a refutation, with what each rests on.

    `denied` has the positions of those that follow from the denied claim: linearly, or else None.
    """

    facts: list[Fact]
    grounds: list[Grounds]
    denied: dict[int, Linear | None] = field(default_factory=dict)
    fixed: Fixed = frozenset()

    def run(self, steps: Iterable[Fields]) -> None:
        for step in steps:
            derived, grounds = derive(step, self.facts, self.fixed), self._grounds(step)
            if not self.denied.keys().isdisjoint(references([step])):
                is_sum = step["rule"] == "combine"
                self.denied[len(self.facts)] = self._linear(step["summands"]) if is_sum else None
            self.facts.append(derived)
            self.grounds.append(grounds)

    @property
    def sound(self) -> list[Fact]:
        """The facts that hold without the denied claim."""
        return [x for n, x in enumerate(self.facts) if n not in self.denied]

    def cases(self, step: Fields) -> Cases:
        branches = []
        for literal, steps in zip(instance(step["fact"], self.facts), step["cases"], strict=True):
            fixed = self.fixed | literal.poly.free
            inner = Replay([*self.facts, fact([literal], fixed)], [*self.grounds, ()], {**self.denied}, fixed)
            branches += [] if steps is None else [(literal, inner, steps)]
        return Cases(self._cited(step["fact"]), branches)

    def _grounds(self, step: Fields) -> Grounds:
        if step["rule"] == "law":
            return tuple(filter(None, [law_of(step)]))
        if step["rule"] != "cases":
            return _distinct(x for summand in step["summands"] for x in self._of_summand(summand))
        grounds, branches = self.cases(step)
        for _, inner, steps in branches:
            inner.run(steps)
            grounds += inner.grounds[-1]
        return _distinct(grounds)

    def _of_summand(self, summand: Fields) -> Grounds:
        return (*(x for reference in summand["facts"] for x in self._cited(reference)), *square_in(summand))

    def _cited(self, reference: Any) -> Grounds:
        return _at(self.grounds[reference[0]], reference)

    def _linear(self, summands: Sequence[Fields]) -> Linear | None:
        multiplier, parts = Poly.of(0), list[Part]()
        for summand in summands:
            denied = [x for x in summand["facts"] if x[0] in self.denied]
            rest = {**summand, "facts": [x for x in summand["facts"] if x[0] not in self.denied]}
            if not denied:
                parts.append(Part(*summand_of(summand, self.facts, self.fixed), self._of_summand(summand)))
                continue
            if len(denied) > 1 or (inner := self.denied[denied[0][0]]) is None:
                return None
            factor, grounds = summand_of({**rest, "over": []}, self.facts, self.fixed), self._of_summand(rest)
            over, renaming = list(map(read_index, summand["over"])), _renaming(denied[0])
            multiplier += sum_over(over, substitute(inner.multiplier, renaming) * factor.poly)
            for part in inner.parts:
                poly, signs = substitute(part.poly, renaming) * factor.poly, times(part.signs, factor.signs)
                signs |= plus(signs, signs) if over else signs
                parts.append(Part(sum_over(over, poly), signs, (*_at(part.grounds, denied[0]), *grounds)))
        return Linear(multiplier, tuple(parts)) if len(parts) <= _MAX_PARTS else None


def _renaming(reference: Any) -> dict[Any, Any]:
    return {read_index(v): read_index(value) for v, value in reference[1]}


def _at(grounds: Grounds, reference: Any) -> Grounds:
    """The grounds of a fact, at the indices where it is used."""
    if not any(isinstance(x, Law) and x.values for x in grounds):
        return grounds
    renaming = _renaming(reference)
    return tuple(
        x._replace(values=tuple(substitute(p, renaming) for p in x.values)) if isinstance(x, Law) else x
        for x in grounds
    )


def _distinct(grounds: Iterable[Ground]) -> Grounds:
    return tuple(dict.fromkeys(grounds))


def denial() -> Linear:
    return Linear(ONE, ())


def links(start: Poly, end: Poly, parts: Sequence[Part]) -> list[Link] | None:
    """From start to end, which the parts and a constant must bridge. Each cancels as much as can be."""
    slack = end - start - Poly.total(part.poly for part in parts)
    if slack.constant is None:
        return None
    chain, left = list[Link](), list(parts)
    while left:
        left.remove(part := min(left, key=lambda part: _awkwardness(start, part.poly, end)))
        chain.append(Link(start := start + part.poly, part.signs, part.grounds))
    return [*chain, Link(end, signs_of(slack), ())]


def _awkwardness(current: Poly, part: Poly, end: Poly) -> tuple[bool, bool, int, int]:
    """Best is a part that rewrites a term which is there and has to go, and that leaves little."""
    after = current + part
    gone = current.terms.keys() - after.terms.keys()
    return not gone - end.terms.keys(), not gone, len(after.terms), len(str(after))


def joined(chain: Sequence[Link]) -> Link:
    """Several links as one."""
    signs = reduce(plus, (link.signs for link in chain))
    return Link(chain[-1].to, signs, _distinct(x for link in chain for x in link.grounds))


def divided(p: Poly, divisor: Poly) -> Poly:
    """By a single term that is not 0, which cancels where it can."""
    [(factors, weight)] = divisor.terms.items()
    quotients = []
    for monomial, own in p.terms.items():
        above, below = Counter(monomial) - Counter(factors), Counter(factors) - Counter(monomial)
        quotient = Poly.product(above.elements()) * inverse(Poly.product(below.elements()))
        quotients.append(quotient * (own / weight))
    return Poly.total(quotients)


def cleared(p: Poly, reciprocal: Node) -> Poly:
    """Times what `reciprocal` is the reciprocal of, which is not 0."""
    having = Poly({monomial: weight for monomial, weight in p.terms.items() if reciprocal in monomial})
    return divided(having, Poly.of(reciprocal)) + (p - having) * reciprocal.polys[0]
