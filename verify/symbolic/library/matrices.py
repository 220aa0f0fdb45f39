"""Stochastic matrices P, and the resolvent inv(eye(S) - g*P)."""

from verify.symbolic.lemmas import lemma
from verify.symbolic.script import Proof
from verify.symbolic.steps import Step, Using

STOCHASTIC = {"P": "P in Simplex(S, S)"}
DISCOUNTED = STOCHASTIC | {"discount": "0 <= g < 1"}
N = "inv(eye(S) - g*P)"


@lemma("stochastic.product", "P @ Q in Simplex(I, K)", {"P": "P in Simplex(I, J)", "Q": "Q in Simplex(J, K)"})
def a_product_is_stochastic(proof: Proof) -> Using:
    """Each row of the product is a mixture of distributions."""
    return ["P", "Q"]


@lemma(
    "stochastic.nonexpansive",
    "norm(P @ x, inf) <= norm(x, inf)",
    {"P": "P in Simplex(I, J)", "x": "x in Real(J)"},
)
def averaging_stretches_nothing(proof: Proof) -> Using:
    """Each entry of P @ x is an average of those of x."""
    return ["P"]


@lemma(
    "stochastic.comparison",
    "u <= w",
    DISCOUNTED
    | {"vectors": "r, u, w in Real(S)", "raised": "u <= r + g*P @ u", "lowered": "w >= r + g*P @ w"},
)
def the_comparison_principle(proof: Proof) -> Using:
    """The largest entry of u - w is at most g times itself, so it is not positive."""
    proof.let("gap", "max(u - w)")
    mean = proof.have("P @ (u - w) <= gap", using="P")
    each = proof.have("u - w <= g*gap", using=[mean, "raised", "lowered", "discount"], unfold=[])
    worst = proof.have("gap <= g*gap", using=each)
    return [proof.have("gap <= 0", using=[worst, "discount"], unfold=[])]


@lemma("stochastic.solvable", "any(r + g*(P @ v) == v for v in Real(S))", DISCOUNTED | {"r": "r in Real(S)"})
def a_solution_exists(proof: Proof) -> Using:
    """The right side is a contraction."""
    proof.let("T(v)", "r + g*(P @ v)")
    with proof.fix("u, v in Real(S)"):
        mean = proof.apply(averaging_stretches_nothing, {"x": "u - v"}, using="P")
        contracts = proof.have("norm(T(u) - T(v), inf) <= g*norm(u - v, inf)", [mean, "discount"])
    return [proof.apply("contraction.fixed-point", {"T": "T"}, using=[contracts, "discount"])]


@lemma("resolvent.exists", "invertible(eye(S) - g*P)", DISCOUNTED)
def the_resolvent_exists(proof: Proof) -> Using:
    """Solving for each unit vector gives the columns of a right inverse. As a left inverse it errs by a
    matrix D with D == g*P @ D, which by the comparison principle is 0."""
    with proof.fix("j in S"):
        solvable = proof.apply(a_solution_exists, {"r": "eye(S)[j]"}, using=DISCOUNTED)
        columns = proof.obtain("column in Real(S)", "eye(S)[j] + g*(P @ column) == column", solvable)
    proof.let("M", "eye(S) - g*P")
    right = proof.have("M @ column.T == eye(S)", using=columns)
    proof.let("D", "column.T @ M - eye(S)")
    with proof.fix("j in S"):
        null = proof.have("D[:, j] == g*P @ D[:, j]", using=columns)
        sides = [{"u": "D[:, j]", "w": 0}, {"u": 0, "w": "D[:, j]"}]
        zero = [proof.apply(the_comparison_principle, {"r": 0, **x}, [*DISCOUNTED, null]) for x in sides]
    left = proof.have("column.T @ M == eye(S)", using=zero)
    return [proof.witness("invertible(eye(S) - g*P)", {"N": "column.T"}, using=[left, right])]


def _described(proof: Proof) -> Step:
    return proof.describe(N, using=proof.apply(the_resolvent_exists, using=DISCOUNTED))


@lemma("resolvent.solves", f"{N} @ r == r + g*P @ ({N} @ r)", DISCOUNTED | {"r": "r in Real(S)"})
def the_resolvent_solves_the_equation(proof: Proof) -> Using:
    """The inverse times r solves v = r + g*P @ v."""
    return [_described(proof)]


@lemma("resolvent.nonnegative", f"{N} >= 0", DISCOUNTED)
def the_resolvent_is_nonnegative(proof: Proof) -> Using:
    """Each column is at least g*P times itself, so by the comparison principle it is at least 0."""
    inverse = _described(proof)
    with proof.fix("j in S"):
        return [
            proof.apply(the_comparison_principle, {"r": 0, "u": 0, "w": f"{N}[:, j]"}, [*DISCOUNTED, inverse])
        ]


@lemma("resolvent.rows", f"sum({N}, axis=1) == 1/(1 - g)", DISCOUNTED)
def the_rows_of_the_resolvent(proof: Proof) -> Using:
    """The rows of eye(S) - g*P sum to 1 - g."""
    return [proof.have(f"(1 - g)*sum({N}, axis=1) == 1", using=[_described(proof), "P"]), "discount"]


@lemma("resolvent.norm", f"norm({N} @ r, inf) <= norm(r, inf)/(1 - g)", DISCOUNTED | {"r": "r in Real(S)"})
def the_norm_of_the_resolvent(proof: Proof) -> Using:
    """1 - g times the resolvent is stochastic, and so stretches nothing."""
    facts = [
        proof.apply(x, using=DISCOUNTED) for x in (the_resolvent_is_nonnegative, the_rows_of_the_resolvent)
    ]
    return [*facts, "discount"]
