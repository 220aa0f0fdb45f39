"""Refuting a context: meeting the conditions of clauses, combining facts, and splitting into cases."""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from verify.kernel.symbolic.clauses import Clause, Literal, holds
from verify.kernel.symbolic.polynomials import Node, Poly
from verify.symbolic.search.closure import Closure
from verify.symbolic.search.context import Context
from verify.symbolic.search.facts import (
    Case,
    Known,
    Summand,
    Use,
    by_cases,
    by_combination,
    by_law,
    relation_of,
)
from verify.symbolic.search.ideas import extremes, minima, termwise, unsigned
from verify.symbolic.search.matching import names_in
from verify.symbolic.search.products import Products
from verify.symbolic.search.semidefinite import complete_squares
from verify.symbolic.search.theory import cite_laws, law_behind, note_atoms


class Effort(NamedTuple):
    candidates: int  # for a case that cannot be split further
    splits: int
    tier: int
    at_extreme: bool = False  # look at the index where the claim fails worst

    @property
    def for_conditions(self) -> int:
        return (24, 40, 100, 200)[self.tier]


def refute(context: Context, effort: Effort) -> Known | None:
    """A contradiction, if one is found with this effort."""
    saturate(context, effort)
    if context.contradiction:
        return context.contradiction
    for known in context.focus:
        if len(known.clause) > 1 and not known.forall and known.clause not in context.done:
            return split(context, Use(known), effort)
    if open_equation := next(_disequalities(context, context.focus), None):
        found = _identity(context, open_equation, effort.candidates) or _by_terms(context, effort)
        return found or _split_on_sign(context, open_equation, effort)
    if effort.at_extreme:
        _move_to_extreme(context, effort)
        return refute(context, effort._replace(at_extreme=False))
    closure = _seeded(context, effort)
    if found := closure.search(max(40, effort.candidates // 4)) or _by_terms(context, effort):
        return found
    if effort.splits and (choice := next(_splits(context, closure.kinks), None)):
        return split(context, choice, effort._replace(splits=effort.splits - 1))
    return closure.search(effort.candidates) or (complete_squares(closure) if effort.tier else None)


def split(context: Context, source: Use, effort: Effort) -> Known | None:
    """Refute each literal of a clause. If one case fails, no other split would help."""
    cases = []
    for literal in source.clause:
        branch, assumption = context.assuming(literal, is_goal=_is_goal(context, source))
        branch.done.add(source.clause)
        found = _at_once(branch, assumption, 12) or refute(branch, effort)
        if found is None or assumption not in found.assumptions:
            return found
        cases.append(Case(assumption, found))
    return by_cases(source, cases, context.fixed)


def _is_goal(context: Context, source: Use) -> bool:
    """Whether the cases are those of the negated goal."""
    polys = {known.poly for known in context.goals if known.clause and known.relation == "!="}
    return source.known in context.goals or source.clause[0].poly in polys


def _splits(context: Context, kinks: list[Node]) -> Iterator[Use]:
    def law(name: str, *arguments: Node | Poly) -> Use:
        return Use(by_law(name, *arguments, fixed=context.fixed))

    def options() -> Iterator[Use]:
        yield from (law("dichotomy", atom.polys[0]) for atom in kinks)
        for known in context.clauses:
            if law_behind(known) is None:
                yield from (use for use in context.instances(known) if not _satisfied(context, use))
        yield from (law("trichotomy", use.clause[0].poly) for use in _disequalities(context, context.units))
        for atom in (atom for atom in context.atoms if context.is_ground(atom)):
            if atom.kind == "delta":
                yield law("delta_binary", *atom.indices)
            elif atom.kind in ("inverse", "log") and not _at_once_from(
                context, holds(atom.polys[0], "=="), 12
            ):
                factors = min(atom.polys[0].terms) if len(atom.polys[0].terms) == 1 else [atom.polys[0]]
                yield from (law("trichotomy", Poly.of(factor)) for factor in factors)

    return (use for use in options() if len(use.clause) > 1 and use.clause not in context.done)


def _satisfied(context: Context, use: Use) -> bool:
    return any(_at_once_from(context, literal.negated(), 12) for literal in use.clause)


def _disequalities(context: Context, facts: list[Known]) -> Iterator[Use]:
    for known in facts:
        if len(known.clause) == 1 and known.relation == "!=":
            for use in context.instances(known):
                if by_law("trichotomy", use.clause[0].poly).clause not in context.done:
                    yield use


def _split_on_sign(context: Context, disequality: Use, effort: Effort) -> Known | None:
    return split(context, Use(by_law("trichotomy", disequality.clause[0].poly, fixed=context.fixed)), effort)


def _identity(context: Context, disequality: Use, budget: int, rounds: int = 4) -> Known | None:
    closure = Closure(context, [disequality.known], rounds, equalities_only=True)
    closure.seed(disequality)
    return closure.search(budget)


def _seeded(context: Context, effort: Effort) -> Closure:
    goals = [known for known in context.focus if known in context.units and known.relation != "!="]
    goals = [known for known in goals if known in context.goals] or goals
    closure = Closure(context, goals)
    plain = [
        known
        for known in context.units
        if known.relation != "!=" and (known in goals or not law_behind(known))
    ]
    uses = [
        use
        for known in plain
        for use in islice(context.instances(known), 4 if known.forall and known not in goals else 64)
    ]
    for use in uses:
        closure.seed(use)
    for goal in (known for known in goals if effort.tier and not known.forall and known.relation != "=="):
        if divisors := _divisors(context, goal.poly):
            closure.seed(Use(goal), *divisors)
        for known in context.units if effort.tier >= 2 else ():
            if not known.forall and known.relation not in ("==", "!=") and len(known.poly.terms) <= 4:
                closure.seed(Use(goal), Use(known))
    return closure


def _divisors(context: Context, p: Poly) -> list[Use]:
    """Facts whose product clears the denominators of `p`."""
    uses = []
    for atom in dict.fromkeys(atom for monomial in p.terms for atom in monomial if atom.kind == "inverse"):
        known = establish(context, holds(atom.polys[0], ">"), 40) or establish(
            context, holds(atom.polys[0], "<"), 40
        )
        if known:
            uses += [Use(known)] * max(monomial.count(atom) for monomial in p.terms)
    return uses


def _at_once(context: Context, assumption: Known, budget: int) -> Known | None:
    """A contradiction that uses the assumption and needs no cases."""
    if context.contradiction or assumption.poly.constant is not None:
        return context.contradiction
    if assumption.relation == "!=":
        return _identity(context, Use(assumption), budget, rounds=1)
    if assumption.relation == "==":
        return _nonzero(context, assumption, budget)
    closure = Closure(context, [assumption], rounds=1 + (budget >= 40) + (budget >= 100))
    closure.seed(Use(assumption))
    return closure.search(budget)


def _nonzero(context: Context, equality: Known, budget: int) -> Known | None:
    for known in context.units:
        for use in context.instances(known) if known.relation == "!=" else ():
            if found := _clash(context, use, equality):
                return found
    for relation in (">", "<"):
        if strict := establish(context, holds(equality.poly, relation), budget):
            return _clash(context, Use(strict), equality)
    return None


def _clash(context: Context, disequality: Use, equality: Known) -> Known | None:
    p = disequality.clause[0].poly
    scale = -p.lead / equality.poly.lead if p.terms else 0
    if (p + equality.poly * scale).terms:
        return None
    return by_combination(
        [Summand((disequality,)), Summand((Use(equality),), times=Poly.of(scale))], context.fixed
    )


def _at_once_from(context: Context, literal: Literal, budget: int) -> Case | None:
    if Products(context).plain_signs(literal.poly) <= literal.signs:
        return None
    branch, assumption = context.assuming(literal, refocus=True)
    found = branch.contradiction or _at_once(branch, assumption, budget)
    return Case(assumption, found) if found else None


def establish(context: Context, literal: Literal, budget: int, effort: Effort | None = None) -> Known | None:
    """Prove a literal for all values of its indices that are not fixed, with cases only if given an effort."""
    binding = context.arbitrary(literal.poly.free - context.fixed)
    [instance] = Use(Known((literal,), frozenset()), binding).clause
    relation = relation_of(instance)
    poly = -instance.poly if relation in (">", "<=") else instance.poly
    source = Use(
        by_law("zero_or_not" if relation in ("==", "!=") else "dichotomy", poly, fixed=context.fixed)
    )
    if len(source.clause) < 2:
        return None
    wrong = 0 if relation in (">=", "<=", "!=") else 1
    case = _at_once_from(context, source.clause[wrong], budget)
    if case is None and effort is not None:
        branch, assumption = context.assuming(source.clause[wrong], refocus=True)
        case = (found := refute(branch, effort)) and Case(assumption, found)
    return case and by_cases(source, [case, None] if wrong == 0 else [None, case], context.fixed)


def saturate(context: Context, effort: Effort) -> None:
    """Cite the laws of the atoms, and turn clauses into plain facts where their conditions can be shown."""
    if effort.tier >= 2:
        for p in minima(context):
            note_atoms(context, p)
    cite_laws(context, effort.tier)
    for _ in range(3):
        before = len(context.units)
        for known in list(context.clauses):
            _discharge(context, known, effort.for_conditions)
        for known in [known for known in context.clauses if known.forall and law_behind(known) is None]:
            for use in islice(context.instances(known), 8):
                _reduce(context, use, use.clause, effort.for_conditions)
        for literal in unsigned(context) if effort.tier else ():
            if literal.negated() not in context.unrefuted:
                context.unrefuted[literal.negated()] = names_in(literal.poly)
                if sign := establish(context, literal, effort.for_conditions // 2):
                    context.add(sign)
        if context.contradiction or len(context.units) == before:
            return


def _discharge(context: Context, known: Known, budget: int) -> None:
    if known.forall or known not in context.focus:
        if _reduce(context, Use(known, context.arbitrary(known.forall)), known.clause, budget):
            context.clauses.remove(known)


def _reduce(context: Context, source: Use, keys: Clause, budget: int) -> bool:
    """Refute all literals but one. A law's last literal is its conclusion; any of a hypothesis may be."""
    is_law = law_behind(source.known) is not None
    cases: list[Case | None] = []
    for key, literal in zip(keys, source.clause, strict=True):
        last = len(cases) == len(keys) - 1
        skip = (last and None not in cases) or key in context.unrefuted
        cases.append(None if skip else _at_once_from(context, literal, budget))
        if cases[-1] is None and not skip:
            context.unrefuted[key] = names_in(key.poly)
        if cases.count(None) > 1 or (is_law and None in cases and not last):
            return False
    context.add(by_cases(source, cases, context.fixed))
    return True


def _by_terms(context: Context, effort: Effort) -> Known | None:
    """Compare two sums term by term, which allows cases that differ from one term to the next."""
    known = context.focus[0] if context.focus else None
    if known is None or len(known.clause) > 1 or known.forall or ("terms", known) in context.done:
        return None
    context.done.add(("terms", known))
    if (found := termwise(known.poly)) is None:
        return None
    wanted = Literal(found, known.clause[0].negated().signs)
    modest = effort._replace(candidates=effort.candidates // 4, at_extreme=False)
    if known.relation == "==" or (each := establish(context, wanted, 12, modest)) is None:
        return None
    context = context.child()
    context.add(each)
    return _at_once(context, known, 40)


def _move_to_extreme(context: Context, effort: Effort) -> None:
    for known in context.focus:
        if (worst := extremes(known)) is not None:
            note_atoms(context, worst.poly)
            saturate(context, effort)
            if found := establish(context, worst, 60):
                context.add(found)
                context.focus, context.goals = [found], [found]
                return
