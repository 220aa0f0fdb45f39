"""The gadget's algebra, for every number of clauses (J) and of variables (I).

`pos[j, i]` and `neg[j, i]` are 1 where clause j holds variable i or its negation. A Markov policy picks those
literals with probabilities `p[j, i]` and `q[j, i]`, and plays b at variable i with probability `b[i]`.
"""

import verify
from verify.reductions import Formula, gadget


def expectation(term: str) -> str:
    """The mean of a term in the return, such as "{}**2", summed over the gadget's runs.

    The rewards are read from the gadget of (x or not x), which offers both literals and both actions.
    """
    _, clause, variable, _ = gadget(Formula(1, [(1, -1)])).actions
    runs = " + ".join(
        f"{pick}*{play}*{term.format(f'({first} + {second})')}"
        for pick, [(_, _, first)] in zip(("p[j, i]", "q[j, i]"), clause, strict=True)
        for play, [(_, _, second)] in zip(("(1 - b[i])", "b[i]"), variable, strict=True)
    )
    return f"({term.format(0)} + sum({runs} for j in J for i in I))/(len(J) + 1)"


# A run ends `up` if it picks a positive literal and plays a, and `down` if a negated one and b.
MOMENTS = {
    "mean": expectation("{}"),
    "variance": f"{expectation('{}**2')} - mean**2",
    "up": "sum(p[j, i]*(1 - b[i]) for j in J for i in I)",
    "down": "sum(q[j, i]*b[i] for j in J for i in I)",
}
POLICY = {
    "signs": "all(p[j, i] >= 0 and q[j, i] >= 0 for j in J for i in I)",
    "picks": "all(sum(p[j, i] + q[j, i] for i in I) == 1 for j in J)",
    "plays": "all(0 <= b[i] <= 1 for i in I)",
}
OFFERED = {"offered": "all(p[j, i] <= pos[j, i] and q[j, i] <= neg[j, i] for j in J for i in I)"}
NEVER_FALSE = "all(p[j, i]*(1 - b[i]) == 0 and q[j, i]*b[i] == 0 for j in J for i in I)"
TRUE_LITERALS = "sum(pos[j, i]*b[i] + neg[j, i]*(1 - b[i]) for i in I)"
FALSE_CLAUSE = {"false clause": f"any({TRUE_LITERALS} == 0 for j in J)"}
COUNTS = {"u": "up", "d": "down", "m": "len(J)"}
BY_COUNTS = "4*(u + d)/(m + 1) - (2*(u - d)/(m + 1))**2"

RUNS = {"sink": "s > 0", "runs": "all(p[k] >= 0 for k in K)", "total": "s + sum(p[k] for k in K) == 1"}
MEAN = "sum(p[l]*w[l] for l in K)"
VARIANCE = f"s*{MEAN}**2 + sum(p[k]*(w[k] - {MEAN})**2 for k in K)"
SURELY_ZERO = "all(p[k]*w[k] == 0 for k in K)"


@verify.claim("variance.gadget-wellformed.runs")
def runs_have_total_probability_one() -> verify.Result:
    """The start gives the chance 1/(m + 1) to each of the m clauses and to the sink. Whatever the policy, the
    chances of all the runs then sum to 1."""
    proof = verify.Proof(f"{expectation('1')} == 1", {"picks": POLICY["picks"]})
    return proof.qed(proof.have("sum(p[j, i] + q[j, i] for j in J for i in I) == len(J)", "picks"))


@verify.claim("variance.zero-means-zero")
def zero_means_zero() -> verify.Result:
    """The sink's branch returns 0 with probability s > 0, and any other run k returns w[k] with probability
    p[k]. Variance 0 puts every possible return at the mean, so the mean is 0 and so is each of them."""
    proof = verify.Proof(SURELY_ZERO, given={**RUNS, "certain": f"{VARIANCE} == 0"})
    spread = proof.have(f"sum(p[k]*(w[k] - {MEAN})**2 for k in K) >= 0", using="runs")
    centered = proof.have(f"{MEAN} == 0", using=[spread, "sink", "certain"])
    squares = proof.have("sum(p[k]*w[k]**2 for k in K) == 0", using=[centered, "certain"])
    terms = proof.have("all(p[k]*w[k]**2 == 0 for k in K)", using=[squares, "runs"])
    return proof.qed(using=terms)


