"""Answers and models that can be read in two ways."""

import math
from fractions import Fraction

import mdptoolbox.example
import mdptoolbox.mdp
import numpy as np
import pandas as pd
import pytest
from quantecon.markov import DiscreteDP

import verify
from verify.features import LinearTD, check_binning
from verify.files.layout import Layout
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


@pytest.mark.parametrize("states", [None, ["a", "b"], [1, 0]])
def test_a_policy_by_state_and_stage_that_looks_like_probabilities_once_turned(states):
    R = [[2, 1], [1, 2]]
    planner = mdptoolbox.mdp.FiniteHorizon(np.array(STAY), np.array(R), 0.9, 2)
    planner.run()
    mdp = verify.MDP(STAY, R, 0.9, horizon=2, states=states)
    assert mdp.check(policy=planner.policy).verdict == "unknown"
    assert mdp.check(policy=1 - planner.policy).verdict == "refuted"


@pytest.mark.parametrize("spelling", ["%g", "%.18e"])
@pytest.mark.parametrize("states", [[2, 0, 1], [1, 0], [0, 1]])
def test_pairs_of_a_state_and_its_value_are_not_two_stages(tmp_path, states, spelling):
    rewards = np.array([1.5, 2.5, 4][: len(states)])
    np.savetxt(path := tmp_path / "values.csv", np.c_[states, rewards[states]], spelling, ",")
    mdp = verify.MDP(np.eye(len(states)), rewards, horizon=1)
    with pytest.raises(ValueError, match="give --index yes"):
        mdp.read_answer(path, "values")
    assert mdp.check(values=mdp.read_answer(path, "values", Layout(index=True))).verdict == "certified"
    assert mdp.check(values=mdp.read_answer(path, "values", Layout(index=False))).verdict == "refuted"


def test_pairs_of_a_state_and_its_action_are_not_two_stages(tmp_path):
    (path := tmp_path / "policy.csv").write_text("1,1\n0,0\n")
    with pytest.raises(ValueError, match="may be an index"):
        verify.MDP(STAY, [[2, 1], [1, 2]], horizon=2).read_answer(path, "policy")
    path.write_text("1,0\n0,1\n")
    mdp = verify.MDP(STAY, [[2, 1], [1, 2]], 0.5)
    assert mdp.check(policy=mdp.read_answer(path, "policy")).verdict == "certified"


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


def both_means(mdp, policy):
    return {mdp.evaluate(policy).value, verify.MeanVariance.of(mdp).evaluate(policy).mean}


@pytest.mark.parametrize("names", [[True, False], [(0, 1), (1, 0)], [tuple(np.arange(2)), (-1, 0)]])
def test_names_that_look_like_other_things(names):
    mdp, (poor, rich) = verify.MDP(STAY, R, horizon=3, states=names, actions=names), names
    for policy in ([poor, rich], {rich: rich, poor: poor}):
        assert both_means(mdp, policy) == {3}
    assert both_means(mdp, [[rich, poor], [rich, poor], [poor, poor]]) == {5}
    assert verify.MeanVariance.of(mdp).evaluate(lambda time, state: poor).mean == 3
    assert mdp.check(q_values=[{rich: 6, poor: 5}] * 2).verdict == "certified"
    assert verify.MDP(STAY, R, 0.5, states=names, start=rich).model.start == 1
    assert LinearTD(verify.MDP(STAY, R, 0.5, states=names), [[1], [1]], [0, 0], start=poor).weighting == [
        1,
        0,
    ]


def test_true_and_false_are_numbers_that_may_be_names():
    with pytest.raises(verify.InputError, match="positions or names"):
        verify.MDP(STAY, R, 0.5, actions=[1, 0]).evaluate([True, False])


def test_a_mapping_from_states_for_each_stage():
    mdp = verify.MDP(STAY, R, horizon=2, states=["a", "b"])
    assert both_means(mdp, [{"b": 0, "a": 1}, {"a": 0, "b": 0}]) == {3}
    assert mdp.check(values=[{"a": x, "b": x} for x in (4, 2, 0)]).verdict == "certified"
    bare = verify.MDP(STAY, R, horizon=2)
    assert both_means(bare, [{0: 1, 1: 1}] * 2) == both_means(bare, [{0: 0.0, 1: 1.0}] * 2) == {4}
    assert both_means(verify.MDP(STAY, R, horizon=3), {t: {0: t % 2, 1: 0} for t in (1, 2, 0)}) == {4}
    for policy in ([{0: 1, 1: 0}] * 2, {0: {0: 1, 1: 0}, 1: {0: 0, 1: 1}}):
        with pytest.raises(verify.InputError, match="actions by stage, or probabilities"):
            bare.check(policy=policy)
    with pytest.raises(verify.InputError, match="row for state 0"):
        bare.check(policy={0: {0: 0, 1: 0}, 1: {0: 1, 1: 1}})


