"""Models and policies as users give them, and what the policies earn."""

import pickle
import random
from collections import Counter
from fractions import Fraction as F

import numpy as np
import pytest

from tests.variance.helpers import (
    HALF,
    build,
    coin,
    mean_and_variance,
    paths,
    random_model,
    round_trip,
    sure,
    view,
)
from verify import InputError, LimitError, MeanVariance
from verify.kernel.variance import policy as kernel
from verify.variance import Episodic, Policy

P = [[[0, 1, 0], [0, 1, 0], [0, 0, 1]], [[0, 0.5, 0.5], [0, 1, 0], [0, 0, 1]]]
R = [np.zeros((3, 3)), [[0, 0, 2], [0, 0, 0], [0, 0, 0]]]


def random_law(model, sees):
    def law(time, state, total, history):
        rng = random.Random(repr(view(sees, time, state, total, history)))
        weights = [1 + rng.randrange(3), *(rng.randrange(3) for _ in model.actions[state][1:])]
        rng.shuffle(weights)
        return [F(weight, sum(weights)) for weight in weights]

    adapters = {
        "markov": lambda time, state: law(time, state, None, None),
        "reward-aware": lambda time, state, total: law(time, state, total, None),
        "history": lambda history: law(None, history[-1], None, history),
    }
    return law, adapters[sees]


@pytest.mark.parametrize("sees", ["markov", "reward-aware", "history"])
def test_the_distribution_is_that_of_the_paths(sees):
    for seed in range(25):
        model = random_model(seed)
        law, function = random_law(model.model, sees)
        expected = Counter()
        for total, p in paths(model.model, law):
            expected[total] += p
        result = round_trip(model.evaluate(function, sees))
        assert result.distribution == sorted(expected.items())
        assert (result.mean, result.variance) == mean_and_variance(expected.items())
        first, second = kernel.moments(model.model, result.certificate.problem["given"][0])
        assert (F(str(first)), F(str(second - first**2))) == (result.mean, result.variance)
        assert round_trip(model.reward_aware(function, sees)).distribution == result.distribution


@pytest.mark.parametrize(
    "policy",
    [
        [[0.75, 0.25], [1, 0], [1, 0]],
        np.array([[[0.75, 0.25], [1, 0], [1, 0]]], dtype=np.float32),
        {(0, 0): ["3/4", "1/4"]},
        {"sees": "markov", "rules": [[0, 0, ["3/4", "1/4"]]]},
        lambda time, state: np.array([0.75, 0.25]),
    ],
)
def test_each_form_of_a_randomized_policy(policy):
    result = MeanVariance(P, R, 1).evaluate(policy)
    assert (result.mean, result.variance) == (F(1, 4), F(7, 16))


@pytest.mark.parametrize(
    "policy", [[1, 0, 0], np.array([[1, 0, 0]]), [[1], [0], [0]], ["Risk", "safe", "safe"]]
)
def test_each_form_of_a_deterministic_policy(policy):
    model = MeanVariance(P, R, 1, actions=["safe", "risk"])
    assert model.evaluate(policy).distribution == [(0, HALF), (2, HALF)]


def test_a_square_table_is_read_by_its_entries_or_refused():
    model = build([[sure(1), sure(1, 1)], [sure(1), sure(1, 10)]], 2)
    assert model.evaluate([[1, 1], [0, 0]]).mean == 1
    assert model.evaluate([[0.5, 0.5], [0, 1]]).mean == F(21, 2)
    with pytest.raises(InputError, match="could be"):
        model.evaluate([[1, 0], [0, 1]])


@pytest.mark.parametrize(
    "policy, message",
    [
        ([2, 0, 0], "time 0 in state 0"),
        ([-1, 0, 0], "time 0 in state 0"),
        ([0, 0], "each of the 3 states"),
        (7, "each of the 3 states"),
        (None, "each of the 3 states"),
        ([[0.5, 0.6], [1, 0], [1, 0]], "sum to 11/10"),
        ([[1.5, -0.5], [1, 0], [1, 0]], "nonnegative"),
        ({}, "no rule"),
        ({(0, 0): 2}, "does not fit"),
        ({(0, 0): [1]}, "does not fit"),
        ({(0, 0): [2, -1]}, "nonnegative"),
        ({"sees": "markov", "rules": [[0, 0, 0], [0, 0, 1]]}, "two rows"),
        ({"sees": "markov", "rules": [[0, 0, 0]], "updates": [[0, 0, 0, [1]]]}, "no memory"),
        ({"sees": "history", "rules": [[0, 0, 0, 1]], "updates": [[0, 0, 0, 1, [1]]]}, "each outcome"),
        (lambda time, state: None, "must be a number"),
    ],
)
def test_a_faulty_policy_is_refused(policy, message):
    with pytest.raises(InputError, match=message):
        MeanVariance(P, R, 1).evaluate(policy)


