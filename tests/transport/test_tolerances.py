"""The defaults pass correct float solvers and fail wrong answers, on seeded problems."""

import re
from fractions import Fraction
from functools import partial

import cvxpy as cp
import numpy as np
import ot
import pytest
from scipy.optimize import linprog

from tests.transport.helpers import HALVES, INF, assert_replays
from verify import Transport
from verify.tolerances.costs import _weighted_median

SWAP = np.array([[0, 1], [1, 0]])
FAMILIES = ["random", "assignment", "clouds", "line", "far", "close", "grid", "separable"]


def problem(family, seed, n=12):
    rng = np.random.default_rng(seed)
    (a, b), equal, (x, y) = rng.dirichlet(np.ones(n), 2), np.full(n, 1 / n), rng.random((2, n, 2))
    return {
        "random": (a, b, rng.random((n, n))),
        "assignment": (equal, equal, rng.random((n, n))),
        "clouds": (a, b, ot.dist(x, y)),
        "line": (equal, equal, ot.dist(x[:, :1], y[:, :1])),
        "far": (a, b, ot.dist(x, y + 100)),
        "close": (equal, equal, ot.dist(x, x + y / 50)),
        "grid": (a, b, ot.dist(np.round(4 * x), np.round(4 * y), "cityblock") / 7),
        "separable": (a, b, x[:, :1] + y[:, 0]),
    }[family]


def in_cvxpy(a, b, cost, solver="CLARABEL"):
    plan, barred = cp.Variable(cost.shape, nonneg=True), np.isinf(cost)
    constraints = [cp.sum(plan, 1) == a, cp.sum(plan, 0) == b, cp.multiply(barred, plan) == 0]
    objective = cp.Minimize(cp.sum(cp.multiply(np.where(barred, 0, cost), plan)))
    cp.Problem(objective, constraints[: 2 + barred.any()]).solve(solver)
    return plan.value


def in_scipy(a, b, cost):
    n = len(a)
    sums = np.vstack([np.kron(np.eye(n), np.ones(n)), np.kron(np.ones(n), np.eye(n))])
    return linprog(cost.ravel(), A_eq=sums, b_eq=np.concatenate([a, b])).x.reshape(n, n)


def assert_doubted(ask):
    """The verdict is unknown, and each tolerance that the note names decides as it says."""
    result = ask()
    assert result.verdict == "unknown"
    name, value = re.search(r"(\w+)=(\S+) accepts", result.notes[0]).groups()
    assert ask(**{name: value}).verdict == "certified"
    assert ask(**{re.search(r"(\w+)=0 ", result.notes[0])[1]: 0}).verdict == "refuted"


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize(
    "solver", [ot.emd, in_scipy, in_cvxpy, partial(in_cvxpy, solver="HIGHS")], ids=range(4)
)
def test_correct_solvers_pass(family, solver):
    for seed, n in enumerate((4, 12, 40)):
        data = problem(family, seed, n)
        assert Transport(*data).check(solver(*data)).verdict == "certified"


@pytest.mark.parametrize("family", FAMILIES)
def test_float32_answers_pass(family):
    for seed in range(3):
        double = problem(family, seed)
        single = [x.astype(np.float32) for x in double]
        for transport in (Transport(*double), Transport(*single)):
            assert transport.check(ot.emd(*single)).verdict == "certified"
            assert transport.check_cost(ot.emd2(*single)).verdict == "certified"
            blurred = ot.sinkhorn(*single, float(double[2].max()) / 8, warn=False)
            assert transport.check_entropic(blurred, double[2].max() / 8).verdict == "certified"


def changed_costs(cost, unused, rng):
    """Changes that leave the same plans good."""
    n, big = len(cost), 10.0 ** rng.integers(3, 10)
    yield from (
        cost + big,
        cost + big * rng.random((n, 1)),
        cost - big * rng.random(n),
        cost * big,
        cost / big,
    )
    for barrier in (1e6, 1e9, 1e16, INF):
        yield from (np.where(unused, barrier, cost), np.where(unused, barrier, cost) + 1e7)


