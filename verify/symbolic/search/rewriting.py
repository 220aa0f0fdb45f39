"""A chain of inequalities: the negated goal is weakened one step at a time, and simplified after each.

A step that loses too much shows at once, since the weaker goal then holds at a sample.
"""

import heapq
from collections.abc import Iterator
from itertools import chain, combinations, count, islice

from verify.kernel.symbolic.atoms import variable
from verify.kernel.symbolic.binders import substitute
from verify.kernel.symbolic.polynomials import ONE, Monomial, Poly
from verify.symbolic.search.conditions import MODEST, QUICK, at_once, knowing, meet_conditions
from verify.symbolic.search.context import Context, Refute
from verify.symbolic.search.facts import Known, Summand, Use, by_combination, law_behind
from verify.symbolic.search.ideas import marginal_bounds, weighted_square
from verify.symbolic.search.matching import flatten, without
from verify.symbolic.search.products import Products
from verify.symbolic.search.reductions import reductions, upright
from verify.symbolic.search.theory import cite_laws
from verify.symbolic.search.weighting import nonnegative_product, positive_means

_MAX_GOALS, _MAX_SEARCHED, _MAX_OFFERS, _MAX_REWRITES = 12, 2, 12, 60
_CANCELING = ("inverse_cancels", "inverse_at_most_one", "inverse_absorbs", "root_power")


def prepare(context: Context) -> None:
    """Add the signs of the atoms, and the laws by which they cancel."""
    cite_laws(context, 1)
    for known in list(marginal_bounds(context)):
        context.add(known)
    meet_conditions(context, QUICK)
    for known in list(positive_means(context)):
        context.state(known)
    meet_conditions(context, QUICK)


def by_rewriting(context: Context, refute: Refute) -> Known | None:
    first = context.goals[-1]
    if not _is_promising(first):
        return None
    prepare(context)
    if found := at_once(context, first, MODEST):
        return found
    for known in list(_squared_bounds(context, first)):
        context.state(known)
    order, seen, searched = count(), set[Poly](), list[Known]()
    agenda = [(0, next(order), simplified(context, upright(context, first)))]
    for _ in range(_MAX_GOALS):
        if not agenda or not (goal := heapq.heappop(agenda)[2]).clause:
            break
        searched += [goal] if goal.poly not in (first.poly, -first.poly) else []
        for weaker in (simplified(context, x) for x in _weakenings(context, goal)):
            if not weaker.clause:
                return weaker
            if weaker.poly not in {*seen, goal.poly} and not context.allows(weaker.clause[0]):
                seen.add(weaker.poly)
                heapq.heappush(agenda, (_length(weaker.poly), next(order), weaker))
    shortest = sorted(searched, key=lambda goal: _length(goal.poly))[:_MAX_SEARCHED]
    return next(filter(None, (refute(context.replacing(first, goal)) for goal in shortest)), None)


def _is_promising(goal: Known) -> bool:
    """Whether the goal has a sum with a log or a divisor in it, a root of a sum, or a product of sums."""
    flats = [flatten(monomial) for monomial in goal.poly.terms]
    return any(sum(atom.kind == "sum" for atom in m) > 1 for m in goal.poly.terms) or any(
        atom.kind in ("log", "inverse", "root") and (atom.height or not atom.free.isdisjoint(flat.bound))
        for flat in flats
        for atom in flat.factors
    )


def _size(monomial: Monomial) -> int:
    bound, factors, _ = flatten(monomial)
    return len(bound) + sum(1 + 4 * (atom.kind in ("log", "root")) for atom in factors)


def _length(p: Poly) -> int:
    return sum(map(_size, p.terms))


def simplified(context: Context, known: Known) -> Known:
    """A consequence of `p >= 0` or `p > 0`, with marginals summed out and divisors canceled."""
    if known.clause:
        context = knowing(context, [known.poly], QUICK, tier=1)
    products, simplest = Products(context), set[Monomial]()
    for _ in range(_MAX_REWRITES):
        waiting = [m for m in known.poly.terms if m not in simplest] if known.clause else []
        if not waiting:
            break
        offers = _removing(products, known.poly, waiting[0])
        if summand := next((x for x in offers if _shortens(x, waiting[0])), None):
            known = by_combination([Summand((Use(known),)), summand], context.fixed)
        else:
            simplest.add(waiting[0])
    return known


