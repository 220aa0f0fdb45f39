"""Rounding in the user's floats refutes nothing, and a huge entry excuses nothing."""

import gymnasium
import numpy as np
import pytest

import verify
from verify.features import LinearTD, OneHot, check_binning, check_gradient, rank, represents

X = np.random.default_rng(0).random((6, 3))


def test_targets_that_were_computed_in_floats():
    assert represents(X, X @ [1, 2, 3]).verdict == "unknown"
    assert represents(X, X @ [1, 2, 3] + 1e-9 * np.arange(6)).verdict == "refuted"
    assert represents([[1], [1]], [1, "1.00000000000000000001"]).verdict == "refuted"


def test_a_rank_that_hangs_on_rounding_says_so():
    assert "rank 3" in rank(np.c_[X, X.sum(axis=1)]).notes[0]
    assert not rank(X * [1, 1e-20, 1e20]).notes


def test_divergence_along_a_direction_that_only_rounding_made():
    """The second feature is a third of the first, and its rounding errors go as 1, 2, where TD diverges."""
    mdp = verify.MDP([[0, 1, 0], [0, 1, 0], [0, 0, 1]], [0, 0, 0], 0.9)

    def verdict(*features):
        return LinearTD(mdp, np.transpose(features), weighting=[1, 0.001, 1], terminal=[]).stability().verdict

    first, errors = np.array([1.0, -0.7, 1.0]), np.array([1, 2, 0]) * 2.0**-52
    assert verdict(first) == "certified"
    assert verdict(first, first / 3 + errors) == "unknown"
    assert verdict(first, first / 3 + errors * 1e14) == "refuted"


@pytest.mark.parametrize("last", [{"terminal": []}, {"terminal": [3], "weighting": [1, 0.001, 1, 1]}])
def test_a_state_that_is_never_updated_hides_no_dependence(last):
    """As above, with a fourth state that breaks the dependence but has no effect on A."""
    mdp = verify.MDP(np.eye(4)[[1, 1, 2, 3]], np.zeros(4), 0.9)
    first = np.array([1.0, -0.7, 1.0, 0])
    features = np.transpose([first, first / 3 + [2.0**-52, 2.0**-51, 0, 1]])
    assert LinearTD(mdp, features, **{"weighting": [1, 0.001, 1, 0]} | last).stability().verdict == "unknown"


def test_features_that_sum_to_1_but_for_rounding_decide_nothing_at_discount_1():
    """With exact sums, a reward of 1 a step has no fixed point. Rounding makes one, far away."""

    def verdict(features, discount=1):
        cycle = verify.MDP(np.roll(np.eye(6), 1, axis=1), np.ones(6), discount)
        return LinearTD(cycle, features, weighting="uniform").stability().verdict

    shares = X / X.sum(axis=1, keepdims=True)
    assert verdict(shares) == "unknown"
    assert verdict(shares, 0.999) == verdict(X) == "certified"
    assert verdict(np.c_[X, np.ones(6)]) == "refuted"


def test_a_binning_allows_for_the_precision_of_the_model():
    P = np.float32([[0.1, 0.2, 0.7], [0.30000004, 0, 0.7], [0, 0, 1]])
    mdp = verify.MDP(P, [0, 0, 1], 0.9)
    assert [check_binning(mdp, [0, 0, 1], rtol=x).verdict for x in (None, 1e-9)] == ["certified", "refuted"]


def test_what_floats_leave_of_a_zero_refutes_no_binning():
    def verdict(reward, **options):
        return check_binning(verify.MDP(np.eye(2), [reward, 0], 0.9), [0, 0], **options).verdict

    assert verdict(1 - 0.7 - 0.3) == "unknown"
    assert verdict(1 - 0.7 - 0.3, rtol=0) == verdict(1e-13) == "refuted"


def test_a_huge_entry_of_a_float32_gradient_hides_no_wrong_one():
    def verdict(factor):
        return check_gradient(
            lambda w: 1e8 * w[0] + w[1] ** 2, lambda w: np.float32([1e8, factor * w[1]]), [1.0, 1.0]
        ).verdict

    assert [verdict(2), verdict(1)] == ["tested", "unknown"]


@pytest.mark.parametrize("factor", [0, -2, 5])
def test_an_entry_that_rounding_hides_does_not_pass(factor):
    result = check_gradient(lambda w: 1e18 * w[0] + w[1] ** 2, lambda w: [1e18, factor * w[1]], [3.0, 1.0])
    assert result.verdict == "unknown" and "gradient[1]" in result.notes[0]


def test_unused_and_tiny_entries_pass():
    unused = check_gradient(lambda w: 1e18 * w[0], lambda w: [1e18, 0], [3.0, 1.0])
    tiny = check_gradient(lambda w: w[0] + 1e-30 * w[1], lambda w: [1, 1e-30], [3.0, 1.0])
    assert unused.verdict == tiny.verdict == "tested"
    assert not unused.notes and "gradient[1] only to within" in tiny.notes[0]


@pytest.mark.parametrize(("last", "verdict"), [(1, "tested"), (2, "unknown"), (0, "unknown")])
def test_a_huge_entry_among_many_hides_no_wrong_one(last, verdict):
    x = np.r_[1e9, np.ones(299)]
    assert check_gradient(lambda w: w @ x, lambda w: np.r_[x[:-1], last], np.zeros(300)).verdict == verdict


def test_td_says_that_it_leaves_out_a_time_limit():
    mdp = verify.MDP.from_gymnasium(gymnasium.make("FrozenLake-v1"), 0.9)
    assert "time limit of 100" in LinearTD(mdp, OneHot(16), "uniform").projection().notes[-1]
