"""Correct float solvers pass, wrong answers fail, and what hangs on a scale is unknown."""

import cvxpy as cp
import numpy as np
import pandas as pd
import pytest
from scipy.linalg import block_diag
from scipy.optimize import linprog

from verify import LP, InputError
from verify.testing import assert_lp_optimal

CHOICE = LP([1, 2], A_eq=[[1, 1]], b_eq=[1])


def transport(cost, a, b):
    m, n = np.shape(cost)
    rows = np.vstack([np.kron(np.eye(m), np.ones(n)), np.kron(np.ones(m), np.eye(n))])
    return {"c": np.ravel(cost), "A_eq": rows, "b_eq": np.concatenate([a, b])}


def programs():
    rng = np.random.default_rng(0)
    for scale in (1, 1e3):
        A = rng.random((8, 12)) * (rng.random((8, 12)) < 0.6)
        yield {"c": -rng.random(12), "A_ub": A, "b_ub": scale * rng.random(8), "bounds": (0, scale)}
        # The totals of these weights differ by rounding, so the exact program is infeasible.
        a, b = (scale * side / side.sum() for side in rng.random((2, 5)))
        yield transport(rng.random((5, 5)), a, b)


@pytest.mark.parametrize("data", list(programs()))
def test_correct_solvers_pass_and_wrong_answers_fail(data):
    lp = LP(**data)
    for method in ("highs-ds", "highs-ipm"):
        found = linprog(**data, method=method)
        assert_lp_optimal(lp, found.x, value=found.fun)
    assert_lp_optimal(lp, found.x.astype(np.float32))
    other = linprog(**data | {"c": data["c"][::-1]})
    assert lp.check(other.x).verdict == "refuted"
    assert lp.check(found.x * 1.001).verdict == "refuted"
    assert lp.check(value=found.fun * 1.0001).verdict == "refuted"


@pytest.mark.parametrize("seed", range(3))
def test_an_interior_point_solver_passes(seed):
    rng, x = np.random.default_rng(seed), cp.Variable(8, nonneg=True)
    A, b = rng.normal(size=(12, 8)), rng.normal(size=12)
    for problem in (
        cp.Problem(cp.Maximize(rng.random(8) @ x), [abs(A) @ x <= abs(b)]),
        cp.Problem(cp.Minimize(cp.norm1(A @ x - b)), [cp.norm_inf(x - 0.1) <= 0.1]),
    ):
        problem.solve(cp.CLARABEL)
        assert_lp_optimal(problem)
        x.value = x.value * 0.99
        with pytest.raises(AssertionError, match="refuted"):
            assert_lp_optimal(problem)


def test_a_refutation_names_what_fails():
    result = CHOICE.check([1.5, -0.5])
    assert (result.verdict, result.constraint, result.violation) == (
        "refuted",
        "the lower bound of x[1]",
        0.5,
    )
    result = CHOICE.check([0.5, 0.5])
    assert (result.verdict, result.value, result.error) == ("refuted", 1, 0.5)
    assert CHOICE.check([1, 0], value=2).verdict == "refuted"


@pytest.mark.parametrize("scale", [1e-12, 1e-9, 1e9])
def test_units_change_no_verdict(scale):
    for lp, unit in (
        (LP([scale, 2 * scale], A_eq=[[1, 1]], b_eq=[1]), 1),
        (LP([1, 2], A_eq=[[scale, scale]], b_eq=[scale]), 1),
        (LP([1, 2], A_eq=[[1, 1]], b_eq=[scale]), scale),
    ):
        verdicts = [lp.check(unit * np.array(x)).verdict for x in ([1, 1e-15], [0, 1], [0.9, 0], [0, 0])]
        assert verdicts == ["certified", "refuted", "refuted", "refuted"]


