"""A model goes to every kind of question, however it was written."""

import json
import pickle
import random
from fractions import Fraction as F
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

import verify
from tests.campaign.samples import DRN
from tests.variance.helpers import (
    HALF,
    deterministic_points,
    document,
    efficient,
    gadget,
    random_model,
    round_trip,
    sure,
    with_gaps,
)
from tests.variance.test_checkers import refuse
from verify import MDP, InputError, LimitError, MeanVariance
from verify.features import LinearTD, OneHot, StateValue, check_binning, learn
from verify.kernel.mdp.model import Model
from verify.mdp.transposed import CHECK_AXES
from verify.reductions import PARTITION, Reduction, ZeroVariancePolicy, decide_zero_variance
from verify.testing import assert_optimal_values, assert_policy_values
from verify.variance import Episodic, search

# `bet` pays 0 or 4 on its way to one and the same state.
BET = [[sure(1, 1), [(HALF, 1, 0), (HALF, 1, 4)]], [sure(1)]]
# Action 1 ends the episode, and lists the same loss twice.
TABLE = {
    0: {0: [(1, 1, 0, False)], 1: [(0.25, 0, -1, True), (0.25, 1, -1, True), (0.5, 0, 3, True)]},
    1: {0: [(1, 1, 0, False)], 1: [(1, 1, 5, True)]},
}


@pytest.mark.parametrize("names", [[["keep", "bet"], ["keep"]], [["keep", "bet"], ["rest"]]])
def test_outcomes_go_to_the_mdp_questions_with_their_names(names):
    mdp = MDP(Episodic(BET, 1, state_names=["rich", "done"], action_names=names))
    assert mdp.solve().value == 2
    assert mdp.check(policy={"rich": "bet", "done": names[1][0]}).verdict == "certified"
    assert mdp.check(policy={"rich": "keep", "done": names[1][0]}).verdict == "refuted"
    back = MeanVariance.of(mdp).evaluate(["bet", names[1][0]])
    assert back.distribution == [(0, HALF), (4, HALF)]


def own_names(*names):
    """State 0 pays 1 or 2, and then state 1 pays 10 or 20."""
    return Episodic([[sure(1, 1), sure(1, 2)], [sure(1, 10), sure(1, 20)]], 2, action_names=names)


def test_a_name_finds_its_action_past_one_that_is_missing():
    actions = [[None, sure(1, 1), sure(1, 2)], [sure(1)]]
    mdp = MDP(Episodic(actions, 1, state_names=["a", "b"], action_names=[["x", "y", "z"], ["rest"]]))
    assert [mdp.evaluate([name, "rest"]).value for name in "yz"] == [1, 2]
    assert (
        "policy by name: 'a': 2 ('z'), 'b': 0 ('rest')" in MDP(mdp.model, discount=HALF).solve().explanation
    )


def test_each_states_own_names_may_be_numbers():
    model = own_names(["1", "0"], ["0", "1"])
    assert MDP(model).evaluate(["0", "1"]).value == MeanVariance.of(model).evaluate(["0", "1"]).mean == 22
    assert [MDP(model, actions_by=by).evaluate([0, 1]).value for by in ("name", "position")] == [22, 21]
    with pytest.raises(InputError, match="may hold positions or names"):
        MDP(model).evaluate([0, 1])
    running = MDP(own_names(["0", "1"], ["2", "3"]))
    assert [running.evaluate(policy).value for policy in ([1, 3], [1, 1], ["1", "1"])] == [22, 22, 22]


@pytest.mark.parametrize("form", [lambda x: x, lambda x: x.T, lambda x: [x.loc[0], x.loc[1]]])
def test_headings_are_matched_with_each_states_own_names(form):
    model = own_names(["left", "right"], ["right", "left"])
    policy = form(pd.DataFrame({"right": [0.75, 0.75], "left": [0.25, 0.25]}))
    assert MDP(model).evaluate(policy).value == MeanVariance.of(model).evaluate(policy).mean == F(57, 4)
    q = form(pd.DataFrame({"right": [22, 30], "left": [21, 40]}))
    assert MDP(model).check(q_values=q).verdict == "certified"


