"""The real quantecon, pymdptoolbox and Gymnasium, right answers and wrong ones."""

from fractions import Fraction

import gymnasium
import mdptoolbox.example
import mdptoolbox.mdp
import numpy as np
import pytest
from quantecon.markov import DiscreteDP, backward_induction
from scipy import sparse

import verify
from verify.testing import (
    assert_optimal_policy,
    assert_optimal_q_values,
    assert_optimal_values,
    assert_policy_values,
)


def test_quantecon_value_iteration_stops_at_its_cap():
    ddp = DiscreteDP(np.array([[1.0]]), np.ones((1, 1, 1)), 0.999)
    result = verify.MDP.from_quantecon(ddp).check(values=ddp.solve("vi").v)
    assert (result.verdict, result.true, round(float(result.claimed), 2)) == ("refuted", 1000, 222.08)


@pytest.mark.parametrize("layout", ["product", "pairs", "sparse pairs"])
def test_quantecon_layouts(layout):
    """Puterman's two-state example, whose second state has one action."""
    R, Q = np.array([[5, 10], [-1, -np.inf]]), np.array([[[0.5, 0.5], [0, 1]], [[0, 1], [0.5, 0.5]]])
    states, actions = np.array([0, 0, 1]), np.array([0, 1, 0])
    pairs = Q[states, actions] if layout == "pairs" else sparse.csr_matrix(Q[states, actions])
    ddp = (
        DiscreteDP(R, Q, 0.95)
        if layout == "product"
        else DiscreteDP(R[states, actions], pairs, 0.95, states, actions)
    )
    mdp, answer = verify.MDP.from_quantecon(ddp), ddp.solve("pi")
    assert mdp.solve().values == [Fraction(-60, 7), -20]
    assert mdp.check(values=answer.v, policy=answer.sigma).verdict == "certified"
    with pytest.raises(verify.InputError, match="action 1 in state 1, where it is not available"):
        mdp.check(policy=[0, 1])
    values, policy = backward_induction(ddp, 5)
    assert (
        verify.MDP.from_quantecon(ddp, horizon=5).check(values=values, policy=policy).verdict == "certified"
    )


def test_pymdptoolbox_value_iteration_has_the_right_policy_and_wrong_values():
    P, R = np.array([[[0.5, 0.5], [0.25, 0.75]]]), np.array([[1.0], [2.0]])
    planner = mdptoolbox.mdp.ValueIteration(P, R, 0.99)
    planner.run()
    assert_optimal_policy(P, R, 0.99, planner.policy)
    with pytest.raises(AssertionError, match=r"state 1: ~11\.7.* against the true ~167\.1096"):
        assert_optimal_values(P, R, 0.99, planner.V)


@pytest.mark.parametrize("is_sparse", [False, True])
def test_pymdptoolbox_forest(is_sparse):
    P, R = mdptoolbox.example.forest(S=6, is_sparse=is_sparse)
    dense, _ = mdptoolbox.example.forest(S=6)
    planner, staged = (
        mdptoolbox.mdp.PolicyIteration(dense, R, 0.9),
        mdptoolbox.mdp.FiniteHorizon(dense, R, 0.9, 4),
    )
    planner.run()
    staged.run()
    assert_optimal_values(P, R, 0.9, planner.V)
    assert_policy_values(P, R, 0.9, planner.policy, planner.V)
    assert_optimal_q_values(P, R, 0.9, R + 0.9 * (dense @ planner.V).T)
    assert_optimal_values(P, R, 0.9, staged.V, horizon=4)
    assert_optimal_policy(P, R, 0.9, staged.policy, horizon=4)
    with pytest.raises(AssertionError, match="An optimal action there is 0"):
        assert_optimal_policy(P, R, 0.9, [1] * 6)
    with pytest.raises(AssertionError, match="refuted"):
        assert_policy_values(P, R, 0.9, [1] * 6, planner.V)
    with pytest.raises(AssertionError, match="refuted"):
        assert_optimal_q_values(P, R, 0.9, R)


