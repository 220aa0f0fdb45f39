"""Quadratic forms that a step of u <- u - step B u changes strictly, found in floats of enough digits.

The loss of a form P is the matrix PB + B^T P - step B^T P B: a step lowers P by `step` times that form.
"""

from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
from flint import acb_mat, arb, arb_mat, ctx, fmpq, fmpq_mat, fmpz_mat
from numpy.typing import NDArray

from verify.algebra.matrices import floats, identity, largest
from verify.kernel.errors import LimitError

MAX_PRECISION, MAX_WORK = 2**17, 10**11  # in bits; in bits times the cube of the size
_FLOAT = 53
_PATIENT = 256  # the bits up to which the sign iteration needs no help from the eigenvalues
_ROUND = 24  # its steps between two such helps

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
        root = _root_of(largest(C))
        C, short = C / root**2, step * root**2
        rough = _cholesky(_sign_iteration(B := _near(C), _half_step(B, C, short))[1])
        bits = _bits_needed(_product(rough.T, rough), B, short)
        T = _exact(rough, bits)
        with ctx.workprec(max(bits, ctx.prec)):
            P = _product((near := _near(T)).T, near)
            return [T / root] if _miss(P, _near(C), short, _eye(len(z))) < 0.4 else None

    return _first_found(attempt, B, step)


