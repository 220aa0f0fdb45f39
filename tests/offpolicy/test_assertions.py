import math

import numpy as np
import pytest

from tests.offpolicy.helpers import SHAPES, epanechnikov
from verify import InputError
from verify import offpolicy as op
from verify.testing import assert_estimator, assert_kernel


@pytest.mark.parametrize(
    "kernel",
    [
        *SHAPES.values(),
        epanechnikov,
        lambda u: epanechnikov(u / math.sqrt(5)) / math.sqrt(5),
        lambda u: (abs(u) < math.sqrt(3)) / math.sqrt(12),
        lambda u: 1 / (math.exp(u) + 2 + math.exp(-u)),
        lambda u: epanechnikov(np.float32(u)),
    ],
)
def test_right_kernels_pass(kernel):
    assert assert_kernel(kernel).verdict == "tested"


@pytest.mark.parametrize(
    ("kernel", "options", "message"),
    [
        (lambda u: np.maximum(1 - u * u, 0), {}, "mass is 1.33333"),
        (lambda u: np.exp(-u * u / 2), {}, "mass is 2.5066"),
        (lambda u: 0.75 * (1 - u * u), {}, "not negative"),
        (lambda u: np.where((u >= 0) & (u < 1), 1, 0), {}, "not symmetric"),
        (lambda u: np.sqrt(1 - u * u) * 2 / np.pi, {}, "nan"),
        (lambda u: 1 / (np.pi * (1 + u * u)), {"rtol": 0.01}, "tails"),
        (epanechnikov, {"roughness": "1/2"}, "roughness is 0.6"),
        (lambda d, h: epanechnikov(d / h), {"scaled": True}, "1/h is missing"),
        (lambda d, h: epanechnikov(d) / h, {"scaled": True}, r"K\(distance/h\)/h"),
        (op.Piecewise([-1, 1], [1]), {}, "refuted"),
    ],
)
def test_wrong_kernels_fail_with_the_cause(kernel, options, message):
    with pytest.raises(AssertionError, match=message):
        assert_kernel(kernel, **options)


def test_scaled_and_exact_kernels_pass():
    assert (
        assert_kernel(lambda d, h: epanechnikov(d / h) / h, scaled=True, second_moment="1/5").verdict
        == "tested"
    )
    biweight = op.Piecewise([-1, 1], [["15/16", 0, "-15/8", 0, "15/16"]])
    assert assert_kernel(biweight, second_moment="1/7", roughness="5/7").verdict == "certified"


def mass_inside(log, h):
    a, b = (np.clip((bound - log.target) / h, -1, 1) for bound in log.bounds)
    return 0.75 * (b - a) - 0.25 * (b**3 - a**3)


def right(log, h):
    return epanechnikov((log.target - log.treatment) / h) / (h * log.propensity)


KINDS = {
    "ipw": lambda log, w: np.mean(w * log.outcome),
    "doubly_robust": lambda log, w: np.mean(log.target_prediction + w * (log.outcome - log.prediction)),
    "self_normalized": lambda log, w: np.sum(w * log.outcome) / np.sum(w),
}
# A constant factor cancels in the self-normalized estimator, where it is no mistake.
SCALE_BUGS = {
    "lacks the factor 1/h": lambda log, h: right(log, h) * h,
    "1.33333 times.*normalized": lambda log, h: right(log, h) / 0.75,
    "divides by h once too often": lambda log, h: right(log, h) / (h * mass_inside(log, h)),
}
SHAPE_BUGS = {
    "propensity at the target": lambda log, h: right(log, h) * log.propensity / log.density(log.target),
    "only at the bounds": lambda log, h: right(log, h) / mass_inside(log, h) ** 2,
    "does not divide by the propensity": lambda log, h: right(log, h) * log.propensity,
    "the box kernel": lambda log, h: (right(log, h) > 0) / (2 * h * log.propensity),
}


@pytest.mark.parametrize("kind", KINDS)
def test_right_estimators_pass_with_and_without_correction(kind):
    def corrected(log, h):
        return KINDS[kind](log, right(log, h) / mass_inside(log, h))

    def plain(log, h):
        return KINDS[kind](log, right(log, h))

    assert "corrected is" in assert_estimator(corrected, kind=kind, boundary=True).statement
    assert "without boundary" in assert_estimator(plain, kind=kind).statement
    with pytest.raises(AssertionError, match="an estimator without boundary correction"):
        assert_estimator(plain, kind=kind, boundary=True)


