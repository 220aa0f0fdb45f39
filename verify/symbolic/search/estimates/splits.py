"""Estimates that write a term as a sum of others, or take out a factor."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator
from functools import partial

from verify.kernel.symbolic.polynomials import Monomial, Poly
from verify.symbolic.search.estimates.steps import added, times
from verify.symbolic.search.estimates.suprema import Estimate, Suprema, standard
from verify.symbolic.search.facts import Known, Use
from verify.symbolic.search.matching import canceled, free_in


def splits(suprema: Suprema, p: Poly) -> Iterator[Estimate]:
    if (simpler := canceled(p)) != p:
        yield Estimate(suprema.bound(simpler), partial(_through_equal, suprema, p, simpler))
    yield from _by_links(suprema, p)
    yield from _by_factors(suprema, p)
    for u, v in suprema.sides(p):
        stops = (w for w in suprema.landmarks if w.free <= p.free and w not in (u, v))
        yield from (suprema.through(u - w, w - v, detour=1 if w.free == p.free else 2) for w in stops)
    keys: list[Callable[[Monomial], Hashable]] = [
        lambda m: tuple(atom for atom in m if not atom.free),
        free_in,
        lambda m: len(p.terms) == 2 and p.terms[m] > 0,
    ]
    for detour, key in enumerate(keys):
        groups: dict[Hashable, dict] = defaultdict(dict)
        for monomial, weight in p.terms.items():
            groups[key(monomial)][monomial] = weight
        if len(groups) > 1:
            yield suprema.through(*map(Poly, groups.values()), detour=detour)


def _through_equal(suprema: Suprema, p: Poly, other: Poly) -> Known:
    return added(suprema.context, suprema.within(other), suprema.shown(other - p, "=="))


def _by_links(suprema: Suprema, p: Poly) -> Iterator[Estimate]:
    """Take away a term that a hypothesis bounds, if what is left is no longer."""
    for use in suprema.instances(p.free):
        fact = use.clause[0].poly
        shared = (m for m, weight in fact.terms.items() if m in p.terms and weight * p.terms[m] < 0)
        for ratio in dict.fromkeys(-p.terms[m] / fact.terms[m] for m in shared):
            rest = p + fact * ratio
            if (growth := len(standard(rest).form.terms) - len(p.terms)) <= 0:
                prove = partial(_after_link, suprema, use, Poly.of(ratio), rest)
                yield Estimate(suprema.bound(rest), prove, detour=int(growth == 0))


def _after_link(suprema: Suprema, link: Use, ratio: Poly, rest: Poly) -> Known:
    return added(suprema.context, times(link, ratio), suprema.within(rest))


def _by_factors(suprema: Suprema, p: Poly) -> Iterator[Estimate]:
    """Take out a factor with no index. Of two factors, each is made the other."""
    factors = suprema.by_factor(p)
    first = next(iter(factors.values()))
    if all(factor * first.lead == first * factor.lead for factor in factors.values()):
        common = first * (suprema.parameters.sign(first) / abs(first.lead))
        if common.terms and common.constant is None:
            inner = Poly({m: factor.lead / common.lead for m, factor in factors.items()})
            prove = lambda: added(suprema.context, suprema.scaled(suprema.within(inner), common))  # noqa: E731
            yield Estimate(common * suprema.bound(inner), prove)
    elif (
        len(factors) == 2
        and _are_alike(*factors)
        and len({suprema.parameters.sign(x) for x in factors.values()}) == 2
    ):
        difference = Poly.product(min(factors)) - Poly.product(max(factors))
        for part in (difference * factors[min(factors)], -difference * factors[max(factors)]):
            yield suprema.through(part, p - part, detour=1)


def _are_alike(a: Monomial, b: Monomial) -> bool:
    return [(atom.kind, atom.free) for atom in a] == [(atom.kind, atom.free) for atom in b]
