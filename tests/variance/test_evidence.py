"""What each question concludes from evidence that is written by hand."""

from fractions import Fraction as F

import numpy as np
import pytest

from tests.variance.helpers import HALF, sure
from verify import InputError
from verify.episodic import Episodic
from verify.kernel.certificate import Certificate
from verify.kernel.errors import Rejected
from verify.kernel.variance.policy import Policy

GAMBLE = [(HALF, 0, 0), (HALF, 0, 2)]
COIN = Episodic([[sure(0), GAMBLE]], 1)
LISTED = {"method": "enumeration"}


def play(action):
    return Policy("markov", {(0, 0): action})


def ask(kind, evidence, model=COIN, **fields):
    problem = {**model.problem, "policies": "markov", "randomized": False, **fields}
    return Certificate(f"variance.{kind}", problem, evidence).conclusion


def frontier(model, policies, cover=LISTED, randomized=True):
    facts = ask("frontier", {"policies": policies, "cover": cover}, model, randomized=randomized).facts
    return facts["exact"], facts["curved"]


@pytest.mark.parametrize("field", [{"expected": 1}, {"policies": np.array(["markov"])}])
def test_a_field_of_another_type_is_bad_input(field):
    with pytest.raises(InputError, match="must be"):
        ask("exists", {"policy": play(0)}, variance=0, **field)


@pytest.mark.parametrize(
    "evidence, reason", [({"refutation": {"witness": [1]}}, "something else"), ({}, "can be forced")]
)
def test_a_certain_return_is_not_ruled_out(evidence, reason):
    with pytest.raises(Rejected, match=reason):
        ask("exists", evidence, variance=0)


def test_no_least_variance_exists_past_the_greatest_mean():
    assert ask("least", {"cover": LISTED}, mean=2).facts == {"exists": False, "value": None, "bounds": None}


@pytest.mark.parametrize("expected", [F(1, 2), 2])
def test_an_expected_value_outside_loose_bounds_is_refuted(expected):
    conclusion = ask(
        "least", {"policy": play(1), "cover": LISTED}, mean=HALF, randomized=True, expected=expected
    )
    assert (conclusion.verdict, conclusion.facts["bounds"]) == ("refuted", [F(3, 4), 1])


def test_a_frontier_has_one_point_at_each_mean():
    with pytest.raises(Rejected, match="order of mean"):
        frontier(Episodic([[sure(0, 1), GAMBLE]], 1), [play(0), play(1)])


def test_only_an_exact_randomized_frontier_of_several_points_is_curved():
    assert frontier(COIN, [play(0), play(1)]) == (True, True)
    assert frontier(COIN, [play(0), play(1)], randomized=False) == (True, False)
    assert frontier(COIN, [play(0), play((HALF, HALF))]) == (False, False)
    assert frontier(Episodic([[sure(0), sure(0, 1)]], 1), [play(1)]) == (True, False)


def test_a_markov_policy_can_mix_rules_of_one_time_in_several_states():
    model = Episodic([[[(HALF, 1, 0), (HALF, 2, 0)]], *[[sure(0), GAMBLE]] * 2], 2)
    assert frontier(model, [Policy("markov", {(1, 1): a, (1, 2): a}) for a in (0, 1)]) == (True, True)


def test_policies_at_one_point_need_no_mixing():
    padded = Policy("markov", {(0, 0): 0, (1, 0): 0, (2, 0): 0})
    assert frontier(COIN, [padded, play(0), play(1)]) == (True, True)


@pytest.mark.parametrize("actions, exact", [((1, 2, 3), True), ((1, 3), False), ((1, 2), False)])
def test_a_curve_answers_for_every_box(actions, exact):
    """The first box lies around the sure loss, wholly to the left of the curve."""
    model = Episodic([[sure(0, -10), sure(0), GAMBLE, [(HALF, 0, -2), (HALF, 0, 6)]]], 1)
    tree = [*({"split": [0, corner, 0]} for corner in (1, 2, 3)), {}, {}, {}, {}]
    assert frontier(model, list(map(play, actions)), {"method": "boxes", "tree": tree}) == (exact, exact)


# Take 0, 1 or 2; then 0 or 10; then nothing.
MENUS = Episodic([[sure(1, r) for r in (0, 1, 2)], [sure(2), sure(2, 10)], [sure(2)]], 3)


@pytest.mark.parametrize(
    "method, split, reason",
    [
        ("boxes", [2, 0, 1], "an axis must be a whole number from 0 to 1"),
        ("boxes", [0, 0, 3], "a corner must be a whole number from 0 to 2"),
        ("boxes", [1, 0, 2], "a corner must be a whole number from 0 to 1"),
        ("branches", [3, 2], "a time must be a whole number from 0 to 2"),
    ],
)
def test_a_split_stays_within_the_model(method, split, reason):
    with pytest.raises(Rejected, match=reason):
        ask("least", {"cover": {"method": method, "grid": None, "tree": [{"split": split}]}}, MENUS)


def test_a_split_is_at_a_total_that_can_be_reached():
    top_up = Episodic([[[(HALF, 1, 0), (HALF, 1, 2)]], [sure(1), sure(1, 1)]], 2)
    tree = [{"split": [1, 1, "2/3"]}, {"slopes": []}, {"slopes": []}]
    cover = {"method": "branches", "grid": None, "tree": tree}
    with pytest.raises(Rejected, match="no policy reaches"):
        ask("least", {"cover": cover}, top_up, policies="reward-aware")


@pytest.mark.parametrize("grid", [None, 1])
def test_without_a_split_a_million_histories_are_not_listed(grid):
    tosses = Episodic([[[(HALF, 0, 0), (HALF, 0, 1)]]], 20)
    cover = {"method": "branches", "grid": grid, "tree": [{"slopes": [0]}]}
    evidence = {"cover": cover, "policy": Policy("markov", {})}
    assert ask("least", evidence, tosses, policies="history").facts["value"] == F(20, 4)
