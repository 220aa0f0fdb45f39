"""Published lemmas, each with one slip: a wrong constant or policy, a lost hypothesis, a swapped order.

They are model-written. `ARRAYS` uses declarations and array notation, and `INDICES` spells everything out.
"""

from typing import NamedTuple


class Slip(NamedTuple):
    name: str
    goal: str
    given: list[str]
    let: dict[str, str] | None = None


MDP = ["0 <= g < 1", "P in Simplex(S, A, S)", "R in Real(S, A)"]
CHAIN = ["0 <= g < 1", "P in Simplex(S, S)", "r in Real(S)"]
BACKUPS = {
    "Q(v)[s, a]": "R[s, a] + g*(P[s, a] @ v)",
    "T(v)[s]": "max(Q(v)[s, a] for a in A)",
    "Tpi(pi, v)[s]": "Q(v)[s, pi[s]]",
}
TRANSPORT = {
    "Plan(X, a, b)": "X >= 0 and sum(X, axis=1) == a and sum(X, axis=0) == b",
    "W(a, b)": "min(sum(X*C) for X in Real(I, I) if Plan(X, a, b))",
}
METRIC = [
    "D in Real(I, I)",
    "D == D.T",
    "all(D[i, i] == 0 for i in I)",
    "all(D[i, k] <= D[i, j] + D[j, k] for i in I for j in I for k in I)",
]
PAIR = ["p, q in Simplex(I)", "q > 0"]

ARRAYS = [
    Slip(
        "greedy loss without its 2",
        "norm(star - w, inf) <= g*norm(v - star, inf)/(1 - g)",
        [
            *MDP,
            "v, w, star in Real(S)",
            "pi in Map(S, A)",
            "T(star) == star",
            "Tpi(pi, v) == T(v)",
            "Tpi(pi, w) == w",
        ],
        BACKUPS,
    ),
    Slip(
        "residual bound with an extra discount",
        "norm(v - star, inf) <= g*norm(T(v) - v, inf)/(1 - g)",
        [*MDP, "g >= 1/2", "v, star in Real(S)", "T(star) == star"],
        BACKUPS,
    ),
    Slip(
        "policy improvement, greedy for the reward",
        "w >= v",
        [*MDP, "v, w in Real(S)", "pi in Map(S, A)", "Tpi(pi, v) == v", "Tpi(new, w) == w"],
        BACKUPS | {"new[s]": "argmax(R[s])"},
    ),
    Slip(
        "resolvent bound in the 2-norm",
        "norm(inv(eye(S) - g*P) @ r, 2) <= norm(r, 2)/(1 - g)",
        CHAIN,
    ),
    Slip(
        "occupancy without the transpose",
        "(1 - g)*sum(inv(eye(S) - g*P) @ mu) == 1",
        [*CHAIN, "mu in Simplex(S)"],
    ),
    Slip(
        "simulation lemma with one horizon",
        "norm(v - w, inf) <= g*max(sum(abs(P - M), axis=1))*norm(r, inf)/(1 - g)",
        [*CHAIN, "M in Simplex(S, S)", "v, w in Real(S)", "v == r + g*P @ v", "w == r + g*M @ w"],
    ),
    Slip(
        "a fixed point at discount 1",
        "any(T(v) == v for v in Real(S))",
        ["0 <= g <= 1", *MDP[1:]],
        BACKUPS,
    ),
    Slip(
        "the Boltzmann operator is nonexpansive",
        "abs(B(x) - B(y)) <= norm(x - y, inf)",
        ["x, y in Real(A)"],
        {"B(x)": "sum(x*exp(x))/sum(exp(x))"},
    ),
    Slip("Pinsker with 2.1", "21/10*TV(p, q)**2 <= KL(p, q)", PAIR),
    Slip("KL below chi-squared, halved", "KL(p, q) <= sum((p - q)**2/q)*3/4", PAIR),
    Slip(
        "Bretagnolle-Huber without its root",
        "TV(p, q) <= 1 - exp(-KL(p, q)) + 1/8",
        PAIR,
    ),
    Slip(
        "Hoeffding's lemma with 1/9",
        "log(E(p, exp(t*(x - E(p, x))))) <= t**2/9",
        ["p in Simplex(I)", "x in Real(I)", "0 <= x <= 1"],
    ),
    Slip(
        "Cantelli on both sides",
        "sum(p[i] for i in I if abs(x[i] - E(p, x)) >= c) <= Var(p, x)/(Var(p, x) + c**2)",
        ["p in Simplex(I)", "x in Real(I)", "c > 0"],
    ),
    Slip(
        "W is symmetric for any cost",
        "W(a, b) == W(b, a)",
        ["a, b in Simplex(I)", "C in Real(I, I)", "C >= 0", "all(C[i, i] == 0 for i in I)"],
        TRANSPORT,
    ),
    Slip(
        "the triangle inequality for a squared cost",
        "W(a, c) <= W(a, b) + W(b, c)",
        ["a, b, c in Simplex(I)", *METRIC],
        {"C": "D**2"} | TRANSPORT,
    ),
    Slip(
        "W is concave",
        "W((a + b)/2, c) >= (W(a, c) + W(b, c))/2",
        ["a, b, c in Simplex(I)", "C in Real(I, I)", "C >= 0"],
        TRANSPORT,
    ),
    Slip(
        "the discounted return with a shifted power",
        "sum(g**t*x[t] for t in Nat) <= g*m/(1 - g) + m/2",
        ["0 <= g < 1", "x in Real(Nat)", "0 <= x <= m"],
    ),
    Slip(
        "value iteration one step faster",
        "all(norm(V[k] - star, inf) <= g**(k + 1)*norm(V[0] - star, inf) for k in Nat if k >= 1)",
        [
            *MDP,
            "V in Real(Nat, S)",
            "star in Real(S)",
            "T(star) == star",
            "all(V[k + 1] == T(V[k]) for k in Nat)",
        ],
        BACKUPS,
    ),
    Slip(
        "a nonexpansive map has a fixed point",
        "any(f(x) == x for x in Real)",
        ["f in Function(Real, Real)", "all(abs(f(x) - f(y)) <= abs(x - y) for x in Real for y in Real)"],
    ),
    Slip(
        "a union bound as an equality for three events",
        "M({i for i in I if i in B or i in C or i in D}) "
        "<= M(B) + M(C) + M(D) - Both(B, C) - Both(B, D) - Both(C, D)",
        ["p in Simplex(I)", "B, C, D in Subset(I)"],
        {"M(B)": "sum(p[i] for i in B)", "Both(B, C)": "sum(p[i] for i in B if i in C)"},
    ),
]


