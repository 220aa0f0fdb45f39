"""P^lambda, the plan that minimizes cost - entropy / lambda, and how it changes with lambda."""

import math
from fractions import Fraction
from typing import Any

import numpy as np

import verify
from proofs.sinkhorn.entropy import entropy_bound, information_is_bounded
from proofs.sinkhorn.logarithms import logarithm_of_an_entry, tangent, touching
from proofs.sinkhorn.notation import (
    KERNEL,
    UNIT_MASS,
    entropy,
    entropy_is_defined,
    information,
    scaled,
    scaling_point,
    symmetric,
    weight_entropy,
)
from proofs.transport.notation import HALVES, SWAP_COST, cost, coupling, is_coupling, optimal, solved
from proofs.transport.plans import no_term_is_left
from verify import Proof, Result, Transport, claim

RIVALS = scaled("P") | coupling("Q", "a", "b") | {"lam": "lam > 0"}
TWO_LAMBDAS = scaled("P") | scaled("Q", lam="mu") | {"lam": "lam > 0", "mu": "mu > 0", "order": "lam < mu"}
SAME = "all(Q[i, j] == P[i, j] for i in I for j in J)"
EXCESS = "xlogy(Q[i, j], Q[i, j]) - Q[i, j] * log(P[i, j]) - Q[i, j] + P[i, j]"
SWAPPED = {"P[i, j]": "Q[i, j]", "Q[i, j]": "P[i, j]", "rP[i]": "rQ[i]", "sP[j]": "sQ[j]", "lam": "mu"}
SUMS = ["P rows", "P columns", "Q rows", "Q columns"]
FLAT = "lam * (m + alpha + beta) + log(p) + 1 == 0"  # lambda times the Lagrangian's slope in an entry p
STATIONARY = "exp(-1/2 - lam * alpha) * exp(-lam * m) * exp(-1/2 - lam * beta)"
SWAP_PLAN = {"a": HALVES, "b": HALVES, "M": SWAP_COST, "lam": "log(2)"} | scaling_point(
    "P", symmetric("1/3", "1/6"), KERNEL
)


def objective(plan: str, lam: str = "lam") -> str:
    """lambda times cost - entropy / lambda."""
    return f"{lam} * {cost(plan)} - {entropy(plan)}"


def logarithms(proof: Proof, plan: str, lam: str) -> Any:
    """The step that log P[i, j] = log r[i] - lambda M[i, j] + log s[j], for a plan in scaling form."""
    where = {"p": f"{plan}[i, j]", "r": f"r{plan}[i]", "s": f"s{plan}[j]", "m": "M[i, j]", "lam": lam}
    with proof.fix("i in I, j in J"):
        return proof.apply(logarithm_of_an_entry, where, [f"{plan} scalings", f"{plan} form"])


def rivals(statement: str, given: dict[str, str], *marginals: str) -> Proof:
    """Begin a proof about the entropies of two plans, P and Q."""
    proof = Proof(statement, given)
    entropy_is_defined(proof, "P", *marginals)
    entropy_is_defined(proof, "Q")
    return proof


def positive(proof: Proof) -> Any:
    return proof.have("all(P[i, j] > 0 for i in I for j in J)", ["P scalings", "P form"])


@claim("sinkhorn.scaling-form.divergence")
def the_gap_is_a_divergence() -> Result:
    """If P = diag(r) exp(-lambda M) diag(s), then any plan Q's objective exceeds P's by KL(Q, P)."""
    proof = rivals(f"{objective('Q')} == {objective('P')} + sum({EXCESS} for i in I for j in J)", RIVALS)
    positive(proof)
    logs, difference = logarithms(proof, "P", "lam"), "(Q[i, j] - P[i, j])"
    scalings = proof.have(
        f"sum({difference} * (log(rP[i]) + log(sP[j]) + 1) for i in I for j in J) == 0", SUMS
    )
    return proof.qed([logs, scalings])


@claim("sinkhorn.scaling-form")
def the_scaled_plan_is_the_minimizer() -> Result:
    """No divergence is negative, so a plan in scaling form is P^lambda."""
    proof = rivals(f"{objective('P')} <= {objective('Q')}", RIVALS)
    sign = positive(proof)
    with proof.fix("i in I, j in J"):
        each = proof.apply(tangent, {"p": "Q[i, j]", "q": "P[i, j]"}, [sign, "Q nonnegative"])
    return proof.qed([each, proof.apply(the_gap_is_a_divergence)])


