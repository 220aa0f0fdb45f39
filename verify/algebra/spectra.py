"""From which starts w <- w + step (b - Aw) converges, by the exact factors of A's characteristic polynomial.

The update u = b - Aw is multiplied by I - step A each time, and the weights converge exactly when u tends
to 0. A rational u that has a component along one root of an irreducible factor has one along each of them.
A step of 0 stands for all small enough ones.
"""

import math
from functools import cached_property
from itertools import zip_longest
from typing import Any

import numpy as np
from flint import arb, ctx, fmpq, fmpq_mat, fmpq_poly
from numpy.typing import NDArray

from verify.algebra.matrices import afford, beside, floats, largest
from verify.algebra.solve import rank
from verify.kernel.errors import LimitError

MAX_SPECTRUM_WORK = 2 * 10**12
_PRECISIONS = (256, 4096, 65536)

Factor = tuple[fmpq_poly, int]  # with its multiplicity


class Spectrum:
    def __init__(self, A: fmpq_mat, b: fmpq_mat) -> None:
        if A.nrows() ** 4 * max(entry.height_bits() for entry in A.entries()) > MAX_SPECTRUM_WORK:
            raise LimitError(f"the exact eigenvalues for {A.nrows():,} features are past the limit of work")
        self.A, self.b, self.polynomial = A, b, A.charpoly()
        self._factors, self._lasting = self.polynomial.factor()[1], dict[fmpq, list[Factor]]()

    @cached_property
    def span(self) -> int:
        """The dimension of the space that the updates span."""
        return self.A.nrows() if self.polynomial[0] else rank(beside(self.A, self.b))

    @cached_property
    def rough(self) -> tuple[fmpq, NDArray[np.complex128]]:
        """A's largest entry, and in floats the eigenvalues of A over it."""
        scale = largest(self.A)
        return scale, np.linalg.eigvals(floats(self.A / scale)).astype(complex)

    def lasting(self, step: fmpq) -> list[Factor]:
        """The factors with a root that does not decay, by rising degree."""
        if step not in self._lasting:
            afford(1, self.A.nrows(), [step])
            found = [(factor, power) for factor, power in self._factors if not decays(factor, step)]
            self._lasting[step] = sorted(found, key=lambda x: x[0].degree())
        return self._lasting[step]

    def settling(self, step: fmpq) -> fmpq_poly:
        """The product of the other factors."""
        return self.polynomial // math.prod(factor**power for factor, power in self.lasting(step))

    def is_stable(self, step: fmpq) -> bool:
        """The updates that settle lie in the range of A, so equal dimensions mean that all do."""
        return self.settling(step).degree() == self.span

    def settles(self, step: fmpq, start: fmpq_mat) -> bool:
        return self._cancels(self.settling(step), start)

    def culprit(self, step: fmpq, start: fmpq_mat) -> fmpq_poly:
        """A factor that keeps the weights from settling, from a start from which they do not."""
        *others, (last, _) = self.lasting(step)
        return next((f for f, power in others if not self._cancels(self.polynomial // f**power, start)), last)

    def _cancels(self, polynomial: fmpq_poly, start: fmpq_mat) -> bool:
        """Whether polynomial(A) sends the first update to 0, by Horner's rule in integers."""
        (whole, scale), vector = self.A.numer_denom(), (self.b - self.A * start).numer_denom()[0]
        total = vector * 0
        for coefficient in reversed(polynomial(fmpq_poly([0, fmpq(1, scale)])).numer().coeffs()):
            total = whole * total + vector * coefficient
        return not any(total.entries())


def decays(factor: fmpq_poly, step: fmpq) -> bool:
    """Whether each root has |1 - step root| < 1 or, with no step, a positive real part."""
    return bool(factor[0]) and _hurwitz(_to_half_plane(factor, step))


def is_neutral(factor: fmpq_poly, step: fmpq) -> bool:
    """Whether each root of an irreducible factor other than x is on the edge of those that decay.

    By the Hermite-Biehler theorem, an even or odd g has only imaginary roots just if g + g' is Hurwitz.
    """
    g = _to_half_plane(factor, step)
    return not any(g.coeffs()[-2::-2]) and _hurwitz(g + g.derivative())


def _to_half_plane(factor: fmpq_poly, step: fmpq) -> fmpq_poly:
    """Its roots are step / 2 - 1 / root, which has a negative real part where the root decays."""
    return fmpq_poly(factor.coeffs()[::-1])(fmpq_poly([step / 2, -1]))


def _hurwitz(polynomial: fmpq_poly) -> bool:
    """Whether every root has a negative real part. Balls decide quickly, unless a pivot is exactly 0."""
    coefficients = (polynomial / polynomial[polynomial.degree()]).coeffs()[::-1]
    for precision in _PRECISIONS:
        with ctx.workprec(precision):
            if (answer := _routh([arb(c) for c in coefficients])) is not None:
                return answer
    return bool(_routh(coefficients))


def _routh(coefficients: list[Any]) -> bool | None:
    """Whether the first column of Routh's array is positive, or None if a ball straddles 0."""
    upper, lower = coefficients[::2], coefficients[1::2]
    while lower:
        if not lower[0] > 0:
            return False if lower[0] <= 0 else None
        ratio = upper[0] / lower[0]
        upper, lower = lower, [a - ratio * b for a, b in zip_longest(upper[1:], lower[1:], fillvalue=0)]
    return True