@verify.claim("variance.zero-means-zero.converse")
def zero_has_no_variance() -> verify.Result:
    """A return that is 0 on every possible run has variance 0."""
    proof = verify.Proof(f"{VARIANCE} == 0", given={**RUNS, "zero": SURELY_ZERO})
    return proof.qed(using=[proof.have(f"{MEAN} == 0", using="zero"), "zero"])


@verify.claim("variance.zero-means-zero.counts")
def few_runs_miss_zero() -> verify.Result:
    """The policy leaves a clause's literal false with some probability. Summed over the m clauses, that is
    between 0 and m."""
    proof = verify.Proof("up >= 0 and down >= 0 and up + down <= len(J)", POLICY, let=MOMENTS)
    signs = [proof.have(f"{count} >= 0", ["signs", "plays"]) for count in ("up", "down")]
    kept = proof.have("sum(p[j, i]*b[i] + q[j, i]*(1 - b[i]) for j in J for i in I) >= 0", ["signs", "plays"])
    return proof.qed([*signs, proof.have("up + down <= len(J)", [kept, "picks"])])


@verify.claim("variance.zero-means-zero.gadget")
def certain_means_never_false() -> verify.Result:
    """In the gadget, a run returns 2 or -2 if it leaves its literal false, and otherwise 0. The sink's branch
    returns 0, so with variance 0 no run may leave its literal false."""
    scalar = verify.Proof(
        "u + d <= 0", {"counts": "u >= 0 and d >= 0 and u + d <= m", "certain": f"{BY_COUNTS} == 0"}
    )
    cleared = scalar.have("(u + d)*(m + 1) == (u - d)**2", ["certain", "counts"])
    mixed = scalar.have("(u - d)**2 <= (u + d)*m", "counts")
    proof = verify.Proof(NEVER_FALSE, POLICY | {"certain": "variance == 0"}, let=MOMENTS)
    counts = proof.apply(few_runs_miss_zero, using=POLICY)
    none = proof.apply(scalar.qed([cleared, mixed]), COUNTS, [counts, "certain"])
    with proof.fix("j in J, i in I"):
        each = [
            proof.have(f"{chance} == 0", [none, "signs", "plays"])
            for chance in ("p[j, i]*(1 - b[i])", "q[j, i]*b[i]")
        ]
    return proof.qed(each)


@verify.claim("variance.forward.all-sizes")
def forward() -> verify.Result:
    """Play b at the true variables, and pick only true literals. Each run's two rewards then cancel, so the
    return has mean 0 and variance 0."""
    proof = verify.Proof("mean == 0 and variance == 0", {"true picks": NEVER_FALSE}, let=MOMENTS)
    counts = [proof.have(f"{count} == 0", "true picks") for count in ("up", "down")]
    mean = proof.have("mean == 0", counts)
    return proof.qed([mean, proof.have("variance == 0", [mean, *counts])])


@verify.claim("variance.forward.picks")
def true_literals_can_be_picked() -> verify.Result:
    """Let the 0/1 assignment b make t[j] > 0 literals of clause j true. Picking among those uniformly has
    total probability 1, and never picks a false one."""
    return verify.prove(
        f"{POLICY['picks']} and {NEVER_FALSE}",
        given=[
            "all(b[i]*(1 - b[i]) == 0 for i in I)",
            f"all(t[j] == {TRUE_LITERALS} for j in J)",
            "all(t[j] > 0 for j in J)",
        ],
        let={"p[j, i]": "pos[j, i]*b[i]/t[j]", "q[j, i]": "neg[j, i]*(1 - b[i])/t[j]"},
    )


