"""Backward induction, with a radius for each entry. The kernel checks what this proposes."""

from collections.abc import Callable

import numpy as np
from flint import fmpq

from verify.bellman.discounted import best
from verify.bellman.question import Question
from verify.bellman.rounding import SLACK, UNDERFLOW, largest, paid, reward_errors
from verify.bellman.solution import Estimate, Solution
from verify.bellman.system import System
from verify.kernel.arrays import Numbers
from verify.kernel.certificate import Fields
from verify.kernel.errors import reading_evidence, require
from verify.kernel.numbers import integer
from verify.kernel.rows import Floats, Indices, Objects, Rows, ratios, reduced
from verify.rationals import as_numbers, quotients

MAX_BITS = 2 * 10**9
_SHORT, _PADDED_ROWS = 8, 2**18  # Longer rows are summed in another order, and more would leave the cache.


def _greedy(question: Question, q: Objects) -> tuple[Objects, Indices]:
    """The best entry of each state, and the first choice that has it."""
    model = question.model
    if len(q) == model.size * model.action_count:
        table = q.reshape(model.size, -1)
        choices = model.offsets[:-1] + (table.argmax(axis=1) if question.sign > 0 else table.argmin(axis=1))
        return q[choices], choices
    values = best(question, q)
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


def _quick_mean(rows: Rows) -> Callable[[Floats], Floats]:
    """`rows.mean` to the last bit. Short rows are padded to one length, which pays over many means."""
    lengths = np.diff(rows.offsets)
    if lengths.max() > _SHORT or len(rows) > _PADDED_ROWS:
        return rows.mean
    ranks = np.arange(lengths.max())[:, None]
    entries = rows.offsets[:-1] + np.minimum(ranks, lengths - 1)
    columns, weights = rows.columns[entries], np.where(ranks < lengths, rows.weights.floats[entries], 0)

    def mean(x: Floats) -> Floats:
        products = x.take(columns)
        products *= weights
        return (products[0] + products[1:].sum(axis=0)) / rows.totals

    return mean


def in_floats(question: Question, _: Fields) -> Solution:
    """The error of a stage is at most its own rounding, plus the mean error of the states that follow."""
    model, rows = question.model, question.model.transitions
    x, radius = np.empty((2, question.horizon + 1, model.size))
    x[-1] = question.terminal.floats
    radius[-1] = SLACK * np.abs(x[-1]) + UNDERFLOW
    choices = None if question.policies else np.empty(x[1:].shape, dtype=np.int64)
    discount = max(float(question.discount), UNDERFLOW)  # one that underflows still carries an error back
    mean = _quick_mean(rows) if question.horizon > 2 else rows.mean

    def by_choice(stage: int) -> tuple[Floats, Floats]:
        later, carried = x[stage + 1], radius[stage + 1]
        error = mean((rows.rounding + SLACK) * np.abs(later) + discount * carried)
        error *= 1 + rows.rounding + SLACK
        error += reward_errors(question) + UNDERFLOW * (
            1 + largest(later) + discount * (1 + largest(carried))
        )
        return paid(question, mean(later)), error

    def by_state(q: Floats, error: Floats, policy: Rows) -> tuple[Floats, Floats]:
        error = policy.mean(error + (policy.rounding + SLACK) * np.abs(q)) * (1 + policy.rounding + SLACK)
        return policy.mean(q), error + UNDERFLOW * (3 + largest(q[policy.columns]))

    def widened(q: Floats, error: Floats) -> Floats:
        return (error + SLACK * np.abs(q)) * (1 + SLACK)

    for stage in reversed(range(question.horizon)):
        q, error = by_choice(stage)
        if choices is None:
            q, error = by_state(q, error, question.policies[stage % len(question.policies)])
        else:
            (q, choices[stage]), error = _greedy(question, q), reduced(np.maximum, error, model.offsets)
        x[stage], radius[stage] = q, widened(q, error)

    def all_q() -> Estimate:
        q, radii = np.empty((2, question.horizon, len(rows)))
        for stage in range(question.horizon):
            q[stage], error = by_choice(stage)
            radii[stage] = widened(q[stage], error)
        return Estimate.around(Numbers(q), radii)

    return Solution(Estimate.around(Numbers(x), radius), choices, all_q, exact=False)