@pytest.mark.parametrize("family", FAMILIES[:-1])
@pytest.mark.parametrize("seed", range(3))
def test_no_constant_or_unused_pair_hides_a_wrong_plan(family, seed):
    rng, (a, b, cost) = np.random.default_rng(seed), problem(family, seed, 4 + 4 * seed)
    best, wrong = ot.emd(a, b, cost), ot.emd(a, b, cost.max() - cost)
    for other in changed_costs(cost, (best == 0) & (wrong == 0), rng):
        transport = Transport(a, b, other)
        assert transport.check(best).verdict == "certified"
        result, near_tie = transport.check(wrong), other.min() >= 1e7 and other.max() <= 1.1e9
        excused = near_tie or "transposed" in result.notes[0]
        assert result.verdict == "refuted" or (result.verdict == "unknown" and excused)
        assert transport.check(0.99 * best + 0.01 * wrong).verdict != "certified"


def test_a_constant_together_with_dear_unused_pairs_passes_no_refuted_plan():
    refuted = 0
    for rng in map(np.random.default_rng, range(60)):
        n, share = rng.integers(3, 9), 10.0 ** -rng.integers(6)
        (a, b), cost = rng.dirichlet(np.ones(n), 2), rng.random((n, n))
        best = ot.emd(a, b, cost)
        plan = (1 - share) * best + share * ot.emd(a, b, rng.random((n, n)))
        if Transport(a, b, cost).check(plan).verdict == "refuted":
            refuted += 1
            dear = np.where(plan + best == 0, rng.choice([10, 100, 900, 1e6]), cost)
            for shape in ((), (n, 1), n):
                constant = 10.0 ** rng.integers(1, 8) * rng.random(shape)
                assert Transport(a, b, dear + constant).check(plan).verdict != "certified"
    assert refuted > 30


@pytest.mark.parametrize("constant", [0, 1e7, 1e13])
@pytest.mark.parametrize("barrier", [2, 1e16, INF])
def test_two_swapped_among_many_are_refuted(constant, barrier):
    cost = np.where(np.eye(300), 0, barrier)
    cost[:2, :2] = SWAP
    assert Transport(None, None, cost + constant).check_map([1, 0, *range(2, 300)]).verdict == "refuted"


def test_a_float32_plan_does_not_excuse_the_worst_plan():
    worst = (SWAP / 2).astype(np.float32)
    assert Transport(None, None, 1e7 + SWAP).check(worst).verdict == "refuted"
    assert Transport(None, None, 1e7 + SWAP / 3).check(worst).verdict == "unknown"


def test_a_near_tie_passes_and_is_in_doubt_where_it_may_be_a_whole_unit():
    cost, targets = 1 + np.array([[0, 1e-9, 5], [1e-9, 0, 5], [5, 5, 0]]), [1, 0, 2]
    assert Transport(None, None, cost).check_map(targets).verdict == "certified"
    assert_doubted(partial(Transport(None, None, cost - 1).check_map, targets))
    assert_doubted(partial(Transport(None, None, np.round(cost * 1e9)).check_map, targets))


def test_a_plan_is_judged_for_its_own_marginals():
    transport, miss = Transport(HALVES, HALVES, [[1, 1e3], [1e3, 1]]), 2e-6
    result = transport.check([[0.5, miss], [0, 0.5 - miss]])
    assert (result.verdict, result.value, result.error) == ("certified", 1, 0)
    assert_replays(result)
    # Leaving out a little of a dear source saves more than the bad swap loses.
    cost = [[0, 1, INF], [1, 0, INF], [INF, INF, 1e7]]
    assert (
        Transport([1] * 3, [1] * 3, cost).check([[0, 1, 0], [1, 0, 0], [0, 0, 1 - 2e-7]]).verdict == "refuted"
    )


@pytest.mark.parametrize("seed", range(8))
def test_a_plan_is_optimal_for_nearby_weights_and_held_to_each_of_them(seed):
    rng, (a, b, cost) = np.random.default_rng(seed), problem(FAMILIES[seed], seed)
    transport, lightest = Transport(a, b, cost), np.arange(len(a)) == a.argmin()
    for near, verdict in (
        (a * rng.uniform(1 - 3e-6, 1 + 3e-6, len(a)), "certified"),
        (a - a * lightest / 50, "refuted"),
    ):
        assert transport.check(ot.emd(near, b * near.sum(), cost)).verdict == verdict


