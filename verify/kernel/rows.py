"""Sparse rows of probabilities. A model's transitions and a policy's choices both have this form."""

from functools import cached_property, reduce
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from verify.kernel.arrays import Numbers, indices
from verify.kernel.certificate import Fields
from verify.kernel.errors import InputError
from verify.kernel.numbers import exact

Floats = NDArray[np.float64]
Indices = NDArray[np.int64]
Mask = NDArray[np.bool_]
Objects = NDArray[Any]

_BLOCK = 2**14  # rows at a time, so that the products stay in the cache
_NARROW = 8


class Rows:
    """Row i has the entries from `offsets[i]` up to `offsets[i + 1]`. Weights are divided by their sum."""

    def __init__(self, fields: Fields, name: str, width: int) -> None:
        self.width = width
        self.columns = frozen(indices(fields["columns"], f"{name} columns", width))
        self.weights = snapshot(Numbers.read(fields["weights"], f"{name} weights", 1))
        self.offsets = read_offsets(fields["offsets"], f"{name} offsets", len(self.columns))
        if self.weights.shape != self.columns.shape or (signs(self.weights) <= 0).any():
            raise InputError(f"{name} needs one positive weight for each column")
        with np.errstate(over="ignore"):
            self.totals = frozen(np.add.reduceat(self.weights.floats, self.offsets[:-1]))
        self.least, self.most = self.totals.min(), self.totals.max()
        # A mean of k entries makes at most 2k + 3 roundings of 2**-53 each, counting those of its inputs.
        in_range = self.least > 2.0**-100 and self.most < 2.0**100
        self.rounding = (
            (2 * int((self.offsets[1:] - self.offsets[:-1]).max()) + 16) * 2.0**-52 if in_range else np.inf
        )

    @classmethod
    def read(cls, data: Any, name: str, width: int) -> "Rows":
        return data if isinstance(data, Rows) and data.width == width else cls(data, name, width)

    def __len__(self) -> int:
        return len(self.totals)

    def to_json(self) -> Fields:
        return {"offsets": self.offsets, "columns": self.columns, "weights": self.weights}

    def mean(self, x: Floats) -> Floats:
        """Each row's mean of x's last axis, to within `rounding` times its mean of |x|, underflow aside."""
        means = np.empty((*x.shape[:-1], len(self)))
        for first, last in pairwise([*range(0, len(self), _BLOCK), len(self)]):
            entries = slice(self.offsets[first], self.offsets[last])
            products = x.take(self.columns[entries], axis=-1)
            products *= self.weights.floats[entries]
            sums = reduced(np.add, products, self.offsets[first : last + 1] - entries.start)
            np.divide(sums, self.totals[first:last], out=means[..., first:last])
        return means

    def any(self, marked: Mask) -> Mask:
        """The rows that have a marked column."""
        return np.logical_or.reduceat(marked[self.columns], self.offsets[:-1])

    @cached_property
    def integers(self) -> tuple[Objects, Objects, int]:
        """Whole weights in the same proportions, their sum by row, and how many rows did not sum to 1."""
        weights, common = over_common_denominator(*ratios(self.weights), self.offsets)
        totals = np.add.reduceat(weights, self.offsets[:-1])
        return frozen(weights), frozen(totals), int((totals != common).sum())

    def whole_weights(self, rows: Indices) -> tuple[Objects, Objects]:
        """The first two of `integers`, for some rows. The others of a large model are not converted."""
        entries, offsets = entries_of(self.offsets, rows)
        if "integers" in vars(self):
            return self.integers[0][entries], self.integers[1][rows]
        weights = over_common_denominator(*ratios(self.weights.take(entries)), offsets)[0]
        return weights, np.add.reduceat(weights, offsets[:-1])


def reduced(operation: np.ufunc, entries: NDArray[Any], offsets: Indices) -> NDArray[Any]:
    """`reduceat` on the last axis. That is slow on short runs, so those of one length go column by column.

    The first column comes last, as in numpy, since saved certificates record sums to the last bit.
    """
    width, count = int(offsets[1]), entries.shape[-1]
    if width > _NARROW or count != width * (len(offsets) - 1) or (offsets[1:] - offsets[:-1] != width).any():
        return operation.reduceat(entries, offsets[:-1], axis=-1)
    parts = (entries[..., first : first + width * _BLOCK] for first in range(0, count, width * _BLOCK))
    order = [*range(1, width), 0]
    return np.concatenate([reduce(operation, (x[..., n::width] for n in order)) for x in parts], -1)


def frozen(array: NDArray[Any]) -> NDArray[Any]:
    """A read-only copy, so that what was checked cannot change afterward."""
    copy = array.copy()
    copy.setflags(write=False)
    return copy


def snapshot(numbers: Numbers) -> Numbers:
    rationals = None if numbers.rationals is None else frozen(numbers.rationals)
    return Numbers(frozen(numbers.floats), rationals, numbers.rounding)


def read_offsets(data: Any, name: str, end: int) -> Indices:
    offsets = indices(data, name, end + 1)
    if len(offsets) < 2 or offsets[0] != 0 or offsets[-1] != end or (offsets[1:] <= offsets[:-1]).any():
        raise InputError(f"{name} must rise strictly from 0 to {end}")
    return frozen(offsets)


def owners(offsets: Indices) -> Indices:
    """The row of each entry."""
    return np.arange(len(offsets) - 1).repeat(offsets[1:] - offsets[:-1])


def entries_of(offsets: Indices, rows: Indices) -> tuple[Indices, Indices]:
    """The entries of the given rows, and the offsets of those rows among them."""
    counts = offsets[rows + 1] - offsets[rows]
    packed = np.concatenate([[0], np.cumsum(counts)])
    return np.repeat(offsets[rows] - packed[:-1], counts) + np.arange(packed[-1]), packed


def signs(numbers: Numbers) -> NDArray[np.int8]:
    """Exact, even where a float has underflowed."""
    entries = numbers.floats if numbers.rationals is None or numbers.floats.all() else numbers.rationals
    return (entries > 0).astype(np.int8) - (entries < 0)


def ratios(numbers: Numbers) -> tuple[Objects, Objects]:
    """The numerators and denominators of a finite vector."""
    if numbers.rationals is None:
        distinct, where = np.unique(numbers.floats, return_inverse=True)
        entries = [exact(x) for x in distinct.tolist()]
    else:
        entries, where = numbers.rationals.tolist(), np.arange(len(numbers.floats))
    pairs = np.array([entry.as_integer_ratio() for entry in entries], dtype=object)
    return pairs[where, 0], pairs[where, 1]


def over_common_denominator(tops: Objects, bottoms: Objects, offsets: Indices) -> tuple[Objects, Objects]:
    """The numerators once each row has one denominator, and those denominators."""
    common = np.lcm.reduceat(bottoms, offsets[:-1])
    return tops * (common[owners(offsets)] // bottoms), common
