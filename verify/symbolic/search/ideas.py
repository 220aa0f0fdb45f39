"""Auxiliary terms and lemmas worth trying. Each is only a suggestion, which the tactics must prove."""

from collections.abc import Iterable, Iterator
from itertools import combinations

from verify.kernel.symbolic.atoms import inverse, variable
from verify.kernel.symbolic.binders import max_over, substitute
from verify.kernel.symbolic.clauses import Literal, holds
from verify.kernel.symbolic.forms import OPAQUE, Scope, normal_form
from verify.kernel.symbolic.polynomials import ONE, Monomial, Node, Poly
from verify.kernel.symbolic.terms import NAT, Term, binds, children
from verify.symbolic.search.context import Context
from verify.symbolic.search.facts import Known, Summand, Use, by_combination, by_law
from verify.symbolic.search.matching import Flat, flatten, generic, names_in, without
from verify.symbolic.search.products import Products

_MAX_COMPARED_SQUARES = 3
_MAX_SQUARED_TERMS = 12


def single_terms(context: Context) -> Iterator[Known]:
    """A sum of nonnegative terms is at least any one of them."""
    for atom in context.atoms:
        if atom.kind == "sum" and len(atom.bound) == 1 and (flat := flatten((atom,))).factors:
            [v] = flat.bound
            guard = Use(by_law("delta_at_most_one", v, variable("term", v.sort), fixed=context.fixed))
            for summand, _ in Products(context).signed(flat, 0, frozenset([v])):
                yield by_combination([summand._replace(uses=(*summand.uses, guard))], context.fixed)


def marginal_bounds(context: Context) -> Iterator[Known]:
    """An entry that is a sum of nonnegative terms has their sign, and bounds each."""
    # Only logs and divisors need this often enough to pay for it at the first level.
    wanted = frozenset().union(*(names_in(a.polys[0]) for a in context.atoms if a.kind in ("log", "inverse")))
    for known in (known for known in context.stated if len(known.clause) == 1 and known.relation == "=="):
        monomials = sorted(known.poly.terms)
        if [[atom.kind for atom in m] for m in monomials] != [["sum"], ["var"]]:
            continue
        total, (entry,) = monomials
        if entry.label in wanted and len((flat := flatten(total)).bound) == 1:
            [v] = flat.bound
            guard = Use(by_law("delta_at_most_one", v, variable("term", v.sort), fixed=context.fixed))
            for whole, _ in Products(context).signed(flat, 0, frozenset([v])):
                scale = Poly.of(-whole.literal().poly.lead / known.poly.terms[total])
                for summand in (whole, whole._replace(uses=(*whole.uses, guard))):
                    yield by_combination([summand, Summand((Use(known),), times=scale)], context.fixed)


def deviations(context: Context, goal: Known) -> Iterator[Summand]:
    """For a sum `m` of terms `a` that the goal squares, and weights `b`, the sum of `(a - m*b)**2/b`."""
    squared = (atom for monomial in goal.poly.terms for atom in monomial if monomial.count(atom) > 1)
    for total in dict.fromkeys(atom for atom in squared if atom.kind == "sum"):
        bound, factors, sign = flatten((total,))
        for own in (atom for atom in factors if atom.kind == "var" and len(factors) > 1):
            value = Poly.product(without(factors, (own,)) or ()) * sign
            yield from weighted_square(context, bound, Poly.of(own), value - total)
        for weight in _reciprocals(context, bound):
            yield from weighted_square(
                context, bound, weight, Poly.product(factors) * sign - inverse(weight) * total
            )


def _reciprocals(context: Context, indices: tuple[Node, ...]) -> Iterator[Poly]:
    """The inverses among the atoms that have general indices like these, at these."""
    for atom in (atom for atom in context.atoms if atom.kind == "inverse"):
        general = sorted(atom.free - context.fixed, key=lambda v: (v.sort, v))
        if [v.sort for v in general] == [v.sort for v in indices]:
            yield substitute(Poly.of(atom), dict(zip(general, indices, strict=True)))


def minors(context: Context, goal: Known) -> Iterator[Summand]:
    """For a product of the sums of `u*a**2` and `u*b**2`, the weighted squares of the 2 by 2 minors."""
    for monomial in goal.poly.terms:
        for pair in combinations([atom for atom in monomial if atom.kind == "sum"], 2):
            first, second = (flatten((atom,)) for atom in pair)
            if first.bound == second.bound and (split := _common_weight(first.factors, second.factors)):
                swap = {v: variable(f"m{n}", v.sort) for n, v in enumerate(first.bound)}
                u, a, b = split
                minor = a * substitute(b, swap) - b * substitute(a, swap)
                yield from weighted_square(
                    context, (*first.bound, *swap.values()), u * substitute(u, swap), minor
                )


