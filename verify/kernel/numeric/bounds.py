"""Interval arithmetic on arrays, in floats that are rounded outward or in exact rationals."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import partial
from operator import eq, ge, gt, le, lt, ne
from typing import Any

import numpy as np
from flint import arb, ctx, fmpq, fmpz_mat
from numpy.typing import NDArray

from verify.kernel import enclosures
from verify.kernel.errors import LimitError
from verify.kernel.numbers import MAX_DIGITS, nearest_float, square_root
from verify.kernel.rows import Indices

Array = NDArray[Any]

ULP = 2.0**-52
TINY = 2.0**-1000  # more than all that underflow can lose in one operation or one sum
MAX_BITS = 4 * MAX_DIGITS
_EXP_REACH = 10_000  # of the exact exponential, whose value has about as many bits
_COMPARISONS = {"<": lt, "<=": le, "==": eq, "!=": ne, ">=": ge, ">": gt}


def spread(array: Array, shape: tuple[int, ...]) -> Array:
    return array if array.shape == shape else np.broadcast_to(array, shape)


@dataclass(eq=False, slots=True)  # Nothing changes one, but a frozen class is slow to make.
class Bounds:
    """Each entry lies from `low/scale` to `high/scale`, except where it is `void`: there it may be any real.

    The ends have at least one axis, so that numpy never turns them into machine integers. They are one of:
    - floats, with scale 1. An end that is nan says nothing, and every operation passes it on;
    - Python integers or FLINT rationals, with `low is high` where the value is exact;
    - booleans, for a formula that surely holds and that possibly holds.
    """

    low: Array
    high: Array
    scale: int = 1
    void: Any = np.False_

    @classmethod
    def point(cls, values: Array, scale: int = 1, void: Any = np.False_) -> "Bounds":
        return cls(values, values, scale, void)

    @classmethod
    def constant(cls, number: Fraction, exactly: bool) -> "Bounds":
        if exactly:
            return cls.point(np.array([number.numerator], dtype=object), number.denominator)
        near = nearest_float(number)
        return cls.point(np.array([near])) if near == number else cls.point(np.array([near])).rounded()

    @property
    def is_rational(self) -> bool:
        return self.low.dtype == object

    @property
    def has_void(self) -> bool:
        return self.void is not np.False_ and self.void.any()

    @property
    def is_plain(self) -> bool:
        """Whether no entry is void, and they are floats or else exact integers."""
        is_whole = self.low is self.high and set(map(type, self.low.flat)) == {int}
        return not self.has_void and (is_whole or not self.is_rational)

    @property
    def is_zero(self) -> Array:
        return (self.low == 0) & (self.high == 0)

    def mapped(self, rising: Callable[[Array], Array]) -> "Bounds":
        low = rising(self.low)
        return Bounds(low, low if self.low is self.high else rising(self.high), self.scale, self.void)

    def arranged(self, arrange: Callable[[Array], Array], shape: tuple[int, ...]) -> "Bounds":
        """The same entries, broadcast to a shape and then selected or reshaped."""
        moved = self.mapped(lambda end: arrange(spread(end, shape)))
        void = arrange(spread(self.void, shape)) if self.has_void else np.False_
        return Bounds(moved.low, moved.high, self.scale, void)

    def over(self, scale: int) -> "Bounds":
        """With a multiple of the present scale."""
        if scale == self.scale:
            return self
        ends = self.mapped(lambda end: end * (scale // self.scale))
        return Bounds(ends.low, ends.high, scale, self.void)

    def rounded(self, underflow: Array | float = TINY) -> "Bounds":
        """After one correctly rounded operation. An end that overflowed on its wrong side becomes nan."""
        if self.is_rational:
            return self
        below = abs(self.low) * ULP + underflow
        above = below if self.low is self.high else abs(self.high) * ULP + underflow
        return Bounds(self.low - below, self.high + above, 1, self.void)

    def __neg__(self) -> "Bounds":
        flipped = self.mapped(np.negative)
        return Bounds(flipped.high, flipped.low, self.scale, self.void)

    def __abs__(self) -> "Bounds":
        if self.low is self.high:
            return self.mapped(np.abs)
        low = np.maximum(np.maximum(self.low, -self.high), 0)
        return Bounds(low, np.maximum(-self.low, self.high), self.scale, self.void)

    def __add__(self, other: "Bounds") -> "Bounds":
        return joined(np.add, self, other).rounded(0)  # A sum too small to be normal is exact.

    def __mul__(self, other: "Bounds") -> "Bounds":
        low, *others = (x * y for x in self._ends() for y in other._ends())
        high = low
        for corner in others:
            low, high = np.minimum(low, corner), np.maximum(high, corner)
        product = Bounds(low, high, self.scale * other.scale, self.void | other.void)
        return product if self.is_rational else product.rounded(TINY * ~(self.is_zero | other.is_zero))

    def inner(self, other: "Bounds") -> "Bounds":
        """Each row times each row of the other. Both are plain."""
        if self.is_rational:
            block = (fmpz_mat(self.low.tolist()) * fmpz_mat(other.low.T.tolist())).tolist()
            return Bounds.point(
                np.array([list(map(int, x)) for x in block], object), self.scale * other.scale
            )
        near, count = _dots(self.low, other.low), self.low.shape[1]
        x, y = (np.maximum(-z.low, z.high) for z in (self, other))
        # The widths, and n ulps for n terms in any order. Doubling covers the rounding of the bound itself.
        slack = self.high - self.low + count * (ULP * x + np.minimum(x, TINY))
        error = _dots(slack, y) + _dots(x, other.high - other.low)
        return Bounds(near - 2 * error, near + 2 * error).rounded(count * TINY)

    def _ends(self) -> tuple[Array, ...]:
        return (self.low,) if self.low is self.high else (self.low, self.high)

    def power(self, exponent: int) -> "Bounds":
        """For an exponent of at least 1."""
        if self.is_rational:
            sizes = (fmpq(x).height_bits() for end in self._ends() for x in end.flat)
            if exponent * max(self.scale.bit_length(), *sizes) > MAX_BITS:
                raise LimitError(f"a power is past the limit of {MAX_DIGITS:,} digits")
        if exponent == 1:
            return self
        half = abs(self).power(exponent // 2)
        return half * half * self if exponent % 2 else half * half

    def _within(self, domain: Array) -> "Bounds":
        """Void outside the domain, with 1 there so that an operation has something to work on."""
        ends = self.mapped(lambda end: np.where(domain, end, 1))
        return Bounds(ends.low, ends.high, self.scale, self.void | ~domain)

    def reciprocal(self) -> "Bounds":
        x = self._within((self.low > 0) | (self.high < 0))
        flipped = x.mapped(lambda end: np.divide(np.array([fmpq(x.scale)]) if x.is_rational else 1, end))
        if x.is_rational and x.low is x.high and x.low.size == 1:  # so that later work stays in integers
            only = flipped.low.item()
            return Bounds.point(np.full(x.low.shape, int(only.p), dtype=object), int(only.q), x.void)
        return Bounds(flipped.high, flipped.low, 1, x.void).rounded()

    def sqrt(self, bits: int) -> "Bounds":
        x = self._within(self.low >= 0)
        if not x.is_rational:
            return x.mapped(np.sqrt).rounded()

        def root(end: Any, up: bool) -> Any:
            """Over the scale times 2**bits. A rational root is exact, so that it can tie."""
            bottom = int(end.denominator)
            top = square_root(int(end.numerator) * bottom * x.scale << 2 * bits, up)
            return top if bottom == 1 else fmpq(top, bottom)

        low, high = (np.frompyfunc(root, 2, 1)(end, up) for end, up in ((x.low, False), (x.high, True)))
        return Bounds(low, high, x.scale << bits, x.void)

    def log(self, bits: int) -> "Bounds":
        x = self._within(self.low > 0)
        if x.is_rational:
            return x._by_arb(arb.log, bits)
        near = x.mapped(enclosures.log)
        below, above = (2 * enclosures.LOG_ERROR * (1 + abs(end)) for end in (near.low, near.high))
        return Bounds(near.low - below, near.high + above, 1, x.void)

    def exp(self, bits: int) -> "Bounds":
        reach = _EXP_REACH * self.scale if self.is_rational else 700
        x = self.mapped(lambda end: np.minimum(np.maximum(end, -reach), reach))
        if x.is_rational:
            near = x._by_arb(arb.exp, bits)
        else:
            low, width, error = enclosures.exp(x.low), x.high - x.low, 2 * enclosures.EXP_ERROR
            # The series is slow, and exp(w) <= 1 + w + w**2 for w <= 1.
            high = low * (1 + width + width * width) if width.max() < 1e-6 else enclosures.exp(x.high)
            near = Bounds(low * (1 - error), high * (1 + error))
        return Bounds(np.where(self.low < -reach, 0, near.low), near.high, 1, self.void | (self.high > reach))

    def _by_arb(self, rising: Callable[[arb], arb], bits: int) -> "Bounds":
        def ends(numerator: Any) -> tuple[fmpq, fmpq]:
            ball = rising(arb(fmpq(numerator) / self.scale))
            middle, radius = ball.mid().fmpq(), ball.rad().fmpq()
            return middle - radius, middle + radius

        with ctx.workprec(bits):
            low, high = np.frompyfunc(ends, 1, 2)(self.low)
            high = high if self.low is self.high else np.frompyfunc(ends, 1, 2)(self.high)[1]
        return Bounds(low, high, 1, self.void)

    def reduced(self, operation: np.ufunc, starts: Indices) -> "Bounds":
        """The sum, maximum or minimum of each run along the first axis. No run is empty."""

        def by_run(ufunc: np.ufunc, x: Array) -> Array:
            return ufunc.reduceat(x, starts) if len(starts) > 1 else ufunc.reduce(x, keepdims=True)

        runs = self.mapped(partial(by_run, operation))
        void = by_run(np.logical_or, self.void) if self.has_void else np.False_
        if operation is not np.add or self.is_rational:
            return Bounds(runs.low, runs.high, self.scale, void)
        # In any order, a sum of n floats errs by less than n ulps of the sum of their sizes.
        counts = np.concatenate([starts[1:], [len(self.low)]]) - starts
        sizes = by_run(np.add, np.maximum(-self.low, self.high))
        error = (sizes.T * (ULP * (counts - 1))).T
        return Bounds(runs.low - error, runs.high + error, 1, void).rounded()

    def compared(self, other: "Bounds", relation: str) -> "Bounds":
        x, y = aligned([self, other])
        if x.is_rational and x.low is x.high and y.low is y.high:
            known = Bounds.point(_COMPARISONS[relation](x.low, y.low))
        elif relation in ("==", "!="):
            known = Bounds((x.high <= y.low) & (x.low >= y.high), ~((x.high < y.low) | (x.low > y.high)))
            known = known if relation == "==" else known.negated()
        else:
            x, y = (x, y) if "<" in relation else (y, x)
            holds, fails = (le, gt) if "=" in relation else (lt, ge)
            known = Bounds(holds(x.high, y.low), ~fails(x.low, y.high))
        void = x.void | y.void
        return Bounds(known.low & ~void, known.high | void) if x.has_void or y.has_void else known

    def negated(self) -> "Bounds":
        return Bounds(~self.high, ~self.low)

    def chosen(self, then: "Bounds", otherwise: "Bounds") -> "Bounds":
        """A conditional on this formula, void where it is undecided."""
        where: Callable[..., Array] = np.where
        picked = joined(partial(where, self.low), then, otherwise)
        void = np.where(self.low, then.void, otherwise.void) | (self.low != self.high)
        return Bounds(picked.low, picked.high, picked.scale, void)

    def interval(self) -> tuple[Fraction, Fraction] | None:
        """The ends of a single entry, if it has finite ones."""
        ends = self.low.item(), self.high.item()
        if self.has_void or not (self.is_rational or all(map(math.isfinite, ends))):
            return None
        ratios = ((int(x.numerator), int(x.denominator)) if self.is_rational else (x,) for x in ends)
        low, high = (Fraction(*ratio) / self.scale for ratio in ratios)
        return low, high


def _dots(x: Array, y: Array) -> Array:
    """By numpy's own loops, and not by `@`, whose library promises nothing of its rounding."""
    return np.einsum("ik,jk->ij", np.ascontiguousarray(x), np.ascontiguousarray(y), optimize=False)


def aligned(parts: Sequence[Bounds]) -> list[Bounds]:
    scale = math.lcm(*(part.scale for part in parts))
    return [part.over(scale) for part in parts]


def joined(rising: Callable[..., Array], *parts: Bounds) -> Bounds:
    """An operation that rises with each operand, and commutes with scaling. The result is not rounded."""
    same, void = aligned(parts), np.False_
    for part in same:
        void = void | part.void
    low = rising(*(part.low for part in same))
    is_point = all(part.low is part.high for part in same)
    return Bounds(low, low if is_point else rising(*(part.high for part in same)), same[0].scale, void)


def concatenated(parts: Sequence[Bounds]) -> Bounds:
    if len(parts) == 1:
        return parts[0]
    ends = joined(lambda *x: np.concatenate(x), *(Bounds(x.low, x.high, x.scale) for x in parts))
    void = np.concatenate([np.broadcast_to(part.void, part.low.shape) for part in parts])
    return Bounds(ends.low, ends.high, ends.scale, void)
