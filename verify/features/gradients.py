"""Comparing a user's gradient with finite differences that carry their own error estimates."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from verify.features.inputs import Floats, floats, name_of, real, spelled
from verify.kernel.errors import InputError
from verify.kernel.numbers import integer
from verify.kernel.verdicts import Scope
from verify.results import Result, tested, unknown

# Up to this many entries are checked one by one. Beyond it, random directions test all entries at once.
_ENTRIES = 200
_DIRECTIONS = 8
# A difference settles a comparison only if its own error is below this share of the slope.
_SHARP = 1e-2
# A huge entry excuses no error past this in another, unless that is also small beside its own slope.
_EXCUSED = 1e-3


class _Mismatch(Exception):
    """The gradient is wrong. The message says where."""


def check_gradient(
    function: Callable[[Any], Any],
    gradient: Callable[[Any], Any],
    at: Any,
    *,
    rtol: float = 1e-6,
    samples: int = 10,
    seed: int = 0,
) -> Result:
    """`tested` if the gradient matches at `at` and at random points around it, and otherwise `unknown`."""
    center, rtol, seed = floats(at, "at"), real(rtol, "rtol", 0), integer(seed, "seed")
    if not center.size:
        raise InputError("at must hold at least one number")
    if not callable(function) or not callable(gradient):
        raise InputError("function and gradient must both be functions of the weights")
    if not np.isfinite(_value(function, center)):
        raise InputError(f"the function is not finite at {spelled(center)}")
    statement = (
        f"{name_of(gradient)} is the gradient of {name_of(function)} near {spelled(center)}, "
        f"within rtol {rtol:g} and the error of finite differences"
    )
    rng = np.random.default_rng(seed)
    settled = 0
    try:
        for point in _points(function, center, integer(samples, "samples", 1), rng):
            claimed = _claimed(gradient, point)
            # The given point may be a kink, which has no gradient. A random one is not.
            if point is not center and not np.isfinite(claimed).all():
                raise _Mismatch(f"At {spelled(point)}, the gradient {spelled(claimed)} is not finite")
            settled += _compare(function, claimed, point, rtol, rng)
    except _Mismatch as mismatch:
        return unknown(statement, f"{mismatch} (seed {seed}).", Scope.SAMPLE)
    if not settled:
        reason = (
            "Finite differences settle nothing: at each point tried the function is flat, kinked or noisy."
        )
        return unknown(statement, reason, Scope.SAMPLE)
    return tested(statement, [True] * settled, seed=seed)


def _points(function: Any, center: Floats, samples: int, rng: np.random.Generator) -> Iterator[Floats]:
    """Weights of 0 or 1 hide many bugs, so move away from them, but stay where the function is defined."""
    yield center
    for _ in range(samples - 1):
        offset = rng.normal(size=center.shape) * np.maximum(abs(center), 1) * 10 ** rng.uniform(-1.5, 0)
        nearer = (np.asarray(center + offset / 4**k) for k in range(20))
        if (point := next((p for p in nearer if np.isfinite(_probe(function, p))), None)) is not None:
            yield point


def _value(function: Any, point: Floats) -> float:
    with np.errstate(all="ignore"):
        value = np.asarray(function(point.copy()))
    if value.size != 1 or value.dtype.kind not in "fiu":
        raise InputError(
            f"the function must return one real number, not {value.dtype} of shape {value.shape}"
        )
    return float(value.item())


def _probe(function: Any, point: Floats) -> float:
    """The value, or NaN outside the function's domain."""
    try:
        return _value(function, np.asarray(point))
    except InputError:
        raise
    except (ArithmeticError, ValueError):
        return np.nan


def _claimed(gradient: Any, point: Floats) -> Floats:
    with np.errstate(all="ignore"):
        claimed = np.array(gradient(point.copy()))
    if claimed.dtype.kind not in "fiub":
        raise InputError(f"the gradient must return real numbers, not {claimed.dtype}")
    if claimed.shape != point.shape and not claimed.size == point.size == 1:
        raise _Mismatch(f"The gradient has the shape {claimed.shape}, but the weights have {point.shape}")
    return claimed.reshape(point.shape).astype(claimed.dtype if claimed.dtype.kind == "f" else float)