@pytest.mark.parametrize(
    ("kind", "cause"),
    [(k, c) for k in KINDS for c in SHAPE_BUGS | (SCALE_BUGS if k != "self_normalized" else {})],
)
def test_planted_bugs_are_caught_and_named(kind, cause):
    weigh = (SCALE_BUGS | SHAPE_BUGS)[cause]
    with pytest.raises(AssertionError, match=cause):
        assert_estimator(lambda log, h: KINDS[kind](log, weigh(log, h)), kind=kind)


@pytest.mark.parametrize(
    "estimator",
    [
        lambda log, h: np.sum(right(log, h) * log.outcome) / (len(log) - 1),
        lambda log, h: np.mean(right(log, h) * abs(log.outcome)),
        lambda log, h: np.mean(right(log, h) * log.outcome * np.maximum(log.propensity, 1)),
        lambda log, h: np.mean(right(log, h) * log.outcome * np.minimum(log.propensity / 0.01, 1)),
        lambda log, h: np.mean(right(log, h) * log.outcome * (log.treatment >= 0)),
        lambda log, h: math.nan,
        lambda log, h: 0,
    ],
)
def test_other_wrong_values_fail(estimator):
    with pytest.raises(AssertionError, match="it gives"):
        assert_estimator(estimator)


def test_a_correction_that_takes_the_low_bound_for_0_fails():
    def estimator(log, h):
        log.bounds = min(0, log.bounds[0]), log.bounds[1]
        return np.mean(right(log, h) / mass_inside(log, h) * log.outcome)

    with pytest.raises(AssertionError, match="only at the bounds"):
        assert_estimator(estimator, boundary=True)


@pytest.mark.parametrize("name", SHAPES)
def test_a_loop_over_rows_passes_with_each_kernel(name):
    def estimator(log, h):
        rows = zip(log.treatment, log.outcome, log.propensity, log.target, strict=True)
        return sum(SHAPES[name]((tau - t) / h) * y / (h * q) for t, y, q, tau in rows) / len(log)

    assert assert_estimator(estimator, name, seed=3).verdict == "tested"


def test_clipping_is_checked_and_may_be_done_in_place():
    def clipping(log, h):
        log.propensity[log.propensity < 0.03] = 0.03
        return np.mean(right(log, h) * log.outcome)

    assert assert_estimator(clipping, clip=0.03).verdict == "tested"
    with pytest.raises(AssertionError, match="does not clip"):
        assert_estimator(op.ipw, clip=0.03)


@pytest.mark.parametrize("kind", KINDS)
def test_our_own_estimators_pass(kind):
    assert assert_estimator(getattr(op, kind), kind=kind, boundary=True).verdict == "tested"


def test_misuse_is_an_input_error():
    with pytest.raises(InputError, match="one number"):
        assert_estimator(lambda log, h: (1.0, 0.1))
    with pytest.raises(InputError, match="kind"):
        assert_estimator(op.ipw, kind="snips")


@pytest.mark.parametrize(
    ("kernel", "words"),
    [
        (lambda u: ((1 - u) * (u >= 0) + (1 + u) * (u <= 0)) * (abs(u) < 1), r"K\(0\) is 2"),
        (lambda u: 0.75 * (1 - u**2) if np.all(abs(u) <= 1) else 0 * u, "alone, but 0 in an array"),
        (lambda u: np.where(abs(u) == 1, np.nan, epanechnikov(u)), r"K\(1\) is nan"),
        (lambda u: 1 / (math.pi * (1 + u**2)), "tails are too heavy"),
    ],
)
def test_mistakes_that_leave_the_mass_right(kernel, words):
    with pytest.raises(AssertionError, match=words):
        assert_kernel(kernel)


def test_a_complex_kernel_and_a_boundary_in_words_are_refused():
    with pytest.raises(InputError, match="real numbers"):
        assert_kernel(lambda u: epanechnikov(u) + 1j)
    with pytest.raises(InputError, match="boundary must be"):
        assert_estimator(op.ipw, boundary="none")


@pytest.mark.parametrize("kind", ["ipw", "self_normalized"])
@pytest.mark.parametrize(("weight", "outcome"), [(100, np.inf), (1e5, np.inf), (np.inf, 100), (np.inf, 1e8)])
def test_a_cap_on_weights_or_outcomes_is_seen(kind, weight, outcome):
    def capped(log, h):
        kernel = 0.75 * np.maximum(1 - ((log.target - log.treatment) / h) ** 2, 0)
        w, y = np.minimum(kernel / (h * log.propensity), weight), np.minimum(log.outcome, outcome)
        return w @ y / (len(w) if kind == "ipw" else w.sum())

    with pytest.raises(AssertionError, match="does it cap"):
        assert_estimator(capped, kind=kind)
