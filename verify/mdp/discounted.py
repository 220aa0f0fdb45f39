"""Discounted values in floats, by modified policy iteration, and their refinement past float precision."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from flint import fmpq, fmpz

from verify.kernel.mdp.exact import System, Vector
from verify.kernel.mdp.question import Question
from verify.kernel.mdp.rows import Floats, Indices
from verify.mdp.floats import EPSILON, Evaluator, Floating, Stuck

Report = Callable[[str], None]

_SWEEPS = 20
_MAX_ROUNDS = 5_000
_PATIENCE = 8  # rounds at the level of rounding before giving up on more digits


def iterate(
    model: Floating, discount: float, rtol: float, report: Report, guess: Floats | None = None
) -> tuple[Floats, Indices]:
    """Values within `rtol` of the largest one, or as close as floats allow, and their greedy rows."""
    if discount == 1:
        raise Stuck("the discount is past the limit of floats")
    P, evaluator = model.P * discount, Evaluator(model)
    x = np.zeros(model.size) if guess is None else guess
    rows, last_span, idle, slow = np.empty(0, dtype=np.int64), np.inf, 0, 0
    for count in range(_MAX_ROUNDS):
        previous = rows
        backed_up, rows = model.greedy(model.rewards + P @ x)
        residual = backed_up - x
        low, high = residual.min(), residual.max()
        # Adding a constant to x shifts the residual, so only its span matters.
        centered, span = x + (low + high) / 2 / (1 - discount), high - low
        size = max(np.abs(centered).max(), np.abs(x).max())
        if not np.isfinite(size):
            raise Stuck("the values are past the limit of floats")
        idle += span <= 64 * EPSILON * size
        if (
            span <= max(rtol * (1 - discount) * np.abs(centered).max(), 2 * EPSILON * size)
            or idle > _PATIENCE
        ):
            break
        report(f"round {count:,}, error below {span / (1 - discount):.1e}")
        if not np.array_equal(rows, previous):
            chain, rewards = P[rows], model.rewards[rows]
        slow, last_span = slow + (span > last_span / 2), span
        if model.size <= 1_000 or (slow > 3 and np.count_nonzero(rows != previous) * 50 < model.size):
            x = evaluator.solve(chain, rewards, backed_up)
        else:
            x = backed_up
            for _ in range(_SWEEPS):
                x = chain @ x
                x += rewards
    return centered, rows


def refine(
    question: Question, model: Floating, system: System, x: Vector, report: Report
) -> tuple[Vector, Indices]:
    """About twelve more digits. The error of x is the value of the model that pays x's exact advantages."""
    discount = float(question.discount)
    tops = system.advantage(x) * question.sign
    shifts = np.array([top.bit_length() - s.bit_length() for top, s in zip(tops, system.scales, strict=True)])
    # Only the best advantage of each state sets the scale; far worse ones are cut off.
    order = np.where(tops > 0, 1, -1) * np.where(tops == 0, 0, shifts - shifts.min() + 1)
    best = model.greedy(order.astype(float))[1]
    if not (tops[best] != 0).any():
        return x, best
    shift, floor = int(shifts[best][tops[best] != 0].max()), -64 / (1 - discount)
    unit, rewards = fmpq(2) ** shift, np.full(len(tops), floor)
    near = np.flatnonzero((shifts < shift + 100) | (tops == 0))
    rewards[near] = np.maximum([float(fmpq(tops[i], system.scales[i]) / unit) for i in near], floor)
    error, rows = iterate(replace(model, rewards=rewards), discount, 0.0, report)
    finer = max(60 - shift, 0)
    steps = np.array([fmpz(int(e)) for e in np.ldexp(question.sign * error, 60)], dtype=object)
    return Vector(x.tops * 2**finer + steps * 2 ** (shift + finer - 60), x.bottom * 2**finer), rows


def dyadic(x: Floats) -> Vector:
    """Floats to 60 bits of the largest."""
    bits = 60 - int(np.frexp(np.abs(x).max())[1])
    tops = np.array([fmpz(int(entry)) for entry in np.ldexp(x, bits)], dtype=object)
    return Vector(tops * 2 ** max(-bits, 0), fmpz(2) ** max(bits, 0))
