"""Verdicts on answers at the edge of the tolerance, and when the optimum is known only between bounds."""

import itertools
from fractions import Fraction as F

import numpy as np
import pytest

from tests.transport.helpers import INF
from verify.kernel.certificate import Certificate
from verify.kernel.errors import Rejected
from verify.kernel.numbers import Tolerance
from verify.kernel.transport import answers, model
from verify.kernel.transport.answers import Comparison

HAIR = F(1, 10**40)


def sparse(plan):
    plan = np.array(plan, dtype=object)
    rows, columns = np.nonzero(plan)
    return {"rows": rows, "columns": columns, "amounts": plan[rows, columns].tolist()}


def conclude(kind, cost, low, **question):
    """Two sources and targets of weight 2. The evidence has the diagonal's cost above and `low` below."""
    problem = {"a": [2, 2], "b": [2, 2], "cost": cost, "rtol": 0, "atol": 0} | question
    evidence = {"plan": sparse([[2, 0], [0, 2]]), "potentials": {"u": [F(low) / 4] * 2, "v": [0, 0]}}
    return Certificate(f"transport.{kind}", problem, evidence).conclusion


def verdict(*arguments, **question):
    try:
        return conclude(*arguments, **question).verdict
    except Rejected as error:
        return "undecided" if "too wide" in str(error) else str(error)


def test_a_comparison_holds_throughout_its_intervals():
    intervals = list(itertools.combinations_with_replacement(range(-3, 4), 2))
    tolerance = Tolerance(F(1, 2), F(1))
    for answer, truth in itertools.product(intervals, repeat=2):
        answers, truths = (range(low, high + 1) for low, high in (answer, truth))
        errors = [abs(x - y) for x in answers for y in truths]
        allowances = [1 + F(abs(y), 2) for y in truths]
        comparison = Comparison.of(answer, truth, tolerance)
        assert comparison.error == (min(errors), max(errors))
        assert comparison.passes == (max(errors) <= min(allowances))
        assert comparison.fails == (min(errors) > max(allowances))


@pytest.mark.parametrize(("value", "facts"), [(7, (1, 3)), (20, (12, 4))])
def test_the_facts_are_the_ends_that_decide(value, facts):
    found = conclude("value", [[2, 9], [9, 2]], 6, value=value, rtol="1/2").facts
    assert (found["error"], found["tolerance"], found["bounds"]) == (*facts, (6, 8))


EDGE = F(12, 10**12)  # 1e-12 of moving all the mass at a cost of 3


@pytest.mark.parametrize(
    ("low", "value", "expected"),
    [
        (0, 6, "certified"),
        (0, 6 + HAIR, "refuted"),
        (-EDGE, 5, "certified"),
        (-EDGE - HAIR, 5, "undecided"),
        (-EDGE - HAIR, 7, "refuted"),
        (-100, 7, "undecided"),
        (-100, 51, "refuted"),
    ],
)
def test_an_optimum_counts_as_zero_only_if_both_bounds_do(low, value, expected):
    assert verdict("value", [[0, 3], [5, 0]], low, value=value, rtol="1/2") == expected


def test_an_optimum_that_may_be_zero_gets_the_least_allowance():
    assert verdict("value", [[0, 3], [5, 0]], -100, value=50, rtol=2) == "undecided"


def test_an_optimum_of_zero_without_a_scale_or_without_rtol_has_no_proviso():
    for cost, rtol in (([[0, 0], [0, 0]], 1), ([[0, 3], [5, 0]], 0)):
        found = conclude("value", cost, 0, value=1, rtol=rtol)
        assert found.verdict == "refuted" and "At an optimum" not in found.statement
    assert "At an optimum" not in conclude("value", [[0, 3], [5, 0]], 0, value=0, rtol=1).statement


@pytest.mark.parametrize(("share", "expected"), [(1, "certified"), (1 + HAIR, "refuted")])
def test_the_edge_of_a_negligible_optimum(share, expected):
    stray = EDGE * share / 3
    problem = {"a": [4], "b": [4 - stray, stray], "cost": [[0, 3]], "value": 1, "rtol": "1/2", "atol": 0}
    evidence = {"plan": sparse([problem["b"]]), "potentials": {"u": [0], "v": [0, 3]}}
    assert Certificate("transport.value", problem, evidence).conclusion.verdict == expected


def diagonal_step(share, **question):
    """A share of the mass moves by the square root of 2, which is also the smallest nonzero cost."""
    problem = {"a": [1], "b": [1 - share, share], "x": [[0, 0]], "y": [[0, 0], [1, 1]], "metric": "euclidean"}
    evidence = {"plan": sparse([problem["b"]]), "potentials": {"u": [0], "v": [0, ROOT_2_DOWN]}}
    kind = "value" if "value" in question else "bracket" if question else "optimum"
    return Certificate(f"transport.{kind}", problem | {"rtol": 1, "atol": 0} | question, evidence).conclusion