@pytest.mark.parametrize("seed", range(5))
def test_a_small_error_at_an_optimum_of_0_is_unknown(seed):
    rng = np.random.default_rng(seed)
    x = rng.random((8, 2)) * 10.0 ** rng.integers(2, 6)
    cost = ot.dist(x, x, "cityblock")
    assert_doubted(partial(Transport(None, None, cost).check_cost, 1e-7 * cost.mean()))


@pytest.mark.parametrize("heavy", [2e6, 1e9, 1e14])
def test_a_small_depot_must_ship(heavy):
    transport = Transport([1, heavy], [1, heavy], 1 + 4 * SWAP)
    for shipped in (0, 0.9):
        assert transport.check([[shipped, 0], [0, heavy]]).verdict != "certified"
    assert transport.check([[1, 0], [0, heavy]]).verdict == "certified"


@pytest.mark.parametrize("rtol", [None, 1e-3, 0.1])
def test_missing_mass_is_refuted_on_many_points(rtol):
    x = np.arange(200)
    transport = Transport(None, None, abs(x[:, None] - x))
    for share in (0, 0.8, 1 - 20 * (rtol or 1e-6)):
        assert transport.check(np.eye(200) / 200 * share, rtol=rtol).verdict == "refuted"


def test_negative_dust_is_added_up():
    transport, dust = Transport(None, None, 1 - np.eye(50)), 1e-7
    assert "negative" in transport.check(np.eye(50) * (1 / 50 + 50 * dust) - dust).notes[0]
    assert transport.check(np.eye(50) / 50 - 1e-12).verdict == "certified"


def test_what_hangs_on_the_users_scale_is_unknown():
    free = Transport(None, None, 1e9 * SWAP)
    assert_doubted(partial(free.check_cost, 900))
    assert free.check_cost(1e6).verdict == "refuted"
    assert Transport(None, None, 1e30 * SWAP).check_cost(1e-3).verdict != "certified"
    x = np.random.default_rng(0).random((20, 1))
    same = np.full(20, 0.05), np.full(20, 0.05), (x - x.T) ** 2
    assert_doubted(partial(Transport(*same).check, in_cvxpy(*same)))
    assert_doubted(partial(Transport.from_points(x, x).check_distance, 1e-5))
    tail = ot.datasets.make_1D_gauss(20, 5, 1), ot.datasets.make_1D_gauss(20, 12, 2), same[2]
    assert_doubted(partial(Transport(*tail).check, in_cvxpy(*tail)))
    assert_doubted(partial(Transport(HALVES, HALVES, [[0, INF], [INF, 0]]).check, [[0.5, 1e-9], [0, 0.5]]))


def test_the_distance_of_a_measure_to_itself_passes():
    for seed in range(10):
        rng = np.random.default_rng(seed)
        a, x = rng.dirichlet(np.ones(15)), rng.random((15, 2))
        b = a * 3 / (a * 3).sum()
        for metric, root in (("sqeuclidean", 0.5), ("euclidean", 1)):
            value = ot.emd2(a, b, ot.dist(x, x.copy(), metric)) ** root
            assert (
                Transport.from_points(x, x, a, b, metric=metric).check_distance(value).verdict == "certified"
            )


@pytest.mark.parametrize("family", FAMILIES)
def test_a_cost_that_is_off_is_refuted(family):
    data = problem(family, 0)
    assert Transport(*data).check_cost(ot.emd2(*data) * 1.01).verdict == "refuted"


