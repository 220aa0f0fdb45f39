"""Matrices, cases, products, integers, functions and limits in sympy, checked against its values."""

import random
from functools import partial

import pytest
import sympy
from sympy import (
    DiagMatrix,
    Function,
    HadamardProduct,
    Identity,
    IndexedBase,
    Limit,
    Matrix,
    MatrixSymbol,
    Ne,
    OneMatrix,
    Piecewise,
    Product,
    Rational,
    Sum,
    Symbol,
    Trace,
    Transpose,
    det,
    oo,
    symbols,
)

import verify
from tests.symbolic.constructs import GIVEN, LET
from tests.symbolic.oracle import as_witness, random_point, random_term, run_text
from verify.symbolic import Exists, ForAll, MaxOver, Nat, Real, to_sympy
from verify.testing import assert_proved, assert_refuted

Eq = partial(sympy.Eq, evaluate=False)
i, j, k = symbols("i j k", integer=True)
m, n = symbols("m n", integer=True, positive=True)
N = Symbol("N", integer=True, nonnegative=True)
a, b = symbols("a b", real=True)
x, f = IndexedBase("x"), Function("f")
A, B, R = MatrixSymbol("A", n, n), MatrixSymbol("B", n, n), MatrixSymbol("R", n, m)
u, v = MatrixSymbol("u", n, 1), MatrixSymbol("v", n, 1)


def agrees(expression, value, at):
    verdicts = [verify.confirm(Eq(expression, value + error), at=at).verdict for error in (0, 1)]
    return verdicts == ["certified", "refuted"]


def random_matrix(rng, rows, columns, depth):
    """An expression, and its value by sympy's arithmetic on explicit matrices, with the point it uses."""
    size = {1: 1, n: 3, m: 2}
    inner = rng.choice([1, n, m])
    kinds = ["product", "product", "sum", "transpose", "hadamard", "scaled", "inverse"] if depth else ["leaf"]
    kind, part = rng.choice(kinds), partial(random_matrix, rng, depth=depth - 1)
    if kind == "leaf":
        symbol = MatrixSymbol(f"M{rng.randrange(10**6)}", rows, columns)
        value = Matrix(size[rows], size[columns], lambda *_: Rational(rng.randint(-9, 9), 2))
        return symbol, value, {symbol: value.tolist() if 1 not in (rows, columns) else list(value)}
    if kind == "transpose":
        X, value, at = part(columns, rows)
        return Transpose(X), value.T, at
    X, left, at = part(rows, inner if kind == "product" else columns)
    if kind == "scaled" or (kind == "inverse" and rows != columns):
        return -3 * X, -3 * left, at
    if kind == "inverse":
        return sympy.Inverse(X + Identity(rows) / 7), (left + sympy.eye(size[rows]) / 7).inv(), at
    Y, right, more = part(inner if kind == "product" else rows, columns)
    if kind == "hadamard":
        return HadamardProduct(X, Y), left.multiply_elementwise(right), at | more
    return (X * Y, left * right, at | more) if kind == "product" else (X - Y, left - right, at | more)


@pytest.mark.parametrize("seed", range(25))
def test_a_matrix_expression_has_sympys_value(seed):
    rng = random.Random(seed)
    size = rng.choice([1, n, m])
    expression, value, at = random_matrix(rng, size, size, 3)
    at = {key: entries[0] if key.shape == (1, 1) else entries for key, entries in at.items()}
    assert agrees(Trace(expression), value.trace(), at)


@pytest.mark.parametrize(
    "expression",
    [
        Sum(k * x[k - 1], (k, 1, N)),
        Sum(x[N - k] * (-2) ** k, (k, 0, N)),
        Sum(k**3, (k, -2, N)),
        Sum(k * x[k], (k, n, N + n)),
        Sum(j * x[i], (j, 1, i), (i, 1, N)),
        Product(x[k] + k, (k, 1, N)),
        Product(Sum(j + n, (j, 0, k)), (k, 0, n - 1)),
        Sum(Piecewise((x[k], k < n), (-k, x[k] > 2), (7, True)), (k, 0, N)),
        Sum(sympy.KroneckerDelta(k, n) * x[k], (k, 0, N)),
        (-2) ** (n - 1) * 3 ** (2 * N + n),
    ],
    ids=str,
)
@pytest.mark.parametrize("counts", [{N: 0, n: 1}, {N: 3, n: 2}], ids=["least", "larger"])
def test_sums_and_products_have_sympys_value(expression, counts):
    entries = [5, -1, 4, 2, 7, 3]
    value = expression.subs(counts).doit().doit().subs({x[t]: entry for t, entry in enumerate(entries)})
    assert agrees(expression, value, {x: entries, **counts})


