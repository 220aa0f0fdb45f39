"""Refuting a context: combining facts, and splitting into cases where that is not enough."""

from collections.abc import Iterator
from itertools import chain, islice
from typing import NamedTuple

from verify.kernel.symbolic.clauses import Literal, holds
from verify.kernel.symbolic.polynomials import Node, Poly
from verify.symbolic.search.closure import Closure
from verify.symbolic.search.conditions import (
    at_once,
    establish,
    identity,
    is_impossible,
    meet_conditions,
    squeeze,
)
from verify.symbolic.search.context import Context
from verify.symbolic.search.facts import Case, Known, Use, by_cases, by_law
from verify.symbolic.search.ideas import extremes, minima, single_terms, termwise, unsigned
from verify.symbolic.search.semidefinite import complete_squares
from verify.symbolic.search.theory import cite_laws, law_behind, note_atoms

_QUICK = 24


class Effort(NamedTuple):
    candidates: int  # for a case that cannot be split further
    conditions: int  # candidates for each side condition
    splits: int
    tier: int  # how many of the rarer laws and ideas to bring in
    at_extreme: bool = False  # look at the index where the claim fails worst


def refute(context: Context, effort: Effort) -> Known | None:
    """A contradiction, if one is found with this effort."""
    for known in context.focus:
        if len(known.clause) > 1 and not known.forall and known.clause not in context.done:
            return _split(context, Use(known), effort)
    _saturate(context, effort)
    if context.contradiction:
        return context.contradiction
    if unequal := next(_disequalities(context, context.focus), None):
        found = identity(context, unequal, effort.candidates // 2) or _by_terms(context, effort)
        return found or _split(context, _law(context, "trichotomy", unequal.clause[0].poly), effort)
    if effort.at_extreme:
        moved = _at_extreme(context)
        return moved and refute(moved, effort._replace(at_extreme=False))
    closure, fewer = _seeded(context, effort), effort._replace(splits=effort.splits - 1)
    in_goal = [
        a
        for a in closure.kinks
        if any(a in m for known in context.focus if known.clause for m in known.poly.terms)
    ]
    if effort.splits and (kink := next(_splits(context, in_goal, every=False), None)):
        return closure.solve() or _split(context, kink, fewer)
    if found := closure.search(min(effort.candidates // 4, 400)) or _by_terms(context, effort):
        return found
    if effort.splits and (choice := next(_splits(context, closure.kinks, every=True), None)):
        return _split(context, choice, fewer)
    return closure.search(effort.candidates) or (complete_squares(closure) if effort.tier else None)


def _saturate(context: Context, effort: Effort) -> None:
    """Cite the laws of the atoms, and turn clauses into plain facts where their conditions can be shown."""
    first_time = effort.tier and "ideas" not in context.done
    context.done.add("ideas")
    for p in minima(context) if first_time and effort.tier >= 2 else ():
        note_atoms(context, p)
    cite_laws(context, effort.tier)
    meet_conditions(context, effort.conditions)
    if first_time:
        for known in list(single_terms(context)):
            context.add(known)
        for literal in unsigned(context):
            if sign := establish(context, literal, _QUICK):
                context.add(sign)
        meet_conditions(context, effort.conditions)


def _seeded(context: Context, effort: Effort) -> Closure:
    focus = [known for known in context.focus if known in context.units and known.relation != "!="]
    goals = [known for known in focus if known in context.goals] or focus
    closure = Closure(context, goals)
    for known in (known for known in [*goals, *context.units] if known.relation != "!="):
        limit = 64 if known in goals or not known.forall else 0 if law_behind(known) else 4
        for use in islice(context.instances(known), limit):
            closure.seed(use)
    for goal in (known for known in goals if effort.tier and not known.forall and known.relation != "=="):
        if divisors := _divisors(context, goal.poly):
            closure.seed(Use(goal), *divisors)
        for known in context.units:
            if not known.forall and "==" not in known.relation and "!" not in known.relation:
                if len(known.poly.terms) <= (1 if effort.tier < 2 else 4) or known is goal:
                    closure.seed(Use(goal), Use(known))
    return closure


def _divisors(context: Context, p: Poly) -> list[Use]:
    """Facts whose product clears the denominators of `p`."""
    uses = []
    for atom in dict.fromkeys(atom for monomial in p.terms for atom in monomial if atom.kind == "inverse"):
        signs = (establish(context, holds(atom.polys[0], relation), 40) for relation in "><")
        if known := next(filter(None, signs), None):
            uses += [Use(known)] * max(monomial.count(atom) for monomial in p.terms)
    return uses


def _law(context: Context, name: str, *arguments: Node | Poly) -> Use:
    return Use(by_law(name, *arguments, fixed=context.fixed))


def _split(context: Context, source: Use, effort: Effort) -> Known | None:
    """Refute each literal of a clause. If one case fails, no other split would help."""
    unequal = {known.poly for known in context.goals if known.clause and known.relation == "!="}
    is_goal = source.known in context.goals or source.clause[0].poly in unequal
    cases = []
    for literal in source.clause:
        branch, assumption = context.assuming(literal, is_goal=is_goal)
        branch.done.add(source.clause)
        if not (found := at_once(branch, assumption, _QUICK)):
            squeeze(branch, assumption, _QUICK)
            found = refute(branch, effort)
        if found is None or assumption not in found.assumptions:
            return found
        cases.append(Case(assumption, found))
    return by_cases(source, cases, context.fixed)


def _splits(context: Context, kinks: list[Node], every: bool) -> Iterator[Use]:
    """The clauses worth splitting, most promising first."""
    options = chain(
        (_law(context, "dichotomy", a.polys[0]) for a in kinks), _other_splits(context) if every else ()
    )
    return (use for use in options if len(use.clause) > 1 and use.clause not in context.done)


def _other_splits(context: Context) -> Iterator[Use]:
    for known in (known for known in context.clauses if law_behind(known) is None):
        for use in context.instances(known):
            if not any(is_impossible(context, literal.negated(), _QUICK) for literal in use.clause):
                yield use
    yield from (
        _law(context, "trichotomy", use.clause[0].poly) for use in _disequalities(context, context.units)
    )
    for atom in (atom for atom in context.atoms if context.is_ground(atom)):
        if atom.kind == "delta":
            yield _law(context, "delta_binary", *atom.indices)
        elif atom.kind in ("inverse", "log"):
            factors = min(atom.polys[0].terms) if len(atom.polys[0].terms) == 1 else [atom.polys[0]]
            for factor in map(Poly.of, factors):
                if not is_impossible(context, holds(factor, "=="), _QUICK):
                    yield _law(context, "trichotomy", factor)


def _disequalities(context: Context, facts: list[Known]) -> Iterator[Use]:
    for known in facts:
        if len(known.clause) == 1 and known.relation == "!=":
            for use in context.instances(known):
                if _law(context, "trichotomy", use.clause[0].poly).clause not in context.done:
                    yield use


def _by_terms(context: Context, effort: Effort) -> Known | None:
    """Compare two sums term by term, which allows cases that differ from one term to the next."""
    goal = context.goals[0] if context.goals else None
    if goal is None or len(goal.clause) != 1 or goal.forall or goal.relation == "==":
        return None
    if ("terms", goal) in context.done or (term := termwise(goal.poly)) is None:
        return None
    context.done.add(("terms", goal))
    modest = effort._replace(candidates=effort.candidates // 4, at_extreme=False)
    each = establish(
        context, Literal(term, goal.clause[0].negated().signs), _QUICK, lambda c: refute(c, modest)
    )
    if each is None:
        return None
    context = context.child()
    context.add(each)
    return at_once(context, goal, 40)


def _at_extreme(context: Context) -> Context | None:
    """Replace the index at which the claim fails by the one at which it fails worst."""
    for known in context.goals:
        if (worst := extremes(known)) is not None:
            note_atoms(context, worst.poly)
            cite_laws(context, 0)
            if found := establish(context, worst, 39):
                moved = context.without(known)
                moved.add(found)
                moved.focus, moved.goals = [found], [found]
                return moved
    return None
