"""Quadratic forms that a step of u <- u - step B u changes strictly, found in floats of enough digits.

The loss of a form P is the matrix PB + B^T P - step B^T P B: a step lowers P by `step` times that form.
"""

from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
from flint import arb, arb_mat, ctx, fmpq, fmpq_mat, fmpz_mat
from numpy.typing import NDArray

from verify.algebra.matrices import identity
from verify.kernel.errors import LimitError

MAX_PRECISION, MAX_WORK = 2**17, 10**11  # in bits; in bits times the cube of the size
_FLOAT = 53

Matrix = NDArray[Any]  # of floats, or of balls whose radii are ignored
_mid = np.frompyfunc(arb.mid, 1, 1)


class Form(NamedTuple):
    """`C` is B in the units `z`, so C[i, j] z[j] = z[i] B[i, j]. The `matrices` are in those units too."""

    z: list[fmpq]
    C: fmpq_mat
    matrices: list[fmpq_mat]


def falling(B: fmpq_mat, step: fmpq) -> Form:
    """If each eigenvalue decays, a T such that the loss of T^T T is within 1/2 of I, in Frobenius' norm."""

    def attempt(C: fmpq_mat, z: list[fmpq]) -> list[fmpq_mat] | None:
        root = _root_of_scale(C)
        T = _exact(_cholesky(_sign_iteration(C / root**2, step * root**2)[1])) / root
        miss = _loss(T.transpose() * T, C, step) - identity(C.nrows())
        return [T] if _is_within(miss, fmpq(1, 2)) else None

    return _first_found(attempt, B, step)


def rising(B: fmpq_mat, step: fmpq, u: fmpq_mat) -> Form:
    """A form Q that is positive at u, and an R such that the loss of -Q is within 1/8 of R^T R + I/4.

    No eigenvalue may be on the edge of those that decay, and u must have a component along one beyond it.
    """

    def attempt(C: fmpq_mat, z: list[fmpq]) -> list[fmpq_mat] | None:
        scale, size = _root_of_scale(C) ** 2, C.nrows()
        v = fmpq_mat(size, 1, [unit * x for unit, x in zip(z, u.entries(), strict=True)])
        (sign, P), eye = _sign_iteration(C / scale, step * scale), _near(identity(size))
        decaying, growing, x = (eye + sign) / 2, (eye - sign) / 2, _near(v / max(map(abs, v.entries())))
        low, high = (_form(P, _product(part, x))[0, 0] for part in (decaying, growing))
        if not high > 0:
            return None
        weight = 1 + 2 * low / high
        Q = _exact(_form(P, growing) * weight - _form(P, decaying)) / scale
        R = _exact(_cholesky(_form(eye, growing) * weight + _form(eye, decaying) - eye / 4))
        miss = _loss(Q, C, step) + R.transpose() * R + identity(size) / 4
        return [Q, R] if (v.transpose() * Q * v)[0, 0] > 0 and _is_within(miss, fmpq(1, 8)) else None

    return _first_found(attempt, B, step)


@np.errstate(all="ignore")
def _first_found(
    attempt: Callable[[fmpq_mat, list[fmpq]], list[fmpq_mat] | None], B: fmpq_mat, step: fmpq
) -> Form:
    for precision, z, C in _tries(B, step):
        with ctx.workprec(precision), suppress(ArithmeticError, np.linalg.LinAlgError):
            if found := attempt(C, z):
                return Form(z, C, found)
    raise LimitError(f"the digits that these {B.nrows():,} features need are past the limit of work")


