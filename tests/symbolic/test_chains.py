"""The tactics that follow a plan. Each right constant is a textbook's, and the one beside it is false."""

import pytest

import verify

MDP = ["0 <= g < 1", "P in Simplex(S, A, S)", "R in Real(S, A)"]
OPTIMAL = [*MDP, "v, best in Real(S)", "best == T(best)"]
POLICY = ["pi in Simplex(S, A)", "u in Real(S)", "u == B(pi, u)"]
OTHER = ["rho in Simplex(S, A)", "w in Real(S)", "w == B(rho, w)"]
OPERATORS = {
    "Q(v)": "R + g*(P @ v)",
    "T(v)": "max(Q(v), axis=1)",
    "B(p, v)": "sum(p*Q(v), axis=1)",
    "K(p)[s, t]": "sum(p[s, a]*P[s, a, t] for a in A)",
    "V(p)": "inv(eye(S) - g*K(p)) @ sum(p*R, axis=1)",
    "soft(v)[s]": "log(sum(exp(Q(v)[s, a]) for a in A))",
}
PLANS = [
    "X, Y, D in Real(I, I)",
    "X >= 0 and Y >= 0 and D >= 0",
    "sum(X, axis=0) == b",
    "sum(Y, axis=1) == b",
    "b in Real(I)",
    "all(D[i, k] <= D[i, j] + D[j, k] for i in I for j in I for k in I)",
]
GLUED = "sum(quotient(X[i, j]*Y[j, k], b[j])*D[i, k]**{} for i in I for j in I for k in I)"
COUPLING = ["a, b in Simplex(I)", "X in Real(I, I)", "X >= 0", "sum(X, axis=1) == a", "sum(X, axis=0) == b"]
CHANNEL = ["p, q in Simplex(I)", "q > 0", "W in Simplex(I, J)", "W > 0"]
CHAINS = ["0 <= g < 1", "K, L in Simplex(S, S)", "d, e in Simplex(S)", "m in Real(S)"]

CASES = {
    "residual": ("norm(v - best, inf) <= {}*norm(T(v) - v, inf)", OPTIMAL, "1/(1 - g)", "g/(1 - g)"),
    "greedy": (
        "u >= best - {}*norm(v - best, inf)/(1 - g)",
        [*OPTIMAL, *POLICY, "B(pi, v) == T(v)"],
        "2*g",
        "g",
    ),
    "an inverse": (
        "V(pi) >= best - {}*norm(v - best, inf)/(1 - g)",
        [*OPTIMAL, "pi in Simplex(S, A)", "B(pi, v) == T(v)"],
        "2*g",
        "g",
    ),
    "two policies": (
        "norm(u - w, inf) <= {}",
        [*MDP, *POLICY, *OTHER, "0 <= R <= 1", "all(TV(pi[s], rho[s]) <= eps for s in S)"],
        "eps/(1 - g)**2",
        "eps",
    ),
    "soft": ("norm(soft(u) - soft(v), inf) <= {}*norm(u - v, inf)", [*MDP, "u, v in Real(S)"], "g", "g**2"),
    "soft bias": ("v <= best + {}", [*OPTIMAL, "v == soft(v)"], "log(len(A))/(1 - g)", "log(len(A))"),
    "a step count": (
        "norm(x[k] - best, inf) <= g**k*norm(x[0] - best, inf) + {}",
        [*OPTIMAL, "x in Real(Nat, S)", "k in Nat", "all(abs(x[n + 1] - T(x[n])) <= eps for n in Nat)"],
        "eps/(1 - g)",
        "eps",
    ),
    "a total in a product": ("Var(p, u) <= {}*E(p, u**2)", ["p in Simplex(I)", "u in Real(I)"], "1", "1/2"),
    "gluing": (f"{GLUED.format(1)} <= sum(X*D) + {{}}*sum(Y*D)", PLANS, "1", "1/2"),
    "minkowski": (
        f"sqrt({GLUED.format(2)}) <= sqrt(sum(X*D**2)) + {{}}*sqrt(sum(Y*D**2))",
        PLANS,
        "1",
        "1/2",
    ),
    "data processing": ("KL(p @ W, q @ W) <= {}*KL(p, q)", CHANNEL, "1", "1/2"),
    "an identity in logs": (
        "sum(xlogy(X, X/outer(a, b))) == {}*(entropy(a) + entropy(b)) + sum(xlogy(X, X))",
        [*COUPLING, "a > 0 and b > 0"],
        "1",
        "2",
    ),
    "1-norm": (
        "norm(d - e, 1) <= {}*sum(d[s]*norm(K[s] - L[s], 1) for s in S)",
        [*CHAINS, "d == m + g*(d @ K)", "e == m + g*(e @ L)"],
        "g/(1 - g)",
        "g/2",
    ),
    "telescoping": (
        "sum(y[t]*(x[t] - z) - y[t]**2/2 for t in range(n)) <= {}*(x[0] - z)**2",
        ["n in Nat", "all(x[t + 1] == x[t] - y[t] for t in Nat)"],
        "1/2",
        "1/3",
    ),
    "partial sums": (
        "sum(x[t]/(1 + sum(x[k] for k in range(t + 1))) for t in range(n))"
        " <= {}*log(1 + sum(x[t] for t in range(n)))",
        ["n in Nat", "all(x[t] >= 0 for t in Nat)"],
        "1",
        "1/2",
    ),
    "term by term": (
        "TV(a, b) <= {}*sum(X[i, j] for i in I for j in I if i != j)",
        COUPLING,
        "1",
        "1/2",
    ),
}


def prove(goal, given, seconds):
    return verify.prove(goal, given, let=OPERATORS if given[:3] == MDP else None, seconds=seconds)


@pytest.mark.parametrize(("goal", "given", "right", "wrong"), CASES.values(), ids=CASES)
def test_the_right_constant_is_proved_and_a_better_one_is_not(goal, given, right, wrong):
    result = prove(goal.format(right), given, 60)
    assert result.verdict == "proved", result
    assert prove(goal.format(wrong), given, 1).verdict != "proved"
