"""The user's tolerances, and the bands of error that follow from them."""

from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from verify.allowances import Tolerance
from verify.kernel.arrays import ROUNDING, Numbers
from verify.kernel.enclosures import ROUNDOFF, outward
from verify.kernel.numbers import nearest_float
from verify.kernel.rows import Floats

RTOL, RTOL_FLOAT32 = Fraction(1, 10**6), Fraction(1, 10**5)
ROUNDOFF_FLOAT32 = 2.0**-24
SLIGHT = 0.01  # of a weight, or of the mass
HUGE = 1e300


@dataclass(frozen=True)
class Terms:
    """What the user asked for. An absolute tolerance of None was left to us, so it can leave a doubt."""

    rtol: Fraction
    atol: Fraction | None = None
    marginal_atol: Fraction | None = None
    roundoff: float = ROUNDOFF  # of the coarsest array, the answer included

    @property
    def is_lenient(self) -> bool:
        """Whether the user has asked for no more than the defaults do."""
        return self.rtol >= RTOL and self.marginal_atol is None

    @classmethod
    def read(cls, rtol: object, atol: object, marginal_atol: object = None, single: bool = False) -> "Terms":
        relative = (RTOL_FLOAT32 if single else RTOL) if rtol is None else Tolerance.read(rtol, 0).rtol
        cost, mass = (None if x is None else Tolerance.read(0, x).atol for x in (atol, marginal_atol))
        return cls(relative, cost, mass, ROUNDOFF_FLOAT32 if single else ROUNDOFF)

    @property
    def rate(self) -> float:
        return min(nearest_float(self.rtol), 1e100)


@dataclass(frozen=True)
class Band:
    """An error up to `passes` is certified, one above `fails` is refuted, and one in between is unknown."""

    passes: Fraction
    fails: Fraction

    @classmethod
    def of(cls, passes: float, fails: float, unit: Fraction, atol: Fraction | None) -> "Band":
        low, high = (rounded(Fraction(min(x, HUGE)) * unit) for x in (passes, max(passes, fails)))
        return cls(low, high) if atol is None else cls(low + atol, low + atol)


def rounded(limit: Fraction) -> Fraction:
    """To two digits, at most 10% less."""
    near = limit * (1 + Fraction(1, 10**9))  # so that a float just under 1e-7 gives 1e-7
    return Fraction(outward((near, near), 2)[0])


def covering(error: Fraction) -> Fraction:
    """A tolerance of two digits that is clear of this error, even if floats measured it."""
    return Fraction(outward((error, error * Fraction(101, 100)), 2)[1])


def is_single(*arrays: object) -> bool:
    return any(isinstance(array, Numbers) and array.rounding > ROUNDING for array in arrays)


@np.errstate(all="ignore")
def shares(amounts: Numbers, mass: Fraction) -> Floats:
    if not amounts.is_scaled and 1e-200 < mass < 1e200:
        return np.clip(amounts.floats / float(mass), -1e100, 1e100)
    return np.clip(amounts.times(1 / mass).floats, -1e100, 1e100)
