"""Normal forms and laws: values worked by hand, and the edge of each limit."""

import math
import random
from fractions import Fraction

import pytest

from tests.symbolic.oracle import random_point, run_poly, run_text
from verify.kernel.errors import LimitError, Rejected
from verify.kernel.symbolic import atoms, binders, clauses, evaluation, forms, polynomials
from verify.kernel.symbolic.laws import LAWS
from verify.kernel.symbolic.polynomials import MAX_BITS, ONE, Poly
from verify.symbolic.inputs import parse_formula, parse_term

i, j, k = atoms.variable("i", "I"), atoms.variable("j", "I"), atoms.variable("k", "Nat")
a = atoms.entry("a")


def form(text):
    return forms.normal_form(
        parse_term(text, [("i", "I"), ("j", "I"), ("k", "Nat")]), {"i": i, "j": j, "k": k}
    )


@pytest.mark.parametrize(
    ("left", "right"),
    [
        ("sqrt(0) + sqrt(1/4) + 27**(1/3)", "7/2"),
        ("1**k + a**0", "2"),
        ("exp(2*log(3)) + exp(-log(2))", "19/2"),
        ("exp(8*a + 2*b)", "exp(a)**8*exp(b)**2"),
        ("exp(-9*a)", "1/exp(9*a)"),
        ("log(exp(a)/exp(b)/6)", "a - b - log(2) - log(3)"),
        ("log(2**79)", "79*log(2)"),
        ("abs(-2*exp(a)*b)", "2*exp(a)*abs(b)"),
        ("abs(2*b - 2*a)", "2*abs(a - b)"),
        ("1/(2*a + 2*b)", "1/(a + b)/2"),
        ("1/(1/a)", "a"),
        ("delta(i, i) + delta(i, j)", "1 + delta(j, i)"),
        ("sum(a for t in range(k + 1))", "a*k + a"),
        ("max(a for i in I)", "a"),
        ("1 if all(x[j] > 0 for j in I) else 0", "0 if any(x[j] <= 0 for j in I) else 1"),
        ("1 if any(i == j and x[j] > 0 for j in I) else 0", "1 if x[i] > 0 else 0"),
        ("sum(a**t for t in range(2))", "1 + a"),
    ],
)
def test_equal_forms(left, right):
    assert form(left) == form(right)


@pytest.mark.parametrize(
    ("left", "right"),
    [
        ("exp(log(0))", "0"),
        ("1 if any(i == j or x[j] > 0 for j in I if y[j] > 0) else 0", "1 if y[i] > 0 else 0"),
        ("exp(log(-2))", "-2"),
        ("exp(log(2)/2)", "2"),
        ("exp(a*log(2))", "2"),
        ("log(-exp(a))", "a"),
        ("log(a*b)", "log(a) + log(b)"),
        ("log(1/(exp(a) + exp(b)))", "-a"),
        ("log(abs(exp(a) - exp(b)))", "-a"),
        ("log(sqrt(exp(a)))", "-a"),
        ("sqrt(-1)", "1"),
        ("log(2**81)", "0"),
    ],
)
def test_unequal_forms(left, right):
    assert form(left) != form(right)


@pytest.mark.parametrize(
    "text",
    [
        "max(a*x[i] for i in I)",
        "min(a + 2*x[i] for i in I) + max(a + 3*y[i] for i in I)",
        "sum(t*a**t for t in range(3))",
        "sum(abs(x[i] - 2*x[j]) for i in I for j in I)",
        "sum(abs(x[j] - 2*x[i]) for i in I for j in I)",
        "sum(y[i]*abs(x[i] - 2*x[j]) + y[j]*abs(x[i] - 3*x[j]) for i in I for j in I)",
        "max(x[i]*max(y[j]*max(P[i, l]*P[l, j] for l in I) for j in I) for i in I)",
        "sum(sum(sum(abs(e[s] + e[t] + e[u]) for u in range(t)) for t in range(s)) for s in range(k))",
    ],
)
def test_a_form_keeps_its_value(text):
    rng = random.Random(0)
    for point in (random_point(rng) for _ in range(8)):
        assert run_poly(form(text), point, {k: 5}) == run_text(text, point, k=5)


def test_a_first_root_is_the_number():
    assert atoms.root(Poly.of(5), 1) == Poly.of(5)


@pytest.mark.parametrize("name", ["exp_tangent", "log_tangent", "log_tangent_ratio"])
def test_a_curve_touches_its_tangent(name):
    assert LAWS[name](ONE, ONE)[-1].poly == Poly.of(0)


def test_an_enclosure_concludes_the_bound_that_it_checked():
    assert LAWS["enclosure"](atoms.PI, Poly.of(3)) == (clauses.holds(form("pi() - 3"), ">"),)


def test_the_geometric_series_captures_no_index():
    n, point = atoms.variable("~0", "Nat"), random_point(random.Random(0))
    [literal] = LAWS["power_series"](k, atoms.count(n))
    assert run_poly(literal.poly, point, {k: 3, n: 2}) == 0


def test_a_ball_that_is_exactly_zero_has_no_strict_sign():
    with pytest.raises(Rejected):
        evaluation.sign(Poly.of(polynomials.node("log", ONE)))


def test_the_step_function():
    assert [atoms.step(Poly.of(x)) for x in (-2, 0, Fraction(1, 2))] == [form(x) for x in ("0", "1/2", "1")]
    assert atoms.step(a * 2) == atoms.step(a) != atoms.step(-a)


