"""What the certificates of entropic values, and of unbalanced transport, say.

The entropy is relative to `R`, which is 0 on the pairs that no plan may use.
"""

from verify.symbolic.lemmas import lemma
from verify.symbolic.library.optima import ENDS, FEASIBLE, Minimum
from verify.symbolic.script import Proof
from verify.symbolic.steps import Step, Using

DATA = {
    "arrays": "a in Real(I) and b in Real(J) and C in Real(I, J) and R in Real(I, J)",
    "potentials": "u in Real(I) and v in Real(J)",
    "epsilon": "epsilon > 0",
}
SHARED = {
    "Under(p, q)": "p >= 0 and (p == 0 or q > 0)",
    "relative(p, q)": "xlogy(p, p) - xlogy(p, q) - p",
    "tilted(q, t)": "q*exp(t) if q > 0 else 0",
    "cost(P)": "sum(P*C)",
    "Allowed(P)": "all(Under(P[i, j], R[i, j]) for i in I for j in J)",
    "divergence(P)": "sum(relative(P[i, j], R[i, j]) for i in I for j in J)",
    "gibbs(K, u, v)": "sum(tilted(R[i, j], (u[i] + v[j] - K[i, j])/epsilon) for i in I for j in J)",
}
BALANCED = SHARED | {
    "Plan(P)": "Allowed(P) and sum(P, axis=1) == a and sum(P, axis=0) == b",
    "objective(P)": "cost(P) + epsilon*(divergence(P) + sum(a))",
    "dual(K, u, v)": "a @ u + b @ v + epsilon*(sum(a) - gibbs(K, u, v))",
}
UNBALANCED = SHARED | {
    "Plan(P)": "Allowed(P) and all(Under(sum(P[i]), a[i]) for i in I) "
    "and all(Under(sum(P[:, j]), b[j]) for j in J)",
    "objective(P)": "cost(P) + epsilon*(divergence(P) + base) "
    "+ rho_a*sum(relative(sum(P[i]), a[i]) + a[i] for i in I) "
    "+ rho_b*sum(relative(sum(P[:, j]), b[j]) + b[j] for j in J)",
    "dual(K, u, v)": "epsilon*(base - gibbs(K, u, v)) "
    "+ rho_a*sum(a[i] - tilted(a[i], -u[i]/rho_a) for i in I) "
    "+ rho_b*sum(b[j] - tilted(b[j], -v[j]/rho_b) for j in J)",
}
PENALTIES = DATA | {"penalties": "rho_a > 0 and rho_b > 0"}
PLAN = {"P": "P in Real(I, J)", "plan": "Plan(P)"}
BOUND = "dual(C, u, v)"
PAIRS = "cost(P) + epsilon*divergence(P) >= sum(P*(u[:, None] + v)) - epsilon*gibbs(C, u, v)"


@lemma(
    "xlogy.conjugate",
    "c*relative(p, q) >= p*t - c*tilted(q, t/c)",
    {"under": "Under(p, q)", "scale": "c > 0"},
    SHARED,
    minor=True,
)
def the_fenchel_young_inequality(proof: Proof) -> Using:
    """The conjugate of p*log(p/q) - p is q*exp(t)."""
    proof.let("s", "t/c")
    claim = "relative(p, q) >= p*s - tilted(q, s)"
    with proof.suppose("p > 0") as positive:
        support = proof.have("q > 0", [positive, "under"])
        tangent = proof.have("log(q*exp(s)/p) <= q*exp(s)/p - 1", [positive, support], unfold=[])
        logs = proof.have("log(q) + s - log(p) <= q*exp(s)/p - 1", [tangent, positive, support], unfold=[])
        some = proof.have(claim, [logs, positive, support], unfold=["relative", "tilted"])
    with proof.suppose("p == 0") as zero:
        none = proof.have(claim, zero, unfold=["relative", "tilted"])
    plain = proof.have(claim, [some, none, proof.have("p >= 0", "under")], unfold=[])
    return [proof.have("c*relative(p, q) >= p*t - c*tilted(q, t/c)", [plain, "scale"], unfold="s")]


def _by_pairs(proof: Proof) -> Step:
    allowed = proof.have("all(Under(P[i, j], R[i, j]) for i in I for j in J)", "plan")
    with proof.fix("i in I, j in J"):
        values = {"p": "P[i, j]", "q": "R[i, j]", "t": "u[i] + v[j] - C[i, j]", "c": "epsilon"}
        each = proof.apply(the_fenchel_young_inequality, values, [allowed, "epsilon"])
    return proof.have(PAIRS, each, unfold=["cost", "divergence", "gibbs"])


@lemma("transport.entropic.duality", f"objective(P) >= {BOUND}", DATA | PLAN, BALANCED, minor=True)
def balanced_duality(proof: Proof) -> Using:
    """Add up the Fenchel-Young inequality of each pair."""
    sums = proof.have("sum(P, axis=1) == a and sum(P, axis=0) == b", "plan")
    paid = proof.have("sum(P*(u[:, None] + v)) == a @ u + b @ v", sums)
    return [proof.have(f"objective(P) >= {BOUND}", [_by_pairs(proof), paid], unfold=["objective", "dual"])]


