"""Counterexamples to lemmas with one slip: python benchmarks/counterexamples.py [--tuning] [--only TEXT]

Times are CPU seconds for `verify.prove`, the kernel's check included. A witness is *round* if no number in it
has more than two digits above or below the line. `UNSEEN` is model-written, and was complete before any of it
was run. `--tuning` runs the lemmas on which the search was tuned.
"""

import argparse
import re
import statistics
import time

from false_lemmas import ARRAYS, BACKUPS, CHAIN, INDICES, MDP, METRIC, PAIR, TRANSPORT, Slip

import verify

VECTORS = [*MDP, "u, v in Real(S)"]
GREEDY = [*MDP, "v, w in Real(S)", "pi in Map(S, A)", "Tpi(pi, v) == T(v)", "Tpi(pi, w) == w"]
WEIGHTED = ["P in Simplex(S, S)", "mu in Simplex(S)", "v in Real(S)"]
MASSES = ["a, b in Simplex(I)", "C in Real(I, I)"]
OPTIMAL = [*MASSES, "X in Real(I, I)", "Plan(X, a, b)", "sum(X*C) == W(a, b)"]

UNSEEN = [
    Slip("contraction in the 2-norm", "norm(T(u) - T(v), 2) <= g*norm(u - v, 2)", VECTORS, BACKUPS),
    Slip(
        "two backups gain three discounts",
        "norm(T(T(u)) - T(T(v)), inf) <= g**3*norm(u - v, inf)",
        VECTORS,
        BACKUPS,
    ),
    Slip(
        "the maximum leaves the expectation",
        "all(P[s, a] @ max(Q, axis=1) <= max(P[s, a] @ Q) for s in S for a in A)",
        ["P in Simplex(S, A, S)", "Q in Real(S, A)"],
    ),
    Slip("policy improvement is strict", "any(w > v)", [*GREEDY, "T(v) >= v"], BACKUPS),
    Slip("a greedy policy beats any vector", "w >= v", GREEDY, BACKUPS),
    Slip(
        "an error in Q is amplified without the 2",
        "star - w <= max(abs(F - Q(star)))/(1 - g)",
        [
            *MDP,
            "star, w in Real(S)",
            "F in Real(S, A)",
            "pi in Map(S, A)",
            "T(star) == star",
            "Tpi(pi, w) == w",
            "all(F[s, pi[s]] >= F[s, a] for s in S for a in A)",
        ],
        BACKUPS,
    ),
    Slip(
        "the span contracts by half the discount",
        "max(T(u) - T(v)) - min(T(u) - T(v)) <= g/2*(max(u - v) - min(u - v))",
        VECTORS,
        BACKUPS,
    ),
    Slip(
        "a reward shift, discounted once more",
        "u == v + g*c/(1 - g)",
        [*VECTORS, "T(v) == v", "T(u) + c == u"],
        BACKUPS,
    ),
    Slip(
        "values grow with the discount",
        "v <= w",
        [*CHAIN, "g <= h < 1", "v, w in Real(S)", "v == r + g*P @ v", "w == r + h*P @ w", "sum(r) >= 0"],
    ),
    Slip(
        "occupancies differ by one step's error",
        "TV(d, e) <= g*max(TV(P[s], M[s]) for s in S)",
        [
            "0 <= g < 1",
            "P, M in Simplex(S, S)",
            "mu in Simplex(S)",
            "d, e in Real(S)",
            "d == (1 - g)*mu + g*d @ P",
            "e == (1 - g)*mu + g*e @ M",
        ],
    ),
    Slip(
        "every chain has one stationary distribution",
        "p == q",
        ["P in Simplex(S, S)", "p, q in Simplex(S)", "p @ P == p", "q @ P == q"],
    ),
    Slip("a chain is nonexpansive under any weights", "E(mu, (P @ v)**2) <= E(mu, v**2)", WEIGHTED),
    Slip(
        "total variance without the variance of the means",
        "Var(mu @ P, v) <= sum(mu[s]*Var(P[s], v) for s in S)",
        WEIGHTED,
    ),
    Slip("off-policy TD is stable", "E(mu, v*(v - g*P @ v)) >= 0", [*WEIGHTED, "mu > 0", "0 <= g < 1"]),
    Slip(
        "a soft maximum within half the log",
        "tau*logsumexp(x/tau) <= max(x) + tau*log(len(A))/2",
        ["x in Real(A)", "tau > 0"],
    ),
    Slip(
        "exploration costs half the range",
        "(1 - eps)*max(x) + eps*sum(x)/len(A) >= max(x) - eps*(max(x) - min(x))/2",
        ["x in Real(A)", "0 <= eps <= 1"],
    ),
    Slip(
        "Hoeffding's lemma with a ninth",
        "log(E(p, exp(t*x))) <= t*E(p, x) + t**2/9",
        ["p in Simplex(I)", "x in Real(I)", "0 <= x <= 1"],
    ),
    Slip(
        "importance weights scale the variance",
        "Var(q, p/q*x) <= max(p/q)*Var(p, x)",
        [*PAIR, "x in Real(I)"],
    ),
    Slip(
        "a horizon counted from one",
        "all(norm(V[k], inf) <= g*(1 - g**k)/(1 - g) for k in Nat)",
        [*MDP, "abs(R) <= 1", "V in Real(Nat, S)", "V[0] == 0", "all(V[k + 1] == T(V[k]) for k in Nat)"],
        BACKUPS,
    ),
    Slip(
        "the softmax is a quarter Lipschitz",
        "norm(exp(x)/sum(exp(x)) - exp(y)/sum(exp(y)), 1) <= norm(x - y, inf)/4",
        ["x, y in Real(A)"],
    ),
    Slip(
        "W is below half the diameter times TV",
        "W(a, b) <= max(C)*TV(a, b)/2",
        [*MASSES, "C >= 0", "all(C[i, i] == 0 for i in I)"],
        TRANSPORT,
    ),
    Slip(
        "weak duality from the diagonal",
        "f @ a + h @ b <= sum(X*C)",
        [*MASSES, "X in Real(I, I)", "f, h in Real(I)", "Plan(X, a, b)", "f + h <= diag(C)"],
        TRANSPORT,
    ),
    Slip(
        "the optimal plan is unique",
        "X == Y",
        [*OPTIMAL, "Y in Real(I, I)", "Plan(Y, a, b)", "sum(Y*C) == W(a, b)"],
        TRANSPORT,
    ),
    Slip(
        "cyclical monotonicity from one used pair",
        "all(C[i, j] + C[k, m] <= C[i, m] + C[k, j]"
        " for i in I for j in I for k in I for m in I if X[i, j] > 0)",
        OPTIMAL,
        TRANSPORT,
    ),
    Slip(
        "gluing without the division",
        "Plan(X @ Y, a, c)",
        ["a, b, c in Simplex(I)", "X, Y in Real(I, I)", "Plan(X, a, b)", "Plan(Y, b, c)"],
        {"Plan(X, a, b)": TRANSPORT["Plan(X, a, b)"]},
    ),
    Slip(
        "rounding moves half the marginal error",
        "sum(abs(min(a[i]/r[i], 1)*X[i, j] - X[i, j]) for i in I for j in J) <= norm(r - a, 1)/2",
        ["a in Simplex(I)", "X in Real(I, J)", "X > 0", "r in Real(I)", "r == sum(X, axis=1)"],
    ),
    Slip(
        "a coupling keeps three fifths of the entropy",
        "-sum(xlogy(X, X)) >= 3/5*(entropy(a) + entropy(b))",
        ["a, b in Simplex(I)", "X in Real(I, I)", "Plan(X, a, b)"],
        {"Plan(X, a, b)": TRANSPORT["Plan(X, a, b)"]},
    ),
    Slip(
        "a row-scaled Gibbs kernel beats the product plan",
        "sum(a[i]*sum(exp(-C[i]/eps)*C[i])/sum(exp(-C[i]/eps)) for i in I) <= a @ C @ b",
        [*MASSES, "eps > 0"],
    ),
    Slip(
        "Kantorovich-Rubinstein with the cost transposed",
        "f @ (a - b) <= W(a, b)",
        [*MASSES, "f in Real(I)", "all(f[i] - f[j] <= C[j, i] for i in I for j in I)"],
        TRANSPORT,
    ),
    Slip(
        "the c-transform is a strict contraction",
        "norm(Tc(f) - Tc(h), inf) <= 99/100*norm(f - h, inf)",
        ["C in Real(I, J)", "f, h in Real(I)"],
        {"Tc(f)[j]": "min(C[i, j] - f[i] for i in I)"},
    ),
    Slip(
        "sorting is optimal for a concave cost",
        "sqrt(abs(x - u)) + sqrt(abs(y - v)) <= sqrt(abs(x - v)) + sqrt(abs(y - u))",
        ["x <= y", "u <= v"],
    ),
    Slip(
        "a transport inequality with a third",
        "min(sum(X*D) for X in Real(I, I) if Plan(X, p, q))**2 <= max(D)**2*KL(p, q)/3",
        [*PAIR, *METRIC],
        {"Plan(X, a, b)": TRANSPORT["Plan(X, a, b)"]},
    ),
]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tuning", action="store_true", help="run the lemmas that the search was tuned on")
    parser.add_argument("--only", default="", help="run the lemmas whose name has this text")
    options = parser.parse_args()
    slips = [x for x in ([*ARRAYS, *INDICES] if options.tuning else UNSEEN) if options.only in x.name]
    times, round_count = [], 0
    for slip in slips:
        start = time.process_time()
        result = verify.prove(slip.goal, slip.given, let=slip.let)
        seconds = time.process_time() - start
        print(f"{seconds:5.1f} s  {slip.name}: {result.verdict.value} {result.witness or ''}", flush=True)
        if result.verdict == "refuted":
            times.append(seconds)
            round_count += not re.search(r"\d{3}", str(result.witness))
    print(f"{len(times)} of {len(slips)} refuted, {sum(x <= 2 for x in times)} within 2 s", end="")
    print(f", median {statistics.median(times):.1f} s, {round_count} round" if times else "")


if __name__ == "__main__":
    main()
