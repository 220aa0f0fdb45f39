"""What the reductions say about hardness. The hardness of the source problems is cited, never checked."""

import verify
from proofs.variance.all_sizes import assignment_rule, forward, true_literals_can_be_picked, zero_means_zero
from proofs.variance.notation import GADGET, POLICY, RETURN, RUNS

POLYNOMIAL = "the gadget is built in polynomial time, and its runs are those that the lemmas sum over"


@verify.claim("variance.strong-hardness", expect="conditional")
def strong_hardness() -> verify.Result:
    """The gadget's numbers are no larger than the formula, so the hardness is strong. It is shown for Markov
    policies only: `variance.sat-equivalence.reward-aware` refutes the reduction for the other classes."""
    return verify.cite(
        "Deciding whether a Markov policy, deterministic or randomized, has mean >= L and variance <= V is "
        "strongly NP-hard.",
        f"3-SAT is NP-hard (Cook 1971, Karp 1972); {POLYNOMIAL}",
        using=[true_literals_can_be_picked(), forward(), assignment_rule()],
    )


@verify.claim("variance.partition-hardness.all-sizes")
def certain_means_an_even_split() -> verify.Result:
    """The run stops at 0 with probability s. Otherwise, whatever the policy sees, it gives the numbers r the
    signs sign[k] with some probability p[k]. With variance 0, one such choice of signs sums to 0."""
    given = RUNS | {
        "returns": "p in Real(K) and sign in Real(K, I) and r in Real(I)",
        "goes on": "s < 1",
        "certain": "variance == 0",
    }
    proof = verify.Proof("any(sign[k] @ r == 0 for k in K)", given, let={"w": "sign @ r"} | RETURN)
    zeros = proof.apply(zero_means_zero, using=[*RUNS, "certain"])
    possible = proof.obtain("c in K", "p[c] > 0", ["total", "goes on"])
    even = proof.have("w[c] == 0", [zeros, possible], unfold=[])
    return proof.qed(proof.witness("any(sign[k] @ r == 0 for k in K)", {"k": "c"}, even))


@verify.claim("variance.partition-hardness.imbalance")
def variance_of_one_split() -> verify.Result:
    """A deterministic policy has one choice of signs. It returns 0 or their signed sum at even odds, so its
    variance is a quarter of that sum squared, and an even split has variance 0."""
    terms = {"w": "sign @ r", "mean": "0/2 + w/2"}
    return verify.prove("(0 - mean)**2/2 + (w - mean)**2/2 == w**2/4", "sign, r in Real(I)", let=terms)


@verify.claim("variance.partition-hardness.weak", expect="conditional")
def weak_hardness() -> verify.Result:
    """This covers the policies with memory, but only weakly: the rewards are as large as the numbers."""
    return verify.cite(
        "In each of the six policy classes, deciding whether a policy has variance 0 is NP-hard.",
        f"Partition is NP-hard (Karp 1972); {POLYNOMIAL}",
        using=[certain_means_an_even_split(), variance_of_one_split()],
    )


@verify.claim("variance.cmdp-remark.all-sizes")
def budgets_forbid_false_picks() -> verify.Result:
    """A literal that is surely picked uses its whole budget, and its variable is visited, so it may never be
    made false. One that is not picked cannot exceed the budget. So a deterministic policy keeps the budgets
    exactly when it never leaves a picked literal false."""
    budget = verify.Proof(
        "iff(m*x + v*f <= m, x*f == 0)",
        {"sure": "x == 0 or x == 1", "visits": "x <= v <= m", "f": "0 <= f <= 1"},
    )
    cases = []
    for pick in "01":
        with budget.suppose(f"x == {pick}"):
            cases.append(budget.have("implies(m*x + v*f <= m, x*f == 0)", ["visits", "f"]))
            cases.append(budget.have("implies(x*f == 0, m*x + v*f <= m)", ["visits", "f"]))
    lemma = budget.qed([*cases, "sure"])
    # Each side of a budget is multiplied by m + 1, so visits[i] counts the clauses that lead to variable i.
    terms = {
        "visits": "sum(p + q, axis=0)",
        "Budgets": "len(J)*p + visits*(1 - b) <= len(J) and len(J)*q + visits*b <= len(J)",
    }
    given = POLICY | {"sure": "p*(1 - p) == 0 and q*(1 - q) == 0"}
    proof = verify.Proof("iff(Budgets, NeverFalse)", given, let=GADGET | terms)
    most = proof.have("visits <= len(J)", proof.have("p + q <= 1", ["signs", "picks"]))
    least = proof.have("p <= visits and q <= visits", "signs")
    with proof.fix("j in J, i in I"):
        each = [
            proof.apply(
                lemma,
                {"m": "len(J)", "x": pick, "v": "visits[i]", "f": false},
                [least, most, "plays", "sure"],
            )
            for pick, false in (("p[j, i]", "1 - b[i]"), ("q[j, i]", "b[i]"))
        ]
    with proof.suppose("Budgets"):
        kept = proof.have("p*(1 - b) == 0 and q*b == 0", each, unfold="Budgets")
    with proof.suppose("NeverFalse"):
        never = proof.have(
            "len(J)*p + visits*(1 - b) <= len(J) and len(J)*q + visits*b <= len(J)", each, unfold="NeverFalse"
        )
    return proof.qed([kept, never])


@verify.claim("variance.cmdp-remark.uniform-is-feasible")
def uniform_is_feasible() -> verify.Result:
    """With three literals in a clause, the uniform random policy picks each with chance 1/(3N), and falsifies
    a variable that it visits with chance v <= m/N half of the time. It meets every constraint with room to
    spare."""
    return verify.prove(
        "m*(1/(3*(m + 1))) + v/2 + m/(6*(m + 1)) <= m/(m + 1)", given=["m >= 1", "v <= m/(m + 1)"]
    )


@verify.claim("variance.cmdp-remark.hardness", expect="conditional")
def constrained_hardness() -> verify.Result:
    """Determinism is the source of the hardness: randomized policies need only a linear program."""
    return verify.cite(
        "Deciding whether a constrained MDP has a feasible deterministic policy is NP-hard.",
        f"3-SAT is NP-hard (Cook 1971, Karp 1972); {POLYNOMIAL}",
        using=[budgets_forbid_false_picks(), true_literals_can_be_picked(), forward(), assignment_rule()],
    )
