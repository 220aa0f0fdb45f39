"""The kernel's evaluation of a statement at a point."""

import pytest

from verify.kernel.certificate import Certificate
from verify.kernel.errors import InputError, LimitError, Rejected
from verify.kernel.symbolic import evaluation
from verify.symbolic.inputs import parse_formula, parse_term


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
