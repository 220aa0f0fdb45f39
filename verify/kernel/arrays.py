"""Arrays of exact numbers that fast paths can scan as floats."""

import math
from collections.abc import Iterator, Mapping
from fractions import Fraction
from functools import cache, cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from verify.kernel.errors import InputError, LimitError, require
from verify.kernel.numbers import decimal_ratio, exact, nearest_float, text

Floats = NDArray[np.float64]
Objects = NDArray[Any]

MAX_DENOMINATOR_BITS = 100_000
_REDUCED_BITS = 10_000
_FEW = 64  # entries, past which it pays to look for the plain lists that a saved certificate has
_FEW_TO_SORT = 24  # entries that are quicker to convert, repeats and all

# How far a probability row or a mass total may miss by rounding alone, relative to its size.
ROUNDING = Fraction(1, 10**9)
ROUNDING_FLOAT32 = Fraction(1, 10**5)

_INFINITIES = {"inf": math.inf, "infinity": math.inf, "-inf": -math.inf, "-infinity": -math.inf}


class Numbers:
    """An array of exact numbers, which never changes. It is stored in one of three forms.

    - Decimal: each entry is the shortest decimal that prints its float, and `rationals` is None.
    - `rationals` beside their floats. Only here and above can an entry be infinite.
    - Scaled: Python integers over one denominator, so that exact arithmetic is integer work.

    The `floats` are correctly rounded, so they may underflow or overflow: ask `infinite()`, not `np.isinf`.
    """

    is_decimal = is_scaled = False
    rounding = ROUNDING

    def __init__(self, floats: Floats, rationals: Objects | None = None, rounding: Fraction = ROUNDING):
        vars(self).update(floats=floats, rationals=rationals)
        self.shape, self.is_decimal, self.rounding = floats.shape, rationals is None, rounding

    @classmethod
    def ratio(cls, numerators: Objects, denominator: int) -> "Numbers":
        numbers = cls.__new__(cls)
        numbers.shape, numbers.is_scaled, numbers._ratio = numerators.shape, True, (numerators, denominator)
        return numbers

    @classmethod
    def of(cls, ratios: list[tuple[int, int]], limit: int | None = None) -> "Numbers":
        """A scaled vector, from the numerator and the denominator of each entry."""
        common, limit = 1, limit or MAX_DENOMINATOR_BITS
        for denominator in sorted({bottom for _, bottom in ratios}):  # so that each gcd is of like sizes
            common = math.lcm(common, denominator)
            if common.bit_length() > limit:
                raise LimitError(f"a common denominator is past the limit of {limit:,} bits")
        return cls.ratio(np.array([top * (common // bottom) for top, bottom in ratios], dtype=object), common)

    @classmethod
    def read(cls, data: Any, name: str, ndim: int | None = None, *, infinite: bool = False) -> "Numbers":
        """Read an array, nested lists or what `spelled` gives. A float64 array is shared, not copied."""
        numbers = data if isinstance(data, Numbers) else _convert(data, name)
        if ndim is not None and len(numbers.shape) != ndim:
            raise InputError(f"{name} must have {ndim} dimension(s), but its shape is {numbers.shape}")
        if numbers.is_scaled:
            tops, bottom = numbers._ratio
            whole = tops.dtype == object and {type(bottom), *map(type, tops.flat)} == {int}
            require(whole and bottom > 0, f"{name} must hold exact numbers")
        elif not np.isfinite(numbers.floats).all():
            bad = np.isnan(numbers.floats) | (numbers.infinite() & (not infinite))
            if bad.any():
                index = tuple(np.argwhere(bad)[0])
                raise InputError(f"{_place(name, index)} must be finite, not {numbers.floats[index]}")
        return numbers

    @cached_property
    def floats(self) -> Floats:
        try:
            return (self.numerators / self.denominator).astype(np.float64)
        except OverflowError:
            return np.vectorize(nearest_float, otypes=[float])(self.rationals)

    @cached_property
    def rationals(self) -> Objects | None:
        return np.frompyfunc(Fraction, 2, 1)(self.numerators, np.array(self.denominator, dtype=object))

    @cached_property
    def _ratio(self) -> tuple[Objects, int]:
        if self.rationals is not None:
            listed = Numbers.of([entry.as_integer_ratio() for entry in self.rationals.flat])
        elif (abs(self.floats) < 1e15).all() and (np.rint(self.floats) == self.floats).all():
            return self.floats.astype(np.int64).astype(object), 1
        else:
            distinct, where = _distinct(self.floats)
            listed = Numbers.of(list(map(decimal_ratio, distinct))).take(where)
        return listed.numerators.reshape(self.shape), listed.denominator

    @property
    def numerators(self) -> Objects:
        """Over `denominator`. This and the arithmetic below need finite entries."""
        return self._ratio[0]

    @property
    def denominator(self) -> int:
        return self._ratio[1]

    def scaled(self) -> "Numbers":
        """In the scaled form, whose parts then share its denominator."""
        return self if self.is_scaled else Numbers.ratio(*self._ratio)

    def __len__(self) -> int:
        return self.shape[0]

    def __getitem__(self, index: Any) -> Fraction:
        """One finite entry."""
        if self.is_scaled:
            return Fraction(self.numerators[index], self.denominator)
        return exact(self.floats[index] if self.rationals is None else self.rationals[index])

    def take(self, index: Any) -> "Numbers":
        """The part that a numpy index selects."""
        if self.is_scaled:
            return Numbers.ratio(self.numerators[index], self.denominator)
        rationals = None if self.rationals is None else self.rationals[index]
        return Numbers(self.floats[index], rationals, self.rounding)

    def infinite(self) -> NDArray[np.bool_]:
        """Where the entry itself is infinite, not merely too large for a float."""
        mask = np.array(np.isinf(self.floats))
        if mask.any() and self.rationals is not None:
            mask[mask] = [isinstance(entry, float) for entry in self.rationals[mask]]
        return mask

    def __sub__(self, other: "Numbers") -> "Numbers":
        common = math.lcm(self.denominator, other.denominator)
        return Numbers.ratio(self.over(common) - other.over(common), common)

    def __abs__(self) -> "Numbers":
        return Numbers.ratio(abs(self.numerators), self.denominator)

    def over(self, multiple: int) -> Objects:
        """The numerators over a multiple of the denominator."""
        factor = multiple // self.denominator
        return self.numerators if factor == 1 else self.numerators * factor

    def times(self, factor: Fraction) -> "Numbers":
        return Numbers.ratio(self.numerators * factor.numerator, self.denominator * factor.denominator)

    def total(self) -> Fraction:
        return Fraction(self.numerators.sum(), self.denominator)

    def dot(self, other: "Numbers") -> Fraction:
        return Fraction((self.numerators * other.numerators).sum(), self.denominator * other.denominator)

    def sums(self, groups: NDArray[np.int64], count: int) -> "Numbers":
        """The total of each group."""
        totals = np.zeros(count, dtype=object)
        np.add.at(totals, groups, self.numerators)
        return Numbers.ratio(totals, self.denominator)

    def fractions(self) -> Any:
        """Nested lists of Fractions, with an infinite entry as a float."""
        if self.rationals is not None:
            return self.rationals.tolist()
        distinct, where = _distinct(self.floats)
        entries = np.array([x if math.isinf(x) else exact(x) for x in distinct], dtype=object)
        return entries[where].reshape(self.shape).tolist()

    def spelled(self) -> Any:
        """Nested lists of exact strings, or `numerators` and a `denominator` if reducing would be slow."""
        if self.is_scaled and len(self.shape) == 1 and self.denominator.bit_length() > _REDUCED_BITS:
            return {"numerators": list(map(text, self.numerators)), "denominator": text(self.denominator)}
        entries = self.floats if self.rationals is None else self.rationals
        spell = np.frompyfunc(lambda x: repr(x).removesuffix(".0") if isinstance(x, float) else text(x), 1, 1)
        with np.errstate(invalid="ignore"):
            return np.asarray(spell(entries)).tolist()


def listed(data: Any, place: str, length: int | None = None) -> Any:
    """A list, a tuple or an array, of the given length if there is one."""
    is_list = isinstance(data, (list, tuple)) or (isinstance(data, np.ndarray) and data.ndim > 0)
    if not is_list or length not in (None, len(data)):
        raise InputError(f"{place} must be a list" + ("" if length is None else f" of {length} entries"))
    return data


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


def _distinct(floats: Floats) -> tuple[list[float], NDArray[np.int64]]:
    """The distinct entries, and the place of each entry among them."""
    if floats.size > _FEW_TO_SORT:
        distinct, where = np.unique(floats.ravel(), return_inverse=True)
        return distinct.tolist(), where
    return floats.ravel().tolist(), np.arange(floats.size)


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
    if isinstance(data, Fraction):
        return _convert_entries(np.array(data), name)
    if isinstance(data, Mapping) and data.keys() == {"numerators", "denominator"}:
        *tops, bottom = (exact(x, name) for x in (*data["numerators"], data["denominator"]))
        require(all(x.denominator == 1 for x in (*tops, bottom)), f"{name} needs whole numerators")
        return Numbers.ratio(np.array([top.numerator for top in tops], dtype=object), bottom.numerator)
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
    if array.dtype.kind in "mM":
        raise InputError(f"{name} must hold numbers, not dates or durations")
    if array.dtype == np.float64:
        return Numbers(array)
    if array.dtype.type in (np.float32, np.float16):  # in either byte order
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
    kinds = set(map(type, entries)) if len(entries) > _FEW else None
    if kinds == {int} and max(entries) < 10**15 and min(entries) > -(10**15):
        return Numbers(array.astype(np.float64))
    floats = list(map(cache(float_of) if kinds == {str} else _as_float, entries))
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
