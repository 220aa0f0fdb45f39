"""Proofs in the 1-norm: bound a sum of absolute values by the others that the statement has.

An entry is replaced by what an equation says that it is. The result is then written as a combination of the
terms whose sizes are spoken of, and the triangle inequality does the rest.
"""

from collections.abc import Iterator, Sequence
from itertools import islice, permutations, product

from verify.kernel.symbolic.atoms import absolute
from verify.kernel.symbolic.binders import substitute, sum_over
from verify.kernel.symbolic.clauses import holds
from verify.kernel.symbolic.polynomials import ONE, Monomial, Node, Poly
from verify.symbolic.search.conditions import MODEST, QUICK, establish_at
from verify.symbolic.search.context import Context, Refute
from verify.symbolic.search.facts import Known, Summand, Use, by_combination, by_law
from verify.symbolic.search.matching import factors_of, flatten, matches, patterns
from verify.symbolic.search.products import Products
from verify.symbolic.search.reductions import upright
from verify.symbolic.search.rewriting import prepare, simplified

_MAX_DIFFERENCES, _MAX_LEMMAS, _MAX_STEPS = 3, 2, 12

Part = tuple[Summand, Poly]  # a nonnegative multiplier, summed over some indices, and what it multiplies


def by_sizes(context: Context, refute: Refute) -> Known | None:
    goal = context.goals[-1]
    terms = upright(context, goal).poly.terms.items()
    norms = [found for m, weight in terms if weight > 0 and (found := _norm_in(context, m))]
    if len(norms) != 1:
        return None
    prepare(context)
    bound, inside = norms[0]
    equations, branch = _solving(context, inside), context.replacing(goal, goal)
    expanded = inside + Poly.total(x.literal().poly for x in equations)
    ways = islice(_combinations(context, expanded), _MAX_LEMMAS) if expanded.height else ()
    lemmas = [x for parts in ways if (x := _by_triangle(context, bound, inside, equations, parts, refute))]
    for lemma in [*lemmas, *_totals(context, bound, equations, refute)] if lemmas else ():
        branch.state(lemma)
    return refute(branch) if lemmas else None


def _norm_in(context: Context, monomial: Monomial) -> tuple[tuple[Node, ...], Poly] | None:
    """The indices and the term of a sum of absolute values."""
    bound, factors, _ = flatten(monomial)
    varying = [atom for atom in factors if atom.free]
    if not bound or [atom.kind for atom in varying] != ["abs"] or len(varying[0].polys[0].terms) < 2:
        return None
    names = dict(context.arbitrary(frozenset(bound)))
    return tuple(names.values()), substitute(varying[0].polys[0], names)


def _combinations(context: Context, p: Poly) -> Iterator[list[Part]]:
    """The ways to write a term by the differences of two entries whose sizes are spoken of."""
    sized = (x.polys[0] for x in context.atoms if x.kind == "abs" and x.free)
    differences = [x for x in sized if list(map(len, x.terms)) == [1, 1] and not x.height]
    seen = set()
    for order in permutations(differences[:_MAX_DIFFERENCES]):
        for leads in product(*(sorted(x.terms) for x in order)):
            parts = _divided(context, p, list(zip(order, leads, strict=True)))
            if parts and (key := frozenset(x.literal().poly for x, _ in parts)) not in seen:
                seen.add(key)
                yield parts


def _solving(context: Context, p: Poly) -> list[Summand]:
    """Multiples of equations that put sums in place of the entries of a term."""
    found = []
    for monomial, weight in p.terms.items():
        for _, summand in Products(context).of_facts(flatten(monomial), 1, 1, equalities_only=True):
            equation = summand.literal().poly
            if equation.height and monomial in equation.terms and not Poly({monomial: weight}).height:
                found.append(summand._replace(times=summand.times * (-weight / equation.terms[monomial])))
                break
    return found


def _divided(context: Context, p: Poly, differences: Sequence[tuple[Poly, Monomial]]) -> list[Part] | None:
    """`p` as a combination of the differences. Each takes away the one of its entries that it comes with."""
    parts = []
    for difference, lead in differences:
        whole = Known((holds(difference, "=="),), difference.free)
        pattern = next(x for x, m in zip(patterns(whole), difference.terms, strict=True) if m == lead)
        for _ in range(_MAX_STEPS):
            found = ((m, match) for m in p.terms for match in matches(pattern, flatten(m)))
            monomial, match = next(found, ((), None))
            if match is None:
                break
            factor, multiplier = match.use.clause[0].poly, Poly.product(match.rest.factors)
            multiple = sum_over(match.rest.bound, multiplier * factor)
            signed = next(Products(context).signed(match.rest, 0, factor.free), None)
            if signed is None or monomial not in multiple.terms or signed[0].over != match.rest.bound:
                return None
            scale = p.terms[monomial] / multiple.terms[monomial]
            size = signed[0]._replace(over=()).literal().poly
            parts.append((signed[0], factor * (scale * multiplier.lead / size.lead)))
            p -= multiple * scale
    return None if p.terms else parts


def _by_triangle(
    context: Context,
    bound: tuple[Node, ...],
    inside: Poly,
    equations: list[Summand],
    parts: list[Part],
    refute: Refute,
) -> Known | None:
    """That the sum of the sizes of a term is at most that of its parts."""
    branch = context.child()
    for side in (ONE, -ONE):
        laws = ((x, Use(by_law("abs_bounds", factor * side, fixed=context.fixed))) for x, factor in parts)
        summands = [x._replace(uses=(*x.uses, law)) for x, law in laws]
        above = by_combination(
            [*summands, *(x._replace(times=x.times * side) for x in equations)], context.fixed
        )
        branch.add(above)
    claim = above.poly - inside - absolute(inside)
    each = establish_at(branch, holds(claim, ">="), MODEST, refute)
    total = each and by_combination([Summand((Use(upright(context, each)),), bound)], context.fixed)
    return total and simplified(context, total)


def _totals(
    context: Context, bound: tuple[Node, ...], equations: list[Summand], refute: Refute
) -> Iterator[Known]:
    """Added up, an equation may settle the total of its array, as that of an occupancy measure."""
    for equation in equations:
        total = simplified(context, by_combination([equation._replace(over=bound)], context.fixed))
        factors = [x for literal in total.clause for x in factors_of(literal.poly) if x.height]
        if len(factors) == 1 and len(factors[0].terms) == 2:
            branch = context.child()
            branch.state(total)
            yield from filter(None, [establish_at(branch, holds(factors[0], "=="), QUICK, refute)])
