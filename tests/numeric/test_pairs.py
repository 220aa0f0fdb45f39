"""The scan of `u[i] + v[j] <= cost[i, j]` beside plain rational arithmetic."""

import math
import random
from fractions import Fraction

import numpy as np
import pytest

from tests.numeric.test_evaluator import decide
from verify import InputError
from verify.kernel.numeric import evaluator, pairs

GRIDS = {
    "whole": [0, 1, 2, 3, -4],
    "large whole": [0, 1, 10**14 - 1, 10**14, 2**53, -(2**53) - 2, 10**7],
    "decimals": [0.1, 0.2, 0.3, 0.30000000000000004, -0.7, 1],
    "thirds": ["1/3", "2/3", 0.3333333333333333, 1, "1000000000000000000001/1000000000000000000000"],
    "float edges": [1.7e308, -1.7e308, 5e-324, 1e-323, 0.0, 1e-162, 3e-162, 1e99, 1e160],
    "past floats": ["1e400", "-1e400", "1e-400", "-2e-400", 0, 1],
    "far origin": [10**17, 10**17 + 1, 10**17 + 3, 1e17, 1000000000.1, 1000000000.4],
}
NUDGES = [0, 0, 0, 1, -1, *(sign * Fraction(1, 10**n) for sign in (1, -1) for n in (15, 17, 40, 900))]
SQUARES = "sum((x[i, d] - y[j, d])**2 for d in D)"
METRICS = {
    SQUARES: lambda gaps: sum(gap**2 for gap in gaps),
    "sum(abs(x[i, d] - y[j, d]) for d in D)": sum,
    "max(abs(x[i, d] - y[j, d]) for d in D)": max,
    f"sqrt({SQUARES})": None,
}
SIDES = ["u in Real(I)", "v in Real(J)"]


def exactly(rows):
    return [[Fraction(str(x)) for x in row] for row in rows]


def root(square):
    """Exact if it is rational, and otherwise a little below."""
    return Fraction(math.isqrt(square.numerator * square.denominator * 10**80), square.denominator * 10**40)


def near_ties(rng, grid, costs):
    """Potentials that are tight at some pair of each row, and then nudged at one."""
    v = [Fraction(str(rng.choice(grid))) * rng.choice([0, 1]) for _ in costs[0]]
    u = [min(c - y for c, y in zip(row, v, strict=True)) for row in costs]
    k = rng.randrange(len(u))
    u[k] += rng.choice(NUDGES) * rng.choice([1, abs(u[k])])
    return u, v


@pytest.fixture(params=[2, pairs.BLOCK])
def scans(request, monkeypatch):
    """Each scan that is made, in blocks of two sizes."""
    made, scanned = [], evaluator.Evaluator._scanned
    monkeypatch.setattr(pairs, "BLOCK", request.param)
    monkeypatch.setattr(evaluator, "FEW", 0)
    monkeypatch.setattr(evaluator.Evaluator, "_scanned", lambda *given: made.append(1) or scanned(*given))
    return made


@pytest.mark.parametrize("name", GRIDS)
def test_a_matrix_of_costs(name, scans):
    rng, grid, seen = random.Random(name), GRIDS[name], set()
    for _ in range(30):
        m, n = rng.randint(1, 3), rng.randint(1, 3)
        C, F = ([rng.choices(entries, k=n) for _ in range(m)] for entries in (grid, [0, 0, 0, 1]))
        u, v = near_ties(rng, grid, costs := exactly(C))
        truth = all(F[i][j] or u[i] + v[j] <= costs[i][j] for i in range(m) for j in range(n))
        text = rng.choice(["F[i, j] != 0 or u[i] + v[j] <= C[i, j]", "C[i, j] >= v[j] + u[i] or F[i, j] > 0"])
        given = [*SIDES, "C, F in Real(I, J)"]
        assert decide(f"all({text} for i in I for j in J)", given, C=C, F=F, u=u, v=v) == truth
        seen.add(truth)
    assert seen == {True, False} and len(scans) == 30


