"""How a bound on a difference passes through a maximum, and the comparison principle for measures."""

from verify.symbolic.lemmas import fact, lemma
from verify.symbolic.script import Proof
from verify.symbolic.steps import Using

CLOSE = {"vectors": "x, y in Real(I)", "close": "abs(x - y) <= c"}

fact("bound.max", "abs(max(x) - max(y)) <= c", CLOSE, "Two maxima are no further apart than their entries.")
fact("bound.min", "abs(min(x) - min(y)) <= c", CLOSE, "Two minima are no further apart than their entries.")


@lemma("bound.logsumexp", "abs(logsumexp(x) - logsumexp(y)) <= c", CLOSE)
def logsumexp_is_nonexpansive(proof: Proof) -> Using:
    """Two log-sum-exps are no further apart than their entries."""
    sides = [proof.apply("logsumexp.shift", where, []) for where in ({"x": "x"}, {"x": "y", "y": "x"})]
    largest = proof.have("max(x - y) <= c and max(y - x) <= c", "close")
    return proof.have("abs(logsumexp(x) - logsumexp(y)) <= c", [*sides, largest], unfold=[])


@lemma(
    "comparison.columns",
    "x >= 0",
    {
        "x": "x in Real(I)",
        "K": "K in Real(I, I)",
        "nonnegative": "K >= 0",
        "rows": "sum(K, axis=1) < 1",
        "above": "x >= x @ K",
    },
)
def comparison_for_row_vectors(proof: Proof) -> Using:
    """The comparison principle for measures: the negative part is below its image, which has less mass."""
    proof.let("y", "max(-x, 0)")
    part = proof.have("y >= 0 and y >= -x and all(y[i] == 0 or y[i] == -x[i] for i in I)", [])
    image = proof.have("y @ K >= 0 and y @ K >= -x", [part, "nonnegative", "above"], unfold=[])
    below = proof.have("y <= y @ K", [part, image], unfold=[])
    proof.let("leak", "1 - sum(K, axis=1)")
    lost = proof.have("y @ leak <= 0", below, unfold="leak")
    zero = proof.have(
        "y*leak <= 0", [lost, proof.have("y >= 0 and leak > 0", [part, "rows"], unfold="leak")], unfold=[]
    )
    return proof.have(
        "x >= 0", [zero, proof.have("y >= -x and leak > 0", [part, "rows"], unfold="leak")], unfold=[]
    )
