"""FLINT's matrices as the arrays of a theorem's instance."""

import math
from collections.abc import Iterable, Mapping
from fractions import Fraction
from itertools import accumulate
from typing import Any

import numpy as np
from flint import fmpq, fmpq_mat, fmpz

from verify.algebra.matrices import matrix
from verify.kernel.arrays import Numbers, indices
from verify.kernel.features.moves import SHOWN
from verify.kernel.numbers import rational
from verify.kernel.rows import signs
from verify.rationals import as_numbers

Arrays = dict[str, object]
Entries = Mapping[tuple[int, int], fmpq]

_SPARSE = 64  # about the cost of a term in a sparse product, over that in a dense one


def vector(entries: Iterable[fmpq]) -> Numbers:
    return as_numbers(np.fromiter(entries, dtype=object))


def fractions(entries: Iterable[fmpq]) -> list[Fraction]:
    return vector(entries).fractions()


def dense_or_sparse(matrix: fmpq_mat) -> object:
    entries, shape = np.fromiter(matrix.entries(), dtype=object), (matrix.nrows(), matrix.ncols())
    stored = np.flatnonzero(entries)
    if 3 * len(stored) > len(entries):
        return scaled(matrix) if _shares_denominator(entries) else as_numbers(entries.reshape(shape))
    return {"shape": shape, "positions": np.unravel_index(stored, shape), "entries": vector(entries[stored])}


def _shares_denominator(entries: Iterable[fmpq]) -> bool:
    """Whether the common one is not much longer than the longest."""
    bottoms = {x.q for x in entries}
    limit = 64 + 2 * max(bottoms).bit_length()
    return all(common.bit_length() <= limit for common in accumulate(bottoms, fmpz.lcm))


def scaled(matrix: fmpq_mat) -> Numbers:
    """A dense matrix, over one denominator."""
    (tops, bottom), shape = matrix.numer_denom(), (matrix.nrows(), matrix.ncols())
    return Numbers.ratio(np.fromiter(map(int, tops.entries()), dtype=object).reshape(shape), int(bottom))


def read_matrix(data: Any, name: str) -> fmpq_mat:
    """What `dense_or_sparse` gave, or its JSON form."""
    if not isinstance(data, Mapping):
        return matrix(data, name)
    found = fmpq_mat(*map(int, data["shape"]))
    for place, entry in read_entries(data, name).items():
        found[place] = entry
    return found


def read_entries(data: Any, name: str) -> Entries:
    """The same, by place. Zeros may be left out."""
    if isinstance(data, Mapping):
        axes = zip(data["positions"], data["shape"], strict=True)
        rows, columns = (indices(axis, name, int(size)) for axis, size in axes)
        numbers = Numbers.read(data["entries"], name, 1)
    else:
        numbers = Numbers.read(data, name, 2)
        rows, columns = np.nonzero(signs(numbers))
        numbers = numbers.take((rows, columns))
    places = zip(rows.tolist(), columns.tolist(), strict=True)
    return dict(zip(places, map(rational, numbers.fractions()), strict=True))


def compact(numbers: Numbers) -> object:
    """A factor of a product. It is dense unless it is nearly empty, since dense products are quick."""
    stored = np.nonzero(numbers.numerators if numbers.is_scaled else signs(numbers))
    if _SPARSE * len(stored[0]) + SHOWN > math.prod(numbers.shape):
        return numbers
    return {"shape": numbers.shape, "positions": stored, "entries": numbers.take(stored)}


def sparse(shape: tuple[int, int], entries: Entries) -> Arrays:
    places = sorted(entries)
    positions = list(np.array(places, dtype=np.int64).reshape(-1, 2).T)
    return {"shape": shape, "positions": positions, "entries": vector(entries[place] for place in places)}


def filled(shape: tuple[int, int], block: fmpq_mat, rows: list[int], columns: list[int]) -> Numbers:
    """A dense matrix, which has the block at these rows and columns, and is 0 elsewhere."""
    part, tops = scaled(block), np.zeros(shape, dtype=object)
    tops[np.ix_(rows, columns)] = part.numerators
    return Numbers.ratio(tops, part.denominator)


def placed(block: fmpq_mat, rows: Iterable[int], columns: Iterable[int]) -> dict[tuple[int, int], fmpq]:
    """The nonzero entries of a block, at these rows and columns of a larger matrix."""
    across = list(columns)
    return {
        (i, j): entry
        for i, row in zip(rows, block.tolist(), strict=True)
        for j, entry in zip(across, row, strict=True)
        if entry
    }