def test_large_numbers_elsewhere_excuse_nothing():
    penalty = LP([1, 2, 1e16], A_eq=[[1, 1, 1]], b_eq=[1])
    assert [penalty.check(x).verdict for x in ([1, 0, 0], [0, 1, 0])] == ["certified", "refuted"]
    loose = LP([1, 2, 0], [[1, 1, 1]], [1e12], [[1, 1, 0]], [1], [(0, None), (0, None), (1e8, 1e9)])
    assert loose.check([1.5, -0.5, 1e9]).verdict == loose.check([0.5, 0, 1e9]).verdict == "refuted"
    assert LP([1, 2], A_eq=[[1, 1]], b_eq=[1], constant=1e9).check([0, 1]).verdict == "refuted"
    shifted = LP(**transport(np.array([[0, 1], [1, 0]]) + 1e9, [1, 1], [1, 1]))
    assert [shifted.check(x).verdict for x in ([1, 0, 0, 1], [0, 1, 1, 0])] == ["certified", "unknown"]
    times = LP([0, 0], A_eq=[[1, -1]], b_eq=[1], bounds=(1e9, None))
    assert [times.check([1e9 + gap, 1e9]).verdict for gap in (1, 2)] == ["certified", "unknown"]


@pytest.mark.parametrize("far", [1e4, 1e9, 1e20])
def test_a_far_bound_on_which_the_optimum_does_not_depend_excuses_nothing(far):
    box = np.vstack([np.eye(2), -np.eye(2)])
    for lp in (
        LP([1, -1], [[-1, 1]], [-1], bounds=(-far, far)),
        LP([1, -1], [[-1, 1], *box], [-1, *[far] * 4], bounds=(None, None)),
    ):
        assert lp.check([3, 2], value=1).verdict == "certified"
        for wrong in ([5, 0], [0, 7], np.float32([1.01, 0])):
            assert lp.check(wrong, rtol=1e-7).verdict == "refuted"
        assert lp.check(value=1.00012345678).verdict == "refuted"
    switched = LP(
        [1, -1, 0],
        [[-1, 1, 0], [0, -1, far], [0, 1, -2 * far]],
        [-1, 0, 0],
        bounds=[(None, None)] * 2 + [(0, 1)],
    )
    assert switched.check([1.5, 0, 0]).verdict == "refuted"
    ordered = LP([0, 0, 1], [[-1, 1, 0]], [0], bounds=[(-far, far), (-far, far), (1, 2)])
    assert [ordered.check([0, y, 1]).verdict for y in (-0.005, 0.005)] == ["certified", "refuted"]


@pytest.mark.parametrize("far", [1e4, 1e6, 1e9, 1e12])
def test_a_far_bound_that_only_rounding_reaches_excuses_nothing(far):
    """Potentials between equal weights, which move for free but for a last digit."""
    weights = [1 / 3, 2 / 3, 1 / 3, 1 - 1 / 3]
    data = dual(transport([[3, 0], [3, 3]], weights[:2], weights[2:])) | {"bounds": (-far, far)}
    assert_lp_optimal(LP(**data), [0, 3, 0, 0], value=-2)
    wrong = LP(**data).check([0.01, 3 - 0.005, 0, 0]).verdict
    assert wrong == "refuted" or (wrong == "unknown" and far > 1e9)


def test_an_interior_point_solvers_residual_at_a_large_scale_is_not_refuted():
    lp = LP([1, 2], A_eq=[[1, 1]], b_eq=[1e6])
    assert [lp.check([1e6 + miss, -miss]).verdict for miss in (2**-10, 8)] == ["unknown", "refuted"]


def test_a_huge_answer_does_not_pass_by_its_own_rounding():
    lp = LP([1, -1], [[-1, 1]], [-1])
    assert [lp.check([1e14 + gap, 1e14]).verdict for gap in (1, 0, 9)] == ["certified", "unknown", "unknown"]
    assert lp.check(np.float32([1e6 + 2, 1e6])).verdict == "unknown"