@pytest.mark.parametrize(
    ("statement", "given"),
    [
        (Eq(Trace(A * B), Trace(B * A)), []),
        (Eq(Transpose(A * R), R.T * A.T), []),
        (Eq((A + B) ** 2, A**2 + 2 * A * B + B**2), [Eq(A * B, B * A)]),
        ((v.T * A.T * A * v)[0, 0] >= 0, []),
        (Eq(v, A.I * u), [Eq(A * v, u), Ne(det(A), 0)]),
        (ForAll(Eq(A[i, j], A[j, i]), (i, 0, n - 1), (j, 0, n - 1)), [Eq(A, A.T)]),
        (Eq(DiagMatrix(u) * v, HadamardProduct(u, v)), []),
        (Eq(Trace(OneMatrix(1, n) * u.applyfunc(sympy.exp)), Sum(sympy.exp(u[i, 0]), (i, 0, n - 1))), []),
        (Eq(MatrixSymbol("C", 2, 2)[0, 1], b), [Eq(MatrixSymbol("C", 2, 2), Matrix([[a, b], [0, 1]]))]),
        (Eq(Piecewise((a, a > b), (b, True)), sympy.Max(a, b)), []),
        (Piecewise((a, a > 0)) >= 0, [a > 1]),
        (
            Eq(Sum(Piecewise((x[i], sympy.Eq(i, j)), (0, True)), (i, 1, n), (j, 1, n)), Sum(x[i], (i, 1, n))),
            [],
        ),
        (Eq(Product(a, (i, 1, n)), a**n), []),
        (k**2 >= k, []),
        ((1 + a) ** N >= 1 + N * a, [a >= -1]),
        (f(b) >= 0, [ForAll(f(a) >= 0, (a, Real))]),
        (Eq(f(u), f(v)), [Eq(u, v)]),
        (Exists(Eq(2 * a, b), (a, sympy.Reals)), []),
        (Eq(Sum(a**k, (k, 0, oo)), 1 / (1 - a)), [a >= 0, a < 1]),
        (Eq(Sum(Rational(1, 2) ** k, (k, 0, oo)), 2), []),
        (Limit(x[k], k, oo) >= 1, [Eq(Limit(x[k], k, oo), 2)]),
    ],
    ids=str,
)
def test_what_holds_is_proved(statement, given):
    assert_proved(verify.prove(statement, given, seconds=60))


@pytest.mark.parametrize(
    "statement",
    [
        Eq(A * B, B * A),
        Eq(u * v.T, v * u.T),
        Eq(HadamardProduct(A, B), A * B),
        Trace(MatrixSymbol("Z", N, N).T * MatrixSymbol("Z", N, N) + Identity(N)) > 0,
        k**3 >= k,
        N**2 >= 1,
    ],
    ids=str,
)
def test_what_fails_is_refuted(statement):
    assert_refuted(statement)


@pytest.mark.parametrize(
    ("statement", "given", "words"),
    [
        (Piecewise((a, a > 0)) >= 0, [], "not defined"),
        (Sum(k, (k, 3, N)) >= 0, [], "not defined"),
        (Sum(x[i] ** 2, (i, 1, k)) >= 0, [], "below 1"),
        (k > 5, [k > 0, k < 1], "contradict"),
        (Eq(x[N], 2**N * x[0]), [Eq(x[N + 1], 2 * x[N])], "write ForAll"),
        (sympy.sympify("e > 2"), [], "for the constant"),
    ],
    ids=str,
)
def test_what_hangs_on_a_convention_gets_no_verdict(statement, given, words):
    result = verify.prove(statement, given)
    assert result.verdict == "unknown" and words in result.notes[0]


@pytest.mark.parametrize(
    "statement",
    [
        Eq(sympy.MatMul(sympy.Inverse(A), A), Identity(n)),
        Eq(Sum(2**k, (k, 0, oo)), -1),
        Limit((-1) ** k, k, oo) <= 1,
    ],
    ids=str,
)
def test_what_may_not_exist_proves_nothing(statement):
    assert verify.prove(statement, seconds=0.3).verdict == "unknown"


