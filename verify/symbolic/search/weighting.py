"""Reading a sum as a mean, under weights that are nonnegative and add up to 1."""

from collections.abc import Iterator
from typing import NamedTuple

from verify.kernel.symbolic.atoms import variable
from verify.kernel.symbolic.binders import argmax, substitute, sum_over
from verify.kernel.symbolic.polynomials import ONE, Monomial, Node, Poly
from verify.symbolic.search.context import Context
from verify.symbolic.search.facts import Known, Summand, Use, by_combination, by_law
from verify.symbolic.search.matching import flatten, matches, without
from verify.symbolic.search.products import Products


class Weight(NamedTuple):
    """`entry` is nonnegative, by `sign`. `total` is its sum over the index `over`, less 1, which is 0."""

    entry: Poly
    over: Node
    sign: Known
    total: Known

    def mean(self, known: Known) -> list[Summand]:
        """These add up to the mean of a fact that reads `>= 0`."""
        constant = {m: -w for m, w in known.poly.terms.items() if all(self.over not in x.free for x in m)}
        weighted = Summand((Use(known), Use(self.sign)), (self.over,))
        return [weighted, Summand((Use(self.total),), times=Poly(constant))]


def inner_index(p: Poly, sort: str) -> Node:
    return variable(f"h{len(p.free)}", sort)


def nonnegative_product(context: Context, p: Poly) -> Known | None:
    """That a product is nonnegative, or positive, by the signs of its factors."""
    if len(p.terms) != 1:
        return None
    [(monomial, weight)], flat = p.terms.items(), flatten(min(p.terms), "n")
    for summand, _ in Products(context).signed(flat, 0, frozenset()):
        scale = weight / summand.literal().poly.terms.get(monomial, -weight)
        if scale > 0:
            return by_combination([summand._replace(times=summand.times * scale)], context.fixed)
    return None


class Weights:
    def __init__(self, context: Context) -> None:
        self.context = context
        self._found: dict[Poly, Weight | None] = {}

    def readings(self, monomial: Monomial, within: Poly) -> Iterator[tuple[Weight, Poly]]:
        """Each weight under which a monomial is a mean, and what it is the mean of."""
        bound, factors, _ = flatten(monomial)
        for atom in (atom for atom in dict.fromkeys(factors) if len(atom.free.intersection(bound)) == 1):
            [own] = atom.free.intersection(bound)
            v = inner_index(within, own.sort)
            if (entry := substitute(Poly.of(atom), {own: v})) not in self._found:
                self._found[entry] = next(self._weights(entry, v), None)
            if weight := self._found[entry]:
                rest = substitute(Poly.product(without(factors, (atom,)) or ()), {own: v})
                term = sum_over([w for w in bound if w != own], rest)
                if list((whole := sum_over([v], entry * term)).terms) == [monomial]:
                    yield weight, term * (1 / whole.lead)

    def _weights(self, entry: Poly, v: Node) -> Iterator[Weight]:
        context, excess = self.context, sum_over([v], entry) - 1
        if len(excess.terms) != 2 or (sign := nonnegative_product(context, entry)) is None:
            return
        target = flatten(max(excess.terms))
        for pattern in (x for x in context.lookup(context.relations, target) if x.known.relation == "=="):
            for use, _, _ in matches(pattern, target):
                if (stated := use.clause[0].poly).terms and stated * excess.lead == excess * stated.lead:
                    total = Summand((use,), times=Poly.of(excess.lead / stated.lead))
                    yield Weight(entry, v, sign, by_combination([total], context.fixed))


def positive_means(context: Context) -> Iterator[Known]:
    """A mean of positive terms is at least the least of them, though some weights may be 0."""
    inside = (p for atom in context.atoms if atom.kind in ("log", "inverse") for p in atom.polys if p.height)
    weights, fixed = Weights(context), context.fixed
    for total in dict.fromkeys(x for p in inside for m in p.terms for x in m if x.kind == "sum"):
        for weight, term in weights.readings((total,), Poly.of(total)):
            v, sign = weight.over, nonnegative_product(context, term)
            if weight.sign.relation == ">=" and sign and sign.relation == ">" and v in sign.forall:
                each, least = (by_law(x, v, -term, fixed=fixed) for x in ("max_bounds", "max_attained"))
                lowest = [Summand((Use(least),), times=-ONE), Summand((Use(sign, ((v, argmax(v, -term)),)),))]
                yield by_combination([*weight.mean(each), *lowest], fixed)
