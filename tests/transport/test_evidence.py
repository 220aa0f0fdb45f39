"""Malformed problems and forged evidence, with no search to repair them."""

from fractions import Fraction as F

import numpy as np
import pytest

from tests.transport.helpers import INF, decided
from verify.kernel.arrays import Numbers
from verify.kernel.errors import InputError, Rejected

FREE = {"a": [2, 2], "b": [2, 2], "cost": [[0, 0], [0, 0]]}
ONE = {"a": [1], "b": [1]}
ZEROS = {"u": [0, 0], "v": [0, 0]}
DIAGONAL = {"rows": [0, 1], "columns": [0, 1], "amounts": [2, 2]}
COUNTED = {"rows": [], "columns": [], "amounts": [], "counts": [[1, 1], [1, 1]], "unit": 1}
EVIDENCE = {"plan": DIAGONAL, "potentials": ZEROS, "entropic_potentials": ZEROS}
EXACTLY = {"rtol": 0, "atol": 0}


def conclude(kind, problem, **evidence):
    return decided(kind, problem, EVIDENCE | evidence)


def points(x, y, metric="cityblock"):
    return ONE | {"x": [x], "y": [y], "metric": metric}


@pytest.mark.parametrize(
    ("problem", "message"),
    [
        (FREE | {"a": [4]}, "a has 1 weight"),
        (FREE | {"b": [1, 1, 2]}, "b has 3 weight"),
        (FREE | {"a": [5, -1]}, r"a\[1\] is negative"),
        (FREE | {"b": ["-1e-400", 4]}, r"b\[0\] is negative"),
        (FREE | {"a": [0, 0]}, "total mass of a is 0"),
        (FREE | {"a": [[2, 2]]}, "dimension"),
        (FREE | {"cost": [0, 0]}, "dimension"),
        (FREE | {"cost": [[0, 0], [-INF, INF]]}, "-inf"),
        (FREE | {"cost": np.zeros((0, 2))}, "at least one"),
        (FREE | {"cost": np.zeros((2, 0))}, "at least one"),
        (points([0], [1], "cosine"), "not 'cosine'"),
        (points([], []), "0 coordinate"),
        (points([0], [1, 1]), "1 coordinate.*y 2"),
        (points([0], [F(1e-100) / 2]), "spread"),
        (points([0], [F(1e100) / 2]), "spread"),
    ],
)
def test_a_malformed_problem_is_refused(problem, message):
    with pytest.raises(InputError, match=message):
        conclude("optimum", problem)


@pytest.mark.parametrize(
    ("plan", "reason"),
    [
        (DIAGONAL | {"columns": [0]}, "each pair once"),
        (DIAGONAL | {"rows": [1, 0]}, "each pair once"),
        (DIAGONAL | {"amounts": [2]}, "one amount"),
        ({"rows": [0, 0, 1], "columns": [0, 1, 1], "amounts": [2, 0, 2]}, "not positive"),
        (DIAGONAL | {"amounts": Numbers.ratio(np.array([1, 1], dtype=object), 0)}, "exact numbers"),
        (DIAGONAL | {"amounts": Numbers.ratio(np.array([2.0, 2], dtype=object), 1)}, "exact numbers"),
        (DIAGONAL | {"amounts": Numbers.ratio(np.zeros(0, dtype=np.int64), 1)}, "exact numbers"),
        (COUNTED | {"counts": [[2]]}, "shape or unit"),
        (COUNTED | {"unit": 0}, "shape or unit"),
        (COUNTED | {"unit": -1}, "shape or unit"),
        (COUNTED | {"counts": [[3, -1], [-1, 3]]}, "outside"),
        (DIAGONAL | {"amounts": [2, 1]}, "Plan.X. fails"),
        (COUNTED, "list every amount"),
    ],
)
def test_a_forged_plan_is_rejected(plan, reason):
    with pytest.raises(Rejected, match=reason):
        conclude("optimum", FREE, plan=plan)


