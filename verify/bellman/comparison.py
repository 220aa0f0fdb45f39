"""Which entry of an answer is worst. Whether one passes is for the evaluator to say."""

import math
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from verify.bellman.rounding import SLACK, UNDERFLOW
from verify.bellman.solution import Estimate
from verify.kernel.arrays import Numbers
from verify.kernel.certificate import Fields
from verify.kernel.errors import require
from verify.kernel.mdp.conditions import Arrays, var
from verify.kernel.mdp.total import read_tolerance
from verify.kernel.numbers import nearest_float
from verify.kernel.numeric.evaluator import BLOCK
from verify.kernel.rows import Floats, Mask

_BLOCK = 2**16  # entries at a time


@dataclass(frozen=True)
class Comparison:
    """`worst` is the failing entry with the largest error, if any. No error is above its `reach`."""

    claimed: Estimate
    truth: Estimate
    worst: int | None
    reach: Floats


def compare(problem: Fields, claimed: Estimate, truth: Estimate, blamed: Mask | None = None) -> Comparison:
    """Reject the evidence if it is too wide to decide. Among equal errors, a `blamed` entry is the worst."""
    rtol, atols = read_tolerance(problem, len(truth.radius))
    gaps, reach, passed = _scanned(claimed, truth, nearest_float(rtol), atols.floats)
    failed = np.zeros(len(reach), dtype=bool)
    for i in np.flatnonzero(claimed.center.infinite() | truth.center.infinite()):
        passed[i] = claimed.entry(i) == truth.entry(i)
        failed[i], gaps[i], reach[i] = (False, 0, 0) if passed[i] else (True, math.inf, math.inf)
    if passed.all():
        return Comparison(claimed, truth, None, reach)
    largest = gaps == gaps.max(where=~passed, initial=0)
    for group in (largest, ~largest):  # As a rule the largest error fails, and then no other matters.
        near = np.flatnonzero(group & ~passed & ~failed.any())
        for part in (near[first : first + _BLOCK] for first in range(0, len(near), _BLOCK)):
            sides = claimed.take(part), truth.take(part)
            passed[part], failed[part] = _decided(*sides, rtol, atols.take(part % len(atols)))
    if not len(wrong := np.flatnonzero(failed)):
        require(passed.all(), "the bounds are too wide to decide")
        return Comparison(claimed, truth, None, reach)
    wrong = wrong[~(gaps[wrong] < gaps[wrong].max())]
    return Comparison(claimed, truth, int(wrong[0 if blamed is None else blamed[wrong].argmax()]), reach)


def _scanned(claimed: Estimate, truth: Estimate, rtol: float, atols: Floats) -> tuple[Floats, Floats, Mask]:
    """The gaps, bounds on the errors, and the entries that are well inside the tolerance.

    Those are not the worst, and the certificate's check will see them.
    """
    count = len(truth.radius)
    gaps, reach, inside = np.empty(count), np.empty(count), np.empty(count, dtype=bool)
    atols = np.broadcast_to(np.minimum(atols, 1e100), count)
    for part in (slice(first, first + BLOCK) for first in range(0, count, BLOCK)):
        true, radius = truth.center.floats[part], truth.radius[part]
        size, gaps[part] = np.abs(true), np.abs(claimed.center.floats[part] - true)
        reach[part] = (gaps[part] + claimed.radius[part] + radius) * (1 + SLACK) + SLACK * size + UNDERFLOW
        inside[part] = reach[part] < (min(rtol, 1e100) * np.maximum(size - radius, 0) + atols[part]) / 2
    return gaps, reach, inside


def _well_outside(claimed: Estimate, truth: Estimate, rtol: float, atols: Floats) -> Mask:
    """Floats leave no doubt of these, and the certificate's check will see them too."""
    size, gaps = np.abs(truth.center.floats), np.abs(claimed.center.floats - truth.center.floats)
    doubt = claimed.radius + truth.radius + SLACK * size + UNDERFLOW
    return np.isfinite(gaps) & (gaps > 2 * (doubt + rtol * (size + truth.radius) + atols))


def _decided(claimed: Estimate, truth: Estimate, rtol: Fraction, atols: Numbers) -> tuple[Mask, Mask]:
    if (outside := _well_outside(claimed, truth, nearest_float(rtol), atols.floats)).all():
        return ~outside, outside
    sides = {"y": claimed.center, "d": claimed.radius, "x": truth.center, "e": truth.radius}
    arrays = Arrays(sides | {"J": len(atols), "rtol": rtol, "tol": atols})
    return arrays.compared(*(var(name, "j") for name in sides), j=np.arange(len(atols)))
