"""Whether one vector is within the tolerance of another, when either may be known only to within a radius."""

import math
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from verify.kernel.certificate import Fields
from verify.kernel.errors import require
from verify.kernel.mdp.bounded import SLACK, UNDERFLOW
from verify.kernel.mdp.rows import Floats, Mask
from verify.kernel.mdp.solution import Enclosure, rounded_up
from verify.kernel.numbers import Tolerance, nearest_float

DEFAULT_ATOL = Fraction(1, 10**12)  # of the largest finite true magnitude


@dataclass(frozen=True)
class Comparison:
    """`worst` is the failing entry with the largest error, if any fails. No error is above `error`."""

    claimed: Enclosure
    truth: Enclosure
    worst: int | None
    error: Fraction | float
    tolerance: Tolerance


def tolerances(problem: Fields, truth: Enclosure) -> tuple[Tolerance, Tolerance]:
    """Tolerances below and above the true one. They differ only if it depends on inexact values."""
    atol = problem.get("atol")
    given = Tolerance.read(problem["rtol"], 0 if atol is None else atol)
    if atol is not None:
        return given, given
    sizes = np.where(truth.center.infinite(), -1.0, np.abs(truth.center.floats))
    # Rounding is monotone, so the largest entry is among those with the largest float.
    tied = np.flatnonzero((sizes == sizes.max()) & (sizes >= 0))[
        : 1 if truth.center.rationals is None else None
    ]
    size = max((abs(truth.center[i]) for i in tied), default=Fraction(0))
    radius = Fraction(truth.radius.max())
    low, high = max(size - radius, Fraction(0)), size + radius
    return Tolerance(given.rtol, DEFAULT_ATOL * low), Tolerance(given.rtol, DEFAULT_ATOL * high)


def compare(problem: Fields, claimed: Enclosure, truth: Enclosure, blamed: Mask | None = None) -> Comparison:
    """Reject the evidence if it is too wide to decide. Among equal errors, a `blamed` entry is the worst."""
    tight, loose = tolerances(problem, truth)
    infinite = claimed.center.infinite() | truth.center.infinite()
    gaps, reach, passed, suspect = _scan(claimed, truth, tight)
    for i in np.flatnonzero(infinite):
        passed[i] = claimed.entry(i) == truth.entry(i)
        gaps[i] = reach[i] = 0.0 if passed[i] else math.inf
        suspect[i] = True
    error = _largest_error(claimed, truth, reach)
    unsure = np.flatnonzero(~passed)
    ties = np.zeros(len(unsure)) if blamed is None else blamed[unsure]
    for i in unsure[np.lexsort((-unsure, ties, gaps[unsure], suspect[unsure]))[::-1]].tolist():
        if not infinite[i]:
            gap, size = abs(claimed.center[i] - truth.center[i]), abs(truth.center[i])
            radius = Fraction(truth.radius[i])
            both = radius + Fraction(claimed.radius[i])
            if gap + both <= tight.allowance(max(size - radius, Fraction(0))):
                continue
            require(gap - both > loose.allowance(size + radius), "the bounds are too wide to decide")
        return Comparison(claimed, truth, i, error, tight)
    return Comparison(claimed, truth, None, error, tight)


def _scan(claimed: Enclosure, truth: Enclosure, tolerance: Tolerance) -> tuple[Floats, Floats, Mask, Mask]:
    """In floats: the gaps, bounds on the errors, what surely passes, and what seems to fail."""
    rtol, atol = (min(nearest_float(x), 1e100) * (1 - SLACK) for x in (tolerance.rtol, tolerance.atol))
    size, gaps = np.abs(truth.center.floats), np.abs(claimed.center.floats - truth.center.floats)
    radii = claimed.radius + truth.radius
    reach = (gaps + radii) * (1 + SLACK) + SLACK * size + UNDERFLOW
    allowed = atol + rtol * np.maximum(size * (1 - SLACK) - truth.radius, 0)
    return gaps, reach, reach < allowed, gaps - radii > allowed


def _largest_error(claimed: Enclosure, truth: Enclosure, reach: Floats) -> Fraction | float:
    """Exact if both sides are, and otherwise an upper bound."""
    top = reach.max()
    if math.isfinite(top) and (claimed.radius.any() or truth.radius.any()):
        return rounded_up(Fraction(top))
    error = Fraction(0)
    for i in np.argsort(-reach).tolist():
        one, other = claimed.entry(i), truth.entry(i)
        if one != other and (isinstance(one, float) or isinstance(other, float)):
            return math.inf
        gap = Fraction(0) if one == other else abs(Fraction(one) - Fraction(other))
        error = max(error, gap + Fraction(claimed.radius[i]) + Fraction(truth.radius[i]))
    return error
