import gymnasium
import numpy as np
import pytest

import verify
from tests.features.helpers import baird, gridworld, random_walk, student
from verify import InputError
from verify.features import ActionValue, AdaptiveTileCoding, LinearTD, OneHot, StateValue, TileCoding, learn


def decaying(first, half_life):
    return lambda episode: first / (1 + episode / half_life)


def near(exact, error):
    return pytest.approx(np.array(exact, dtype=float), abs=error)


def test_single_updates_match_hand_calculations():
    v = StateValue([[1, 2], [3, 0]], weights=[1, 1])
    assert v.td(0, 4, 1, discount=0.5, step=0.1) == 2.5
    assert v.weights == pytest.approx([1.25, 1.5])
    assert v.td(1, 4, None, discount=0.5, step=0) == 0.25
    q = ActionValue(OneHot(2), 2, weights=[[0, 0], [2, 6]])
    assert q.sarsa(0, 0, 1, 1, 0, discount=0.5, step=0.5) == 2
    assert q.q_learning(0, 1, 1, 1, discount=0.5, step=0.5) == 4
    assert q.weights.tolist() == [[1, 2], [2, 6]]
    assert q.greedy([0, 1]).tolist() == [1, 1]


def test_monte_carlo_targets_are_the_textbook_returns():
    v = StateValue(OneHot(4))
    v.monte_carlo([0, 1, 2, 3], [-2, -2, -2, 10], discount=0.5, step=1)
    assert v(range(4)).tolist() == [-2.25, -0.5, 3, 10]


@pytest.mark.parametrize(("method", "step"), [("monte-carlo", decaying(0.1, 6)), ("td", decaying(0.2, 30))])
def test_prediction_converges_on_the_random_walk(method, step):
    v = StateValue(OneHot(7))
    learn(v, random_walk(), method, episodes=2000, step=step)
    assert v(range(7)) == near(random_walk().solve().values, 0.06)


def test_td_converges_on_the_gridworld():
    v = StateValue(OneHot(16))
    learn(v, gridworld(), "td", policy="uniform", start="uniform", episodes=1200, step=decaying(0.4, 80))
    assert v(range(16)) == near(gridworld().evaluate(np.full((16, 4), 0.25)).values, 2)


@pytest.mark.parametrize(
    ("method", "step"), [("monte-carlo", decaying(0.1, 20)), ("sarsa", decaying(0.3, 40))]
)
def test_action_values_converge_to_those_of_the_policy(method, step):
    q = ActionValue(OneHot(5), 2)
    learn(q, student(), method, policy="uniform", start="uniform", episodes=5000, step=step)
    assert q(range(5)) == near(student().evaluate(np.full((5, 2), 0.5), q_values=True).q_values, 0.7)


@pytest.mark.parametrize(("method", "epsilon"), [("q-learning", 1), ("sarsa", decaying(1, 50))])
def test_control_finds_the_optimal_policy(method, epsilon):
    q, best = ActionValue(OneHot(5), 2, weights=0), student().solve(q_values=True)
    learn(q, student(), method, epsilon=epsilon, start="uniform", episodes=1000, step=decaying(0.5, 100))
    assert student().check(policy=q.greedy(range(5))).verdict == "certified"
    assert q(range(5)).max(axis=1) == near(best.values, 0.1 if epsilon == 1 else 0.5)


def test_td_and_monte_carlo_reach_their_own_different_limits():
    mdp, X = verify.MDP([[0, 1], [1, 0]], [1, 0], 0.5), [[1], [3]]
    exact = LinearTD(mdp, X)
    limits = {"td": exact.fixed_point().weights, "monte-carlo": exact.projection().weights}
    for method, limit in limits.items():
        v = StateValue(X)
        learn(v, mdp, method, episodes=12, max_steps=400, step=0.001)
        assert v.weights == near(limit, 0.01)
    assert abs(limits["td"][0] - limits["monte-carlo"][0]) > 0.1


def test_sampled_td_diverges_on_bairds_example():
    mdp, X = baird()
    v = StateValue(X, weights=1)
    with pytest.raises(OverflowError, match="diverged"):
        learn(v, mdp, "td", policy=[1] * 7, start="uniform", max_steps=1, episodes=10**5, step=0.4)
    assert np.isfinite(v.weights).all()


def test_an_episode_that_is_cut_short_has_not_ended():
    for method in ("td", "monte-carlo"):
        v = StateValue(OneHot(1))
        learn(v, verify.MDP([[1]], [1], 0.5), method, episodes=100, max_steps=2, step=0.5)
        assert v(0) == pytest.approx(2)


def test_costs_and_unavailable_actions_are_respected():
    P = [[[0, 1], [0, 1]]] * 3
    mdp = verify.MDP(P, [[3, None, 2], [0, 0, 0]], 1, minimize=True)
    q = ActionValue(OneHot(2), 3)
    learn(q, mdp, "q-learning", episodes=50, step=1, epsilon=0.5)
    assert (q(0).tolist(), q.greedy(0)) == ([3, 0, 2], 2)


def test_a_nonlinear_unit_learns_the_random_walk():
    v = StateValue(OneHot(7), activation="sigmoid")
    learn(v, random_walk(), "td", episodes=1200, step=decaying(4, 40))
    assert v(range(1, 6)) == near(random_walk().solve().values[1:6], 0.06)


def test_refining_keeps_the_values_and_lets_them_improve():
    v, states = StateValue(AdaptiveTileCoding(0, 1), weights=0.5), [0.1, 0.9]
    v.refine(states, [0, 1])
    assert v(states).tolist() == [0.5, 0.5]
    v.update(0.9, 1, step=1)
    assert v(states).tolist() == [0.5, 1]


def test_a_gymnasium_run_repeats_with_its_seed():
    def run(seed):
        env = gymnasium.make("MountainCar-v0")
        q = ActionValue(TileCoding(env.observation_space.low, env.observation_space.high, 8, 8), 3)
        assert learn(q, env, "sarsa", episodes=2, step=0.05, discount=1, seed=seed).tolist() == [-200, -200]
        return q.weights

    assert np.array_equal(run(1), run(1))
    assert not np.array_equal(run(1), run(2))


RATES = {"episodes": 1, "step": 0.1}


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: learn(StateValue(OneHot(5)), student(), "sarsa", **RATES), "method must be"),
        (lambda: learn(StateValue(OneHot(5)), student(), "td", **RATES), "policy is missing"),
        (lambda: learn(ActionValue(OneHot(5), 3), student(), "sarsa", **RATES), "has 2 actions"),
        (
            lambda: learn(ActionValue(OneHot(16), 4), gymnasium.make("FrozenLake-v1"), "sarsa", **RATES),
            "discount",
        ),
        (lambda: StateValue(OneHot(2)).update([0, 1], 1, step=1), "one state"),
        (lambda: StateValue(OneHot(2)).update(0, np.nan, step=1), "finite"),
        (lambda: StateValue(OneHot(2)).td(0, 1, 1, discount=1.5, step=1), "from 0 to 1"),
        (lambda: StateValue(OneHot(2)).monte_carlo([0, 1], [1], discount=1, step=1), "2 states, 1 rewards"),
        (lambda: ActionValue(OneHot(2), 2).update(0, -1, 1, step=1), "action must be"),
        (lambda: StateValue(lambda s: [1, s]), "Custom"),
        (lambda: StateValue(OneHot(2))([[0, 1], [1]]), "differ in length"),
        (lambda: StateValue(OneHot(2), activation="cubic"), "activation"),
    ],
)
def test_bad_arguments_are_refused(call, message):
    with pytest.raises(InputError, match=message):
        call()
