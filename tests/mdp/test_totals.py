"""Each condition of `mdp.total` rejects evidence that breaks it alone. These go to the kernel directly."""

import math
from fractions import Fraction as F

import pytest

from tests.mdp.forged import conclude, floats, model, rational, rows
from verify.bellman import system
from verify.kernel.certificate import Certificate
from verify.kernel.errors import Rejected
from verify.kernel.mdp import conditions
from verify.theorems import stated

HAIR = F(1, 10**30)
END = [(0, 1)]
ONE_OR_TWO = model([(1, 1), (2, 1)], END)
STAY_OR_PAY = model([(0, 0), (-1, 1)], END)
TWO_LOOPS = model([(0, 1), (0, 2)], [(1, 1)], [(2, 2)])
TOSS = model([(7, {1: 1, 2: 3})], END, [(0, 2)])
BY_TRANSITION = model([(0, {1: 1, 2: 3})], END, [(0, 2)], per_transition=True, rewards=[4, 8, 0, 0])
MIXED = {"policy": [rows({0: 1, 1: 3}, 2)]}
UNEQUAL, BETTER, CROSSES = "not those of the policy", "some action is better", "crosses the bounds"


@pytest.fixture(autouse=True, params=[0, 10**6], ids=["floats first", "rationals first"])
def arithmetic(request, monkeypatch):
    monkeypatch.setattr(conditions, "_FEW", request.param)


def verdict(table, evidence, **problem):
    return Certificate("mdp.total", {"model": table, "discount": 1} | problem, evidence).conclusion.verdict


def exact(values, choices=None, **vectors):
    return rational(values, choices) | {"values": values} | vectors


def bounds(lower, upper, choices=None):
    return floats(choices=choices, lower=lower, upper=upper)


