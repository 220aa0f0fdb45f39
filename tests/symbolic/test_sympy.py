"""sympy in and out."""

import pytest
import sympy
from sympy import Abs, Eq, IndexedBase, Rational, Sum, oo, symbols

import verify
from verify.symbolic import (
    Exists,
    ForAll,
    IndexSet,
    MaxOver,
    MinOver,
    Nat,
    Quotient,
    SumOver,
    XLogY,
    to_sympy,
)
from verify.testing import assert_proved, assert_refuted

i, j, k = symbols("i j k", integer=True)
n = symbols("n", integer=True, positive=True)
a, b = symbols("a b")
x, y = IndexedBase("x"), IndexedBase("y")
I = IndexSet("I")


def test_plain_sympy_sums_are_proved_for_every_size():
    result = assert_proved(Eq(Sum(x[i] + a, (i, 1, n)), Sum(x[j], (j, 1, n)) + n * a))
    assert result.scope == "all-sizes" and "given len(n) >= 1" in result.statement
    assert_proved(Sum(x[i] ** 2, (i, 0, n - 1)) * n >= Sum(x[i], (i, 0, n - 1)) ** 2, given=[n > 2])
    assert (
        assert_refuted(Eq(Sum(x[i] * y[i], (i, 1, n)), Sum(x[i], (i, 1, n)) * Sum(y[i], (i, 1, n)))).witness[
            "n"
        ]
        == 2
    )


def test_numeric_limits_give_a_fixed_size():
    result = assert_proved(Eq(Sum(k * x[k], (k, 1, 3)), x[1] + 2 * x[2] + 3 * x[3]))
    assert result.scope == "fixed-size"


def test_a_sum_that_uses_its_index_as_a_number_is_proved_by_induction():
    assert "for n in Nat" in assert_proved(Eq(Sum(k, (k, 1, n)), n * (n + 1) / 2)).statement
    assert_refuted(Eq(Sum(k, (k, 0, n - 1)), n * (n + 1) / 2))
    assert_proved(Eq(Sum(x[k + 1] - x[k], (k, 0, n - 1)), x[n] - x[0]))
    assert_proved(ForAll(x[k] >= x[0], (k, Nat)), [ForAll(x[k + 1] >= x[k], (k, Nat))])


def test_assumptions_are_printed_as_hypotheses():
    c, p = symbols("c", positive=True), IndexedBase("p", nonpositive=True)
    result = assert_proved(sympy.Le(c * SumOver(p[i], (i, I)), 0, evaluate=False))
    assert {"given c > 0", "given all(p[i] <= 0 for i in I)"} <= set(result.statement.splitlines())


def test_the_added_classes():
    assert_proved(MinOver(x[i], (i, I)) <= MaxOver(Abs(x[i]), (i, I)))
    assert_proved(Exists(x[i] >= MaxOver(x[j], (j, I)), (i, I)))
    assert_refuted(Eq(b * Quotient(a, b), a))
    assert_proved(Eq(XLogY(a, b), 0), [Eq(a, 0)])
    assert_proved(sympy.Equivalent(a > 0, 2 * a > 0))
    assert_proved(sympy.Lt(sympy.E * 0.1, sympy.pi / 10 + a**2, evaluate=False))
    assert sympy.latex(ForAll(x[i] <= MaxOver(x[j], (j, I)), (i, I))).startswith(r"\forall i \in I")


@pytest.mark.parametrize(
    ("statement", "words"),
    [
        (Eq(a * (b / a), b), "bare True"),
        (a + b == b, "bare False"),
        (a + b, "relation"),
        (Eq(sympy.sin(a), 0), "outside what the kernel can check"),
        (Eq(a, sympy.I), "outside what the kernel can check"),
        (symbols("m", even=True) ** 2 >= a, "assumption other than a sign"),
        (Eq(a, symbols("a", positive=True)), "two different symbols"),
        (Eq(Sum(x[i], (i, 1, n)), Sum(x[i], (i, 0, n - 1))), "same index"),
        (Eq(Sum(k, (k, 5, 2)), a), "from 1 term"),
        (Eq(Sum(x[j], (j, 1, i), (i, 1, I)), a), "have no order"),
        (Eq(Sum(x[n], (n, 0, 3)), a), "do not fit"),
    ],
    ids=str,
)
def test_what_cannot_be_stated_faithfully_is_refused(statement, words):
    with pytest.raises(verify.InputError, match=words):
        verify.prove(statement)


@pytest.mark.parametrize(
    ("computed", "value"),
    [
        (sympy.Limit((1 + 1 / a) ** a, a, oo), sympy.E),
        (sympy.Integral(a**2, (a, 0, 1)), Rational(1, 3)),
        (sympy.Derivative(b**3, b), 3 * b**2),
        (Sum(1 / k**2, (k, 1, oo)), sympy.pi**2 / 6),
    ],
    ids=str,
)
def test_what_sympy_computes_is_conditional_and_refutes_nothing(computed, value):
    result = verify.prove(Eq(computed, value, evaluate=False), seconds=0.5)
    assert result.verdict == "conditional" and str(computed) in result.rests_on[0]
    assert verify.prove(Eq(computed, value + 1, evaluate=False), seconds=0.5).verdict == "unknown"
    assert verify.confirm(Eq(computed, value, evaluate=False), at={"b": 1}).verdict == "unknown"


def test_a_result_comes_back_as_sympy_and_proves_again():
    text = "abs(sum(p[i]*x[i] for i in I)) <= max(abs(x[i]) for i in I)"
    goal, given = to_sympy(verify.prove(text, ["all(p[i] >= 0 for i in I)", "sum(p[i] for i in I) == 1"]))
    assert goal.rhs == MaxOver(Abs(x[i]), (i, I))
    assert_proved(goal, given)
    assert to_sympy("sum(a**t for t in range(3)) + sqrt(b)/2").doit() == 1 + a + a**2 + sympy.sqrt(b) / 2