def test_rules_by_time_and_state_take_names():
    model = verify.MeanVariance(STAY, R, 1, states=[1, 0], actions=["poor", "rich"])
    assert model.evaluate({(0, "1"): "rich", (0, "0"): "poor"}).mean == 2
    with pytest.raises(verify.InputError, match="positions or names"):
        model.evaluate({(0, 1): 1, (0, 0): 0})


def test_rows_as_long_as_each_states_actions():
    mdp = verify.MDP([np.eye(2)] * 3, [[1, None, 3], [2, None, None]], horizon=2)
    for q in ([[4, 6], [4]], [[4, None, 6], [4]], {1: [4], 0: np.array([4, 6])}):
        assert mdp.check(q_values=q).verdict == "certified"
    assert mdp.check(q_values=[[6, 4], [4]]).verdict == mdp.check(policy=[[1, 0], [1]]).verdict == "refuted"
    assert both_means(mdp, [[0.25, 0.75], [1]]) == {5}
    with pytest.raises(verify.InputError, match=r"state 0 has 2 action\(s\), not 1"):
        mdp.check(q_values=[[4], [4, 0]])
    with pytest.raises(verify.InputError, match="no entry for state 0, action 2"):
        mdp.check(q_values=[{0: 4}, {0: 4}])
    with pytest.raises(verify.InputError):
        mdp.check(q_values=[[4, 0, np.zeros(2)], [4, 0, 0]])


@pytest.mark.parametrize(
    "criterion, meant, literal",
    [
        ({"average": True}, [1, 1, 0], [0, 0, 0]),
        ({"until": [1]}, [10 / 3, 0, np.inf], [np.inf, 0, np.inf]),
        ({"reach": [2]}, [0, 0, 1], [1, 1, 1]),
    ],
)
@pytest.mark.parametrize("digits", [16, 10, 19, 3, None])
def test_what_floats_leave_of_a_zero_decides_nothing(criterion, meant, literal, digits):
    leak = f"{1 - 0.7 - 0.3:.{digits}g}" if digits else Fraction(1, 2**54)
    mdp = verify.MDP([[0.7, 0.3, leak], [0.7, 0.3, 0], [0, 0, 1]], [1, 1, 0], **criterion)
    results = [mdp.check(values=meant), mdp.check(values=literal), mdp.solve(), mdp.evaluate([0, 0, 0])]
    if digits in (3, None):
        assert [result.verdict for result in results] == ["refuted", *["certified"] * 3]
    else:
        assert all(result.verdict == "unknown" and "Set them to 0" in result.notes[0] for result in results)
    assert mdp.check(values=[2, 2, 2]).verdict == "refuted"


@pytest.mark.parametrize("exact", [True, False])
def test_remains_of_a_zero_that_decide_nothing_go_unmentioned(exact):
    P = [[0.7, 0.3, 1 - 0.7 - 0.3], [0, 0, 1], [0, 0, 1]]
    for criterion, value in (({"discount": 1}, 13 / 3), ({"reach": [1]}, 1), ({"until": [2]}, 13 / 3)):
        mdp = verify.MDP(P, [1, 1, 0], **criterion)
        result = mdp.solve(exact=exact, q_values=True)
        assert float(result.value) == pytest.approx(value) and "floats leave" not in repr(result)
        assert mdp.check(values=result.values).verdict == "certified"


def test_no_policy_is_optimal_by_the_remains_of_a_zero():
    waiting = [[0.7, 0.3, 1 - 0.7 - 0.3], [0.7, 0.3, 0], [0, 0, 1]]
    mdp = verify.MDP([waiting, [[0, 0, 1]] * 3], reach=[2])
    assert [mdp.check(policy=[a] * 3).verdict for a in (0, 1)] == ["unknown", "certified"]
    assert mdp.solve().policy is None or 1 in mdp.solve().policy[:2]


@pytest.mark.parametrize("criterion", [{"reach": [2]}, {"reach": [2], "horizon": 2}])
def test_remains_of_a_zero_that_stay_small(criterion):
    mdp = verify.MDP([[0, 1, 1 - 0.7 - 0.3], [0, 1, 0], [0, 0, 1]], **criterion)
    assert mdp.solve().value == pytest.approx(2**-54, abs=0)
    assert mdp.check(values=mdp.solve().values, rtol=0, atol=0).verdict == "certified"


