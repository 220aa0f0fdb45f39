"""A bound or a model that was rounded to floats gets no verdict that hangs on the rounding."""

from fractions import Fraction as F
from math import log

import numpy as np
import pytest

from verify import MDP, MeanVariance
from verify.reductions import decide_zero_variance
from verify.variance import Episodic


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
        lambda: coin(0).exists(0.1 + 0.2 - 0.3, 0),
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


def two_ways(one, other, discount=1):
    """Either pair of rewards, at even odds."""
    first = [("1/2", 1, one[0]), ("1/2", 2, other[0])]
    return Episodic([[first], [[(1, 0, one[1])]], [[(1, 0, other[1])]]], 2, discount=discount)


@pytest.mark.parametrize(
    "model, verdict",
    [
        (two_ways((log(2), log(5)), (log(10), 0)), "unknown"),
        (two_ways((0.1, 0.2), (0.1 + 0.2, 0)), "unknown"),
        (two_ways((1, 0), (0, 3), discount=1 / 3), "unknown"),
        (two_ways((0, 0.1 + 0.2 - 0.3), (0, 0)), "unknown"),
        (MDP([[0.7, 0.3, 1 - 0.7 - 0.3]] * 3, [[1, 1, 0]] * 3, horizon=1), "unknown"),
        (MDP([[0.7, 0.3, 1e-17]] * 3, [[1, 1, 0]] * 3, horizon=1), "certified"),
        (two_ways((log(2), log(5)), (log(10.000001), 0)), "certified"),
        (two_ways((1, 0), (0, 3), discount=0.3333), "certified"),
    ],
)
def test_a_return_that_is_certain_but_for_rounding(model, verdict):
    questions = MeanVariance.of(model)
    results = [decide_zero_variance(model, policies) for policies in ("markov", "history")]
    results += [questions.exists(variance=0), questions.forced_totals()]
    assert [result.verdict for result in results] == [verdict] * 4


def test_near_returns_that_no_markov_policy_makes_certain_leave_the_no():
    toss, top_up = [("1/2", 1, log(2)), ("1/2", 1, log(10))], [[(1, 1, log(5))], [(1, 1, 0)]]
    model = Episodic([[toss], top_up], 2)
    assert decide_zero_variance(model).zero_variance is False
    assert decide_zero_variance(model, "reward-aware").verdict == "unknown"
    assert decide_zero_variance(model, "reward-aware", mean=3).zero_variance is False


def test_a_mean_that_is_met_but_for_rounding():
    model = two_ways((log(2), log(5)), (log(5), log(2)))
    assert decide_zero_variance(model, mean=log(10)).verdict == "unknown"
    assert MeanVariance.of(model).forced_totals().totals == [F(repr(log(2))) + F(repr(log(5)))]
