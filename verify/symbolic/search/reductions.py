"""Consequences of the negated goal with fewer logs, roots or denominators, to be refuted in its place."""

from collections.abc import Iterator

from verify.kernel.symbolic.polynomials import ONE, Monomial, Node, Poly
from verify.symbolic.search.conditions import MODEST, apply_law, knowing, nonnegative
from verify.symbolic.search.context import Context
from verify.symbolic.search.facts import Known, Summand, Use, by_combination, law_behind
from verify.symbolic.search.logarithms import without_logs
from verify.symbolic.search.matching import flatten, without

_MAX_DENOMINATORS = 6
_MAX_TERMS = 200


def reductions(context: Context, goal: Known, tier: int, *, clears: bool = True) -> Iterator[Known]:
    """`goal` is an inequality without general indices. A consequence that can hold is of no use."""
    for option in _options(context, goal, tier, clears):
        if option is not goal and (not option.clause or _may_be_refuted(context, option)):
            yield option


def _may_be_refuted(context: Context, known: Known) -> bool:
    return len(known.poly.terms) <= _MAX_TERMS and not context.allows(known.clause[0])


def _options(context: Context, goal: Known, tier: int, clears: bool) -> Iterator[Known]:
    kinds = {atom.kind for monomial in goal.poly.terms for atom in flatten(monomial).factors}
    if "log" in kinds:
        for bounded in without_logs(context, _without_abs(context, upright(context, goal))):
            yield cleared(context, bounded) if clears else bounded
    elif "root" in kinds:
        yield from _squared(context, upright(context, cleared(context, _without_abs(context, goal))))
    elif "inverse" in kinds and tier:
        yield cleared(context, goal)


def without_denominators(context: Context) -> Iterator[Known]:
    """The hypotheses, and the bounds that maxima give, multiplied by their denominators."""
    for known in (
        known for known in context.units if known not in context.focus and _atoms(known, "inverse")
    ):
        if known.reason is None or law_behind(known) == "max_bounds":
            renamed = by_combination([Summand((Use(known, context.arbitrary(known.forall)),))], context.fixed)
            if (product := cleared(context, renamed)) is not renamed:
                yield product


def upright(context: Context, goal: Known) -> Known:
    """The same inequality, reading `> 0` or `>= 0`."""
    if not goal.clause or goal.direction > 0:
        return goal
    return by_combination([Summand((Use(goal),), times=-ONE)], context.fixed)


def _atoms(goal: Known, kind: str) -> list[Node]:
    """The factors of one kind that lie outside every sum, outermost first."""
    found = {atom for x in goal.clause for monomial in x.poly.terms for atom in monomial if atom.kind == kind}
    return sorted(found, key=lambda atom: (-len(atom), atom))


def rewritten(context: Context, goal: Known, equality: Known, old: Monomial) -> Known:
    """Use an equality to remove each multiple of its monomial `old`."""
    while goal.clause:
        quotient = {rest: w for m, w in goal.poly.terms.items() if (rest := without(m, old)) is not None}
        if not quotient:
            break
        times = Poly(quotient) * (-1 / equality.poly.terms[old])
        goal = by_combination([Summand((Use(goal),)), Summand((Use(equality),), times=times)], context.fixed)
    return goal


def _without_abs(context: Context, goal: Known) -> Known:
    for atom in _atoms(goal, "abs"):
        laws = (apply_law(context, "abs_exact", [p], MODEST) for p in (atom.polys[0], -atom.polys[0]))
        if equality := next(filter(None, laws), None):
            goal = rewritten(context, goal, equality, (atom,))
    return goal


def cleared(context: Context, goal: Known) -> Known:
    """Multiply by each denominator whose sign is known."""
    kept: set[Node] = set()
    for _ in range(_MAX_DENOMINATORS):
        atom = next((atom for atom in _atoms(goal, "inverse") if atom not in kept), None)
        if atom is None or len(goal.poly.terms) > _MAX_TERMS:
            break
        if (product := _times_denominator(context, goal, atom)) is None:
            kept.add(atom)
        goal = product or goal
    return goal


def _times_denominator(context: Context, goal: Known, atom: Node) -> Known | None:
    [below] = atom.polys
    context = knowing(context, [below], MODEST)
    signs = (nonnegative(context, p, MODEST, strict=True) for p in (below, -below))
    sign = next(filter(None, signs), None)
    if sign is None or (cancels := apply_law(context, "inverse_cancels", [below], MODEST)) is None:
        return None
    factor = sign.clause[0].poly
    degree = max(monomial.count(atom) for monomial in goal.poly.terms)
    # With u = below*atom, a term has u**k, and u**k - 1 is (u - 1)*(1 + u + ... + u**(k - 1)).
    excess = Poly.total(
        Poly({tuple(x for x in monomial if x != atom): weight})
        * below ** (degree - monomial.count(atom))
        * (below * atom) ** power
        for monomial, weight in goal.poly.terms.items()
        for power in range(monomial.count(atom))
    )
    times = -excess * (factor.lead / below.lead) ** degree
    product = Summand((Use(goal), *[sign] * degree))
    return by_combination([product, Summand((Use(cancels),), times=times)], context.fixed)


def _squared(context: Context, goal: Known) -> Iterator[Known]:
    """`a > b >= 0` gives `a**2 > b**2`. The roots go to one side, or else each term goes by its sign."""
    roots = [atom for atom in _atoms(goal, "root") if atom.label == "2"]
    terms = goal.poly.terms.items() if roots else ()
    rooted = Poly({m: w for m, w in terms if any(m.count(atom) % 2 for atom in roots)})
    negative = Poly({m: w for m, w in terms if w < 0})
    sides = [-rooted, rooted - goal.poly, -negative] if rooted.terms else []
    for smaller in dict.fromkeys(side for side in sides if side.terms):
        if (sign := nonnegative(context, smaller, MODEST)) is None:
            continue
        twice = Poly.of(2 * smaller.lead / sign.clause[0].poly.lead)
        squares = [Summand((Use(goal), Use(goal))), Summand((Use(goal), sign), times=twice)]
        squared = _without_squared_roots(context, by_combination(squares, context.fixed), roots)
        if not squared.clause or _rooted_terms(squared, roots) < _rooted_terms(goal, roots):
            yield squared
            return


def _rooted_terms(goal: Known, roots: list[Node]) -> int:
    return len({found for m in goal.poly.terms if (found := tuple(x for x in m if x in roots))})


def _without_squared_roots(context: Context, goal: Known, roots: list[Node]) -> Known:
    for atom in roots:
        if equality := apply_law(context, "root_power", [atom.polys[0], Poly.of(2)], MODEST):
            goal = rewritten(context, goal, equality, (atom, atom))
    return goal
