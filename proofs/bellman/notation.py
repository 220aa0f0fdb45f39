"""A chain, an MDP and a policy, and what is defined from them."""

DISCOUNT = {"discount": "0 <= g < 1"}
UP_TO_ONE = {"discount": "0 <= g <= 1"}

CHAIN = {"chain": "P in Simplex(S, S)"}
PROCESS = DISCOUNT | CHAIN | {"rewards": "R in Real(S)"}

MODEL = {"transitions": "P in Simplex(S, A, S)", "rewards": "R in Real(S, A)"}
MDP = DISCOUNT | MODEL
POLICY = {"pi": "pi in Simplex(S, A)"}
RIVAL = {"mu": "mu in Simplex(S, A)"}

U, V = {"u": "u in Real(S)"}, {"v": "v in Real(S)"}
# One such v exists: see bellman.contraction.limit.
OPTIMUM = V | {"optimum": "T(v) == v"}

NOTIONS = {
    # What each action is worth if the next state is worth v, and the two backups.
    "Q(v)[s, a]": "R[s, a] + g*(P[s, a] @ v)",
    "T(v)[s]": "max(Q(v)[s, a] for a in A)",
    "backup(pi, v)[s]": "sum(pi[s, a]*Q(v)[s, a] for a in A)",
    # The reward process that a policy leaves, and its expected return.
    "moves(pi)[s, t]": "sum(pi[s, a]*P[s, a, t] for a in A)",
    "pays(pi)[s]": "sum(pi[s, a]*R[s, a] for a in A)",
    "value(pi)": "inv(eye(S) - g*moves(pi)) @ pays(pi)",
    # The policy that takes the action d[s] in state s.
    "always(d)[s in S, a in A]": "delta(a, d[s])",
    # A policy uses only the best actions for v; it is as good as any other, in all states at once.
    "Greedy(pi, v)": "all(pi[s, a] == 0 or Q(v)[s, a] == T(v)[s] for s in S for a in A)",
    "Optimal(pi)": "all(value(mu) <= value(pi) for mu in Simplex(S, A))",
}
