"""Tolerances at their edges, and what a verdict reports."""

import math
import random
import re
from fractions import Fraction as F

import numpy as np
import pytest

from tests.mdp.forged import conclude, floats, model, rational, rows
from verify.bellman.comparison import compare
from verify.bellman.solution import Estimate
from verify.kernel.arrays import Numbers
from verify.kernel.errors import InputError, Rejected
from verify.kernel.numbers import exact

HAIR = F(1, 10**40)
END = [(0, 1)]
ONE_OR_TWO = model([(1, 1), (2, 1)], END)


def around(center, radius=0.0):
    return Estimate.around(Numbers.read(center, "center", infinite=True), np.array(radius, dtype=float))


@np.errstate(all="ignore")
def compared(claimed, truth, rtol=0, atol=0):
    return compare({"rtol": rtol, "atol": atol}, claimed, truth)


def verdict(*arguments):
    try:
        return "passes" if compared(*arguments).worst is None else "fails"
    except Rejected:
        return "undecided"


@pytest.mark.parametrize("seed", range(4))
def test_an_entry_is_decided_only_if_all_of_both_enclosures_agree(seed):
    rng = random.Random(seed)
    for _ in range(60):
        true = rng.choice([0, 1, -1, 1000, -1000]) * F(rng.random())
        ours, theirs = rng.choice([0, rng.random()]), rng.choice([0, rng.random(), float(abs(true))])
        rtol, atol = rng.choice([0, F(1, 7), 10**6]), 2000 * F(rng.random()) if theirs > 1 else F(15, 7)
        side, both = rng.choice([1, -1]), exact(ours) + exact(theirs)
        inner = atol + rtol * max(abs(true) - exact(theirs), 0) - both
        outer = atol + rtol * (abs(true) + exact(theirs)) + both
        for gap in (abs(inner), abs(inner) + HAIR, outer, outer + HAIR):
            expected = "passes" if gap <= inner else "fails" if gap > outer else "undecided"
            assert verdict(around([true + side * gap], ours), around([true], theirs), rtol, atol) == expected


def test_floats_pass_nothing_that_is_a_hair_past_the_tolerance():
    rng = random.Random(0)
    for _ in range(100):
        gap, ours, theirs = F(rng.randint(1, 999), 777), rng.random(), rng.random()
        atol = gap + exact(ours) + exact(theirs) - HAIR
        assert verdict(around([gap], ours), around([0], theirs), 0, atol) == "undecided"


def test_an_error_and_an_allowance_that_both_overflow():
    assert verdict(around([0]), around([10**400]), F(1, 2)) == "fails"


def test_an_error_that_underflows():
    assert verdict(around([HAIR**10]), around([0])) == "fails"


@pytest.mark.parametrize(
    ("claimed", "truth", "worst"),
    [
        ([1, 3, 3, 2], around([0, 0, 0, 0]), 1),
        ([9, 1], around([0, 0], [10, 0]), 1),  # a sure failure comes before a larger gap that is undecided
        ([9, math.inf], around([0, 0]), 1),
        ([9, 0], around([0, -math.inf]), 1),
    ],
)
def test_the_worst_entry(claimed, truth, worst):
    assert compared(around(claimed), truth).worst == worst


@pytest.mark.parametrize(("excess", "expected"), [(0, "certified"), (HAIR, "refuted")])
@pytest.mark.parametrize("stage", [0, 1])
def test_each_entry_has_its_own_atol(stage, excess, expected):
    stages, atol = [[0], [10**20]], [F(1, 3), 10**8]
    stages[stage][0] += atol[stage] + excess
    problem = {"horizon": 1, "terminal": [10**20], "values": stages, "atol": atol}
    conclusion = conclude("values", model([(-(10**20), 0)]), rational(), **problem)
    assert conclusion.verdict == expected
    assert "at every stage are within rtol 0 and atol 1/3 to 100000000, by entry, of" in conclusion.statement


def test_the_statement_shows_an_atol_that_underflows():
    problem = {"values": [2, 0], "atol": [0, HAIR**10]}
    assert "atol 0 to 1e-400" in conclude("values", ONE_OR_TWO, rational(), horizon=1, **problem).statement


@pytest.mark.parametrize(
    "limits",
    [{"atol": [0, 0, 0]}, {"atol": [[0, 0]]}, {"atol": [1, -(HAIR**10)]}, {"atol": True}, {"rtol": -HAIR}],
)
def test_tolerances_of_the_wrong_shape_or_sign(limits):
    with pytest.raises(InputError, match="tol"):
        conclude("values", ONE_OR_TWO, rational(), horizon=1, values=[2, 0], **limits)


