"""Backups in floats, with a radius that the kernel will accept."""

from typing import Any

import numpy as np

from verify.bellman.rewards import float_rewards
from verify.bellman.solution import Estimate
from verify.kernel.arrays import Numbers
from verify.kernel.errors import require
from verify.kernel.mdp.process import Process
from verify.kernel.rows import Floats, Rows

SLACK = 2.0**-49  # sixteen roundings
UNDERFLOW = 2.0**-900


def largest(x: Floats) -> float:
    """The largest magnitude."""
    magnitude = float(np.maximum(x.max(), -x.min()))
    require(np.isfinite(magnitude), "the floats overflow")
    return magnitude


def backup(
    process: Process, x: Floats, policy: Rows | None = None, *, by_row: bool = False
) -> tuple[Floats, Any]:
    """R + discount * Px by choice, or by state under a policy, and the noise: one bound, or one `by_row`.

    An entry q is within SLACK/4 * |q| + noise of the truth. That covers the rounding of the reward too,
    which is at most |q| + |Px| in size. The rest of SLACK is left for the caller's own arithmetic.
    """
    rows = process.model.transitions
    q = rows.mean(x)
    q *= float(process.discount)
    noise = mean_noise(rows, x, by_row)
    if not process.reach:
        rewards, errors = float_rewards(process.model)
        q += rewards
        noise = noise + (errors if by_row else errors.max())
    if process.reach or process.until:
        q[process.stopped] = float(process.reach)
    require(np.isfinite(q).all(), "the floats overflow")
    if policy is not None:
        noise = (mean_above(policy, noise) if by_row else noise) + mean_noise(policy, q, by_row)
        q = policy.mean(q)
    require(np.isfinite(noise).all(), "the floats overflow")
    return q, noise


def mean_above(rows: Rows, x: Floats) -> Floats:
    """At least the true means of a nonnegative x."""
    return rows.mean(x) * (1 + rows.rounding + SLACK) + UNDERFLOW * (1 + largest(x))


def mean_noise(rows: Rows, x: Floats, by_row: bool) -> Any:
    """A bound on the error of `rows.mean(x)` and of a few more operations on it."""
    # Most choices are not a policy's, and one of those may hold a huge penalty.
    top = largest(x[rows.columns] if len(rows.columns) < len(x) else x)
    size = mean_above(rows, np.abs(x)) if by_row else top
    return (rows.rounding + SLACK) * size + UNDERFLOW * (1 + top)


def q_values(process: Process, x: Floats, radius: float) -> Estimate:
    """The q-values, given that x is within `radius` of the values."""
    q, noise = backup(process, x)
    return Estimate.around(Numbers(q), (radius + noise) * (1 + SLACK) + SLACK * np.abs(q))
