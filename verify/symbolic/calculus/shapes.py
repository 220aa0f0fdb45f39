"""What a function looks like at the sample points: its factors, where it is lowest, and where it turns."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import sympy

from verify.symbolic.calculus.curves import Expression, Points, Unsupported, noise, values

_FRACTIONS = (0.02, 0.2, 0.5, 0.8, 1)  # of the way from an anchor to a point


@dataclass(frozen=True)
class Place:
    """The variable `x`, the facts on it and on the others, and points where those hold."""

    x: Any
    facts: tuple[int, ...]
    points: Points
    anchors: tuple[Expression, ...]
    depth: int = 0


def touches(f: Expression, place: Place) -> bool:
    """Whether f is 0 at a given anchor, whatever the other variables are. That is the variable to move."""
    at_anchors = ({**place.points, place.x: values(a, place.points)} for a in place.anchors)
    return any(np.all(np.abs(values(f, at)) <= noise(f, at) + 1e-14) for at in at_anchors)


def ends(left: Expression, right: Expression, x: Any) -> list[Expression]:
    """Where a comparison of x with something, or of abs(x), is an equality."""
    if isinstance(left, sympy.Abs) or isinstance(right, sympy.Abs):
        inner, bound = (left.args[0], right) if isinstance(left, sympy.Abs) else (right.args[0], left)
        return [*ends(inner, bound, x), *ends(inner, -bound, x)]
    slope = sympy.diff(left - right, x)
    return [sympy.expand(x - (left - right) / slope)] if slope.is_number and slope != 0 else []


def factored(f: Expression, place: Place) -> tuple[Expression, list[tuple[Expression, int]]]:
    """A rational, and factors with their powers. Each with an odd power is positive at the points.

    Factors that change sign stay together.
    """
    if f.has(sympy.nan, sympy.zoo):
        raise Unsupported
    top, bottom = sympy.fraction(sympy.together(sympy.expand(f, power_exp=True, log=False)))
    scale, factors, mixed = sympy.S.One, list[tuple[Expression, int]](), sympy.S.One
    for side, part in ((1, top), (-1, bottom)):
        for piece in sympy.Mul.make_args(sympy.factor(part)):
            base, power = (
                (piece.base, int(piece.exp)) if piece.is_Pow and piece.exp.is_Integer else (piece, 1)
            )
            sign = 1 if power % 2 == 0 else _sign(base, place.points)
            if piece.is_Rational:
                scale *= piece**side
            elif sign:
                scale *= sign
                factors.append((sympy.expand(sign * base), side * power))
            else:
                mixed *= piece**side
    if mixed != 1:
        scale, factors = abs(scale), [*factors, (sympy.expand(sympy.sign(scale) * mixed), 1)]
    return scale, sorted(factors, key=lambda factor: sympy.count_ops(factor[0]))


def is_mixed(factors: Sequence[tuple[Expression, int]], x: Any) -> bool:
    """Whether some factor has x both by itself and under a function."""
    hidden = ((f, f.xreplace({g: sympy.Dummy() for g in f.atoms(sympy.exp, sympy.log)})) for f, _ in factors)
    return any(bare.has(x) and not f.is_rational_function(x) for f, bare in hidden)


def _sign(f: Expression, points: Points) -> int:
    """1 or -1 if no point has the other sign, and otherwise 0."""
    found, margin = values(f, points), noise(f, points)
    return 1 if not np.any(found < -margin) else -1 if not np.any(found > margin) else 0


def in_logs(f: Expression, x: Any) -> tuple[Expression, Expression] | None:
    """`a` and `b`, if f is exp(a) - b with an exponent that no derivative makes simpler."""
    for term in sympy.Add.make_args(f):
        size, rest = term.as_coeff_Mul()
        exponent = sympy.powsimp(rest).as_base_exp()
        if size > 0 and exponent[0] == sympy.E and sympy.diff(exponent[1], x).has(x):
            return exponent[1], sympy.expand((term - f) / size)
    return None


def anchor(f: Expression, place: Place) -> Expression | None:
    """A value of x at which f is not negative, and from which it rises to every point."""
    slope = sympy.diff(f, place.x)
    return next((a for a in _candidates(f, slope, place) if _rises_from(a, f, slope, place)), None)


def _candidates(f: Expression, slope: Expression, place: Place) -> Iterator[Expression]:
    yield from (a for a in place.anchors if place.x not in a.free_symbols)
    # A slope that is linear in x, in its log or in an exp of it has one root, in closed form.
    for unknown in [place.x, *(x for x in slope.atoms(sympy.exp, sympy.log) if x.has(place.x))][:3]:
        top = sympy.fraction(sympy.together(slope))[0].subs(unknown, new := sympy.Dummy())
        if not top.has(place.x) and top.is_polynomial(new) and sympy.degree(top, new) == 1:
            yield from sympy.solve(top.subs(new, unknown), place.x)[:1]


def _rises_from(a: Expression, f: Expression, slope: Expression, place: Place) -> bool:
    start, here = values(a, place.points), place.points[place.x]
    at_start = {**place.points, place.x: start}
    if not np.all(values(f, at_start) >= -noise(f, at_start) - 1e-14):
        return False
    for share in _FRACTIONS:
        between = {**place.points, place.x: start + share * (here - start)}
        if np.any(np.sign(here - start) * values(slope, between) < -noise(slope, between)):
            return False
    return True


def around_a_turn(f: Expression, place: Place) -> tuple[Expression, Expression, Expression] | None:
    """Rationals on both sides of a turning point, and a tilt under which f stays positive between them."""
    if f.free_symbols != {place.x}:
        return None
    xs, slope = np.sort(place.points[place.x]), sympy.diff(f, place.x)
    signs = np.sign(
        np.where(np.abs(found := values(slope, {place.x: xs})) > noise(slope, {place.x: xs}), found, 0)
    )
    xs, signs = xs[signs != 0], signs[signs != 0]
    if not len(turns := np.flatnonzero(signs[:-1] * signs[1:] < 0)):
        return None
    root = _root(slope, place.x, xs[turns[0] : turns[0] + 2])
    if (
        sympy.simplify(
            slope.subs(place.x, simple := sympy.nsimplify(round(root, 9), rational=True, tolerance=1e-8))
        )
        == 0
    ):
        return simple, simple, sympy.S.Zero
    for scale in (2**n for n in range(1, 14)):
        low, high = (sympy.Rational(int(np.floor(root * scale)) + n, scale) for n in (0, 1))
        inside = {place.x: np.linspace(float(low), float(high), 20)}
        tilt = sympy.Rational(
            int(np.ceil(np.nan_to_num(np.abs(values(slope, inside)), nan=1e9).max() * 2 * scale)), scale
        )
        if xs[0] < low and high < xs[-1] and values(f, inside)[0] > tilt * (high - low) + 1e-9:
            return low, high, tilt
    return None


def _root(f: Expression, x: Any, bracket: Sequence[float]) -> float:
    from scipy.optimize import brentq

    return float(brentq(lambda t: values(f, {x: np.array([t])})[0], *bracket))