# A model, a question, evidence that is right, a change that makes it wrong, and the reason given.
CASES = {
    "the policy's bias": (ONE_OR_TWO, {}, exact([2, 0], [1, 2]), {"values": [2 + HAIR, 0]}, UNEQUAL),
    "the policy's gain": (
        TWO_LOOPS,
        {},
        exact([0, 0, 2], [1, 2, 3], gains=[2, 1, 2]),
        {"gains": [3, 1, 2], "values": [-1, 0, 2]},
        UNEQUAL,
    ),
    "a better gain": (
        TWO_LOOPS,
        {},
        exact([0, 0, 2], [1, 2, 3], gains=[2, 1, 2]),
        {"choices": [0, 2, 3], "gains": [1, 1, 2], "values": [9, 10, 0]},
        BETTER,
    ),
    "a better bias": (ONE_OR_TWO, {}, exact([2, 0], [1, 2]), {"values": [1, 0], "choices": [0, 2]}, BETTER),
    "a smaller bias": (
        ONE_OR_TWO,
        {"minimize": True},
        exact([1, 0], [0, 2], potential=[-2, 0]),
        {"values": [2, 0], "choices": [1, 2]},
        BETTER,
    ),
    "a better potential": (
        STAY_OR_PAY,
        {},
        exact([0, 0], [0, 2]),
        {"values": [-1, 0], "choices": [1, 2], "potential": [9, 0]},
        BETTER,
    ),
    "the policy's potential": (
        ONE_OR_TWO,
        {},
        exact([2, 0], [1, 2]),
        {"potential": [-2 - HAIR, 0]},
        BETTER,
    ),
    "a given policy's values": (ONE_OR_TWO, MIXED, exact(["7/4", 0]), {"values": ["3/2", 0]}, UNEQUAL),
    "rewards by transition": (BY_TRANSITION, {}, exact([7, 0, 0], [0, 1, 2]), {"values": [6, 0, 0]}, UNEQUAL),
    "a reward is no chance": (
        TOSS,
        {"reach": [1]},
        exact(["1/4", 1, 0], [0, 1, 2]),
        {"values": ["29/4", 1, 0]},
        UNEQUAL,
    ),
    "a goal is worth 1": (
        TOSS,
        {"reach": [1]},
        exact(["1/4", 1, 0], [0, 1, 2]),
        {"values": [1, 4, 0]},
        UNEQUAL,
    ),
    "a goal has no gain": (
        model([(0, 0)]),
        {"reach": [0]},
        exact([1], [0]),
        {"gains": [1], "values": [0]},
        UNEQUAL,
    ),
    "until: the policy": (ONE_OR_TWO, {"until": [1]}, exact([2, 0], [1, 2]), {"values": [3, 0]}, UNEQUAL),
    "until: the goal": (ONE_OR_TWO, {"until": [1]}, exact([2, 0], [1, 2]), {"values": [3, 1]}, UNEQUAL),
    "until: a given policy": (
        ONE_OR_TWO,
        MIXED | {"until": [1]},
        exact(["7/4", 0]),
        {"values": [2, 0]},
        UNEQUAL,
    ),
    "until: a better action": (
        ONE_OR_TWO,
        {"until": [1]},
        exact([2, 0], [1, 2]),
        {"values": [1, 0], "choices": [0, 2]},
        BETTER,
    ),
    "above every action": (ONE_OR_TWO, {}, bounds([0.9, 0], [2.1, 0], [0, 2]), {"upper": [1.9, 0]}, CROSSES),
    "below the policy": (ONE_OR_TWO, {}, bounds([0.9, 0], [2.1, 0], [0, 2]), {"lower": [1.1, 0]}, CROSSES),
    "below every action": (
        ONE_OR_TWO,
        {"minimize": True},
        bounds([0.9, 0], [2.1, 0], [1, 2]),
        {"lower": [1.1, 0]},
        CROSSES,
    ),
    "strictly below": (
        STAY_OR_PAY,
        {},
        bounds([0, 0], [0, 0], [0, 2]),
        {"lower": [1, 0], "upper": [1, 0]},
        CROSSES,
    ),
    "strictly above": (
        STAY_OR_PAY,
        {},
        bounds([-2, 0], [0, 0], [1, 2]),
        {"upper": [-0.5, 0]},
        CROSSES,
    ),
    "around a given policy": (ONE_OR_TWO, MIXED, bounds([1.7, 0], [1.8, 0]), {"upper": [1.74, 0]}, CROSSES),
    "around rewards by transition": (
        BY_TRANSITION,
        {},
        bounds([6.9, 0, 0], [7.1, 0, 0], [0, 1, 2]),
        {"lower": [7.01, 0, 0]},
        CROSSES,
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_a_condition(name):
    table, problem, evidence, change, reason = CASES[name]
    assert verdict(table, evidence, **problem) == "certified"
    with pytest.raises(Rejected, match=reason):
        verdict(table, evidence | change, **problem)


@pytest.mark.parametrize(("id", "formula"), [("inside", conditions.INSIDE), ("outside", conditions.OUTSIDE)])
def test_the_tolerance_is_the_formula_that_the_library_proves_right(id, formula):
    assert stated(f"mdp.{id}").given[-1] == formula


def judged(table, evidence, name, answer, **problem):
    try:
        return verdict(table, evidence, **{"answer": name, name: answer, "rtol": 0, "atol": 0} | problem)
    except Rejected as error:
        assert "too wide" in str(error)
        return "undecided"


@pytest.mark.parametrize("name", ["values", "q_values"])
@pytest.mark.parametrize("side", [1, -1])
@pytest.mark.parametrize(
    ("gap", "expected"),
    [(4, "certified"), (4 + HAIR, "undecided"), (8, "undecided"), (8 + HAIR, "refuted")],
)
def test_an_answer_beside_bounds(name, side, gap, expected):
    """The truth is from 3 to 5, so the allowance is from 5 to 7."""
    ends = {"values": ([3, 0], [5, 0]), "q_values": ([2, -1], [6, 1])}[name]
    table, evidence = model([(4, 1)], END), bounds(*ends, [0, 1])
    assert judged(table, evidence, name, [4 + side * gap, 0], rtol=1, atol=[2, 9]) == expected


@pytest.mark.parametrize(
    ("atol", "expected"),
    [(2, "certified"), (2 - HAIR, "undecided"), (F(1, 2), "undecided"), (F(1, 2) - HAIR, "refuted")],
)
def test_a_policy_has_bounds_of_its_own(atol, expected):
    evidence = {"policy": bounds([0.25, 0], [1.25, 0]), "optimum": bounds([1.75, 0], [2.25, 0], [1, 2])}
    assert judged(ONE_OR_TWO, evidence, "policy", [rows(0, 2)], atol=atol) == expected
    assert judged(ONE_OR_TWO, evidence, "policy", [rows(0, 2)], starts=[1]) == "certified"


@pytest.mark.parametrize(
    ("name", "answer", "expected"),
    [
        ("values", [-math.inf, 3, 0], "certified"),
        ("values", [-math.inf, 4, 0], "refuted"),
        ("values", [math.inf, 3, 0], "refuted"),
        ("values", [0, 3, 0], "refuted"),
        ("values", [-(10**400), 3, 0], "refuted"),
        ("values", [-math.inf, math.inf, 0], "refuted"),
        ("q_values", [-math.inf, -math.inf, 3, 0], "certified"),
        ("q_values", [-math.inf, 0, 3, 0], "refuted"),
        ("q_values", [-math.inf, -math.inf, 3, 1], "refuted"),
    ],
)
def test_infinite_entries_must_match_and_are_set_aside(name, answer, expected):
    table = model([(-1, 0)], [(0, 0), (3, 2)], [(0, 2)])
    atol = [10**500, *[0] * (len(answer) - 1)]
    assert judged(table, exact([0, 3, 0], [0, 2, 3], gains=[-1, 0, 0]), name, answer, atol=atol) == expected


def test_the_q_values_of_a_solution_go_before_the_kernel(monkeypatch):
    backup = system.System.backup
    monkeypatch.setattr(system.System, "backup", lambda *arguments: backup(*arguments) + 1)
    with pytest.raises(Rejected, match="q-values are not"):
        conclude("solution", ONE_OR_TWO, exact([2, 0], [1, 2]), with_q_values=True)