@claim("sinkhorn.scaling-form.unique")
def the_minimizer_is_unique() -> Result:
    """A plan that does as well as one in scaling form has no divergence from it, so the two are equal."""
    proof = rivals(SAME, RIVALS | {"as good": f"{objective('Q')} <= {objective('P')}"})
    signs, entries = [positive(proof), "Q nonnegative"], {"p": "Q[i, j]", "q": "P[i, j]"}
    with proof.fix("i in I, j in J"):
        each = proof.apply(tangent, entries, signs)
    none = proof.have(
        f"sum({EXCESS} for i in I for j in J) <= 0", [proof.apply(the_gap_is_a_divergence), "as good"]
    )
    tight = proof.apply(no_term_is_left, {"x[i, j]": EXCESS}, [each, none])
    with proof.fix("i in I, j in J"):
        equal = proof.apply(touching, entries, [*signs, tight])
    return proof.qed(equal)


@claim("sinkhorn.scaling-form.factor")
def scalings_are_unique_up_to_a_factor() -> Result:
    """Two pairs of scalings for one plan are proportional."""
    given = {
        "s": "all(s[j] > 0 for j in J)",
        "K": "all(K[i, j] > 0 for i in I for j in J)",
        "same plan": "all(r[i] * K[i, j] * s[j] == x[i] * K[i, j] * y[j] for i in I for j in J)",
    }
    proof = Proof("all(r[i] * x[k] == r[k] * x[i] for i in I for k in I for j in J)", given)
    cancel = verify.prove("u == v", ["c > 0", "c * u == c * v"])
    with proof.fix("i in I, j in J"):
        same = proof.apply(
            cancel, {"c": "K[i, j]", "u": "r[i] * s[j]", "v": "x[i] * y[j]"}, ["K", "same plan"]
        )
    with proof.fix("i in I, k in I, j in J"):
        crossed = proof.apply(cancel, {"c": "s[j]", "u": "r[i] * x[k]", "v": "r[k] * x[i]"}, ["s", same])
    return proof.qed(crossed)


@claim("sinkhorn.scaling-form.example", expect="certified")
def the_plan_at_log_two() -> Result:
    """For two equal points a unit apart and lambda = log 2, the plan has entries 1/3 and 1/6."""
    return verify.confirm(" and ".join(scaled("P").values()), at=SWAP_PLAN)


@claim("sinkhorn.scaling-form.exists", expect="conditional")
def scalings_exist() -> Result:
    """That the scalings can always be solved for is the cited part."""
    return verify.cite(
        "For positive weights of equal mass, P^lambda is diag(r) exp(-lambda M) diag(s), with r, s > 0.",
        "Sinkhorn's theorem on scaling a positive matrix",
        using=[
            the_scaled_plan_is_the_minimizer(),
            the_minimizer_is_unique(),
            scalings_are_unique_up_to_a_factor(),
        ],
    )


@claim("sinkhorn.scaling-form.marginals", expect="refuted", corrected_by="sinkhorn.scaling-form")
def the_scalings_are_not_the_marginals() -> Result:
    """diag(a) K diag(b) is not even a plan: here its mass is 3/4."""
    wrong = {"P[i, j]": "a[i] * exp(-lam * M[i, j]) * b[j]"}
    given = ["lam > 0", "sum(a[i] for i in I) == 1", "sum(b[j] for j in J) == 1"]
    problem = {name: SWAP_PLAN[name] for name in ("a", "b", "M", "lam")}
    return verify.refute(is_coupling("P", "a", "b"), given, let=wrong, at=problem)


@claim("sinkhorn.stationarity.entries")
def the_lagrangian_splits() -> Result:
    """Price the row sums by alpha and the column sums by beta. The Lagrangian is then a constant plus one
    term for each entry, which holds alpha of the entry's row and beta of its column."""
    lagrangian = (
        f"{cost('P')} - {entropy('P')} / lam"
        " + sum(alpha[i] * (sum(P[i, j] for j in J) - a[i]) for i in I)"
        " + sum(beta[j] * (sum(P[i, j] for i in I) - b[j]) for j in J)"
    )
    terms = "P[i, j] * (M[i, j] + alpha[i] + beta[j]) + xlogy(P[i, j], P[i, j]) / lam"
    constant = "sum(alpha[i] * a[i] for i in I) + sum(beta[j] * b[j] for j in J)"
    return verify.prove(
        f"{lagrangian} == sum({terms} for i in I for j in J) - ({constant})",
        ["lam > 0", "all(P[i, j] >= 0 for i in I for j in J)"],
    )


