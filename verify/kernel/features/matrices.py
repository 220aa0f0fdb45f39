"""Exact matrices: reading them, printing them, and refusing those that would take too long."""

import math
from collections.abc import Iterable
from typing import Any

from flint import fmpq, fmpq_mat, fmpz

from verify.kernel.arrays import Numbers
from verify.kernel.errors import InputError, LimitError
from verify.kernel.numbers import brief, exact, rational

MAX_ENTRIES = 2 * 10**6
MAX_SOLUTION_BITS = 300_000  # so that a squared error, which has twice as many, can be read back from a file
MAX_TOTAL_BITS = 10**8
MAX_WORK = 10**11
SHOWN = 64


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


def distribution(data: Any, name: str, size: int) -> list[fmpq]:
    """Nonnegative numbers, divided by their sum."""
    shares = matrix(data, name, size, 1).entries()
    if min(shares) < 0 or not any(shares):
        raise InputError(f"{name} must be nonnegative, and not all 0")
    afford(size, 1, shares)
    total = sum(shares)
    return [share / total for share in shares]


def afford(rows: int, columns: int, *factors: Iterable[fmpq]) -> None:
    """Refuse to solve in `columns` unknowns when products of the factors' entries have too many digits."""
    # A solution has about `columns` times the bits of an entry, and each state then has a value that long.
    allowed = (
        min(MAX_SOLUTION_BITS, MAX_TOTAL_BITS // rows, MAX_WORK // (columns * (columns + rows))) // columns
    )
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


def spelled(numbers: list[Any]) -> str:
    """A vector or a matrix in full if it is small, and otherwise by its shape."""
    shape = (len(numbers), len(numbers[0])) if numbers and isinstance(numbers[0], list) else (len(numbers),)
    if math.prod(shape) > SHOWN:
        return f"<{' x '.join(map(str, shape))} numbers in the certificate>"
    return f"[{', '.join(map(spelled, numbers) if len(shape) == 2 else (brief(exact(x)) for x in numbers))}]"
