import math

import numpy as np
import pytest

from verify import InputError
from verify.features import ActionValue, RadialBasis, StateValue, TileCoding
from verify.features.values import ACTIVATIONS
from verify.testing import assert_gradient, assert_tile_coder

LOW, HIGH = np.array([-1.2, -0.07]), np.array([0.6, 0.07])
WIDTH = (HIGH - LOW) / 8
BOX = {"low": LOW, "high": HIGH, "tilings": 4, "tiles": 8}


def coder(
    *, width=WIDTH, shift=lambda k: np.array([k, 3 * k % 4]) / 4, floor=np.floor, origin=LOW, index=None
):
    """A correct coder, each of whose parts a test can replace with a faulty one."""
    index = index or (lambda k, i, j: 81 * k + 9 * i + j)
    return lambda s: [int(index(k, *floor((s - origin) / width + shift(k)))) for k in range(4)]


def hashed(**parts):
    table = {}
    return coder(index=lambda *tile: table.setdefault(tile, len(table)), **parts)


def digitized(state):
    cuts = [
        [np.linspace(a, b, 9)[1:-1] + (k - 2) * w / 4 for a, b, w in zip(LOW, HIGH, WIDTH, strict=True)]
        for k in range(4)
    ]
    return [tuple(np.digitize(x, axis) for x, axis in zip(state, tiling, strict=True)) for tiling in cuts]


def vector(state):
    return np.bincount(coder()(state), minlength=324)


