"""False evidence is rejected, and the graph alone shows some infinite totals."""

import math
import random

import numpy as np
import pytest

from tests.mdp.forged import conclude, floats, model, rational, rows
from verify.bellman.question import Question
from verify.kernel.errors import InputError, Rejected
from verify.kernel.mdp.graph import attractor
from verify.kernel.mdp.model import Model

END = [(0, 1)]
ONE_OR_TWO = model([(1, 1), (2, 1)], END)
TRAP = model([(-1, 1), (0, 2)], END, [(-1, 2)])
FORK = model([(0, {1: 1, 2: 1})], [(1, 1)], [(-1, 2)])
HALF = {"discount": "1/2"}


def bounds(lower, upper, choices):
    return floats(choices=choices, lower=lower, upper=upper)


FORGED = {
    "too few floats": (ONE_OR_TWO, HALF, floats([2], [1, 2]), "an entry for each state"),
    "no policy": (ONE_OR_TWO, HALF, floats([2, 0]), "policy is missing"),
    "no policy at discount 1": (model([(1, 1)], END), {}, rational([1, 0]), "malformed"),
    "inexact rationals": (ONE_OR_TWO, HALF, rational([1, 0], [1, 2]), "given in floats"),
    "the dearer way": (
        ONE_OR_TWO,
        {"until": [1], "minimize": True},
        rational([2, 0], [1, 2]),
        "some action is better",
    ),
    "gains that cancel": (
        FORK,
        {},
        rational([0, 0, 0], [0, 1, 2], gains=[0, 1, -1]),
        "finite value to an infinite one",
    ),
    "into a trap": (TRAP, {}, bounds([-0.1, 0, 0], [0, 0, 0], [1, 2, 3]), "finite value to an infinite one"),
    "a free step to a higher bound": (
        model([(0, 1)], [(1, 2)], [(0, 2)]),
        {},
        bounds([0, 0.9, 0], [0, 1.1, 0], [0, 1, 2]),
        "crosses",
    ),
    "a goal worth under 1": (model([(0, 0)]), {"reach": [0]}, bounds([0], [0.5], [0]), "crosses"),
    "a goal worth over 1": (model([(0, 0)]), {"reach": [0]}, bounds([1.5], [2], [0]), "crosses"),
    "a cost after the goal": (model([(-1, 0)]), {"until": [0]}, bounds([-5], [-5], [0]), "crosses"),
    "a backup that overflows": (model([(1e308, 0)]), HALF, floats([1.7e308], [0]), "floats overflow"),
    "a row too light for floats": (model([(1, {0: 1e-200})]), HALF, floats([2], [0]), "floats overflow"),
    "a radius that overflows": (
        model([(0, 0)], END),
        {},
        bounds([-1e308, 0], [1e308, 0], [0, 1]),
        "bounds overflow",
    ),
}


@pytest.mark.parametrize("name", FORGED)
def test_forged_solutions(name):
    table, problem, evidence, reason = FORGED[name]
    with pytest.raises(Rejected, match=reason):
        conclude("solution", table, evidence, **problem)


@pytest.mark.parametrize(
    ("policy", "evidence", "steps", "reason"),
    [
        (rows(1, 2), {"optimum": floats([2, 0])}, 1, "own values are missing"),
        (rows({0: 1, 1: 1}, 2), {"optimum": floats([2, 0])}, None, "mixes actions"),
        (rows(1, 2), {"optimum": floats([2, 0]), "policy": floats([2, 0])}, None, "policy is missing"),
    ],
)
def test_forged_verdicts_on_a_policy(policy, evidence, steps, reason):
    with pytest.raises(Rejected, match=reason):
        conclude("policy", ONE_OR_TWO, evidence, policy=[policy], horizon=steps, **HALF)


def test_values_need_no_policy_below_discount_one():
    conclusion = conclude("values", ONE_OR_TWO, floats([2, 0]), values=[2, 0], atol=1e-12, **HALF)
    assert conclusion.verdict == "certified"