def distribution(name: str, *indices: str) -> list[str]:
    """Rows that are nonnegative and sum to 1. An index is written as "s in S"."""
    entry = f"{name}[{', '.join(index.split()[0] for index in indices)}]"
    loops = [f" for {index}" for index in indices]
    total = f"sum({entry}{loops[-1]}) == 1"
    return [
        f"all({entry} >= 0{''.join(loops)})",
        f"all({total}{''.join(loops[:-1])})" if loops[1:] else total,
    ]


KERNEL = ["0 <= g < 1", *distribution("P", "s in S", "a in A", "t in S")]
POLICIES = [*distribution("pi", "s in S", "a in A"), *distribution("nu", "s in S", "a in A")]
VALUES = [
    f"all({v}[s] == sum({pi}[s, a]*(r[s, a] + g*sum(P[s, a, t]*{v}[t] for t in S)) for a in A) for s in S)"
    for v, pi in (("V", "pi"), ("U", "nu"))
]
OCCUPANCY = [
    *distribution("mu", "s in S"),
    "all(d[t] == (1 - g)*mu[t] + g*sum(d[s]*pi[s, a]*P[s, a, t] for s in S for a in A) for t in S)",
]
WEIGHTS = [*distribution("p", "i in I"), *distribution("q", "i in I")]
POSITIVE = "all(p[i] > 0 and q[i] > 0 for i in I)"