def _tries(B: fmpq_mat, step: fmpq) -> Iterator[tuple[int, list[fmpq], fmpq_mat]]:
    """Floats, then floats in better units if there are any, and then ever more digits."""
    size = B.nrows()
    yield _FLOAT, (z := [fmpq(1)] * size), B
    if (powers := _balancing(B, step)).any():
        z = [fmpq(2) ** int(power) for power in powers]
        B = fmpq_mat([[x and z[i] * x / z[j] for j, x in enumerate(row)] for i, row in enumerate(B.tolist())])
        yield _FLOAT, z, B
    precision = 128
    while precision <= min(MAX_PRECISION, MAX_WORK // size**3):
        yield precision, z, B
        precision *= 2


def _balancing(B: fmpq_mat, step: fmpq) -> NDArray[np.float64]:
    """Powers of 2 for units in which B and its resolvents at 0 and 2 / step have no needlessly large entry.

    Along a chain of states each link may multiply an entry, and the form would need all of those digits.
    """
    size, scale = B.nrows(), _root_of_scale(B) ** 2
    sizes = np.full((size, size), -np.inf)
    with ctx.workprec(128), suppress(ZeroDivisionError):
        near = _near(B / scale)
        for x in (near, _inverse(near), _inverse(_near(identity(size) - B * step / 2))):
            sizes = np.maximum(sizes, np.vectorize(_magnitude)(x))
    # No units shrink the product along a cycle. Bellman and Ford find the least that shrink the rest.
    allowed = max((sizes + sizes.T).max() / 2, 0) // 1 + 2
    while True:
        powers = np.zeros(size)
        for _ in range(size):
            before, powers = powers, np.maximum((powers[:, None] + sizes).max(axis=0) - allowed, powers)
            if (before == powers).all():
                return powers
        allowed *= 2


def _magnitude(x: arb) -> float:
    mantissa, exponent = x.man_exp()
    return float(exponent + mantissa.bit_length()) if mantissa else -np.inf


def _sign_iteration(B: fmpq_mat, step: fmpq) -> tuple[Matrix, Matrix]:
    """Roberts' method. The sign is 1 on the subspace that decays and -1 on the one that grows.

    On each of the two, the loss of the form is the sign times the squared length.
    """
    cayley = _inverse(_near(identity(B.nrows()) - B * step / 2))
    sign, P, is_close = _product(_near(B), cayley), _product(cayley.T, cayley), False
    for _ in range(ctx.prec):
        inverse = _inverse(sign)
        scale = np.sqrt(_largest(sign) / _largest(inverse))
        before, sign = sign, (sign / scale + inverse * scale) / 2
        P = (P / scale + _form(P, inverse) * scale) / 2
        if is_close:
            return sign, P / 2
        is_close = _largest(sign - before) * 2 ** (ctx.prec // 3) < _largest(sign)
    raise ArithmeticError("the iteration does not settle at this precision")


def _cholesky(P: Matrix) -> Matrix:
    """An upper triangular T with T^T T = P."""
    T = P * 0
    for k in range(len(P)):
        row = _plain(P[k, k:] - T[:k, k] @ T[:k, k:])
        if not row[0] > 0:
            raise ArithmeticError("the form is not positive at this precision")
        T[k, k:] = _plain(row / np.sqrt(row[0]))
    return T


def _loss(P: fmpq_mat, B: fmpq_mat, step: fmpq) -> fmpq_mat:
    PB = P * B
    return PB + B.transpose() * (P - PB * step)


def _is_within(miss: fmpq_mat, radius: fmpq) -> bool:
    tops, bottom = miss.numer_denom()
    return sum(x * x for x in tops.entries()) <= (radius * bottom) ** 2


def _root_of_scale(B: fmpq_mat) -> fmpq:
    """A power of 2 whose square is near the largest entry."""
    largest = max(map(abs, B.entries()))
    return fmpq(2) ** ((largest.p.bit_length() - largest.q.bit_length()) // 2)


def _near(B: fmpq_mat) -> Matrix:
    if ctx.prec == _FLOAT:
        return np.array([float(x) if x else 0.0 for x in B.entries()]).reshape(B.nrows(), -1)
    return _from_balls(arb_mat(B))


def _exact(x: Matrix) -> fmpq_mat:
    """In fixed point, with the working precision in its largest entry."""
    if not (largest := arb(_largest(x))).is_finite():
        raise OverflowError
    mantissa, exponent = largest.man_exp()
    unit = fmpq(2) ** (int(exponent) + mantissa.bit_length() - ctx.prec)
    if x.dtype != object:
        return fmpz_mat(np.rint(x / float(unit)).astype(np.int64).tolist()) * unit
    return fmpz_mat([[entry.fmpq().round() for entry in row] for row in _mid(x / arb(unit))]) * unit


def _plain(x: Matrix) -> Matrix:
    return _mid(x) if x.dtype == object else x


def _largest(x: Matrix) -> Any:
    return _plain(abs(x)).max()


def _from_balls(x: arb_mat) -> Matrix:
    return np.fromiter(x.mid().entries(), dtype=object).reshape(x.nrows(), -1)


def _balls(x: Matrix) -> arb_mat:
    return arb_mat(x.tolist()).mid()


def _product(x: Matrix, y: Matrix) -> Matrix:
    return _from_balls(_balls(x) * _balls(y)) if x.dtype == object else x @ y


def _form(P: Matrix, x: Matrix) -> Matrix:
    return _product(x.T, _product(P, x))


def _inverse(x: Matrix) -> Matrix:
    if x.dtype != object:
        return np.linalg.inv(x)
    return _from_balls(_balls(x).solve(arb_mat(len(x), len(x), 1), algorithm="approx"))
