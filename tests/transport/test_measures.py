"""What results report, against exact arithmetic or Arb, on inputs where rounding does its worst."""

import itertools
import math
import random
from fractions import Fraction as F

import numpy as np
import pytest
from flint import arb, ctx, fmpz

from tests.transport.helpers import COSTS, INF, decided, rational
from verify.allowances import Tolerance
from verify.coupling import costs, entropic, model, plans
from verify.coupling.costs import Distances, Matrix, doubtful, reduced_floor
from verify.kernel import enclosures
from verify.kernel.arrays import Numbers
from verify.kernel.numbers import ball
from verify.kernel.numeric import pairs
from verify.migration.transport import _smallest_nonzero as smallest_nonzero

U = F(1, 2**53)
HAIR = F(1, 10**500)


@pytest.fixture(autouse=True)
def small_inputs_take_the_fast_paths(monkeypatch):
    for module in (costs, entropic, model, pairs):
        monkeypatch.setattr(module, "BLOCK", 6)
    for module in (model, plans):
        monkeypatch.setattr(module, "EXACT_ENTRIES", 0)
    with ctx.workprec(200):
        yield


def vector(entries):
    return Numbers.read(list(entries), "a vector", 1).scaled()


def built(arguments):
    return Matrix(*arguments) if len(arguments) == 1 else Distances(*arguments)


def distance(p, q, metric):
    """Rounded down at the 700th digit, if it is irrational."""
    if metric == "chebyshev":
        return max(abs(F(s) - F(t)) for s, t in zip(p, q, strict=True))
    if metric == "minkowski:3":
        top, bottom = sum(abs(F(s) - F(t)) ** 3 for s, t in zip(p, q, strict=True)).as_integer_ratio()
        return F(int(fmpz(top * bottom**2 * 10**2100).root(3)), bottom * 10**700)
    total = sum(abs(F(s) - F(t)) ** (1 if metric == "cityblock" else 2) for s, t in zip(p, q, strict=True))
    top, bottom = total.as_integer_ratio()
    return F(math.isqrt(top * bottom * 10**1400), bottom * 10**700) if metric == "euclidean" else total


CLOUDS = {
    "whole": [0, 1, 5, -7],
    "large": [0, 10**8 + 1, 3 * 10**8, 10**16 + 1, 10**16 + 4],
    "thirds": [0, F(1, 3), F(-2, 7), F(5, 3)],
    "small": [0, F(1, 3 * 10**30), F(2, 7 * 10**30)],
    "clustered": [0, *(10**6 + F(k, 3 * 10**10) for k in range(5))],
}
METRICS = [name.replace("minkowski", "minkowski:3") for name in costs.METRICS]
KINDS = [*COSTS, *itertools.product(CLOUDS, METRICS)]
each_kind = pytest.mark.parametrize("kind", KINDS, ids=str)


def examples(kind, count=6):
    """A generator of random numbers, a cost with 5 rows, and its true entries."""
    rng = random.Random(str(kind))
    for _ in range(count):
        n = rng.choice([1, 2, 3, 7])
        if kind in COSTS:
            entries = [rng.choices(COSTS[kind], k=n) for _ in range(5)]
            yield rng, Matrix(entries), np.array([list(map(rational, row)) for row in entries], dtype=object)
        else:
            dimension, (cloud, metric) = rng.randint(1, 3), kind
            x, y = ([rng.choices(CLOUDS[cloud], k=dimension) for _ in range(k)] for k in (5, n))
            yield rng, Distances(x, y, metric), np.array([[distance(p, q, metric) for q in y] for p in x])


def allowed_pairs(truth):
    return [pair for pair in np.ndindex(truth.shape) if truth[pair] != INF]


def tight_potentials(rng, truth, nudge):
    """Each row has a pair whose reduced cost is -nudge, unless that pair is forbidden."""
    v = rng.choices(rng.choice([[0], [0, 1, -3], [F(1, 3), F(-(10**17), 7)]]), k=truth.shape[1])
    chosen = ((row[j], v[j]) for row in truth for j in [rng.randrange(len(v))])
    return [0 if c == INF else c - w + nudge for c, w in chosen], v


@each_kind
def test_every_negative_reduced_cost_is_in_doubt(kind):
    for (rng, cost, truth), nudge in itertools.product(examples(kind), (HAIR, 1)):
        u, v = tight_potentials(rng, truth, nudge)
        found = [pair for batch in doubtful(cost, vector(u), vector(v)) for pair in zip(*batch, strict=True)]
        allowed = allowed_pairs(truth)
        assert {(i, j) for i, j in allowed if truth[i, j] < u[i] + v[j]} <= set(found) <= set(allowed)
        assert len(found) == len(set(found))