@pytest.mark.parametrize("name", GRIDS)
def test_distances_between_points(name, scans):
    rng, grid, seen = random.Random(name), GRIDS[name], set()
    for cost, measure in list(METRICS.items()) * 8:
        depth = rng.randint(1, 3)
        x, y = ([rng.choices(grid, k=depth) for _ in range(rng.randint(1, 3))] for _ in "xy")
        gaps = [[[abs(s - t) for s, t in zip(p, q, strict=True)] for q in exactly(y)] for p in exactly(x)]
        costs = [list(map(measure or METRICS[SQUARES], row)) for row in gaps]
        u, v = near_ties(rng, grid, costs if measure else [list(map(root, row)) for row in costs])
        sums = [(p + q, costs[i][j]) for i, p in enumerate(u) for j, q in enumerate(v)]
        truth = all(s <= c if measure else s <= 0 or s * s <= c for s, c in sums)
        given = [*SIDES, "x in Real(I, D)", "y in Real(J, D)"]
        found = decide(f"all(u[i] + v[j] <= {cost} for i in I for j in J)", given, x=x, y=y, u=u, v=v)
        assert found == truth or (found is None and not measure and name in ("float edges", "past floats"))
        seen.add(truth)
    assert seen == {True, False} and scans


@pytest.mark.parametrize(
    ("total", "expected"),
    [
        ("1/u[i] + v[j]", None),  # undefined at one source
        ("log(u[i] - 1) + v[j]", None),
        ("u[i]*v[j] + 8", False),  # not a sum of two sides
        ("u[i] + (v[j] + 6)", True),
        ("u[i] + (v[j] + 6.000000000000000001)", False),
        ("u[i]*1e200*1e200 - u[i]*1e400 + v[j]", True),  # inf - inf in floats
        ("u[i]*1e200*1e200 - u[i]*1e400 + v[j] + 8", False),
    ],
)
def test_potentials_may_be_any_terms(total, expected, scans):
    text, given = f"all({total} <= C[i, j] for i in I for j in J)", [*SIDES, "C in Real(I, J)"]
    assert decide(text, given, C=[[9, 9], [9, 9]], u=[0, 1], v=[1, 2]) is expected


@pytest.mark.parametrize("entry", [np.inf, -np.inf, np.nan])
@pytest.mark.parametrize("name", ["C", "u"])
def test_infinities_and_nan_are_refused(name, entry):
    at = {"C": np.ones((1, 1)), "u": np.zeros(1), "v": [0]}
    at[name] = at[name] + entry
    with pytest.raises(InputError, match="finite"):
        decide("u[:, None] + v <= C", [*SIDES, "C in Real(I, J)"], **at)


def test_a_cost_that_rounds_up_to_a_whole_tie_is_no_tie(scans):
    at = {"C": [[1 - Fraction(1, 10**30)]], "u": [1], "v": [0]}
    assert decide("u[:, None] + v <= C", [*SIDES, "C in Real(I, J)"], **at) is False and scans


@pytest.mark.parametrize("excess", [0, 1])
def test_a_distance_whose_every_addition_rounds_up(excess, scans):
    y = [2**28, *[3] * 299]  # Beside 2**56, each 9 becomes 16.
    at = {"x": [[0] * 300], "y": [y], "u": [sum(z * z for z in y) + excess], "v": [0]}
    given = [*SIDES, "x in Real(I, D)", "y in Real(J, D)"]
    assert decide(f"all(u[i] + v[j] <= {SQUARES} for i in I for j in J)", given, **at) == (not excess)
    assert scans


def test_a_rational_root_can_tie():
    assert decide("sqrt(x) == y", x=0.09, y=0.3) and decide("sqrt(1/x) == y", x=9, y="1/3")
    assert decide("sqrt(x) < y", x=2, y="1.41421356237309504880168872420969807856967187537695")
    assert decide("sqrt(x) > y", x=2, y="1.41421356237309504880168872420969807856967187537694")


@pytest.mark.parametrize("side", ["u", "v"])
def test_a_potential_that_is_lost_in_the_rounded_sum_makes_no_tie(side, scans):
    at = {"C": [[1]], "u": [1], "v": [1]} | {side: [1e-30]}
    assert decide("u[:, None] + v <= C", [*SIDES, "C in Real(I, J)"], **at) is False and scans
