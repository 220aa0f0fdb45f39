"""Arrays of exact numbers that fast paths can scan as floats."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import NDArray

from verify.kernel.errors import InputError
from verify.kernel.numbers import exact, nearest_float, text

# How far a probability row or a mass total may miss by rounding alone, relative to its size.
ROUNDING = Fraction(1, 10**9)
ROUNDING_FLOAT32 = Fraction(1, 10**5)

_INFINITIES = {"inf": math.inf, "infinity": math.inf, "-inf": -math.inf, "-infinity": -math.inf}


@dataclass(frozen=True, eq=False)
class Numbers:
    """Exact entries beside their correctly rounded floats.

    Where `rationals` is None, each entry is the shortest decimal that prints its float. Otherwise a float
    may have underflowed to 0 or overflowed to infinity, so ask `infinite()` and not `np.isinf`.
    """

    floats: NDArray[np.float64]
    rationals: NDArray[np.object_] | None = None
    rounding: Fraction = ROUNDING

    @classmethod
    def read(cls, data: Any, name: str, ndim: int | None = None, *, infinite: bool = False) -> "Numbers":
        """Read an array or nested lists. A float64 array is shared, not copied."""
        numbers = data if isinstance(data, Numbers) else _convert(data, name)
        if ndim is not None and numbers.floats.ndim != ndim:
            raise InputError(f"{name} must have {ndim} dimension(s), but its shape is {numbers.shape}")
        if not np.isfinite(numbers.floats).all():
            bad = np.isnan(numbers.floats) | (numbers.infinite() & (not infinite))
            if bad.any():
                index = tuple(np.argwhere(bad)[0])
                raise InputError(f"{_place(name, index)} must be finite, not {numbers.floats[index]}")
        return numbers

    @property
    def shape(self) -> tuple[int, ...]:
        return self.floats.shape

    def __getitem__(self, index: Any) -> Fraction:
        """One finite entry."""
        return exact(self.floats[index] if self.rationals is None else self.rationals[index])

    def take(self, index: Any) -> "Numbers":
        """The part that a numpy index selects."""
        rationals = None if self.rationals is None else self.rationals[index]
        return Numbers(self.floats[index], rationals, self.rounding)

    def infinite(self) -> NDArray[np.bool_]:
        """Where the entry itself is infinite, not merely too large for a float."""
        mask = np.array(np.isinf(self.floats))
        if self.rationals is not None:
            mask[mask] = [isinstance(entry, float) for entry in self.rationals[mask]]
        return mask

    def fractions(self) -> Any:
        """Nested lists of Fractions, with an infinite entry as a float."""
        if self.rationals is not None:
            return self.rationals.tolist()
        distinct, where = np.unique(self.floats, return_inverse=True)
        entries = np.array([x if math.isinf(x) else exact(x) for x in distinct.tolist()], dtype=object)
        return entries[where.ravel()].reshape(self.shape).tolist()

    def spelled(self) -> Any:
        """Nested lists of exact strings."""
        entries = self.floats if self.rationals is None else self.rationals
        spell = np.frompyfunc(lambda x: repr(x).removesuffix(".0") if isinstance(x, float) else text(x), 1, 1)
        with np.errstate(invalid="ignore"):
            return np.asarray(spell(entries)).tolist()


def indices(data: Any, name: str, size: int, ndim: int = 1) -> NDArray[np.int64]:
    """An array of whole numbers, each at least 0 and below `size`."""
    if not (isinstance(data, np.ndarray) and data.dtype.kind in "iu"):
        numbers = Numbers.read(data, name)
        if numbers.rationals is not None or (numbers.floats % 1).any():
            raise InputError(f"{name} must hold whole numbers below {size}")
        data = numbers.floats
    if data.ndim != ndim:
        raise InputError(f"{name} must have {ndim} dimension(s), but its shape is {data.shape}")
    if data.size and (data.min() < 0 or data.max() >= size):
        index = tuple(np.argwhere((data < 0) | (data >= size))[0])
        raise InputError(f"{_place(name, index)} is {data[index]:g}, outside 0 to {size - 1}")
    return data.astype(np.int64, copy=False)


def _place(name: str, index: tuple[int, ...]) -> str:
    return name + "".join(f"[{i}]" for i in index)


def _rows(data: Any) -> Iterator[Any]:
    """The arrays and the innermost lists that nested lists are made of."""
    if isinstance(data, list | tuple) and any(isinstance(x, list | tuple | np.ndarray) for x in data[:1]):
        for part in data:
            yield from _rows(part)
    else:
        yield data


def _unpacked(data: Any) -> Any:
    """Nested lists of scalars, which keep their own precision."""
    if isinstance(data, np.ndarray):
        return list(map(_unpacked, np.asarray(data))) if data.ndim else data[()]
    return list(map(_unpacked, data)) if isinstance(data, list | tuple) else data


def _convert(data: Any, name: str) -> Numbers:
    if any(map(np.ma.is_masked, _rows(data))):
        raise InputError(f"{name} has masked entries")
    types = {row.dtype.name if isinstance(row, np.ndarray) else "" for row in _rows(data)}
    # Mixed rows go through objects, since numpy would round a large integer that stands beside a float.
    mixed = isinstance(data, list | tuple) and (len(types) > 1 or "" in types)
    if mixed and types & {"float32", "float16"}:
        data = _unpacked(data)
    try:
        array = np.asarray(data, dtype=object if mixed else None)
    except ValueError:
        raise InputError(f"the rows of {name} differ in length") from None
    if array.dtype == np.float64:
        return Numbers(array)
    if array.dtype in (np.float32, np.float16):
        distinct, where = np.unique(array, return_inverse=True)
        with np.printoptions(legacy=False):  # a legacy mode drops digits
            decimals = distinct.astype(str).astype(np.float64)
        return Numbers(decimals[where.ravel()].reshape(array.shape), rounding=ROUNDING_FLOAT32)
    if array.dtype.kind in "iub" and (
        not array.size or (int(array.min()) > -(10**15) and array.max() < 10**15)
    ):
        return Numbers(array.astype(np.float64))
    return _convert_entries(array.astype(object), name)


def _convert_entries(array: NDArray[np.object_], name: str) -> Numbers:
    entries = array.ravel().tolist()
    floats = [_as_float(entry) for entry in entries]
    if None not in floats:
        return Numbers(np.array(floats, dtype=np.float64).reshape(array.shape))
    rationals = np.empty(len(entries), dtype=object)
    for position, (entry, quick) in enumerate(zip(entries, floats, strict=True)):
        if isinstance(entry, list | tuple | np.ndarray):
            raise InputError(f"the rows of {name} differ in length")
        if quick is not None and not math.isfinite(quick):
            rationals[position] = quick
            continue
        try:
            rationals[position] = exact(entry)
        except InputError:
            exact(entry, _place(name, tuple(map(int, np.unravel_index(position, array.shape)))))
        floats[position] = nearest_float(rationals[position])
    rounding = ROUNDING_FLOAT32 if any(isinstance(entry, np.float32) for entry in entries) else ROUNDING
    return Numbers(np.array(floats).reshape(array.shape), rationals.reshape(array.shape), rounding)


def _as_float(entry: object) -> float | None:
    """The float that stands for this very number, where that is quick to see."""
    if isinstance(entry, float):
        return float(entry)
    if isinstance(entry, int | np.integer) and not isinstance(entry, bool):
        return float(entry) if abs(int(entry)) < 10**15 else None
    if isinstance(entry, Fraction):
        return _as_float(entry.numerator) if entry.denominator == 1 else None
    return float_of(entry) if isinstance(entry, str) else None


def float_of(spelling: str) -> float | None:
    """The float whose shortest decimal has the value of this text, where that is quick to see."""
    try:
        value = float(spelling)
    except ValueError:
        return None
    if not math.isfinite(value):
        return _INFINITIES.get(spelling.strip().lower().removeprefix("+"))
    # Any decimal of 15 digits survives the trip through a normal float.
    short = len(spelling) <= 15 and spelling.isascii() and "_" not in spelling
    if short and (abs(value) > 1e-300 or not spelling.strip("+-0. ")):
        return value
    return value if repr(value) == spelling else None
