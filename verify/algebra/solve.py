"""Exact solutions of systems that may be singular. The kernel checks whatever these find."""

from collections.abc import Sequence

from flint import fmpq_mat, nmod_mat

from verify.kernel.features.matrices import beside

# Pivots are found modulo a prime. The second is for a matrix that the first happens to divide.
_PRIMES = (2**61 - 1, 2**59 - 55)


def block(A: fmpq_mat, rows: Sequence[int], columns: Sequence[int]) -> fmpq_mat:
    return fmpq_mat(len(rows), len(columns), [A[i, j] for i in rows for j in columns])


def pivots(A: fmpq_mat) -> tuple[list[int], list[int]]:
    """The rows and the columns of a largest invertible block."""
    columns = _independent_columns(A)
    return _independent_columns(block(A, range(A.nrows()), columns).transpose()) if columns else [], columns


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
    singular = len(_independent_columns(A)) < A.ncols()
    z = any_solution(A * A, b) if singular else None
    return any_solution(A, b) if z is None else A * z


def conflict(A: fmpq_mat, B: fmpq_mat) -> fmpq_mat | None:
    """A column y of whole numbers with y^T A = 0 and y^T B != 0, if AW = B has no solution."""
    outside = [j - A.ncols() for j in _independent_columns(beside(A, B)) if j >= A.ncols()]
    if not outside:
        return None
    target = fmpq_mat([[row[outside[0]]] for row in B.tolist()])
    y = any_solution(beside(A, target).transpose(), fmpq_mat([[0]] * A.ncols() + [[1]]))
    return None if y is None else fmpq_mat(y.numer_denom()[0])


def _independent_columns(A: fmpq_mat) -> list[int]:
    whole, found = A.numer_denom()[0], []
    for prime in _PRIMES:
        reduced, rank = nmod_mat(whole, prime).rref()
        pivots = [-1]
        for row in range(rank):
            pivots.append(next(j for j in range(pivots[-1] + 1, A.ncols()) if reduced[row, j]))
        found.append(pivots[1:])
        if rank == min(A.nrows(), A.ncols()):
            break
    return max(found, key=len)