@pytest.mark.parametrize(
    ("name", "right", "wrong"), [("Taxi", -1.263, 22.188), ("CliffWalking", -7.458, -10)]
)
def test_gymnasium_termination_is_honored(name, right, wrong):
    env = gymnasium.make(max(key for key in gymnasium.registry if key.startswith(f"{name}-v"))).unwrapped
    endless = {s: {a: [(*x[:3], False) for x in row] for a, row in rows.items()} for s, rows in env.P.items()}
    mdp = verify.MDP.from_gymnasium(env, 0.9)
    values, careless = (m.solve().values for m in (mdp, verify.MDP.from_gymnasium(endless, 0.9)))
    assert [round(float(env.initial_state_distrib @ v), 3) for v in (values, careless)] == [right, wrong]
    assert mdp.check(values=np.array(values, dtype=float)).verdict == "certified"
    assert mdp.check(values=careless).verdict == "refuted"


def test_frozen_lake():
    env = gymnasium.make("FrozenLake-v1")
    total, chance = (
        verify.MDP.from_gymnasium(env, 1).solve(),
        verify.MDP.from_gymnasium(env, reach=[15]).solve(),
    )
    assert total.value == chance.value == pytest.approx(14 / 17, rel=1e-12)
    assert "44 row(s) of P were rescaled" in total.notes[0]
    assert len(total.values) == len(total.policy) == 16


@pytest.mark.parametrize("option", [{"minimise": True}, {"available": [[True]]}])
def test_an_option_that_would_be_ignored_is_refused(option):
    with pytest.raises(verify.InputError, match="not an option"):
        verify.MDP.from_gymnasium({0: {0: [(1, 0, 1, False)]}}, 0.5, **option)
    with pytest.raises(verify.InputError, match="not an option"):
        verify.MDP.from_quantecon(DiscreteDP([1.0], [[1.0]], 0.5, [0], [0]), **option)


def test_an_environment_that_departs_from_its_table_is_refused():
    scaled = gymnasium.wrappers.TransformReward(gymnasium.make("FrozenLake-v1"), lambda reward: 10 * reward)
    with pytest.raises(verify.InputError, match="TransformReward"):
        verify.MDP.from_gymnasium(scaled, 0.9)
    with pytest.raises(verify.InputError, match="fickle"):
        verify.MDP.from_gymnasium(gymnasium.make("Taxi-v4", fickle_passenger=True), 0.9)
    with pytest.raises(verify.InputError, match="terminated"):
        verify.MDP.from_gymnasium({0: {0: [(1, 0, 1, "False")]}}, 0.9)


def test_a_wrapper_is_not_trusted_by_its_name():
    def step(self, action):
        state, reward, *rest = self.env.step(action)
        return state, -reward, *rest

    lake = gymnasium.make("FrozenLake-v1")
    for name in ("TimeLimit", "RecordPenalty", "RenderCost"):
        with pytest.raises(verify.InputError, match=f"wrapper {name}"):
            verify.MDP.from_gymnasium(type(name, (gymnasium.Wrapper,), {"step": step})(lake), 0.9)
    with pytest.raises(verify.InputError, match="wrapper TimeLimit"):
        verify.MDP.from_gymnasium(
            type("TimeLimit", (gymnasium.wrappers.TimeLimit,), {"step": step})(lake, 9), 0.9
        )
    with pytest.raises(verify.InputError, match="new step method of Harsh"):
        verify.MDP.from_gymnasium(type("Harsh", (type(lake.unwrapped),), {"step": step})(), 0.9)
    assert verify.MDP.from_gymnasium(type("Same", (type(lake.unwrapped),), {})(), 0.9).solve().value > 0


def test_a_time_limit_is_not_dropped_in_silence(tmp_path):
    env = gymnasium.make("FrozenLake-v1", max_episode_steps=12)
    endless, limited = (verify.MDP.from_gymnasium(env, 1, horizon=horizon) for horizon in (None, 12))
    endless.solve().save(tmp_path / "c.json")
    assert "without its time limit of 12 step(s)" in verify.replay(tmp_path / "c.json").statement
    assert "time limit" in repr(verify.MDP.from_gymnasium(env, horizon=13))
    assert "time limit" not in repr(limited) + repr(verify.MDP.from_gymnasium(env.unwrapped, 1))
    result = endless.check(values=limited.solve().values)
    assert result.verdict == "unknown" and "horizon=12" in result.notes[0]
    assert endless.check(values=np.zeros(16)).verdict == "refuted"


def test_names_do_not_move_the_start_of_an_environment():
    env = gymnasium.wrappers.RecordEpisodeStatistics(gymnasium.make("CliffWalking-v1"))
    assert verify.MDP.from_gymnasium(env, 1, states=np.arange(1, 49)).solve().value == -13