def test_a_choice_that_may_lead_to_both_infinities_has_no_q_value():
    table = model([(0, {1: 1, 2: 1}), (0, 1)], [(1, 1)], [(-1, 2)])
    evidence = rational([0, 1, 0], [1, 2, 3], gains=[1, 1, -1])
    assert conclude("solution", table, evidence).facts["values"] == [math.inf, math.inf, -math.inf]
    with pytest.raises(InputError, match="state 0, action 0 is undefined"):
        conclude("solution", table, evidence, with_q_values=True)


def test_an_infinite_value_is_its_own_bound_and_has_no_error():
    facts = conclude("solution", TRAP | {"start": 2}, bounds([-1.1, 0, 0], [-0.9, 0, 9], [0, 2, 3])).facts
    assert facts["bounds"] == [-math.inf, -math.inf]
    assert 0.1 <= facts["error"] < 0.12


MINIMIZE = {"minimize": True}
INFINITE = {
    "a trap that can be avoided": (TRAP, {}, "00-"),
    "a prize when minimizing": (model([(0, 0), (0, 1)], [(1, 1)]), MINIMIZE, "0+"),
    "a way to earn": (model([(-1, 1)], [(2, 0)]), {}, "00"),
    "a free loop beside a free way into a trap": (model([(0, 0), (0, 1)], [(-1, 1)]), {}, "0-"),
    "a cycle that pays once a round": (
        model([(0, 1)], [(2, 2)], [(0, 1)], [(0, 3)]),
        {"policy": [rows(0, 1, 2, 3)]},
        "+++0",
    ),
    "a cycle that costs once a round": (model([(-1, 1)], [(0, 0)]), {"policy": [rows(0, 1)]}, "--"),
    "a reward that is not taken": (model([(0, 0), (1, 0)]), {"policy": [rows(0)]}, "0"),
    "both signs in a cycle": (model([(1, 1)], [(-1, 0)]), {"policy": [rows(0, 1)]}, "00"),
    "rewards by transition": (
        model([(0, {0: 1, 1: 1})], END, [(0, 2)], per_transition=True, rewards=[0, -1, 0, -1]),
        {},
        "00-",
    ),
}


@pytest.mark.parametrize("name", INFINITE)
def test_the_infinite_totals_that_the_graph_shows(name):
    table, problem, expected = INFINITE[name]
    signs = Question({"model": table, "discount": 1} | problem).infinite
    assert "".join("0+-"[sign] for sign in signs) == expected


@pytest.mark.parametrize("quantifier", [any, all])
def test_an_attractor_is_the_least_fixed_point(quantifier):
    rng = random.Random(0)
    for _ in range(40):
        states = [[rng.sample(range(6), rng.randint(1, 2)) for _ in range(2)] for _ in range(6)]
        table = Model(model(*([(0, dict.fromkeys(row, 1)) for row in state] for state in states)))
        reached = set(rng.sample(range(6), 2))
        goal = np.isin(range(6), list(reached))
        for _ in states:
            reached |= {s for s in range(6) if quantifier(reached & set(row) for row in states[s])}
        found = attractor(table, goal, np.ones(12, dtype=bool), every=quantifier is all)[0]
        assert set(np.flatnonzero(found)) == reached


def test_a_model_cannot_be_changed_once_it_is_read():
    with pytest.raises(ValueError, match="read-only"):
        Model(TRAP).rewards.floats[0] = 1


def test_a_cost_paid_forever_does_not_make_a_probability_infinite():
    toss = model([(-1, {1: 0.5, 2: 0.5})], [(-1, 1)], [(-1, 2)])
    evidence = bounds([0.25, 1, 0], [0.75, 1, 0], [0, 1, 2])
    assert conclude("solution", toss, evidence, reach=[1]).facts["value"] == 0.5