@pytest.mark.parametrize(
    "arguments, message",
    [
        (([[[(HALF, 0, 0)]]], 1), "state 0, action 0: the probabilities sum to 1/2"),
        (([[[(2, 0, 0), (-1, 0, 1)]]], 1), "negative"),
        (([[sure(-1)]], 1), "successor"),
        (([[sure(1)]], 1), "successor"),
        (([[]], 1), "actions of state 0"),
        (([[sure(0)]], -1), "horizon"),
        (([[sure(0)]], 10**9), "limit"),
        (([[sure(0)]], 1, 1), "start"),
        (([[sure(0)]], 1, 0, 2), "discount"),
        (([[sure(0)]], 1000, 0, "1e-4000"), "limit"),
    ],
)
def test_a_faulty_model_is_refused(arguments, message):
    with pytest.raises(InputError, match=message):
        Episodic(*arguments)


def test_repeated_outcomes_are_one_outcome_so_no_policy_can_tell_them_apart():
    model = build(
        [[[(HALF, 1, 0), (HALF, 1, 0), (0, 2, 9)]], [sure(2), [(HALF, 2, 0), (HALF, 2, 2)]], [sure(2)]], 2
    )
    assert model.frontier("history").points == [(0, 0), (1, 1)]


def test_models_and_policies_survive_pickling():
    pair = coin().model, Policy("history", {(0, 0, 0): 1}, {(0, 0, 0, 1): [1, 2]})
    assert pickle.loads(pickle.dumps(pair)) == pair


def test_the_model_is_a_copy():
    rewards = np.array(R, dtype=float)
    model = MeanVariance(P, rewards, 1)
    rewards[:] = 0
    assert model.evaluate([1, 0, 0]).mean == 1


def test_rows_that_miss_by_rounding_are_rescaled_and_say_so():
    model = MeanVariance(np.full((2, 3, 3), 1 / 3), [[0, 0], [3, 3], [0, 0]], 2)
    result = model.evaluate([[1 / 3, 2 / 3]] * 3)
    assert (result.mean, result.variance) == (1, 2)
    assert [note.split()[1] for note in result.notes] == ["row(s)", "rule(s)"]


@pytest.mark.parametrize("sees", ["markov", "reward-aware", "history"])
def test_an_action_that_is_not_available_is_never_played(sees):
    model = MeanVariance(P, R, 2, available=[[False, True], [True, False], [False, True]])
    policy = model.least_variance(policies=sees).policy
    assert {key[1]: action for key, action in policy.rules.items()} == {0: 1, 1: 0, 2: 1}
    assert model.evaluate(policy).variance == 1
    with pytest.raises(InputError, match="not available"):
        model.evaluate([0, 0, 1])


def test_too_many_returns_still_give_the_moments(monkeypatch):
    monkeypatch.setattr(kernel, "MAX_STEPS", 2000)
    model = build([[[(HALF, 0, 0), (HALF, 0, 1)]]], 40, discount=HALF)
    result = round_trip(model.evaluate([0]))
    assert (result.mean, result.variance, result.distribution) == (1 - HALF**40, (1 - HALF**80) / 3, None)
    assert "limit" in result.notes[0]
    with pytest.raises(LimitError):
        model.evaluate(Policy("reward-aware", {}))


@pytest.mark.parametrize("options", [{"minimize": True}, {"terminal": [0, 0, 5]}, {"reach": [1]}])
def test_an_option_of_another_criterion_is_not_ignored(options):
    with pytest.raises(InputError, match="not an option"):
        MeanVariance(P, R, 1, **options)


def test_missing_rewards_are_not_zero():
    with pytest.raises(InputError, match="R is needed"):
        MeanVariance(P, None, 1)


@pytest.mark.parametrize("sees", ["markov", "reward-aware", "history"])
@pytest.mark.parametrize("chance", [0.5, 0.01])
def test_a_function_that_draws_its_action_is_refused(sees, chance):
    rng = random.Random(0)
    with pytest.raises(InputError, match="different answers at time 0 in state 0"):
        MeanVariance(P, R, 1).evaluate(lambda *seen: int(rng.random() < chance), sees)


