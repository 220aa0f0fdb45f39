"""Discounted values in floats, by modified policy iteration, and their refinement past float precision."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from flint import fmpq

from verify.bellman.question import Question
from verify.bellman.system import System
from verify.kernel.arrays import Numbers
from verify.kernel.rows import Floats, Indices, owners
from verify.mdp.floats import EPSILON, Evaluator, Floating, Stuck, distances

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
    rows, last_span, idle, waited = np.empty(0, dtype=np.int64), np.inf, 0, 0
    # One linear solve costs about as much as this many rounds.
    solve_cost, heading = 3 if model.size <= 1_000 else 30, _heading(model)
    for count in range(_MAX_ROUNDS):
        previous, q = rows, P @ x
        q += model.rewards
        if heading is None:
            backed_up, rows = model.greedy(q)
        else:
            backed_up = model.best(q)
            rows = model.greedy(q + heading * (EPSILON * np.abs(backed_up).max()))[1]
        residual = backed_up - x
        low, high = residual.min(), residual.max()
        # Adding a constant to x shifts the residual, so only its span matters.
        centered, span = x if low <= 0 <= high else x + (low + high) / 2 / (1 - discount), high - low
        top = np.abs(centered).max()
        if not np.isfinite(top):
            raise Stuck("the values are past the limit of floats")
        floor = 2 * EPSILON * max(top, np.abs(x).max())
        aim, idle = max(rtol * (1 - discount) * top, floor), idle + (span <= 32 * floor)
        if span <= aim or idle > _PATIENCE:
            break
        report(f"round {count:,}, error below {span / (1 - discount):.1e}")
        changes = np.count_nonzero(rows != previous) if count else model.size
        if changes:
            chain, rewards = P[rows], model.rewards[rows]
        rate, last_span = min(span / last_span, discount**_SWEEPS), span
        waited += 1
        if span * rate**solve_cost > aim and (waited > solve_cost or (not changes and count > 4)):
            x, waited = evaluator.solve(chain, rewards, backed_up), 0
        else:
            x = backed_up
            for _ in range(_SWEEPS):
                x = chain @ x
                x += rewards
    return centered, rows


def _heading(model: Floating) -> Floats | None:
    """Where rewards are sparse, a tie-break toward the good ones, or news of them travels a step a round."""
    paid = model.best(model.rewards)
    usual = np.median(paid)
    if len(model.rewards) == model.size or (paid == usual).mean() < 0.5 or not (paid > usual).any():
        return None
    steps = distances(model.states[owners(model.P.indptr)], model.P.indices, paid > usual)
    steps = np.minimum(steps, model.size)
    return 4 * np.clip(steps[model.states] - model.P @ steps, -1, 1)


def refine(
    question: Question, model: Floating, system: System, x: Numbers, report: Report
) -> tuple[Numbers, Indices]:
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
    steps = np.array([int(e) for e in np.ldexp(question.sign * error, 60)], dtype=object)
    return Numbers.ratio(
        x.numerators * 2**finer + steps * 2 ** (shift + finer - 60), x.denominator * 2**finer
    ), rows


def dyadic(x: Floats) -> Numbers:
    """Floats to 60 bits of the largest."""
    bits = 60 - int(np.frexp(np.abs(x).max())[1])
    tops = np.array([int(entry) for entry in np.ldexp(x, bits)], dtype=object)
    return Numbers.ratio(tops * 2 ** max(-bits, 0), 2 ** max(bits, 0))
