"""Exact matrices: reading them, printing them, and refusing those that would take too long."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from flint import fmpq, fmpq_mat, fmpz
from numpy.typing import NDArray

from verify.kernel.arrays import Numbers
from verify.kernel.certificate import Fields
from verify.kernel.errors import InputError, LimitError, reading_evidence, require
from verify.kernel.features.moves import MAX_BITS, MAX_TOTAL_BITS, SHOWN, spelled
from verify.kernel.numbers import rational

MAX_ENTRIES = 2 * 10**6
MAX_WORK = 10**11


def matrix(data: Any, name: str, rows: int | None = None, ndim: int = 2) -> fmpq_mat:
    """A vector becomes a column."""
    numbers = Numbers.read(data, name, ndim)
    if not numbers.floats.size or rows not in (None, numbers.shape[0]):
        raise InputError(f"{name} has the shape {numbers.shape}, but needs {rows or 'some'} nonempty row(s)")
    if numbers.floats.size > MAX_ENTRIES:
        raise LimitError(f"{name} is past the limit of {MAX_ENTRIES:,} entries")
    shape = len(numbers), numbers.floats.size // len(numbers)
    if numbers.rationals is None:
        return fmpq_mat(*shape, numbers.numerators.ravel().tolist()) / numbers.denominator
    return fmpq_mat(*shape, list(map(rational, numbers.rationals.flat)))


def afford(rows: int, columns: int, *factors: Iterable[fmpq]) -> None:
    """Refuse to solve in `columns` unknowns when products of the factors' entries have too many digits."""
    # A solution has about `columns` times the bits of an entry, and each state then has a value that long.
    allowed = min(MAX_BITS, MAX_TOTAL_BITS // rows, MAX_WORK // (columns * (columns + rows))) // columns
    for factor in factors:
        common, largest = fmpz(1), 0
        for entry in filter(None, factor):
            common, largest = common.lcm(entry.q), max(largest, entry.p.bit_length() - entry.q.bit_length())
            if common.bit_length() + largest > allowed:
                raise LimitError(
                    f"exact algebra on {rows:,} states and {columns:,} feature(s) is past the limit: use "
                    "fewer features, or round the features, the weighting or the model to fewer digits"
                )
        allowed -= common.bit_length() + largest


def given(evidence: Fields, name: str, rows: int) -> fmpq_mat:
    """A column of evidence."""
    with reading_evidence():
        column = matrix(evidence[name], name, rows, 1)
    require(
        all(x.height_bits() <= MAX_BITS for x in column.entries()),
        f"{name} is past the limit of digits",
    )
    return column


def weighted_transpose(features: fmpq_mat, weighting: list[fmpq]) -> fmpq_mat:
    """X^T D."""
    rows = zip(weighting, features.tolist(), strict=True)
    return fmpq_mat([[x and share * x for x in row] for share, row in rows]).transpose()


def beside(left: fmpq_mat, right: fmpq_mat) -> fmpq_mat:
    entries = left.transpose().entries() + right.transpose().entries()
    return fmpq_mat(left.ncols() + right.ncols(), left.nrows(), entries).transpose()


def spelled_matrix(entries: fmpq_mat) -> str:
    """In full if it is small, and otherwise by its shape."""
    if entries.ncols() == 1:
        return spelled(entries.entries())
    if entries.nrows() * entries.ncols() > SHOWN:
        return f"<{entries.nrows()} x {entries.ncols()} numbers in the certificate>"
    return f"[{', '.join(map(spelled, entries.tolist()))}]"


def labeled(label: object) -> str:
    """The code that produced a matrix. It is quoted, since nothing checks it."""
    return "" if label is None else f" (labeled {str(label)[:300]!r})"


def largest(A: fmpq_mat) -> fmpq:
    """The largest size of an entry, or 1 if all are 0."""
    return max(map(abs, filter(None, A.entries())), default=fmpq(1))


def floats(A: fmpq_mat) -> NDArray[np.float64]:
    return np.array([float(x) if x else 0.0 for x in A.entries()]).reshape(A.nrows(), -1)


def identity(size: int) -> fmpq_mat:
    eye = fmpq_mat(size, size)
    for i in range(size):
        eye[i, i] = 1
    return eye