def test_the_best_index_ignores_only_a_positive_scale():
    best = [binders.argmax(i, form(text)) for text in ("x[i]", "2*x[i] + a", "-x[i]")]
    assert best[0] == best[1] != best[2]


def test_a_delta_of_an_index_and_a_function_of_it_does_not_collapse():
    """The sum counts the fixed points of f."""
    total = binders.sum_over([i], atoms.delta(i, atoms.skolem("f", "I", i)))
    assert total.constant is None and not total.free


@pytest.mark.parametrize(
    "make",
    [
        lambda: atoms.skolem("c", ""),
        lambda: atoms.root(a, 0),
        lambda: atoms.enclose(atoms.step(atoms.PI), 64),
        lambda: binders.build("abs", "", "", [], [], [a, a]),
        lambda: binders.build("abs", "", "", [i], [], [a]),
        lambda: binders.build("abs", "", "", [], [i], [a]),
        lambda: binders.series(i, k, a),
        lambda: binders.series(k, atoms.variable("#0.0", "Nat"), form("e[k]")),
        lambda: binders.sum_over([i, k], a),
        lambda: LAWS["enclosure"](ONE, ONE),
        lambda: LAWS["enclosure"](atoms.PI, atoms.PI + Fraction(1, 10**90)),
        lambda: LAWS["enclosure"](form("sqrt(2)**2"), Poly.of(2)),
    ],
)
def test_an_ill_formed_term_or_law_is_rejected(make):
    with pytest.raises(Rejected):
        make()


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("2*pi() - 1", 2 * math.pi - 1),
        ("abs(1 - pi())*exp(1)", (math.pi - 1) * math.e),
        ("(1/2)**(1/3)/log(3)", 0.5 ** (1 / 3) / math.log(3)),
    ],
)
def test_an_enclosure_is_near_the_float(text, value):
    assert float(atoms.enclose(form(text), 64)) == pytest.approx(value)


def sum_of(count):
    return Poly.total(atoms.entry(f"a{n}") for n in range(count))


def many_indices(count):
    return binders.sum_over([atoms.variable(f"i{n}", "I") for n in range(count)], ONE)


def disjunction(count):
    return clauses.clauses_of([parse_formula(f"(a > 0 and b > 0) or ({' and '.join(['c > 0'] * count)})")])


@pytest.mark.parametrize(
    ("module", "limits", "make", "largest"),
    [
        (polynomials, {}, lambda n: a**n, 1000),
        (polynomials, {"MAX_POWER": 6}, lambda n: (a * a + 1) ** n, 3),
        (polynomials, {}, lambda n: ONE**n, 1000),
        (polynomials, {}, lambda n: (a + 2 ** (MAX_BITS // 2 - 1)) ** n, 2),
        (polynomials, {"MAX_PRODUCTS": 6}, lambda n: sum_of(2) * sum_of(n), 3),
        (polynomials, {"MAX_SPELLING": 20}, lambda n: atoms.entry("w" * n), 11),  # var<w||>() has 10
        (binders, {}, many_indices, 24),
        (binders, {"MAX_PRODUCTS": 12}, lambda n: binders.series(k, atoms.shifted(k, n), sum_of(2)), 4),
        (forms, {}, lambda n: form(f"a**(1/{n})"), 1000),
        (clauses, {"MAX_CLAUSES": 6}, disjunction, 3),
    ],
)
def test_a_limit_is_inclusive(monkeypatch, module, limits, make, largest):
    for name, limit in limits.items():
        monkeypatch.setattr(module, name, limit)
    make(largest)
    with pytest.raises(LimitError):
        make(largest + 1)


def test_a_polynomial_has_no_negative_power():
    with pytest.raises(LimitError):
        a**-1


@pytest.mark.parametrize(
    "text",
    [
        "min(x for x in Real if x >= delta(i, j) + 2*delta(p, q))",
        "1 if all(k*delta(i, j) <= delta(p, q) for k in Nat) else 0",
    ],
)
def test_an_opaque_term_keeps_track_of_which_index_is_where(text):
    """In one, i and j are unknown and p and q are two labels. In the other it is the other way round."""
    term = parse_term(text, [(name, "I") for name in "ijpq"])
    values = [i, j, (0,), (1,)]
    one, other = (
        forms.normal_form(term, dict(zip(names, values, strict=True))) for names in ("ijpq", "pqij")
    )
    assert one != other


@pytest.mark.parametrize("word", ["any", "all"])
@pytest.mark.parametrize(
    "body",
    [
        "m == i and x[m] > 0",
        "m == i or x[m] > 0",
        "m != i or x[m] > 0",
        "m != i and x[m] > 0",
        "m == i and x[m] > 0 or m == j and x[m] < 0",
        "m == i and m == j",
        "i == j and x[m] > 0",
        "any(m == n and x[n] > x[i] for n in I)",
    ],
)
def test_a_quantifier_in_a_condition_keeps_its_value(word, body):
    text, rng = f"1 if {word}({body} for m in I) else 0", random.Random(0)
    for point in (random_point(rng) for _ in range(24)):
        first, second = (rng.randrange(point[0]["I"]) for _ in range(2))
        assert run_poly(form(text), point, {i: first, j: second}) == run_text(text, point, i=first, j=second)
