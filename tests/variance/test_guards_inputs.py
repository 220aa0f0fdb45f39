"""Models and policies that are malformed, and work that is just past a limit."""

from fractions import Fraction as F

import numpy as np
import pytest

from tests.variance.helpers import HALF, sure
from verify import InputError, LimitError
from verify.kernel.variance import covers, exhaustive, model, policy, stages
from verify.kernel.variance.arithmetic import Budget
from verify.kernel.variance.model import Episodic
from verify.kernel.variance.policy import Policy
from verify.kernel.variance.stages import Stages
from verify.kernel.variance.totals import Totals

TOSS = [[[(HALF, 0, 0), (HALF, 0, 1)]]]
PICK = [[sure(0), sure(0, 1)]]


@pytest.mark.parametrize(
    "read, data, reason",
    [
        (Episodic.read, {"actions": TOSS, "horizon": 1, "state_names": "a"}, "nonempty list"),
        (Episodic.read, {"actions": np.array(1), "horizon": 1}, "nonempty list"),
        (Episodic.read, {"actions": TOSS, "horizon": 1, "state_names": ["a", "b"]}, "1 entries, not 2"),
        (Episodic.read, {"actions": [[sure(1)]], "horizon": 1}, "a successor must be"),
        (Policy.read, ["sees", "rules"], "has the fields"),
        (Policy.read, {"sees": "all", "rules": []}, "class must be"),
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


def test_a_budget_adds_up_to_its_limit():
    budget = Budget("counting", 5)
    budget.spend(2)
    budget.spend(3)
    with pytest.raises(LimitError, match="counting is past the limit of 5"):
        budget.spend(1)


@pytest.mark.parametrize(
    "module, limit, work, needed",
    [
        (model, "MAX_HORIZON", lambda: Episodic(TOSS, 7), 7),
        (model, "MAX_BITS", lambda: Episodic(TOSS, 3, discount=HALF), 3 * 2),
        (model, "MAX_BITS", lambda: model.common_multiple([4, 6], "rewards"), (12).bit_length()),
        (stages, "MAX_BITS", lambda: Stages(Episodic(TOSS, 3)), (2**3).bit_length()),
        (stages, "MAX_STEPS", lambda: Stages(Episodic(TOSS, 3)), 3 * 2),
        (exhaustive, "MAX_MARKOV_POLICIES", lambda: exhaustive.markov_box(Stages(Episodic(PICK, 3))), 2**3),
        (policy, "MAX_STEPS", lambda: policy.returns(Episodic(TOSS, 3), Policy("markov", {})), 2 + 4 + 6),
        (policy, "MAX_STEPS", lambda: policy.moments(Episodic(TOSS, 3), Policy("markov", {})), 3 * 2),
    ],
)
def test_a_limit_allows_exactly_what_it_says(monkeypatch, module, limit, work, needed):
    monkeypatch.setattr(module, limit, needed)
    work()
    monkeypatch.setattr(module, limit, needed - 1)
    with pytest.raises(LimitError, match="past the limit"):
        work()


def test_each_transition_between_totals_is_a_step():
    assert Totals(Stages(Episodic(TOSS, 3))).size == 2 + 4 + 6


def covered(episodic, method, tree):
    return covers.cover(episodic, "markov", False, {"method": method, "tree": tree, "grid": None})


def test_each_slope_counts_toward_the_limit(monkeypatch):
    monkeypatch.setattr(covers, "MAX_STEPS", 1000)
    covered(Episodic(PICK, 2), "branches", [{"slopes": [0]}])
    with pytest.raises(LimitError, match="checking the branches"):
        covered(Episodic(PICK, 2), "branches", [{"slopes": range(5)}])


@pytest.mark.parametrize("long", [2**8000, -(2**8000)], ids=["positive", "negative"])
@pytest.mark.parametrize(
    "module, work",
    [
        (stages, Stages),
        (exhaustive, lambda episodic: exhaustive.markov_box(Stages(episodic))),
        (exhaustive, lambda episodic: exhaustive.history_tables(Stages(episodic))),
        (exhaustive, lambda episodic: exhaustive.forced_totals(Stages(episodic))),
        (covers, lambda episodic: covered(episodic, "boxes", [{"split": [0, 0, 1]}, {}, {}])),
        (covers, lambda episodic: covered(episodic, "branches", [{"slopes": []}])),
    ],
)
def test_a_step_on_long_numbers_counts_as_several(monkeypatch, module, work, long):
    monkeypatch.setattr(module, "MAX_STEPS", 1000)
    work(Episodic(PICK, 1))
    with pytest.raises(LimitError, match="past the limit"):
        work(Episodic([[sure(0), sure(0, long)]], 1))


@pytest.mark.parametrize("work", [policy.returns, policy.moments])
def test_a_step_on_long_probabilities_counts_as_several(monkeypatch, work):
    monkeypatch.setattr(policy, "MAX_STEPS", 20)
    tiny, idle = F(1, 2**8000), Policy("markov", {})
    work(Episodic(TOSS, 2), idle)
    with pytest.raises(LimitError, match="past the limit"):
        work(Episodic([[[(tiny, 0, 0), (1 - tiny, 0, 1)]]], 2), idle)


@pytest.mark.parametrize("outcomes", [[(1, 0, 0), ("1/2", 0, 1)], [(0, 0, 0)]])
def test_only_a_lone_outcome_with_probability_one_is_sure(outcomes):
    with pytest.raises(InputError, match="the probabilities sum to"):
        Episodic([[outcomes]], horizon=1)
