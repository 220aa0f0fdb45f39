"""Models and answers in the forms that users have, and the messages for bad ones."""

import math
from fractions import Fraction

import numpy as np
import pytest
from scipy import sparse

import verify
from verify.testing import assert_policy_values

P = [[[0.5, 0.5], [0.1, 0.9]], [[1, 0], [0.3, 0.7]]]
R = [[1, 0], [2, 3]]
VALUES = [Fraction(28, 9), Fraction(16, 3)]  # of actions 0 and 1, at discount 1/2
NAMES = {"states": ["low", "high"], "actions": ["wait", "work"]}


@pytest.mark.parametrize(
    "form",
    [
        np.array,
        lambda P: np.array(P, dtype=np.float32),
        lambda P: [sparse.csr_matrix(M) for M in P],
        lambda P: tuple(sparse.coo_array(np.array(M, dtype=np.float32)) for M in P),
        lambda P: np.array([sparse.csc_matrix(M) for M in P], dtype=object),
        lambda P: [np.array(P[0]), sparse.lil_array(P[1])],
        lambda P: [[[str(Fraction(str(p))) for p in row] for row in M] for M in P],
    ],
)
def test_forms_of_p(form):
    assert verify.MDP(form(P), R, 0.5).solve().values == VALUES


@pytest.mark.parametrize("form", [list, np.array, lambda R: [sparse.csr_array(M) for M in R]])
def test_rewards_by_transition(form):
    by_transition = [[[0, 2], [11, 1]], [[0, 99], [10, 0]]]
    assert verify.MDP(P, form(by_transition), 0.5).solve().values == VALUES


@pytest.mark.parametrize(
    ("model", "options"),
    [
        ((P, R), {"available": [[True, True], [True, False]]}),
        ((P, [[1, 0], [2, None]]), {}),
        ((P, np.array([[1, 0], [2, -np.inf]])), {}),
        (([P[0], [[1, 0], None]], R), {}),
        (
            (np.array([P[0], [[1, 0], [np.nan, 0]]]), np.array([[1, 0], [2, np.nan]])),
            {"available": np.array([[1, 1], [1, 0]])},
        ),
    ],
)
def test_unavailable_actions(model, options):
    mdp = verify.MDP(*model, 0.5, **options)
    result = mdp.solve(q_values=True)
    assert (result.values, result.q_values[1][1]) == ([Fraction(21, 8), Fraction(31, 8)], None)
    assert mdp.check(q_values=np.array(result.q_values, dtype=float)).verdict == "certified"


def test_rows_that_miss_by_rounding_are_rescaled_and_others_only_on_request():
    thirds = verify.MDP(np.full((3, 3), 1 / 3, dtype=np.float32), [1, 2, 3], 0.9).solve()
    assert thirds.values == [19, 20, 21] and "3 row(s) of P were rescaled" in thirds.notes[0]
    assert verify.MDP(P, R, 0.5).solve().notes == ()
    with pytest.raises(verify.InputError, match="state 0, action 0 sums to 999999/1000000"):
        verify.MDP(np.full((3, 3), 0.333333), [1, 2, 3], 0.9)
    assert verify.MDP(np.ones((3, 3)), [1, 2, 3], 0.9, normalize=True).solve().values == [19, 20, 21]


@pytest.mark.parametrize(
    "policy",
    [
        [0, 1],
        np.array([0.0, 1.0]),
        np.array([False, True]),
        [[0], [1]],
        ["wait", "WORK"],
        np.array(["wait", "work"]),
        {"high": "work", "low": 0},
        {"low": {"wait": 1}, "high": "work"},
        np.eye(2),
    ],
)
def test_forms_of_a_policy(policy):
    assert verify.MDP(P, R, 0.5, **NAMES).evaluate(policy).values == VALUES


def test_several_answers_are_judged_separately():
    result = verify.MDP(P, R, 0.5).check(values=[0, 0], policy=[0, 1])
    assert result.verdict == "refuted"
    assert result.explanation == ("values: refuted, error 16/3", "policy: certified, error 0")


def test_a_failure_speaks_in_names():
    result = verify.MDP(P, R, 0.5, **NAMES).check(policy=["work", "work"])
    assert (result.state, result.action, result.best_action, result.claimed, result.true) == (
        0,
        1,
        0,
        0,
        VALUES[0],
    )
    assert result.notes[0] == (
        "Worst is state 'low', action 'work': 0 against the true 28/9. An optimal action there is 'wait'."
    )


def test_at_discount_one_the_state_that_strays_is_blamed():
    """State 0 loses as much as state 1, but only state 1 takes a wrong action."""
    onward = [[0, 1, 0], [0, 0, 1], [0, 0, 1]]
    result = verify.MDP([onward, onward], [[0, 0], [0, 1], [0, 0]], 1).check(policy=[0, 0, 0])
    assert (result.state, result.best_action) == (1, 1)


