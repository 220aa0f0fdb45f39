"""Evidence that equations have one solution, or several, as `library/approximation.py` asks for it."""

from collections.abc import Mapping, Sequence
from contextlib import suppress

import numpy as np
from flint import arb_mat, ctx, fmpq, fmpq_mat

from verify.algebra.arrays import Arrays, filled, placed, sparse, vector
from verify.algebra.solve import block, pivots
from verify.kernel.arrays import Numbers
from verify.kernel.rows import Floats

_ROUNDING = 2.0**-50


def ties(A: fmpq_mat, X: fmpq_mat) -> Arrays:
    """Whether A sends any direction to 0, and any that X does not. It must send to 0 all that X does."""
    (rows, kept), size, states = pivots(A), A.ncols(), range(X.nrows())
    free = sorted(set(range(size)) - set(kept))
    # Each free column gives a null vector, which is 1 there and has these shares of the kept columns.
    shares = fmpq_mat(len(kept), len(free))
    if kept and free:
        shares = -block(A, rows, kept).solve(block(A, rows, free))
    null = placed(shares, kept, free) | {(j, j): fmpq(1) for j in free}
    moves = (block(X, states, kept) * shares + block(X, states, free)).entries() if free else []
    seen = next((free[n % len(free)] for n, move in enumerate(moves) if move), None)
    direction = min(free, default=-1) if seen is None else seen
    return {
        "M": _rough_inverse(A, rows, kept if seen is None else []),
        "N": sparse((size, size), null if seen is None else {}),
        "z": vector(null.get((i, direction), fmpq(0)) for i in range(size)),
        "unique_weights": int(not free),
        "unique_values": int(seen is None),
    }


def left_inverse(X: fmpq_mat, rows: list[int], kept: list[int]) -> Numbers:
    """A rough one for the kept columns, with few digits. It reads only these rows, if floats allow."""
    every, inverse = list(range(len(kept))), np.zeros((X.ncols(), X.nrows()))
    if not kept:
        return Numbers(inverse)
    core = block(X, rows, kept)
    for read in (rows, range(X.nrows()))[: 1 + (len(rows) < X.nrows())]:
        if (left := _in_floats(core if read is rows else block(X, read, kept), every)) is not None:
            inverse[np.ix_(kept, read)] = left
            return Numbers(inverse)
    return filled((X.ncols(), X.nrows()), _in_long_floats(core), kept, rows)


def _in_long_floats(A: fmpq_mat) -> fmpq_mat:
    """An M with MA within 1/2 of the identity in each row's sum. Balls would take several times as long."""
    size, precision = A.nrows(), 64
    identity = arb_mat(size, size, 1)
    while True:
        with ctx.workprec(precision := 2 * precision), suppress(ZeroDivisionError):
            M = arb_mat(A).solve(identity, algorithm="approx").mid()
            if all(abs(miss) * size < 0.5 for miss in (M * arb_mat(A) - identity).entries()):
                return fmpq_mat(size, size, [entry.fmpq() for entry in M.entries()])


def _rough_inverse(A: fmpq_mat, rows: list[int], kept: list[int]) -> object:
    """A left inverse of the kept columns, as a matrix with a row for each column."""
    shape = (A.ncols(), A.nrows())
    if not kept:
        return sparse(shape, {})
    if (left := _in_floats(A, kept)) is not None:
        inverse = np.zeros(shape)
        inverse[kept] = left
        return Numbers(inverse)
    return sparse(shape, placed(_in_balls(block(A, rows, range(A.ncols())), kept), kept, rows))


@np.errstate(all="ignore")
def _in_floats(A: fmpq_mat, kept: list[int]) -> Floats | None:
    """None unless floats are precise enough, for the other columns too."""
    try:
        near = np.array([float(entry) if entry else 0.0 for entry in A.entries()]).reshape(A.nrows(), -1)
    except OverflowError:
        return None
    tall = near[:, kept]
    if (sizes := abs(tall).max(axis=0)).min() < 1e-200:
        return None
    left = np.linalg.pinv(tall / sizes) / sizes[:, None]
    rounding = _ROUNDING * len(near) * (abs(left) @ abs(near).sum(axis=1)).max()
    miss = np.linalg.norm(np.eye(len(kept)) - left @ tall, np.inf) + rounding
    if not miss * np.linalg.norm(left @ near, np.inf) < 0.5:
        return None
    digits = np.ceil(np.log10(4 * abs(near).sum()))  # which move no row of the product by more than 1/8
    return left.round(int(digits)) if abs(digits) < 20 else left


def right_inverse(X: fmpq_mat) -> object | None:
    """If the rows are independent, an M with XM within 1/2 of the identity in each row's sum."""
    rows, kept = pivots(X)
    if len(rows) < X.nrows():
        return None
    return sparse((X.ncols(), X.nrows()), placed(_in_balls(X, kept), kept, range(X.nrows())))


def _in_balls(wide: fmpq_mat, kept: list[int]) -> fmpq_mat:
    """The inverse of the kept columns, with enough digits for its product with all of them."""
    size = len(kept)
    core, largest = block(wide, range(size), kept), max(map(abs, wide.entries())) * size**2 * wide.ncols()
    precision = 64
    while True:
        with ctx.workprec(precision := 2 * precision):
            inverse = arb_mat(core).inv(nonstop=True).entries()
            if all(entry.rad() * largest < 0.5 for entry in inverse):
                return fmpq_mat(size, size, [entry.mid().fmpq() for entry in inverse])


def shrinking(rows: Sequence[Mapping[int, fmpq]], discount: fmpq) -> Numbers:
    """A positive t above discount P t. At discount 1 it is the expected number of steps, so all must end."""
    size = len(rows)
    if discount < 1:
        return Numbers(np.ones(size))
    exact, near = fmpq_mat(size, size), np.eye(size)
    for state, row in enumerate(rows):
        exact[state, state] = 1
        for successor, probability in row.items():
            exact[state, successor] -= probability
            near[state, successor] -= float(probability)
    with suppress(np.linalg.LinAlgError):
        steps = np.linalg.solve(near, np.ones(size))
        if steps.min() > 0 and steps.max() * size * _ROUNDING < 0.1 and (near @ steps).min() > 0.5:
            return Numbers(steps.astype(np.float64))
    return vector(exact.solve(fmpq_mat(size, 1, [1] * size)).entries())