@pytest.mark.parametrize(
    ("cost", "u", "v"),
    [
        (([[1 - HAIR]],), 1, 0),
        (([[1]],), 10**17 + 2, -(10**17)),
        (([[1]],), 1, HAIR),
        (([[1]],), 1 + HAIR, HAIR),
        (([[-1e17]],), 1 - 10**17, 0),
        (([[F(51, 100) / 2**1074]],), F(49, 100) / 2**1074, F(49, 100) / 2**1074),
        (([[0]], [[1 - HAIR]], "cityblock"), 1, 0),
        (([[0, 0]], [[2 * 10**8, 2 * 10**4]], "euclidean"), 2 * 10**8 + 1, 0),
    ],
)
def test_a_violation_that_rounding_hides_is_in_doubt(cost, u, v):
    assert [len(rows) for rows, _ in doubtful(built(cost), vector([u]), vector([v]))] == [1]


@each_kind
def test_the_floor_is_just_below_each_reduced_cost(kind):
    for (rng, cost, truth), unit in itertools.product(examples(kind, 3), (F(1, 10**9), F(1, 3), F(10**9))):
        u, v = tight_potentials(rng, truth, unit)
        floor, allowed = reduced_floor(cost, vector(u), vector(v), unit, 600), allowed_pairs(truth)
        for i, j in np.ndindex(truth.shape):
            if (i, j) not in allowed:
                assert floor[i, j] == 600
            elif (true := min((truth[i, j] - u[i] - v[j]) / unit, 600)) > -1e300:
                slack = 4 * U * abs(true)
                rounded = truth[i, j] / unit / 10**20 if "euclidean" in kind else 0
                assert true - slack - rounded - F(1, 10**8) <= F(floor[i, j]) <= true + slack


@each_kind
def test_the_smallest_nonzero_cost(kind):
    for _, cost, truth in examples(kind):
        least = min((abs(c) for c in truth.flat if c not in (0, INF)), default=0)
        low, high = smallest_nonzero(cost)
        assert low <= least <= high <= low * (1 + F(1, 10**20))


def test_the_smallest_distance_may_not_have_the_smallest_float():
    gap = 1 + F(1, 10**9)
    cost = Distances([[0], [2**30]], [[gap], [2**30 + gap**2]], "cityblock")
    assert cost.floats[1, 1] < cost.floats[0, 0] and smallest_nonzero(cost) == (gap, gap)


@pytest.mark.parametrize(
    ("cost", "truth", "amount"),
    [
        (([[0], [HAIR]],), HAIR, 10**30),
        (([[0], [10**60]], [[10**60 + 10**40]], "cityblock"), 10**40, 10**30),
        (([[0], [10**60]], [[10**60 + 10**40]], "cityblock"), 10**40, F(1, 10**324)),
    ],
    ids=range(3),
)
def test_a_cost_whose_float_is_zero_is_still_paid(cost, truth, amount):
    cost = built(cost)
    low, high = model.price(cost, np.array([1]), np.array([0]), Numbers.read([amount], "amounts"), False)
    assert cost.floats[1, 0] == 0 and low <= truth * amount <= high


@each_kind
def test_the_price_encloses_the_cost(kind):
    for (rng, cost, truth), scale in itertools.product(examples(kind, 3), (1, F(1, 10**322), 10**30, HAIR)):
        used = allowed_pairs(truth)
        amounts = [scale * F(rng.randint(1, 9), 7) for _ in used]
        rows, columns = np.array(used, dtype=int).reshape(-1, 2).T
        low, high = model.price(cost, rows, columns, Numbers.read(amounts, "amounts"), False)
        assert low <= sum(x * truth[pair] for x, pair in zip(amounts, used, strict=True)) <= high


