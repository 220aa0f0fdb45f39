"""cvxpy problems keep their meaning."""

from fractions import Fraction

import cvxpy as cp
import numpy as np
import pytest
from scipy import sparse

from verify import LP, InputError

X, x, t = cp.Variable((2, 3), name="X"), cp.Variable(3, name="x"), cp.Variable(name="t")
A, B = np.array([[1, -2, 0], [3, 0.5, 4]]), np.array([[1, 2], [0, -1], [5, 7]])

AFFINE = [
    A @ x,
    x @ B,
    X @ B,
    B @ X,
    X @ A[0],
    A[:, 0] @ X,
    sparse.csr_array(A) @ X.T,
    X @ sparse.csc_array(B),
    cp.Constant(A).T @ X / 4 - t,
    cp.multiply(A, X) + x,
    X / (A + 3),
    cp.sum(X, axis=0),
    cp.sum(X, axis=1, keepdims=True),
    cp.mean(X),
    cp.cumsum(X, axis=1),
    cp.diff(x),
    cp.trace(B @ X),
    cp.diag(x),
    cp.diag(B @ X),
    cp.kron(B, X),
    cp.convolve(np.array([1, 2]), x),
    cp.vec(X, order="F"),
    cp.reshape(X, (3, 2), order="C"),
    cp.hstack([x, t, X[1, ::-1]]),
    cp.vstack([X, x]),
    X[[1, 0], [2, 0]],
    X[A > 0],
    cp.upper_tri(B @ X),
    cp.Parameter(value=2) * cp.abs(cp.Parameter(value=-3)) * x,
]
CONVEX = [
    cp.norm1(X - 2),
    cp.norm_inf(x),
    cp.max(X, axis=0),
    cp.pos(x),
    cp.sum_largest(x, 2),
    -cp.minimum(x, t),
]


@pytest.mark.parametrize("expression", AFFINE + CONVEX, ids=range(len(AFFINE + CONVEX)))
def test_an_expression_has_the_value_that_cvxpy_computes(expression):
    rng, y = np.random.default_rng(0), cp.Variable(expression.shape)
    for variable in (X, x, t):
        variable.value = rng.integers(-9, 9, variable.shape)
    fixed = [variable == variable.value for variable in (X, x, t)]
    result = LP.from_cvxpy(cp.Problem(cp.Minimize(cp.sum(y)), [*fixed, y >= expression])).solve()
    assert np.allclose(np.array(result.x[y], dtype=float).ravel(), np.ravel(expression.value))


def test_no_arithmetic_is_done_in_floats():
    assert LP.from_cvxpy(cp.Problem(cp.Minimize(t), [t + 0.1 <= 0.3, t >= 0.2])).solve().value == Fraction(
        1, 5
    )
    result = LP.from_cvxpy(cp.Problem(cp.Maximize(t / 3 + 0.7), [0.1 * t + 0.2 * t <= 0.3])).solve()
    assert (result.x[t], result.value) == (1, Fraction(31, 30))


@pytest.mark.parametrize("aim", [cp.Minimize, cp.Maximize])
def test_duals_have_cvxpys_signs(aim):
    constraints = [x >= -1, cp.sum(x) == 1, A @ x <= [5, 6], cp.NonNeg(2.5 - x)]
    problem = cp.Problem(aim(np.array([1, 2, 4]) @ x), constraints)
    problem.solve(cp.HIGHS)
    for ours, constraint in zip(LP.from_cvxpy(problem).solve().dual, constraints, strict=True):
        assert np.allclose(np.array(ours, dtype=float), constraint.dual_value)


def test_what_a_variable_declares_is_kept():
    def least(variable, *constraints):
        return LP.from_cvxpy(cp.Problem(cp.Minimize(cp.sum(variable)), constraints)).solve()

    assert least(cp.Variable(2, bounds=[np.array([1, 2]), np.inf])).value == 3
    assert least(cp.Variable(2, nonpos=True)).bounded is False
    S, D = cp.Variable((2, 2), symmetric=True), cp.Variable((2, 2), diag=True)
    assert least(S, S >= 0, S[0, 1] >= 1).value == 2
    assert least(D, D >= -1).value == -2
    assert least(x, x >= 1, x <= np.array([2, np.inf, 3])).value == 3


@pytest.mark.parametrize(
    ("objective", "constraints", "message"),
    [
        (cp.sum_squares(x), [], "the objective is not linear"),
        (t, [t >= 0, cp.norm2(x) <= 1], r"constraints\[1\] is not linear"),
        (t, [cp.abs(t) >= 1], "not convex"),
        (x @ x, [], "no linear program"),
        (t, [cp.SOC(t, x)], "SOC"),
        (cp.Variable(integer=True), [], "integer"),
        (cp.Variable(boolean=True), [], "boolean"),
        (cp.trace(cp.Variable((2, 2), PSD=True)), [], "PSD"),
        (cp.Parameter() * t, [], "needs a value"),
        (t / 0, [], "divides by zero"),
    ],
)
def test_what_is_no_linear_program_is_refused(objective, constraints, message):
    with pytest.raises(InputError, match=message):
        LP.from_cvxpy(cp.Problem(cp.Minimize(objective), constraints))


def test_an_answer_is_read_by_variable_or_by_name():
    lp = LP.from_cvxpy(cp.Problem(cp.Minimize(t), [x == [1, 2, 3], t >= cp.max(x)]))
    assert lp.check({x: [1, 2, 3], "t": 3}).verdict == "certified"
    assert lp.check({x: [1, 2, 3], t: 2}).constraint == "the upper bound of constraints[1]"
    assert lp.solve().to_json()["x"] == {"t": "3", "x": ["1", "2", "3"]}
    with pytest.raises(InputError, match="no value for the variable t"):
        lp.check({x: [1, 2, 3]})
