"""`confirm` and `refute` on the whole language."""

import json
from fractions import Fraction

import numpy as np
import ot
import pytest

import verify
from verify.kernel.certificate import Certificate
from verify.kernel.errors import Rejected
from verify.symbolic.inputs import parse_formula

TRANSPORT = {
    "Plan(P, a, b)": "P >= 0 and sum(P, axis=1) == a and sum(P, axis=0) == b",
    "W(a, b)": "min(sum(P*C) for P in Real(I, I) if Plan(P, a, b))",
}
MASSES = ["a, b in Simplex(I)", "C in Real(I, I)"]
LINE = {"a": ["1/2", "1/2", 0], "b": [0, "1/2", "1/2"], "C": [[0, 1, 4], [1, 0, 1], [4, 1, 0]]}
BACKUP = {"T(v)[s]": "max(R[s, a] + g*(P[s, a] @ v) for a in A)"}
MDP = ["P in Simplex(S, A, S)", "R in Real(S, A)"]
SWAP = {"P": [[[1, 0], [0, 1]], [[0, 1], [1, 0]]], "R": [[1, 0], [2, 0]]}
SEQUENCE, FUNCTION = "e in Real(Nat)", "f in Function(Real, Real)"

TRUE = [
    ("sum(Q[s, pi[s]] for s in S) == 5", "pi in Map(S, A)", {"Q": [[1, 2], [3, 4]], "pi": np.array([1, 0])}),
    ("all(Q[s, pi[s]] == 2 for s in S)", "pi in Map(S, A)", {"A": ["l", "r"], "Q": [[1, 2]], "pi": ["r"]}),
    ("Q[s] == 2", "s in S", {"S": ["x", "y"], "Q": {"y": 2, "x": 1}, "s": "y"}),
    ('all(f[s] == "up" for s in S)', 'f in Map(S, {"down", "up"})', {"f": ["up", 1]}),
    ("x[n] == 7", ["n in {1, 2}", "x in Real({1, 2})"], {"n": 1, "x": [7, 8]}),
    ("sum(x[i] for i in B) == 4", "B in Subset(I)", {"x": [1, 2, 3], "B": {0, 2}}),
    ("sum(x[i] for i in B) == 5", "B in Subset(I)", {"x": [1, 2, 3], "B": np.array([1, 2, 3]) > 1}),
    ("len(B) == 0", "B in Subset(I)", {"I": 2, "B": set()}),
    ("x[u] == 3", ["x in Real(S*A)", "u in S*A"], {"x": [[1, 2], [3, 4], [5, 6]], "u": (1, 0)}),
    (
        "x[u] == 9 and len(C) == 2",
        ['x in Real(C + {"end"})', 'u in C + {"end"}'],
        {"x": [1, 2, 9], "u": "end"},
    ),
    ("y[argmax(x)] == 5 and prod(x) == 9", "x, y in Real(I)", {"x": [1, 3, 3], "y": [4, 5, 6]}),
    ("inv(M) @ x == x/2", ["M in Real(I, I)", "x in Real(I)"], {"M": 2 * np.eye(2), "x": [1, 2]}),
    ("f(2) == 4 and all(f(x) >= 0 for x in Real)", FUNCTION, {"f(x)": "x**2"}),
    ("T(v) == v", ["T in Function(Real(S), Real(S))", "v in Real(S)"], {"T(u)": "1 + u/2", "v": [2, 2]}),
    ("e[3] == 1/4 and limit(e) == 0", SEQUENCE, {"e[k]": "1/(k + 1)"}),
    ("all(e[k + 1] == g*e[k] for k in Nat) and tends(e, 0)", SEQUENCE, {"e[k]": "3*g**k", "g": "1/2"}),
    ("all(e[k] <= 4*g**k for k in Nat)", [], {"e": [4, 1, 0], "g": "1/2"}),
    ("sqrt(2)**2 == 2", [], {}),
    ("x*x + x == 1", [], {"x": "(sqrt(5) - 1)/2"}),
    ("any(x*x == c for x in Real)", [], {"c": 2}),
    ("all(x*x + c >= 2*x for x in Real)", [], {"c": 1}),
    ("all(any(y > x + c for y in Real) for x in Real)", [], {"c": 0}),
    ("not any(all(x >= y for y in Real) for x in Real)", [], {}),
    ("min(x*x - c*x for x in Real) == -1", [], {"c": 2}),
    ("max(k*(10 - k) for k in Nat) == 25", [], {}),
    ("any(k*k > c for k in Nat)", [], {"c": 10**8}),
    ("sum(g**t for t in Nat) == 10", [], {"g": "9/10"}),
    ("sum(g**t for t in Nat) == 2/3", [], {"g": "-1/2"}),
    ("sum(t*g**t for t in Nat) == 2", [], {"g": "1/2"}),
    ("sum(g**t*r[t] for t in Nat) == 7/2", [], {"g": "1/2", "r": [1, 2, 3]}),
    ("sum(g**t*r[t] for t in Nat) == 6/5", [], {"g": "1/2", "r[t]": "(1/3)**t"}),
    ("all(v[s] == sum(g**t*r[s] for t in Nat) for s in S)", [], {"g": "1/2", "r": [1, 2], "v": [2, 4]}),
    ("limit((2*k + 1)/(k + 1) + g**k for k in Nat) == 2", [], {"g": "1/3"}),
    ("not converges(g**k for k in Nat)", [], {"g": -1}),
    ("not converges(sum(g**t for t in range(n)) for n in Nat)", [], {"g": 1}),
    ("not tends([g**k for k in Nat], 1)", [], {"g": "1/2"}),
]


