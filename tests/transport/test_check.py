"""Verdicts on the answers of the real POT, scipy and cvxpy, right and wrong."""

import random
import re
from fractions import Fraction

import cvxpy as cp
import numpy as np
import ot
import pandas as pd
import pytest
from scipy import sparse, stats
from scipy.optimize import linear_sum_assignment, linprog

from tests.transport.helpers import COSTS, HALVES, INF, assert_replays, least_cost, rational, small_problem
from verify import InputError, Transport
from verify.testing import assert_optimal_cost, assert_optimal_plan, assert_wasserstein

BIG_M = np.array([[3, 3, 1e16], [2, 1e16, 1], [1e16, 1, 2]])
THIRDS = np.full(3, 1 / 3)
SWAP = [[0, 1], [1, 0]]


def random_problem(m, n, seed=0):
    rng = np.random.default_rng(seed)
    return rng.dirichlet(np.ones(m)), rng.dirichlet(np.ones(n)), rng.random((m, n))


def cvxpy_solution(a, b, cost, solver):
    plan = cp.Variable(cost.shape, nonneg=True)
    marginals = [cp.sum(plan, axis=1) == a, cp.sum(plan, axis=0) == b]
    cp.Problem(cp.Minimize(cp.sum(cp.multiply(cost, plan))), marginals).solve(solver=solver)
    return plan.value


@pytest.mark.parametrize("kind", COSTS)
def test_whole_plans_are_judged_as_brute_force_judges_them(kind):
    for seed in range(25):
        a, b, cost = small_problem(seed, kind)
        units = [j for j, weight in enumerate(b) for _ in range(weight)]
        random.Random(seed).shuffle(units)
        pairs = list(zip(np.repeat(range(len(a)), a), units, strict=True))
        plan = np.zeros((len(a), len(b)), dtype=int)
        np.add.at(plan, tuple(np.transpose(pairs)), 1)
        prices = [rational(cost[i][j]) for i, j in pairs]
        optimal = INF not in prices and sum(prices) == least_cost(a, b, cost)
        result = Transport(a, b, cost).check(plan, rtol=0)
        assert result.verdict == ("certified" if optimal else "refuted")
        assert_replays(result)


def test_correct_solvers_pass():
    a, b, cost = random_problem(12, 9)
    plan = ot.emd(a, b, cost)
    for form in (
        plan,
        plan.tolist(),
        sparse.csc_matrix(plan),
        sparse.coo_array(plan),
        plan.astype(np.float32),
    ):
        assert_optimal_plan(a, b, cost, form)
    assert_optimal_plan(a, b, cost, cvxpy_solution(a, b, cost, cp.HIGHS))
    marginals = np.vstack([np.kron(np.eye(12), np.ones(9)), np.kron(np.ones(12), np.eye(9))])
    solution = linprog(cost.ravel(), A_eq=marginals, b_eq=np.concatenate([a, b]))
    assert_optimal_plan(a, b, cost, solution.x.reshape(12, 9))
    assert_optimal_cost(a, b, cost, ot.emd2(a, b, cost))
    assert_optimal_cost(a, b, cost, np.array(solution.fun))
    assert_optimal_plan(a, b, cost, Transport(a, b, cost).solve("pot").plan, rtol=0)
    single = [x.astype(np.float32) for x in (a, b, cost)]
    assert_optimal_plan(*single, ot.emd(*single))


def test_an_interior_optimum_passes():
    cost = np.array([[1.0, 2.0], [2.0, 3.0]])
    plan = cvxpy_solution([0.5, 0.5], [0.5, 0.5], cost, cp.CLARABEL)
    assert plan.min() > 0.1
    assert_optimal_plan(HALVES, HALVES, cost, plan)


def test_an_assignment_is_checked_as_a_map():
    cost = random_problem(8, 8)[2]
    targets, transport = linear_sum_assignment(cost)[1], Transport(None, None, cost)
    assert transport.check_map(targets, rtol=0).verdict == "certified"
    assert transport.check_map(np.roll(targets, 1)).verdict == "refuted"
    assert "column 0 sums to 1," in transport.check_map([0] * 8).notes[0]


