"""Correct float solvers pass, wrong answers fail, and what hangs on a scale is unknown."""

import cvxpy as cp
import numpy as np
import pandas as pd
import pytest
from scipy.optimize import linprog

from tests.lp.helpers import dual, transport
from verify import LP, InputError
from verify.testing import assert_lp_optimal

CHOICE = LP([1, 2], A_eq=[[1, 1]], b_eq=[1])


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