def test_answers_keep_a_column_for_an_action_that_no_state_has():
    mdp = MDP(Episodic([[sure(0, 1), sure(0, 2), None]], 1))
    assert mdp.check(q_values=[[1, 2, None]], policy=[[0, 1, 0]]).verdict == "certified"


def test_an_argument_takes_the_place_of_the_horizon_or_the_discount():
    model = Episodic([[sure(0, 1)]], 2, discount=HALF)
    values = [MDP(model, **options).solve().value for options in ({}, {"horizon": 3}, {"discount": 1})]
    assert values == [F(3, 2), F(7, 4), 2]


def test_each_certificate_spells_the_model_alike():
    model = Episodic(BET, 1)
    total = document(MDP(model.model, discount=1).solve())["problem"]
    spread = document(MeanVariance.of(model).least_variance())["problem"]
    question = document(decide_zero_variance(model))["problem"]["question"]
    assert total["model"] == spread["model"] == question["model"]
    assert [(x["horizon"], x["discount"]) for x in (spread, question)] == [(1, "1")] * 2


def test_an_environment_goes_to_the_variance_questions_without_its_sink():
    mdp = MDP.from_gymnasium(TABLE, horizon=2)
    result = round_trip(MeanVariance.of(mdp).evaluate([1, 1]))
    assert result.distribution == [(-1, HALF), (3, HALF)] and "2-state" in result.statement
    assert MeanVariance.of(mdp).frontier("history").points == [(5, 0)]
    assert decide_zero_variance(mdp, mean=5).policy.rules == {(0, 0): 0, (1, 1): 1}


@pytest.mark.parametrize("name", ["reach", "until"])
def test_a_goal_that_the_sink_would_hide_is_refused(name):
    table = {0: {0: [(1, 1, 3, True)]}, 1: {0: [(1, 1, 0, True)]}}
    assert MDP.from_gymnasium(table, **{name: [1]}).solve().value == {"reach": 1, "until": 3}[name]
    episodic = MeanVariance.of(MDP.from_gymnasium(table, horizon=2)).model
    for model in (episodic.model, episodic)[: 1 + (name == "reach")]:  # until takes no horizon
        with pytest.raises(InputError, match=f"give {name} to MDP.from_gymnasium"):
            MDP(model, **{name: [1]})


def test_outcomes_in_rounded_floats_leave_a_near_miss_open():
    for reward, verdict in ((0.1 + 0.2, "unknown"), (0.31, "certified")):
        model = Episodic([[[(HALF, 0, reward), (HALF, 0, 0.3)]]], 1)
        assert MeanVariance.of(model).exists(variance=0).verdict == verdict


def test_outcomes_have_no_axes_to_doubt():
    model = Episodic([[sure(0), sure(1)], [sure(0), sure(1)]], 1)
    result = MeanVariance.of(MDP(model)).least_variance(expect=1)
    assert (result.verdict, [note for note in result.notes if CHECK_AXES in note]) == ("refuted", [])


def test_a_drn_file_goes_to_the_command(cli, tmp_path):
    (path := tmp_path / "coins.drn").write_text(DRN)
    found = cli("variance", path, "--horizon", 2, "--reward", "steps", "--frontier", "--json").json
    assert found["points"] == [["7/2", "0"]]  # A skip pays 7/2, and a flip and then a skip 13/4 on average.


@pytest.mark.parametrize(
    "options, need",
    [
        ({"discount": 0.5}, "a horizon"),
        ({"horizon": 1, "minimize": True}, "negate the costs"),
        ({"horizon": 1, "terminal": [1]}, "no terminal"),
        ({"horizon": 1, "reach": [0]}, "no reach"),
        ({"average": True}, "average"),
    ],
)
def test_a_criterion_that_the_return_would_lose_is_refused(options, need):
    with pytest.raises(InputError, match=need):
        MeanVariance.of(MDP([[[1]]], [[1]], **options))


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("sees", ["markov", "history"])
def test_gaps_among_the_actions_change_no_answer(seed, sees):
    model = random_model(seed, horizon=2).model
    gapped = MeanVariance.of(with_gaps(model, random.Random(seed)))
    assert round_trip(gapped.frontier(sees)).points == efficient(deterministic_points(model, sees))