def test_pot_misses_the_optimum_beside_a_huge_cost():
    with pytest.raises(AssertionError, match="cycle of reassignments lowers the cost"):
        assert_optimal_plan(THIRDS, THIRDS, BIG_M, ot.emd(THIRDS, THIRDS, BIG_M))


def test_pot_misses_the_optimum_of_tiny_costs():
    a, b, cost = random_problem(100, 100)
    assert Transport(a, b, cost * 1e-12).check(ot.emd(a, b, cost * 1e-12)).verdict == "refuted"


def test_highs_misses_the_optimum_of_tiny_costs():
    a, b, cost = random_problem(10, 10)
    assert (
        Transport(a, b, cost * 1e-9).check(cvxpy_solution(a, b, cost * 1e-9, cp.HIGHS)).verdict == "refuted"
    )


def test_pot_solves_a_problem_that_has_no_plan():
    a, b = np.full(2, 1e-7), np.full(2, 3e-7)
    with pytest.raises(InputError, match="total masses differ"):
        assert_optimal_plan(a, b, SWAP, ot.emd(a, b, np.array(SWAP, dtype=float)))


@pytest.mark.filterwarnings("ignore:numItermax")
def test_a_capped_run_fails_on_its_marginals():
    a, b, cost = random_problem(30, 30)
    with pytest.raises(AssertionError, match=r"(row|column) \d+ sums to"):
        assert_optimal_plan(a, b, cost, ot.emd(a, b, cost, numItermax=10))


def test_negative_dust_cannot_pay_for_a_bad_plan():
    plan = np.array([[0, 1, -2e-16], [1, 0, 0], [0, 0, 1]]) / 3
    assert Transport(THIRDS, THIRDS, BIG_M).check(plan).verdict == "refuted"


def test_negative_entries_and_forbidden_pairs_are_named():
    assert "plan[0][1] is negative" in Transport(HALVES, HALVES, SWAP).check([[1, -0.5], [-0.5, 1]]).notes[0]
    result = Transport(HALVES, HALVES, [[0, INF], [1, 0]]).check([[0.4, 0.1], [0.1, 0.4]])
    assert "puts 1/10 on a forbidden pair" in result.notes[0]


def test_the_cycle_that_is_shown_saves_what_it_says():
    a, b, cost = random_problem(7, 7)
    plan = np.outer(a, b)
    note = Transport(a, b, cost).check(plan).notes[-1]
    saving, amount = map(float, re.search(r"by ~?(\S+): move ~?(\S+) of", note).groups())
    moves = [tuple(map(int, move)) for move in re.findall(r"source (\d+) from target (\d+) to (\d+)", note)]
    assert sorted(old for _, old, _ in moves) == sorted(new for _, _, new in moves)
    assert min(plan[i, old] for i, old, _ in moves) == pytest.approx(amount, rel=1e-5)
    assert amount * sum(cost[i, old] - cost[i, new] for i, old, new in moves) == pytest.approx(
        saving, rel=1e-4
    )


@pytest.mark.parametrize(("excess", "verdict"), [(0, "certified"), (Fraction(1, 10**30), "refuted")])
def test_each_tolerance_is_sharp(excess, verdict):
    edge = Fraction(1, 10**6) + excess
    ones = Transport([1], [1], [[1]])
    assert ones.check_cost(1 + edge).verdict == ones.check_cost(1 - edge).verdict == verdict
    assert ones.check_cost(1 + edge, rtol=0, atol="1e-6").verdict == verdict
    assert Transport([1], [1], [[4]]).check_distance(2 + 2 * edge).verdict == verdict
    swap = Transport(HALVES, HALVES, SWAP)
    assert swap.check([[HALVES[0] + edge, 0], [0, 0.5]], rtol=0, marginal_atol="1e-6").verdict == verdict
    blurred = [[HALVES[0] - edge, edge], [edge, HALVES[0] - edge]]
    assert swap.check(blurred, rtol=0, atol="2e-6").verdict == verdict


def test_the_statement_gives_the_tolerances_that_were_used():
    free = Transport([1, 1], [1, 1], [[0, 9], [9, 0]])
    assert "rtol 1e-400 and atol ~0.123456." in free.check_cost(0, rtol="1e-400", atol="0.1234564").statement
    assert free.check(np.eye(2), atol=3).statement.endswith(
        "meets each weight to within rtol 1e-05 and atol 2e-12, "
        "and its cost is optimal for its own marginals to within atol 3."
    )


