"""Programs whose outcome hangs on the last digits of their floats."""

import numpy as np
import pytest
from scipy.linalg import block_diag
from scipy.optimize import linprog

from tests.lp.helpers import dual, transport
from verify import LP
from verify.testing import assert_lp_optimal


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
