"""Deepening the search for one step."""

import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

from verify.kernel.errors import LimitError
from verify.kernel.symbolic.terms import Term
from verify.kernel.symbolic.theorems import premises
from verify.symbolic.search.conditions import MODEST, QUICK, THOROUGH, at_once
from verify.symbolic.search.context import Context, Deadline, OutOfTime, Refute
from verify.symbolic.search.estimates.planning import by_estimates
from verify.symbolic.search.facts import (
    Case,
    Known,
    Summand,
    Use,
    by_cases,
    by_combination,
    by_law,
    write_refutation,
)
from verify.symbolic.search.ideas import square_differences, written_squares
from verify.symbolic.search.norms import at_worst, failing_indices, in_squares, is_recursive
from verify.symbolic.search.rewriting import by_rewriting
from verify.symbolic.search.samples import Samples
from verify.symbolic.search.sizes import by_sizes
from verify.symbolic.search.tactics import Effort, refute

EFFORTS = (
    Effort(candidates=400, conditions=QUICK, splits=6, tier=0),
    Effort(candidates=1200, conditions=MODEST, splits=8, tier=1),
    Effort(candidates=3000, conditions=THOROUGH, splits=10, tier=2),
    Effort(candidates=9000, conditions=THOROUGH, splits=12, tier=2),
    Effort(candidates=40000, conditions=3 * THOROUGH, splits=16, tier=2),
)
# Below level 0 no law is cited, which suits the many trials of values and conditions.
GLANCE, _GLANCING = (
    -1,
    Effort(candidates=24, conditions=QUICK // 3, splits=2, tier=0, reductions=0, laws=False),
)
_LEFTOVER_SECONDS = 0.6
_PATIENCE = 4  # failed side conditions before the first level takes samples
_SKEPTICAL_LEVEL = 3  # from here on, a condition is tried even if it fails at a sample


def find_refutation(
    claim: Term, used: Sequence[Term], level: int, deadline: Deadline, is_shallow: bool = False
) -> list[Any] | None:
    """Kernel steps that refute the claim's negation, if this level of effort finds some in time."""
    with suppress(OutOfTime, LimitError):
        deadline.check()
        groups = [[Known(*fact) for fact in group] for group in premises(used, claim)]
        facts = [known for group in groups for known in group]
        samples = _samples(facts, {GLANCE: sys.maxsize, 0: _PATIENCE}.get(level, 0))
        squares = [base for formula in (claim, *used) for base in written_squares(formula, {})]
        squares += list(square_differences(written_squares(claim, {}))) if level > 0 else []
        stated = [*facts, *(by_combination([Summand(square=base)], frozenset()) for base in squares)]
        for effort in [_GLANCING] if level == GLANCE else _variants(EFFORTS[level], groups):
            context = Context(deadline, samples, stated, trusts_samples=level < _SKEPTICAL_LEVEL)
            context.is_shallow = is_shallow
            context.focus, context.goals = list(groups[-1]), list(groups[-1])
            if found := refute(context, effort):
                return write_refutation(found, facts)
    return None


def find_chain(claim: Term, used: Sequence[Term], deadline: Deadline) -> list[Any] | None:
    """The same, by the tactics that follow a plan. They go deeper than search does, on fewer claims."""
    with suppress(OutOfTime, LimitError):
        groups = [[Known(*fact) for fact in group] for group in premises(used, claim)]
        facts = [known for group in groups for known in group]
        for tactic in (by_estimates, by_rewriting, by_sizes):
            context = Context(deadline, _samples(facts, 0), facts, trusts_samples=True)
            context.focus, context.goals = list(groups[-1]), list(groups[-1])
            if found := context.contradiction or _on_each_side(context, tactic):
                return write_refutation(found, facts)
    return None


def _on_each_side(context: Context, tactic: Callable[[Context, Refute], Known | None]) -> Known | None:
    """The tactics take an inequality, and an equation is two."""
    goal = context.goals[-1] if context.goals else None
    if goal is None or len(goal.clause) != 1 or goal.forall or goal.relation == "==":
        return None
    if goal.relation != "!=":
        return tactic(context, _modestly)
    source, cases = Use(by_law("trichotomy", goal.poly)), []
    for literal in source.clause:
        branch, assumption = context.assuming(literal, refocus=True)
        found = at_once(branch, assumption, QUICK) if 0 in literal.signs else tactic(branch, _modestly)
        if found is None:
            return None
        cases.append(Case(assumption, found))
    return by_cases(source, cases, context.fixed)


def _samples(facts: Sequence[Known], patience: int) -> Samples:
    """The last fact denies the claim's conclusion. The others can usually hold together."""
    return Samples((known.clause for known in facts[:-1]), patience)


def _modestly(context: Context) -> Known | None:
    """For the goals that a plan leaves, which are easy if it is right."""
    brief = context.child()
    brief.deadline = context.deadline.within(_LEFTOVER_SECONDS)
    with suppress(OutOfTime):
        return refute(brief, EFFORTS[0])
    return None


def _variants(effort: Effort, groups: list[list[Known]]) -> list[Effort]:
    """A hypothesis that bounds an entry by sums or maxima of its own array calls for a norm."""
    relations = {goal.relation for goal in groups[-1] if failing_indices(goal)}
    if not relations:
        return [effort]
    hypotheses = [known for group in groups[:-1] for known in group]
    worst = [effort._replace(norm=at_worst)]
    squares = []
    if effort.tier and "!=" in relations and any(map(_is_system, hypotheses)):
        squares = [effort._replace(norm=in_squares, candidates=effort.candidates // 2)]
    if not any(map(is_recursive, hypotheses)):
        return [effort, *squares, *(worst if effort.tier >= 2 else [])]
    return [*worst, *squares, effort] if effort.tier else [effort, *worst]


def _is_system(known: Known) -> bool:
    """Whether a hypothesis is one equation for each index, with sums in it."""
    return len(known.clause) == 1 and known.relation == "==" and bool(known.forall and known.poly.height)
