"""Partial transport, beside scipy's LP and assignment solvers and POT."""

import json
from fractions import Fraction
from pathlib import Path

import numpy as np
import ot
import pytest
from scipy.optimize import linear_sum_assignment, linprog

import verify
from verify import InputError, Transport
from verify.kernel.certificate import replay
from verify.kernel.errors import Rejected


def by_linprog(a, b, cost, mass):
    m, n = cost.shape
    sums = np.vstack([np.kron(np.eye(m), np.ones(n)), np.kron(np.ones(m), np.eye(n))])
    bounds = [(0, 0 if np.isinf(x) else None) for x in cost.flat]
    return linprog(np.nan_to_num(cost.ravel(), posinf=0), sums, [*a, *b], np.ones((1, m * n)), [mass], bounds)


@pytest.mark.parametrize("seed", range(20))
def test_against_an_lp_solver(seed):
    rng = np.random.default_rng(seed)
    m, n = rng.integers(1, 6, 2)
    a, b = (rng.integers(0, 4, k) + np.eye(k)[0] for k in (m, n))
    cost = np.where(rng.random((m, n)) < seed % 3 / 3, np.inf, rng.normal(size=(m, n)))
    mass = min(a.sum(), b.sum()) * rng.choice([0.25, 0.75, 1])
    problem, truth = Transport(a, b, cost, mass=mass), by_linprog(a, b, cost, mass)
    result = problem.solve(["pivots", "pot"][seed % 2])
    assert result.verdict == ("certified" if truth.success else "refuted")
    if truth.success:
        assert float(result.value) == pytest.approx(truth.fun)
        assert (
            problem.check(truth.x.reshape(m, n)).verdict
            == problem.check_cost(truth.fun).verdict
            == "certified"
        )
        assert problem.check_cost(truth.fun + 0.01).verdict == "refuted"
        worst = by_linprog(a, b, np.where(np.isinf(cost), cost, -cost), mass)
        assert (problem.check(worst.x.reshape(m, n)).verdict == "certified") == (
            -worst.fun < truth.fun + 1e-9
        )


def test_rectangular_assignment():
    cost = np.random.default_rng(0).integers(0, 1000, (30, 50))
    result = Transport(np.ones(30), np.ones(50), cost, mass=30).solve("pot")
    assert result.value == cost[linear_sum_assignment(cost)].sum()
    assert [(source, amount) for source, _, amount in result.plan] == [(i, 1) for i in range(30)]


@pytest.mark.parametrize("metric", ["euclidean", "sqeuclidean", "cityblock"])
def test_points(metric):
    rng = np.random.default_rng(1)
    x, y, a, b = rng.random((5, 2)), rng.random((6, 2)), ot.unif(5), ot.unif(6)
    cost, problem = ot.dist(x, y, metric), Transport.from_points(x, y, metric=metric, mass=0.7)
    plan = ot.partial.partial_wasserstein(a, b, cost, m=0.7)
    assert float(problem.solve("pivots").value) == pytest.approx((plan * cost).sum())
    assert problem.check(plan).verdict == "certified"
    assert problem.check(np.outer(a, b) * 0.7).verdict == "refuted"


@pytest.mark.parametrize(
    ("plan", "verdict", "note"),
    [
        ([[1, 0, 0], [0, 0, 0]], "certified", ""),
        ([[1 + 1e-7, 0, 0], [0, -1e-9, 0]], "certified", ""),
        ([[0.9, 0, 0], [0, 0, 0]], "refuted", "moves 9/10, but mass is 1"),
        ([[0, 0, 0], [0, 1, 0]], "refuted", "costs more"),
        ([[1, 0, 0], [0.5, -0.5, 0]], "refuted", "The plan"),
        ([[0.9, 0, 0.1], [0, 0, 0]], "refuted", "1/10"),
        ([[1, 0, 1e-9 / 3], [0, 0, 0]], "unknown", "forbidden"),
        ([[0, 0, 0], [0, 0, 0]], "refuted", "moves 0"),
    ],
)
@pytest.mark.parametrize("shift", [0, 10**9])
def test_a_plan_is_judged_at_the_scale_of_what_it_moves(plan, verdict, note, shift):
    """Neither the weight that stays, a big M, nor a constant in the costs excuses a fault."""
    cost = np.array([[1, 4, np.inf], [2, 3, 1e12]]) + shift
    result = Transport([1e6, 1e6], [1, 1e6, 1e6], cost, mass=1).check(plan)
    assert result.verdict == verdict and note in "".join(result.notes)


def test_a_plan_that_was_saved_with_few_digits_is_not_refuted():
    result = Transport(None, [2], [[1], [2], [3]], mass=1).check([[0.333]] * 3)
    assert result.verdict == "unknown" and "few digits" in result.notes[0]


def test_a_mass_that_is_too_large_by_rounding_is_cut():
    thirds = [1 / 3] * 3
    assert "cut by 1e-16" in Transport(thirds, [2], [[1], [2], [3]], mass=1).solve("pivots").notes[0]
    assert Transport([0.3, 5], [9], [[1], [np.inf]], mass=0.1 + 0.2).solve("pivots").value == Fraction(3, 10)
    assert (
        Transport([10**12, 5], [10**13], [[1], [np.inf]], mass=10**12 + 1).solve("pivots").feasible is False
    )


@pytest.mark.parametrize(
    ("ask", "message"),
    [
        (lambda: Transport([1], [2], [[1]], mass=1.5), "total 1"),
        (lambda: Transport([1], [2], [[1]], mass=0), "positive"),
        (lambda: Transport([1], [2], [[1]], mass=1, unbalanced=1), "not both"),
        (lambda: Transport([1], [2], [[1]], mass=1).entropic(1), "only solve"),
        (lambda: Transport([1], [2], [[1]], mass=1).check_map([0]), "only solve"),
        (lambda: Transport([1], [2], [[1]], mass=1).entropic_plan(1), "only solve"),
    ],
)
def test_refusals(ask, message):
    with pytest.raises(InputError, match=message):
        ask()


@pytest.mark.parametrize(
    "change", [{"value": "3"}, {"value": "5"}, {"mass": "3"}, {"w": "4"}, {"a": ["3", "1"], "b": ["2", "3"]}]
)
def test_a_forged_optimum_is_rejected(change):
    document = Transport([2, 1], [1, 3], [[1, 4], [2, 3]], mass=2).solve("pivots").certificate.document()
    document["problem"]["at"] |= change
    document["conclusion"]["facts"] = {}
    with pytest.raises(Rejected, match="hypothesis"):
        replay(document)


def test_the_command(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    problem = {"a": [2, 1], "b": [1, 3], "cost": [[1, 4], [2, 3]]}
    Path("p.json").write_text(json.dumps(problem))
    Path("q.json").write_text(json.dumps(problem | {"mass": 2}))
    Path("plan.csv").write_text("1,1\n0,0\n")
    solve = ("--method", "pivots", "--json")
    assert cli("transport", "p.json", "--mass", "2", *solve, "--certificate", "c.json").json["value"] == "4"
    assert cli("transport", "q.json", *solve).json["plan"] == [[0, 0, "1"], [1, 1, "1"]]
    assert verify.replay("c.json").value == 4
    assert cli("transport", "q.json", "--plan", "plan.csv").status == 1
    assert cli("transport", "q.json", "--mass", "1").status == 2