def test_the_statement_says_that_a_time_limit_is_left_out():
    plain, limited = (conclude("solution", ONE_OR_TWO, rational(), horizon=2, time_limit=n) for n in (0, 1))
    assert "time limit" not in plain.statement and "without its time limit of 1 step(s)" in limited.statement


def test_a_solution_with_a_horizon_lists_each_stages_policy_and_the_first_q_values():
    table = model([(0, 1), (1, 0)], [(0, 1), (5, 1)])
    facts = conclude("solution", table, rational(), horizon=2, with_q_values=True).facts
    assert (facts["policy"], facts["q_values"]) == ([[0, 1], [1, 1]], [[5, 2], [5, 10]])


def test_only_the_goal_is_reached_in_no_steps():
    facts = conclude("solution", model([(0, {0: 1, 1: 1})], END), rational(), reach=[1], horizon=1).facts
    assert facts["stage_values"] == [[F(1, 2), 1], [0, 1]]


def test_no_action_is_named_for_a_wrong_terminal_value():
    facts = conclude("values", ONE_OR_TWO, rational(), horizon=1, values=[[2, 0], [1, 0]]).facts
    assert facts["stage"] == 1 and "best_action" not in facts


@pytest.mark.parametrize("first", [floats, rational])
@pytest.mark.parametrize("second", [floats, rational])
def test_a_verdict_on_a_policy_is_exact_only_if_both_solutions_are(first, second):
    evidence = {"optimum": first([0, 2], [0, 2]), "policy": second([0, 1])}
    table = model([(0, 0)], [(1, 0), (2, 0)])
    facts = conclude("policy", table, evidence, discount=0, policy=[rows(0, 1)]).facts
    assert facts["exact"] == (first is second is rational)
    assert (facts["state"], facts["action"], facts["best_action"]) == (1, 0, 1)


def test_a_policy_of_sole_best_actions_has_no_error():
    evidence = {"optimum": floats([1.875, 0])}
    conclusion = conclude("policy", ONE_OR_TWO, evidence, discount=0, policy=[rows(1, 2)])
    assert conclusion.facts == {"error": 0, "exact": True}


def notes(*transitions):
    table = model(*([(0, row)] for row in transitions))
    return " ".join(conclude("solution", table, rational(), horizon=1).notes)


@pytest.mark.parametrize(
    ("row", "miss"),
    [({0: 1.5}, 0.5), ({0: 0.75}, 0.25), ({0: 1 + HAIR}, HAIR), ({0: 1, 1: 1e-30}, 1e-30)],
)
def test_a_rescaled_row_is_noted_with_a_bound_on_its_miss(row, miss):
    found = re.fullmatch(r"1 row\(s\) of P were rescaled .* more than (.*)\)\.", notes(row, 1, 2))
    assert miss <= float(found[1]) <= 1.2 * miss + 1e-14


def test_rows_are_not_counted_in_a_large_model():
    assert notes(*[{0: 0.5, 1: 0.5}] * 10_001).startswith("Any row of P")


def test_the_error_covers_the_bounds_on_the_truth_and_has_two_digits():
    evidence = floats(choices=[1, 2], lower=[1.875, 0], upper=[2.125, 0])
    assert conclude("values", ONE_OR_TWO, evidence, values=[2, 0], atol=1).facts["error"] == F(13, 100)
    assert conclude("values", ONE_OR_TWO, evidence, values=[3, 0], atol=2).facts["error"] == F(12, 10)


@pytest.mark.parametrize("criterion", [{"discount": "1/2"}, {"horizon": 2}])
@pytest.mark.parametrize("claim", [math.inf, -math.inf])
def test_an_infinite_claim_is_refuted_where_the_truth_is_finite(criterion, claim):
    problem = {"values": [2, claim], "rtol": 10, "atol": 1e300} | criterion
    conclusion = conclude("values", ONE_OR_TWO, rational([2, 0], [1, 2]), **problem)
    assert (conclusion.verdict, conclusion.facts["state"], conclusion.facts["claimed"]) == (
        "refuted",
        1,
        claim,
    )


def test_a_missed_goal_is_noted():
    conclusion = conclude("solution", model([(0, 0)], END), rational([0, 0], [0, 1]), until=[1])
    assert conclusion.notes == ("A policy that may miss the goal is worth inf, whatever its rewards are.",)
