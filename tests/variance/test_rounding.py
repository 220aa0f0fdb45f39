"""A bound or a model that was rounded to floats gets no verdict that hangs on the rounding."""

from fractions import Fraction as F

import numpy as np
import pytest

from verify import MeanVariance


def coin(p, **options):
    """Pays 1 with probability p, for the mean p and the variance p(1 - p)."""
    return MeanVariance(
        [[[0, 1 - p, p], [0, 1, 0], [0, 0, 1]]], [[[0, 0, 1], [0] * 3, [0] * 3]], 1, **options
    )


@pytest.mark.parametrize(
    "ask",
    [
        lambda: coin(F(1, 3)).least_variance(expect=2 / 9),
        lambda: coin(F(1, 3)).least_variance(expect=np.float32(2 / 9)),
        lambda: coin(1 / 7).least_variance(expect="6/49"),
        lambda: coin(F(5, 9)).least_variance(mean=5 / 9),
        lambda: coin(F(1, 3)).exists(variance=2 / 9, expect=True),
        lambda: coin(F(5, 9)).exists(5 / 9, 1, randomized=True),
    ],
)
def test_a_miss_by_rounding_is_unknown(ask):
    result = ask()
    assert result.verdict == "unknown" and "exact numbers" in result.notes[0]


def test_a_jump_in_the_least_variance_at_a_rounded_mean():
    P, R = (
        [[[0, 1, 0], [0, 1, 0], [0, 0, 1]], [[0, 0.5, 0.5], [0, 1, 0], [0, 0, 1]]],
        np.zeros((2, 3, 3), object),
    )
    R[0, 0, 1], R[1, 0, 2] = F(5, 9), 4
    model = MeanVariance(P, R, 1)
    assert model.least_variance(mean=5 / 9).verdict == "unknown"
    assert [model.least_variance(mean=mean).value for mean in ("5/9", 2 / 3)] == [0, 4]


def test_exact_numbers_and_real_misses_are_still_decided():
    assert coin(F(1, 3)).exists(variance=str(2 / 9)).exists is False
    assert coin(1 / 7).exists(variance=1 / 9).exists is False
    assert coin(1 / 7).least_variance(expect=1 / 9).verdict == "refuted"
    assert coin(0.5).least_variance(expect=0.2500000000001).verdict == "refuted"


def test_a_failure_says_that_a_square_model_may_be_transposed():
    result = MeanVariance([np.eye(2)] * 2, [[0, 1], [2, 3]], 1).exists(2, 0, expect=True)
    assert result.verdict == "refuted" and "transposed" in result.notes[-1]