@claim("sinkhorn.stationarity.least")
def a_flat_term_is_least() -> Result:
    """An entry has cost m, and its row and column have the multipliers alpha and beta. Its term of the
    Lagrangian, here times lambda, is least at a p where the slope is 0: any other value q pays the gap
    between q log q and its tangent at p."""
    at_p, at_q = (f"lam * {x} * (m + alpha + beta) + xlogy({x}, {x})" for x in "pq")
    proof = Proof(f"{at_p} <= {at_q}", {"p": "p > 0", "q": "q >= 0", "flat": FLAT})
    gap = proof.have(f"{at_q} == {at_p} + xlogy(q, q) - q * log(p) - q + p", "flat")
    return proof.qed([gap, proof.apply(tangent, {"p": "q", "q": "p"}, ["p", "q"])])


@claim("sinkhorn.stationarity")
def stationarity() -> Result:
    """The Lagrangian's slope in an entry p is 0 exactly when p is a factor for its row, times
    K = exp(-lambda m), times a factor for its column."""
    exponent = "-1 - lam * (m + alpha + beta)"
    parts = []
    for premise, conclusion, lemma in (
        (FLAT, f"p == {STATIONARY}", verify.prove("p == exp(x)", ["p > 0", "log(p) == x"])),
        (f"p == {STATIONARY}", FLAT, verify.prove("log(p) == x", ["p > 0", "p == exp(x)"])),
    ):
        proof = Proof(conclusion, ["p > 0", premise])
        parts.append(proof.qed(proof.apply(lemma, {"x": exponent})))
    return verify.every(parts)


@claim("sinkhorn.stationarity.no-transpose", expect="refuted", corrected_by="sinkhorn.stationarity")
def both_constraints_on_the_rows() -> Result:
    """The second constraint is P^T 1 = b. Written as P 1 = b, it would ask the rows to sum to both a and b,
    which is impossible if they differ."""
    point = {"a": ["1/3", "2/3"], "b": ["2/3", "1/3"], "P": [["1/3", 0], ["1/3", "1/3"]]}
    return verify.refute(
        "all(sum(P[i, j] for j in I) == b[i] for i in I)", coupling("P", "a", "b", "II"), at=point
    )


@claim("sinkhorn.stationarity.beta-by-row", expect="refuted", corrected_by="sinkhorn.stationarity")
def beta_belongs_to_the_column() -> Result:
    """If both multipliers were indexed by the row, P^lambda would be K with its rows rescaled. Here it is
    not, since its columns need a scaling of their own."""
    point = (
        SWAP_PLAN | {"b": ["7/20", "13/20"]} | scaling_point("P", [["1/4", "1/4"], ["1/10", "2/5"]], KERNEL)
    )
    proportional = "P[i, j] * exp(-lam * M[i, k]) == P[i, k] * exp(-lam * M[i, j])"
    return verify.refute(f"all({proportional} for i in I for j in J for k in J)", scaled("P"), at=point)


@claim("sinkhorn.entropy-monotone.exchange")
def exchange() -> Result:
    """Let (c, h) and (d, k) be the cost and entropy at lam and at a larger mu. Each is best at its own
    parameter, and adding the two inequalities orders the costs."""
    return verify.prove("d <= c", ["lam < mu", "lam * c - h <= lam * d - k", "mu * d - k <= mu * c - h"])


@claim("sinkhorn.entropy-monotone.cost")
def the_cost_falls() -> Result:
    """As lambda grows, the cost of P^lambda does not rise."""
    proof = Proof(f"{cost('Q')} <= {cost('P')}", TWO_LAMBDAS)
    best = [
        proof.apply(the_scaled_plan_is_the_minimizer, where, list(TWO_LAMBDAS)) for where in ({}, SWAPPED)
    ]
    totals = {"c": cost("P"), "h": entropy("P"), "d": cost("Q"), "k": entropy("Q")}
    return proof.qed(proof.apply(exchange, totals, [*best, "order"]))


