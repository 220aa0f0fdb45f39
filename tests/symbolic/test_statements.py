"""The grammar, the names, and the conditions for being defined."""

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
        (("len", ("labels", "1", "01")), "T"),
        (("len", ("product", "I")), "T"),
        (("lambda", "x", ("Real",), A), "T"),
        (("call", "c", ("<", A, A)), "T"),
        (("call", "c", A), "F"),
        (("count", (("call", "c", A), 0)), "T"),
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
        ("sum(x[i] for i in 3) > a", "fixed-size"),
        ("sum(x[i] for i in 3*I) > a", "all-sizes"),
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


S, N, PAIRS, EITHER = (
    (("map", "s", "S"), 0),
    (("map", "n", "Nat"), 0),
    ("product", "S", "J"),
    ("union", "J", "S"),
)
VECTOR, SEQUENCE = (("array", "i", domain, A) for domain in ("S", "Nat"))
MATRIX = ("array", "j", "J", VECTOR)


def entry(head, offset=0):
    return ("var", "x", (head, offset))


@pytest.mark.parametrize(
    "term",
    [
        entry(S[0], 1),
        ("count", S),
        entry(("steps", A)),
        entry(("steps", ("num", "1/2"))),
        entry(("choose", ("<", A, A), S, N)),
        entry(("tuple", PAIRS, S, S)),
        entry(("inject", EITHER, 0, S)),
        entry(("inject", EITHER, 2, S)),
        entry(("inject", PAIRS, 0, S)),
        entry(("component", PAIRS, 0, S)),
        entry(("component", EITHER, 2, (("inject", EITHER, 1, S), 0))),
        entry(("label", ("labels", "p"), 1)),
        entry(("label", "S", 0)),
        entry(("argmax", "i", "Nat", A)),
        entry(("argmax", "i", PAIRS, A)),
        ("add", entry(S[0]), entry(("map", "s", "J"))),
        ("add", ("var", "s"), entry(S[0])),
        ("add", ("apply", "f", A), ("apply", "f", VECTOR)),
        ("add", ("apply", "a", A), A),
        ("apply", "f", ("lambda", "y", ("Real",), A)),
        ("series", "k", (None, 0), S, A),
        ("max_over", "k", "Nat", A),
        ("len", ("union", "S", "Nat")),
        ("sum", "a", "S", A),
        ("sum", "S", "J", ("len", "S")),
        ("least", ("every", "y", ("Real", "S"), ("value", ("var", "y")))),
        ("least", ("every", "y", ("Map", "S"), ("value", ("count", (("map", "y", "Nat"), 0))))),
        ("least", ("every", "f", ("Real",), ("value", ("apply", "f", A)))),
        ("limit", VECTOR),
        ("norm_1", SEQUENCE),
        ("norm_1", A),
        ("norm_inf", MATRIX),
        ("E", VECTOR, MATRIX),
        ("E", *2 * [("array", "i", "S", ("member", "S", S))]),
        ("inv", MATRIX, S, S),
        ("inv", ("array", "j", "S", VECTOR), S, N),
        ("call", "c", VECTOR),
        ("call", "c", A, A),
        ("call", "c", VECTOR, A),
        ("call", "c", VECTOR, ("member", "S", N)),
        ("call", "c", ("lambda", "y", ("Real", "S"), A), SEQUENCE),
    ],
    ids=lambda term: term[0],
)
def test_a_term_whose_parts_do_not_fit_has_no_meaning(term):
    term = read(term, "T")
    with pytest.raises(InputError):
        Statement((), ("==", term, term)).signature()
