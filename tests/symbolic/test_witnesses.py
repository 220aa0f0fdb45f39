"""Counterexamples, gaps in the domain, and points for hypotheses, in the whole language."""

from fractions import Fraction

import numpy as np
import pytest

import verify
from verify.symbolic.inputs import Reader
from verify.symbolic.lemmas import library
from verify.symbolic.points import tails
from verify.symbolic.points.rivalry import Rivals
from verify.symbolic.search.context import Deadline, OutOfTime
from verify.symbolic.witnesses import Witnesses
from verify.testing import assert_refuted

MDP = ["P in Simplex(S, A, S)", "R in Real(S, A)"]
LET = {
    "T(v)[s]": "max(R[s, a] + g*(P[s, a] @ v) for a in A)",
    "Plan(X, a, b)": "X >= 0 and sum(X, axis=1) == a and sum(X, axis=0) == b",
    "W(a, b)": "min(sum(X*C) for X in Real(I, I) if Plan(X, a, b))",
}
MASSES = ["a, b in Simplex(I)", "C in Real(I, I)"]
FUNCTION, SEQUENCE = "f in Function(Real, Real)", "e in Real(Nat)"

FALSE = [
    ("all(Q[s, pi[s]] == max(Q[s, a] for a in A) for s in S)", "pi in Map(S, A)"),
    ("any(all(any(f[s] == a for s in S) for a in A) for f in Map(S, A))", []),
    ("all(f[f[s]] == s for s in S)", ["f in Map(S, S)", "all(any(f[s] == t for s in S) for t in S)"]),
    ("sum(x[i] for i in B) <= sum(x)", ["x in Real(I)", "B in Subset(I)"]),
    ("argmax(x + y) == argmax(x) or argmax(x + y) == argmax(y)", "x, y in Real(I)"),
    ("prod(x + y) <= 4*(prod(x) + prod(y))", ["x, y in Real(I)", "x > 0", "y > 0"]),
    ("x[u] >= x[s, u[1]]", ["x in Real(S*A)", "u in S*A", "s in S"]),
    ("sum(x) == sum(x[c] for c in C)", 'x in Real(C + {"end"})'),
    ("inv(M @ N) == inv(M) @ inv(N)", ["M, N in Real(I, I)", "invertible(M)", "invertible(N)"]),
    ("min(x[i] for i in I if x[i] > 0) == min(abs(x))", ["x in Real(I)", "any(x[i] > 0 for i in I)"]),
    ("max(p @ x for p in Simplex(I)) <= sum(x)", "x in Real(I)"),
    ("min(x*x - c*x for x in Real) == -c*c/2", []),
    ("W(a, b) <= a @ C @ b/2", [*MASSES, "C >= 0"]),
    ("w == 0", [*MASSES, "w == W(a, b)", "C >= 0"]),
    ("X == outer(a, b)", [*MASSES, "X in Real(I, I)", "Plan(X, a, b)", "sum(X*C) == W(a, b)"]),
    ("n**2 <= 2**n", "n in Nat"),
    ("n <= 1000", "n in Nat"),
    ("sum(e[t] for t in range(n)) <= n*e[0]", ["n in Nat", "n >= 2", SEQUENCE]),
    ("V[H - h] <= V[0]", ["H, h in Nat", "h <= H"]),
    ("any(T(v) == v for v in Real(S))", [*MDP, "g == 1"]),
    ("any(all(x >= y for y in Real) for x in Real)", []),
    ("any(x*x == c for x in Real)", []),
    ("all(exp(x) >= 1 + c*x for x in Real)", "c > 0"),
    ("c <= 0", "all(x*x + 1 >= c*x for x in Real)"),
    ("all(v @ M @ v >= 0 for v in Real(I))", ["M in Real(I, I)", "M >= 0"]),
    ("x < 1", "x*x == 2"),
    ("sum(g**t for t in Nat) == g/(1 - g)", "1/2 <= g < 1"),
    ("limit(g**k for k in Nat) == 0", "0 <= g <= 1"),
    ("converges(g**k for k in Nat)", "-1 <= g <= 1"),
    ("converges(e)", [SEQUENCE, "all(abs(e[k]) <= 1 for k in Nat)"]),
    ("a > 0", [SEQUENCE, "e > 0", "tends(e, a)"]),
    ("all(e[k] <= g**(k + 1)*e[0] for k in Nat)", ["0 < g < 1", "all(e[k + 1] == g*e[k] for k in Nat)"]),
    ("any(e[k] <= 0 for k in Nat)", "all(e[k + 1] < e[k] for k in Nat)"),
    ("f(x + y) == f(x) + f(y)", FUNCTION),
    (
        "f((x + y)/2) <= (f(x) + f(y))/2",
        [FUNCTION, "all(f(u) <= f(v) for u in Real for v in Real if u <= v)"],
    ),
    (
        "any(f(x) == x for x in Real)",
        [FUNCTION, "all(abs(f(x) - f(y)) <= abs(x - y) for x in Real for y in Real)"],
    ),
    ("F(F(v)) == F(v)", ["F in Function(Real(S), Real(S))", "v in Real(S)"]),
]


