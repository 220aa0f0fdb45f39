"""The log of a sum of exponentials, which behaves as a maximum does."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

from verify.kernel.symbolic.atoms import exp, log, variable
from verify.kernel.symbolic.binders import argmax, max_over, size, substitute, sum_over
from verify.kernel.symbolic.polynomials import ONE, Node, Poly
from verify.symbolic.search.conditions import MODEST, apply_law, knowing
from verify.symbolic.search.estimates.steps import Stuck, added, at, needed, times
from verify.symbolic.search.estimates.suprema import Estimate, Suprema
from verify.symbolic.search.facts import Known, Summand, Use, by_law
from verify.symbolic.search.matching import exponent_of, flatten
from verify.symbolic.search.weighting import nonnegative_product


class Soft(NamedTuple):
    """The log of the sum over the index `over` of `weight*exp(exponent)`."""

    over: Node
    weight: Poly
    exponent: Poly

    @property
    def total(self) -> Poly:
        return sum_over([self.over], self.weight * exp(self.exponent))

    @property
    def peak(self) -> Node:
        return argmax(self.over, self.exponent)

    @property
    def spread(self) -> Poly:
        return log(size(self.over.sort))

    def above_each(self, suprema: Suprema) -> Known:
        context, term = suprema.context, exp(self.exponent)
        other = variable("other", self.over.sort)
        guard = Use(by_law("delta_at_most_one", other, self.over, fixed=context.fixed))
        rest = Summand((guard, at(suprema.shown(term, ">"), {self.over: other})), (other,))
        return _in_logs(suprema, term, ONE, self.total, added(context, rest))

    def below_peak(self, suprema: Suprema) -> Known:
        context, arguments = suprema.context, (self.over, self.exponent)
        each, attained = (by_law(x, *arguments, fixed=context.fixed) for x in ("max_bounds", "max_attained"))
        shifted = _shifted(suprema, self, self._replace(exponent=Poly({})), max_over(*arguments), each)
        return added(context, shifted, times(attained, -ONE))


def soft_maximum(atom: Node, index: Callable[[str], Node], *, is_weighted: bool = False) -> Soft | None:
    if atom.kind != "log" or len(atom.polys[0].terms) != 1:
        return None
    bound, factors, _ = flatten(min(atom.polys[0].terms))
    if len(bound) != 1:
        return None
    v = index(bound[0].sort)
    weight = Poly.product(x for x in factors if not exponent_of((x,)).terms)
    soft = Soft(v, *(substitute(p, {bound[0]: v}) for p in (weight, exponent_of(factors))))
    is_plain = is_weighted or weight == ONE
    return soft if is_plain and soft.exponent.terms and soft.total == atom.polys[0] else None


def two_soft_maxima(suprema: Suprema, p: Poly) -> Iterator[Estimate]:
    """They differ by no more than their exponents do."""
    if sorted(p.terms.values()) != [-1, 1] or set(map(len, p.terms)) != {1}:
        return
    atoms = (m[0] for m in sorted(p.terms, key=p.terms.__getitem__, reverse=True))
    ours, theirs = (soft_maximum(x, partial(variable, "soft"), is_weighted=True) for x in atoms)
    if ours and theirs and ours[:2] == theirs[:2]:
        gap = ours.exponent - theirs.exponent

        def prove() -> Known:
            each = suprema.within(gap)
            return _shifted(suprema, ours, theirs, each.poly + gap, each)

        yield Estimate(suprema.bound(gap), prove)


def _shifted(suprema: Suprema, ours: Soft, theirs: Soft, shift: Poly, each: Known) -> Known:
    """Where `each` says that our exponent is at most theirs plus the shift, so is the log of our sum."""
    context, raised = suprema.context, theirs.exponent + shift
    if exp(raised) != exp(shift) * exp(theirs.exponent):
        raise Stuck
    terms = Use(_law(suprema, "exp_monotone", [ours.exponent, raised], each))
    sign = Use(needed(nonnegative_product(context, ours.weight)))
    totals = added(context, Summand((sign, terms), (ours.over,)))
    return _in_logs(suprema, ours.total, exp(shift), theirs.total, totals)


def _in_logs(suprema: Suprema, smaller: Poly, factor: Poly, larger: Poly, order: Known) -> Known:
    """From `smaller <= factor*larger`, the same in logs."""
    signs = [suprema.shown(p, ">") for p in (smaller, larger)]
    monotone = _law(suprema, "log_monotone", [smaller, factor * larger], order, *signs)
    return added(
        suprema.context, monotone, times(_law(suprema, "log_product", [factor, larger], *signs), -ONE)
    )


def _law(suprema: Suprema, name: str, arguments: list[Poly], *facts: Known) -> Known:
    """A law's conclusion, at all indices."""
    context = suprema.context.child()
    names = dict(context.arbitrary(frozenset().union(*(p.free for p in arguments))))
    for known in facts:
        context.add(known)
    arguments = [substitute(p, names) for p in arguments]
    found = needed(apply_law(knowing(context, arguments, MODEST), name, arguments, MODEST))
    return added(context, at(found, {new: old for old, new in names.items()}))
