"""A statement for each construct of the language, with declarations and definitions that they share."""

from verify.symbolic.inputs import Reader

GIVEN = [
    "0 <= g < 1",
    "P in Simplex(S, A, S)",
    "M, N in Real(S, S)",
    "R in Real(S, A)",
    "u, v in Real(S)",
    "p, q in Simplex(I)",
    "x in Real(I)",
    "b in Real(J)",
    "C in Real(I, J)",
    "V in Real(Nat, S)",
    "pi in Map(S, A)",
    "B in Subset(I)",
    "n in Nat",
    "s0 in S",
    "f in Function(Real, Real)",
    "F in Function(Real(S), Real, Real(S))",
    "w in Real(S*A)",
    'z in Real(I + {"end"})',
]
LET = {
    "T(v)[s]": "max(R[s, a] + g*(P[s, a] @ v) for a in A)",
    "Plan(X, a, b)": "X >= 0 and sum(X, axis=1) == a and sum(X, axis=0) == b",
    "W(a, b)": "min(sum(X*C) for X in Real(I, J) if Plan(X, a, b))",
    "P_pi[s, t]": "P[s, pi[s], t]",
    "v_star": "inv(eye(S) - g*M) @ u",
    "greedy[s]": "argmax(R[s, a] for a in A)",
    "Support": "{i for i in I if p[i] > 0}",
    'y[e in I + {"end"}]': "x[e] if e in I else 0",
}
STATEMENTS = [
    "norm(T(u) - T(v), inf) <= g*norm(u - v, inf)",
    "norm(x, 2)**2 <= norm(x, 1)**2 and norm(x/2, 1) >= 0",
    "Var(p, x) == E(p, x**2) - E(p, x)**2",
    "2*TV(p, q)**2 <= KL(p, q) and entropy(p) <= logsumexp(x)",
    "v == u + g*M @ v and u @ M == u and u @ M @ v == v @ (M.T @ u)",
    "(M @ N).T == N.T @ M.T and M*N == (M @ N)*M**2",
    "implies(invertible(M), inv(M) @ M == eye(S) and inv(M)[s0, s0] > 0)",
    "trace(M @ N) == trace(N @ M) and diag(u) @ M == outer(u, v)",
    "x[:, None] + b <= C and sum(C, axis=1) == x and max(R, axis=1) == v",
    "sum(x) <= len(I)*max(x) and prod(exp(x)) > min(C)",
    "M @ ones(S) == ones(S) and norm(ones(S), 1) > 0 and M[:, s0] != zeros(S)",
    "[x[i]**2 for i in I] >= 0 and norm([x[i] if x[i] > 0 else 0 for i in I], 1) >= 0",
    "abs(c) == (c if c > 0 else -c if c < 0 else 0) + 2*(1 if c > 1 else 0)",
    "sum(p[i] for i in I if x[i] >= c) <= E(p, x)/c",
    "sum(g**t for t in Nat) == 1/(1 - g) and limit(V[k] for k in Nat) == v_star",
    "sum(g**t*V[n - t] for t in range(1, n + 1)) <= prod(1 - g**t for t in range(n))*u",
    "tends(V, v) and converges(g**k for k in Nat) and tends([g**k for k in Nat], 0)",
    "all(any(all(abs(d[k]) <= eps for k in Nat if k >= m) for m in Nat) for eps in Real if eps > 0)",
    "any(T(h) == h for h in Real(S)) and all(E(r, x) <= max(x) for r in Simplex(I))",
    "any(all(R[s, mu[s]] >= R[s, a] for s in S for a in A) for mu in Map(S, A))",
    "all(len(D) <= len(I) for D in Subset(I)) and sum(x[i] for i in B) <= len(Support)",
    "all(i not in B or i in Support for i in I) and all(d[k] > 0 for k in range(n))",
    "W(p, b) >= max(t for t in Real if t*t <= 2) - min(x[i] for i in I if p[i] > 0)",
    "min(sum(X*C) for X in Real(I, J) if X >= 0 and sum(X, axis=1) == p and sum(X, axis=0) == b) >= 0",
    "P_pi in Simplex(S, S) and all(R[s, greedy[s]] >= R[s, pi[s]] for s in S)",
    "x[argmin(x)] <= x[argmax(x)] and iff(pi[s0] == greedy[s0], not g > 0)",
    "f(c + 1) >= f(c)**2 and F(u, c) == v and F(v, 0)[s0] > 0",
    "sum(w[e]*u[e[0]] for e in S*A) == sum(w[s, a] for s in S for a in A)",
    'sum(y) == sum(x) + z["end"] and all(R[s, pi[s] if u[s] > 0 else greedy[s]] > 0 for s in S)',
    "sum(xlogy(p[i], quotient(p[i], q[i])) for i in I) >= -sqrt(c)*pi()*1e-30 - c**(1/3)*0.25",
    "all(sum(delta(i, j)*x[j] for j in I) == max(x[i], min(c, 1)) for i in I)",
    "step_size*größe + r_max**2 + x1*λ <= v_star[s0]**2 + c_hat + c_prime**2",
]


def statement(goal):
    return Reader().statement(goal, GIVEN, LET)[0]
