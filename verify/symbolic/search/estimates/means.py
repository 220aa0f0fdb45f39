"""Estimates that go under a mean or a maximum, neither of which exceeds the largest of its terms."""

from collections.abc import Callable, Iterator
from fractions import Fraction
from functools import partial
from typing import NamedTuple

from verify.kernel.symbolic.atoms import absolute
from verify.kernel.symbolic.binders import argmax, substitute, sum_over
from verify.kernel.symbolic.polynomials import Monomial, Node, Poly
from verify.kernel.symbolic.rules import read_poly
from verify.symbolic.search.estimates.soft import soft_maximum
from verify.symbolic.search.estimates.steps import added, at, times
from verify.symbolic.search.estimates.suprema import Estimate, Suprema
from verify.symbolic.search.facts import Known, Summand, Use, by_law, write_poly
from verify.symbolic.search.matching import flatten, index_terms, without
from verify.symbolic.search.weighting import Weight, Weights, inner_index

_HALF = Poly.of(Fraction(1, 2))


class Opened(NamedTuple):
    """A monomial's term at one index. The monomial is at most the term's mean, or its value at a choice."""

    term: Poly
    gap: Callable[[], Known | Summand] | None = None  # the term less the monomial, at any index
    slack: Callable[[], Known | Summand] | None = None  # the same, at the choice alone