@pytest.mark.parametrize("seed", range(12))
def test_rounded_weights_beside_forbidden_pairs(seed):
    rng, n = np.random.default_rng(seed), 150 if seed == 11 else 9
    groups = rng.integers(0, n // 2, n)
    allowed = groups[:, None] == rng.permutation(groups)
    some, cost = rng.random((n, n)) * allowed, rng.random((n, n))
    a, b = (some.sum(axis).astype(np.float32 if seed % 3 == 0 else float) for axis in (1, 0))
    plan = ot.emd(some.sum(1), some.sum(0), np.where(allowed, cost, 1e3))
    transport, value = Transport(a, b, np.where(allowed, cost, INF)), (plan * cost).sum()
    for result in (transport.check(plan), transport.check_cost(value), transport.solve("pot")):
        assert result.verdict == "certified"
        assert_replays(result)
    assert float(result.value) == pytest.approx(value)
    assert Transport(a, b, np.where(allowed, cost, 1e16)).check_cost(value).verdict == "certified"
    assert transport.check_cost(value * 1.001).verdict == "refuted"


def test_only_rounding_is_forgiven_beside_forbidden_pairs():
    diagonal, hair = np.where(SWAP, INF, 1), Fraction(1, 10**17)
    assert (
        "each weight moved by" in Transport([0.1 + 0.2, 0.7], [0.3, 0.7], diagonal).solve("pivots").statement
    )
    for a, b in (
        ([0.500001, 0.499999], None),
        ([HALVES[0] + hair, HALVES[0] - hair], None),
        ([10**12 + 1, 10**12], [10**12, 10**12 + 1]),
        ([2e-11, 1 - 2e-11], [1e-11, 1 - 1e-11]),
    ):
        assert Transport(a, b, diagonal).solve("pivots").feasible is False


def test_an_interior_point_solver_may_leave_rounding_on_forbidden_pairs():
    a, b, cost = problem("assignment", 0)
    cost[(cost > 0.5) & ~np.eye(12, dtype=bool)] = INF
    assert Transport(a, b, cost).check(in_cvxpy(a, b, cost)).verdict == "certified"


@pytest.mark.parametrize("family", ["random", "assignment"])
def test_a_plan_that_passes_only_transposed_is_unknown(family):
    data = problem(family, 0)
    transport = Transport(*data)
    for result in (
        transport.check(ot.emd(*data).T),
        transport.check_entropic(ot.sinkhorn(*data, 0.2).T, 0.2),
    ):
        assert result.verdict == "unknown" and "transposed" in result.notes[0]
    assert transport.check(ot.emd(*data[:2], 1 - data[2]).T).verdict == "refuted"


@pytest.mark.parametrize("count", [1, 7, 30_000])
def test_the_median_of_the_misplaced_mass(count):
    rng = np.random.default_rng(count)
    for sizes in (rng.random(count), 10.0 ** rng.integers(-320, 200, count)):
        weights = rng.random(count) ** 9
        median = _weighted_median(sizes, weights)
        assert weights[sizes < median].sum() < weights.sum() / 2 <= weights[sizes <= median].sum()


def test_a_dense_plan_is_refuted_on_a_sample_or_on_all_of_it():
    a, b, cost = problem("random", 0, 160)
    transport, best = Transport(a, b, cost), ot.emd(a, b, cost)
    for share, verdict in ((1, "refuted"), (1e-4, "refuted"), (1e-9, "certified")):
        result = transport.check((1 - share) * best + share * np.outer(a, b))
        assert result.verdict == verdict
    assert_replays(result := transport.check(np.outer(a, b)))
    assert f"On all, it is about {((np.outer(a, b) - best) * cost).sum():.3g}." in str(result)


@pytest.mark.parametrize("seed", range(20))
def test_sinkhorn_passes_when_converged_at_its_own_epsilon(seed):
    rng = np.random.default_rng(seed)
    cost = ot.dist(rng.normal(size=(30, 2)), rng.normal(size=(40, 2)))
    plan = ot.sinkhorn([], [], cost, 0.1, stopThr=1e-6, numItermax=10**5)
    early = ot.sinkhorn([], [], cost, 0.1, stopThr=1e-3)
    transport = Transport(None, None, cost + [0, 1e4 * rng.random((30, 1)), 1e6][seed % 3])
    assert transport.check_entropic(plan, 0.1).verdict == "certified"
    assert transport.check_entropic(plan, 0.101).verdict == "refuted"
    assert transport.check_entropic(early, 0.1).verdict == "refuted"


def test_an_entropic_plan_that_only_its_objective_passes():
    data = problem("random", 0)
    ask = partial(Transport(*data).check_entropic, ot.sinkhorn(*data, 0.10001), 0.1)
    assert_doubted(ask)
    assert "atol 1e-07 of that objective" in ask(atol=1e-7).statement
    assert Transport(*data).check_entropic(ot.sinkhorn(*data, 0.2), 0.1, atol=1e-7).verdict == "refuted"


def printed(plan, form):
    return np.char.mod(form, plan)


@pytest.mark.parametrize("form", ["%.6f", "%.4f", "%.2f", "%.3g", "%.1e"])
@pytest.mark.parametrize("family", ["random", "assignment", "grid"])
def test_a_plan_saved_with_few_digits_is_refuted_only_if_it_was_wrong(family, form):
    a, b, cost = problem(family, 0)
    transport, best, blurred = Transport(a, b, cost), ot.emd(a, b, cost), ot.sinkhorn(a, b, cost, 0.2)
    for plan in (best, in_cvxpy(a, b, cost)):
        if transport.check(printed(plan, form)).verdict != "certified":
            assert_doubted(partial(transport.check, printed(plan, form)))
    for wrong in (ot.emd(a, b, cost.max() - cost), 0.7 * best, 1.3 * best):
        assert transport.check(printed(wrong, form)).verdict == "refuted"
    ask = partial(transport.check_entropic, printed(blurred, form))
    if (result := ask(0.2)).verdict != "certified":
        assert result.verdict == "unknown"
        assert (
            ask(0.2, **dict(re.findall(r"(\w+)=(\S+) (?:with|allows|accepts)", result.notes[0]))).verdict
            == "certified"
        )
    assert ask(0.05).verdict == "refuted"


def test_only_the_digits_that_were_printed_count():
    transport, halves = Transport([0.52, 0.48], [0.52, 0.48], SWAP), np.eye(2) / 2
    forms = halves, printed(halves, "%.6f"), printed(halves, "%.1f")
    assert [transport.check(plan).verdict for plan in forms] == ["refuted", "refuted", "unknown"]
    assert transport.check(forms[2], rtol=0).verdict == "refuted"
    assert Transport(None, None, SWAP).check([["0.4", "0"], ["0", "0.5"]]).verdict == "refuted"
    assert Transport(None, None, 1 - np.eye(30)).check(np.round(np.eye(30) / 30, 4)).verdict == "unknown"


@pytest.mark.parametrize(("kind", "offset"), [(np.float32, 1e4), (np.float32, 1e6), (np.float64, 1e14)])
def test_points_far_from_the_origin_are_judged_as_they_are_stored(kind, offset):
    a, b = np.full(3, 1 / 3), np.full(5, 1 / 5)
    for seed in range(4):
        x, y = np.split((np.random.default_rng(seed).random((8, 2)) * 2 + offset).astype(kind), [3])
        cost = ((x.astype(float)[:, None] - y.astype(float)) ** 2).sum(axis=2)
        problem = Transport.from_points(x, y)
        assert problem.check(ot.emd(a, b, cost)).verdict == "certified"
        assert problem.check(ot.emd(a, b, -cost)).verdict == "refuted"
        assert problem.check_entropic(ot.sinkhorn(a, b, cost, 1), 1).verdict == "certified"
        assert problem.check_entropic(ot.sinkhorn(a, b, cost, 2), 1).verdict == "refuted"


def test_a_gap_that_is_large_but_within_rounding_is_unknown():
    problem = Transport(None, None, np.float32(4e6) + np.float32([[0, 0.25], [0.25, 0]]))
    assert problem.check(SWAP / 2).verdict == "unknown"
    assert problem.check(np.eye(2) / 2).verdict == "certified"


def test_an_absolute_residual_in_a_small_cost_is_unknown():
    problem = Transport(None, None, [[1e-4, 2e-4], [2e-4, 1e-4]])
    verdicts = [problem.check_cost(1e-4 + error).verdict for error in (1e-11, 5e-10, 1e-6)]
    assert verdicts == ["certified", "unknown", "refuted"]