@claim("sinkhorn.entropy-monotone")
def the_entropy_falls() -> Result:
    """As lambda grows, the entropy of P^lambda does not rise: a plan that was both cheaper and more spread
    would have won at the smaller lambda."""
    proof = rivals(f"{entropy('Q')} <= {entropy('P')}", TWO_LAMBDAS)
    return proof.qed([proof.apply(the_scaled_plan_is_the_minimizer), proof.apply(the_cost_falls), "lam"])


@claim("sinkhorn.entropy-monotone.additive")
def additive_costs_change_nothing() -> Result:
    """If M[i, j] = f[i] + g[j], all plans cost the same, and P^lambda is the same plan for every lambda."""
    proof = Proof(SAME, TWO_LAMBDAS | {"additive": "all(M[i, j] == f[i] + g[j] for i in I for j in J)"})
    level = proof.have(f"{cost('P')} == {cost('Q')}", ["additive", *SUMS])
    rival = proof.apply(the_scaled_plan_is_the_minimizer, SWAPPED)
    proof.have(f"{objective('Q')} <= {objective('P')}", [level, rival])
    return proof.qed(proof.apply(the_minimizer_is_unique))


@claim("sinkhorn.entropy-monotone.constant")
def only_additive_costs_change_nothing() -> Result:
    """If two values of lambda give the same entropy, they give the same plan, and M is additive."""
    rows, columns = "log(rQ[i]) - log(rP[i])", "log(sQ[j]) - log(sP[j])"
    additive = f"all((mu - lam) * M[i, j] == ({rows}) + ({columns}) for i in I for j in J)"
    proof = rivals(additive, TWO_LAMBDAS | {"level": f"{entropy('Q')} == {entropy('P')}"})
    proof.have(f"{objective('Q')} <= {objective('P')}", [proof.apply(the_cost_falls), "level", "lam"])
    same = proof.have(
        "all(log(Q[i, j]) == log(P[i, j]) for i in I for j in J)", proof.apply(the_minimizer_is_unique)
    )
    return proof.qed([same, logarithms(proof, "P", "lam"), logarithms(proof, "Q", "mu")])


@claim("sinkhorn.entropy-monotone.increasing", expect="refuted", corrected_by="sinkhorn.entropy-monotone")
def entropy_does_not_rise() -> Result:
    """From lambda = log 2 to log 3 the entropy falls from 1.3297 to 1.2555, since 3**21 > 2**32."""
    kernel = [[Fraction(1, 3**distance) for distance in row] for row in SWAP_COST]
    point = SWAP_PLAN | {"mu": "log(3)"} | scaling_point("Q", symmetric("3/8", "1/8"), kernel)
    return verify.refute(f"{entropy('Q')} >= {entropy('P')}", TWO_LAMBDAS, at=point)


@claim("sinkhorn.gap")
def the_price_of_entropy() -> Result:
    """P^lambda costs at most min(h(a), h(b)) / lambda more than any plan Q, the optimal one included.
    Being a plan itself, it costs no less than the optimum."""
    smaller = f"min({weight_entropy('a', 'I')}, {weight_entropy('b', 'J')})"
    proof = rivals(f"lam * ({cost('P')} - {cost('Q')}) <= {smaller}", RIVALS | UNIT_MASS, "a", "b")
    best, most = proof.apply(the_scaled_plan_is_the_minimizer), proof.apply(entropy_bound)
    return proof.qed([best, most, proof.apply(information_is_bounded, {"P[i, j]": "Q[i, j]"})])


@claim("sinkhorn.gap.example", expect="certified")
def the_gap_on_two_points() -> Result:
    """At lambda = log 2, P^lambda costs 1/3 more than the optimal plan Q. The bound is log 2 / log 2 = 1."""
    gap, bound = f"{cost('P')} - {cost('Q')}", f"min({weight_entropy('a', 'I')}, {weight_entropy('b', 'J')})"
    return verify.confirm(
        f"{gap} == 1/3 and lam * ({gap}) <= {bound}",
        scaled("P") | optimal("Q", "a", "b"),
        at=SWAP_PLAN | solved("Q", Transport(HALVES, HALVES, SWAP_COST)),
    )


