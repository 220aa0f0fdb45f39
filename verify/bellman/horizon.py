"""Backward induction, with a radius for each entry. The kernel checks what this proposes."""

import numpy as np
from flint import fmpq

from verify.bellman.discounted import best
from verify.bellman.question import Question
from verify.bellman.rounding import SLACK, UNDERFLOW, backup, mean_above
from verify.bellman.solution import Estimate, Solution
from verify.bellman.system import System
from verify.kernel.arrays import Numbers
from verify.kernel.certificate import Fields
from verify.kernel.errors import reading_evidence, require
from verify.kernel.numbers import integer
from verify.kernel.rows import Floats, Indices, Objects, Rows, ratios
from verify.rationals import as_numbers, quotients

MAX_BITS = 2 * 10**9


def _greedy(question: Question, q: Objects) -> tuple[Objects, Indices]:
    """The best entry of each state, and the first choice that has it."""
    values, model = best(question, q), question.model
    attained = np.flatnonzero(q == values[model.owner])
    return values, attained[np.searchsorted(attained, model.offsets[:-1])]


def in_rationals(question: Question, evidence: Fields) -> Solution:
    """With `bits` in the evidence, each stage is cut to that many binary places, and the cuts add up."""
    with reading_evidence():
        bits = evidence.get("bits")
        unit = None if bits is None else fmpq(1, 2 ** integer(bits, "bits", 0, 1000))
    by_choice = System.of_choices(question)

    def back_up(system: System, x: Objects) -> Objects:
        return (system.sums(x) + system.constants) / system.scales

    stages, choices, size = [quotients(*ratios(question.terminal))], [], 0
    for stage in reversed(range(question.horizon)):
        values = back_up(by_choice.following(question.policy(stage)), stages[-1])
        if not question.policies:
            values, chosen = _greedy(question, values)
            choices.append(chosen)
        stages.append(values if unit is None else np.array([(x / unit).floor() * unit for x in values]))
        size += sum(value.height_bits() for value in stages[-1])
        require(size <= MAX_BITS, f"the exact values are past the limit of {MAX_BITS:,} bits")
    stages.reverse()
    radius = 0.0 if unit is None else question.horizon * float(unit)
    return Solution(
        Estimate.around(as_numbers(np.array(stages)), radius),
        np.array(choices[::-1]) if choices else None,
        lambda: Estimate.around(as_numbers(np.array([back_up(by_choice, x) for x in stages[1:]])), radius),
        exact=unit is None,
    )


def in_floats(question: Question, _: Fields) -> Solution:
    """The error of a stage is at most its own rounding, plus the mean error of the states that follow."""
    model = question.model
    x, radius = np.empty((2, question.horizon + 1, model.size))
    x[-1] = question.terminal.floats
    radius[-1] = SLACK * np.abs(x[-1]) + UNDERFLOW
    choices = None if question.policies else np.empty(x[1:].shape, dtype=np.int64)
    discount = max(float(question.discount), UNDERFLOW)  # one that underflows still carries an error back

    def back_up(stage: int, policy: Rows | None) -> tuple[Floats, Floats]:
        q, noise = backup(question, x[stage + 1], policy, by_row=True)
        carried = discount * mean_above(model.transitions, radius[stage + 1])
        return q, noise + (carried if policy is None else mean_above(policy, carried))

    def widened(q: Floats, error: Floats) -> Floats:
        return (error + SLACK * np.abs(q)) * (1 + SLACK)

    for stage in reversed(range(question.horizon)):
        q, error = back_up(stage, question.policy(stage))
        if choices is not None:
            (q, choices[stage]), error = _greedy(question, q), np.maximum.reduceat(error, model.offsets[:-1])
        x[stage], radius[stage] = q, widened(q, error)

    def all_q() -> Estimate:
        q, error = np.array([back_up(stage, None) for stage in range(question.horizon)]).swapaxes(0, 1)
        return Estimate.around(Numbers(q), widened(q, error))

    return Solution(Estimate.around(Numbers(x), radius), choices, all_q, exact=False)
