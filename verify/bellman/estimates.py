"""What a piece of evidence suggests about the values, whatever the criterion."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache

from verify.bellman import discounted, horizon, totals
from verify.bellman.question import Question
from verify.bellman.solution import Solution
from verify.kernel.certificate import Fields
from verify.kernel.errors import reading_evidence

Estimator = Callable[[Question, Fields], Solution]


def estimate(question: Question, evidence: Fields) -> Solution:
    """Raises `Rejected` if the evidence is malformed, or bounds nothing."""
    if question.is_total:
        return totals.solution(question, evidence)
    criterion = horizon if question.horizon else discounted
    with reading_evidence():
        solution = {"rational": criterion.in_rationals, "float": criterion.in_floats}[evidence["arithmetic"]]
    return solution(question, evidence)


def remembering() -> Estimator:
    """`estimate`, for a caller that asks one question of each piece of evidence, at several tolerances."""
    latest: dict[bool, tuple[Fields, Solution]] = {}

    def remembered(question: Question, evidence: Fields) -> Solution:
        side = bool(question.policies)
        if side not in latest or latest[side][0] is not evidence:
            solution = estimate(question, evidence)
            latest[side] = evidence, replace(solution, q=cache(solution.q))
        return latest[side][1]

    return remembered