class Means:
    def __init__(self, suprema: Suprema) -> None:
        self.suprema, self.context = suprema, suprema.context
        self.weights = Weights(self.context)

    def estimates(self, p: Poly) -> Iterator[Estimate]:
        means: dict[Weight, dict[Monomial, Opened]] = {}
        for monomial, scale in p.terms.items():
            for weight, term in self.weights.readings(monomial, p):
                means.setdefault(weight, {})[monomial] = Opened(term * scale)
        for weight, opened in means.items():
            yield from self._under(p, weight.over, opened, partial(self._mean, weight))
        for v, choice, opened in self._choices(p):
            yield from self._under(p, v, opened, partial(at, indices={v: choice}))
        if len(means) == 2 and sum(map(len, means.values())) == len(p.terms):
            yield from self._two_means(
                p, {w: Poly.total(x.term for x in xs.values()) for w, xs in means.items()}
            )

    def _mean(self, weight: Weight, known: Known) -> Known:
        return added(self.context, *weight.mean(known))

    def _choices(self, p: Poly) -> Iterator[tuple[Node, Node, dict[Monomial, Opened]]]:
        """A maximum is attained somewhere, and an entry may be at the value of a map."""
        for monomial, factor, atom, sign in self._extremes(p):
            if atom.kind == "max" and (sign > 0 or len(p.terms) == 1):
                v = inner_index(p, atom.bound[0].sort)
                body = substitute(atom.polys[0], {atom.bound[0]: v})
                law = partial(by_law, "max_attained", v, body, fixed=self.context.fixed)
                yield (
                    v,
                    argmax(v, body),
                    {monomial: Opened(factor * body, slack=partial(_times, law, -factor))},
                )
            elif sign > 0 and (soft := soft_maximum(atom, partial(inner_index, p))):
                slack = partial(self._scaled, partial(soft.below_peak, self.suprema), factor)
                yield (
                    soft.over,
                    soft.peak,
                    {monomial: Opened(factor * (soft.exponent + soft.spread), slack=slack)},
                )
        entries = (atom for m in p.terms for atom in flatten(m).factors if not atom.bound)
        chosen = (
            x for atom in entries for x in index_terms(atom) if x.kind in ("skolem", "argmax") and x.free
        )
        for choice in dict.fromkeys(x for x in chosen if x.free <= p.free):
            v = inner_index(p, choice.sort)
            terms = {m: read_poly(write_poly(Poly({m: w}), {choice: v})) for m, w in p.terms.items()}
            yield v, choice, {m: Opened(term) for m, term in terms.items() if v in term.free}

    def _extremes(self, p: Poly) -> Iterator[tuple[Monomial, Poly, Node, int]]:
        """Each monomial that is a maximum or a log, times a factor of known sign."""
        for monomial, weight in p.terms.items():
            for atom in (atom for atom in monomial if atom.kind in ("max", "log") and atom.height):
                factor = Poly({without(monomial, (atom,)) or (): weight})
                yield monomial, factor, atom, self.suprema.parameters.sign(factor)

    def _scaled(self, fact: Callable[[], Known], factor: Poly) -> Summand:
        return self.suprema.scaled(fact(), factor)

    def _under(
        self, p: Poly, v: Node, opened: dict[Monomial, Opened], back: Callable[[Known], Known | Use]
    ) -> Iterator[Estimate]:
        """Go to the index `v`. A maximum that is taken away is at least its term there."""
        opened = dict(opened)
        for monomial, factor, atom, sign in (x for x in self._extremes(p) if x[0] not in opened):
            if sign < 0 and atom.kind == "max" and atom.bound[0].sort == v.sort:
                body = substitute(atom.polys[0], {atom.bound[0]: v})
                law = partial(by_law, "max_bounds", v, body, fixed=self.context.fixed)
                opened[monomial] = Opened(factor * body, partial(self._scaled, law, -factor))
            elif sign < 0 and (soft := soft_maximum(atom, partial(inner_index, p))) and soft.over == v:
                gap = partial(self._scaled, partial(soft.above_each, self.suprema), -factor)
                opened[monomial] = Opened(factor * soft.exponent, gap)
        rest = Poly({m: weight for m, weight in p.terms.items() if m not in opened})
        term = rest + Poly.total(x.term for x in opened.values())

        def prove() -> Known:
            each = added(
                self.context, self.suprema.within(term), *(x.gap() for x in opened.values() if x.gap)
            )
            return added(self.context, back(each), *(x.slack() for x in opened.values() if x.slack))

        yield Estimate(self.suprema.bound(term), prove, detour=3 if rest.free else 0)

    def _two_means(self, p: Poly, terms: dict[Weight, Poly]) -> Iterator[Estimate]:
        """Change the weights and the terms one after the other."""
        (ours, f), (theirs, h) = terms.items()
        if ours.over != theirs.over:
            return
        if (f + h).terms:
            parts = (sum_over([ours.over], (ours.entry - theirs.entry) * term) for term in (f, -h))
            yield from (self.suprema.through(part, p - part) for part in parts)
            return
        distance = sum_over([ours.over], absolute(ours.entry - theirs.entry))
        for close in self.suprema.stated(distance):
            radius = close.poly + distance
            self.suprema.parameters.extra.update(atom for m in radius.terms for atom in m)
            spread = self.suprema.bound(f) + self.suprema.bound(-f)
            yield Estimate(radius * spread * _HALF, partial(self._by_distance, ours, theirs, f, close))

    def _by_distance(self, ours: Weight, theirs: Weight, term: Poly, close: Known) -> Known:
        """Two means of one term differ by at most half its range times the distance of the weights."""
        context, gap = self.context, ours.entry - theirs.entry
        high, low = self.suprema.within(term), self.suprema.within(-term)
        sizes = [Use(by_law("abs_bounds", x, fixed=context.fixed)) for x in (-gap, gap)]
        radius = added(context, close, Summand((Use(added(context, *sizes)),), (ours.over,), _HALF))
        context.state(radius)  # Its sign is needed at the end.
        middle = (high.poly - low.poly) * _HALF + term
        return added(
            context,
            *(
                Summand((size, Use(x)), (ours.over,), _HALF)
                for size, x in zip(sizes, (high, low), strict=True)
            ),
            Summand((Use(close), Use(added(context, high, low))), times=_HALF),
            times(ours.total, -middle),
            times(theirs.total, middle),
        )


def _times(equation: Callable[[], Known], factor: Poly) -> Summand:
    return times(equation(), factor)
