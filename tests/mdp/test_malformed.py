"""A malformed question is refused, also in the form that a saved certificate has."""

import numpy as np
import pytest

from tests.mdp.forged import conclude, floats, model, rational, rows
from verify.bellman.question import Question
from verify.kernel.certificate import Certificate
from verify.kernel.errors import InputError, LimitError
from verify.kernel.mdp.model import Model
from verify.kernel.rows import Rows

STAY_OR_LEAVE = model([(0, 0), (1, 1)], [(0, 1)])


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"weights": [1, 1]}, "positive weight"),
        ({"weights": [1, 0, 1]}, "positive weight"),
        ({"weights": [2, -1, 1]}, "positive weight"),
        ({"weights": [1, "-1e-400", 1]}, "positive weight"),
        ({"offsets": [0], "columns": [], "weights": []}, "rise strictly"),
        ({"offsets": [1, 3]}, "rise strictly"),
        ({"offsets": [0, 2]}, "rise strictly"),
        ({"offsets": [0, 2, 2, 3]}, "rise strictly"),
        ({"offsets": [0, 2, 1, 3]}, "rise strictly"),
        ({"columns": [0, 2, 1]}, "outside"),
    ],
)
def test_malformed_rows(change, message):
    with pytest.raises(InputError, match=message):
        Rows(rows({0: 1, 1: 1}, 1) | change, "P", 2)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"transitions": rows(0, 1)}, "one row of transitions"),
        ({"rewards": [0]}, "one row of transitions"),
        ({"actions": [1, 0, 0]}, "rising order"),
        ({"actions": [0, 0, 0]}, "rising order"),
        ({"state_names": ["a"]}, "2 strings"),
        ({"state_names": ["a", 1]}, "2 strings"),
        ({"action_names": ["a"]}, "2 strings"),
        ({"state_names": ["a", "a"]}, "have one name"),
        ({"action_names": ["a", "a"]}, "have one name"),
        ({"start": 2}, "from 0 to 1"),
        ({"start": 1, "sink": True}, "from 0 to 0"),
        ({"sink": "no"}, "true or false"),
    ],
)
def test_malformed_models(change, message):
    with pytest.raises(InputError, match=message):
        Model(STAY_OR_LEAVE | change)


@pytest.mark.parametrize("last", [[(1, 1)], [("1e-400", 1)], [(0, 0)], [(0, {0: 1, 1: 1})], [(5, 1), (0, 1)]])
def test_a_state_in_which_something_happens_cannot_hide_as_the_sink(last):
    assert Model(model([(2, 0), (3, 1)], [(0, 1)], sink=True)).shown == 1
    with pytest.raises(InputError, match="the sink must"):
        Model(model([(0, 1)], last, sink=True))


@pytest.mark.parametrize(
    ("problem", "message"),
    [
        ({"reach": [1], "until": [1]}, "not both"),
        ({"until": [1], "horizon": 1}, "no horizon"),
        ({"horizon": 0}, "at least 1"),
        ({"reach": [1], "horizon": 1, "terminal": [5, 5]}, "do not go with reach"),
        ({"horizon": 1, "terminal": [5]}, "one value for each"),
        ({"policy": [rows(0, 2)] * 2}, "one for each stage"),
        ({"policy": [rows(0, 2)] * 2, "horizon": 3}, "one for each stage"),
        ({"policy": [rows(0)]}, "choices of that state"),
        ({"policy": [rows(0, 1)]}, "choices of that state"),
    ],
)
def test_malformed_questions(problem, message):
    with pytest.raises(InputError, match=message):
        Question({"model": STAY_OR_LEAVE, "discount": 1} | problem)


@pytest.mark.parametrize(("choices", "longest"), [(1, 100_000), (4_000, 50_000)])
def test_the_longest_horizon(choices, longest):
    problem = {"model": Model(model([(0, 0)] * choices)), "discount": 1}
    assert Question(problem | {"horizon": longest}).horizon == longest
    with pytest.raises(LimitError):
        Question(problem | {"horizon": longest + 1})


@pytest.mark.parametrize(
    ("values", "steps"),
    [([1], None), (np.empty((0, 2)), None), ([[1, 0]], None), ([[1, 0]], 1), ([[1, 0], [0, 0], [0, 0]], 1)],
)
def test_an_answer_of_the_wrong_shape(values, steps):
    with pytest.raises(InputError, match="must have the shape"):
        conclude("values", STAY_OR_LEAVE, floats([1, 0]), discount=0, values=values, horizon=steps)


def test_a_verdict_on_a_policy_needs_one():
    with pytest.raises(InputError, match="no policy"):
        conclude("policy", STAY_OR_LEAVE, {"optimum": floats([1, 0], [1, 2])}, discount=0)


def test_a_table_of_q_values_past_the_limit_is_refused():
    wide = model(*([(0, 0)] for _ in range(20)), actions=[0] * 19 + [9_999_999])
    with pytest.raises(LimitError, match="table of q-values"):
        conclude("solution", wide, rational([0] * 20, list(range(20))), discount=0, with_q_values=True)


@pytest.mark.parametrize("problem", [{"discount": "1/2"}, {"discount": 1, "horizon": 2}])
def test_the_checker_of_totals_takes_no_other_criterion(problem):
    with pytest.raises(InputError, match="discount 1 and no horizon"):
        Certificate("mdp.total", {"model": STAY_OR_LEAVE} | problem, rational([1, 0], [1, 2]))