def _removing(products: Products, p: Poly, monomial: Monomial) -> Iterator[Summand]:
    """Multiples of one fact that cancel a monomial when they are added to `p`."""
    for _, summand in products.of_facts(flatten(monomial), -1 if p.terms[monomial] > 0 else 1, 1):
        literal = summand.literal()
        if monomial in literal.poly.terms:
            scale = -p.terms[monomial] / literal.poly.terms[monomial]
            if scale > 0 or literal.signs == {0}:
                yield summand._replace(times=summand.times * scale)


def _shortens(summand: Summand, monomial: Monomial) -> bool:
    """Whether a product trades the monomial for a shorter one, at no loss."""
    others = [m for m in summand.literal().poly.terms if m != monomial]
    facts = [use.known for use in summand.uses if len(use.known.poly.terms) > 1]
    is_exact = all(law_behind(x) in _CANCELING or (x.reason is None and x.relation == "==") for x in facts)
    return is_exact and len(others) <= 1 and all(_size(m) < _size(monomial) for m in others)


def _weakenings(context: Context, goal: Known) -> Iterator[Known]:
    yield from (upright(context, x) for x in reductions(context, goal, 0, clears=False))
    products = Products(knowing(context, [goal.poly], QUICK))
    for monomial, weight in goal.poly.terms.items():
        offers = (x for x in _removing(products, goal.poly, monomial) if _is_stated_bound(context, x))
        squares = _cauchy_schwarz(products.context, monomial, Poly.of(weight)) if weight > 0 else ()
        for summand in chain(islice(offers, _MAX_OFFERS) if flatten(monomial).bound else (), squares):
            yield by_combination([Summand((Use(goal),)), summand], context.fixed)


def _is_stated_bound(context: Context, summand: Summand) -> bool:
    facts = [use.known for use in summand.uses if len(use.known.poly.terms) > 1]
    return all(x in context.stated and x.forall and x.relation != "==" for x in facts)


def _squared_bounds(context: Context, goal: Known) -> Iterator[Known]:
    """From `0 <= x <= y`, that `x**2 <= y**2`, for the arrays that are squared."""
    flats = [flatten(m) for atom in context.atoms for p in atom.polys for m in p.terms]
    squared = {
        x.label for flat in flats for x in flat.factors if x.kind == "var" and flat.factors.count(x) > 1
    }
    for known in (upright(context, x) for x in context.units if x.reason is None and x.forall):
        below = Poly({m: -weight for m, weight in known.poly.terms.items() if weight < 0})
        is_lone = known.relation in (">", ">=") and list(map(len, below.terms)) == [1]
        if is_lone and min(below.terms)[0].label in squared and (sign := nonnegative_product(context, below)):
            parts = [Summand((Use(known), Use(known))), Summand((Use(known), Use(sign)), times=Poly.of(2))]
            yield by_combination(parts, context.fixed)


def _cauchy_schwarz(context: Context, monomial: Monomial, weight: Poly) -> Iterator[Summand]:
    """The square of the sum of w*x*y is at most the product of the sums of w*x**2 and w*y**2."""
    for total in (x for x in dict.fromkeys(monomial) if x.kind == "sum" and monomial.count(x) > 1):
        outside = nonnegative_product(context, Poly.product(without(monomial, (total, total)) or ()) * weight)
        if outside is None:
            continue
        bound, factors, _ = flatten((total,))
        swap = {v: variable(f"m{n}", v.sort) for n, v in enumerate(bound)}
        for pair in dict.fromkeys([*combinations(factors, 2), *combinations(factors, 1)]):
            w, (x, y, *_) = Poly.product(without(factors, pair) or ()), (*map(Poly.of, pair), ONE)
            minor = x * substitute(y, swap) - y * substitute(x, swap)
            for summand in weighted_square(context, (*bound, *swap.values()), w * substitute(w, swap), minor):
                product = summand._replace(uses=(*summand.uses, Use(outside)))
                if scale := -product.literal().poly.terms.get(monomial, 0):
                    yield product._replace(times=product.times * weight * (1 / scale))