def _compare(function: Any, claimed: Floats, point: Floats, rtol: float, rng: np.random.Generator) -> bool:
    """Whether finite differences confirm some nonzero slope here. Raises if they contradict any slope."""
    entries = np.arange(point.size)
    blocks = [[entry] for entry in entries] if point.size <= _ENTRIES else [entries] * _DIRECTIONS
    return sum(_compare_block(function, claimed, point, block, rtol, rng) for block in blocks) > 0


def _compare_block(
    function: Any, claimed: Floats, point: Floats, block: Any, rtol: float, rng: np.random.Generator
) -> bool:
    """Compare the slopes along a direction that moves the entries in the block."""
    direction = np.zeros(point.shape)
    direction.flat[block] = 1 if len(block) == 1 else rng.normal(size=len(block))
    slope = float(claimed.flat[block] @ direction.flat[block])
    best, least = 0.0, np.inf
    for estimate, error in _differences(function, point, direction):
        if error <= rtol * abs(estimate) and abs(slope - estimate) <= rtol * abs(estimate) + error:
            return estimate != 0
        if error < least:
            best, least = estimate, error
    # A gradient computed in float32 has errors relative to its largest entry.
    rounding = (
        4 * np.finfo(claimed.dtype).eps * np.nan_to_num(abs(claimed), posinf=0).max() * len(block) ** 0.5
    )
    rounding = min(rounding, max(_SHARP * abs(best), _EXCUSED))
    sharp = least < _SHARP * abs(best)
    if abs(slope - best) <= rtol * abs(best) + least + rounding or not (np.isfinite(slope) or sharp):
        return sharp
    if np.isinf(least):
        return False
    if len(block) > 1:
        for half in np.array_split(block, 2):
            _compare_block(function, claimed, point, half, rtol, rng)
    entry = [int(k) for k in np.unravel_index(block[0], point.shape)]
    part = "the slope along a random direction" if len(block) > 1 else f"gradient{entry or ''}"
    raise _Mismatch(
        f"At {spelled(point)}, {part} is {slope:.9g}, but finite differences give {best:.9g} "
        f"to within {least:.1g}" + (f", a ratio of {slope / best:.6g}" if sharp else "")
    )


def _differences(function: Any, point: Floats, direction: Floats) -> Iterator[tuple[float, float]]:
    """Extrapolated central differences for ever shorter steps, each with a generous estimate of its error."""
    sizes = abs(point[direction != 0])
    step, shortest = 0.0731 * max(sizes.max(), 1), 1e-9 * sizes[sizes > 1e-30].min(initial=1)
    middle = _probe(function, point)
    rows, grains = [], list[float]()
    while step > shortest:
        ahead, behind = (_probe(function, point + sign * step * direction) for sign in (1, -1))
        rows.append(((ahead - behind) / (2 * step), (ahead - 2 * middle + behind) / step))
        grains += [_grain(change) for change in (ahead - middle, behind - middle) if 0 < abs(change) < np.inf]
        if len(rows) >= 3:
            (coarse, _), (medium, bend), (fine, fine_bend) = rows[-3:]
            estimate, earlier = (9 * fine - medium) / 8, (9 * medium - coarse) / 8
            # The gap between the one-sided slopes, which shrinks with the step except at a kink.
            kink = abs(3 * fine_bend - bend) / 2
            values = np.array([ahead, middle, behind])
            rounding = _precision(values) * (abs(values).max() + abs(estimate) * sizes.max())
            noise = max(rounding, min(grains, default=0)) / step
            if np.isfinite(error := 4 * (abs(estimate - earlier) + kink + noise)):
                yield estimate, error
        step /= 3


def _grain(change: float) -> float:
    """The lowest bit of a change in value. It is coarse where large terms have canceled in the function."""
    top, bottom = change.as_integer_ratio()
    return (top & -top) / bottom


def _precision(values: Floats) -> float:
    """The rounding unit of the arithmetic that these values appear to come from."""
    with np.errstate(over="ignore"):
        single = (values.astype(np.float32) == values).all()
    return float(np.finfo(np.float32 if single else np.float64).eps)