def test_rounded_rows_are_no_fault_of_a_reduction():
    def thirds(numbers):
        return MDP(np.full((1, 3, 3), 1 / 3), np.zeros((3, 1)), horizon=1)

    result = Reduction(PARTITION, ZeroVariancePolicy(), thirds).check_one([1, 1])
    assert (result.verdict, result.zero_variance) == ("certified", True)


def test_a_model_that_was_pickled_cannot_be_changed():
    model = pickle.loads(pickle.dumps(Episodic(BET, 1).model))
    assert model.table == Episodic(BET, 1).actions and not model.transitions.columns.flags.writeable


@pytest.mark.parametrize("actions", [[9_000_000, 9_000_000], [0, 6_000_000]])
def test_wide_gaps_are_past_the_limit(actions):
    rows = {"offsets": [0, 1, 2], "columns": [0, 0], "weights": [1, 1]}
    model = Model({"offsets": [0, 1, 2], "actions": actions, "transitions": rows, "rewards": [0, 0]})
    with pytest.raises(LimitError):
        MeanVariance.of(MDP(model, horizon=1))


@pytest.mark.parametrize("change", [{"horizon": -1}, {"actions": [[[["1/2", 0, 0]]]]}])
def test_a_malformed_target_of_format_1_is_still_refuted(tmp_path, change):
    model = {"actions": [[[["1", 0, "0"]]]], "horizon": 1} | change
    target = {
        "kind": "zero-variance",
        "model": model,
        "policies": "markov",
        "randomized": False,
        "mean": None,
    }
    source = {"kind": "cnf", "variables": 0, "formula": [], "width": None}
    facts = {"broken_duty": "valid_target"}
    saved = {"format": 1, "kind": "reduction.instance", "evidence": {}}
    saved["problem"] = {"size_bound": [1, 1], "case": {"source": source, "target": target}}
    saved["conclusion"] = {"verdict": "refuted", "scope": "instance", "facts": facts, "rests_on": []}
    (path := tmp_path / "old.json").write_text(json.dumps(saved))
    assert verify.replay(path).verdict == "refuted"


@pytest.mark.parametrize("clauses, exists", [([[1, 2], [-1]], True), ([[1], [-1]], False)])
@pytest.mark.parametrize("randomized", [False, True])
def test_the_sat_solver_plays_only_actions_that_are_available(clauses, exists, randomized, monkeypatch):
    monkeypatch.setattr(search, "markov_box", refuse)
    gapped = MeanVariance.of(with_gaps(gadget(clauses, 2).model, random.Random(0)))
    result = round_trip(gapped.exists(0, 0, randomized=randomized))
    assert result.exists is exists
    if exists:
        assert gapped.reward_aware(result.policy).distribution == [(0, 1)]
    else:
        assert "refutation" in result.certificate.evidence


def test_an_environment_with_several_starts_needs_one_chosen():
    env = SimpleNamespace(P=TABLE, initial_state_distrib=[0.5, 0.5])
    with pytest.raises(InputError, match="give start"):
        MeanVariance.of(MDP.from_gymnasium(env, horizon=1))
    assert MeanVariance.of(MDP.from_gymnasium(env, horizon=1, start=1)).evaluate([1, 1]).mean == 5