def test_where_nothing_gives_a_scale_the_result_gives_the_atol():
    lp = LP([1])
    result = lp.check([1e-9])
    assert result.verdict == "unknown" and lp.check([1e-9], atol=result.atol).verdict == "certified"
    result = lp.check([-1e-9])
    assert result.verdict == "unknown"
    assert lp.check([-1e-9], atol=result.atol, constraint_atol=result.constraint_atol).verdict == "certified"
    assert [lp.check(value=v).verdict for v in (0, 1e-9, 1e-3)] == ["certified", "unknown", "refuted"]
    assert lp.check([1e-3]).verdict == lp.check([1e-9], atol=0).verdict == "refuted"


def test_a_right_answer_with_few_digits_is_not_refuted():
    lp = LP([1], A_eq=[[3]], b_eq=[1])
    assert [lp.check([x]).verdict for x in (0.3333, 0.3334)] == ["unknown", "refuted"]
    assert [lp.check(value=v).verdict for v in (0.3333, 0.3334)] == ["unknown", "refuted"]


def test_with_no_tolerance_only_an_exact_answer_passes():
    lp, exactly = LP([1], A_eq=[[3]], b_eq=[1]), {"rtol": 0, "atol": 0, "constraint_atol": 0}
    assert [lp.check([x], **exactly).verdict for x in ("1/3", 1 / 3)] == ["certified", "refuted"]


def test_equations_that_are_redundant_but_for_rounding():
    rng = np.random.default_rng(1)
    P, R = rng.dirichlet(np.ones(4), (2, 4)), rng.random(8)
    balance = np.hstack([np.eye(4) - p.T for p in P])
    data = {"A_eq": np.vstack([balance, np.ones(8)]), "b_eq": [0, 0, 0, 0, 1]}
    lp, best = LP(-R, **data), linprog(-R, **data)
    assert any("rounded" in note for note in lp.solve(reconcile=False).notes)
    assert float(lp.solve(reconcile=True).value) == pytest.approx(best.fun, rel=1e-12)
    assert "redundant but for rounding" in assert_lp_optimal(lp, best).notes[-1]
    assert lp.check(linprog(R, **data).x).verdict == "refuted"


def long_run(seed, actions, classes, leaving):
    """The program for the best average reward, in a model with closed classes of three states."""
    rng, n = np.random.default_rng(seed), 3 * classes
    blocks = rng.dirichlet(np.ones(3), (actions, classes, 3))
    moves = [(1 - leaving) * np.eye(n) + leaving * block_diag(*block) for block in blocks]
    rows = np.vstack([np.hstack([np.eye(n) - p.T for p in moves]), np.ones(n * actions)])
    return {"c": -rng.random(n * actions), "A_eq": rows, "b_eq": [0] * n + [1]}


def dual(data):
    return {"c": -np.array(data["b_eq"]), "A_ub": data["A_eq"].T, "b_ub": data["c"], "bounds": (None, None)}


def multichain(seed):
    """The least gains g with g >= P g and g + h >= r + P h. Both its rows and its variables are redundant."""
    rng, eye = np.random.default_rng(seed), np.tile(np.eye(3), (2, 1))
    drift = rng.dirichlet(np.ones(3), 6) - eye
    rows, right = np.block([[-eye, drift], [drift, 0 * eye]]), [*rng.normal(size=6), *[0] * 6]
    return {"c": [1, 1, 1, 0, 0, 0], "A_ub": rows, "b_ub": right, "bounds": (None, None)}


def rounded_programs():
    yield from map(multichain, range(4))
    for seed in range(2):
        rng = np.random.default_rng(seed)
        shipping = transport(rng.random((5, 5)), *rng.dirichlet(np.ones(5), 2))
        for data in (shipping, *(long_run(seed, *shape) for shape in [(1, 1, 1), (2, 1, 1e-4), (2, 3, 1)])):
            yield from (data, dual(data))
        for signs in np.repeat([[1, -1], [-1, 1]], 5, axis=1):  # at most the supply, at least the demand
            yield {
                "c": shipping["c"],
                "A_ub": signs[:, None] * shipping["A_eq"],
                "b_ub": signs * shipping["b_eq"],
            }


