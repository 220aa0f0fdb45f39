"""Refuting a context: combining facts, and splitting into cases where that is not enough."""

from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import NamedTuple

from verify.kernel.symbolic.atoms import positive
from verify.kernel.symbolic.clauses import Literal, holds
from verify.kernel.symbolic.polynomials import Node, Poly
from verify.symbolic.search.closure import Closure
from verify.symbolic.search.conditions import (
    MODEST,
    QUICK,
    at_once,
    establish,
    identity,
    is_impossible,
    meet_conditions,
    squeeze,
)
from verify.symbolic.search.congruence import congruences
from verify.symbolic.search.context import Context
from verify.symbolic.search.facts import Case, Known, Use, by_cases, by_law, law_behind
from verify.symbolic.search.ideas import (
    clause_products,
    completed_squares,
    deviations,
    marginal_bounds,
    minima,
    minors,
    single_terms,
    unsigned,
)
from verify.symbolic.search.matching import flatten, shape, termwise
from verify.symbolic.search.norms import Norm, failing_indices
from verify.symbolic.search.reductions import reductions, without_denominators
from verify.symbolic.search.semidefinite import complete_squares
from verify.symbolic.search.theory import cite_laws, cite_paired_laws, note_atoms
from verify.symbolic.search.weighting import positive_means

_FIRST_TRY = 400  # the most candidates before other tactics get a turn
_GOAL_INSTANCES, _HYPOTHESIS_INSTANCES = 64, 4
_MAX_REDUCTIONS = 2  # of one goal


class Effort(NamedTuple):
    candidates: int  # for a case that cannot be split further
    conditions: int  # candidates for each side condition
    splits: int
    tier: int  # how many of the rarer laws and ideas to bring in
    norm: Norm | None = None  # in which to look at a claim about every index
    reductions: int = 3  # how many times in a row the goal may be replaced
    laws: bool = True


_FOR_LEMMAS = Effort(candidates=80, conditions=QUICK, splits=4, tier=0)


