"""Exact solutions of systems that may be singular. The kernel checks whatever these find."""

import secrets
from collections.abc import Sequence
from functools import cache

from flint import fmpq_mat, fmpz, nmod_mat

from verify.algebra.matrices import beside


def block(A: fmpq_mat, rows: Sequence[int], columns: Sequence[int]) -> fmpq_mat:
    return fmpq_mat(len(rows), len(columns), [A[i, j] for i in rows for j in columns])


def pivots(A: fmpq_mat) -> tuple[list[int], list[int]]:
    """The rows and the columns of a largest invertible block."""
    reduced = _modular(A)
    return _independent_columns(reduced.transpose()), _independent_columns(reduced)


def rank(A: fmpq_mat) -> int:
    return int(_modular(A).rank())


def basic_solution(A: fmpq_mat, B: fmpq_mat) -> tuple[list[int], fmpq_mat]:
    """The rows of a W that are not 0, and their entries. If AW = B has a solution, this is one."""
    rows, columns = pivots(A)
    right = block(B, rows, range(B.ncols()))
    return columns, block(A, rows, columns).solve(right) if columns else right


def any_solution(A: fmpq_mat, b: fmpq_mat) -> fmpq_mat | None:
    """A column w with Aw = b, if there is one."""
    (columns, part), w = basic_solution(A, b), fmpq_mat(A.ncols(), 1)
    for j, entry in zip(columns, part.entries(), strict=True):
        w[j, 0] = entry
    return w if A * w == b else None


def solution_from_zero(A: fmpq_mat, b: fmpq_mat) -> fmpq_mat | None:
    """The solution in the range of A, where updates along b - Aw stay if they start at 0, or else any."""
    singular = rank(A) < A.ncols()
    z = any_solution(A * A, b) if singular else None
    return any_solution(A, b) if z is None else A * z


def conflict(A: fmpq_mat, B: fmpq_mat) -> fmpq_mat | None:
    """A column y of whole numbers with y^T A = 0 and y^T B != 0, if AW = B has no solution."""
    outside = [j - A.ncols() for j in _independent_columns(_modular(beside(A, B))) if j >= A.ncols()]
    if not outside:
        return None
    target = fmpq_mat([[row[outside[0]]] for row in B.tolist()])
    y = any_solution(beside(A, target).transpose(), fmpq_mat([[0]] * A.ncols() + [[1]]))
    return None if y is None else fmpq_mat(y.numer_denom()[0])


@cache
def _prime() -> int:
    """Drawn at random, since any fixed prime divides a minor of some matrix, and so hides a pivot.

    A minor within the limits has at most 10**4 of these 5 * 10**16 primes as factors.
    """
    while not fmpz(candidate := 2**61 + secrets.randbits(61)).is_prime():
        pass
    return candidate


def _modular(A: fmpq_mat) -> nmod_mat:
    return nmod_mat(A.numer_denom()[0], _prime())


def _independent_columns(A: nmod_mat) -> list[int]:
    (reduced, rank), found = A.rref(), [-1]
    for row in range(rank):
        found.append(next(j for j in range(found[-1] + 1, A.ncols()) if reduced[row, j]))
    return found[1:]
