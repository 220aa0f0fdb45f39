"""Limits of sequences, from their definition."""

from verify.symbolic.lemmas import lemma
from verify.symbolic.script import Proof
from verify.symbolic.steps import Step

X, Y = {"x": "x in Real(Nat)"}, {"y": "y in Real(Nat)"}
TENDS = X | {"x tends": "tends(x, a)"}
BOTH = TENDS | Y | {"y tends": "tends(y, b)"}


@lemma("limit.order", "a <= b", BOTH | {"below": "x <= y"})
def limits_keep_order(proof: Proof) -> list[Step]:
    """If a were above b, both sequences would come within a third of the gap of their limits."""
    with proof.suppose("a > b"):
        near_a, near_b = (proof.apply(name, {"eps": "(a - b)/3"}) for name in ("x tends", "y tends"))
        first = proof.obtain("m in Nat", "all(abs(x[k] - a) <= (a - b)/3 for k in Nat if k >= m)", near_a)
        second = proof.obtain("n in Nat", "all(abs(y[k] - b) <= (a - b)/3 for k in Nat if k >= n)", near_b)
        late = [proof.apply(step, {"k": "m + n"}, using=[]) for step in (first, second, "below")]
        return [proof.have("False", using=late)]


@lemma("limit.value", "converges(x) and limit(x) == a", TENDS)
def a_limit_is_unique(proof: Proof) -> list[Step]:
    """A sequence tends to at most one number, which is its limit."""
    exists = proof.witness("converges(x)", {"L": "a"})
    own = proof.describe("limit(x)", using=exists)
    sides = [{"y": "x", "b": "limit(x)"}, {"y": "x", "a": "limit(x)", "b": "a"}]
    return [exists, *(proof.apply(limits_keep_order, where, using=[own, "x tends"]) for where in sides)]


@lemma("limit.squeeze", "tends(y, b)", X | Y | {"null": "tends(x, 0)", "within": "abs(y - b) <= c*x"})
def squeezing(proof: Proof) -> list[Step]:
    """A sequence tends to b if its distance from b is at most a multiple of one that tends to 0."""
    with proof.fix("eps in Real"), proof.suppose("eps > 0"):
        small = proof.apply("null", {"eps": "eps/(abs(c) + 1)"}, using=[])
        tail = proof.obtain("n in Nat", "all(abs(x[k]) <= eps/(abs(c) + 1) for k in Nat if k >= n)", small)
        with proof.fix("k in Nat"), proof.suppose("k >= n"):
            scaled = proof.have("(abs(c) + 1)*abs(x[k]) <= eps", using=tail)
            near = proof.have("abs(y[k] - b) <= eps", using=[scaled, "within"])
        return [
            proof.witness(
                "any(all(abs(y[k] - b) <= eps for k in Nat if k >= n) for n in Nat)", {"n": "n"}, near
            )
        ]


@lemma("limit.powers", "tends([g**k for k in Nat], 0)", {"ratio": "0 <= g < 1"})
def powers_vanish(proof: Proof) -> list[Step]:
    """The first k powers are each at least g**k, and they add up to at most 1/(1 - g)."""
    slow = proof.induct("all(k*(1 - g)*g**k <= 1 - g**k for k in Nat)")
    with proof.fix("eps in Real"), proof.suppose("eps > 0"):
        large = proof.obtain("n in Nat", "n > 1/((1 - g)*eps)", proof.archimedes("1/((1 - g)*eps)"))
        cleared = proof.have("n*(1 - g)*eps > 1", using=[large, "ratio"])
        with proof.fix("k in Nat"), proof.suppose("k >= n"):
            later = proof.have("k*(1 - g)*eps >= 1", using=[cleared, "ratio"])
            near = proof.have("abs(g**k) <= eps", using=[later, slow, "ratio"])
        return [
            proof.witness(
                "any(all(abs(g**k - 0) <= eps for k in Nat if k >= n) for n in Nat)", {"n": "n"}, near
            )
        ]


@lemma(
    "limit.geometric",
    "converges(x) and limit(x) == a",
    X | {"ratio": "0 <= g < 1", "rate": "all(abs(x[k] - a) <= c*g**k for k in Nat)"},
)
def a_geometric_rate(proof: Proof) -> list[Step]:
    """A sequence whose distance from a shrinks geometrically has the limit a."""
    where = {"x[k]": "g**k", "y": "x", "b": "a"}
    tends = proof.apply(squeezing, where, using=[proof.apply(powers_vanish), "rate"])
    return [proof.apply(a_limit_is_unique, using=tends)]


@lemma("limit.powers.value", "converges(g**k for k in Nat) and limit(g**k for k in Nat) == 0", "0 <= g < 1")
def the_limit_of_powers(proof: Proof) -> list[Step]:
    """The powers of a number from 0 to below 1 have the limit 0."""
    return [proof.apply(a_geometric_rate, {"x[k]": "g**k", "a": 0, "c": 1})]


@lemma(
    "series.geometric",
    "converges(sum(g**t for t in range(n)) for n in Nat) and sum(g**t for t in Nat) == 1/(1 - g)",
    "0 <= g < 1",
)
def the_geometric_series(proof: Proof) -> list[Step]:
    """The sum of the first n powers misses 1/(1 - g) by g**n/(1 - g)."""
    where = {"x[n]": "sum(g**t for t in range(n))", "a": "1/(1 - g)", "c": "1/(1 - g)"}
    rest = proof.have("all(1/(1 - g) - sum(g**t for t in range(n)) == g**n/(1 - g) for n in Nat)")
    return [proof.apply(a_geometric_rate, where, using=[rest, "H1"])]
