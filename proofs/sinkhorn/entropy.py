"""The entropy of a plan beside the entropies of its marginals."""

import verify
from proofs.sinkhorn import logarithms
from proofs.sinkhorn.notation import UNIT_MASS, entropy, entropy_is_defined, information, weight_entropy
from proofs.transport.notation import HALVES, coupling, prove_each
from proofs.transport.plans import WEIGHTS, no_term_is_left
from verify import Proof, Result, claim

PLAN = coupling("P", "a", "b")
SUMS = ["P rows", "P columns"]
DIVERGENCE = "sum(xlogy(P[i, j], quotient(P[i, j], a[i] * b[j])) for i in I for j in J)"
PRODUCT = "all(P[i, j] == a[i] * b[j] for i in I for j in J)"
ENTRY = {"p": "P[i, j]", "x": "a[i]", "y": "b[j]"}
GAP = "xlogy(P[i, j], P[i, j]) - xlogy(P[i, j], a[i]) - xlogy(P[i, j], b[j]) - P[i, j] + a[i] * b[j]"
TWO_PLANS = PLAN | coupling("Q", "a", "b") | {"t": "t > 0", "rest": "t < 1"}
MIXTURE = {"R[i, j]": "t * P[i, j] + (1 - t) * Q[i, j]"}


@claim("sinkhorn.entropy-bound.entries")
def entries_are_small() -> Result:
    """An entry is at most its row's sum and its column's."""
    bounds = ("P[i, j] >= 0", "P[i, j] <= a[i]", "P[i, j] <= b[j]")
    return verify.prove(" and ".join(f"all({bound} for i in I for j in J)" for bound in bounds), PLAN)


@claim("sinkhorn.entropy-bound.deficit")
def deficit_by_entries() -> Result:
    """The entropy that a plan lacks is a sum of one gap for each entry."""
    proof = Proof(f"{information('P')} == sum({GAP} for i in I for j in J)", PLAN | UNIT_MASS)
    entropy_is_defined(proof, "P", "a", "b")
    proof.apply(entries_are_small)
    mass = proof.have("sum(b[j] for j in J) == 1", [*SUMS, "unit mass"])
    return proof.qed([*SUMS, "unit mass", mass])


@claim("sinkhorn.entropy-bound")
def entropy_bound() -> Result:
    """A plan's entropy is at most the sum of its marginals' entropies, since no entry's gap is negative."""
    proof = Proof(f"{information('P')} >= 0", PLAN | UNIT_MASS)
    entropy_is_defined(proof, "P", "a", "b")
    small, total = proof.apply(entries_are_small), proof.apply(deficit_by_entries)
    with proof.fix("i in I, j in J"):
        each = proof.apply(logarithms.entry_bound, ENTRY, small)
    return proof.qed([total, each])


@claim("sinkhorn.entropy-bound.only-product")
def only_the_product_has_full_entropy() -> Result:
    """If the bound is reached, every gap is 0, and so the plan is the product of its marginals."""
    proof = Proof(PRODUCT, PLAN | UNIT_MASS | {"reached": f"{information('P')} <= 0"})
    entropy_is_defined(proof, "P", "a", "b")
    small, total = proof.apply(entries_are_small), proof.apply(deficit_by_entries)
    none = proof.have(f"sum({GAP} for i in I for j in J) <= 0", [total, "reached"])
    with proof.fix("i in I, j in J"):
        sign = proof.apply(logarithms.entry_bound, ENTRY, small)
        bounds = [
            proof.have(bound, small) for bound in ("P[i, j] >= 0", "P[i, j] <= a[i]", "P[i, j] <= b[j]")
        ]
    tight = proof.apply(no_term_is_left, {"x[i, j]": GAP}, [sign, none])
    with proof.fix("i in I, j in J"):
        equal = proof.apply(logarithms.entry_equality, ENTRY, [*bounds, tight])
    return proof.qed(equal)


@claim("sinkhorn.entropy-bound.product")
def the_product_has_full_entropy() -> Result:
    """The product of the marginals reaches the bound."""
    proof = Proof(f"{information('P')} == 0", PLAN | {"product": PRODUCT})
    entropy_is_defined(proof, "P", "a", "b")
    small = proof.apply(entries_are_small)
    with proof.fix("i in I, j in J"):
        same = proof.have("log(P[i, j]) == log(a[i] * b[j])", "product")
        split = proof.apply(logarithms.split_product, ENTRY, small)
    return proof.qed([same, split, *SUMS])


@claim("sinkhorn.kl-identity")
def kl_identity() -> Result:
    """A plan's KL divergence from the product of its marginals is h(a) + h(b) - h(P). So bounding the
    divergence by alpha and bounding the entropy from below describe the same set, U_alpha."""
    proof = Proof(f"{DIVERGENCE} == {information('P')}", PLAN)
    entropy_is_defined(proof, "P", "a", "b")
    small = proof.apply(entries_are_small)
    with proof.fix("i in I, j in J"):
        each = proof.apply(logarithms.split_ratio, ENTRY, small)
    return proof.qed([each, *SUMS])


