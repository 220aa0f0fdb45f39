"""The grammar, the names, the conditions for being defined, and the printed form."""

from fractions import Fraction

import pytest

from verify.kernel.errors import InputError, LimitError
from verify.kernel.symbolic.notation import show
from verify.kernel.symbolic.statements import Statement, duties
from verify.kernel.symbolic.terms import MAX_DEPTH, read
from verify.kernel.symbolic.theorems import scope_of
from verify.symbolic.inputs import parse_formula

A = ("var", "a")


@pytest.mark.parametrize(
    ("data", "role"),
    [
        (("neg", A, A), "T"),
        (("add", A), "T"),
        (("var", "a + b"), "T"),
        (("var", 1), "T"),
        (("var", "Nat"), "T"),
        (("sum", "Nat", "I", A), "T"),
        (("var", "e", ("k", -1)), "T"),
        (("<", A, A), "T"),
        (A, "F"),
        ({0: "pi"}, "T"),
        (("known", 1), "T"),
    ],
)
def test_bad_grammar_is_refused(data, role):
    with pytest.raises(InputError):
        read(data, role)


def test_the_limit_on_nesting():
    term = ("pi",)
    for _ in range(MAX_DEPTH):
        term = ("neg", term)
    assert read(term, "T") == term
    with pytest.raises(LimitError):
        read(("neg", term), "T")


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("len(I) > I", "both as an index set and"),
        ("all(i > 0 for i in I)", "not a number"),
        ("all(len(i) > 0 for i in I)", "must be an index set"),
        ("prod(e[k] for k in Nat) > 0", "infinite"),
        ("len(Nat) > 0", "infinite"),
        ("all(delta(i, j) > 0 for i in I for j in J)", "compares an element of I with an element of J"),
        ("all(delta(k, n) > 0 for k in Nat for n in Nat)", "one finite set"),
        ("delta(0, 1) > 0", "one finite set"),
        ("all(sum(a for k in range(i)) > 0 for i in I)", "is an element of I"),
        ("x > x[0]", "with 0 and with 1"),
        ("all(x[i] > x[j] for i in I for j in J)", "both I and J"),
        ("all(x[i] + x[0] > x[j] for i in I for j in J)", "both I and J"),
        ("x[i] > 0", "not bound"),
        ("all(x[i + 1] > 0 for i in I)", "not a number"),
        ("all(x[i] > x[0] for i in I)", "literal index"),
        ("all(x[0] > x[i] for i in I)", "literal index"),
    ],
)
def test_a_misused_name_is_refused(text, words):
    with pytest.raises(InputError, match=words):
        scope_of(Statement((), parse_formula(text)))


@pytest.mark.parametrize(
    ("text", "scope"),
    [
        ("all(k >= 0 for k in Nat)", "all-sizes"),
        ("all(e[k] > x[0] for k in Nat)", "all-sizes"),
        ("len(I) > x[0]", "all-sizes"),
        ("a > 0", "all-sizes"),
        ("a > x[0]", "fixed-size"),
        ("1 > 0", "instance"),
    ],
)
@pytest.mark.parametrize("given", [(), (parse_formula("1 > 0"),)])
def test_scope(text, given, scope):
    assert scope_of(Statement(given, parse_formula(text))) == scope


@pytest.mark.parametrize(
    ("text", "needs"),
    [
        ("a/2 + a**2 + a**0 + quotient(a, b) > 0", []),
        ("a/0 > a/b", ["0 != 0", "b != 0"]),
        ("log(a) > sqrt(b)", ["a > 0", "b >= 0"]),
        ("xlogy(a, b) > 0", ["a == 0 or b > 0"]),
        ("a**-1 > b**c", ["a != 0", "b > 0"]),
        ("a**0.5 > b**-0.5", ["a >= 0", "b > 0"]),
        ("all(a**k > 0 for k in Nat)", []),
        ("a > 0 or log(b) > 0", ["implies(not a > 0, b > 0)"]),
        ("a > 0 and c > 0 and log(b) > 0", ["implies(a > 0, implies(c > 0, b > 0))"]),
        ("implies(a > 0, log(b) > 0)", ["implies(a > 0, b > 0)"]),
        ("any(log(x[i]) > 0 for i in I)", ["all(x[i] > 0 for i in I)"]),
        ("sum(log(e[k]) for k in range(2)) > 0", ["all(e[k] > 0 for k in Nat if k < 2)"]),
    ],
)
def test_duties(text, needs):
    assert list(map(show, duties(parse_formula(text)))) == [show(parse_formula(x)) for x in needs]


@pytest.mark.parametrize(
    "text",
    [
        "0 < a <= 1",
        "0 < a and b <= 1",
        "(a > 0 or b > 0) and (b > 0 or c > 0)",
        "not (a > 0 and b > 0) or not (c > 0)",
        "a - (b - c) + (a + b) > -(a + b)",
        "a/(b*c) > (a + b)*(b/c)",
        "(-a)**2 > (a**b)**(1/2)",
        "all(2*(k + 1) > 2*k + a**(k + 2) + e[k + 1] + e[3] for k in Nat)",
        "all(any(delta(i, j) < len(J) for j in I) for i in I)",
        "max(min(M[i, j] for j in J) for i in I) > sum(M[i, j] for i in I for j in J)",
        "sum(e[k] for k in range(3)) > min(a, pi())",
    ],
)
def test_text_is_printed_back(text):
    assert show(parse_formula(text)) == text


@pytest.mark.parametrize(
    ("number", "text"),
    [("-2", "(-2)**2"), ("0", "0**2"), ("1/2", "(1/2)**2"), ("12345678901", "12345678901**2")],
)
def test_a_number_is_printed_exactly(number, text):
    assert show(("pow", ("num", Fraction(number)), ("num", Fraction(2)))) == text