def test_a_negative_cost_below_the_range_of_floats_gives_no_distance():
    with pytest.raises(InputError, match="not negative"):
        Transport([1], [1], [["-1e-400"]]).check_distance(0, 1, rtol=0)


def test_a_map_is_not_called_optimal_for_distances_that_were_rounded():
    x, y = [[0, 0], [0, 1]], [[1, "0.5"], [2, "0.5"]]
    assert "attains" not in Transport.from_points(x, y, metric="euclidean").solve().statement
    assert "attains" in Transport.from_points(x, y).solve().statement


def test_later_changes_to_the_potentials_change_nothing():
    a, b, cost = random_problem(150, 160)
    plan, log = ot.emd(a, b, cost, log=True)
    result = assert_optimal_plan(a, b, cost, plan, log)
    for array in (a, b, cost, plan, log["u"], log["v"]):
        array += 1
    assert_replays(result)


def test_a_long_plan_on_the_edge_is_measured_exactly():
    transport, plan = Transport([150] * 150, [150] * 150, np.full((150, 150), 0.1)), np.ones((150, 150))
    assert transport.check(plan, rtol=0).verdict == "certified"
    assert_replays(transport.check(plan))
    plan[7, 9] += 2**-52
    assert "row 7" in transport.check(plan, rtol=0).notes[0]


def test_potentials_spare_the_solve_but_never_change_the_verdict():
    a, b, cost = random_problem(150, 160)
    plan, log = ot.emd(a, b, cost, log=True)
    truth = Transport(a, b, cost).solve().value
    for potentials in (log, (-log["u"], -log["v"])):
        result = assert_optimal_plan(a, b, cost, plan, potentials)
        assert result.bounds[0] < truth < result.bounds[1]
        assert_replays(result)
    assert assert_optimal_plan(a, b, cost, plan, (a, b)).value == truth
    wrong, log = ot.emd(a, b, cost**2, log=True)
    assert Transport(a, b, cost).check(wrong, log).verdict == "refuted"


def test_wasserstein_distances():
    rng = np.random.default_rng(5)
    x, y, weights = rng.normal(size=(9, 2)), rng.normal(size=(7, 2)), rng.random(9)
    assert_wasserstein(x[:, 0], y[:, 0], stats.wasserstein_distance(x[:, 0], y[:, 0], weights), a=weights)
    assert_replays(assert_wasserstein(x, y, stats.wasserstein_distance_nd(x, y)))
    assert_wasserstein(x, y, ot.emd2([], [], ot.dist(x, y, "cityblock")), metric="cityblock")
    assert_wasserstein(x, x, 1e-9, p=2)
    squared = ot.emd2([], [], ot.dist(x, y))
    assert_wasserstein(x, y, np.sqrt(squared), p=2)
    with pytest.raises(AssertionError, match="off by"):
        assert_wasserstein(x, y, squared, p=2)


@pytest.mark.parametrize(
    ("ask", "message"),
    [
        (lambda t: t.check([[0.5], [0.5]]), "transposed"),
        (lambda t: t.check(np.array([[0.5, np.nan]])), r"plan\[0\]\[1\] must be finite"),
        (lambda t: t.check([[0.5, 0.5]], ([0], [0])), "lengths"),
        (lambda t: t.check([[0.5, 0.5]], 3), "pair"),
        (lambda t: t.check([[0.5, 0.5]], rtol=-1), "negative"),
        (lambda t: t.check_map([-1]), "outside"),
        (lambda t: t.check_cost(np.ones(2)), "one number"),
        (lambda t: t.check_distance(1), "not negative"),
        (lambda t: t.entropic(0), "positive"),
        (lambda t: t.solve("simplex"), "method"),
    ],
)
def test_bad_answers_are_refused(ask, message):
    with pytest.raises(InputError, match=message):
        ask(Transport([1], HALVES, [[-1, 1]]))


