"""Refuting a negated goal by estimates. They are listed without proof, and only those used get one."""

import heapq
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import chain, count, product

from verify.kernel.symbolic.atoms import variable
from verify.kernel.symbolic.binders import opened
from verify.kernel.symbolic.polynomials import ONE, Node, Poly
from verify.kernel.symbolic.rules import read_poly
from verify.kernel.symbolic.terms import NAT
from verify.symbolic.search.conditions import MODEST, apply_law
from verify.symbolic.search.context import Context, Refute
from verify.symbolic.search.estimates.means import Means
from verify.symbolic.search.estimates.parametric import Parameters
from verify.symbolic.search.estimates.soft import two_soft_maxima
from verify.symbolic.search.estimates.splits import splits
from verify.symbolic.search.estimates.steps import (
    Contradiction,
    Stuck,
    added,
    at,
    attained,
    below_largest,
    needed,
    times,
    without_abs,
)
from verify.symbolic.search.estimates.suprema import Estimate, Suprema, indices_of, standard
from verify.symbolic.search.facts import Case, Known, Use, by_cases, by_law, write_poly
from verify.symbolic.search.matching import index_terms
from verify.symbolic.search.reductions import cleared, rewritten, upright

_CHECKPOINTS = (12, 40, 120, 300)  # the numbers of terms after which a plan is sought
_MAX_SPLITS = 2

Row = tuple[Poly, Callable[[], Known]]  # a term without indices that is at least 0, and its proof


def by_estimates(context: Context, refute: Refute) -> Known | None:
    """`refute` is for the small goals that are left, such as the last one, on the parameters alone."""
    goal = context.goals[-1]
    if not any(known.poly.height for known in context.units):
        return None
    parameters = Parameters(context)
    if not parameters.samples or parameters.covers(goal.poly):
        return None
    try:
        return _Planner(parameters, refute).refuted(context, upright(context, goal), _MAX_SPLITS)
    except Contradiction as found:
        return found.known
    except Stuck:
        return None


def _maxima(p: Poly) -> list[Node]:
    return list(dict.fromkeys(x for m in p.terms for x in m if x.kind == "max" and not x.free))


def _unwrapped(maximum: Node) -> tuple[list[Node], Poly]:
    """The indices and the term of a maximum of maxima."""
    [v], body = opened(maximum, ())
    inner = [m[0] for m, weight in body.terms.items() if len(m) == 1 and m[0].kind == "max" and weight == 1]
    if len(body.terms) > 1 or not inner:
        return [v], body
    more, body = _unwrapped(inner[0])
    return [v, *more], body


def _is_norm(maximum: Node) -> bool:
    """Whether a maximum is the goal's own, and not part of a term at a failing index."""
    has_size = any(atom.kind == "abs" for m in _unwrapped(maximum)[1].terms for atom in m)
    return has_size or all(x.sort == NAT for x in index_terms(maximum))


def _step_counts(p: Poly) -> set[Node]:
    return {x for m in p.terms for atom in m for x in index_terms(atom) if x.sort == NAT}


def _hypotheses(context: Context) -> Iterator[Known]:
    """Each as one or two inequalities. Those about all step counts are taken at the ones at hand."""
    units = [known for known in context.units if known.relation != "!="]
    at_hand = sorted({x for known in units if not known.forall for x in _step_counts(known.poly)})
    for known in (known for known in units if known is not context.goals[-1]):
        counts = sorted(v for v in known.forall if v.sort == NAT)
        for values in product(at_hand, repeat=len(counts)):
            use = at(known, dict(zip(counts, values, strict=True)))
            if _step_counts(use.clause[0].poly).issubset(at_hand):
                signs = (1, -1) if known.relation == "==" else (known.direction,)
                yield from (added(context, times(use, Poly.of(sign))) for sign in signs)
    for maximum in dict.fromkeys(x for known in units for x in _maxima(known.poly)):
        yield below_largest(context, *_unwrapped(maximum))