def _common_weight(f: Monomial, g: Monomial) -> tuple[Poly, Poly, Poly] | None:
    """`u`, `a` and `b` such that `f` is `u*a**2` and `g` is `u*b**2`, once denominators cancel."""
    u = a = b = ONE
    for base in dict.fromkeys(x.polys[0] if x.kind == "inverse" else Poly.of(x) for x in (*f, *g)):
        m, n = (sum((Poly.of(x) == base) - (Poly.of(x) == inverse(base)) for x in side) for side in (f, g))
        if (m - n) % 2:
            return None
        least = min(m, n)
        u *= base**least if least >= 0 else inverse(base) ** -least
        a, b = a * base ** ((m - least) // 2), b * base ** ((n - least) // 2)
    return u, a, b


def weighted_square(context: Context, over: tuple[Node, ...], weight: Poly, base: Poly) -> Iterator[Summand]:
    """The sum of `weight*base**2`, if the weight is a product that is plainly nonnegative."""
    if len(weight.terms) == 1:
        for summand, sign in Products(context).signed(Flat(over, min(weight.terms)), 0, frozenset(over)):
            if sign > 0:
                yield summand._replace(square=summand.square * base)


def written_squares(term: Term, scope: Scope) -> Iterator[Poly]:
    """The sums that a formula squares, whose squares the normal form no longer shows."""
    if term[0] in OPAQUE or (
        binds(term) and term[0] not in ("series", "chain") and not isinstance(term[2], str)
    ):
        return
    if binds(term):
        scope = {
            **scope,
            term[1]: variable(f"q{len(scope)}{term[1]}", NAT if term[0] in ("series", "chain") else term[2]),
        }
    for inner in children(term):
        yield from written_squares(inner, scope)
    if term[0] == "pow" and term[2][0] == "num" and term[2][1] % 2 == 0 and term[2][1] > 0:
        base = normal_form(term[1], scope) ** int(term[2][1] // 2)
        if 1 < len(base.terms) <= _MAX_SQUARED_TERMS:
            yield generic(base, base.free)


def square_differences(bases: Iterable[Poly]) -> Iterator[Poly]:
    """Two written squares over the same indices are often compared through the square of their difference."""
    for a, b in combinations(list(dict.fromkeys(bases))[:_MAX_COMPARED_SQUARES], 2):
        if a.free == b.free:
            yield from (base for base in (a - b, a + b) if len(base.terms) > 2)


def minima(context: Context) -> Iterator[Poly]:
    """A strict hypothesis on a finite set has a positive margin: its least value."""
    for known in context.units:
        if known.reason is None and known.relation in ("<", ">"):
            yield from (
                max_over(v, known.poly * -known.direction) for v in sorted(known.forall) if v.sort != NAT
            )


def unsigned(context: Context) -> Iterator[Literal]:
    """Bounds to try for the atoms: a sign where none is known yet, strongest first, and at most 1."""
    for atom in context.atoms:
        p = Poly.of(atom)
        if atom.kind in ("var", "max", "log", "series", "sum", "function"):
            for literal in (holds(p, relation) for relation in (">", ">=", "<", "<=")):
                if not Products(context).plain_signs(p) <= literal.signs:
                    yield literal
        if atom.kind == "var" and atom.free and -1 not in Products(context).plain_signs(p):
            yield holds(p - 1, "<=")


def clause_products(context: Context) -> Iterator[list[Literal]]:
    """Cases cannot be taken under a sum. But `p == 0 or q == 0` gives `p*q == 0`, and so on."""
    for known in context.clauses:
        if known.reason is None and known.forall and len(known.clause) == 2:
            product = known.clause[0].poly * known.clause[1].poly
            yield [holds(product, relation) for relation in ("==", ">=", "<=")]


def completed_squares(goal: Known) -> Iterator[Summand]:
    """The squares that remove, one after another, the atoms in which the claim is a convex quadratic."""
    claim = goal.poly * -goal.direction
    while atom := next((m[0] for m in sorted(claim.terms) if _is_convex_in(claim, m)), None):
        slope = Poly(
            {tuple(x for x in m if x != atom): w for m, w in claim.terms.items() if m.count(atom) == 1}
        )
        curvature = claim.terms[atom, atom]
        base = slope * (1 / (2 * curvature)) + atom
        if len(base.terms) > _MAX_SQUARED_TERMS:
            return
        yield Summand(square=base)
        claim -= base**2 * curvature


def _is_convex_in(p: Poly, square: Monomial) -> bool:
    if len(square) != 2 or square[0] != square[1] or p.terms[square] < 0:
        return False
    return all(m == square or m.count(square[0]) < 2 for m in p.terms)
