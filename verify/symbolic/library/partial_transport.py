"""What the certificates of partial transport say. `F` is not 0 on the forbidden pairs."""

from verify.symbolic.lemmas import lemma
from verify.symbolic.library.optima import Minimum
from verify.symbolic.script import Proof
from verify.symbolic.steps import Using

DATA = {"arrays": "a in Real(I) and b in Real(J) and C in Real(I, J) and F in Real(I, J)"}
PRICES = {
    "potentials": "u in Real(I) and v in Real(J)",
    "signs": "u <= 0 and v <= 0",
    "prices": "all(u[i] + v[j] + w <= C[i, j] or F[i, j] != 0 for i in I for j in J)",
}
LET = {
    "cost(P)": "sum(P*C)",
    "Moves(P, a, b, mass)": "P >= 0 and all(P[i, j] == 0 or F[i, j] == 0 for i in I for j in J) "
    "and sum(P, axis=1) <= a and sum(P, axis=0) <= b and sum(P) == mass",
    "Plan(P)": "Moves(P, a, b, mass)",
}
BOUND = "a @ u + b @ v + w*mass"


@lemma(
    "transport.partial.duality",
    f"cost(P) >= {BOUND}",
    DATA | PRICES | {"P": "P in Real(I, J)", "plan": "Plan(P)"},
    LET,
    minor=True,
)
def weak_duality(proof: Proof) -> Using:
    """Each amount pays at least the potentials of its pair, and unused weight would only lower them."""
    signs = proof.have("P >= 0 and all(P[i, j] == 0 or F[i, j] == 0 for i in I for j in J)", "plan")
    each = proof.have("P*C >= P*(u[:, None] + v + w)", [signs, "prices"])
    rows = proof.have("sum(P, axis=1) @ u >= a @ u", ["plan", "signs"])
    columns = proof.have("sum(P, axis=0) @ v >= b @ v", ["plan", "signs"])
    return [proof.have(f"cost(P) >= {BOUND}", [each, rows, columns, proof.have("sum(P) == mass", "plan")])]


PARTIAL = Minimum("transport.partial", DATA | PRICES, LET, "cost", BOUND, weak_duality)
PARTIAL.bounds("value", "value + rounding")
PARTIAL.values()


@lemma(
    "transport.partial.infeasible",
    "not any(Plan(P) for P in Real(I, J))",
    {
        "arrays": "a in Real(I) and b in Real(J) and F in Real(I, J) and x in Real(I) and y in Real(J)",
        "signs": "x >= 0 and y >= 0",
        "cover": "all(x[i] + y[j] >= 1 or F[i, j] != 0 for i in I for j in J)",
        "short": "a @ x + b @ y < mass",
    },
    LET,
    minor=True,
)
def too_little_weight_covers_the_pairs(proof: Proof) -> Using:
    """This is weak duality where nothing has a cost."""
    with proof.suppose("any(Plan(P) for P in Real(I, J))") as some:
        plan = proof.obtain("P in Real(I, J)", "Plan(P)", some)
        values = {"C": "zeros(I, J)", "u": "-x", "v": "-y", "w": 1, "P": "P"}
        return proof.have("False", [proof.apply(weak_duality, values, [plan, "signs", "cover"]), "short"])


# G is the plan that is judged. H is what counts of it. Its rivals move as much, and where it fills a
# weight to within the tolerance, they have its own sum for their limit.
JUDGED = LET | {
    "H[i, j]": "max(G[i, j], 0) if F[i, j] == 0 else 0",
    "Fits": "sum(max(-G, 0)) <= negative and sum(max(G, 0)*abs(F)) <= atol "
    "and sum(H, axis=1) <= a*(1 + rtol) + atol and sum(H, axis=0) <= b*(1 + rtol) + atol "
    "and abs(sum(H) - mass) <= mass*rtol + atol",
    "limit_for(used, weight)": "used if used >= weight*(1 - rtol) - atol else weight",
    "supply[i]": "limit_for(sum(H[i]), a[i])",
    "demand[j]": "limit_for(sum(H[:, j]), b[j])",
    "moved": "sum(H)",
    "Rival(P)": "Moves(P, supply, demand, moved)",
}
ANSWER = DATA | {"G": "G in Real(I, J)"}
BEST = "all(cost(P) >= cost(H) - tolerance for P in Real(I, J) if Rival(P))"


@lemma(
    "transport.partial.plan",
    f"Fits and {BEST}",
    ANSWER | PRICES | {"fits": "Fits", "gap": "cost(H) - tolerance <= supply @ u + demand @ v + w*moved"},
    JUDGED,
    minor=True,
)
def a_plan_is_nearly_optimal(proof: Proof) -> Using:
    """Weak duality, for the plan's own sums."""
    with proof.fix("P in Real(I, J)"), proof.suppose("Rival(P)") as rival:
        values = {"a": "supply", "b": "demand", "mass": "moved", "P": "P"}
        bound = proof.apply(weak_duality, values, [rival, "signs", "prices"])
        each = proof.have("cost(P) >= cost(H) - tolerance", [bound, "gap"], unfold=["cost"])
    return ["fits", proof.have(BEST, each)]


@lemma(
    "transport.partial.plan.wrong",
    f"not (Fits and {BEST})",
    ANSWER | {"X": "X in Real(I, J)", "fault": "not Fits or (Rival(X) and cost(X) < cost(H) - tolerance)"},
    JUDGED,
    minor=True,
)
def a_plan_is_wrong(proof: Proof) -> Using:
    """It misses a limit, or X is cheaper."""
    with proof.suppose(f"Fits and {BEST}") as claim:
        cheaper = proof.have("Rival(X) and cost(X) < cost(H) - tolerance", [claim, "fault"], unfold=[])
        bound = proof.apply(proof.have(BEST, claim), {"P": "X"}, cheaper)
        return proof.have("False", [bound, cheaper], unfold=[])