@pytest.mark.parametrize(
    "paid, mean, verdict",
    [
        ((0.1 + 0.2, 0.3), None, "unknown"),
        ((1e-9 * 3, 3e-9), None, "unknown"),
        ((1 / 3, "1/3"), None, "unknown"),
        ((0.3, 0.3), 0.1 + 0.2, "unknown"),
        ((0.1 + 0.2, 0.4), None, "certified"),
        ((2**0.5, 3**0.5), None, "certified"),
        (("0.3", "0.3000000000001"), None, "certified"),
    ],
)
def test_no_certain_total_is_denied_for_rounding_alone(paid, mean, verdict):
    model = Episodic([[[(HALF, 0, reward) for reward in paid]]], horizon=1)
    result = decide_zero_variance(model, mean=mean)
    assert result.verdict == verdict
    assert result.zero_variance is (False if verdict == "certified" else None)


@pytest.mark.parametrize("start", [None, 0])
@pytest.mark.parametrize("paid", [(0, 1), (1, 0)])
def test_a_binning_pairs_actions_by_name(paid, start):
    def binned(names, **options):
        actions = [[sure(1, 0), sure(1, 1)], [sure(0, reward) for reward in paid]]
        model = Episodic(actions, 1, action_names=[["a", "b"], names])
        return round_trip(check_binning(MDP(model, **options), [0, 0], start=start))

    by_position, swapped = ("certified", "refuted")[:: 1 if paid == (0, 1) else -1]
    assert binned(["a", "b"]).verdict == binned(["b", "a"], actions_by="position").verdict == by_position
    assert (result := binned(["b", "a"])).verdict == swapped
    assert swapped == "certified" or "under action 'a'" in result.explanation[0]


def test_actions_of_other_names_are_not_paired_on_a_guess():
    model = Episodic([[sure(1, 0), sure(1, 1)]] * 2, 1, action_names=[["left", "right"], ["up", "down"]])
    verdicts = [check_binning(MDP(model, actions_by=by), [0, 0]).verdict for by in (None, "name", "position")]
    assert verdicts == ["unknown", "refuted", "certified"]
    with pytest.raises(InputError, match="actions_by"):
        check_binning(model, [0, 0], start="uniform")


@pytest.mark.parametrize("name", ["reach", "until"])
@pytest.mark.parametrize("R", [[1, 1, 1], np.ones((3, 3))])
def test_a_binning_ends_at_the_goal(name, R):
    cycle = np.roll(np.eye(3), 1, axis=1)
    assert check_binning(MDP(cycle, R, **{name: [2]}), [0, 0, 0]).verdict == "refuted"
    assert round_trip(check_binning(MDP(cycle, R, **{name: [1, 2]}), [0, 1, 1])).verdict == "certified"
    assert check_binning(MDP.from_gymnasium(TABLE, **{name: [0, 1]}), [0, 0]).verdict == "certified"


def test_on_policy_visits_begin_where_the_environment_does():
    table = {state: {0: [(1, state, reward, True)]} for state, reward in enumerate((1, 5))}
    mdp = MDP.from_gymnasium(SimpleNamespace(P=table, initial_state_distrib=[0.25, 0.75]), 0.9)
    assert [LinearTD(mdp, [[1], [1]], start=x).projection().weights for x in (None, 0)] == [[4], [1]]
    assert set(learn(StateValue(OneHot(2)), mdp, "td", episodes=20, step=0.1)) == {1, 5}


def test_assertions_take_outcomes():
    model = Episodic([[sure(0, 1), sure(0, 2)]], 2)
    assert_optimal_values(model, [4])
    assert_optimal_values(model, [F(3, 2)], discount=HALF, minimize=True)
    assert_optimal_values(model.model, discount=HALF, values=[4])
    assert_policy_values(model, [0], [3], horizon=3)
    with pytest.raises(AssertionError, match="2 against the true 4"):
        assert_optimal_values(model, [2])
    with pytest.raises(InputError, match=r"give episodic\.model"):
        assert_optimal_values(model, [2], average=True)


@pytest.mark.parametrize("start, state", [("1", 0), ("end", 1), (1, 1)])
def test_outcomes_start_at_a_name_or_a_position(start, state):
    assert Episodic([[sure(0)], [sure(1)]], 1, start, state_names=["1", "end"]).start == state
