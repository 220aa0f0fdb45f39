"""Whether one vector is within the tolerance of another, when either may be known only to within a radius."""

import math
from dataclasses import dataclass
from fractions import Fraction
from itertools import accumulate

import numpy as np

from verify.kernel.certificate import Fields
from verify.kernel.errors import require
from verify.kernel.mdp.bounded import SLACK, UNDERFLOW
from verify.kernel.mdp.rows import Floats, Mask
from verify.kernel.mdp.solution import Enclosure, rounded_up
from verify.kernel.numbers import Tolerance, nearest_float

DEFAULT_ATOL = Fraction(1, 10**12)  # of the largest finite true value


@dataclass(frozen=True)
class Comparison:
    """`worst` is the failing entry with the largest error, if any fails. No error is above `error`."""

    claimed: Enclosure
    truth: Enclosure
    worst: int | None
    error: Fraction | float
    tolerances: list[Tolerance]


def tolerances(problem: Fields, values: Enclosure) -> tuple[list[Tolerance], list[Tolerance]]:
    """By stage, tolerances below and above the true one. They differ only if it depends on inexact values.

    The default atol comes from the values up to that stage alone. A huge penalty, on an action that is
    never taken or an end that is avoided, would otherwise let any answer pass.
    """
    atol = problem.get("atol")
    given = Tolerance.read(problem["rtol"], 0 if atol is None else atol)
    if atol is not None:
        return [given], [given]
    sizes = zip(*(_largest(values.take(stage)) for stage in range(len(values.radius))), strict=True)
    tight, loose = ([Tolerance(given.rtol, DEFAULT_ATOL * x) for x in accumulate(end, max)] for end in sizes)
    return tight, loose


def _largest(values: Enclosure) -> tuple[Fraction, Fraction]:
    """Bounds on the largest finite magnitude."""
    sizes = np.where(values.center.infinite(), -1.0, np.abs(values.center.floats))
    # Rounding is monotone, so the largest entry is among those with the largest float.
    tied = np.flatnonzero((sizes == sizes.max()) & (sizes >= 0))
    tied = tied[:1] if values.center.rationals is None else tied
    size = max((abs(values.center[i]) for i in tied), default=Fraction(0))
    radius = Fraction(values.radius.max())
    return max(size - radius, Fraction(0)), size + radius


def compare(
    problem: Fields, claimed: Enclosure, truth: Enclosure, values: Enclosure, blamed: Mask | None = None
) -> Comparison:
    """Reject the evidence if it is too wide to decide. Among equal errors, a `blamed` entry is the worst.

    `values` has a row of true values for each stage that is compared.
    """
    tight, loose = tolerances(problem, values)
    width = len(truth.radius) // len(tight)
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
            if gap + both <= tight[i // width].allowance(max(size - radius, Fraction(0))):
                continue
            fails = gap - both > loose[i // width].allowance(size + radius)
            require(fails, "the bounds are too wide to decide")
        return Comparison(claimed, truth, i, error, tight)
    return Comparison(claimed, truth, None, error, tight)


def _scan(claimed: Enclosure, truth: Enclosure, stages: list[Tolerance]) -> tuple[Floats, Floats, Mask, Mask]:
    """In floats: the gaps, bounds on the errors, what surely passes, and what seems to fail."""
    limits = [stages[0].rtol, *(stage.atol for stage in stages)]
    rtol, *atols = (min(nearest_float(x), 1e100) * (1 - SLACK) for x in limits)
    size, gaps = np.abs(truth.center.floats), np.abs(claimed.center.floats - truth.center.floats)
    radii = claimed.radius + truth.radius
    reach = (gaps + radii) * (1 + SLACK) + SLACK * size + UNDERFLOW
    allowed = rtol * np.maximum(size * (1 - SLACK) - truth.radius, 0)
    allowed += np.repeat(atols, len(size) // len(atols))
    return gaps, reach, reach < allowed, gaps - radii > allowed


def _largest_error(claimed: Enclosure, truth: Enclosure, reach: Floats) -> Fraction | float:
    """Exact if both sides are, and otherwise an upper bound."""
    top = reach.max()
    if math.isfinite(top) and (claimed.radius.any() or truth.radius.any()):
        return rounded_up(Fraction(top))
    error = Fraction(0)
    for i in range(len(reach)):
        one, other = claimed.entry(i), truth.entry(i)
        if one != other and (isinstance(one, float) or isinstance(other, float)):
            return math.inf
        gap = Fraction(0) if one == other else abs(Fraction(one) - Fraction(other))
        error = max(error, gap + Fraction(claimed.radius[i]) + Fraction(truth.radius[i]))
    return error
