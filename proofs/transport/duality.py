"""The Kantorovich dual, read off the Lagrangian. The potentials f and g price the rows and the columns."""

from typing import Any

import verify
from proofs.transport.notation import cost, coupling, solved
from verify import Proof, Result, Transport, claim

PLAN = coupling("P", "a", "b")
MARGINALS = {name: PLAN[name] for name in ("P rows", "P columns")}
FEASIBLE = PLAN | {"potentials": "all(f[i] + g[j] <= M[i, j] for i in I for j in J)"}
TIGHT = "all(implies(P[i, j] > 0, f[i] + g[j] == M[i, j]) for i in I for j in J)"
TERMS = {
    "primal": cost("P"),
    "dual": "sum(a[i]*f[i] for i in I) + sum(b[j]*g[j] for j in J)",
    "slack[i, j]": "M[i, j] - f[i] - g[j]",
    "missing[i]": "a[i] - sum(P[i, j] for j in J)",
    "unfilled[j]": "b[j] - sum(P[i, j] for i in I)",
}
EXAMPLE: dict[str, Any] = {"a": ["1/5", "4/5"], "b": ["1/2", "1/2"], "M": [[0, 2], [1, "1/2"]]}


def collected_lagrangian() -> tuple[Any, Any, Any]:
    """The Lagrangian, its part without the plan, and the coefficient of P[i, j], as sympy finds them."""
    from verify.symbolic import collect, to_sympy

    lagrangian = to_sympy(
        "sum(P[i, j]*M[i, j] for i in I for j in J)"
        " + sum(f[i]*(a[i] - sum(P[i, j] for j in J)) for i in I)"
        " + sum(g[j]*(b[j] - sum(P[i, j] for i in I)) for j in J)"
    )
    return lagrangian, *collect(lagrangian, to_sympy("P[i, j]"))


def example_optimum() -> dict[str, Any]:
    found = solved("P", Transport(*EXAMPLE.values()))
    return EXAMPLE | {"P": found["P"], "f": found["fP"], "g": found["gP"]}


@claim("transport.lagrangian")
def collecting_the_plan() -> Result:
    """Price each marginal constraint, then collect the terms in P. What is left is the dual objective, and
    the coefficient of P[i, j] is the slack M[i, j] - f[i] - g[j]."""
    from sympy import Eq

    from verify.symbolic import IndexSet, SumOver, to_sympy

    lagrangian, rest, coefficient = collected_lagrangian()
    entry = to_sympy("P[i, j]")
    i, j = entry.indices
    return verify.prove(
        Eq(
            lagrangian,
            rest + SumOver(coefficient * entry, (i, IndexSet("I")), (j, IndexSet("J"))),
            evaluate=False,
        )
    )


@claim("transport.lagrangian.sup")
def right_marginals_pay_nothing() -> Result:
    """If the row sums are right, no choice of prices f changes the Lagrangian."""
    return verify.prove("sum(f[i]*missing[i] for i in I) == 0", PLAN["P rows"], let=TERMS)


@claim("transport.lagrangian.sup-ray")
def wrong_marginals_are_unbounded() -> Result:
    """If the sum of row k is wrong, a price on that row alone makes the penalty any number B."""
    penalty = "sum(delta(i, k)*(B/missing[k])*missing[i] for i in I)"
    proof = Proof(f"all(implies(missing[k] != 0, {penalty} == B) for k in I)", let=TERMS)
    with proof.fix("k in I"), proof.suppose("missing[k] != 0"):
        one_row = proof.apply(verify.prove("B/x*x == B", "x != 0"), {"x": "missing[k]"}, using=[])
    return proof.qed(using=one_row)


@claim("transport.lagrangian.inf")
def nonnegative_slack_costs_nothing() -> Result:
    """If no slack is negative, the terms in P are at least 0, which is their value at P = 0."""
    given = [FEASIBLE["P nonnegative"], FEASIBLE["potentials"]]
    return verify.prove(f"{cost('P', 'slack[i, j]')} >= 0", given, let=TERMS)


