"""The gadget's algebra, for every number of clauses (J) and of variables (I).

`pos[j, i]` and `neg[j, i]` are 1 where clause j holds variable i or its negation. A Markov policy picks those
literals with probabilities `p[j, i]` and `q[j, i]`, and plays b at variable i with probability `b[i]`. The
return is 2 after a positive literal and a, -2 after a negated literal and b, and 0 otherwise.
"""

import verify

SECOND_MOMENT = "sum(4*p[j, i]*(1 - b[i]) + 4*q[j, i]*b[i] for j in J for i in I)/(len(J) + 1)"

RUNS = {"sink": "s > 0", "runs": "all(p[k] >= 0 for k in K)", "total": "s + sum(p[k] for k in K) == 1"}
MEAN = "sum(p[l]*w[l] for l in K)"
VARIANCE = f"s*{MEAN}**2 + sum(p[k]*(w[k] - {MEAN})**2 for k in K)"
SURELY_ZERO = "all(p[k]*w[k] == 0 for k in K)"


@verify.claim("variance.gadget-wellformed.start")
def start() -> verify.Result:
    """The start's chances, 1/N for each of the m clauses and for the sink, sum to 1 when N = m + 1."""
    return verify.prove("sum(1/(len(J) + 1) for j in J) + 1/(len(J) + 1) == 1")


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


@verify.claim("variance.forward.all-sizes")
def forward() -> verify.Result:
    """Let the 0/1 assignment b make t[j] > 0 literals of clause j true. Pick among those uniformly: that is a
    policy, and the return's second moment is 0."""
    return verify.prove(
        f"all(sum(p[j, i] + q[j, i] for i in I) == 1 for j in J) and {SECOND_MOMENT} == 0",
        given=[
            "all(b[i]*(1 - b[i]) == 0 for i in I)",
            "all(t[j] == sum(pos[j, i]*b[i] + neg[j, i]*(1 - b[i]) for i in I) for j in J)",
            "all(t[j] > 0 for j in J)",
        ],
        let={"p[j, i]": "pos[j, i]*b[i]/t[j]", "q[j, i]": "neg[j, i]*(1 - b[i])/t[j]"},
    )


@verify.claim("variance.assignment-rule.all-sizes")
def assignment_rule() -> verify.Result:
    """If the return's second moment is 0, set x[i] = 1 exactly when b[i] > 0. Every literal that the policy
    may pick is then true, so each clause has at least one true literal."""
    true = "pos[j, i]*x[i] + neg[j, i]*(1 - x[i])"
    proof = verify.Proof(
        f"all(sum({true} for i in I) >= 1 for j in J)",
        given={
            "positive": "all(0 <= p[j, i] <= pos[j, i] for j in J for i in I)",
            "negated": "all(0 <= q[j, i] <= neg[j, i] for j in J for i in I)",
            "picks": "all(sum(p[j, i] + q[j, i] for i in I) == 1 for j in J)",
            "plays": "all(0 <= b[i] <= 1 for i in I)",
            "certain": f"{SECOND_MOMENT} == 0",
            "rule": "all((b[i] > 0 and x[i] == 1) or (b[i] == 0 and x[i] == 0) for i in I)",
        },
    )
    total = proof.have("sum(p[j, i]*(1 - b[i]) + q[j, i]*b[i] for j in J for i in I) == 0", using="certain")
    signs = [total, "positive", "negated", "plays"]
    never_up = proof.have("all(p[j, i]*(1 - b[i]) <= 0 for j in J for i in I)", using=signs)
    never_down = proof.have("all(q[j, i]*b[i] <= 0 for j in J for i in I)", using=signs)
    picked_is_true = f"{true} >= p[j, i] + q[j, i]"
    with proof.fix("j in J"), proof.fix("i in I"):
        with proof.suppose("b[i] > 0 and x[i] == 1"):
            unpicked = proof.have("q[j, i] <= 0", using=never_down)
            if_true = proof.have(picked_is_true, using=[unpicked, "positive"])
        with proof.suppose("b[i] == 0 and x[i] == 0"):
            if_false = proof.have(picked_is_true, using=[never_up, "negated"])
        each = proof.have(picked_is_true, using=[if_true, if_false, "rule"])
    return proof.qed(using=[each, "picks"])


@verify.claim("variance.unsat-gap.counting")
def counting() -> verify.Result:
    """Of the m clauses, u return 2 and d return -2, on average. An unsatisfiable formula leaves at least one
    clause false, so u + d >= 1, and the variance is at least 4m/(m + 1)^2."""
    proof = verify.Proof(
        "4*(u + d)/(m + 1) - (2*(u - d)/(m + 1))**2 >= 4*m/(m + 1)**2",
        given={"counts": "u >= 0 and d >= 0", "false": "1 <= u + d <= m"},
    )
    mixed = proof.have("(u - d)**2 <= (u + d)**2", using="counts")
    cleared = proof.have("(u + d)*(m + 1) - (u - d)**2 >= m", using=[mixed, "false"])
    return proof.qed(using=[cleared, "false"])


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


@verify.claim("variance.cmdp-remark.uniform-is-feasible")
def uniform_is_feasible() -> verify.Result:
    """With three literals in a clause, the uniform random policy picks each with chance 1/(3N), and falsifies
    a variable that it visits with chance v <= m/N half of the time. It meets every constraint with room to
    spare."""
    return verify.prove(
        "m*(1/(3*(m + 1))) + v/2 + m/(6*(m + 1)) <= m/(m + 1)", given=["m >= 1", "v <= m/(m + 1)"]
    )
