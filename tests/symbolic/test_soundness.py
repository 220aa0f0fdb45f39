"""Random terms and statements, against direct evaluation at sizes 1 to 4."""

import inspect
import random
from fractions import Fraction

import pytest

import verify
from tests.symbolic.oracle import as_witness, random_point, random_term, run_poly, run_text
from verify.kernel.errors import Rejected
from verify.kernel.symbolic.atoms import ORIGIN, steps, variable
from verify.kernel.symbolic.binders import argmax, substitute
from verify.kernel.symbolic.evaluation import Undefined
from verify.kernel.symbolic.forms import normal_form
from verify.kernel.symbolic.laws import LAWS
from verify.kernel.symbolic.notation import show
from verify.kernel.symbolic.points import Point
from verify.kernel.symbolic.polynomials import Poly
from verify.kernel.symbolic.signatures import Signature
from verify.kernel.symbolic.statements import duties
from verify.kernel.symbolic.terms import Substitution
from verify.symbolic.inputs import parse_formula, parse_term

i, j, m, k = variable("i", "I"), variable("j", "I"), variable("m", "J"), variable("k", "Nat")


def form(text):
    return normal_form(
        parse_term(text, [("i", "I"), ("j", "I"), ("k", "Nat")]), {"i": i, "j": j, "m": m, "k": k}
    )


@pytest.mark.parametrize("seed", range(8))
def test_normal_form_printing_and_evaluation_keep_the_value(seed):
    rng = random.Random(seed)
    for _ in range(40):
        text = random_term(rng, 4)
        term = parse_term(text)
        poly = normal_form(term, {})
        for point in (random_point(rng) for _ in range(3)):
            truth = run_text(text, point)
            assert run_poly(poly, point, {}) == truth, text
            assert run_text(show(term), point) == truth, text
            assert Point(Signature.of([term]), as_witness(point)).value(term, {}) == Poly.of(truth), text


@pytest.mark.parametrize("seed", range(4))
def test_substitution_captures_no_index(seed):
    rng = random.Random(seed)
    chosen = argmax(j, form("P[i, j]"))
    for _ in range(40):
        text, point = random_term(rng, 3, {"i": "I", "j": "I"}), random_point(rng)
        at = {i: rng.randrange(point[0]["I"]), j: rng.randrange(point[0]["I"])}
        row = [point[1]["P"][at[i], n] for n in range(point[0]["I"])]
        best = row.index(max(row))
        for mapping, (new_i, new_j) in [
            ({i: j, j: i}, (at[j], at[i])),
            ({j: i}, (at[i], at[i])),
            ({j: chosen}, (at[i], best)),
        ]:
            assert run_poly(substitute(form(text), mapping), point, at) == run_text(
                text, point, i=new_i, j=new_j
            ), text


@pytest.mark.parametrize("seed", range(4))
def test_replacing_an_array_captures_no_index(seed):
    rng = random.Random(seed)
    for _ in range(40):
        text, body = random_term(rng, 3), random_term(rng, 2, {"i": "I", "k": "I"})
        replaced = Substitution({"x": ("array", "i", "I", parse_term(body, [("i", "I"), ("k", "I")]))})(
            parse_term(text)
        )
        sizes, arrays = point = random_point(rng)
        entries = {(n,): run_text(body, point, i=n, k=0) for n in range(sizes["I"])}
        assert run_text(show(replaced), point, k=0) == run_text(text, (sizes, arrays | {"x": entries})), (
            text,
            body,
        )


@pytest.mark.parametrize("seed", range(4))
def test_duties_hold_exactly_where_python_divides_by_no_zero(seed):
    rng = random.Random(seed)
    for _ in range(60):
        sides = [random_term(rng, 2, divide="({} / {})") for _ in range(3)]
        text = "{} > 0 {join} {} <= {}".format(*sides, join=rng.choice(["and", "or"]))
        formula, point = parse_formula(text), random_point(rng)
        evaluator = Point(Signature.of([formula]), as_witness(point))
        defined = all(evaluator.truth(duty, {}) for duty in duties(formula))
        try:
            truth = run_text(text, point)
        except ZeroDivisionError:
            assert not defined, text
            with pytest.raises(Undefined):
                evaluator.truth(formula, {})
        else:
            assert defined and evaluator.truth(formula, {}) == truth, text


@pytest.mark.parametrize(
    "text",
    [
        "exp(2*a - b/2 + 11*x[i])",
        "exp(-2*log(3) + log(2)/2)*exp(log(abs(a) + 1))",
        "log(12*exp(a)/exp(b)/35)",
        "log(1/(1 + a**2)) + log(2/(1 + exp(a)))",
        "sqrt(9/4) + sqrt(2) + (8/27)**(2/3) + (a**2 + 1)**(-1/2)",
        "(a**2 + 1)**b + pi()",
        "xlogy(a**2, a**2 + 1/2)",
        "abs(-2*a*exp(b)) + quotient(1, quotient(2, 3*a*b)) + abs(b - 2*a)",
        "sum(a**t*e[t + 1]*(t + b) for t in range(k + 2)) + a**(k + 1) + (k + 2)",
        "sum(sum(e[u] + b for u in range(t)) for t in range(k)) + sum(e[t] for t in range(3)) + 1**k",
    ],
)
def test_transcendental_and_step_count_forms_keep_the_value(text):
    rng = random.Random(0)
    for point, count in ((random_point(rng), rng.randrange(4)) for _ in range(30)):
        truth = run_text(text.replace("pi()", "3.141592653589793"), point, i=0, k=count)
        assert run_poly(form(text), point, {i: 0, k: count}) == pytest.approx(
            float(truth), rel=1e-9, abs=1e-9
        )