@pytest.mark.parametrize(("statement", "given"), FALSE, ids=[case[0][:40] for case in FALSE])
def test_a_false_statement_is_refuted(statement, given):
    let = {head: body for head, body in LET.items() if head.split("(")[0] in str([statement, given]) + "Plan"}
    assert_refuted(statement, given, let=let)


@pytest.mark.parametrize(
    ("statement", "given", "words"),
    [
        ("inv(M) @ M == eye(I)", "M in Real(I, I)", "M has no inverse when I = 1, M = [[0]]"),
        ("sum(inv(eye(S) - P)) == sum(inv(eye(S) - P))", "P in Simplex(S, S)", "has no inverse"),
        ("max(x[i] for i in I if x[i] > 0) > 0", [], "is over nothing"),
        ("min(x for x in Real if x > c) >= c", [], "is not attained"),
        ("max(c*x for x in Real) >= 0", [], "is unbounded"),
        ("min(1/(k + 1) for k in Nat) >= 0", [], "is not attained"),
        ("W(a, b) == W(a, b)", ["a, b in Real(I)", "C in Real(I, I)"], "is over nothing"),
        ("sum(g**t for t in Nat) >= 0", "0 <= g <= 1", "does not converge when g = 1"),
        ("sum(1/(k + 1) for k in Nat) > 0", [], "does not converge"),
        ("limit(e) == limit(e)", SEQUENCE, "does not converge"),
        ("V[H - h] == V[H - h]", "H, h in Nat", "H - h is undefined"),
        ("all(x/x == 1 for x in Real)", [], "x != 0"),
    ],
)
def test_an_undefined_statement_says_where_and_why(statement, given, words):
    result = verify.prove(statement, given, let=LET if "W" in statement else None, seconds=120)
    assert result.verdict == "unknown" and "not defined everywhere" in result.notes[0], result
    assert words in result.notes[0]


@pytest.mark.parametrize(
    "given",
    [
        [*MDP, "0 < g < 1", "v in Real(S)", "T(v) == v", "len(S) >= 3"],
        [*MDP, "0 < g < 1", "V in Real(Nat, S)", "all(V[k + 1] == T(V[k]) for k in Nat)"],
        [*MASSES, "a != b", "W(a, b) > 0"],
        ["f in Map(S, S)", "all(f[s] != s for s in S)", "B in Subset(S)", "len(B) == 1"],
        ["M in Real(I, I)", "invertible(M)", "all(v @ M @ v >= 0 for v in Real(I))"],
        [SEQUENCE, "all(0 < e[k + 1] < e[k] for k in Nat)", "tends(e, 0)"],
        ["K, C in Real(I, J)", "K == exp(-C/eps)", "eps > 0", "C > 0"],
        ["n in Nat", "n >= 100", "x*x == 3"],
        [FUNCTION, "all(f(x) > x for x in Real)"],
    ],
)
def test_ordinary_hypotheses_have_a_point(given):
    let = {head: body for head, body in LET.items() if head.split("(")[0] in str(given) + "Plan"}
    statement, _ = Reader().statement("0 == 0", given, let)
    assert Witnesses(statement).hypotheses_can_hold(Deadline.after(60)) is True


@pytest.mark.parametrize(
    "given",
    [
        ["p in Simplex(I)", "p > 1"],
        ["f in Map(S, S)", "all(f[s] != s for s in S)", "len(S) == 1"],
        ["all(x >= y for y in Real)"],
        ["M in Real(I, I)", "invertible(M)", "M == 0"],
        [FUNCTION, "all(f(x) > f(x) for x in Real)"],
        [SEQUENCE, "e >= 1", "tends(e, 0)"],
        ["all(k < 1000 + c*c - c*c for k in Nat)"],
    ],
)
def test_contradictory_hypotheses_have_none(given):
    statement, _ = Reader().statement("0 == 0", given, None)
    assert Witnesses(statement).hypotheses_can_hold(Deadline.after(0.5)) is not True