@pytest.mark.parametrize(
    ("criterion", "words"),
    [
        ({"discount": 0.5, "minimize": True}, "the minimal expected reward at discount 1/2"),
        ({"discount": 1}, "the maximal expected total reward"),
        ({"until": "high"}, "the maximal expected reward until {'high'}"),
        ({"reach": "high", "horizon": 3}, "the maximal probability of reaching {'high'} within 3 step(s)"),
        (
            {"horizon": 3, "terminal": [0, "1e-400"]},
            "the maximal expected total reward within 3 step(s) plus the terminal value",
        ),
    ],
)
def test_the_statement_names_the_criterion(criterion, words):
    assert (
        f"exactly {words} in this 2-state model" in verify.MDP(P, R, **criterion, **NAMES).solve().statement
    )


def test_infinite_answers():
    mdp = verify.MDP(np.eye(3), [1, -1, 0], 1)
    assert mdp.check(values=[math.inf, "-inf", 0]).verdict == "certified"
    assert mdp.check(values=[1e300, -math.inf, 0]).error == math.inf
    assert mdp.check(values=[math.inf, math.inf, 0]).state == 1


@pytest.mark.parametrize(
    ("goal", "values"),
    [
        ("a", [1, 1, 0]),
        ("a & b", [0, 1, 0]),
        ("!a | b & a", [0, 1, 1]),
        ('!("a" | b)', [0, 0, 0]),
        ("2", [0, 0, 1]),
        ([True, False, False], [1, 0, 0]),
    ],
)
def test_goals(goal, values):
    assert verify.MDP(np.eye(3), reach=goal, labels={"a": [0, 1], "b": {1, 2}}).solve().values == values


@pytest.mark.parametrize(
    ("arguments", "options", "message"),
    [
        ((P, R, 1.5), {}, "discount must be from 0 to 1"),
        ((P, R), {}, "discount is missing"),
        ((P, R), {"temperature": 1}, "soft values need one below 1"),
        ((P, None, 0.5), {}, "R is missing"),
        (([], [], 0.5), {}, "P must be indexed"),
        (([[]], [], 0.5), {}, r"P\[0\] must be square"),
        ((7, R, 0.5), {}, "P must be indexed"),
        (([P[0], 3], R, 0.5), {}, "a matrix for each action"),
        (([[[1, 0], [1]]], [0, 0], 0.5), {}, "differ in length"),
        ((np.full((2, 3, 2), 0.5), R, 0.5), {}, r"indexed \[action\]\[state\]\[next state\]"),
        (([[1.5, -0.5], [0, 1]], [0, 0], 0.5), {}, "state 0, action 0 has the negative probability -1/2"),
        (([[0, 1], [0, 0]], [0, 0], 0.5), {}, "state 1, action 0 sums to 0"),
        (([[0, 1], [0, math.nan]], [0, 0], 0.5), {}, r"P\[0\]\[1\]\[1\] must be finite"),
        ((sparse.csr_array([[0, 1], [0, math.nan]]), [0, 0], 0.5), {}, r"P\[0\]\[1\]\[1\] must be finite"),
        ((P, [1, 2, 3], 0.5), {}, r"R has the shape \(3,\)"),
        ((P, [[1, math.inf], [0, 0]], 0.5), {}, r"R\[0\]\[1\] must be finite"),
        ((P, [[None, None], [0, 0]], 0.5), NAMES, "state 'low' has no available action"),
        ((P, R, 0.5), {"states": ["a", "a"]}, "the name 'a' twice"),
        ((P, R, 0.5), {"start": 2}, "start must be a whole number from 0 to 1"),
        ((P, R, 0.5), {"available": [1, 1]}, "available must be"),
        ((P, R, 0.5), {"minimize": "no"}, "minimize must be true or false"),
        ((P, R, 0.5), {"reach": [1]}, "need discount 1"),
        ((P, R, 0.5), {"terminal": [0, 0]}, "need a horizon"),
        ((P, R), {"horizon": 10**9}, "limit"),
        ((P, R), {"reach": "goal"}, "no label or state 'goal'"),
        ((P, R), {"reach": "0 &"}, "expected a label, not the end"),
        ((P, R), {"reach": "(0"}, "not closed"),
        ((P, R), {"reach": "!" * 5000 + "0"}, "limit"),
    ],
)
def test_bad_models(arguments, options, message):
    with pytest.raises(verify.InputError, match=message):
        verify.MDP(*arguments, **options)


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        ({}, "give values"),
        ({"values": [1]}, "must hold 2 numbers"),
        ({"values": [1, math.nan]}, r"values\[1\] must be finite"),
        ({"values": {"low": 1}}, "no entry for state 'high'"),
        ({"values": [1, 2], "rtol": -1}, "must not be negative"),
        ({"q_values": [[1, 2, 3], [1, 2, 3]]}, "must have the shape"),
        ({"q_values": [[1, 2], [1]]}, "differ in length"),
        ({"policy": [0, 2]}, "state 'high' must be a whole number from 0 to 1"),
        ({"policy": np.array([0, -1])}, "outside 0 to 1"),
        ({"policy": [0, "rest"]}, "not a known name"),
        ({"policy": [0]}, "an action for each of the 2 states"),
        ({"policy": 0}, "policy must hold"),
        ({"policy": [[0.5, 0.4], [1, 0]]}, "state 'low' sums to 9/10"),
    ],
)
def test_bad_answers(answer, message):
    with pytest.raises(verify.InputError, match=message):
        verify.MDP(P, R, 0.5, **NAMES).check(**answer)