@pytest.mark.parametrize(
    ("statement", "words"),
    [
        (Eq(Trace(A), Sum(A[i, i], (i, 1, n))), "indexed from 0"),
        (Eq(A[i, j], A[j, i]), "ForAll"),
        (sympy.Ge(A, B, evaluate=False), "definiteness"),
        (Eq(u, u.T), "compares the shapes"),
        (Eq(sympy.exp(A), A), "where a number is needed"),
        (Eq(A.adjoint(), A.T), "outside what"),
        (Eq(A**N, A), "whole exponent"),
        (Trace(A) > Symbol("A"), "two different symbols"),
        (ForAll(a**2 >= a, (a, 0, 1)), "interval"),
        (Eq(MaxOver(a * (1 - a), (a, 0, 1)), 0), "interval"),
        (ForAll(2 * k <= n, (k, 1, n / 2)), "whole numbers"),
        (Eq(f(u), f(u.T)), "takes a row"),
        (Function("Log")(a) > 0, "not the usual"),
        (IndexedBase("z", integer=True)[0] > a, "other than a sign"),
        (Eq(Limit(f(a), a, oo), 0), "cannot evaluate"),
    ],
    ids=str,
)
def test_what_reads_in_two_ways_is_refused(statement, words):
    with pytest.raises(verify.InputError, match=words):
        verify.prove(statement)


def test_an_assumption_in_a_context_is_not_dropped():
    with sympy.assuming(sympy.Q.positive(a)), pytest.raises(verify.InputError, match="assuming"):
        verify.prove(a > 0)


def test_a_functions_sign_is_a_hypothesis():
    result = assert_proved(sympy.Gt(Function("h", positive=True)(a) + 1, 0, evaluate=False))
    assert "given all(h(x0) > 0 for x0 in Real)" in result.statement


def test_sympy_and_text_share_their_definitions():
    assert_proved(Eq(f(a + 1), a * a + 2 * a + 1), let={"f(z)": "z*z"})
    assert_proved("G == G.T and Small(0)", let={"G": A.T * A, "Small(a)": a < 1})
    assert_proved(ForAll(x[k] >= 1, (k, Nat)), let={"x[t]": "t + 1"})


@pytest.mark.parametrize(
    ("goal", "given"),
    [
        ("all(Q[s, pi[s]] <= max(Q[s, a] for a in A) for s in S)", ["pi in Map(S, A)"]),
        ("inv(M) @ M == eye(I)", ["M in Real(I, I)", "invertible(M)"]),
        ("any(2*h == v for h in Real(S))", ["v in Real(S)"]),
        (
            "sum(p[i] for i in I if x[i] >= c) <= E(p, x)/c",
            ["p in Simplex(I)", "x in Real(I)", "x >= 0", "c > 0"],
        ),
        ("all(sum(d[t] - d[t - 1] for t in range(1, n + 1)) == d[n] - d[0] for n in Nat)", []),
        ("x[s0]*g**n <= max(x)*g**n", ["x in Real(S)", "s0 in S", "n in Nat", "g > 0"]),
        ("limit(x) == a", ["x in Real(Nat)", "tends(x, a)"]),
        ("f(a) == f(b)", ["f in Function(Real, Real)", "a == b"]),
        ("sum(x[a] for a in A) + a == a + sum(x)", ["x in Real(A)"]),
    ],
)
def test_a_result_proves_again_in_sympy(goal, given):
    assert_proved(verify.prove(*to_sympy(verify.prove(goal, given, seconds=60)), seconds=60))


@pytest.mark.parametrize(
    "text",
    [
        "(M @ N).T - 2*inv(M)",
        "inv(M).T",
        "u @ M + 1",
        "M*N + outer(u, v)",
        "M.T @ exp(u)",
        "T(u)",
        "P_pi @ v_star",
    ],
)
def test_an_array_comes_back_from_sympy_the_same(text):
    matrix = to_sympy(text, GIVEN, let=LET)
    given = [*GIVEN[1:5], "pi in Map(S, A)", "invertible(M)", "invertible(eye(S) - g*M)"]
    assert_proved(Eq(matrix, MatrixSymbol("same", *matrix.shape)), given, let=LET | {"same": text})


@pytest.mark.parametrize("seed", range(2))
def test_a_random_term_keeps_its_value_through_sympy(seed):
    rng = random.Random(seed)
    for _ in range(15):
        text, point = random_term(rng, 3), random_point(rng)
        value = run_text(text, point)
        assert agrees(to_sympy(text), Rational(value.numerator, value.denominator), as_witness(point)), text


def test_a_reversed_range_stays_empty_in_sympy():
    total = to_sympy("sum(t + 1 for t in range(2, n))", "n in Nat")
    [count] = total.free_symbols
    assert [total.subs(count, value).doit() for value in range(5)] == [0, 0, 0, 3, 7]


@pytest.mark.parametrize(
    "text",
    ["W(p, b)", "len(B)", "x[argmax(x)]", "sum(w)", "F(u, 1)[s0]", "P", "any(g > 0 for D in Subset(I))"],
)
def test_what_sympy_cannot_hold_is_refused(text):
    with pytest.raises(verify.InputError, match="sympy has no form for"):
        to_sympy(text, GIVEN, let=LET)
