"""A claim that fails at some index also fails in a norm. That is the way to use a fixed-point equation."""

from collections.abc import Callable, Iterator

from verify.kernel.symbolic.atoms import variable
from verify.kernel.symbolic.binders import max_over
from verify.kernel.symbolic.polynomials import Node, Poly
from verify.kernel.symbolic.rules import read_poly
from verify.kernel.symbolic.terms import NAT
from verify.symbolic.search.context import Context
from verify.symbolic.search.facts import Known, Summand, Use, by_combination, by_law, write_poly
from verify.symbolic.search.matching import index_terms, names_in

Norm = Callable[[Context, Known], Known]  # from a negated goal that is an inequality to its consequence


def failing_indices(goal: Known) -> list[Node]:
    """The indices at which a negated goal says that the claim fails."""
    if len(goal.clause) != 1 or goal.forall or goal.relation == "==":
        return []
    indices = (index for monomial in goal.poly.terms for atom in monomial for index in index_terms(atom))
    return [x for x in dict.fromkeys(indices) if x.kind == "skolem" and not x.args and x.sort != NAT]


def _generalized(goal: Known) -> tuple[dict[Node, Node], Poly]:
    """A variable for each failing index, and the margin of failure at those variables."""
    general = {index: variable(f"e{n}", index.sort) for n, index in enumerate(failing_indices(goal))}
    return general, read_poly(write_poly(goal.poly * goal.direction, general))


def at_worst(context: Context, goal: Known) -> Known:
    """The largest margin is positive."""
    general, worst = _generalized(goal)
    summands = [Summand((Use(goal),), times=Poly.of(goal.direction))]
    for v in reversed(general.values()):
        bound = by_law("max_bounds", v, worst, fixed=context.fixed)
        summands.append(
            Summand((Use(bound, tuple((w, x) for x, w in general.items() if w in bound.forall)),))
        )
        worst = max_over(v, worst)
    return by_combination(summands, context.fixed)


def in_squares(context: Context, goal: Known) -> Known:
    """The sum of the squared margins is positive."""
    general, margin = _generalized(goal)
    square = by_combination([Summand(square=margin)], context.fixed)
    return by_combination(
        [Summand((Use(goal), Use(goal))), *_other_terms(context, square, general)], context.fixed
    )


def _other_terms(context: Context, term: Known, general: dict[Node, Node]) -> Iterator[Summand]:
    """The sum of a nonnegative term over its variables, less its value at the failing indices."""
    pairs = [(v, index) for index, v in general.items()]
    for n, (v, index) in enumerate(pairs):
        guard = Use(by_law("delta_at_most_one", v, index, fixed=context.fixed))
        settled = tuple((w, x) for w, x in pairs[:n] if w in term.forall)
        yield Summand((Use(term, settled), guard), tuple(w for w, _ in pairs[n:]))


def is_recursive(known: Known) -> bool:
    """Whether an array occurs both at a general index and under a sum or maximum."""
    atoms = [atom for literal in known.clause for atom in _outside_binders(literal.poly)]
    plain = {atom.label for atom in atoms if atom.kind == "var" and atom.free}
    return any(plain & names_in(atom.polys[0]) for atom in atoms if atom.bound)


def _outside_binders(p: Poly) -> Iterator[Node]:
    for atom in (atom for monomial in p.terms for atom in monomial):
        yield atom
        yield from (inner for arg in atom.polys if not atom.bound for inner in _outside_binders(arg))