@verify.claim("variance.assignment-rule.all-sizes")
def assignment_rule() -> verify.Result:
    """If the return has variance 0, set x[i] = 1 exactly when b[i] > 0. Every literal that the policy may
    pick is then true, so each clause has at least one true literal."""
    true = "pos[j, i]*x[i] + neg[j, i]*(1 - x[i])"
    rule = "all((b[i] > 0 and x[i] == 1) or (b[i] == 0 and x[i] == 0) for i in I)"
    proof = verify.Proof(
        f"all(sum({true} for i in I) >= 1 for j in J)",
        POLICY | OFFERED | {"certain": "variance == 0", "rule": rule},
        let=MOMENTS,
    )
    never_false = proof.apply(certain_means_never_false, using=[*POLICY, "certain"])
    picked_is_true = f"{true} >= p[j, i] + q[j, i]"
    with proof.fix("j in J"), proof.fix("i in I"):
        with proof.suppose("b[i] > 0 and x[i] == 1"):
            unpicked = proof.have("q[j, i] <= 0", using=never_false)
            if_true = proof.have(picked_is_true, using=[unpicked, "offered"])
        with proof.suppose("b[i] == 0 and x[i] == 0"):
            if_false = proof.have(picked_is_true, using=[never_false, "offered"])
        each = proof.have(picked_is_true, using=[if_true, if_false, "rule"])
    return proof.qed(using=[each, "picks"])


@verify.claim("variance.unsat-gap.counting")
def counting() -> verify.Result:
    """Of the m clauses, u return 2 and d return -2, on average. If u + d >= 1, the variance is at least
    4m/(m + 1)^2."""
    proof = verify.Proof(
        f"{BY_COUNTS} >= 4*m/(m + 1)**2", given={"counts": "u >= 0 and d >= 0", "false": "1 <= u + d <= m"}
    )
    mixed = proof.have("(u - d)**2 <= (u + d)**2", using="counts")
    cleared = proof.have("(u + d)*(m + 1) - (u - d)**2 >= m", using=[mixed, "false"])
    return proof.qed(using=[cleared, "false"])


@verify.claim("variance.unsat-gap.all-sizes")
def a_false_clause_costs_variance() -> verify.Result:
    """A deterministic policy's actions b are an assignment, which leaves some clause of an unsatisfiable
    formula false. Every run through that clause misses 0, so the count of misses is at least 1."""
    given = POLICY | OFFERED | FALSE_CLAUSE
    proof = verify.Proof("variance >= 4*len(J)/(len(J) + 1)**2", given, let=MOMENTS)
    proof.let("missed[j]", "sum(p[j, i]*(1 - b[i]) + q[j, i]*b[i] for i in I)")
    with proof.fix("j in J"):
        own = proof.have(f"missed[j] >= 1 - {TRUE_LITERALS}", ["offered", "picks", "plays"])
        part = proof.have("missed[j] <= up + down", ["signs", "plays"])
        each = proof.have(f"up + down >= 1 - {TRUE_LITERALS}", [own, part])
    some = proof.have("up + down >= 1", [each, "false clause"])
    counts = proof.apply(few_runs_miss_zero, using=POLICY)
    return proof.qed(proof.apply(counting, COUNTS, [counts, some]))


@verify.claim("variance.unsat-gap.tight", expect="certified")
def the_gap_is_attained() -> verify.Result:
    """On (x) and (not x), playing b leaves one clause false, and the variance equals the bound: 8/9."""
    literals = {"pos": [[1], [0]], "neg": [[0], [1]]}
    return verify.confirm(
        "variance == 8/9 and variance == 4*len(J)/(len(J) + 1)**2",
        POLICY | OFFERED | FALSE_CLAUSE,
        let=MOMENTS,
        at=literals | {"p": literals["pos"], "q": literals["neg"], "b": [1]},
    )


@verify.claim("variance.unsat-gap.concave")
def concave() -> verify.Result:
    """Mixing two laws of the return gives at least the mixture of their variances. A state's action law mixes
    the laws of its actions, so some deterministic policy attains the least variance."""
    return verify.prove(
        "sum(mix[k]*w[k]**2 for k in K) - sum(mix[k]*w[k] for k in K)**2 >= "
        "t*(sum(p[k]*w[k]**2 for k in K) - sum(p[k]*w[k] for k in K)**2) + "
        "(1 - t)*(sum(q[k]*w[k]**2 for k in K) - sum(q[k]*w[k] for k in K)**2)",
        given="0 <= t <= 1",
        let={"mix[k]": "t*p[k] + (1 - t)*q[k]"},
    )