ARGUMENTS = {"i": [i], "j": [j], "v": [i], "k": [k], "n": [Poly.of(2), Poly.of(3)]}
TERMS = [
    form(t) for t in ("a", "b", "x[i]", "a*b", "2*a - b", "P[i, j] - a", "-y[j]", "sum(x[i] for i in I)", "1")
]
WHOLE = {"p": [form(t) for t in ("k - 1", "2*len(I) - k", "k*k - 3")]}
COUNTS = [k, steps(form("2*k - 1")), ORIGIN]
OWN_ARGUMENTS = {
    "count_discrete": WHOLE,
    "count_steps": WHOLE,
    "count_same_entry": {"v": [k], "i": COUNTS, "j": COUNTS, "p": [form("e[k]"), form("a**k")]},
    "product_factor": {"i": [j]},
}


@pytest.mark.parametrize("name", sorted(LAWS.keys() - {"enclosure"}))
def test_each_law_holds_at_random_points(name):
    rng, concluded = random.Random(name), False
    parameters = inspect.signature(LAWS[name]).parameters.values()
    arguments = ARGUMENTS | OWN_ARGUMENTS.get(name, {})
    names = [p.name for p in parameters for _ in range(2 if p.kind is p.VAR_POSITIONAL else 1)]
    for _ in range(150):
        clause, point = LAWS[name](*(rng.choice(arguments.get(x, TERMS)) for x in names)), random_point(rng)
        at = {i: rng.randrange(point[0]["I"]), j: rng.randrange(point[0]["I"]), k: rng.randrange(4)}
        values = [run_poly(literal.poly, point, at) for literal in clause]
        signs = [0 if abs(x) < 1e-7 else 1 if x > 0 else -1 for x in values]
        truths = [sign in literal.signs for sign, literal in zip(signs, clause, strict=True)]
        assert any(truths), (clause, point)
        concluded |= not any(truths[:-1])
    assert concluded


def test_an_enclosure_must_be_on_the_right_side():
    assert LAWS["enclosure"](form("log(2)"), Poly.of(Fraction("0.693147")))
    for p, bound in [("log(2)", "0.693148"), ("log(2)", "log(2)"), ("a", "0"), ("-sqrt(2)", "-1.41421")]:
        with pytest.raises(Rejected):
            LAWS["enclosure"](form(p), form(bound))


HYPOTHESES = [
    "a >= 0",
    "b < 1",
    "all(x[i] >= 0 for i in I)",
    "all(y[i] <= x[i] for i in I)",
    "all(P[i, j] > 0 for i in I for j in I)",
]
NEIGHBORS = [
    "{t} + abs({u})",
    "max({t}, {u})",
    "{t} + ({u})**2",
    "{t} - abs({u})",
    "{t}*a",
    "{u}",
    "{t} + ({u})*x_",
    "sum({t} for i in I)",
]


@pytest.mark.parametrize("seed", range(4))
def test_every_verdict_on_a_random_statement_is_true(seed):
    rng, verdicts = random.Random(seed), []
    for _ in range(12):
        t, u = random_term(rng, 2), random_term(rng, 2)
        right = rng.choice(NEIGHBORS).format(t=t, u=u).replace("x_", "min(x[i] for i in I)")
        text, given = f"{t} {rng.choice(['<=', '<=', '<', '==', '>='])} {right}", rng.sample(HYPOTHESES, 2)
        result = verify.prove(text, given, seconds=0.5)
        verdicts.append(result.verdict)
        if result.verdict == "proved":
            pools = [
                [Fraction(x) for x in pool] for pool in ((-2, -1, 0, 1, 3), (0, "1/2", 2), ("1/3", "2/3"))
            ]
            points = [random_point(rng, rng.choice(pools)) for _ in range(60)]
            assert all(run_text(text, p) for p in points if all(run_text(h, p) for h in given)), text
    assert {"proved", "refuted"} <= set(verdicts)


@pytest.mark.parametrize(
    ("left", "right"),
    [
        ("sum(x[i] for i in I)*sum(z[m] for m in J)", "sum(z[n]*x[j] for n in J for j in I)"),
        (
            "sum(P[i, j]*P[j, l]*x[l] for i in I for j in I for l in I)",
            "sum(x[i]*P[j, i]*P[l, j] for i in I for j in I for l in I)",
        ),
        ("sum(a for i in I for m in J)", "a*len(J)*len(I)"),
        ("sum(delta(i, j)*P[i, j] for i in I for j in I)", "sum(P[j, j] for j in I)"),
        (
            "sum(max(2*M[i, m] + x[i] for m in J) for i in I)",
            "sum(x[j] for j in I) + 2*sum(max(M[j, n] for n in J) for j in I)",
        ),
        (
            "sum(abs(x[i] - x[j])*y[i] for i in I for j in I)",
            "sum(abs(x[i] - x[j])*y[j] for i in I for j in I)",
        ),
        ("log(6) - log(2)", "log(3)"),
    ],
)
def test_equal_terms_have_one_normal_form(left, right):
    assert form(left) == form(right)
