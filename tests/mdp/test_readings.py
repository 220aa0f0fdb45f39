"""Answers and models that can be read in two ways."""

import mdptoolbox.example
import mdptoolbox.mdp
import numpy as np
import pandas as pd
import pytest
from quantecon.markov import DiscreteDP

import verify
from verify.features import LinearTD, check_binning
from verify.testing import assert_optimal_policy, assert_optimal_values

STAY, R = [np.eye(2), np.eye(2)], [[1, 2], [1, 2]]


@pytest.mark.parametrize(
    "policy", [[1, 1], np.ones(2), pd.Series([1, 1]), {0: 1, 1: 1}, [{1: 1.0}, {1: 1.0}], [[1], [1]]]
)
@pytest.mark.parametrize("names", [[1, 2], ["1", "2"], [1, 0], [1.0, 1.5]])
def test_numbers_that_may_be_names_or_positions(policy, names):
    with pytest.raises(verify.InputError, match=r"positions or names.*actions_by"):
        verify.MDP(STAY, R, 0.9, actions=names).check(policy=policy)
    assert_optimal_policy(STAY, R, 0.9, policy, actions=names, actions_by="position")
    assert verify.MDP(STAY, R, 0.5, actions=names, actions_by="name").evaluate(policy).values == [2, 2]


@pytest.mark.parametrize(
    "policy",
    [[0, 1], [1, 2], np.array([1.0, 2.0]), {0: 0, 1: 1}, {0: 1, 1: 2}, ["1", "2"], ["0", "1"], np.eye(2)],
)
def test_one_reading_holds_for_the_whole_answer(policy):
    assert verify.MDP(STAY, R, 0.5, actions=[1, 2]).evaluate(policy).values == [2, 4]


def test_one_reading_holds_for_all_stages_and_for_q_values():
    mdp = verify.MDP(STAY, R, horizon=3, actions=[1, 2])
    assert [mdp.evaluate([[1, 1], [1, 1], [last] * 2]).value for last in (0, 2)] == [5, 4]
    for keys in ((0, 1), (1, 2)):
        assert mdp.check(q_values=[dict(zip(keys, (5, 6), strict=True))] * 2).verdict == "certified"
    with pytest.raises(verify.InputError, match="0, which is not a known name"):
        verify.MDP(STAY, R, 0.5, actions=[1, 2], actions_by="name").evaluate([0, 1])


def test_features_ask_too():
    mdp = verify.MDP(STAY, R, 0.5, actions=[1, 2])
    for ask in (
        lambda: LinearTD(mdp, np.eye(2), [1, 1], "uniform"),
        lambda: check_binning(mdp, [0, 0], lambda s: 1),
    ):
        with pytest.raises(verify.InputError, match="actions_by"):
            ask()
    named = verify.MDP(STAY, R, 0.5, actions=[1, 2], actions_by="name")
    assert LinearTD(named, np.eye(2), [1, 1], "uniform").projection().true_values == [2, 2]


def test_states_named_by_numbers():
    def solved(**options):
        return verify.MDP(np.eye(3), [1, 2, 3], states=[1, 2, 3], **options).solve()

    for options in (
        {"start": 1, "discount": 0},
        {"reach": [2]},
        {"until": 1},
        {"reach": "a", "labels": {"a": [1]}},
    ):
        with pytest.raises(verify.InputError, match=r"positions or names.*as text"):
            solved(**options)
    with pytest.raises(verify.InputError, match="no label or state '0'"):
        solved(reach="0 | 1")
    assert [solved(start=start, discount=0).value for start in (0, "1", 3)] == [1, 1, 3]
    for goal in ([0, 1], ["1", "2"], "1 | 2"):
        assert solved(reach=goal).values == [1, 1, 0]
    mdp = verify.MDP(np.eye(3), [1, 2, 3], 0, states=[1, 2, 3])
    for first in (0, 1):
        assert mdp.check(values=dict(enumerate([1, 2, 3], first))).verdict == "certified"


@pytest.mark.parametrize(("horizon", "name", "field"), [(3, "policy", "policy"), (2, "values", "V")])
def test_the_square_tables_of_pymdptoolbox(horizon, name, field):
    P, R = mdptoolbox.example.forest(S=3)
    planner, mdp = mdptoolbox.mdp.FiniteHorizon(P, R, 0.9, horizon), verify.MDP(P, R, 0.9, horizon=horizon)
    planner.run()
    by_state = getattr(planner, field)
    for table in (by_state, by_state.tolist(), pd.DataFrame(by_state)):
        result = mdp.check(**{name: table})
        assert result.verdict == "unknown" and "transposed" in result.notes[0]
    for table in (by_state.T, dict(enumerate(by_state))):
        assert mdp.check(**{name: table}).verdict == "certified"
    for table in (np.ones((3, 3)), dict(enumerate(by_state.T))):
        assert mdp.check(**{name: table}).verdict == "refuted"
    if name == "policy":
        assert mdp.check(values=planner.V, under=by_state).verdict == "unknown"


def test_square_q_values():
    q, names = np.array([[3, 4], [10, 8]]), {"states": ["a", "b"], "actions": ["x", "y"]}
    mdp = verify.MDP(STAY, [[1, 2], [5, 3]], 0.5, **names)
    assert [mdp.check(q_values=table).verdict for table in (q, q.T)] == ["certified", "unknown"]
    assert mdp.check(q_values=pd.DataFrame(q.T, *names.values())).verdict == "refuted"


def test_a_failure_says_that_a_square_model_may_be_transposed():
    rng = np.random.default_rng(0)
    Q, R = rng.dirichlet(np.ones(3), size=(3, 3)), rng.random((3, 3))
    P, ddp = Q.swapaxes(0, 1), DiscreteDP(R, Q, 0.9)
    v = ddp.solve("pi").v
    for model, words in (
        ((Q, R), "quantecon's Q"),
        ((P, R.T), r"R\[action\]"),
        ((Q, R.T), r"R\[action\].* and .*Q"),
    ):
        with pytest.raises(AssertionError, match=f"(?s)transposed.*{words}.*refuted"):
            assert_optimal_values(*model, 0.9, v)
    assert "transposed" not in repr(verify.MDP(P, R, 0.9).check(values=v + 1))
    R[0, 0] = -np.inf
    assert "transposed" in verify.MDP(Q, R, 0.9).check(values=v + 1).notes[-1]
    assert "transposed" not in repr(verify.MDP.from_quantecon(DiscreteDP(R, Q, 0.9)).check(values=v + 1))
    with pytest.raises(verify.InputError, match="from_quantecon"):
        verify.MDP(Q[:, :2], R[:, :2], 0.9)