def test_pandas_labels_are_matched():
    pd = pytest.importorskip("pandas")
    a, b = pd.Series({"mill": 0.2, "port": 0.8}), pd.Series({"north": 0.5, "south": 0.5})
    cost = pd.DataFrame([[0, 2], [1, 0.5]], a.index, b.index)
    plan = pd.DataFrame([[0.2, 0], [0.3, 0.5]], a.index, b.index)
    for problem in (
        Transport(a.iloc[::-1], b, cost),
        Transport(a.iloc[::-1].to_frame(), b, cost),
        Transport(a, b, cost.to_numpy()),
        Transport(a, b, pd.DataFrame(cost.to_numpy())),
    ):
        assert problem.solve("pivots").value == Fraction(11, 20)
        assert problem.check(plan.iloc[::-1, ::-1]).verdict == "certified"
        assert problem.check(plan.set_axis(b.index[::-1], axis=1)).verdict == "refuted"
    with pytest.raises(InputError, match="transposed"):
        Transport(a, b, cost.T)
    assert Transport(None, None, [[0, 1], [1, 0]]).check_map(pd.Series([0, 1], [1, 0])).verdict == "refuted"


def test_weights_whose_index_is_out_of_order_need_costs_with_labels():
    pd = pytest.importorskip("pandas")
    a, b, cost = pd.Series([0, 1, 1, 1]).value_counts(normalize=True), [0.25, 0.75], [[0, 1], [1, 0]]
    with pytest.raises(InputError, match="sort_index"):
        Transport(a, b, cost)
    for problem in (Transport(a.sort_index(), b, cost), Transport(a, b, pd.DataFrame(cost))):
        assert problem.solve("pivots").value == 0
    assert Transport(pd.Series(0.5, [1, 0]), b, cost).solve("pivots").value == Fraction(1, 4)


def test_pandas_points_are_matched_by_coordinate():
    x = pytest.importorskip("pandas").DataFrame({"x": [0, 1], "y": [5, 7]})
    assert Transport.from_points(x, x[["y", "x"]]).solve("pivots").value == 0


@pytest.mark.parametrize(
    ("metric", "distance", "other"), [("euclidean", 5, 2), ("cityblock", 7, 2), ("sqeuclidean", 5, 1)]
)
def test_the_metric_settles_which_distance_is_meant(metric, distance, other):
    problem = Transport.from_points([[0, 0]], [[3, 4]], metric=metric)
    assert problem.check_distance(distance).verdict == "certified"
    with pytest.raises(InputError, match="Wasserstein"):
        problem.check_distance(distance, other)


@pytest.mark.parametrize("sign", [1, -1])
def test_whole_costs_take_potentials_that_are_right_or_only_tight(sign):
    rng = np.random.default_rng(6)
    a, cost = np.ones(150), rng.integers(1, 50, (150, 150)).astype(float)
    plan, log = ot.emd(a, a, cost, log=True)
    truth = cost[linear_sum_assignment(cost)].sum()
    low, high = assert_optimal_plan(a, a, cost, plan, (sign * log["u"], sign * log["v"])).bounds
    assert low <= truth <= high < low + 1e-6
    tight = (sign * cost.diagonal(), np.zeros(150))
    assert Transport(a, a, cost).check(np.eye(150), tight).verdict == "refuted"


def test_notes_name_the_labels_that_were_given():
    def notes(plan, cost=((0, 1), (1, 0)), **options):
        problem = Transport([1, 1], [1, 1], pd.DataFrame(cost, ["Oslo", "Rome"], ["tea", "rice"]), **options)
        return " ".join(problem.check(plan).notes)

    assert "source 'Oslo' from target 'rice' to 'tea'" in notes([[0, 1], [1, 0]])
    assert "row 'Rome' sums to 3, but a['Rome'] is 1" in notes([[1, 0], [1, 2]])
    assert "plan['Oslo']['rice'] is negative" in notes([[2, -1], [-1, 2]])
    assert "in column 'tea', but b['tea'] is 1" in notes([[1, 0], [1, 0]], mass=2)
    blocked = notes([[1, 0], [0, 1]], [[0, np.inf], [1, np.inf]])
    assert "sources ['Oslo', 'Rome'] hold 2, but may use only the targets ['tea']" in blocked
