"""The precision to which an answer was printed, as its digits show it."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

import numpy as np

from verify.kernel.rows import Floats

_FEW = 2  # significant digits that show no rounding by themselves: people type 0.25 and mean it
_FULL = 12  # beyond these, rounding is within any default tolerance
_is_exact = re.compile(r"[+-]?\d+(\.0|/\d+)?").fullmatch
_is_decimal = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d{1,3})?").fullmatch


@dataclass(frozen=True)
class Digits:
    """The most decimals and the most significant digits of any entry, which covers both `%f` and `%g`."""

    decimals: int
    significant: int

    @classmethod
    def of(cls, floats: Floats, given: Any) -> "Digits | None":
        """None if the numbers do not look rounded. Only text in what was `given` shows trailing zeros."""
        digits = cls._most(Decimal(repr(x)).normalize() for x in _distinct(floats))
        if digits is None or digits.significant > _FEW:
            return digits
        texts = set(_texts(given))
        return None if all(map(_is_exact, texts)) else cls._most(map(Decimal, filter(_is_decimal, texts)))

    @classmethod
    def _most(cls, numbers: Iterable[Decimal]) -> "Digits | None":
        decimals, significant = -300, 0
        for _, digits, exponent in map(Decimal.as_tuple, numbers):
            if isinstance(exponent, int):
                decimals, significant = max(decimals, -exponent), max(significant, len(digits))
                if significant > _FULL:
                    return None
        return cls(decimals, significant) if significant else None

    @np.errstate(all="ignore")
    def error(self, floats: Floats) -> Floats:
        """Half a unit in the last place of each entry."""
        leading = np.floor(np.log10(np.where(np.isfinite(floats), abs(floats), 0)))
        return 10.0 ** np.maximum(leading + 1 - self.significant, -self.decimals) / 2


def _distinct(floats: Floats) -> Iterator[float]:
    yield from floats.flat[:100].tolist()  # which is enough to show most full precision
    yield from np.unique(floats).tolist()


def _texts(given: Any) -> Iterator[str]:
    given = getattr(given, "entries", given)
    if isinstance(given, str):
        yield given
    elif isinstance(given, np.ndarray) and given.dtype.kind in "OU":
        yield from (cell for cell in given.flat if isinstance(cell, str))
    elif isinstance(given, Mapping | list | tuple):
        for part in given.values() if isinstance(given, Mapping) else given:
            yield from _texts(part)
