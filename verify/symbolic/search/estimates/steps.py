"""Small derivations that need no search. Each fact here reads `p >= 0`, `p > 0` or `p == 0`."""

from collections.abc import Mapping, Sequence

from verify.kernel.symbolic.binders import argmax, max_over, substitute
from verify.kernel.symbolic.clauses import ANY_SIGN
from verify.kernel.symbolic.polynomials import ONE, Node, Poly
from verify.symbolic.search.context import Context
from verify.symbolic.search.facts import Known, Summand, Use, by_combination, by_law


class Stuck(Exception):
    """A planned step cannot be proved."""


class Contradiction(Exception):
    """A step has reached the empty clause, which ends the proof."""

    def __init__(self, known: Known) -> None:
        self.known = known


def added(context: Context, *parts: Known | Use | Summand) -> Known:
    uses = (Use(x) if isinstance(x, Known) else x for x in parts)
    known = by_combination([Summand((x,)) if isinstance(x, Use) else x for x in uses], context.fixed)
    if not known.clause:
        raise Contradiction(known)
    if known.clause[0].signs == ANY_SIGN:
        raise Stuck
    return known


def times(fact: Known | Use, factor: Poly) -> Summand:
    return Summand((Use(fact) if isinstance(fact, Known) else fact,), times=factor)


def at(known: Known, indices: Mapping[Node, Node]) -> Use:
    return Use(known, tuple((v, x) for v, x in indices.items() if v in known.forall))


def needed(found: Known | None) -> Known:
    if found is None or not found.clause:
        raise Stuck
    return found


def largest(variables: Sequence[Node], p: Poly) -> Poly:
    for v in reversed(variables):
        p = max_over(v, p)
    return p


def below_largest(context: Context, variables: Sequence[Node], p: Poly) -> Known:
    """That `p` is at most its largest value."""
    bodies = (largest(variables[n:], p) for n in range(1, len(variables) + 1))
    laws = (by_law("max_bounds", v, x, fixed=context.fixed) for v, x in zip(variables, bodies, strict=True))
    return added(context, *laws)


def attained(context: Context, variables: Sequence[Node], p: Poly) -> tuple[dict[Node, Node], Known]:
    """Where `p` is largest, and that the largest value less the value there is 0."""
    place: dict[Node, Node] = {}
    laws = []
    for n, v in enumerate(variables, 1):
        body = largest(variables[n:], substitute(p, place))
        laws.append(by_law("max_attained", v, body, fixed=context.fixed))
        place[v] = argmax(v, body)
    return place, added(context, *laws)


def without_abs(context: Context, known: Known) -> list[Known]:
    """From `c - abs(e) >= 0`, that c is above both e and -e. Any other fact stays as it is."""
    sizes = [m for m, weight in known.poly.terms.items() if weight < 0 and [x.kind for x in m] == ["abs"]]
    if len(sizes) != 1 or known.relation == "==":
        return [known]
    [inside], scale = sizes[0][0].polys, Poly.of(-known.poly.terms[sizes[0]])
    laws = (by_law("abs_bounds", inside * side, fixed=context.fixed) for side in (ONE, -ONE))
    return [added(context, known, times(law, scale)) for law in laws]