def test_a_policy_with_two_readings_is_refused():
    with pytest.raises(verify.InputError, match="could hold actions by stage"):
        verify.MDP(P, R, horizon=2).check(policy=[[0, 1], [1, 0]])


@pytest.mark.parametrize(
    ("model", "options", "message"),
    [
        (
            ([[0, 1], [1, 0]], [1, -1], 1),
            {"states": ["up", "down"]},
            r"undefined: in the cycle through state\(s\) 'up', 'down'",
        ),
        (([[0, 0.5, 0.5], [0, 1, 0], [0, 0, 1]], [0, 2, -1], 1), {}, "undefined from state 0: it is inf in"),
        (([np.eye(2), [[0, 1], [0, 1]]], [[-1, 0], [0, 0]]), {"until": [1], "minimize": True}, "no optimum"),
    ],
)
def test_undefined_totals_name_the_cycle(model, options, message):
    with pytest.raises(verify.InputError, match=message):
        verify.MDP(*model, **options).solve()


def test_the_question_shows_the_criterion():
    question = verify.MDP(P, R, until=["high"], minimize=True, **NAMES).question
    assert (question.discount, question.horizon, question.sign) == (1, 0, -1)
    assert (question.until, question.reach, question.goal.tolist()) == (True, False, [False, True])
    assert question.model.state_names == ("low", "high")


def test_pandas_tables_are_matched_by_name():
    pd = pytest.importorskip("pandas")
    states, actions = NAMES.values()
    frames = [pd.DataFrame(matrix, states, states).iloc[::-1] for matrix in P]
    mdp = verify.MDP(frames, pd.DataFrame(R, states, actions).iloc[::-1, ::-1], 0.5, **NAMES)
    assert mdp.solve().values == VALUES
    assert mdp.check(values=pd.Series(VALUES, states).iloc[::-1]).verdict == "certified"
    assert mdp.check(values=pd.Series(VALUES).iloc[::-1]).verdict == "certified"
    assert mdp.check(values=pd.Series(VALUES, states[::-1])).verdict == "refuted"
    assert mdp.check(policy=pd.Series({"high": "work", "low": "wait"})).verdict == "certified"
    assert mdp.check(policy=pd.DataFrame(np.eye(2), states, actions[::-1])).verdict == "refuted"


def test_q_values_may_be_mappings_from_actions():
    mdp = verify.MDP(P, R, 0.5, **NAMES)
    q = {"high": {"work": "16/3", "wait": "41/9"}, "low": {"wait": "28/9", "work": "14/9"}}
    assert mdp.check(q_values=q, rtol=0, atol=0).verdict == "certified"
    with pytest.raises(verify.InputError, match="no entry for state 'low', action 'work'"):
        mdp.check(q_values=q | {"low": {"wait": "28/9"}})


def test_pandas_tables_name_a_model_that_has_no_names():
    pd = pytest.importorskip("pandas")
    states, actions = NAMES.values()
    frames = [pd.DataFrame(matrix, states, states).iloc[:, ::-1] for matrix in P]
    rewards = pd.DataFrame(R, states, actions)
    for table in (rewards.iloc[::-1], rewards.T):
        mdp = verify.MDP(frames, table, 0.5)
        assert mdp.solve().values == VALUES
        assert mdp.check(policy={"high": "work", "low": "wait"}).verdict == "certified"
    assert verify.MDP(P, rewards, 0.5).check(values=pd.Series(VALUES, states[::-1])).verdict == "refuted"