@pytest.mark.parametrize(("statement", "given", "at"), TRUE, ids=[case[0][:40] for case in TRUE])
def test_a_true_instance_is_certified_and_its_negation_refuted(statement, given, at):
    result = verify.confirm(statement, given, at=at)
    assert result.verdict == "certified", result
    refuted = verify.refute(f"not ({statement})", given, at=at)
    assert refuted.verdict == "refuted", refuted
    assert verify.refute(f"not ({statement})", given, at=refuted.witness).verdict == "refuted"


def test_the_wasserstein_distance_agrees_with_pot(tmp_path):
    rng = np.random.default_rng(0)
    a, b, C = rng.multinomial(12, [0.25] * 4), rng.multinomial(12, [0.25] * 4), rng.integers(0, 9, (4, 4))
    at = {"a": [Fraction(int(x), 12) for x in a], "b": [Fraction(int(x), 12) for x in b], "C": C}
    twelfths = round(12 * ot.emd2(a / 12, b / 12, C.astype(float)))
    result = verify.confirm(f"W(a, b) == {twelfths}/12", MASSES, let=TRANSPORT, at=at)
    result.save(tmp_path / "w.json")
    assert verify.replay(tmp_path / "w.json").verdict == "certified"
    assert verify.confirm(f"W(a, b) < {twelfths}/12", MASSES, let=TRANSPORT, at=at).verdict == "refuted"


def test_an_optimum_is_a_number_like_any_other():
    statement = "log(2*W(a, b)) == log(2) and sqrt(W(b, a)) > W(a, a)"
    assert verify.confirm(statement, MASSES, let=TRANSPORT, at=LINE).verdict == "certified"


@pytest.mark.parametrize(("g", "verdict"), [("1/2", "certified"), (1, "refuted")])
def test_a_fixed_point(g, verdict):
    assert (
        verify.confirm("any(T(v) == v for v in Real(S))", MDP, let=BACKUP, at=SWAP | {"g": g}).verdict
        == verdict
    )


@pytest.mark.parametrize(
    ("statement", "given", "at", "where"),
    [
        ("all(e[k] > 1/100 for k in Nat)", [], {"e[k]": "1/(k + 1)"}, "k = 99"),
        ("all(V[k, s] < 3 for s in S for k in Nat)", [], {"V": [[0, 0], [0, 1], [0, 3]]}, "s = 1, k = 2"),
        ("all(x*x >= c*x for x in Real)", [], {"c": 1}, "x = 1/2"),
    ],
)
def test_the_note_says_where_it_fails(statement, given, at, where):
    assert verify.refute(statement, given, at=at).notes[0] == f"It fails at {where}."