@claim("sinkhorn.alpha-lambda")
def each_lambda_solves_an_alpha_problem() -> Result:
    """P^lambda is the cheapest plan of U_alpha, where alpha is its own information, which depends on a and
    b."""
    given = RIVALS | {"inside": f"{information('Q')} <= {information('P')}"}
    proof = rivals(f"{cost('P')} <= {cost('Q')}", given, "a", "b")
    return proof.qed([proof.apply(the_scaled_plan_is_the_minimizer), "inside", "lam"])


@claim("sinkhorn.alpha-lambda.two-points")
def each_two_point_plan_has_a_lambda() -> Result:
    """On two equal points a unit apart, a plan moves some t each way. Every t between the optimum, 0, and the
    product, 1/4, is in scaling form for a positive lambda, so whichever t alpha selects has its lambda."""
    proof = Proof(
        "lam > 0 and P[0, 1] == P[0, 0] * exp(-lam)",
        {"moved": "0 < P[0, 1] < 1/4", "row": "P[0, 0] + P[0, 1] == 1/2"},
        let={"lam": "log(P[0, 0]) - log(P[0, 1])"},
    )
    order = proof.have("0 < P[0, 1] < P[0, 0]")
    rises = proof.apply(verify.prove("log(t) < log(u)", "0 < t < u"), {"t": "P[0, 1]", "u": "P[0, 0]"}, order)
    form = verify.prove("t == u * exp(-(log(u) - log(t)))", ["t > 0", "u > 0"])
    steps = [proof.have("lam > 0", rises), proof.apply(form, {"t": "P[0, 1]", "u": "P[0, 0]"}, order)]
    return proof.qed(steps)


@claim("sinkhorn.alpha-lambda.exists", expect="conditional")
def each_alpha_has_a_lambda() -> Result:
    """As lambda grows, the information of P^lambda rises from 0 without a jump. An alpha beyond its reach
    allows an optimal plan, which is the limit."""
    return verify.cite(
        "For each alpha >= 0 and each pair of positive weights, some lambda in [0, infinity], with the ends "
        "as limits, makes the cost of P^lambda the least cost over U_alpha.",
        "P^lambda is continuous in lambda, and the intermediate value theorem",
        using=[
            each_lambda_solves_an_alpha_problem(),
            the_entropy_falls(),
            the_price_of_entropy(),
            scalings_exist(),
        ],
    )


@claim("sinkhorn.alpha-lambda.sampled", expect="tested")
def a_lambda_is_found_for_each_alpha() -> Result:
    """Search for the lambda at which the information of P^lambda is a random alpha below the optimal
    plan's."""
    from scipy.optimize import brentq
    from scipy.special import rel_entr

    rng = np.random.default_rng(0)

    def found() -> bool:
        a, b = rng.dirichlet([4, 4, 4], size=2)
        problem, product = Transport(a, b, rng.random((3, 3))), np.outer(a, b)
        alpha = rng.uniform(0.1, 0.9) * rel_entr(problem.solve("pivots").plan.toarray(), product).sum()

        def miss(log_lambda: float) -> float:
            return rel_entr(problem.entropic_plan(math.exp(-log_lambda)), product).sum() - alpha

        return miss(-5) < 0 < miss(10) and abs(miss(brentq(miss, -5, 10, xtol=1e-8))) < 1e-7

    statement = "On 3 x 3 problems, each alpha below the optimal plan's information is that of some P^lambda."
    return verify.tested(statement, (found() for _ in range(8)), seed=0)


@claim("sinkhorn.alpha-lambda.every-pair", expect="refuted", corrected_by="sinkhorn.alpha-lambda")
def lambda_depends_on_the_pair() -> Result:
    """Let alpha be the information of P^lambda for the weights a and b. For other weights c and d, the same
    lambda gives Q, which is not the cheapest plan of U_alpha: R is in that set, and costs less."""
    other = ["2/7", "5/7"]
    point = SWAP_PLAN | scaling_point("Q", [["1/7", "1/7"], ["1/7", "4/7"]], KERNEL)
    point |= {"c": other, "d": other, "R": [["51/350", "7/50"], ["7/50", "201/350"]]}
    given = scaled("P") | scaled("Q", "c", "d") | coupling("R", "c", "d")
    given["R inside"] = f"{information('R', 'c', 'd')} <= {information('P')}"
    return verify.refute(f"{cost('Q')} <= {cost('R')}", given, at=point)