def test_labels_count_inside_lists_and_mappings():
    pd = pytest.importorskip("pandas")
    states, actions = NAMES.values()
    mdp = verify.MDP(P, R, 0.5, **NAMES)
    q = pd.DataFrame(np.array(R) + 0.5 * (np.array(P) @ np.array(VALUES, float)).T, states, actions)
    rows = {state: q.loc[state].iloc[::-1] for state in states}
    assert mdp.check(q_values=rows).verdict == mdp.check(q_values=[*rows.values()]).verdict == "certified"
    with pytest.raises(verify.InputError, match="unstack"):
        mdp.check(q_values=q.stack())
    goal = pd.Series({"high": True, "low": False})
    assert verify.MDP(P, reach=goal, horizon=1, **NAMES).solve().values == [0.5, 1]
    with pytest.raises(verify.InputError, match="positions or names"):
        verify.MDP(P, R, 0.5, states=[1, 0]).check(values=pd.Series(VALUES))


def test_keys_tell_states_from_stages_in_a_square_table():
    one, two = (verify.MDP(P, R, horizon=horizon, **NAMES) for horizon in (1, 2))
    assert one.check(values={"low": [1, 0], "high": [3, 0]}).verdict == "certified"
    assert one.check(values={"low": [1, 3], "high": [0, 0]}).verdict == "refuted"
    assert two.check(policy={"low": ["wait", "wait"], "high": ["work", "work"]}).verdict == "certified"
    assert two.check(policy={"low": ["wait", "work"], "high": ["wait", "work"]}).verdict == "refuted"
    assert two.check(policy={"low": [[1, 0], [1, 0]], "high": [[0, 1], [0, 1]]}).verdict == "certified"


def test_a_note_says_how_a_doubtful_answer_was_read():
    one, two = (verify.MDP(P, R, horizon=horizon) for horizon in (1, 2))
    assert "a row for each stage" in one.check(values=[[1, 0], [3, 0]]).notes[-1]
    assert "a row for each stage" in two.evaluate([[0, 0], [1, 1]]).notes[-1]
    assert not two.evaluate([[0.5, 0.5], [0.5, 0.5]]).notes


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"reach": np.array([0, 0, 1])}, "a mask or a list"),
        ({"reach": "end", "labels": {"end": [0, 0, 1]}}, "a mask or a list"),
        ({"reach": np.array([1]), "states": [1, 2, 3]}, "positions or names"),
        ({"reach": np.eye(3, dtype=bool)}, "shape"),
        ({"reach": np.ma.array([True] * 3, mask=[1, 0, 0])}, "masked"),
        ({"reach": [0], "available": np.ma.array(np.ones((3, 1)), mask=[1, 0, 0])}, "masked"),
    ],
)
def test_a_set_with_two_readings_is_refused(options, message):
    with pytest.raises(verify.InputError, match=message):
        verify.MDP(np.eye(3), **options)


def test_only_an_unavailable_action_may_be_masked():
    rewards = np.ma.array(R, mask=[[0, 1], [0, 0]])
    assert verify.MDP(P, rewards, 0.5, available=[[1, 0], [1, 1]]).solve().values == VALUES
    with pytest.raises(verify.InputError, match="masked"):
        verify.MDP(P, rewards, 0.5, available=[[1, 1], [0, 1]])


@pytest.mark.parametrize(
    "answer",
    [{"values": {"low": 9, "high": 9, 0: 9}}, {"policy": {"low": {"wait": 0, 0: 1}, "high": "work"}}],
)
def test_two_keys_for_one_entry_are_refused(answer):
    with pytest.raises(verify.InputError, match="two entries"):
        verify.MDP(P, R, 0.5, **NAMES).check(**answer)


def test_a_missing_policy_is_not_the_optimal_one():
    with pytest.raises(verify.InputError, match="None"):
        assert_policy_values(P, R, 0.5, None, VALUES)


@pytest.mark.parametrize("names", [{}, NAMES])
def test_an_action_that_no_state_has_keeps_its_column(names):
    mdp = verify.MDP(P, R, 0, available=[[1, 0], [1, 0]], **names)
    assert mdp.check(q_values=[[1, None], [2, None]], policy=[[1, 0], [1, 0]]).verdict == "certified"
    assert mdp.check(q_values=mdp.solve(q_values=True).q_values).verdict == "certified"
    with pytest.raises(verify.InputError, match="not available"):
        mdp.check(policy={0: {1: 1}, 1: 0})


def test_an_action_with_thousands_of_digits_is_bad_input():
    with pytest.raises(verify.InputError, match="whole number"):
        verify.MDP([[[1]]], [[1]], 0.5).check(policy=[10**5000])


@pytest.mark.filterwarnings("error")
def test_a_start_in_half_precision_is_a_position():
    model = verify.MDP([[1, 0], [0, 1]], [1, 2], 0.5, states=["low", "high"], start=np.float16(1))
    assert model.solve().value == 4
