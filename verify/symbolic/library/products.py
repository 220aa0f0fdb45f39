"""Products over a finite set, by induction on its subsets."""

from verify.symbolic.lemmas import lemma
from verify.symbolic.script import Proof
from verify.symbolic.steps import Step

POSITIVE = {"x": "x in Real(I)", "positive": "x > 0"}


@lemma("product.log", "prod(x) > 0 and log(prod(x)) == sum(log(x))", POSITIVE)
def log_of_a_product(proof: Proof) -> list[Step]:
    """A product of positive factors is positive, and its log is the sum of their logs."""
    claim = "prod(x[i] for i in {0}) > 0 and log(prod(x[i] for i in {0})) == sum(log(x[i]) for i in {0})"
    with proof.fix("B in Subset(I), j in I"), proof.suppose("j not in B"):
        proof.let("C", "{i for i in I if i in B or i == j}")
        factor = proof.have("prod(x[i] for i in C) == x[j]*prod(x[i] for i in B)", using=[])
        term = proof.have("sum(log(x[i]) for i in C) == log(x[j]) + sum(log(x[i]) for i in B)", using=[])
        with proof.suppose(claim.format("B")):
            split = proof.have(
                "log(x[j]*prod(x[i] for i in B)) == log(x[j]) + log(prod(x[i] for i in B))", using="positive"
            )
            grown = proof.have(claim.format("C"), using=[factor, term, split, "positive"])
    each = proof.induct(f"all({claim.format('B')} for B in Subset(I))", using=grown)
    return [proof.apply(each, {"B": "{i for i in I}"})]
