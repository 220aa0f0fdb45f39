"""Entropic values and unbalanced transport, beside POT and closed forms."""

import json
import math
from pathlib import Path

import numpy as np
import ot
import pytest
from scipy.special import kl_div

from verify import InputError, Transport

pytestmark = pytest.mark.filterwarnings("ignore:If reg_type = entropy")


def problem(seed):
    rng = np.random.default_rng(seed)
    return rng.dirichlet(np.ones(4)), rng.dirichlet(np.ones(5)), rng.random((4, 5))


@pytest.mark.parametrize(("seed", "epsilon", "mass"), [(0, 0.05, 1), (1, 2, 30)])
def test_each_of_pots_numbers_passes_only_its_own_check(seed, epsilon, mass):
    a, b, cost = problem(seed)
    transport = Transport(mass * a, mass * b, cost)
    values = {x: ot.solve(cost, mass * a, mass * b, reg=epsilon, reg_type=x).value for x in ("entropy", "kl")}
    values["cost"] = ot.sinkhorn2(mass * a, mass * b, cost, epsilon)
    for meant, value in values.items():
        results = {x: transport.check_entropic_value(value, epsilon, x) for x in ("entropy", "kl")}
        for asked, result in (results | {"cost": transport.check_entropic_cost(value, epsilon)}).items():
            assert result.verdict == ("certified" if asked == meant else "refuted")
            assert asked == meant or meant in result.notes[-1]
    assert transport.check_entropic_cost(values["cost"] * (1 + 1e-5), epsilon).verdict == "refuted"
    assert transport.check_entropic_value(values["kl"] * (1 + 1e-5), epsilon, "KL").verdict == "refuted"


def test_forbidden_pairs_and_points_of_no_weight():
    """The only plan is the diagonal."""
    transport = Transport([0.5, 0.5, 0], [0.5, 0.5], [[1, 0], [np.inf, 3], [-9, -9]])
    assert transport.check_entropic_value(2 + math.log(2), 1, "kl").verdict == "certified"
    assert transport.check_entropic_value(2 - math.log(2), 1, "entropy").verdict == "certified"
    assert transport.check_entropic_cost(2, 1).verdict == "certified"


@pytest.mark.parametrize("convention", ["kl", "entropy"])
def test_unbalanced_against_pot(convention):
    (a, b, cost), epsilon, rho = problem(2), 0.1, (1, 0.3)
    plan = ot.sinkhorn_unbalanced(a, 2 * b, cost, epsilon, rho, reg_type=convention)
    regularizer = kl_div(plan, np.outer(a, 2 * b)) if convention == "kl" else kl_div(plan, 1) - 1
    misses = rho[0] * kl_div(plan.sum(1), a).sum() + rho[1] * kl_div(plan.sum(0), 2 * b).sum()
    objective = (plan * cost).sum() + epsilon * regularizer.sum() + misses
    transport, named = Transport(a, 2 * b, cost, unbalanced=rho), {"convention": convention}
    low, high = transport.entropic(epsilon, **named).bounds
    assert low < objective < high < low * (1 + 1e-6)
    for factor, verdict in ((1, "certified"), (1.01, "refuted")):
        assert transport.check_entropic(plan, epsilon * factor, **named).verdict == verdict
        assert transport.check_entropic_value(objective * factor, epsilon, convention).verdict == verdict
        assert (
            transport.check_entropic_cost((plan * cost).sum() * factor, epsilon, **named).verdict == verdict
        )
    assert transport.check_entropic(plan.astype(np.float32), epsilon, **named).verdict == "certified"
    assert transport.check_entropic(plan.round(3), epsilon, **named).verdict == "unknown"
    assert transport.check_entropic(-plan, epsilon, **named).verdict == "refuted"


@pytest.mark.parametrize(("epsilon", "rho"), [(1, 1), (1e-6, 1), (1e-3, 1e4), (10, 1e-3)])
def test_unbalanced_in_closed_form(epsilon, rho):
    """One pair can be used. Its amount p has 1 + epsilon log(p/6) + rho log(p/2) + rho log(p/3) = 0."""
    transport = Transport([2, 0, 5], [3], [[1], [-7], [np.inf]], unbalanced=rho)
    moved = math.exp(((epsilon + rho) * math.log(6) - 1) / (epsilon + 2 * rho))
    result = transport.entropic(epsilon, convention="kl")
    assert result.plan.ravel() == pytest.approx([moved, 0, 0])
    assert result.bounds[0] < 21 * epsilon + 10 * rho - (epsilon + 2 * rho) * moved < result.bounds[1]


def test_a_huge_penalty_is_bounded_or_explained():
    a, cost = np.array([0.2, 0.3, 0.5]), np.subtract.outer(range(3), range(3)) ** 2
    plan = ot.sinkhorn(a, a[::-1], cost, 1, stopThr=1e-14)
    balanced = (plan * cost).sum() + kl_div(plan, np.outer(a, a[::-1])).sum()
    low, high = Transport(a, a[::-1], cost, unbalanced=1e11).entropic(1, convention="kl").bounds
    assert low < balanced < high
    result = Transport(a, 2 * a, cost, unbalanced=1e30).entropic(1, convention="kl")
    assert result.verdict == "unknown" and "1.0e+30 times epsilon" in result.notes[0]


@pytest.mark.parametrize(
    ("ask", "message"),
    [
        (lambda: Transport([1], [2], [[1]], unbalanced=0), "positive"),
        (lambda: Transport([1], [2], [[1]], unbalanced=[1, 2, 3]), "one number or two"),
        (lambda: Transport([1], [2], [[1]], unbalanced=(1, math.inf)), "finite"),
        (lambda: Transport([1], [2], [[1]], unbalanced=1).solve(), "entropic"),
        (lambda: Transport([1], [2], [[1]], unbalanced=1).check([[1]]), "entropic"),
        (lambda: Transport([1], [2], [[1]], unbalanced=1).entropic(1), "convention"),
        (lambda: Transport([1], [1], [[1]]).check_entropic_value(1, 1, "l2"), "convention"),
    ],
)
def test_refusals(ask, message):
    with pytest.raises(InputError, match=message):
        ask()


def test_the_command(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("p.json").write_text(json.dumps({"a": [1], "b": [1], "cost": [[4]]}))
    command = ("transport", "p.json", "--entropic", "1", "--unbalanced", "1:2", "--convention", "kl")
    assert (
        cli(*command, "--json", "--certificate", "c.json").json["estimate"].startswith("2.528482")
    )  # 4 - 4/e
    assert cli("replay", "c.json").status == 0
    assert cli("transport", "p.json", "--unbalanced", "1").status == 2