@pytest.mark.parametrize(
    ("kind", "problem", "message"),
    [
        ("plan", {"plan": DIAGONAL | {"amounts": [2]}}, "one amount"),
        ("value", {"value": 0, "p": 0}, "from 1 to 2"),
        ("value", {"value": 0, "p": 3}, "from 1 to 2"),
        ("entropic", {"epsilon": 0}, "positive"),
        ("entropic", {"epsilon": "9e-301"}, "limits"),
        ("entropic", {"epsilon": "2e300"}, "limits"),
        ("entropic", {"epsilon": 1, "a": [F(1e-100), 0]}, "entropic limits"),
        ("entropic", {"epsilon": 1, "a": [F(1e100), 0]}, "entropic limits"),
    ],
)
def test_a_malformed_question_is_refused(kind, problem, message):
    with pytest.raises(InputError, match=message):
        conclude(kind, FREE | EXACTLY | problem)


@pytest.mark.parametrize("epsilon", ["1e-300", "1e300"])
def test_epsilon_may_be_at_its_limit(epsilon):
    low, high = conclude("entropic", FREE | {"epsilon": epsilon}).facts["bounds"]
    assert low <= 0 <= high  # the best plan is all ones


TINY_UNIT = DIAGONAL | {"amounts": [2 - F(1e-200)] * 2, "counts": [[0, 1], [1, 0]], "unit": F(1e-200)}


@pytest.mark.parametrize(
    ("kind", "problem", "evidence", "reason"),
    [
        ("infeasible", {}, {"sources": [2]}, "outside"),
        ("infeasible", {}, {"sources": [0, 1]}, "fit"),
        ("value", {"value": 0, "p": 1, "cost": [[0, 1], [-1, 0]]}, {}, "no distance"),
        ("value", {"value": 0}, {"potentials": ZEROS | {"u": [-1, 0]}}, "too wide"),
        ("bracket", {"plan": DIAGONAL | {"columns": [0, 0]}, "cost": [[0, 0], [INF, 0]]}, {}, "given plan"),
        ("entropic", {"epsilon": 1}, {"plan": COUNTED | {"counts": [[2, 0], [2, 0]]}}, "Plan.X. fails"),
        ("entropic", {"epsilon": 1}, {"plan": COUNTED | {"counts": [[2, 2], [0, 0]]}}, "Plan.X. fails"),
        ("entropic", {"epsilon": 1, "cost": [[0, INF], [0, 0]]}, {"plan": COUNTED}, "forbidden"),
        ("value", {"value": 0, "cost": [[0, 1], [-1, 0]]}, {}, "Prices.u, v. fails"),
        ("infeasible", {"cost": [["1e400"] * 2] * 2}, {"sources": [0]}, "fit"),
        ("infeasible", {"b": [2, 2], "cost": [[0, INF], [0, 0]]}, {"sources": [0, 0]}, "fit"),
        ("entropic", {"epsilon": 1}, {"plan": TINY_UNIT}, "unit is too small"),
        ("entropic", {"epsilon": 1}, {"entropic_potentials": ZEROS | {"u": [0, 601]}}, "far too large"),
        ("entropic", {"epsilon": 1}, {"entropic_potentials": ZEROS | {"u": [0, "x"]}}, "finite number"),
    ],
)
def test_evidence_that_shows_nothing_is_rejected(kind, problem, evidence, reason):
    with pytest.raises(Rejected, match=reason):
        conclude(kind, FREE | EXACTLY | problem, **evidence)


@pytest.mark.parametrize("entry", [-1, "-1e-400"])
def test_a_negative_cost_gives_no_distance(entry):
    problem = FREE | EXACTLY | {"cost": [[0, 1], [entry, 0]], "value": 0}
    potentials = {"u": [1, 0], "v": [-1, 0]}
    assert conclude("value", problem, potentials=potentials).verdict == "certified"
    with pytest.raises(Rejected, match="no distance"):
        conclude("value", problem | {"p": 1}, potentials=potentials)