def test_a_function_that_remembers_is_refused_and_one_that_reuses_an_array_is_not():
    visited, law = set(), np.zeros(2)

    def remembering(time, state):
        visited.add(state)
        return int(2 in visited)

    def reusing(time, state):
        law[:] = (0, 1) if state == 0 else (1, 0)
        return law

    model = MeanVariance([P[1], P[1]], [R[1], R[1]], 2)
    with pytest.raises(InputError, match="different answers"):
        model.evaluate(remembering)
    assert MeanVariance(P, R, 2).evaluate(reusing).mean == 1


@pytest.mark.parametrize("policy", [[1, 1, 1], np.ones(3), lambda time, state: 1, {(0, 0): 1}])
def test_a_number_that_may_be_a_name_or_a_position_is_refused(policy):
    with pytest.raises(InputError, match="actions_by"):
        MeanVariance(P, R, 1, actions=[1, 2]).evaluate(policy)
    means = [
        MeanVariance(P, R, 1, actions=[1, 2], actions_by=by).evaluate(policy).mean
        for by in ("name", "position")
    ]
    assert means == [0, 1]


def test_text_is_a_name():
    model = MeanVariance(P, R, 1, actions=[1, 2])
    assert (model.evaluate(["2"] * 3).mean, model.evaluate([0] * 3).mean) == (1, 0)
    with pytest.raises(InputError, match="not a known name"):
        model.evaluate(["0"] * 3)


def test_a_note_says_that_a_function_is_handed_positions():
    model = MeanVariance(P, R, 1, states=["a", "b", "c"], actions=[1, 2])
    assert "positions" in model.evaluate(lambda time, state: "2" if state == "a" else "1").notes[0]
    assert not model.evaluate(["2"] * 3).notes


def test_rules_by_total_are_not_read_as_rules_by_memory():
    model, rules = MeanVariance(P, R, 1), {(0, 0, 0): 1}
    assert model.reward_aware(rules, "reward-aware").distribution == [(0, HALF), (2, HALF)]
    with pytest.raises(InputError, match="reward-aware"):
        model.reward_aware(rules)


TOSS = [[[(HALF, 0, 0), (HALF, 0, 1)]]]


@pytest.mark.parametrize(
    "read, data, reason",
    [
        (Episodic.read, {"actions": TOSS, "horizon": 1, "state_names": "a"}, "must be a list"),
        (Episodic.read, {"actions": np.array(1), "horizon": 1}, "must be a list"),
        (Episodic.read, {"actions": TOSS, "horizon": 1, "state_names": ["a", "b"]}, "list of 1 entries"),
        (Episodic.read, {"actions": [[sure(1)]], "horizon": 1}, "a successor must be"),
        (Policy.read, ["sees", "rules"], "has the fields"),
        (Policy.read, {"sees": "all", "rules": []}, "policies must be"),
        (Policy.read, {"sees": "markov", "rules": ""}, "mapping or a list"),
        (Policy.read, {"sees": "markov", "rules": [[0, 0, ["1/2", "1/3"]]]}, "sum to 1"),
        (Policy.read, {"sees": "markov", "rules": [[0, 0, [1, 1]]]}, "sum to 1"),
    ],
)
def test_malformed_input_is_refused(read, data, reason):
    with pytest.raises(InputError, match=reason):
        read(data)


def test_a_model_may_have_none_or_all_of_the_optional_fields():
    least = {"actions": TOSS, "horizon": 1}
    most = least | {"start": 0, "discount": 1, "state_names": ["s"], "action_names": [["a"]]}
    assert Episodic.read(least).actions == Episodic.read(most).actions


@pytest.mark.parametrize(
    "choice, randomized", [((0, 1), False), ((0, HALF, HALF), True), (np.array([0.5, 0.5]), True)]
)
def test_a_policy_is_randomized_only_if_no_action_is_certain(choice, randomized):
    assert Policy("markov", {(0, 0): choice}).randomized is randomized


@pytest.mark.parametrize("outcomes", [[(1, 0, 0), ("1/2", 0, 1)], [(0, 0, 0)]])
def test_only_a_lone_outcome_with_probability_one_is_sure(outcomes):
    with pytest.raises(InputError, match="the probabilities sum to"):
        Episodic([[outcomes]], horizon=1)
