"""The values that evidence claims for a total. Only the checker of `mdp.total` shows that it is right."""

import numpy as np

from verify.bellman.question import Question
from verify.bellman.rounding import SLACK, UNDERFLOW, largest, q_values
from verify.bellman.solution import Estimate, Solution
from verify.bellman.system import System
from verify.kernel.arrays import Numbers
from verify.kernel.certificate import Fields
from verify.kernel.mdp.evidence import claimed, infinite_choices, read_choices
from verify.kernel.rows import Floats, Indices
from verify.rationals import as_numbers, lowest_terms


def solution(question: Question, evidence: Fields) -> Solution:
    bracket = claimed(question, evidence)
    (lower, upper, infinite), is_exact = bracket, bracket.is_exact
    values = Estimate.around(lowest_terms(lower)) if is_exact else _midpoints(lower.floats, upper.floats)

    def q() -> Estimate:
        if is_exact:
            finite = Estimate.around(as_numbers(System.of_choices(question).backup(lower)))
        else:
            finite = q_values(question, values.center.floats, float(values.radius.max()))
        return _with_infinite(finite, infinite_choices(question, infinite))

    return Solution(_with_infinite(values, infinite), read_choices(question, evidence), q, is_exact)


def _midpoints(lower: Floats, upper: Floats) -> Estimate:
    x, width = (lower + upper) / 2 + 0.0, np.abs(upper - lower)  # Adding 0 turns -0.0 into 0.0.
    radius = np.where(width == 0, 0.0, width / 2 + SLACK * (np.abs(lower) + np.abs(upper)) + UNDERFLOW)
    largest(x)
    return Estimate.around(Numbers(x), radius)


def _with_infinite(finite: Estimate, signs: Indices) -> Estimate:
    changed, floats, rationals = signs != 0, finite.center.floats.copy(), finite.center.rationals
    floats[changed] = signs[changed] * np.inf
    if rationals is not None:
        rationals = rationals.copy()
        rationals[changed] = floats[changed].tolist()
    return Estimate(Numbers(floats, rationals), np.where(changed, 0.0, finite.radius))