RANDOM_SHIFTS = np.random.default_rng(5).random((4, 2))
CORRECT = {
    "indices": coder(),
    "diagonal": coder(shift=lambda k: k / 4),
    "random shifts": coder(shift=lambda k: RANDOM_SHIFTS[k]),
    "hashed": hashed(origin=0),
    "huge hashes": coder(index=lambda k, i, j: 2**62 + int(81 * k + 9 * i + j)),
    "clamped": coder(floor=lambda x: np.minimum(np.floor(x), 7)),
    "coordinates": digitized,
    "vector": vector,
    "boolean array": lambda s: vector(s).reshape(4, 9, 9) > 0,
    "set": lambda s: set(coder()(s)),
    "float32": lambda s: coder()(s.astype(np.float32).clip(LOW, HIGH)),
    "ours": TileCoding(LOW, HIGH, 8, 4),
    "our indices": TileCoding(LOW, HIGH, 8, 4).active,
}
NOISE = np.random.default_rng(6)
PLANTED = {
    "no shift": (coder(shift=lambda k: 0), "not shifted"),
    "integer division in the shift": (coder(shift=lambda k: k // 4), "not shifted"),
    "shifted by whole tiles": (hashed(shift=lambda k: k), "not shifted"),
    "one axis unshifted": (coder(shift=lambda k: np.array([k / 4, 0])), "not shifted"),
    "first and last coincide": (hashed(shift=lambda k: k / 3), "same shift"),
    "tilings share indices": (coder(index=lambda k, i, j: 9 * i + j), "distinct active tiles"),
    "tiling stride too short": (coder(index=lambda k, i, j: 72 * k + 9 * i + j), "widths apart"),
    "row stride too short": (coder(index=lambda k, i, j: 81 * k + 8 * i + j), "widths apart"),
    "coordinates added": (coder(index=lambda k, i, j: 81 * k + i + j), "widths apart"),
    "an axis ignored": (coder(index=lambda k, i, j: 81 * k + i), "apart on axis 1"),
    "wraps around": (coder(floor=lambda x: np.floor(x) % 8), "widths apart"),
    "truncates toward zero": (hashed(origin=0, floor=np.trunc), "widths apart"),
    "not scaled": (hashed(width=1 / 8), "apart on axis 1|narrower"),
    "tiles too narrow": (hashed(width=WIDTH * 0.8), "narrower"),
    "tiles too wide": (hashed(width=WIDTH * 1.3), "widths apart"),
    "low not subtracted": (coder(origin=0), "outside the weight vector"),
    "a tiling dropped": (lambda s: coder()(s)[1:], "3 distinct active tiles"),
    "shifts drawn on each call": (coder(shift=lambda k: NOISE.random(2)), "narrower|different calls"),
    "overflows at the top": (lambda s: np.eye(323)[coder()(s)].sum(axis=0), "raises IndexError"),
    "forgets to floor": (lambda s: (s[0] - LOW[0]) / WIDTH[0] + np.arange(4), "whole numbers"),
    "counts, not flags": (lambda s: 2 * vector(s), "neither"),
}


@pytest.mark.parametrize("name", CORRECT)
def test_correct_coders_pass(name):
    result = assert_tile_coder(CORRECT[name], **BOX, seed=len(name))
    assert (result.verdict, result.seed) == ("tested", len(name))
    assert result.count > 500


@pytest.mark.parametrize("name", PLANTED)
def test_planted_coder_bugs_are_caught(name):
    faulty, message = PLANTED[name]
    with pytest.raises(AssertionError, match=message):
        assert_tile_coder(faulty, **BOX, seed=len(name))


def test_a_buffer_that_is_never_cleared_is_caught():
    buffer = np.zeros(324)

    def stale(state):
        buffer[coder()(state)] = 1
        return buffer

    with pytest.raises(AssertionError, match="8 distinct"):
        assert_tile_coder(stale, **BOX)


@pytest.mark.parametrize("size", [{"tiles": 2}, {"width": 1}])
def test_a_coder_that_ignores_the_state_is_caught_on_a_coarse_grid(size):
    with pytest.raises(AssertionError, match="same region"):
        assert_tile_coder(lambda state: [0, 1, 2], [0, 0], [1, 1], tilings=3, **size)


def test_size_and_width_tighten_the_check():
    assert_tile_coder(coder(), LOW, HIGH, tilings=4, width=WIDTH, size=324)
    with pytest.raises(AssertionError, match="outside the weight vector"):
        assert_tile_coder(coder(), **BOX, size=256)
    with pytest.raises(AssertionError, match="324 features, not 256"):
        assert_tile_coder(vector, **BOX, size=256)
    with pytest.raises(AssertionError, match="widths apart"):
        assert_tile_coder(coder(), LOW, HIGH, tilings=4, width=WIDTH * 0.9)


@pytest.mark.parametrize(
    ("axes", "tiles", "tilings"), [(0, 5, 1), (0, 2, 7), (1, 1, 3), (2, 2, 2), (4, 3, 8)]
)
def test_our_coder_passes_in_any_shape(axes, tiles, tilings):
    low, high = (np.zeros(axes), np.arange(axes) + 1) if axes else (-1, 1)
    ours = TileCoding(low, high, tiles, tilings)
    assert_tile_coder(ours.active, low, high, tilings=tilings, tiles=tiles, size=ours.size, samples=50)


X = np.array([0.3, -1.7, 2.0])
WIDE = np.random.default_rng(7).normal(size=1000) / 30


def unit(w):
    return np.tanh(w @ X)


def loss(w):
    return (1.5 - w @ X) ** 2


RIGHT = {
    "unit": (unit, lambda w: (1 - unit(w) ** 2) * X, np.zeros(3)),
    "loss": (loss, lambda w: -2 * (1.5 - w @ X) * X, [1, 2, 3]),
    "kink at the start": (lambda w: max(w @ X, 0), lambda w: (w @ X > 0) * X, np.zeros(3)),
    "absolute values": (lambda w: abs(w).sum(), np.sign, np.zeros(4)),
    "scalar": (math.sin, math.cos, 0),
    "half line": (math.log, lambda w: 1 / w, 1e-6),
    "fast wave": (lambda w: np.sin(1e4 * w), lambda w: 1e4 * np.cos(1e4 * w), 0.3),
    "tiny": (lambda w: 1e-20 * loss(w), lambda w: -2e-20 * (1.5 - w @ X) * X, np.ones(3)),
    "large offset": (lambda w: 1e7 + loss(w), lambda w: -2 * (1.5 - w @ X) * X, np.ones(3)),
    "cancellation": (lambda w: (1e5 + loss(w)) - 1e5, lambda w: -2 * (1.5 - w @ X) * X, np.ones(3)),
    "heavy cancellation": (lambda w: (1e8 + w @ w) - 1e8, lambda w: 2 * w, np.ones(2)),
    "undefined at the kink": (np.linalg.norm, lambda w: w / np.linalg.norm(w), np.zeros(2)),
    "large weights": (lambda w: w @ w, lambda w: 2 * w, [1e9, 2e9]),
    "matrix": (lambda W: (X @ W)[1], lambda W: np.outer(X, [0, 1]), np.ones((3, 2))),
    "float32": (
        lambda w: float(np.tanh(np.float32(w) @ np.float32(X))),
        lambda w: np.float32(1 - unit(w) ** 2) * np.float32(X),
        np.zeros(3),
    ),
    "many weights": (lambda w: np.tanh(w @ WIDE), lambda w: WIDE / np.cosh(w @ WIDE) ** 2, np.zeros(1000)),
}
WRONG = {
    "no chain rule": (unit, lambda w: X, np.zeros(3), r"gradient\[0\]"),
    "slope at the output": (
        unit,
        lambda w: (1 - np.tanh(unit(w)) ** 2) * X,
        np.zeros(3),
        "finite differences",
    ),
    "missing 2": (loss, lambda w: -(1.5 - w @ X) * X, np.zeros(3), "ratio of 0.5"),
    "sign": (loss, lambda w: 2 * (1.5 - w @ X) * X, np.zeros(3), "ratio of -1"),
    "tiny, missing 2": (lambda w: 1e-20 * loss(w), lambda w: -1e-20 * (1.5 - w @ X) * X, X, "ratio of 0.5"),
    "a small entry": (lambda w: w[0] + 1e-7 * w[1], lambda w: np.array([1, 0.0]), [0, 0], r"gradient\[1\]"),
    "slightly off": (loss, lambda w: -2.0002 * (1.5 - w @ X) * X, np.zeros(3), "ratio of 1.0001"),
    "semi-gradient": (lambda w: (0.8 * w) ** 2 / 2, lambda w: -0.8 * w, 1, "finite differences"),
    "wrong column": (
        lambda W: (X @ W)[1],
        lambda W: np.outer(X, [1, 1]),
        np.ones((3, 2)),
        r"\[0, 0\] is 0.3",
    ),
    "transposed": (lambda W: (X @ W)[1], lambda W: np.outer([0, 1], X), np.ones((3, 2)), "shape"),
    "rectifier ignored": (lambda w: max(w @ X, 0), lambda w: X, np.zeros(3), "finite differences"),
    "not a number": (loss, lambda w: X * np.nan, np.zeros(3), "is nan"),
    "not a number where flat": (lambda w: w[0], lambda w: np.array([1, np.nan]), [1, 1], "not finite"),
    "zero": (unit, np.zeros_like, np.zeros(3), "is 0"),
    "float32, missing 2": (lambda w: np.float32(loss(w)), lambda w: -(1.5 - w @ X) * X, X, "ratio of 0.[45]"),
    "one of many": (lambda w: w @ WIDE, lambda w: WIDE * (np.arange(1000) != 617), WIDE, r"gradient\[617\]"),
    "ignores its weights": (lambda w: 1.0, np.zeros_like, np.zeros(3), "settle nothing"),
}


@pytest.mark.parametrize("name", RIGHT)
def test_right_gradients_pass(name):
    for seed in range(3):
        assert assert_gradient(*RIGHT[name], seed=seed).verdict == "tested"


@pytest.mark.parametrize("name", WRONG)
def test_planted_gradient_bugs_are_caught(name):
    *arguments, message = WRONG[name]
    with pytest.raises(AssertionError, match=message):
        assert_gradient(*arguments)


@pytest.mark.parametrize("activation", ACTIVATIONS)
def test_our_gradients_pass(activation):
    def v(w):
        return StateValue(RadialBasis([0, 1, 2], 1), activation=activation, weights=w)

    def q(w):
        return ActionValue(TileCoding(0, 1, 2, 2), 2, activation=activation, weights=w)

    assert_gradient(lambda w: v(w)(0.7), lambda w: v(w).gradient(0.7), [0.3, -0.2, 0.5], samples=4)
    assert_gradient(lambda w: q(w)(0.7)[1], lambda w: q(w).gradient(0.7, 1), np.full((4, 2), 0.2), samples=2)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: assert_gradient(np.sin, np.cos, [0, 1]), "one real number"),
        (lambda: assert_gradient(np.log, np.reciprocal, -1), "not finite"),
        (lambda: assert_gradient(loss, X, X), "functions"),
        (lambda: assert_tile_coder(coder(), LOW, HIGH, tilings=4), "either tiles"),
        (lambda: assert_tile_coder(lambda s: "tile", **BOX), "array of numbers"),
    ],
)
def test_bad_arguments_are_refused(call, message):
    with pytest.raises(InputError, match=message):
        call()