@claim("transport.lagrangian.inf-ray")
def negative_slack_is_unbounded() -> Result:
    """If the slack of the pair (k, l) is negative, enough mass on that pair alone brings the terms in P
    down to -B, however large B is. So the dual must forbid negative slack."""
    paid = "sum(delta(i, k)*delta(j, l)*mass[k, l]*slack[i, j] for i in I for j in J)"
    proof = Proof(
        f"all(implies(slack[k, l] < 0, mass[k, l] >= 0 and {paid} == -B) for k in I for l in J)",
        {"large": "B >= 0"},
        let=TERMS | {"mass[k, l]": "-B/slack[k, l]"},
    )
    enough = verify.prove("-B/x >= 0 and -B/x*x == -B", ["x < 0", "B >= 0"])
    with proof.fix("k in I, l in J"), proof.suppose("slack[k, l] < 0"):
        one_pair = proof.apply(enough, {"x": "slack[k, l]"}, using="large")
    return proof.qed(using=one_pair)


@claim("transport.lagrangian.infinite", expect="conditional")
def constraints_as_infinite_penalties() -> Result:
    """Each side's constraints are what keeps the other side from running off to infinity."""
    return verify.cite(
        "The sup over f of <f, a - P1> is 0 if P1 = a, and otherwise +infinity. The inf over P >= 0 of "
        "<M - f - g, P> is 0 if f[i] + g[j] <= M[i, j] everywhere, and otherwise -infinity.",
        "the definition of sup and inf in the extended reals",
        using=[
            right_marginals_pay_nothing(),
            wrong_marginals_are_unbounded(),
            nonnegative_slack_costs_nothing(),
            negative_slack_is_unbounded(),
        ],
    )


@claim("transport.duality.gap")
def the_gap_is_the_slack_paid() -> Result:
    """Write a and b as the plan's marginals. The cost then exceeds the dual value by each pair's mass times
    its slack."""
    proof = Proof(f"primal - dual == {cost('P', 'slack[i, j]')}", MARGINALS, let=TERMS)
    rows = proof.have(f"sum(a[i]*f[i] for i in I) == {cost('P', 'f[i]')}", using="P rows")
    columns = proof.have(f"sum(b[j]*g[j] for j in J) == {cost('P', 'g[j]')}", using="P columns")
    return proof.qed(using=[rows, columns])


@claim("transport.duality")
def weak_duality() -> Result:
    """Every term of the gap is a product of two nonnegative numbers, so feasible potentials bound the cost
    of every plan from below."""
    proof = Proof("dual <= primal", FEASIBLE, let=TERMS)
    gap = proof.apply(the_gap_is_the_slack_paid, using=MARGINALS)
    paid = proof.have(f"{cost('P', 'slack[i, j]')} >= 0", using=["P nonnegative", "potentials"])
    return proof.qed(using=[gap, paid])


@claim("transport.duality.derived")
def the_dual_that_sympy_derives() -> Result:
    """The dual program comes straight from the collected Lagrangian: maximize the part without P, and keep
    the coefficient of P nonnegative. Its value is never above a plan's cost."""
    from verify.symbolic import ForAll, IndexSet, to_sympy

    _, objective, coefficient = collected_lagrangian()
    i, j = to_sympy("P[i, j]").indices
    constraint = ForAll(coefficient >= 0, (i, IndexSet("I")), (j, IndexSet("J")))
    proof = Proof(objective <= to_sympy(cost("P")), PLAN | {"constraint": constraint})
    return proof.qed(using=proof.apply(weak_duality, using=[*PLAN, "constraint"]))


@claim("transport.duality.example", expect="certified")
def the_optima_agree_here() -> Result:
    """A plan and potentials with equal objectives certify each other, by weak duality."""
    return Transport(*EXAMPLE.values()).solve("pivots")


@claim("transport.duality.strong", expect="conditional")
def strong_duality() -> Result:
    """Swapping inf and sup gives only weak duality for free. That the gap closes is a theorem about LPs."""
    return verify.cite(
        "In every finite transport problem with equal masses and finite costs, some plan and some feasible "
        "potentials have equal objectives.",
        "the strong duality theorem of linear programming",
        using=[weak_duality()],
    )