@claim("sinkhorn.marginal-order")
def rows_sum_to_the_source() -> Result:
    """With row sums a and column sums b, the product a b^T is a plan, as the entropy formulas need."""
    given = WEIGHTS | UNIT_MASS | {"b sums to 1": "sum(b[j] for j in J) == 1"}
    return prove_each(PLAN.values(), given, {"P[i, j]": "a[i] * b[j]"})


@claim("sinkhorn.marginal-order.swapped", expect="refuted", corrected_by="sinkhorn.marginal-order")
def swapped_marginals() -> Result:
    """If plans had row sums b and column sums a, the KL divergence from a b^T would not be
    h(a) + h(b) - h(P). For P = b a^T the first is (2/3) log 2, and the second 0."""
    point = {"a": ["1/3", "2/3"], "b": ["2/3", "1/3"], "P": [["2/9", "4/9"], ["1/9", "2/9"]]}
    statement = f"{DIVERGENCE} == {information('P')}".replace("in J", "in I")
    return verify.refute(statement, coupling("P", "b", "a", "II") | UNIT_MASS, at=point)


@claim("sinkhorn.convex-set.concave")
def entropy_is_concave() -> Result:
    """A mixture of two plans has at least the mixture of their entropies."""
    given = {name: TWO_PLANS[name] for name in ("P nonnegative", "Q nonnegative", "t", "rest")}
    proof = Proof(f"{entropy('R')} >= t * {entropy('P')} + (1 - t) * {entropy('Q')}", given, let=MIXTURE)
    with proof.fix("i in I, j in J"):
        proof.have("R[i, j] == 0 or R[i, j] > 0", proof.have("R[i, j] >= 0"))
        each = proof.apply(logarithms.x_log_x_is_convex, {"p": "P[i, j]", "q": "Q[i, j]"}, list(given))
    return proof.qed(each)


@claim("sinkhorn.convex-set.plans")
def mixtures_are_plans() -> Result:
    """The marginals are linear in the plan."""
    return prove_each(coupling("R", "a", "b").values(), TWO_PLANS, MIXTURE)


@claim("sinkhorn.convex-set.floor")
def mixtures_keep_their_entropy() -> Result:
    """A mixture of two plans with entropy at least h has entropy at least h."""
    floors = {f"{plan} inside": f"{entropy(plan)} >= h" for plan in "PQ"}
    proof = Proof(f"{entropy('R')} >= h", TWO_PLANS | floors, let=MIXTURE)
    for plan in "PQ":
        entropy_is_defined(proof, plan)
    with proof.fix("i in I, j in J"):
        proof.have("R[i, j] == 0 or R[i, j] > 0", proof.have("R[i, j] >= 0", list(TWO_PLANS)))
    return proof.qed([proof.apply(entropy_is_concave), *floors, "t", "rest"])


@claim("sinkhorn.convex-set")
def u_alpha_is_convex() -> Result:
    """U_alpha holds the plans with entropy at least h(a) + h(b) - alpha. A mixture of two is a plan, and
    keeps that much entropy."""
    return verify.every([mixtures_are_plans(), mixtures_keep_their_entropy()])


@claim("sinkhorn.convex-set.convex-entropy", expect="refuted", corrected_by="sinkhorn.convex-set")
def entropy_is_not_convex() -> Result:
    """Two certain outcomes have entropy 0, and their even mixture has log 2."""
    h = {name: weight_entropy(name, "I") for name in "abm"}
    given = ["all(a[i] >= 0 and b[i] >= 0 and m[i] == (a[i] + b[i]) / 2 for i in I)"]
    point = {"a": [1, 0], "b": [0, 1], "m": HALVES}
    return verify.refute(f"{h['m']} <= ({h['a']} + {h['b']}) / 2", given, at=point)


@claim("sinkhorn.alpha-limits.large")
def information_is_bounded() -> Result:
    """Once alpha reaches min(h(a), h(b)), every plan is in U_alpha, and the distance is the least cost."""
    h_a, h_b = weight_entropy("a", "I"), weight_entropy("b", "J")
    proof = Proof(f"{information('P')} <= min({h_a}, {h_b})", PLAN)
    entropy_is_defined(proof, "P", "a", "b")
    small, bounds = proof.apply(entries_are_small), []
    for marginal, weight, sums in ((h_a, "a[i]", "P rows"), (h_b, "b[j]", "P columns")):
        with proof.fix("i in I, j in J"):
            where = {"p": "P[i, j]", "x": weight}
            each = proof.apply(logarithms.smaller_entries_have_smaller_logs, where, small)
        bounds.append(proof.have(f"{entropy('P')} >= {marginal}", [each, sums]))
    return proof.qed(bounds)