@pytest.mark.parametrize("data", list(rounded_programs()))
def test_rounding_in_redundant_rows_or_variables_changes_no_optimum(data):
    lp, best = LP(**data), linprog(**data)
    assert float(lp.solve(reconcile=True).value) == pytest.approx(best.fun, rel=1e-8)
    assert_lp_optimal(lp, best)
    assert lp.check(value=best.fun * 1.001).verdict == "refuted"


@pytest.mark.parametrize("seed", range(4))
def test_rounding_in_rows_lends_no_room_to_costs(seed):
    primal = multichain(seed)
    data = {"c": primal["b_ub"], "A_eq": -primal["A_ub"].T, "b_eq": primal["c"]}
    assert float(LP(**data).solve(reconcile=True).value) == pytest.approx(-linprog(**primal).fun, rel=1e-9)


@pytest.mark.parametrize("rewards", [np.float64, np.float32])
def test_a_chain_that_seldom_changes_class_keeps_its_stationary_distribution(rewards):
    """By detailed balance, the pairs of states have the shares 3/4 and 1/4."""
    rare, R = 1e-7 / 3, rewards([1 / 7, 2 / 7, 5 / 7, 6 / 7])
    P = np.diag([1 / 3, rare, 1 / 7], 1) + np.diag([1 / 3, 3 * rare, 1 / 7], -1)
    P += np.diag(1 - P.sum(axis=1))
    lp = LP(R, A_eq=np.vstack([np.eye(4) - P.T, np.ones(4)]), b_eq=[0, 0, 0, 0, 1])
    shares = np.array([3, 3, 1, 1]) / 8
    assert lp.check(shares).verdict == "certified"
    assert lp.check(value=1.001 * (shares @ R)).verdict == "refuted"


def rounded_to(data, convert):
    return {name: x if name == "bounds" else convert(np.array(x, dtype=float)) for name, x in data.items()}


@pytest.mark.parametrize(
    ("convert", "rel"),
    [(np.float32, 1e-5), (lambda x: np.float32(x).astype(float), 1e-5), (lambda x: x.round(11), 1e-8)],
)
def test_data_in_float32_or_with_fewer_digits_are_reconciled_too(convert, rel):
    rng = np.random.default_rng(0)
    shipping, chain = transport(rng.random((5, 5)), *rng.dirichlet(np.ones(5), 2)), long_run(1, 2, 1, 1)
    for data in (shipping, dual(shipping), chain, dual(chain)):
        lp, best = LP(**rounded_to(data, convert)), linprog(**data)
        assert lp.solve().verdict != "refuted"
        assert float(lp.solve(reconcile=True).value) == pytest.approx(best.fun, rel=rel)
        assert_lp_optimal(lp, best)
        assert lp.check(value=best.fun * 1.001).verdict == "refuted"


def test_a_solver_that_reads_float32_by_its_bits_is_not_refuted():
    data = {"c": [1, 0], "A_eq": np.float32([[1, -0.9987654], [1, -1]]), "b_eq": [1, 0]}
    assert LP(**data).check(linprog(**data)).verdict == "unknown"


@pytest.mark.parametrize("least", [0, 1])
def test_huge_variables_beside_the_objective_certify_no_gross_error(least):
    """Minimize y, which is at least `least` by a row whose other terms cancel."""
    far = 10**15
    lp = LP([1, 0, 0], [[-1, 1, -1]], [-least], bounds=[(None, None), (far, far), (far, far)])
    assert lp.check([least, far, far], value=least).verdict == "certified"
    assert lp.check([least + 0.5, far, far]).verdict != "certified"
    assert lp.check(value=least + 0.123456789).verdict != "certified"


def test_where_the_last_digits_decide_no_reading_is_guessed():
    programs = [LP(**data) for data in map(multichain, range(4))] + [LP(**long_run(1, 2, 1, 1))]
    exact = [lp.solve(reconcile=False) for lp in programs]
    differing = [
        (lp, result)
        for lp, result in zip(programs, exact, strict=True)
        if result.value is not None and abs(result.value / lp.solve(reconcile=True).value - 1) > 1e-3
    ]
    assert differing
    for lp, result in differing:
        assert lp.solve().verdict == "unknown" and "reconcile=True" in lp.solve().notes[0]
        assert lp.check(value=result.value).verdict == "unknown"
        assert lp.check(value=result.value, rtol=0).verdict == "certified"


