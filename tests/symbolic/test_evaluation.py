"""The kernel's evaluation of a statement at a point."""

import contextlib

import pytest

from verify.kernel.certificate import Certificate
from verify.kernel.errors import InputError, LimitError, Rejected
from verify.kernel.symbolic import evaluation
from verify.symbolic.inputs import Reader, parse_formula, parse_term


def at(goal, **point):
    problem = {"given": [], "goal": parse_formula(goal)}
    return Certificate("symbolic.point", problem, {"point": point}).conclusion


@pytest.mark.parametrize(
    ("text", "point"),
    [
        ("implies(a > 0, 1/a > 5)", {"a": 0}),
        ("not implies(a == 0, a > 5)", {"a": 0}),
        ("a == 0 or 1/a > 5", {"a": 0}),
        ("not (a == 0 and a > 5)", {"a": 0}),
        ("any(x[i] > 1 for i in I) and not all(x[i] > 1 for i in I)", {"I": 2, "x": [1, 2]}),
        ("any(e[k] == 3 for k in Nat) and all(e[k + 2] == 3 for k in Nat)", {"e": [1, 2, 3]}),
        ("any(M[k, n] == 3 for k in Nat for n in Nat)", {"M": [[0], [1, 2, 3]]}),
        ("any(a > 0 for k in Nat) and not all(a < 0 for k in Nat)", {"a": 1}),
        ("any(k == 20 for k in Nat)", {}),
        ("any(sum(1 for t in range(k)) == 5 for k in Nat)", {}),
        ("any(a**(k + 1) == -1/8 for k in Nat)", {"a": "-1/2"}),
        ("all(sum(x[i] for t in range(2)) == 6 for i in I)", {"I": 1, "x": [3]}),
        ("sum(e[t] for t in range(4)) == 7", {"e": [1, 2]}),
        ("x[1] - x[0] == 3", {"x": [1, 4]}),
        ("sum(delta(i, j) for i in I for j in I) == len(I)", {"I": 3}),
        ("len(I) == 1", {"I": 1}),
        ("max(x[i] for i in I) == 3 and min(x[i] for i in I) == 1", {"I": 3, "x": [2, 3, 1]}),
        ("max(pi(), 3) == pi() and min(pi(), 3) == 3 and abs(3 - pi()) == pi() - 3", {}),
        ("0 < exp(-100) < 1/2 and -exp(-100) < 0 and exp(1e-30) > 1 and exp(1e-200) > 1", {}),
        ("a == 2*pi()", {"a": {"term": parse_term("pi() + pi()")}}),
    ],
)
def test_a_true_instance_is_certified_and_its_negation_refuted(text, point):
    assert (at(text, **point).verdict, at(f"not ({text})", **point).verdict) == ("certified", "refuted")


@pytest.mark.parametrize(
    ("text", "point", "error"),
    [
        ("a > 0", {}, InputError),
        ("len(I) > 0", {"I": 0}, InputError),
        ("x[0] > 0", {"x": "12"}, InputError),
        ("x[0] > 0", {"x": []}, InputError),
        ("x[0] > 0", {"x": {"term": ("pi",)}}, Rejected),
        ("all(x[i] > 0 for i in I)", {"I": 1, "x": [1, -1]}, InputError),
        ("x[1] > 0", {"x": [1]}, Rejected),
        ("a > 0", {"a": {"term": ("var", "a")}}, Rejected),
        ("all(k + 1 < 100 for k in Nat)", {}, Rejected),
        ("sqrt(2)**2 < 2", {}, Rejected),
        ("sqrt(a) >= 0", {"a": -1}, Rejected),
        ("all(1/k > 0 for k in Nat)", {}, evaluation.Undefined),
        ("all(k < 100 for k in Nat if k < 2*k + 1)", {}, Rejected),
        ("all(k >= 0 for k in Nat if k < exp(10**18))", {}, LimitError),
        ("all(k >= 0 for k in Nat if k < quotient(1, sqrt(2)**2 - 2))", {}, LimitError),
    ],
)
def test_a_point_that_decides_nothing(text, point, error):
    with pytest.raises(error):
        at(text, **point)


