"""The phrases of MDPs, as statement text."""

DISCOUNT = {"discount": "0 <= gamma < 1"}
UP_TO_ONE = {"discount": "0 <= gamma <= 1"}
CHAIN = {
    "nonnegative": "all(P[s, t] >= 0 for s in S for t in S)",
    "rows": "all(sum(P[s, t] for t in S) == 1 for s in S)",
}
TRANSITIONS = {
    "nonnegative": "all(P[a, s, t] >= 0 for a in A for s in S for t in S)",
    "rows": "all(sum(P[a, s, t] for t in S) == 1 for a in A for s in S)",
}
MODEL = DISCOUNT | TRANSITIONS

V_FROM_Q = "all(v[s] == sum(pi[s, a]*q[s, a] for a in A) for s in S)"
Q_FROM_V = "all(q[s, a] == R[s, a] + gamma*sum(P[a, s, t]*v[t] for t in S) for s in S for a in A)"


def weights(i: str, I: str) -> dict[str, str]:
    return {"nonnegative": f"all(p[{i}] >= 0 for {i} in {I})", "total": f"sum(p[{i}] for {i} in {I}) == 1"}


def policy(name: str = "pi") -> dict[str, str]:
    return {
        f"{name} nonnegative": f"all({name}[s, a] >= 0 for s in S for a in A)",
        f"{name} sums to 1": f"all(sum({name}[s, a] for a in A) == 1 for s in S)",
    }


POLICY = policy()


def entry(array: str, index: str) -> str:
    """An entry of a vector such as "v", or of one of a sequence of vectors such as "V[k]"."""
    return f"{array[:-1]}, {index}]" if array.endswith("]") else f"{array}[{index}]"


def lookahead(v: str) -> str:
    """What action a is worth in state s, if the next state is worth v."""
    return f"(R[s, a] + gamma*sum(P[a, s, t]*{entry(v, 't')} for t in S))"


def expected(v: str, pi: str = "pi") -> str:
    """The expectation backup of v, in state s."""
    return f"sum({pi}[s, a]*{lookahead(v)} for a in A)"


def best(v: str) -> str:
    """The optimality backup of v, in state s."""
    return f"max({lookahead(v)} for a in A)"


def evaluates(v: str, pi: str = "pi") -> str:
    """v is the value function of the policy."""
    return f"all({v}[s] == {expected(v, pi)} for s in S)"


def optimal(v: str) -> str:
    """v solves the optimality equation."""
    return f"all({v}[s] == {best(v)} for s in S)"


def distance(u: str, v: str) -> str:
    """The sup norm of u - v."""
    return f"max(abs({entry(u, 's')} - {entry(v, 's')}) for s in S)"


def greedy(v: str, pi: str = "pi") -> str:
    """The policy uses only actions with the largest lookahead."""
    return f"all({pi}[s, a] == 0 or {lookahead(v)} == {best(v)} for s in S for a in A)"


def equal(u: str, v: str) -> str:
    return f"all({u}[s] == {v}[s] for s in S)"


def at_most(u: str, v: str) -> str:
    return f"all({u}[s] <= {v}[s] for s in S)"