@claim("transport.slackness.necessary")
def no_gap_means_tight() -> Result:
    """Nonnegative terms that sum to 0 are all 0, so with no gap each pair in use has no slack."""
    proof = Proof(TIGHT, FEASIBLE | {"no gap": "primal == dual"}, let=TERMS)
    gap = proof.apply(the_gap_is_the_slack_paid, using=MARGINALS)
    total = proof.have(f"{cost('P', 'slack[i, j]')} == 0", using=[gap, "no gap"])
    with proof.fix("i in I, j in J"):
        unpaid = proof.have("P[i, j]*slack[i, j] <= 0", using=[total, "P nonnegative", "potentials"])
    return proof.qed(using=[unpaid, "potentials"])


@claim("transport.slackness.sufficient")
def tight_means_no_gap() -> Result:
    """Each pair has either no mass or no slack, so every term of the gap is 0."""
    proof = Proof("primal == dual", PLAN | {"tight": TIGHT}, let=TERMS)
    with proof.fix("i in I, j in J"):
        either = proof.have("P[i, j] == 0 or slack[i, j] == 0", using=["P nonnegative", "tight"])
        unpaid = proof.have("P[i, j]*slack[i, j] == 0", using=either)
    return proof.qed(using=[proof.apply(the_gap_is_the_slack_paid, using=MARGINALS), unpaid])


@claim("transport.slackness")
def complementary_slackness() -> Result:
    """A feasible pair has no gap exactly when f[i] + g[j] equals the cost wherever the plan moves mass."""
    proof = Proof(f"iff(primal == dual, {TIGHT})", FEASIBLE, let=TERMS)
    with proof.suppose("primal == dual"):
        necessary = proof.apply(no_gap_means_tight, using=FEASIBLE)
    with proof.suppose(TIGHT):
        sufficient = proof.apply(tight_means_no_gap, using=PLAN)
    return proof.qed(using=[necessary, sufficient])


@claim("transport.slackness.optimal")
def tight_pairs_are_optimal() -> Result:
    """A tight pair is optimal: no plan Q is cheaper, and no feasible potentials u, v are worth more."""
    rival = coupling("Q", "a", "b")
    given = FEASIBLE | rival | {"tight": TIGHT, "u, v": "all(u[i] + v[j] <= M[i, j] for i in I for j in J)"}
    goal = f"primal <= {cost('Q')} and sum(a[i]*u[i] for i in I) + sum(b[j]*v[j] for j in J) <= dual"
    proof = Proof(goal, given, let=TERMS)
    no_gap = proof.apply(tight_means_no_gap, using=[*PLAN, "tight"])
    below = proof.apply(weak_duality, {"P[i, j]": "Q[i, j]"}, using=[*rival, "potentials"])
    above = proof.apply(weak_duality, {"f[i]": "u[i]", "g[j]": "v[j]"}, using=[*PLAN, "u, v"])
    return proof.qed(using=[no_gap, below, above])


@claim("transport.slackness.every-optimum", expect="conditional")
def optimal_pairs_are_tight() -> Result:
    """Conversely, an optimal plan and optimal potentials have no gap, so they are tight. Beyond finite
    supports one must also assume that optimal potentials exist."""
    return verify.cite(
        "A plan and feasible potentials are both optimal iff f[i] + g[j] = M[i, j] wherever P[i, j] > 0.",
        "the strong duality theorem of linear programming",
        using=[complementary_slackness(), tight_pairs_are_optimal()],
    )


@claim("transport.slackness.example", expect="certified")
def slack_off_the_support() -> Result:
    """This optimal pair is tight on the three pairs in use, and has slack on the fourth."""
    return verify.confirm(
        f"primal == dual and {TIGHT} and any(slack[i, j] > 0 for i in I for j in J)",
        FEASIBLE,
        let=TERMS,
        at=example_optimum(),
    )
