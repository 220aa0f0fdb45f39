"""The values of a reward process as a linear system: (I - gamma P) v = R."""

import verify
from proofs.bellman.notation import CHAIN, DISCOUNT, UP_TO_ONE, at_most, equal
from verify import Proof, Result, claim

PROCESS = DISCOUNT | CHAIN
INVERSE = {
    "left": "all(N[s, t] - gamma*sum(N[s, u]*P[u, t] for u in S) == delta(s, t) for s in S for t in S)",
    "right": "all(N[s, t] - gamma*sum(P[s, u]*N[u, t] for u in S) == delta(s, t) for s in S for t in S)",
}
SOLUTION = "all(v[s] == sum(N[s, t]*R[t] for t in S) for s in S)"


def backup(v: str, relation: str = "==") -> str:
    return f"all({v}[s] {relation} R[s] + gamma*sum(P[s, t]*{v}[t] for t in S) for s in S)"


@claim("bellman.matrix-solve.maximum-principle")
def the_maximum_principle() -> Result:
    """What a backup can only raise lies below what it can only lower. Look at the largest entry of u - w: it
    is at most gamma times itself, so it is not positive."""
    proof = Proof(at_most("u", "w"), PROCESS | {"raised": backup("u", "<="), "lowered": backup("w", ">=")})
    proof.let("gap", "max(u[t] - w[t] for t in S)")
    with proof.fix("s in S"):
        mean = proof.have("sum(P[s, t]*(u[t] - w[t]) for t in S) <= gap", using=CHAIN)
        each_state = proof.have("u[s] - w[s] <= gamma*gap", using=[mean, "raised", "lowered", "discount"])
    worst_state = proof.have("gap <= gamma*gap", using=each_state)
    return proof.qed(using=proof.have("gap <= 0", using=[worst_state, "discount"]))


@claim("bellman.matrix-solve.unique")
def at_most_one_solution() -> Result:
    """By the maximum principle, each of two solutions lies below the other. So I - gamma P is one-to-one."""
    given = PROCESS | {"v": backup("v"), "w": backup("w")}
    proof = Proof(equal("v", "w"), given)
    below = proof.apply(the_maximum_principle, {"u[s]": "v[s]"}, using=given)
    above = proof.apply(the_maximum_principle, {"u[s]": "w[s]", "w[s]": "v[s]"}, using=given)
    return proof.qed(using=[below, above])


@claim("bellman.matrix-solve")
def the_inverse_gives_the_values() -> Result:
    """Let N be the inverse of I - gamma P. Multiplying the Bellman equation by N shows that v is N R, and
    multiplying N R by I - gamma P shows that it is a solution."""
    only = verify.prove(SOLUTION, {"inverse": INVERSE["left"], "Bellman equation": backup("v")})
    solves = verify.prove(backup("v"), {"inverse": INVERSE["right"], "v is N R": SOLUTION})
    return verify.every([only, solves])


@claim("bellman.matrix-solve.invertible", expect="conditional")
def the_inverse_exists() -> Result:
    """Uniqueness gives existence, since the system has as many equations as unknowns."""
    return verify.cite(
        "For a stochastic P and 0 <= gamma < 1, I - gamma P is invertible, and v = (I - gamma P)^-1 R is the "
        "only solution of v = R + gamma P v.",
        "a square matrix that is one-to-one is invertible",
        using=[at_most_one_solution(), the_inverse_gives_the_values()],
    )


@claim("bellman.matrix-solve.undiscounted", expect="refuted", corrected_by="bellman.matrix-solve.unique")
def singular_at_discount_one() -> Result:
    """At gamma = 1, I - P sends constants to 0, so it is never one-to-one. For one state that loops it is
    the zero matrix."""
    return verify.refute(
        "implies(all(x[s] - gamma*sum(P[s, t]*x[t] for t in S) == 0 for s in S), all(x[s] == 0 for s in S))",
        UP_TO_ONE | CHAIN,
        at={"P": [[1]], "gamma": 1, "x": [1]},
    )


@claim("bellman.matrix-solve.episodic", expect="certified")
def remove_the_terminal_state() -> Result:
    """This undiscounted chain is sure to end in its third state. With that state removed, I - P has the
    inverse N, which counts expected visits, and N R is the expected total."""
    P, R = [["1/2", "1/2", "0"], ["1/4", "1/4", "1/2"], ["0", "0", "1"]], [1, 2, 0]
    totals = verify.MDP(P, R, 1).solve().values
    return verify.confirm(
        " and ".join([*INVERSE.values(), SOLUTION, backup("v")]),
        at={"gamma": 1, "P": [row[:2] for row in P[:2]], "R": R[:2], "N": [[3, 2], [1, 2]], "v": totals[:2]},
    )