def test_only_computed_floats_are_reconciled():
    rows, thirds = [[1, 0], [0, 1], [1, 1]], [1 / 3, 2 / 3, 1]
    verdicts = [LP([1, 1], A_eq=rows, b_eq=thirds).solve(reconcile=x).verdict for x in (None, True, False)]
    assert verdicts == ["unknown", "certified", "refuted"]
    for targets in ([1 / 3, 2 / 3, 1 + 1e-13], list(map(str, thirds)), [1, 1e-20, 1]):
        assert LP([1, 1], A_eq=rows, b_eq=targets).solve().feasible is False
    for targets in ([1.00000001, 1.00000002], [12345678.91, 12345678.92]):
        assert LP([1], A_eq=[[1], [1]], b_eq=targets).solve().feasible is False
    assert LP([1], A_eq=[[1], [1]], b_eq=[0.3, 0.1 + 0.2]).solve(reconcile=True).verdict == "certified"
    assert LP([1], [[1], [-1]], [1 / 3, -1 / 3 - 1e-13]).solve().feasible is False
    assert LP([1 / 3, -1 / 3 - 1e-13], A_eq=[[1, -1]], b_eq=[0]).solve().bounded is False
    assert LP([-1, 0, 1e16], [[1, -1e-20 / 3, 0], [1, -1e-20 / 7, 0]], [0, 0]).solve().bounded is False
    # A large flow elsewhere lends no room to x[0] <= x[1]/3, which misses by 1e-8.
    rows, bounds = [[1, -1 / 3, 0, 0], [0, 0, 1, -1 / 7]], [(1e-8, None), (0, 0), (1e9, None), (0, None)]
    assert LP([1] * 4, rows, [0, 0], bounds=bounds).solve().feasible is False
    # Parallel but for rounding, and far apart: the exact solution is huge, and lends no room.
    apart = LP([1, 0], A_eq=[[1, 1 / 3], [3 / 7, 1 / 7]], b_eq=[1, 5], bounds=(None, None))
    assert (apart.solve().verdict, apart.solve(reconcile=False).verdict) == ("unknown", "certified")


def path_flow(net):
    """The cheapest flow on a path. Its cost is the sum of the sizes of the running totals."""
    arcs = np.diff(np.eye(len(net)), axis=0).T
    return {"c": np.ones(2 * len(net) - 2), "A_eq": np.hstack([arcs, -arcs]), "b_eq": net}


def nearly_equal(change, dtype=float):
    rng = np.random.default_rng(0)
    p = rng.dirichlet(np.ones(6))
    q = p * (1 + change * rng.normal(size=6))
    return p.astype(dtype) - (q / q.sum()).astype(dtype)


@pytest.mark.parametrize(
    "net",
    [
        *map(nearly_equal, (1e-3, 1e-6, 1e-9)),
        nearly_equal(1e-5) / 3e-5,
        nearly_equal(0.03, np.float32),
        np.array([8123.45, 977.31, 5210.07]) - [8123.12, 977.42, 5210.29],
    ],
)
def test_differences_have_the_rounding_of_their_terms(net):
    cost, away = abs(np.cumsum(net, dtype=float)[:-1]).sum(), abs(np.subtract.outer(*[range(len(net))] * 2))
    flow, plan = path_flow(net), transport(away, net.clip(0), (-net).clip(0))
    for lp, value in ((LP(**flow), cost), (LP(**dual(flow)), -cost), (LP(**plan), cost)):
        assert [lp.solve(reconcile=x).verdict for x in (None, False)] == ["unknown", "refuted"]
        assert float(lp.solve(reconcile=True).value) == pytest.approx(value, rel=1e-4, abs=0)
        assert [lp.check(value=value * x).verdict for x in (1, 1.01)] == ["certified", "refuted"]


