"""The question that is checked is the one that was asked, in whatever form its parts come."""

from fractions import Fraction as F
from itertools import cycle

import numpy as np
import pytest

import verify
from verify import InputError
from verify.features import (
    ActionValue,
    Custom,
    LinearTD,
    OneHot,
    StateValue,
    Table,
    check_binning,
    fit,
    learn,
    rank,
    represents,
)

SWAP = verify.MDP([[0, 1], [1, 0]], [0, 0], 0.9)
CYCLE = verify.MDP(np.roll(np.eye(3), 1, axis=1), [0, 0, 0], 0.9)
# Action a leads to state a, and pays a.
CHOICE = verify.MDP([[[1, 0], [1, 0]], [[0, 1], [0, 1]]], [[0, 1], [0, 1]], 0.5)


def refilling(size):
    buffer = np.zeros(size)

    def one_hot(state):
        buffer[:] = np.arange(size) == state
        return buffer

    return one_hot


def test_a_function_may_refill_one_array():
    assert rank(refilling(3), range(3)).rank == 3
    assert check_binning(CYCLE, refilling(3)).verdict == "certified"
    staying = LinearTD(CHOICE, OneHot(2), refilling(2), "uniform", terminal=[])
    assert staying.projection().true_values == [0, 2]


def test_a_function_may_change_its_state():
    def doubled(state):
        state *= 2
        return state

    assert fit(doubled, lambda state: state[0], np.array([[1.0], [2.0]])).weights == [F(1, 2)]


def test_exact_features_stay_exact():
    assert rank(Table([[1, "1/3"], [3, 1]]), [0, 1]).rank == 1
    assert rank(Custom(lambda s: [s, F(s, 3)], 1), [1, 3]).rank == 1
    assert rank(lambda s: [1, s, s**8], np.uint8([0, 2, 4])).rank == 3


def test_mappings_are_read_by_state():
    # With x = (1, 2) and only the first state updated, A = 1 - 0.9*2 is negative.
    assert LinearTD(SWAP, {1: [2], 0: [1]}, weighting=[1, 0]).stability().verdict == "refuted"
    placed = LinearTD(SWAP, lambda x: [x], weighting=[1, 0], states={1: 2, 0: 1})
    assert placed.stability().verdict == "refuted"


def test_pandas_rows_are_read_by_their_index():
    pd = pytest.importorskip("pandas")
    backward = pd.DataFrame([[2], [1]], index=[1, 0])
    for features, states in ((backward, None), (Table(backward), None), (lambda x: x, backward)):
        assert LinearTD(SWAP, features, weighting=[1, 0], states=states).stability().verdict == "refuted"
    assert fit(backward, 3 * backward[0]).weights == [3]
    for call in (
        lambda: represents([[1], [2]], backward),
        lambda: fit(backward.sort_index(), backward[0]),
        lambda: fit([[1], [1]], [0, 1], weighting=backward[0]),
    ):
        with pytest.raises(InputError, match="pandas index"):
            call()


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: rank([[1, 2], [2, 4], [0, 1]], [0, 1]), "states only serves"),
        (lambda: LinearTD(SWAP, [[1], [2]], states=[1, 0]), "states only serves"),
        (lambda: check_binning(CYCLE, "AAB", states=[2, 1, 0]), "states only serves"),
        (lambda: check_binning(CYCLE, {"A", "B", "C"}), "a label for each"),
        (lambda: check_binning(CYCLE, [[0, 1], [2], []]), "state 2 is missing"),
        (lambda: fit(lambda s: [s], [1, 2], {2, 1}), "list or an array"),
        (
            lambda: learn(StateValue(OneHot(2)), CHOICE, "td", episodes=1, step=1, policy=[0, 1], epsilon=1),
            "not both",
        ),
        (lambda: ActionValue(OneHot(2), 2).q_learning(0, 0, 1, [0, 1], discount=1, step=1), "one state"),
        (lambda: StateValue(OneHot(2)).td(0, 1, [0, 1], discount=1, step=1), "one state"),
    ],
)
def test_an_argument_that_would_be_ignored_or_misread_is_refused(call, words):
    with pytest.raises(InputError, match=words):
        call()


def test_a_policy_that_draws_is_not_certified_as_one_of_its_draws():
    rng = np.random.default_rng(0)
    with pytest.raises(InputError, match="changes from call to call"):
        LinearTD(CHOICE, OneHot(2), lambda state: int(rng.random() < 0.05))


@pytest.mark.parametrize("answers", [(0, 1), ([1, 0], [0, 1])])
def test_a_learner_asks_its_policy_at_every_step(answers):
    turns = cycle(answers)
    totals = learn(
        StateValue(OneHot(2)), CHOICE, "td", episodes=2, step=0.1, policy=lambda _: next(turns), max_steps=9
    )
    # Each episode asks ten times, and takes the actions 0, 1, ..., 0.
    assert totals.tolist() == [4, 4]
