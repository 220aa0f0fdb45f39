"""Deepening the search for one step."""

from collections.abc import Iterator, Sequence
from typing import Any

from verify.kernel.errors import LimitError
from verify.kernel.symbolic.terms import Term
from verify.kernel.symbolic.theorems import premises
from verify.symbolic.search.context import Context, Deadline, OutOfTime
from verify.symbolic.search.facts import Known, Summand, by_combination, write_refutation
from verify.symbolic.search.ideas import extremes, is_recursive, written_squares
from verify.symbolic.search.tactics import Effort, refute

EFFORTS = (
    Effort(candidates=400, conditions=24, splits=6, tier=0),
    Effort(candidates=1200, conditions=40, splits=8, tier=1),
    Effort(candidates=3000, conditions=100, splits=10, tier=2),
    Effort(candidates=9000, conditions=100, splits=12, tier=2),
    Effort(candidates=40000, conditions=300, splits=16, tier=2),
)


def find_refutation(claim: Term, used: Sequence[Term], level: int, deadline: Deadline) -> list[Any] | None:
    """Kernel steps that refute the claim's negation, if this level of effort finds some in time."""
    groups = [[Known(*fact) for fact in group] for group in premises(used, claim)]
    try:
        for effort in _variants(EFFORTS[level], groups):
            context = Context(deadline)
            context.focus, context.goals = list(groups[-1]), list(groups[-1])
            for known in (known for group in groups for known in group):
                context.add(known)
            for base in (base for formula in (claim, *used) for base in written_squares(formula, {})):
                context.add(by_combination([Summand(square=base)], context.fixed))
            if found := refute(context, effort):
                return write_refutation(found, [known for group in groups for known in group])
    except (OutOfTime, LimitError):
        pass
    return None


def _variants(effort: Effort, groups: list[list[Known]]) -> Iterator[Effort]:
    """A hypothesis that bounds an entry by sums or maxima of its own array calls for the worst index."""
    recursive = any(is_recursive(known) for group in groups[:-1] for known in group)
    worst = (
        [effort._replace(at_extreme=True)]
        if any(map(extremes, groups[-1])) and (recursive or effort.tier >= 2)
        else []
    )
    yield from [*worst, effort] if recursive and effort.tier else [effort, *worst]
