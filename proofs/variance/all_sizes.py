"""The gadget's algebra, for every number of clauses and of variables."""

import verify
from proofs.variance.notation import FORMULA, GADGET, LITERALS, OFFERED, POLICY, RETURN, RUNS

# Of m clauses, u return 2 and d return -2, on average.
BY_COUNTS = {"variance": "4*(u + d)/(m + 1) - (2*(u - d)/(m + 1))**2"}
COUNTS = {"u": "up", "d": "down", "m": "len(J)"}


@verify.claim("variance.gadget-wellformed.runs")
def runs_have_total_probability_one() -> verify.Result:
    """The start gives the chance 1/(m + 1) to each of the m clauses and to the sink. Whatever the policy, the
    chances of all the runs then sum to 1."""
    proof = verify.Proof("1/(len(J) + 1) + average(1, 1, 1, 1) == 1", POLICY, let=GADGET)
    return proof.qed(proof.have("sum(p + q) == len(J)", "picks"))


@verify.claim("variance.zero-means-zero")
def zero_means_zero() -> verify.Result:
    """Variance 0 puts every possible return at the mean. The sink's branch returns 0 with probability s > 0,
    so the mean is 0, and so is the return w[k] of each run with a probability p[k] > 0."""
    proof = verify.Proof("p*w == 0", RUNS | {"certain": "variance == 0"}, let=RETURN)
    spread = proof.have("p @ (w - mean)**2 >= 0", "runs")
    centered = proof.have("mean == 0", [spread, "sink", "certain"])
    squares = proof.have("p @ w**2 == 0", [centered, "certain"])
    return proof.qed(proof.have("p*w**2 == 0", [squares, "runs"]))


@verify.claim("variance.zero-means-zero.converse")
def zero_has_no_variance() -> verify.Result:
    """A return that is 0 on every possible run has variance 0."""
    proof = verify.Proof("variance == 0", RUNS | {"zero": "p*w == 0"}, let=RETURN)
    return proof.qed([proof.have("mean == 0", "zero"), "zero"])


@verify.claim("variance.zero-means-zero.counts")
def few_runs_miss_zero() -> verify.Result:
    """The policy leaves a clause's literal false with some probability. Summed over the m clauses, that is
    between 0 and m."""
    proof = verify.Proof("up >= 0 and down >= 0 and up + down <= len(J)", POLICY, let=GADGET)
    signs = proof.have("up >= 0 and down >= 0 and sum(p*b + q*(1 - b)) >= 0", ["signs", "plays"])
    return proof.qed([signs, "picks"])


@verify.claim("variance.zero-means-zero.gadget")
def certain_means_never_false() -> verify.Result:
    """In the gadget, a run returns 2 or -2 if it leaves its literal false, and otherwise 0. The sink's branch
    returns 0, so with variance 0 no run may leave its literal false."""
    given = {"counts": "u >= 0 and d >= 0 and u + d <= m", "certain": "variance == 0"}
    scalar = verify.Proof("u + d <= 0", given, let=BY_COUNTS)
    cleared = scalar.have("(u + d)*(m + 1) == (u - d)**2", given)
    mixed = scalar.have("(u - d)**2 <= (u + d)*m", "counts")
    proof = verify.Proof("NeverFalse", POLICY | {"certain": "variance == 0"}, let=GADGET)
    counts = proof.apply(few_runs_miss_zero, using=POLICY)
    none = proof.apply(scalar.qed([cleared, mixed]), COUNTS, [counts, "certain"])
    return proof.qed(
        proof.have("p*(1 - b) == 0 and q*b == 0", [none, "signs", "plays"], unfold=["up", "down"])
    )


@verify.claim("variance.forward.all-sizes")
def forward() -> verify.Result:
    """Play b at the true variables, and pick only true literals. Each run's two rewards then cancel, so the
    return has mean 0 and variance 0."""
    proof = verify.Proof("mean == 0 and variance == 0", POLICY | {"true picks": "NeverFalse"}, let=GADGET)
    return proof.qed(proof.have("up == 0 and down == 0", "true picks"))


@verify.claim("variance.forward.picks")
def true_literals_can_be_picked() -> verify.Result:
    """Let the assignment b satisfy each clause. Picking uniformly among a clause's true literals is a policy,
    and it never picks a false one."""
    given = FORMULA | {
        "literals": "pos >= 0 and neg >= 0",
        "plays": POLICY["plays"],
        "assignment": "Assignment(b)",
        "satisfies": "true(b) >= 1",
    }
    picks = {"p": "pos*b/true(b)[:, None]", "q": "neg*(1 - b)/true(b)[:, None]"}
    goal = "0 <= p <= pos and 0 <= q <= neg and sum(p + q, axis=1) == 1 and NeverFalse"
    proof = verify.Proof(goal, given, let=LITERALS | picks | GADGET)
    share = verify.prove("0 <= c*x/t <= c", ["c >= 0", "0 <= x <= 1", "t >= 1"])
    with proof.fix("j in J, i in I"):
        offered = [
            proof.apply(
                share, {"c": literal, "x": value, "t": "true(b)[j]"}, ["literals", "plays", "satisfies"]
            )
            for literal, value in (("pos[j, i]", "b[i]"), ("neg[j, i]", "1 - b[i]"))
        ]
    return proof.qed(
        [*offered, proof.have("sum(p + q, axis=1) == 1", "satisfies"), proof.have("NeverFalse", "assignment")]
    )