class _Planner:
    def __init__(self, parameters: Parameters, refute: Refute) -> None:
        self.parameters, self.context, self.refute = parameters, parameters.context, refute
        facts = []
        for known in _hypotheses(self.context):
            sides = without_abs(self.context, known)
            facts += [*sides, added(self.context, *sides)] if sides[1:] else sides
        self.suprema = Suprema(parameters, (known for known in facts if known.forall), refute)
        self.means = Means(self.suprema)
        ground = (known for known in facts if not known.forall and not parameters.covers(known.poly))
        self.rows: list[Row] = [(known.poly, partial(added, self.context, known)) for known in ground]
        self._agenda: list[tuple[int, int, Poly]] = []
        self._order = count()
        self._expanded: set[Poly] = set()

    def refuted(self, context: Context, goal: Known, splits_left: int) -> Known:
        """Go to where the goal's maxima are attained, and take cases on its absolute values."""
        coefficients = self.parameters.coefficients(goal.poly).items()
        for atom in (m[0] for m, c in coefficients if len(m) == 1 and self.parameters.sign(c) > 0):
            if atom.kind == "max" and _is_norm(atom):
                _, equation = attained(context, *_unwrapped(atom))
                return self.refuted(context, rewritten(context, goal, equation, (atom,)), splits_left)
            if atom.kind == "abs" and splits_left:
                return self._by_sign(context, goal, atom, splits_left - 1)
        return self._solved(context, goal)

    def _by_sign(self, context: Context, goal: Known, size: Node, splits_left: int) -> Known:
        source, cases = Use(by_law("dichotomy", size.polys[0], fixed=context.fixed)), []
        for literal, inside in zip(source.clause, (-size.polys[0], size.polys[0]), strict=True):
            branch, assumption = context.assuming(literal)
            exact = needed(apply_law(branch, "abs_exact", [inside], MODEST))
            try:
                found = self.refuted(context, rewritten(branch, goal, exact, (size,)), splits_left)
            except Contradiction as reached:
                found = reached.known
            cases.append(Case(assumption, found))
        return by_cases(source, cases, context.fixed)

    def _solved(self, context: Context, goal: Known) -> Known:
        if not goal.clause:
            return goal
        own, start = self._goal_rows(goal.poly), len(self._expanded)
        for limit in _CHECKPOINTS:
            while self._agenda and len(self._expanded) < start + limit:
                self._expand(*heapq.heappop(self._agenda)[::2])
            rows = [*own, *self.rows]
            for support in self.parameters.supports(goal.poly, [p for p, _ in rows]):
                with suppress(Stuck):
                    return self._carried_out(context, goal, [rows[n][1]() for n in support])
            if not self._agenda:
                break
        raise Stuck

    def _goal_rows(self, p: Poly) -> list[Row]:
        """Bounds on the goal's terms at the failing indices, and on its means."""
        indices = (x for m in p.terms for atom in m for x in index_terms(atom) if x.sort != NAT)
        failing = dict.fromkeys(x for x in indices if x.kind == "argmax" or not x.args)
        names = {x: variable(f"e{n}", x.sort) for n, x in enumerate(failing)}
        general, place = read_poly(write_poly(p, names)), {v: x for x, v in names.items()}
        constant, _, form, _ = standard(general)
        self.suprema.note_sides(form)
        worst, means = self.suprema.through(general - constant), _means_in(constant)
        rows = [(worst.bound - (p - constant), lambda: added(self.context, at(worst.prove(), place)))]
        rows += [(x.bound - means, x.prove) for x in self.means.estimates(means)]
        for bound, _ in rows:
            self._schedule(bound, 0)
        return rows

    def _schedule(self, bound: Poly, distance: int) -> None:
        for form in (form for form in self.suprema.forms_in(bound) if form not in self._expanded):
            heapq.heappush(self._agenda, (distance, next(self._order), form))

    def _expand(self, distance: int, form: Poly) -> None:
        if form in self._expanded:
            return
        self.context.deadline.check()
        self._expanded.add(form)
        own, suprema = self.suprema.bound(form), self.suprema
        for estimate in chain(
            splits(suprema, form), self.means.estimates(form), two_soft_maxima(suprema, form)
        ):
            self.rows.append((estimate.bound - own, partial(self._at_largest, form, estimate)))
            self._schedule(estimate.bound, distance + 1 + estimate.detour)

    def _at_largest(self, form: Poly, estimate: Estimate) -> Known:
        place, equation = attained(self.context, indices_of(form), form)
        return added(self.context, at(estimate.prove(), place), times(equation, -ONE))

    def _carried_out(self, context: Context, goal: Known, facts: Sequence[Known]) -> Known:
        """Placeholders may have stood for the same maximum, so the facts are chosen once more."""
        support = next(self.parameters.supports(goal.poly, [known.poly for known in facts]), None)
        if support is None:
            raise Stuck
        left = self.parameters.eliminated(goal, [facts[n] for n in support])
        for sign in self.parameters.denominators(left.poly):
            context.state(sign)
        left = cleared(context, left)
        found = self.refute(context.replacing(context.goals[-1], left)) if left.clause else left
        if found is None:
            raise Stuck
        return found


def _means_in(p: Poly) -> Poly:
    return Poly({m: w for m, w in p.terms.items() if any(x.kind == "sum" and x.polys != [ONE] for x in m)})