@pytest.mark.parametrize(("count", "ending"), [(12, "10, 11] hold 12,"), (13, "10, 11, ...] hold 13,")])
def test_hall_s_condition_names_the_sources_and_the_shortfall(count, ending):
    problem = {"a": [1] * count, "b": [count - 2, 2], "cost": [[INF, 0]] * count}
    found = conclude("infeasible", problem, sources=list(range(count)))
    assert (found.facts["feasible"], found.facts["targets"]) == (False, [1])
    assert found.facts["shortfall"] == count - 2
    assert ending in found.notes[0]


@pytest.mark.parametrize(
    ("a", "b", "plan", "monge"),
    [
        ([1, 0, 1], [2], [[1], [0], [1]], {"monge": True, "monge_map": (0, None, 0)}),
        ([2, 0], [1, 0, 1], [[1, 0, 1], [0, 0, 0]], {"monge": False}),
        # Each of these has a Monge map, though the plan splits a source.
        ([2, 2], [2, 2], [[1, 1], [1, 1]], {}),
        ([2, 1, 1], [2, 2], [[1, 1], [1, 0], [0, 1]], {}),
        ([2, 2, 2], [4, 2], [[1, 1], [1, 1], [2, 0]], {}),
        ([2, 1, 1], [3, 1], [[1, 1], [1, 0], [1, 0]], {}),
    ],
)
def test_a_monge_map_is_denied_only_by_the_count(a, b, plan, monge):
    rows, columns = np.nonzero(plan)
    facts = conclude(
        "optimum",
        {"a": a, "b": b, "cost": np.zeros_like(plan)},
        plan={"rows": rows, "columns": columns, "amounts": np.array(plan)[rows, columns]},
        potentials={"u": [0] * len(a), "v": [0] * len(b)},
    ).facts
    assert {name: fact for name, fact in facts.items() if "monge" in name} == monge


def test_rescaling_is_noted():
    assert conclude("optimum", FREE).notes == ()
    found = conclude("optimum", FREE | {"b": [3, 3]})
    assert "(scaled by 2/3)" in found.statement and "total of a, 4" in found.notes[0]


def optimum(cost, amounts, u, v, rows=(0, 0, 1, 1), columns=(0, 1, 0, 1)):
    plan = {"rows": list(rows), "columns": list(columns), "amounts": amounts}
    problem = {"a": [2, 2], "b": [2, 2], "cost": cost}
    return decided("optimum", problem, {"plan": plan, "potentials": {"u": u, "v": v}})


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        (([[0, 1], [1, 0]], [1, 1, 1, 1], [0, 0], [0, 0]), "objectives differ"),
        (([[0, 1], [1, 0]], [1, 1, 1, 1], [0.5, 0.5], [0, 0]), "Prices.u, v. fails"),
        (([[0, 0], [0, 0]], [3, -1, -1, 3], [0, 0], [0, 0]), "not positive"),
        (([[0, 0], [0, 0]], [1.5, 0.5, 1, 1], [0, 0], [0, 0]), "Plan.X. fails"),
        (([[0, 0], [0, 0]], [1.5, 1, 0.5, 1], [0, 0], [0, 0]), "Plan.X. fails"),
        (([[0, INF], [0, 0]], [1, 1, 1, 1], [0, 0], [0, 0]), "forbidden"),
        (([[0, 0], [0, 0]], [2, 2], [0, 0], [0, 0], [0, -1], [0, 1]), "outside"),
        (([[0, 0], [0, 0]], [1, 1, 2], [0, 0], [0, 0], [0, 0, 1], [0, 0, 1]), "each pair once"),
        (([[0, 0], [0, 0]], [1, 1, 1, 1], [0], [0, 0]), "one potential"),
        (([[0, 0], [0, 0]], Numbers.ratio(np.ones(4, dtype=np.int64), 1), [0, 0], [0, 0]), "exact numbers"),
        (([[0, 0], [0, 0]], Numbers.ratio(np.ones(4, dtype=object), -1), [0, 0], [0, 0]), "exact numbers"),
    ],
)
def test_each_condition_of_optimality_is_checked(arguments, reason):
    with pytest.raises(Rejected, match=reason):
        optimum(*arguments)
