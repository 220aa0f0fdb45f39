"""How the numbers of a program were rounded, as their digits show it."""

import re
from decimal import Decimal
from functools import cached_property

import numpy as np
from flint import fmpq
from numpy.typing import NDArray

from verify.lp.program import ONE, Program, Row, floats

# Shares of a sum's terms: a few roundoffs, as dividing by a total leaves.
DOUBLE, SINGLE = 2e-15, 5e-7

_LONG = 10**13  # A fraction with a longer numerator was computed, and not typed.
_FEWEST = 8  # digits, with which a number may have been printed from a float
_TOTALS = 1e-9  # of a weight up to 1, as the totals of a transport problem may differ
_has_gap = re.compile(r"[1-9]0{5}|9{5}").search
_has_gap_in_bits = re.compile(r"0{12}|1{12}").search


class Precision:
    """`is_exact` says that the numbers were given as fractions or text, and `is_single`, some as float32."""

    def __init__(self, program: Program, *, is_exact: bool = False, is_single: bool = False) -> None:
        self._program, self.is_exact, self._is_single = program, is_exact, is_single

    def of(self, x: fmpq) -> float:
        """The share of x by which it may be off, or 0 if it looks typed."""
        if x.q == 1:
            return 0
        if self._coarse and abs(x) < _LONG and (share := self._coarse.get(abs(float(x)))):
            return share
        return DOUBLE if abs(x.p) > _LONG else 0

    def as_difference(self, x: fmpq, entries: Row) -> float:
        """How far off the bound of a row, or the cost of a column, may be if it is a p - q of floats."""
        if self.is_exact or not (share := self.of(x)) or not 1e-300 < (size := abs(floats([x])[0])) < _LONG:
            return 0
        of_one = SINGLE if self._is_single else DOUBLE
        # A last bit that only huge terms would explain is that of an exact number, such as 30001 / 2**20.
        most = min(max(size / 10, of_one), max(size / 10**6, 10**4 * of_one))
        room = max(share * size, min(16 * _last_bit(x, is_single=share == SINGLE), most))
        if len(entries) < 2 or _is_nearly_short(size):
            return room
        # Scaling or printing hides the last bit. And in a flow, a p - q of 0 may hide the rounding of 1.
        is_flow = share == DOUBLE and set(entries.values()) == {ONE, -ONE}
        return max(room, _TOTALS * min(size, 1), min(100 * DOUBLE, size / 10**4), is_flow * DOUBLE)

    def as_differences(self, entries: Row) -> float:
        """How far off each entry may be, if they all lack their last bits, as centered data do."""
        rooms = [room for x in set(entries.values()) if (room := self.as_difference(x, {}))]
        is_coarse = len(rooms) > 1 and min(rooms) > 4 * self.of_rows * abs(floats(entries.values())).max()
        return min(rooms) if is_coarse else 0

    @cached_property
    def coarsest(self) -> float:
        return max(self._coarse.values(), default=DOUBLE)

    @cached_property
    def of_rows(self) -> float:
        """The coarsest among the coefficients and the bounds, which the prices magnify."""
        shares = (self._coarse.get(x, DOUBLE) for x in _sizes(self._program).tolist() if self._coarse)
        return max(shares, default=DOUBLE)

    @cached_property
    def _coarse(self) -> dict[float, float]:
        """The sizes that have been through float32, or were printed with fewer digits than a float has."""
        if self.is_exact:
            return {}
        sizes = np.union1d(_sizes(self._program), abs(floats(self._program.costs)))
        sizes = sizes[(sizes % 1 != 0) & (sizes > 1e-30)]
        digits = {x: _digits(x, all_computed=self._is_single) for x in sizes.tolist()}
        most = max(digits.values(), default=0)
        shares = {}
        if _FEWEST <= most <= 15 and not self._is_single:
            printed = [x for x, count in digits.items() if count >= most - 2]
            shares = dict.fromkeys(printed, 10.0 ** (1 - most))
        if self._is_single or _FEWEST <= most <= 9:
            short = [x for x, count in digits.items() if 6 <= count <= 9]
            spelled = [x for x in short if float(str(np.float32(x))) == x]
            if self._is_single or spelled == short:
                shares |= dict.fromkeys(spelled, SINGLE)
        long = np.array([x for x, count in digits.items() if count >= 7])
        return shares | dict.fromkeys(_widened(long, 15 if self._is_single else min(most, 15)), SINGLE)


def _sizes(program: Program) -> NDArray[np.float64]:
    entries = (entry for row in program.rows for entry in row.values())
    return np.unique(abs(floats([*program.lower, *program.upper, *entries])))


def _is_nearly_short(size: float) -> bool:
    """Whether it was typed and then scaled, as 3 * 1e-20 is."""
    text = f"{size:.13e}"
    return bool(_has_gap(text.replace(".", ""))) and abs(float(text) - size) <= 4e-16 * size


def _last_bit(x: fmpq, *, is_single: bool) -> float:
    """A difference has no bits below those of its terms. Gives 0 if x looks typed, as 1 + 2**-24 does."""
    top, bottom = float(np.float32(float(x)) if is_single else x).as_integer_ratio()
    is_typed = x == fmpq(top, bottom) or (bottom < 2**50 and _has_gap_in_bits(bin(top)))
    return 0 if is_typed else 1 / bottom


def _widened(sizes: NDArray[np.float64], digits: int) -> list[float]:
    """Those that were float32, as cvxpy's constants may be, and were then kept to these digits."""
    bits = np.frexp(sizes)[0] * 2**24
    whole = np.rint(bits)
    near = (abs(bits - whole) <= 5 * 10.0**-digits * bits) & (whole % 2**8 != 0)  # 1/1024 has far fewer bits
    by_chance = min(10.0 ** (11 - digits), 0.75) * len(sizes)  # far more than would be that near
    return list(sizes[near].tolist()) if digits > _FEWEST and near.sum() > by_chance else []


def _digits(x: float, *, all_computed: bool) -> int:
    """The significant ones, or 0 if x looks typed, as 1.0000001 or an amount of money does."""
    _, digits, exponent = Decimal(repr(x)).as_tuple()
    is_typed = -int(exponent) < 5 or _has_gap("".join(map(str, digits)))
    return 0 if len(digits) < 14 and is_typed and not all_computed else len(digits)