def test_the_hypotheses_of_each_lemma_can_hold():
    # These assume a policy with variance 0, which gadget.forward gives for any satisfiable formula.
    proved_possible = ("gadget.sink-pins-return", "gadget.variable-value", "gadget.backward")
    # A search meets these only by luck. The tests of stability certify them at a rotation.
    certified_at_data = ("td.bounded.rotates",)
    lemmas = [
        *(x for x in library().values() if x.id not in proved_possible + certified_at_data),
        tails.shift,
        tails.plus_null,
        tails.ratio_test,
        tails.harmonic_rate,
        tails.jumps,
    ]
    empty = [x.id for x in lemmas if not Witnesses(x.statement).hypotheses_can_hold(Deadline.after(60))]
    assert not empty


def test_four_zeros_break_a_bound_on_log_sum_exp():
    result = assert_refuted("log(sum(exp(x[i]) for i in I)) <= max(x[i] for i in I) + 4/3")
    assert result.witness == {"I": 4, "x": ["0"] * 4}


def test_values_are_solved_for_and_the_witness_is_simple_and_repeatable():
    given = [
        "0 <= g < 1",
        "P, M in Simplex(S, S)",
        "r, v, w in Real(S)",
        "v == r + g*P @ v",
        "w == r + g*M @ w",
    ]
    wrong = "norm(v - w, inf) <= g*max(sum(abs(P - M), axis=1))*norm(r, inf)/(1 - g)"
    witness = assert_refuted(wrong, given).witness
    assert assert_refuted(wrong, given).witness == witness and witness["S"] == 2
    exactly = {name: np.vectorize(Fraction)(witness[name]) for name in "gPMr"}
    assert all(x.denominator <= 10 for values in exactly.values() for x in values.flat)
    g, P, M, r = (values.astype(float) for values in exactly.values())
    v, w = (np.linalg.solve(np.eye(2) - g * chain, r) for chain in (P, M))
    assert np.abs(v - w).max() > g * np.abs(P - M).sum(axis=1).max() * np.abs(r).max() / (1 - g)


def test_a_wrong_step_stops_the_search_for_its_proof():
    given = [*MDP, "0 <= g < 1", "u, v in Real(S)"]
    backup = {"T(v)[s]": LET["T(v)[s]"]}
    proof = verify.Proof("norm(T(u) - T(v), inf) <= g*norm(u - v, inf)", given, let=backup, seconds=3600)
    proof.have("norm(T(u) - T(v), 1) <= g*norm(u - v, 1)")
    proof._question.seconds = 1  # for the goal, which is true
    result = proof.qed()
    assert result.verdict == "unknown" and any("it fails at S = 2" in note for note in result.notes)


def test_a_share_of_the_proof_search_ends_once_there_is_a_counterexample():
    search = Witnesses(Reader().statement("x*x >= x", [], None)[0]).counterexample
    share = Rivals(lambda: [search], 100).deadline().within(10)
    assert share.left > 9 and not search.attempts  # A quick proof pays nothing.
    while share.left > 0:
        pass
    assert search.found.verdict == "refuted" and share.at > Deadline.after(5).at


def test_a_hypothesis_that_shows_its_own_domain_leaves_no_gap():
    def gap(*given):
        return Witnesses(Reader().statement("x > 0", given, None)[0]).gap.run(Deadline.after(1))

    assert gap("1/x > 0") is None
    assert "undefined when x = 0" in gap("1/x >= 0")


def test_running_out_of_time_at_size_one_does_not_rule_hypotheses_out(monkeypatch):
    unrolled = Witnesses._unrolled

    def hurried(self, sizes, deadline):
        if sizes["I"] > 1:
            raise OutOfTime
        return unrolled(self, sizes, deadline)

    monkeypatch.setattr(Witnesses, "_unrolled", hurried)
    statement, _ = Reader().statement("0 == 0", ["x in Real(I)", "max(x) > min(x)"], None)
    assert not Witnesses(statement)._are_ruled_out(Deadline.after(5))
