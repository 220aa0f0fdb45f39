import itertools
import random
import signal
import subprocess
import sys
import time
from fractions import Fraction

import mpmath
import numpy as np
import pytest
from scipy.optimize import linear_sum_assignment

from tests.transport.helpers import COSTS, HALVES, INF, assert_replays, least_cost, rational, small_problem
from verify import InputError, LimitError, Transport
from verify.transport import proposers


def assert_solves(a, b, cost, method):
    result, truth = Transport(a, b, cost).solve(method), least_cost(a, b, cost)
    if truth is None:
        assert (result.verdict, result.feasible) == ("refuted", False)
        assert sum(a[i] for i in result.sources) - sum(b[j] for j in result.targets) == result.shortfall > 0
        return result
    assert result.verdict == "certified"
    assert result.value == result.primal_objective == result.dual_objective == truth
    assert sum(amount * rational(cost[i][j]) for i, j, amount in result.plan) == truth
    assert result.plan.toarray().sum(axis=1).tolist() == a
    u, v = result.potentials
    assert all(u[i] + v[j] <= rational(c) for i, row in enumerate(cost) for j, c in enumerate(row))
    return result


@pytest.mark.parametrize("kind", COSTS)
@pytest.mark.parametrize(("method", "count"), [("pivots", 40), ("pot", 25), ("cvxpy", 5)])
def test_the_optimum_matches_brute_force(kind, method, count):
    for seed in range(count):
        assert_replays(assert_solves(*small_problem(seed, kind), method))


@pytest.mark.parametrize("kind", COSTS)
def test_pivots_finish_whatever_the_proposer_does(kind, monkeypatch):
    rng = np.random.default_rng(0)

    def nonsense(a, b, cost):
        if rng.random() < 0.2:
            raise RuntimeError("infeasible")
        u, v = (rng.choice([0, 1, -1e300, np.nan, np.inf], len(side)) for side in (a, b))
        return proposers.Guess(*proposers.support(rng.normal(size=cost.shape)), u, v)

    monkeypatch.setattr(proposers, "network_simplex", nonsense)
    for seed in range(20):
        assert_solves(*small_problem(seed, kind), "pot")


def test_cvxpy_alone_reaches_the_optimum_of_a_small_problem():
    rng = np.random.default_rng(1)
    a, b = rng.dirichlet(np.ones(12), size=2)
    result = Transport(a, b, rng.random((12, 12))).solve()
    assert "cvxpy solved the primal LP and the dual LP" in repr(result)
    assert " 0 exact pivot" in repr(result)


@pytest.mark.parametrize("costs", ["ties", "huge", "tiny", "forbidden", "negative"])
def test_large_assignments_match_scipy(costs):
    rng = np.random.default_rng(2)
    whole = rng.integers(0, 5 if costs == "ties" else 10**6, (150, 150)).astype(float)
    if costs in ("huge", "forbidden"):
        whole[rng.random(whole.shape) < 0.7] = 1e16 if costs == "huge" else INF
    whole -= 2e6 * (costs == "negative")
    truth = Fraction(int(whole[linear_sum_assignment(whole)].sum()), 150)
    cost = whole / 1e15 if costs == "tiny" else whole
    result = Transport(None, None, cost).solve()
    assert result.value == (truth / 10**15 if costs == "tiny" else truth)
    assert sorted(result.monge_map) == list(range(150))


@pytest.mark.parametrize("weights", ["random", "equal but for rounding"])
def test_refinement_agrees_with_plain_pivots_where_rounding_breaks_ties(weights):
    rng = np.random.default_rng(3)
    pixels = np.argwhere(np.ones((19, 19)))
    cost = abs(pixels[:, None] - pixels).sum(axis=2) / 37
    a, b = rng.dirichlet(np.ones(361), size=2)
    transport = Transport(a, b if weights == "random" else a * 3 / (a * 3).sum() * 7 / 7, cost)
    assert transport.solve("pot").value == transport.solve("pivots").value


@pytest.mark.parametrize("metric", ["sqeuclidean", "cityblock", "euclidean"])
@pytest.mark.parametrize("origin", [0, 10**17])
def test_points_match_every_permutation(metric, origin):
    rng = random.Random(4)
    for _ in range(8):
        x, y = ([[origin + Fraction(rng.randint(0, 9), 10) for _ in "xy"] for _ in range(4)] for _ in "ab")

        def distance(p, q):
            gaps = [mpmath.mpf(int(10 * abs(s - t))) / 10 for s, t in zip(p, q, strict=True)]
            return sum(gaps) if metric == "cityblock" else mpmath.norm(gaps) ** (1 + (metric != "euclidean"))

        with mpmath.workdps(60):
            truth = Fraction(
                mpmath.nstr(min(sum(map(distance, x, z)) for z in itertools.permutations(y)) / 4, 50)
            )
        result = Transport.from_points(x, y, metric=metric).solve("pivots")
        low, high = result.facts.get("bounds", (result.value, result.value))
        assert low <= truth <= high <= low * (1 + Fraction(1, 10**20))
        assert ("rounded down" in result.statement) == (low != high)
        assert_replays(result)