def test_differences_that_are_mostly_rounding_decide_nothing():
    lp = LP(**path_flow(nearly_equal(1e-15)))
    assert lp.solve().verdict == lp.solve(reconcile=True).verdict == lp.check(value=0).verdict == "unknown"
    assert "differences" in lp.solve().notes[0]


@pytest.mark.parametrize(
    "net",
    [
        [3e-20, -1e-20, -1e-20],
        np.array([3, 7, -9]) * 1e-20,
        [1.0001e-14, -1e-14, 0],
        [1 + 2**-24, -1, 0],
        nearly_equal(1e-9) + 1e-13,
        nearly_equal(0.1) + 1e-9,
        [1700000000.123456, -1700000000.623456, 0],
    ],
)
def test_a_flow_that_does_not_balance_is_refuted_at_any_scale(net):
    for data in (path_flow(net), dual(path_flow(net))):
        assert LP(**data).solve().verdict == LP(**data).solve(reconcile=True).verdict == "refuted"


@pytest.mark.parametrize(("counts", "unit"), [((30001, 50003, 79984), 2**-20), ((1, 30, 30), 2**-30)])
def test_exact_binary_fractions_are_no_differences(counts, unit):
    a, b, room = np.array(counts) * unit
    lp = LP([1, 1, 1], [[1, 1, 0]], [room], bounds=[(a, None), (b, None), (0, 1000)])
    assert lp.solve().verdict == lp.solve(reconcile=True).verdict == "refuted"


def test_an_unrelated_bound_lends_no_scale_to_a_tiny_conflict():
    e = 2.0**-40
    lp = LP([1, 1, 1], [[1, 1, 0]], [40 * e], bounds=[(e, None), (40 * e, None), (0, 1)])
    results = lp.solve(), lp.solve(reconcile=True), lp.check([0.95 * e, 39.05 * e, 0])
    assert "certified" not in [result.verdict for result in results]


@pytest.mark.parametrize("seed", range(4))
def test_standardized_float32_data_give_no_spurious_optimum(seed):
    """Each column sums to 0, so the first row follows from the others, or contradicts them."""
    rng = np.random.default_rng(seed)
    raw, y = np.float32(170 + 3 * rng.normal(size=(4, 6))), np.float32(rng.normal(size=4))
    single, double = ((x - x.mean(0)) / x.std(0) for x in (raw, raw.astype(float)))
    meant = linprog(np.ones(12), A_eq=np.c_[double, -double][1:], b_eq=(y - y.mean())[1:]).fun
    fits, misses = (LP(np.ones(12), A_eq=np.c_[single, -single], b_eq=y - y.mean() + x) for x in (0, 1))
    for result in (fits.solve(), fits.solve(reconcile=True)):
        assert result.verdict == "unknown" or float(result.value) == pytest.approx(meant, rel=1e-3)
    assert misses.solve().verdict != "certified"


def test_rounded_bounds_of_variables_are_reconciled():
    thirds = LP([1, 2, 6], A_eq=[[1, 1, 1]], b_eq=[1], bounds=(0, 1 / 3))
    leftover = LP([1, 1], bounds=[(3, 4), (0, 0.3 - (0.1 + 0.2))])
    caps = [(0, x) for x in np.float32([1, 1, 9]) / 11]
    assert LP([1 / 7] * 3, A_eq=[[1, 1, 1]], b_eq=[1], bounds=caps).solve().verdict == "unknown"
    for lp in (thirds, leftover):
        assert lp.solve().verdict == "unknown"
        assert float(lp.solve(reconcile=True).value) == pytest.approx(3, rel=1e-12)