@pytest.mark.parametrize(
    ("statement", "given", "at", "note"),
    [
        ("x*x <= x", [], {"x": 3}, "There, the left side is 9 and the right side is 3."),
        ("0 <= x*x <= x", [], {"x": 3}, "There, the left side of x*x <= x is 9 and the right side is 3."),
        (
            "x <= 2",
            "x in Real(I)",
            {"x": [1, 5]},
            "At entry [1], the left side is 5 and the right side is 2.",
        ),
        (
            "all(x[i] < 2 for i in I)",
            [],
            {"x": [1, 5]},
            "At i = 1, the left side is 5 and the right side is 2.",
        ),
        ("exp(x) <= 1", [], {"x": "1e-30"}, "They differ by about 1.0000000e-30."),
    ],
)
def test_the_note_gives_both_sides(statement, given, at, note):
    assert verify.refute(statement, given, at=at).notes[-1].endswith(note)


@pytest.mark.parametrize(
    ("statement", "given", "at", "words"),
    [
        ("inv(M) == M", "M in Real(I, I)", {"M": [[1, 1], [1, 1]]}, "has no inverse"),
        ("min(x for x in Real if x > c) == 5", [], {"c": 0}, "is not attained"),
        ("max(x for x in Real if x >= c) == 5", [], {"c": 0}, "is unbounded"),
        ("min(x for x in Real if c <= x <= 0) == 5", [], {"c": 1}, "is over nothing"),
        ("min(e[k] for k in Nat) == 5", [], {"e[k]": "1/(k + 1)"}, "is not attained"),
        ("sum(g**t for t in Nat) == 1/(1 - g) + 1", [], {"g": 2}, "does not converge"),
        ("sum(1/(t + 1) for t in Nat) == 5", [], {}, "does not converge"),
        ("all(c/x > 0 for x in Real)", [], {"c": 1}, "undefined"),
        ("e[1] == 5", SEQUENCE, {"e[k]": "1/k"}, "undefined"),
        ("f(0) == 5", FUNCTION, {"f(x)": "log(x)"}, "undefined"),
        ("y == 5", "all(1/(k - 500) < y for k in Nat)", {"y": 2}, "defined"),
        ("any(any(z > 1/x[i] for z in Real) for i in I)", [], {"x": [1, 0]}, "undefined"),
        ("all(k > 5 for k in Nat if 1/x > 0 and k < -5)", [], {"x": 0}, "undefined"),
        ("x > 0", [FUNCTION, "f(log(x)) == 1"], {"f(x)": "1", "x": -1}, "undefined"),
        ("f(1/x) == 2", FUNCTION, {"f(x)": "1", "x": 0}, "undefined"),
        ("h <= H", ["H, h in Nat", "V[H - h] == 1"], {"V[k]": "1", "H": 1, "h": 2}, "undefined"),
        ("any(z == V[H - h] for z in Real)", "H, h in Nat", {"V": [1], "H": 1, "h": 2}, "undefined"),
        ("any(z == x**y for z in Real)", [], {"x": -2, "y": 3}, "undefined"),
        ("f(3) == 0", FUNCTION, {"f(y)": "(-2)**y"}, "undefined"),
        ("max(x[i] for i in B) == 1", "B in Subset(I)", {"x": [0, 0], "B": set()}, "over nothing"),
        ("y == 5", "all(x*x >= y for x in Real)", {"y": 2}, "breaks the hypothesis"),
    ],
)
def test_no_verdict_rests_on_an_undefined_term_or_a_broken_hypothesis(statement, given, at, words):
    result = verify.refute(statement, given, at=at, seconds=3)
    assert result.verdict == "unknown" and words in result.notes[0], result


