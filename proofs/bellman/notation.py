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


def policy(name: str = "pi") -> dict[str, str]:
    return {
        f"{name} nonnegative": f"all({name}[s, a] >= 0 for s in S for a in A)",
        f"{name} sums to 1": f"all(sum({name}[s, a] for a in A) == 1 for s in S)",
    }


POLICY = policy()


def entry(array: str, index: str) -> str:
    """ "v" at s is v[s], and a row of a sequence such as "V[k]" is V[k, s]."""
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