def refute(context: Context, effort: Effort) -> Known | None:
    """A contradiction, if one is found with this effort."""
    for known in context.focus:
        if len(known.clause) > 1 and not known.forall and known.clause not in context.done:
            return _split(context, Use(known), effort)
    if effort.norm:
        return _by_norm(context, effort.norm, effort)
    if found := _saturate(context, effort):
        return found
    if unequal := next(_disequalities(context, context.focus), None):
        found = identity(context, unequal, effort.candidates // 2) or _by_terms(context, effort)
        return found or _split(context, _law(context, "trichotomy", unequal.clause[0].poly), effort)
    return _refute_inequalities(context, effort)


def _refute_inequalities(context: Context, effort: Effort) -> Known | None:
    closure, fewer = _seeded(context, effort), effort._replace(splits=effort.splits - 1)
    in_focus = {atom for known in context.focus if known.clause for m in known.poly.terms for atom in m}
    kinks = _sign_splits(context, [atom for atom in closure.kinks if atom in in_focus])
    if effort.splits and (kink := _first_new(context, kinks)):
        return closure.solve() or _split(context, kink, fewer)
    found = closure.search(min(effort.candidates // 4, _FIRST_TRY))
    if found := found or _by_reduction(context, effort) or _by_terms(context, effort):
        return found
    options = chain(_sign_splits(context, closure.kinks), _other_splits(context))
    if effort.splits and (choice := _first_new(context, options)):
        return _split(context, choice, fewer)
    wants_squares = effort.tier >= 2 or (effort.tier == 1 and any(map(_is_quadratic, context.stated)))
    return closure.search(effort.candidates) or (complete_squares(closure) if wants_squares else None)


def _is_quadratic(known: Known) -> bool:
    """Whether some variable multiplies itself."""
    products = (flatten(monomial).factors for literal in known.clause for monomial in literal.poly.terms)
    return any(len(set(map(shape, factors))) < len(factors) for factors in products)


def _saturate(context: Context, effort: Effort) -> Known | None:
    """Cite laws and meet their conditions. The paired laws are many, so easy goals are tried without them."""
    if not effort.laws:
        meet_conditions(context, effort.conditions)
        return context.contradiction
    wants_ideas = effort.tier and "ideas" not in context.done
    context.done.add("ideas")
    needs_margin = any(0 in literal.signs for goal in context.goals for literal in goal.clause)
    for p in minima(context) if wants_ideas and (needs_margin or effort.tier >= 2) else ():
        note_atoms(context, p)
    cite_laws(context, effort.tier)
    for known in list(marginal_bounds(context)):
        context.add(known)
    meet_conditions(context, effort.conditions)
    if means := list(positive_means(context)):
        for known in means:
            context.add(known)
        meet_conditions(context, effort.conditions)
    if wants_ideas:
        _add_lemmas(context)
        meet_conditions(context, effort.conditions)
    if any(atom.kind in ("exp", "log") for atom in context.atoms):
        for goal in (goal for goal in context.goals if len(goal.clause) == 1 and not goal.forall):
            if found := at_once(context, goal, QUICK):
                return found
    if cite_paired_laws(context, effort.tier):
        meet_conditions(context, effort.conditions)
    for known in congruences(context, effort.tier, lambda branch: refute(branch, _FOR_LEMMAS)):
        context.add(known)
    return context.contradiction


def _add_lemmas(context: Context) -> None:
    for known in [*single_terms(context), *without_denominators(context)]:
        context.add(known)
    for literal in unsigned(context):
        if not context.rules_out(literal) and (sign := establish(context, literal, QUICK)):
            context.add(sign)
    for options in list(clause_products(context)):
        likely = (literal for literal in options if not context.allows(literal.negated()))
        lemmas = (establish(context, x, QUICK, lambda branch: refute(branch, _FOR_LEMMAS)) for x in likely)
        if lemma := next(filter(None, lemmas), None):
            context.add(lemma)


def _seeded(context: Context, effort: Effort) -> Closure:
    """A closure that starts from the goal, the facts at the known indices, and some products of the goal."""
    focus = [known for known in context.focus if known in context.units and known.relation != "!="]
    goals = [known for known in focus if known in context.goals] or focus
    closure = Closure(context, goals)
    for known in (known for known in [*goals, *context.units] if known.relation != "!="):
        if known in goals or not known.forall:
            limit = _GOAL_INSTANCES
        else:
            limit = 0 if law_behind(known) else _HYPOTHESIS_INSTANCES
        for use in islice(context.instances(known), limit):
            closure.seed(use)
    for goal in (known for known in goals if known.is_ground_inequality):
        for square in completed_squares(goal):
            closure.admit(square, distance=3)
    for goal in (known for known in goals if effort.tier and known.is_ground_inequality):
        for known in (known for known in context.units if known.is_ground_inequality):
            if len(known.poly.terms) <= (1 if effort.tier < 2 else 4) or known is goal:
                closure.seed(Use(goal), Use(known))
        for square in chain(deviations(context, goal), minors(context, goal)):
            closure.admit(square, distance=1)
    return closure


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
        if not (found := at_once(branch, assumption, QUICK)):
            squeeze(branch, assumption, QUICK)
            found = refute(branch, effort)
        if found is None or assumption not in found.assumptions:
            return found
        cases.append(Case(assumption, found))
    return by_cases(source, cases, context.fixed)


def _first_new(context: Context, splits: Iterable[Use]) -> Use | None:
    return next((use for use in splits if len(use.clause) > 1 and use.clause not in context.done), None)


def _sign_splits(context: Context, kinks: list[Node]) -> Iterator[Use]:
    return (_law(context, "dichotomy", atom.polys[0]) for atom in kinks)


def _other_splits(context: Context) -> Iterator[Use]:
    """The clauses worth splitting, most promising first."""
    for known in (known for known in context.clauses if law_behind(known) is None):
        for use in context.instances(known):
            if not any(is_impossible(context, literal.negated(), QUICK) for literal in use.clause):
                yield use
    for use in _disequalities(context, context.units):
        yield _law(context, "trichotomy", use.clause[0].poly)
    for atom in (atom for atom in context.atoms if context.is_ground(atom)):
        if atom.kind == "delta":
            yield _law(context, "delta_binary", *atom.indices)
        elif atom.kind == "positive":
            yield _law(context, "dichotomy", -atom.polys[0])
        elif atom.kind in ("inverse", "log"):
            factors = min(atom.polys[0].terms) if len(atom.polys[0].terms) == 1 else [atom.polys[0]]
            for factor in map(Poly.of, factors):
                if not is_impossible(context, holds(factor, "=="), QUICK):
                    yield _law(context, "trichotomy", factor)
    # A condition within a fact about every index, at the indices that are known.
    for atom in [atom for atom in context.atoms if atom.kind == "positive" and not context.is_ground(atom)]:
        for use in context.instances(_law(context, "dichotomy", -atom.polys[0]).known):
            note_atoms(context, positive(-use.clause[0].poly))
            yield use


def _disequalities(context: Context, facts: list[Known]) -> Iterator[Use]:
    for known in facts:
        if len(known.clause) == 1 and known.relation == "!=":
            for use in context.instances(known):
                if _law(context, "trichotomy", use.clause[0].poly).clause not in context.done:
                    yield use


def _by_reduction(context: Context, effort: Effort) -> Known | None:
    """Refute a simpler consequence of the goal."""
    goal = context.goals[-1] if context.goals else None
    if goal is None or not goal.is_ground_inequality or not effort.reductions:
        return None
    fewer = effort._replace(reductions=effort.reductions - 1)
    for simpler in islice(reductions(context, goal, effort.tier), _MAX_REDUCTIONS):
        if found := refute(context.replacing(goal, simpler), fewer) if simpler.clause else simpler:
            return found
    return None


def _by_norm(context: Context, norm: Norm, effort: Effort) -> Known | None:
    """Replace the claim's failure at some index by its failure in a norm."""
    goal = next((goal for goal in context.goals if failing_indices(goal)), None)
    if goal is None:
        return None
    if goal.relation == "!=":
        return _split(context, _law(context, "trichotomy", goal.poly), effort)
    return refute(context.replacing(goal, norm(context, goal)), effort._replace(norm=None))


def _by_terms(context: Context, effort: Effort) -> Known | None:
    """Compare two sums term by term, which allows cases that differ from one term to the next."""
    goal = context.goals[-1] if context.goals else None
    if goal is None or not effort.laws or len(goal.clause) != 1 or goal.forall or goal.relation == "==":
        return None
    if ("terms", goal) in context.done or (term := termwise(goal.poly)) is None:
        return None
    context.done.add(("terms", goal))
    wanted = Literal(term, goal.clause[0].negated().signs)
    if context.allows(wanted.negated()):
        return None
    modest = effort._replace(candidates=effort.candidates // 4)
    if (each := establish(context, wanted, QUICK, lambda branch: refute(branch, modest))) is None:
        return None
    context = context.child()
    context.add(each)
    return at_once(context, goal, MODEST)