@pytest.mark.parametrize(
    ("statement", "given", "at", "words"),
    [
        ("len(B) == 1", "B in Subset(I)", {"I": 2, "B": [0, 1]}, "as a set"),
        ("len(B) == 1", "B in Subset(I)", {"I": 3, "B": [0, 2]}, "as a set"),
        ("len(B) == 1", "B in Subset(I)", {"I": 3, "B": {3}}, "from 0 to 2"),
        ("len(B) == 1", "B in Subset(I)", {"B": {0}}, "give its size"),
        ("n == n", "n in {1, 2}", {"n": 0}, "no single element"),
        ("f(1) == 1", FUNCTION, {"f": lambda x: x}, "as text"),
        ("f(1) == 1", FUNCTION, {"f(x, y)": "x"}, "takes 1"),
        ("x[0] == 1", [], {"x[0]": 1}, "list of all its entries"),
        ("e[0] == 1", SEQUENCE, {"e": [1], "e[k]": "1"}, "two values"),
        ("sum(x) == 1", "x in Real(S*A)", {"x": [[1, 2], [3]]}, "each index in A"),
    ],
)
def test_a_doubtful_value_is_refused(statement, given, at, words):
    with pytest.raises(verify.InputError, match=words):
        verify.confirm(statement, given, at=at)


@pytest.mark.parametrize("term", ["(-1)**k/(k + 1)", "(-1)**k*(-1)**k", "2**k/(2**k + 1)", "2**k*(1/2)**k"])
def test_a_sequence_that_converges_is_not_said_to_diverge(term):
    assert "does not converge" not in str(verify.confirm(f"limit({term} for k in Nat) >= 0", seconds=1))


def test_a_value_may_ignore_an_argument_that_is_defined():
    statement = "all(f(log(z)) == 1 for z in Real if z > 0)"
    assert verify.confirm(statement, FUNCTION, at={"f(x)": "1"}).verdict == "certified"


def _forged(result, change):
    document = json.loads(json.dumps(result.certificate.document()))
    change(document["problem"], document["evidence"])
    return Certificate("symbolic.point", document["problem"], document["evidence"])


@pytest.mark.parametrize(
    "change",
    [
        lambda problem, evidence: evidence["point"].update(c="3"),
        lambda problem, evidence: evidence["parts"][0].__setitem__(1, ["num", "5"]),
        lambda problem, evidence: evidence["parts"][0].__setitem__(1, ["var", "c"]),
        lambda problem, evidence: evidence["parts"][1].__setitem__(1, False),
        lambda problem, evidence: evidence["parts"].pop(),
        lambda problem, evidence: evidence.update(steps=[]),
        lambda problem, evidence: evidence["steps"][0].update(by="citation", source="a book", using=[]),
        lambda problem, evidence: problem.update(goal=parse_formula("max(x*x - c*x for x in Real) == -1")),
    ],
)
def test_a_forged_proof_at_a_point_is_rejected(change):
    result = verify.confirm("min(x*x - c*x for x in Real) == -1 and any(x > c for x in Real)", at={"c": 2})
    assert _forged(result, lambda *_: None).conclusion.verdict == "certified"
    with pytest.raises(Rejected):
        _forged(result, change)


@pytest.mark.parametrize("formula", ["y[k]", "e[k] + 1", "z"])
def test_a_formula_uses_only_values_that_are_listed(formula):
    result = verify.confirm("e[0] == y[0]", "e, y in Real(Nat)", at={"e[k]": formula, "y[k]": "k"})
    assert result.verdict == "unknown" and "cannot depend" in result.notes[0]


@pytest.mark.parametrize(
    ("statement", "x", "verdict"),
    [
        ("x*x == 2", 2**0.5, "unknown"),
        ("x*x - 2 <= 0", 2**0.5, "unknown"),
        ("x == log(2)", 0.6931471805599453, "unknown"),
        ("x*x == 2.000000001", 2**0.5, "refuted"),
        ("x*x == 2", "1.4142135623730951", "refuted"),
        ("x <= 0", 2**0.5 * 1e-20, "refuted"),
    ],
)
def test_the_rounding_of_a_float_refutes_nothing(statement, x, verdict):
    assert verify.confirm(statement, at={"x": x}).verdict == verdict