ROOT_2_DOWN, ROOT_2_UP = F("1.41421356237309504880"), F("1.41421356237309504881")


def test_an_irrational_scale_decides_only_outside_its_bounds():
    assert diagonal_step(F(0), value=ROOT_2_DOWN).verdict == "certified"
    assert diagonal_step(F(0), value=ROOT_2_UP + HAIR).verdict == "refuted"
    with pytest.raises(Rejected, match="too wide"):
        diagonal_step(F(0), value=ROOT_2_UP)


def test_an_irrational_optimum_gets_bounds():
    found = diagonal_step(F(1))
    assert found.facts["bounds"] == (ROOT_2_DOWN, ROOT_2_UP)
    assert found.facts["value"] == found.facts["primal_objective"] == ROOT_2_DOWN
    assert "between 1.41421356237 and 1.41421356238" in found.statement
    assert found.statement.endswith("That plan is a Monge map.")
    facts = diagonal_step(F(1), plan=sparse([[0, 1]])).facts
    assert facts["excess"] == (ROOT_2_DOWN - ROOT_2_UP, ROOT_2_UP - ROOT_2_DOWN)
    assert facts["plan_cost_bounds"] == (F("1.41421356237309"), F("1.41421356237310"))


@pytest.mark.parametrize(
    ("entry", "low", "p", "value", "atol", "expected"),
    [
        (9, 36, 1, 9, 0, "certified"),
        (9, 36, 2, 3, 0, "certified"),
        ("4/9", "16/9", 2, "2/3", 0, "certified"),
        (9, 16, 2, "5/2", "1/2", "certified"),
        (9, 16, 2, 2, "1/2", "undecided"),
        (9, 16, 2, 3, "1/2", "undecided"),
        (9, -16, 2, "3/2", "3/2", "certified"),
        (9, 16, 1, 4, 4, "undecided"),
        (2, 8, 2, ROOT_2_DOWN, "1e-20", "certified"),
        (2, 8, 2, ROOT_2_DOWN, "1e-21", "refuted"),
    ],
)
def test_a_distance_is_the_root_of_the_cost_of_a_unit(entry, low, p, value, atol, expected):
    assert verdict("value", [[entry] * 2] * 2, low, p=p, value=value, atol=atol) == expected


def test_an_irrational_root_is_enclosed():
    low, high = answers._distance((F(2), F(2)), F(3), 2)
    assert low**2 < F(2, 3) < high**2 and high - low < 1e-30


@pytest.mark.parametrize(
    ("plan", "fault", "miss"),
    [
        ([[2, 0], [0, 2]], None, 0),
        ([[3, 0], [0, 2]], None, 1),
        ([[3, -1], [-1, 3]], None, 0),
        ([[2, 0], [0, 1 - HAIR]], "row 1 sums to", 1 + HAIR),
        ([[2, 0], [2, 0]], "column 0 sums to 4, but b[0] is 2", 2),
        ([[3, -1], [-1 - HAIR, 3]], "plan[1][0] is negative", HAIR),
        ([[2, HAIR], [0, 2]], "plan[0][1] puts 1e-40 on a forbidden pair", HAIR),
        ([[0, 0], [0, 0]], "row 0 sums to 0", 2),
    ],
)
def test_each_fault_of_a_plan_is_found_at_its_edge(plan, fault, miss):
    found = conclude("plan", [[0, INF], [0, 0]], 0, plan=sparse(plan), rtol="1/4")
    assert (found.facts["marginal_error"], found.facts["marginal_tolerance"]) == (miss, 1)
    assert found.verdict == ("refuted" if fault else "certified")
    assert not fault or fault in found.notes[0]


def test_an_empty_plan_or_a_listed_zero_uses_no_forbidden_pair():
    listed = {"rows": [0, 0, 1], "columns": [0, 1, 1], "amounts": [2, 0, 2]}
    for plan in (listed, sparse([[0, 0], [0, 0]])):
        assert verdict("plan", [[0, INF], [0, 0]], 0, plan=plan, rtol=1) == "certified"
    assert "negative" not in conclude("bracket", [[0, INF], [0, 0]], 0, plan=listed).statement


def test_a_bracket_bounds_the_excess_of_the_clipped_plan():
    found = conclude("bracket", [[2, 9], [9, 2]], 6, plan=sparse([[3, "-1/2"], [1, 1]]))
    assert found.facts == {"bounds": (6, 8), "plan_cost": 17, "excess": (9, 11), "marginal_error": 2}
    assert "with its negative entries set to 0" in found.statement


def test_a_cost_that_floats_cannot_decide_is_priced_exactly(monkeypatch):
    monkeypatch.setattr(model, "EXACT_ENTRIES", 0)
    for swap, expected in ((1, "certified"), (1 + HAIR, "refuted")):
        found = conclude("plan", [[1, swap], [1, 1]], 4, plan=sparse([[0, 2], [2, 0]]))
        assert (found.verdict, found.facts["plan_cost"]) == (expected, 2 + 2 * swap)