INDICES = [
    Slip(
        "performance difference with its own advantage",
        "(1 - g)*sum(mu[s]*(V[s] - U[s]) for s in S) == -sum(d[s]*nu[s, a]*Adv[s, a] for s in S for a in A)",
        [*KERNEL, *POLICIES, *VALUES, *OCCUPANCY],
        {"Adv[s, a]": "r[s, a] + g*sum(P[s, a, t]*V[t] for t in S) - V[s]"},
    ),
    Slip(
        "close policies, with one horizon",
        "all(abs(V[s] - U[s]) <= 2*eps/(1 - g) for s in S)",
        [
            *KERNEL,
            *POLICIES,
            *VALUES,
            "all(0 <= r[s, a] <= 1 for s in S for a in A)",
            "all(sum(abs(pi[s, a] - nu[s, a]) for a in A) <= eps for s in S)",
        ],
    ),
    Slip(
        "values are concave in the policy",
        "all(Z[s] >= (V[s] + U[s])/2 for s in S)",
        [
            *KERNEL,
            *POLICIES,
            *VALUES,
            "all(Z[s] == sum((pi[s, a] + nu[s, a])/2*(r[s, a] + g*sum(P[s, a, t]*Z[t] for t in S))"
            " for a in A) for s in S)",
        ],
    ),
    Slip(
        "shaping without the discount",
        "all(U[s] == V[s] - phi[s] for s in S)",
        [
            *KERNEL,
            "all(V[s] == max(r[s, a] + g*sum(P[s, a, t]*V[t] for t in S) for a in A) for s in S)",
            "all(U[s] == max(r[s, a] - phi[s] + sum(P[s, a, t]*(phi[t] + g*U[t]) for t in S) for a in A)"
            " for s in S)",
            "g >= 1/2",
        ],
    ),
    Slip(
        "the backup contracts in a weighted 2-norm, for any weights",
        "sum(d[s]*sum(M[s, t]*v[t] for t in S)**2 for s in S) <= sum(d[s]*v[s]**2 for s in S)",
        [*distribution("M", "s in S", "t in S"), *distribution("d", "s in S"), "all(d[s] > 0 for s in S)"],
    ),
    Slip(
        "the softmax gap with 1 for log n",
        "max(x[a] for a in A) - sum(w[a]*x[a] for a in A) <= tau",
        ["tau > 0", "all(w[a] == exp(x[a]/tau)/sum(exp(x[b]/tau) for b in A) for a in A)"],
    ),
    Slip(
        "the triangle inequality for KL",
        "sum(p[i]*log(p[i]/w[i]) for i in I) <= 2*sum(p[i]*log(p[i]/q[i]) + q[i]*log(q[i]/w[i]) for i in I)",
        [*WEIGHTS, *distribution("w", "i in I"), POSITIVE, "all(w[i] > 0 for i in I)"],
    ),
    Slip(
        "Hellinger above total variation",
        "sum(abs(p[i] - q[i]) for i in I)/2 <= 9/10*sqrt(sum((sqrt(p[i]) - sqrt(q[i]))**2 for i in I))",
        WEIGHTS,
    ),
    Slip(
        "data processing for chi-squared with the transposed channel",
        "sum((Kp[j] - Kq[j])**2/Kq[j] for j in I) <= sum((p[i] - q[i])**2/q[i] for i in I)",
        [
            *WEIGHTS,
            POSITIVE,
            *distribution("K", "i in I", "j in I"),
            "all(K[i, j] > 0 for i in I for j in I)",
        ],
        {"Kp[j]": "sum(K[j, i]*p[i] for i in I)", "Kq[j]": "sum(K[j, i]*q[i] for i in I)"},
    ),
    Slip(
        "a Hedge step for losses of any sign",
        "log(sum(p[i]*exp(-eta*l[i]) for i in I))"
        " <= -eta*sum(p[i]*l[i] for i in I) + eta**2*sum(p[i]*l[i]**2 for i in I)",
        [*distribution("p", "i in I"), "0 < eta <= 1"],
    ),
    Slip(
        "a Sinkhorn step halves the error",
        "sum(abs(sum(Y[i, j] for j in J) - a[i]) for i in I) <= sum(abs(col[j] - b[j]) for j in J)/2",
        [
            "all(X[i, j] > 0 for i in I for j in J)",
            *distribution("a", "i in I"),
            *distribution("b", "j in J"),
            "all(sum(X[i, j] for j in J) == a[i] for i in I)",
        ],
        {"col[j]": "sum(X[i, j] for i in I)", "Y[i, j]": "X[i, j]*b[j]/col[j]"},
    ),
    Slip(
        "the double c-transform gives the potential back",
        "all(min(C[i, j] - h[j] for j in J) <= f[i] for i in I)",
        ["all(h[j] == min(C[i, j] - f[i] for i in I) for j in J)", "all(C[i, j] >= 0 for i in I for j in J)"],
    ),
    Slip(
        "entropy is at most 2",
        "-sum(xlogy(p[i], p[i]) for i in I) <= 2",
        distribution("p", "i in I"),
    ),
    Slip(
        "an error recursion with the wrong fixed point",
        "all(e[k] <= g**k*e[0] + c*(1 + g + g**2) for k in Nat)",
        ["0 <= g < 1", "c >= 0", "all(0 <= e[k + 1] <= g*e[k] + c for k in Nat)"],
    ),
    Slip(
        "the sum of inverse roots with 3/2",
        "all(sum(1/sqrt(t + 1) for t in range(n)) <= 3/2*sqrt(n) for n in Nat)",
        [],
    ),
    Slip(
        "weighted importance sampling is unbiased",
        "sum(q[i]*q[j]*(w[i]*y[i] + w[j]*y[j])/(w[i] + w[j]) for i in I for j in I)"
        " == sum(p[i]*y[i] for i in I)",
        [*WEIGHTS, POSITIVE],
        {"w[i]": "p[i]/q[i]"},
    ),
]