@verify.claim("variance.assignment-rule.all-sizes")
def assignment_rule() -> verify.Result:
    """If the return has variance 0, set x[i] = 1 exactly when b[i] > 0. Every literal that the policy may
    pick is then true, so each clause has at least one true literal."""
    given = POLICY | OFFERED | {"certain": "variance == 0"}
    proof = verify.Proof(
        "Assignment(x) and true(x) >= 1", given, let=LITERALS | GADGET | {"x[i]": "1 if b[i] > 0 else 0"}
    )
    never_false = proof.apply(certain_means_never_false, using=[*POLICY, "certain"])
    kept = verify.prove(
        "pos*x + neg*(1 - x) >= p + q",
        ["p <= pos and q <= neg", "p*(1 - b) == 0 and q*b == 0", "b > 0 and x == 1 or b == 0 and x == 0"],
    )
    rule = proof.have("all(b[i] > 0 and x[i] == 1 or b[i] == 0 and x[i] == 0 for i in I)", "plays")
    with proof.fix("j in J, i in I"):
        where = {name: f"{name}[j, i]" for name in ("pos", "neg", "p", "q")} | {"b": "b[i]", "x": "x[i]"}
        each = proof.apply(kept, where, [never_false, rule, "offered"])
    return proof.qed(
        [proof.have("true(x) >= 1", [each, "picks"], unfold="true"), proof.have("Assignment(x)", [])]
    )


@verify.claim("variance.unsat-gap.counting")
def counting() -> verify.Result:
    """Of the m clauses, u return 2 and d return -2, on average. If u + d >= 1, the variance is at least
    4m/(m + 1)^2."""
    given = {"counts": "u >= 0 and d >= 0", "false": "1 <= u + d <= m"}
    proof = verify.Proof("variance >= 4*m/(m + 1)**2", given, let=BY_COUNTS)
    mixed = proof.have("(u - d)**2 <= (u + d)**2", "counts")
    return proof.qed([proof.have("(u + d)*(m + 1) - (u - d)**2 >= m", [mixed, "false"]), "false"])


@verify.claim("variance.unsat-gap.all-sizes")
def a_false_clause_costs_variance() -> verify.Result:
    """The count of runs that miss 0 is linear in b, so rounding each b[i] the better way does not raise it.
    That gives an assignment, which leaves some clause of an unsatisfiable formula false. So the count is at
    least 1, for randomized policies too."""
    unsatisfiable = "all(any(true(x)[j] == 0 for j in J) for x in Real(I) if Assignment(x))"
    given = POLICY | OFFERED | {"unsatisfiable": unsatisfiable}
    proof = verify.Proof("variance >= 4*len(J)/(len(J) + 1)**2", given, let=LITERALS | GADGET)
    proof.let("missed(x)", "p @ (1 - x) + q @ x")
    proof.let("lean", "sum(p - q, axis=0)")
    proof.let("y[i]", "1 if lean[i] > 0 else 0")
    rounded = proof.have(
        "Assignment(y) and 0 <= y <= 1 and lean*b <= lean*y", "plays", unfold=["Assignment", "y"]
    )
    fewer = proof.have("sum(missed(y)) <= up + down", rounded, unfold=["missed", "up", "down", "lean"])
    false = proof.obtain("c in J", "true(y)[c] == 0", proof.apply("unsatisfiable", {"x": "y"}, rounded))
    own = proof.have(
        "missed(y)[c] >= 1 - true(y)[c]", ["offered", "picks", rounded], unfold=["missed", "true"]
    )
    others = proof.have("missed(y) >= 0", ["signs", rounded], unfold="missed")
    some = proof.have("up + down >= 1", [fewer, false, own, others], unfold=[])
    return proof.qed(proof.apply(counting, COUNTS, [proof.apply(few_runs_miss_zero, using=POLICY), some]))


@verify.claim("variance.unsat-gap.tight", expect="certified")
def the_gap_is_attained() -> verify.Result:
    """On (x) and (not x), playing b leaves one clause false, and the variance equals the bound: 8/9."""
    literals = {"pos": [[1], [0]], "neg": [[0], [1]]}
    return verify.confirm(
        "variance == 8/9 and variance == 4*len(J)/(len(J) + 1)**2",
        POLICY | OFFERED | {"false clause": "min(true(b)) == 0"},
        let=LITERALS | GADGET,
        at=literals | {"p": literals["pos"], "q": literals["neg"], "b": [1]},
    )


@verify.claim("variance.unsat-gap.concave")
def concave() -> verify.Result:
    """Mixing two laws of the return gives at least the mixture of their variances. A state's action law mixes
    the laws of its actions, so some deterministic policy attains the least variance."""
    return verify.prove(
        "V(t*p + (1 - t)*q) >= t*V(p) + (1 - t)*V(q)",
        ["p, q, w in Real(K)", "0 <= t <= 1"],
        let={"V(p)": "p @ w**2 - (p @ w)**2"},
    )