def test_rational_euclidean_distances_are_exact():
    result = Transport.from_points([[0, 0]], [[0.3, 0.4]], metric="euclidean").solve("pivots")
    assert result.value == Fraction(1, 2)
    assert "bounds" not in result.facts


def test_images_of_different_shapes_use_pixel_positions():
    assert Transport.from_images([[2, 0]], [[0, 0, 0], [0, 0, 2]]).solve("pivots").value == 10


def test_monge_maps():
    line = Transport.from_points
    assert line([0, 5, 1, 6], [6, 0]).solve("pivots").monge_map == (1, 0, 1, 0)
    assert line([0, 1, 2], [0, 1]).solve("pivots").monge is False
    assert "monge" not in line([0, 1], [0, 1], [1, 2], [2, 1]).solve("pivots").facts


def test_totals_that_differ_by_rounding_are_rescaled_and_the_result_says_so():
    result = Transport([0.1 + 0.2], [0.3], [[1]]).solve("pivots")
    assert result.value == Fraction("0.30000000000000004")
    assert "scaled" in result.statement
    assert "rescaled" in result.notes[0]
    thirds = np.full(3, 1 / 3, dtype=np.float32)
    assert_replays(Transport(thirds, [1], np.ones((3, 1))).solve("pivots"))
    assert Transport([2], [1, 3], [[4, 0]], normalize=True).solve("pivots").value == 2


def test_later_changes_to_the_arrays_change_nothing():
    a, cost, plan = np.array([0.5, 0.5]), np.array([[1.0, 2.0], [2.0, 1.0]]), np.eye(2) / 2
    transport = Transport(a, a, cost)
    result = transport.check(plan)
    a[0] = cost[0, 0] = plan[0, 0] = 9
    assert transport.solve("pivots").value == 1
    assert_replays(result)


@pytest.mark.parametrize(
    ("a", "b", "cost", "message"),
    [
        ([2e-7], [6e-7], [[1]], "total masses differ"),
        ([1.5, -0.5], HALVES, [[0, 1], [1, 0]], r"a\[1\] is negative"),
        ([1], ["-1e-400", 1], [[0, 1]], r"b\[0\] is negative"),
        ([0], [0], [[1]], "total mass of a is 0"),
        ([1], [1], [[np.nan]], r"cost\[0\]\[0\] must be finite"),
        ([1], [1], [[-INF]], "-inf"),
        ([INF], [1], [[1]], r"a\[0\] must be finite"),
        (HALVES, [1], [[0, 1]], "a has 2 weight"),
        (None, None, [[]], "at least one"),
        ([1], [1], [1], "2 dimension"),
    ],
)
def test_bad_problems_name_the_place(a, b, cost, message):
    with pytest.raises(InputError, match=message):
        Transport(a, b, cost)


def test_limits():
    with pytest.raises(LimitError, match="limit"):
        Transport.from_points(np.arange(10**4 + 1), np.arange(10**4))
    with pytest.raises(LimitError, match="limit"):
        Transport.from_points([0], [1e200])
    with pytest.raises(LimitError, match="limit"):
        Transport([Fraction(1, 10**900 + k) for k in range(60)], [1], np.ones((60, 1)), normalize=True)


@pytest.mark.parametrize(
    ("method", "module", "name"), [("cvxpy", "cvxpy", "Problem.solve"), ("pot", "ot", "emd")]
)
@pytest.mark.parametrize("raising", [False, True])
def test_the_explanation_says_when_the_solver_failed(method, module, name, raising, monkeypatch):
    def fail(*_, **__):
        if raising:
            raise RuntimeError("no luck")

    monkeypatch.setattr(f"{module}.{name}", fail)
    result = Transport([1, 1], [1, 1], [[0, 1], [1, 0]]).solve(method)
    assert result.value == 0 and "so the exact network simplex started from nothing" in result.explanation[0]


INTERRUPTED = """
import hashlib, signal, ot, verify

def stuck(*_, **__):
    print(flush=True)
    hashlib.pbkdf2_hmac("sha512", b"", b"", 2**31 - 1)  # minutes in C, where no signal is handled

signal.signal(signal.SIGINT, signal.default_int_handler)
ot.emd = stuck
verify.Transport([1], [1], [[1]]).solve("pot")
"""


def test_ctrl_c_leaves_a_solver_that_is_busy_in_c():
    with subprocess.Popen(
        [sys.executable, "-c", INTERRUPTED], stdout=subprocess.PIPE, stderr=subprocess.PIPE
    ) as run:
        try:
            run.stdout.readline()
            time.sleep(0.2)
            run.send_signal(signal.SIGINT)
            assert b"KeyboardInterrupt" in run.communicate(timeout=60)[1]
        finally:
            run.kill()