@pytest.mark.parametrize("seed", range(3))
def test_redundant_rows_of_centered_data_change_no_optimum(seed):
    rng = np.random.default_rng(seed)
    points, mix, rewards = 1000 + rng.normal(size=(6, 4)), rng.dirichlet(np.ones(4)), 10 + rng.random(4)
    hull = {"A_eq": np.vstack([points - (points @ mix)[:, None], np.ones(4)]), "b_eq": [0] * 6 + [1]}
    # Each row of the chain is `mix`, so the bias is the reward plus any constant.
    bias = {"A_eq": np.eye(4) - mix, "b_eq": rewards - mix @ rewards}
    for data, x in ((hull, mix), (bias, rewards - rewards.min())):
        lp = LP([1, 2, 3, 4], **data)
        assert lp.solve().verdict == "unknown" and lp.check(x).verdict == "certified"
        assert float(lp.solve(reconcile=True).value) == pytest.approx(x @ [1, 2, 3, 4], rel=1e-8)


def test_no_answer_is_optimal_where_there_is_no_optimum():
    assert LP([1], [[1]], [-1e-9]).check([0]).feasible is False
    assert LP([-1]).check([1e20]).bounded is False
    assert LP([1], [[1]], [1], bounds=(1 + 1e-9, None)).check([1]).verdict == "unknown"
    rounded = LP([0.3, -(0.1 + 0.2)], A_eq=[[1, -1]], b_eq=[0])
    assert (rounded.solve().verdict, rounded.check([0, 0]).verdict) == ("unknown", "certified")


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        ({}, "give x or value"),
        ({"x": [1]}, "2 entries"),
        ({"x": [1, np.nan]}, "finite"),
        ({"x": {"a": 1}}, "names"),
    ],
)
def test_bad_answers(answer, message):
    with pytest.raises(InputError, match=message):
        CHOICE.check(**answer)


def test_pandas_labels_that_cross_one_another_are_refused():
    grains, metals = ["oats", "rye"], ["iron", "zinc"]
    c, b = pd.Series([1, 2], grains), pd.Series([1, 2], metals)
    A = pd.DataFrame([[1, 0], [1, 1]], metals, grains)
    with pytest.raises(InputError, match="another order"):
        LP(pd.Series([1, 2]), A_eq=A, b_eq=b).check(pd.Series([1, 1], grains[::-1]))
    with pytest.raises(InputError, match="transposed"):
        LP(c, A_eq=A.T, b_eq=b)
    assert LP(pd.Series([1, 2], ["oats", pd.NA]), A_eq=A, b_eq=b).solve().value == 3


def test_pandas_labels_in_another_order_are_refused():
    c, b = pd.Series({"oats": 1, "rye": 2}), pd.Series({"iron": 1, "zinc": 2})
    data = {"c": c, "A_eq": pd.DataFrame(np.eye(2), b.index, c.index), "b_eq": b}
    data["bounds"] = pd.DataFrame({"low": 0, "high": c})
    lp = LP(**data)
    assert lp.check(c).verdict == "certified"
    for name in data:
        with pytest.raises(InputError, match="another order"):
            LP(**data | {name: data[name][::-1]})
    for program, x in ((lp, c[::-1]), (CHOICE, pd.Series([1, 0]).sort_values())):
        with pytest.raises(InputError, match="labels of x"):
            program.check(x)


@pytest.mark.parametrize(("sign", "constant"), [(1, 0), (1, 5), (-1, 0), (-1, 5)])
def test_a_result_of_linprog_is_judged_by_its_point_and_its_value(sign, constant):
    rows = {"A_eq": [[3, 3]], "b_eq": [1]}
    lp = LP([1, 2], **rows, maximize=sign < 0, constant=constant)
    found = linprog([sign, 2 * sign], **rows)
    assert assert_lp_optimal(lp, found).value * 3 == (1 if sign > 0 else 2) + 3 * constant
    for wrong in ({"fun": found.fun + 0.1}, {"x": found.x[::-1]}):
        assert lp.check(type(found)(found | wrong)).verdict == "refuted"


def test_a_result_of_linprog_with_no_point_does_not_pass():
    failed = linprog([1], A_ub=[[1]], b_ub=[-1])
    with pytest.raises(AssertionError, match=r"(?s)gave no point.*has an optimum"):
        assert_lp_optimal(CHOICE, failed)
    result = LP([1], A_ub=[[1]], b_ub=[-1]).check(failed)
    assert (result.verdict, result.feasible) == ("unknown", False)