def rising(B: fmpq_mat, step: fmpq, u: fmpq_mat, share: fmpq) -> Form:
    """A form Q that is positive at u, and an R such that the loss of -share Q is within 1/8 of R^T R + I/4.

    No eigenvalue may be on the edge of those that decay, and u must have a component along one beyond it.
    """

    def attempt(C: fmpq_mat, z: list[fmpq]) -> list[fmpq_mat] | None:
        scale, size = _root_of(largest(C)) ** 2, C.nrows()
        v = fmpq_mat(size, 1, [unit * x for unit, x in zip(z, u.entries(), strict=True)])
        C, short, eye = C / scale, step * scale, _eye(size)
        sign, P = _sign_iteration(B := _near(C), _half_step(B, C, short))
        decaying, growing, x = (eye + sign) / 2, (eye - sign) / 2, _near(v / largest(v))
        low, high = (_form(P, _product(part, x))[0, 0] for part in (decaying, growing))
        if not high > 0:
            return None
        weight, power = 1 + 2 * low / high, _root_of(share) ** 2
        form = _form(P, growing) * weight - _form(P, decaying)
        root = _cholesky(_form(eye, growing) * weight + _form(eye, decaying) - eye / 4)
        bits = _bits_needed(form, B, short)
        # Dividing by the share before rounding keeps its digits out of Q.
        Q, R = _exact(form / _rounded(share / power), bits), _exact(root, bits)
        with ctx.workprec(max(bits, ctx.prec)):
            loss = _product((near := _near(R)).T, near) + _eye(size) / 4
            is_near = _miss(_near(Q) * _rounded(-share / power), _near(C), short, loss) < 0.1
        return [Q / (scale * power), R] if is_near and (v.transpose() * Q * v)[0, 0] > 0 else None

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
    size, powers = B.nrows(), np.zeros(B.nrows())
    yield _FLOAT, (z := [fmpq(1)] * size), (C := B)
    for precision in (_FLOAT, 128):
        before, powers = powers, _balancing(B, step, precision)
        if (before != powers).any():
            z = [fmpq(2) ** int(power) for power in powers]
            yield _FLOAT, z, (C := _in_units(B, z))
    precision = 128
    while precision <= min(MAX_PRECISION, MAX_WORK // size**3):
        yield precision, z, C
        precision *= 2


def _in_units(B: fmpq_mat, z: list[fmpq]) -> fmpq_mat:
    C = fmpq_mat(B)
    for i, j in zip(*np.divmod(np.flatnonzero(list(map(bool, B.entries()))), len(z)), strict=True):
        C[i, j] *= z[i] / z[j]
    return C


def _balancing(B: fmpq_mat, step: fmpq, precision: int) -> NDArray[np.float64]:
    """Powers of 2 for units in which B and its resolvents at 0 and 2 / step have no needlessly large entry.

    Along a chain of states each link may multiply an entry, and the form would need all of those digits.
    """
    size, scale = B.nrows(), _root_of(largest(B)) ** 2
    sizes = np.full((size, size), -np.inf)
    with ctx.workprec(precision), suppress(ArithmeticError, np.linalg.LinAlgError):
        near = _near(C := B / scale)
        for x in (near, _inverse(near), _inverse(_half_step(near, C, step * scale))):
            sizes = np.maximum(sizes, _magnitudes(x))
    # No units shrink the product along a cycle. Bellman and Ford find the least that shrink the rest.
    allowed = max((sizes + sizes.T).max() / 2, 0) // 1 + 2
    while True:
        powers = np.zeros(size)
        for _ in range(size):
            before, powers = powers, np.maximum((powers[:, None] + sizes).max(axis=0) - allowed, powers)
            if (before == powers).all():
                return powers
        allowed *= 2


def _magnitudes(x: Matrix) -> NDArray[np.float64]:
    """An entry that overflowed is left out. The shorter links of its chain stand in for it."""
    if x.dtype == object:
        return np.vectorize(_magnitude)(x)
    return np.where(np.isfinite(x) & (x != 0), np.frexp(x)[1], -np.inf)


def _magnitude(x: arb) -> float:
    mantissa, exponent = x.man_exp()
    return float(exponent + mantissa.bit_length()) if mantissa else -np.inf


def _half_step(near: Matrix, B: fmpq_mat, step: fmpq) -> Matrix:
    """I - step B / 2, given B rounded too. Its diagonal may cancel, so that is rounded last."""
    half = near * _rounded(-step / 2)
    np.fill_diagonal(half, [_rounded(1 - B[i, i] * step / 2) for i in range(len(half))])
    return half


def _sign_iteration(B: Matrix, half_step: Matrix) -> tuple[Matrix, Matrix]:
    """Roberts' method. The sign is 1 on the subspace that decays and -1 on the one that grows.

    On each of the two, the loss of the form is the sign times the squared length.
    """
    cayley = _inverse(half_step)
    sign, P, is_close = _product(B, cayley), _product(cayley.T, cayley), False
    for count in range(1, min(ctx.prec, max(_PATIENT, _ROUND * len(P)))):
        inverse = _inverse(sign)
        if not _largest(sign) * _largest(inverse) < 4**ctx.prec:
            break
        is_stalled = ctx.prec > _PATIENT and count % _ROUND == 0
        scale = _steepest_modulus(sign) if is_stalled else np.sqrt(_largest(sign) / _largest(inverse))
        before, sign = sign, (sign / scale + inverse * scale) / 2
        P = (P / scale + _form(P, inverse) * scale) / 2
        if is_close:
            return sign, P / 2
        is_close = _largest(sign - before) * 2 ** (ctx.prec // 3) < _largest(sign)
    raise ArithmeticError("the iteration does not settle at this precision")


def _steepest_modulus(x: Matrix) -> arb:
    """Of the eigenvalue nearest in angle to the imaginary axis. Scaled by it, one step makes that real.

    Otherwise each step would only double its angle.
    """
    roots = acb_mat(_balls(x)).eig(algorithm="approx", maxiter=100)
    return abs(min(roots, key=lambda root: (abs(root.real) / abs(root)).mid())).mid()


def _cholesky(P: Matrix) -> Matrix:
    """An upper triangular T with T^T T = P."""
    T = P * 0
    for k in range(len(P)):
        row = _plain(P[k, k:] - T[:k, k] @ T[:k, k:])
        if not row[0] > 0:
            raise ArithmeticError("the form is not positive at this precision")
        T[k, k:] = _plain(row / np.sqrt(row[0]))
    return T


def _bits_needed(P: Matrix, B: Matrix, step: fmpq) -> int:
    """So that rounding P or its factor hardly moves its loss. More would only lengthen the certificate."""
    stretch = _largest(abs(B).sum(axis=0)) + _largest(abs(B).sum(axis=1))
    gain = arb(len(P) * _largest(abs(P).sum(axis=0)) * stretch * (2 + _rounded(step) * stretch))
    if not gain < 4**ctx.prec:
        raise ArithmeticError("the form is too large for this precision")
    return int(_magnitude(gain.mid())) + 8


def _miss(P: Matrix, B: Matrix, step: fmpq, loss: Matrix) -> float:
    """How far the loss of P is from this one, in Frobenius' norm."""
    PB = _product(P, B)
    miss = _plain(PB + _product(B.T, P - PB * _rounded(step)) - loss)
    return float((miss * miss).sum()) ** 0.5


def _root_of(x: fmpq) -> fmpq:
    """A power of 2 whose square is near x."""
    return fmpq(2) ** ((x.p.bit_length() - x.q.bit_length()) // 2)


def _rounded(x: fmpq) -> Any:
    return float(x) if ctx.prec == _FLOAT else arb(x).mid()


def _near(B: fmpq_mat) -> Matrix:
    return floats(B) if ctx.prec == _FLOAT else _from_balls(arb_mat(B))


def _eye(size: int) -> Matrix:
    return np.eye(size) if ctx.prec == _FLOAT else _near(identity(size))


def _exact(x: Matrix, bits: int) -> fmpq_mat:
    """In fixed point, with at most these bits in its largest entry."""
    if not (top := arb(_largest(x))).is_finite():
        raise OverflowError
    unit = fmpq(2) ** (int(_magnitude(top)) - min(bits, ctx.prec))
    if x.dtype != object:
        return fmpz_mat(np.rint(x / float(unit)).astype(np.int64).tolist()) * unit
    return fmpz_mat([[entry.fmpq().floor() for entry in row] for row in _mid(x / arb(unit) + 0.5)]) * unit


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