@pytest.mark.parametrize("dtype, tosses", [(np.float64, 56), (np.float32, 24)])
def test_the_end_of_a_tail_is_meant(dtype, tosses):
    P = np.array([[math.comb(tosses, k) / 2**tosses for k in range(tosses + 1)]] * (tosses + 1), dtype)
    waited = verify.MDP(P, np.ones(tosses + 1), until=[tosses]).solve().value
    assert float(waited) == pytest.approx(2**tosses)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_what_floats_leave_of_a_zero_decides_no_weighting(dtype):
    P = np.array([[0.7, 0.3, 1 - 0.7 - 0.3], [0.7, 0.3, 0], [0, 0, 1]], dtype)
    with pytest.raises(verify.InputError, match="decide the on-policy weighting"):
        LinearTD(verify.MDP(P, [1, 1, 1], 0.9), np.eye(3))
    P[2] = P[1]
    assert float(LinearTD(verify.MDP(P, [1, 1, 1], 0.9), np.eye(3)).weighting[0]) == pytest.approx(0.7)


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize("there, verdict", [(0.1 + 0.2, "unknown"), (0.1 + 0.2 + 1e-9, "refuted")])
def test_rewards_that_cancel_but_for_rounding(sign, there, verdict):
    P = [[[0, 1, 0], [1, 0, 0], [0, 0, 1]], [[0, 0, 1]] * 3]
    mdp = verify.MDP(P, sign * np.array([[there, 1], [-0.3, 0.7], [0, 0]]), 1, minimize=sign < 0)
    assert mdp.check(values=sign * np.array([1, 0.7, 0])).verdict == verdict
    assert mdp.check(values=[5, 5, 0]).verdict == "refuted"
    endless = mdp.check(values=sign * np.array([np.inf, np.inf, 0]))
    assert mdp.solve().verdict == endless.verdict == {"refuted": "certified"}.get(verdict, verdict)


@pytest.mark.parametrize("minimize", [False, True])
@pytest.mark.parametrize("prize, verdict", [(5, "unknown"), (4, "certified"), (6, "certified")])
def test_a_fair_bet_in_floats_pays_no_infinity(minimize, prize, verdict):
    die = verify.MDP([[[1 / 6, 5 / 6]] * 2], [[[prize, -1]] * 2], 1, minimize=minimize)
    assert die.solve().verdict == verdict


def test_bounds_on_a_total_have_no_negative_zero():
    assert not np.signbit(verify.MDP([[0.5, 0.5], [0, 1]], [1, 0], 1).solve(exact=False).values).any()


MOVES, STAKES = [(0, 1), (1, 0)], [0.25, 0.75]


@pytest.mark.parametrize(
    "names, policy, as_names, as_probabilities",
    [
        (MOVES, [[0, 1], [0, 1]], 2, 4),
        (MOVES, np.array([MOVES[1]] * 2), 4, 2),
        (MOVES, {0: [0, 1], 1: [1, 0]}, 2, 4),
        ([[0, 1], [1, 0]], [[0, 1], [0, 1]], 2, 4),
        (STAKES, [[0.25, 0.75], [0.25, 0.75]], 2, 3.5),
    ],
)
def test_names_that_look_like_probabilities(names, policy, as_names, as_probabilities):
    def means(by):
        criterion = {"discount": 1, "horizon": 2} if names is STAKES else {"discount": 0.5}
        yield lambda: verify.MDP(STAY, R, actions=names, actions_by=by, **criterion).evaluate(policy).value
        model = verify.MeanVariance(STAY, R, 2, actions=names, actions_by=by)
        if names is STAKES:
            yield lambda: model.evaluate(policy).mean
        else:
            yield lambda: model.evaluate(lambda time, state: policy[state]).mean

    for mean in means(None):
        with pytest.raises(verify.InputError, match=r"names of actions.*actions_by"):
            mean()
    assert {mean() for mean in means("name")} == {as_names}
    assert {mean() for mean in means("position")} == {as_probabilities}


def test_names_that_are_no_probabilities():
    assert verify.MDP(STAY, R, 0.5, actions=[(0, -1), (1, 1)]).evaluate([[1, 1], [0, -1]]).values == [4, 2]
    assert verify.MDP(STAY, R, 0.5, actions=MOVES).evaluate([[0.5, 0.5], [0, 1]]).values == [3, 4]
    assert verify.MDP(STAY, R, horizon=2, actions=MOVES, actions_by="name").evaluate(np.eye(2)).value == 4
    staged = verify.MDP(STAY, R, horizon=2, actions=STAKES)
    assert staged.evaluate([[0.75, 0.75], [0.25, 0.75]]).values == [3, 4]
    with pytest.raises(verify.InputError, match="actions by stage, or probabilities"):
        staged.evaluate([{0: 0.25, 1: 0.75}] * 2)


def test_several_initial_states(tmp_path):
    states = (f"state {s} init\naction a [1]\n{s} : 1\naction b [{2 * s}]\n{s} : 1\n" for s in (0, 1))
    (path := tmp_path / "two.drn").write_text("@type: MDP\n@nr_states\n2\n@model\n" + "".join(states))
    both, first, second = (verify.MDP.load(path, 0.5, start=start) for start in (None, 0, "1"))
    verdicts = [mdp.check(policy=["a", "a"], from_start=True).verdict for mdp in (both, first, second)]
    assert verdicts == ["refuted", "certified", "refuted"]
    assert "2 initial states" in both.solve().notes[0] and not second.solve().notes
    assert (both.solve().value, second.solve().value) == (2, 4)
    with pytest.raises(verify.InputError, match="give start"):
        verify.MeanVariance.from_file(path, 3)
    with pytest.raises(verify.InputError, match="give start"):
        LinearTD(both, np.eye(2), policy=[0, 0], weighting="on-policy")
    assert verify.MeanVariance.from_file(path, 3, start=1).evaluate(["b", "b"]).mean == 6