@lemma("transport.unbalanced.duality", f"objective(P) >= {BOUND}", PENALTIES | PLAN, UNBALANCED, minor=True)
def unbalanced_duality(proof: Proof) -> Using:
    """Add up the Fenchel-Young inequality of each pair, each source and each target."""
    steps = [_by_pairs(proof)]
    for loop, total, weight, potential, rho in (
        ("i in I", "sum(P[i])", "a[i]", "u[i]", "rho_a"),
        ("j in J", "sum(P[:, j])", "b[j]", "v[j]", "rho_b"),
    ):
        under = proof.have(f"all(Under({total}, {weight}) for {loop})", "plan")
        with proof.fix(loop):
            values = {"p": total, "q": weight, "t": f"-{potential}", "c": rho}
            each = proof.apply(the_fenchel_young_inequality, values, [under, "penalties"])
        left = f"{rho}*sum(relative({total}, {weight}) for {loop})"
        right = f"sum(-{total}*{potential} - {rho}*tilted({weight}, -{potential}/{rho}) for {loop})"
        steps.append(proof.have(f"{left} >= {right}", each, unfold=[]))
    return [proof.have(f"objective(P) >= {BOUND}", steps, unfold=["objective", "dual"])]


def _costs(minimum: Minimum) -> None:
    """Add `ID.cost`, by which each plan that is close enough to optimal has a cost near `claimed`, and
    `ID.cost.wrong`. The minimum is concave in a factor on the costs, and its slope is that cost."""
    (low, high), near = ENDS, "abs(cost({}) - claimed) <= tolerance"
    within = f"all({near.format('P')} for P in Real(I, J) if Plan(P) and objective(P) <= objective({{}}))"
    claim = f"any(Plan(Y) and {within.format('Y')} for Y in Real(I, J))"
    below, above = "dual((1 + step)*C, u, v) - objective(X)", "objective(X) - dual((1 - step)*C, f, g)"
    given = minimum.given | FEASIBLE | {"others": "f in Real(I) and g in Real(J)", "step": "step > 0"}

    def slopes(proof: Proof, name: str, facts: Step) -> Step:
        plan, steps = proof.have(f"Plan({name})", facts), [facts]
        for sign, u, v in (("+", "u", "v"), ("-", "f", "g")):
            costs = f"(1 {sign} step)*C"
            bound = proof.apply(
                minimum.duality, {"P": name, "C": costs, "u": u, "v": v}, [plan, *minimum.given]
            )
            raised = f"objective({name}) {sign} step*cost({name}) >= dual({costs}, {u}, {v})"
            steps.append(proof.have(raised, bound, unfold=["objective", "cost"]))
        return proof.have(f"{below} <= step*cost({name}) <= {above}", steps, unfold=[])

    def right(proof: Proof) -> Using:
        with proof.fix("P in Real(I, J)"), proof.suppose("Plan(P) and objective(P) <= objective(X)") as good:
            each = proof.have(near.format("P"), [slopes(proof, "P", good), "ends", "step"], unfold=[])
        return [proof.witness(claim, {"Y": "X"}, ["plan", proof.have(within.format("X"), each, unfold=[])])]

    def wrong(proof: Proof) -> Using:
        with proof.suppose(claim) as holds:
            some = proof.obtain("Z in Real(I, J)", f"Plan(Z) and {within.format('Z')}", holds)
            every, cases = proof.have(within.format("Z"), some), []
            for better, other in ("XZ", "ZX"):
                with proof.suppose(f"objective({better}) <= objective({other})") as order:
                    close = proof.apply(every, {"P": better}, [order, some, "plan"])
                    good = f"Plan({better}) and objective({better}) <= objective(X)"
                    ends = slopes(proof, better, proof.have(good, [order, some, "plan"], unfold=[]))
                    cases.append(proof.have("False", [close, ends, "off", "step"], unfold=[]))
            return proof.have("False", cases, unfold=[])

    ends = {"ends": f"step*({low}) <= {below} and {above} <= step*({high})"}
    lemma(f"{minimum.id}.cost", claim, given | ends, minimum.let, minor=True)(right)
    off = {"off": f"{above} < step*({low}) or step*({high}) < {below}"}
    lemma(f"{minimum.id}.cost.wrong", f"not {claim}", given | off, minimum.let, minor=True)(wrong)


ENTROPIC = Minimum("transport.entropic", DATA, BALANCED, "objective", BOUND, balanced_duality)
RELAXED = Minimum("transport.unbalanced", PENALTIES, UNBALANCED, "objective", BOUND, unbalanced_duality)
RELAXED.bounds("low", "high")
for _minimum in (ENTROPIC, RELAXED):
    _minimum.values()
    _costs(_minimum)

ANSWER, GAP = {"G": "G in Real(I, J)"}, "objective(G) - tolerance"
BEST = f"Plan(G) and {RELAXED.above(GAP)}"


@lemma(
    "transport.unbalanced.plan",
    BEST,
    PENALTIES | ANSWER | {"plan": "Plan(G)", "low": f"{GAP} <= {BOUND}"},
    UNBALANCED,
    minor=True,
)
def a_plan_is_nearly_optimal(proof: Proof) -> Using:
    """Its objective is within the tolerance of the dual's."""
    return ["plan", RELAXED.shown_above(proof, GAP)]


@lemma(
    "transport.unbalanced.plan.wrong",
    f"not ({BEST})",
    {"arrays": DATA["arrays"]} | ANSWER | FEASIBLE | {"fault": f"not Plan(G) or objective(X) < {GAP}"},
    UNBALANCED,
    minor=True,
)
def a_plan_is_wrong(proof: Proof) -> Using:
    """It is no plan, or X is better."""
    with proof.suppose(BEST) as claim:
        bound = proof.apply(proof.have(RELAXED.above(GAP), claim), {"P": "X"}, "plan")
        return proof.have("False", [bound, proof.have("Plan(G)", claim), "fault"], unfold=[])