def test_the_limits_of_evaluation(monkeypatch):
    monkeypatch.setattr(evaluation, "MAX_BITS", 2)
    assert at("a*a > 0", a=1023).statement == "a*a > 0\nat a = 1023"
    with pytest.raises(LimitError, match="digits"):
        at("a*a > 0", a=1024)
    monkeypatch.setattr(evaluation, "MAX_OPERATIONS", 20)
    assert at("sum(a for i in I) > 0", a=1, I=5).verdict == "certified"
    with pytest.raises(LimitError, match="operations"):
        at("sum(a for i in I) > 0", a=1, I=20)


@pytest.mark.parametrize(
    "text",
    [
        "all(k >= 0 for k in Nat if 1/(k - 100) < 0 and k < 5)",
        "any(k == 1 for k in Nat if 1/(k - 100) < 0 and k < 5)",
        "max(k for k in Nat if 1/(k - 100) < 0 and k < 5) == 4",
        "all(any(n > k for n in Nat) for k in Nat)",
        "any(all(n <= k for n in Nat) for k in Nat)",
        "limit(1 if k < 1000 else 0 for k in Nat) == 1",
        "max(k for k in Nat if k*k < 10**6) < 100",
        "all(y >= 0 for y in Real)",
        "all(c[0] < 1 for c in Map(Nat, Nat))",
    ],
)
def test_the_first_few_step_counts_do_not_speak_for_the_rest(text):
    with pytest.raises(Rejected):
        at(text)


def test_an_argument_may_vary_with_the_step_count():
    let = {"Small(e)": "all(e[k] < 100 for k in Nat)"}
    statement = Reader().statement("Small([n for n in Nat])", (), let)[0]
    with pytest.raises(Rejected, match="infinitely many"):
        Certificate("symbolic.point", {"given": [], "goal": statement.goal}, {"point": {}})


def test_each_matrix_has_its_own_inverse():
    matrix = "[[M[i, j] + k*delta(i, j) for j in I] for i in I]"
    point = {"I": 2, "M": [[1, 0], [0, 0]]}
    assert at(f"sum(trace(inv({matrix})) for k in range(1, 3)) == 3/2 + 5/6", **point).verdict == "certified"
    with pytest.raises(evaluation.Undefined, match="no inverse"):
        at(f"all(trace(inv({matrix})) > 0 for k in range(2))", **point)


def test_a_formula_has_no_entry_outside_its_set():
    ones = {"term": ("array", "i", "I", parse_term("1"))}
    assert at("sum(x[i] for i in I) == 2", I=2, x=ones).verdict == "certified"
    with pytest.raises(Rejected, match="out of range"):
        at("sum(x[i] for i in I) == 2*x[5]", I=2, x=ones)


def test_a_point_shows_what_its_definitions_are():
    hidden = {"term": ("call", "one", parse_term("2"))}
    assert at("a == 2", a=hidden).statement.endswith("at a = 2")


ABOVE = "any(y > 1 for y in Real)"


@pytest.mark.parametrize(
    ("goal", "part", "outcome", "step", "accepted"),
    [
        (ABOVE, ABOVE, True, None, True),
        (ABOVE, ABOVE, False, None, False),
        ("any(y*y < 0 for y in Real)", ABOVE, True, None, False),
        (ABOVE, ABOVE, True, {"by": "citation", "source": "a book"}, False),
        (ABOVE, ABOVE, True, {"by": "assumption"}, False),
    ],
)
def test_a_part_that_evaluation_cannot_finish_needs_its_own_proof(goal, part, outcome, step, accepted):
    two = {"claim": parse_formula("2 > 1"), "by": "refutation", "using": [], "refutation": []}
    step = step | {"using": []} if step else {"by": "witness", "using": [0], "value": parse_term("2")}
    steps = [two, step | {"claim": parse_formula(part)}]
    evidence = {"point": {}, "parts": [[parse_formula(part), outcome]], "steps": steps}
    with contextlib.nullcontext() if accepted else pytest.raises(Rejected):
        assert Certificate("symbolic.point", {"given": [], "goal": parse_formula(goal)}, evidence)
