"""Search applies the library's lemmas on limits, series, contractions and inverses by their shape."""

import pytest

import verify
from verify.results import unknown
from verify.symbolic.lemmas import Lemma

MDP = ["P in Simplex(S, A, S)", "R in Real(S, A)", "pi in Simplex(S, A)"]
LET = {
    "T(v)[s]": "max(R[s, a] + g*(P[s, a] @ v) for a in A)",
    "B(v)[s]": "sum(pi[s, a]*(R[s, a] + g*(P[s, a] @ v)) for a in A)",
}
CHAIN = ["P in Simplex(S, S)", "r in Real(S)"]
SERIES = "sum(r[t]*g**t for t in Nat)"


@pytest.mark.parametrize(
    ("goal", "given"),
    [
        ("any(T(v) == v for v in Real(S))", ["0 <= g < 1", *MDP]),
        ("any(v == B(v) for v in Real(S))", ["g > 0", "g < 1", *MDP]),
        (
            "any(T(v) == v and all(u == v for u in Real(S) if T(u) == u) for v in Real(S))",
            ["0 <= g < 1", *MDP],
        ),
        ("norm(inv(eye(S) - g*P) @ r, inf) <= norm(r, inf)/(1 - g)", ["0 <= g < 1", *CHAIN]),
        ("inv(eye(S) - 0.9*P) >= 0", CHAIN),
        (f"{SERIES} <= 1/(1 - g)", ["0 <= g < 1", "all(0 <= r[t] <= 1 for t in Nat)"]),
        ("limit(g**k for k in Nat) == 0", ["abs(g) < 1"]),
        ("limit(x + y) == a + b", ["x, y in Real(Nat)", "tends(x, a)", "tends(y, b)"]),
        ("tends(x, b)", ["x, y in Real(Nat)", "tends(y, a)", "x == y", "a == b"]),
    ],
)
def test_proved_with_no_hints(goal, given):
    result = verify.prove(goal, given, let=LET, seconds=60)
    assert result.verdict == "proved", result


@pytest.mark.parametrize(
    ("goal", "given"),
    [
        ("any(T(v) == v for v in Real(S))", ["0 <= g <= 1", *MDP]),
        ("inv(eye(S) - g*P) >= 0", ["0 <= g <= 1", *CHAIN]),
        (f"{SERIES} <= 1/(1 - g)", ["0 <= g < 1", "all(r[t] <= 1 for t in Nat)"]),
        ("limit(g**k for k in Nat) == 0", ["abs(g) <= 1"]),
        ("tends(x, b)", ["x in Real(Nat)", "tends(x, a)", "a <= b"]),
    ],
)
def test_not_proved_without_a_condition(goal, given):
    assert verify.prove(goal, given, let=LET, seconds=0.5).verdict != "proved"


def test_a_greedy_map_exists_for_a_defined_lookahead():
    goal = "any(all(Q(v)[s, d[s]] == max(Q(v)[s]) for s in S) for d in Map(S, A))"
    let = {"Q(v)[s, a]": "R[s, a] + g*(P[s, a] @ v)"}
    assert verify.prove(goal, [*MDP, "v in Real(S)"], let=let).verdict == "proved"


def test_each_block_over_a_simplex_constrains_its_own_variable():
    goal = "all(sum(p) == 1 for p in Simplex(I)) and all(p <= 1 for p in Simplex(I))"
    proof = verify.Proof(goal, seconds=1)
    for claim in ("sum(p) == 1", "p <= 1"):
        with proof.fix("p in Simplex(I)"):
            proof.have(claim, using=[])
    assert proof.qed().verdict == "proved"


def test_a_lemma_that_search_only_tries_is_not_proved(monkeypatch):
    called, call = [], Lemma.__call__
    monkeypatch.setattr(Lemma, "__call__", lambda lemma: called.append(lemma.id) or call(lemma))
    assert verify.prove("inv(eye(S) - g*P) >= 0", ["0 <= g < 1", *CHAIN]).verdict == "proved"
    assert "resolvent.nonnegative" in called
    assert "resolvent.norm" not in called


def test_a_lemma_without_a_proof_proves_nothing(monkeypatch):
    monkeypatch.setattr(Lemma, "__call__", lambda lemma: unknown(lemma.goal, "Its proof failed."))
    assert verify.prove("invertible(eye(S) - g*P)", ["0 <= g < 1", *CHAIN]).verdict == "unknown"
