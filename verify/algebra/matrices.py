"""Exact matrices: as evidence, side by side, and in words."""

from flint import fmpq, fmpq_mat

from verify.kernel.certificate import Fields
from verify.kernel.errors import reading_evidence, require
from verify.kernel.features.matrices import MAX_SOLUTION_BITS, matrix, spelled


def given(evidence: Fields, name: str, rows: int) -> fmpq_mat:
    """A column of evidence."""
    with reading_evidence():
        column = matrix(evidence[name], name, rows, 1)
    require(
        all(x.height_bits() <= MAX_SOLUTION_BITS for x in column.entries()),
        f"{name} is past the limit of digits",
    )
    return column


def weighted_transpose(features: fmpq_mat, weighting: list[fmpq]) -> fmpq_mat:
    """X^T D."""
    rows = zip(weighting, features.tolist(), strict=True)
    return fmpq_mat([[share * x for x in row] for share, row in rows]).transpose()


def beside(left: fmpq_mat, right: fmpq_mat) -> fmpq_mat:
    return fmpq_mat([a + b for a, b in zip(left.tolist(), right.tolist(), strict=True)])


def spelled_matrix(entries: fmpq_mat) -> str:
    return spelled(entries.entries() if entries.ncols() == 1 else entries.tolist())


def labeled(label: object) -> str:
    """The code that produced a matrix. It is quoted, since nothing checks it."""
    return "" if label is None else f" (labeled {str(label)[:300]!r})"


def identity(size: int) -> fmpq_mat:
    return fmpq_mat(size, size, [int(i == j) for i in range(size) for j in range(size)])