@pytest.mark.parametrize("amount", [F(1, 3), F(1, 10), F(1, 3 * 10**321), F(10**308, 3), F(10**400)])
@pytest.mark.parametrize("excess", [0, HAIR], ids=["at", "past"])
def test_a_long_row_is_judged_as_its_exact_sum_is(amount, excess):
    n = 200
    for amounts in ([amount] * n, [amount] * (n // 2) + [-amount] * (n // 2 - 1) + [amount / 1000]):
        total, rtol = sum(amounts), F(1, 4)
        problem = model.Model({"a": [total / (1 + rtol + excess)], "b": [1] * n, "cost": np.zeros((1, n))})
        plan = plans.Plan({"rows": [0] * n, "columns": list(range(n)), "amounts": amounts}, problem)
        allowed, true = rtol * problem.mass, total - problem.mass
        for tolerance in (Tolerance(0, allowed), Tolerance(rtol, 0)):
            assert (plan.worst_miss(0, tolerance)[2] is not None) == (excess > 0)
        for clear in (0, problem.mass):
            assert true <= plan.worst_miss(0, Tolerance(0, clear))[0] < problem.mass
        sums, radius = plan.sums(0, slice(None), False)
        assert abs(sums[0] - total) <= radius


def test_a_sum_that_cancels_is_not_trusted_to_floats():
    problem = model.Model({"a": [1, 1], "b": [1, 1, 1], "cost": np.zeros((2, 3))})
    places = {"rows": [0, 0, 0, 1], "columns": [0, 1, 2, 0]}
    plan = plans.Plan(places | {"amounts": [10**17, 3, -(10**17), 1]}, problem)
    assert "row 0 sums to 3," in plan.worst_miss(0, Tolerance(0, F(3, 2)))[2]


def test_exp_and_log_where_their_series_are_slowest():
    x = np.array([0, 0.3465, -0.3465, 0.35, 699.9, -699.9])
    for argument, value in zip(x.tolist(), enclosures.exp(x).tolist(), strict=True):
        assert abs(arb(value) / arb(argument).exp() - 1) < (100 + 2 * abs(argument)) * 2.0**-53
    y = np.array([0.5, 1, 1.001, 0.999, 3, 1e300, 5e-324])
    for argument, value in zip(y.tolist(), enclosures.log(y).tolist(), strict=True):
        assert abs(arb(value) - arb(argument).log()) < enclosures.LOG_ERROR * (1 + abs(value)) / 2


@pytest.mark.parametrize(
    "amounts", [[1.0], [0.1], [1 / math.e], [1e-296], [1e-280], [1e200], [0.0, 3.0], [0.3, 2.0] * 7], ids=str
)
def test_x_log_x_is_enclosed_even_if_each_amount_is_off(amounts):
    low, high = map(ball, entropic.sum_x_log_x(np.array(amounts)))
    for factor in (1 - 4 * U, 1 + 4 * U):
        assert low < sum(x * x.log() for x in (ball(F(x) * factor) for x in amounts if x)) < high
    assert high - low < 1e-10 * sum(amounts) + 1e-289


@pytest.mark.parametrize("t", [0, F(1, 3), -2, 599, F(4001, 7)])
@pytest.mark.parametrize("counted", [False, True])
def test_entropic_bounds_are_just_outside_the_two_objectives(t, counted):
    """One pair with mass 3 and cost 5, at epsilon 2. The potentials make (u + v - c) / epsilon equal t."""
    plan = {"rows": [0], "columns": [0], "amounts": [3]}
    if counted:
        plan = {"rows": [], "columns": [], "amounts": [], "counts": [[6]], "unit": "1/2"}
    potentials = {"u": [1], "v": [4 + 2 * t]}
    evidence = {"plan": plan, "potentials": {"u": [1], "v": [3]}, "entropic_potentials": potentials}
    problem = {"a": [3], "b": [3], "cost": [[5]], "epsilon": 2}
    facts = decided("entropic", problem, evidence).facts
    (low, high), gibbs = map(ball, facts["bounds"]), 2 * ball(F(t)).exp()
    assert enclosures.EXP_ERROR < (ball(F(21 + 6 * t)) - gibbs - low) / gibbs < 1e-9
    assert 0 < high - (15 + 6 * arb(3).log()) < 1e-9
    assert facts["cost_bounds"][0] == 12 and 15 <= facts["cost_bounds"][1] < 15.001


def test_the_objective_of_a_given_plan_is_enclosed():
    plan, potentials = {"rows": [0], "columns": [0], "amounts": [3]}, {"u": [0], "v": [5]}
    evidence = {"plan": plan, "potentials": potentials, "entropic_potentials": potentials}
    problem = {"a": [3], "b": [3], "cost": [[5]], "epsilon": 2, "plan": plan, "rtol": 1, "atol": 0}
    problem["marginals"] = {"rtol": 0, "atol": 0}
    facts = decided("entropic_plan", problem, evidence).facts
    low, high = map(ball, facts["plan_objective"])
    assert low < 15 + 6 * arb(3).log() < high < low + 1e-9
