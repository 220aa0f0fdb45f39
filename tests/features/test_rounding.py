"""Rounding in the user's floats refutes nothing, and a huge entry excuses nothing."""

import gymnasium
import numpy as np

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


def test_td_says_that_it_leaves_out_a_time_limit():
    mdp = verify.MDP.from_gymnasium(gymnasium.make("FrozenLake-v1"), 0.9)
    assert "time limit of 100" in LinearTD(mdp, OneHot(16), "uniform").projection().notes[-1]
