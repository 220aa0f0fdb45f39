"""Backups in floats, with a radius that the kernel will accept."""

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


def backup(process: Process, x: Floats, policy: Rows | None = None) -> tuple[Floats, float]:
    """R + discount * Px by choice, or by state under a policy, and a bound on the noise.

    An entry q is within SLACK/4 * |q| + noise of the truth. That covers the rounding of the reward too,
    which is at most |q| + |Px| in size. The rest of SLACK is left for the caller's own arithmetic.
    """
    rows = process.model.transitions
    q, noise = paid(process, rows.mean(x)), mean_noise(rows, x) + reward_errors(process).max()
    if policy is not None:
        q, noise = policy.mean(q), noise + mean_noise(policy, q)
    require(np.isfinite(noise), "the floats overflow")
    return q, noise


def paid(process: Process, means: Floats) -> Floats:
    """Turns the mean next value of each choice into its q-value, in place."""
    means *= float(process.discount)
    if not process.reach:
        means += float_rewards(process.model)[0]
    if process.reach or process.until:
        means[process.stopped] = float(process.reach)
    require(np.isfinite(means).all(), "the floats overflow")
    return means


def reward_errors(process: Process) -> Floats:
    return np.zeros(1) if process.reach else float_rewards(process.model)[1]


def mean_noise(rows: Rows, x: Floats) -> float:
    """A bound on the error of `rows.mean(x)` and of a few more operations on it."""
    # Most choices are not a policy's, and one of those may hold a huge penalty.
    top = largest(x[rows.columns] if len(rows.columns) < len(x) else x)
    return (rows.rounding + SLACK) * top + UNDERFLOW * (1 + top)


def q_values(process: Process, x: Floats, radius: float) -> Estimate:
    """The q-values, given that x is within `radius` of the values."""
    q, noise = backup(process, x)
    return Estimate.around(Numbers(q), (radius + noise) * (1 + SLACK) + SLACK * np.abs(q))
