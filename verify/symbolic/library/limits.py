"""Limits of sequences, from their definition."""

from verify.symbolic.lemmas import lemma
from verify.symbolic.script import Proof
from verify.symbolic.steps import Step

X, Y = {"x": "x in Real(Nat)"}, {"y": "y in Real(Nat)"}
TENDS = X | {"x tends": "tends(x, a)"}
BOTH = TENDS | Y | {"y tends": "tends(y, b)"}


def _from_n(claim: str) -> str:
    return f"all({claim} for k in Nat if k >= n)"


def _tail(proof: Proof, tends: str, distance: str, eps: str, start: str = "n") -> Step:
    """Names a step count from which the distance in a hypothesis `tends` is at most eps."""
    claim = f"all({distance} <= {eps} for k in Nat if k >= {start})"
    return proof.obtain(f"{start} in Nat", claim, proof.apply(tends, {"eps": eps}, using=[]))


def _eventually(proof: Proof, claim: str, start: str, using: Step) -> Step:
    """That a claim about k holds from some n on, given a step that shows it from `start` on."""
    return proof.witness(f"any({_from_n(claim)} for n in Nat)", {"n": start}, using)


@lemma("limit.order", "a <= b", BOTH | {"below": "x <= y"})
def limits_keep_order(proof: Proof) -> list[Step]:
    """If a were above b, both sequences would come within a third of the gap of their limits."""
    with proof.suppose("a > b"):
        first = _tail(proof, "x tends", "abs(x[k] - a)", "(a - b)/3", "m")
        second = _tail(proof, "y tends", "abs(y[k] - b)", "(a - b)/3")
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
        tail = _tail(proof, "null", "abs(x[k] - 0)", "eps/(abs(c) + 1)")
        with proof.fix("k in Nat"), proof.suppose("k >= n"):
            scaled = proof.have("(abs(c) + 1)*abs(x[k]) <= eps", using=tail)
            near = proof.have("abs(y[k] - b) <= eps", using=[scaled, "within"])
        return [_eventually(proof, "abs(y[k] - b) <= eps", "n", near)]


@lemma("limit.constant", "tends([c for k in Nat], c)")
def a_constant_sequence(proof: Proof) -> list[Step]:
    """A constant is its own limit."""
    return []


@lemma("limit.multiple", "tends(c*x, c*a)", TENDS)
def limits_respect_multiples(proof: Proof) -> list[Step]:
    """Multiplying by c multiplies each distance by abs(c)."""
    with proof.fix("eps in Real"), proof.suppose("eps > 0"):
        tail = _tail(proof, "x tends", "abs(x[k] - a)", "eps")
        null = _eventually(proof, "abs(abs(x[k] - a) - 0) <= eps", "n", tail)
    where = {"x": "abs(x - a)", "y": "c*x", "b": "c*a", "c": "abs(c)"}
    return [proof.apply(squeezing, where, using=null)]


@lemma("limit.sum", "tends(x + y, a + b)", BOTH)
def limits_respect_sums(proof: Proof) -> list[Step]:
    """Wait until each sequence is within half of eps."""
    with proof.fix("eps in Real"), proof.suppose("eps > 0"):
        first = _tail(proof, "x tends", "abs(x[k] - a)", "eps/2", "m")
        second = _tail(proof, "y tends", "abs(y[k] - b)", "eps/2")
        with proof.fix("k in Nat"), proof.suppose("k >= m + n"):
            late = [proof.apply(step, {"k": "k"}, using=[]) for step in (first, second)]
            triangle = proof.have("abs(x[k] + y[k] - (a + b)) <= abs(x[k] - a) + abs(y[k] - b)", using=[])
            near = proof.have("abs(x[k] + y[k] - (a + b)) <= eps", using=[*late, triangle])
        return [_eventually(proof, "abs(x[k] + y[k] - (a + b)) <= eps", "m + n", near)]


@lemma("limit.shift", "tends([x[k + 1] for k in Nat], a)", TENDS)
def dropping_the_first_term(proof: Proof) -> list[Step]:
    """A sequence has the same limit without its first term."""
    with proof.fix("eps in Real"), proof.suppose("eps > 0"):
        tail = _tail(proof, "x tends", "abs(x[k] - a)", "eps")
        return [_eventually(proof, "abs(x[k + 1] - a) <= eps", "n", tail)]


@lemma("limit.recursion", "a == c + g*b", BOTH | {"step": "all(x[k + 1] == c + g*y[k] for k in Nat)"})
def a_recursion_passes_to_the_limit(proof: Proof) -> list[Step]:
    """Both sides of the equation are the limit of x without its first term."""
    left = proof.apply(dropping_the_first_term, using="x tends")
    scaled = proof.apply(limits_respect_multiples, {"x": "y", "a": "b", "c": "g"}, using="y tends")
    where = {"x[k]": "c", "a": "c", "y": "g*y", "b": "g*b"}
    right = proof.apply(limits_respect_sums, where, using=[proof.apply(a_constant_sequence), scaled])
    sides = [
        {"x[k]": "x[k + 1]", "y": "c + g*y", "b": "c + g*b"},
        {"y[k]": "x[k + 1]", "x": "c + g*y", "a": "c + g*b", "b": "a"},
    ]
    return [proof.apply(limits_keep_order, where, using=[left, right, "step"]) for where in sides]


VECTORS = {"x": "x in Real(Nat, I)", "a": "a in Real(I)", "x tends": "tends(x, a)"}


@lemma("limit.finite-sum", "tends([sum(x[k]) for k in Nat], sum(a))", VECTORS)
def limits_respect_finite_sums(proof: Proof) -> list[Step]:
    """Share eps among the finitely many sequences, and wait for the slowest."""
    with proof.fix("eps in Real"), proof.suppose("eps > 0"):
        with proof.fix("i in I"):
            each = proof.apply("x tends", {"i": "i", "eps": "eps/len(I)"}, using=[])
            tails = proof.obtain(
                "m in Nat", "all(abs(x[k, i] - a[i]) <= eps/len(I) for k in Nat if k >= m)", each
            )
        slowest = "max(m[i] for i in I)"
        large = proof.obtain("n in Nat", f"n > {slowest}", proof.archimedes(slowest))
        with proof.fix("k in Nat"), proof.suppose("k >= n"):
            late = proof.have("abs(x[k] - a) <= eps/len(I)", using=[tails, large])
            triangle = proof.have("abs(sum(x[k]) - sum(a)) <= sum(abs(x[k] - a))", using=[])
            total = proof.have("sum(abs(x[k] - a)) <= eps", using=late)
            near = proof.have("abs(sum(x[k]) - sum(a)) <= eps", using=[triangle, total])
        return [_eventually(proof, "abs(sum(x[k]) - sum(a)) <= eps", "n", near)]


@lemma("limit.weighted-sum", "tends([p @ x[k] for k in Nat], p @ a)", VECTORS | {"p": "p in Real(I)"})
def limits_respect_weighted_sums(proof: Proof) -> list[Step]:
    """Take the multiples, and then their sum."""
    with proof.fix("i in I"):
        terms = proof.apply(limits_respect_multiples, {"x": "x[:, i]", "a": "a[i]", "c": "p[i]"}, "x tends")
    return [proof.apply(limits_respect_finite_sums, {"x[k]": "p*x[k]", "a": "p*a"}, using=terms)]


@lemma("limit.bound", "abs(a) <= M", TENDS | {"bounded": "abs(x) <= M"})
def limits_keep_a_bound(proof: Proof) -> list[Step]:
    """A limit is no larger in size than a bound on the sequence."""
    with proof.suppose("abs(a) > M"):
        tail = _tail(proof, "x tends", "abs(x[k] - a)", "(abs(a) - M)/2")
        late = [proof.apply(step, {"k": "n"}, using=[]) for step in (tail, "bounded")]
        return [proof.have("False", using=late)]


RISING = X | {"rising": "all(x[k] <= x[k + 1] for k in Nat)"}


@lemma("limit.monotone", "converges(x)", RISING | {"bounded": "x <= M"})
def monotone_convergence(proof: Proof) -> list[Step]:
    """A bounded sequence that rises tends to its least upper bound, since it passes any smaller number."""
    proof.let("Bound(b)", "x <= b and b <= M")
    exists = proof.extreme_value(
        "min(b for b in Real if Bound(b))", {"b": "M"}, "abs(x[0]) + abs(M)", "bounded"
    )
    least = proof.obtain("a in Real", "Bound(a) and all(a <= b for b in Real if Bound(b))", exists)
    above = proof.have("x <= a and a <= M", least)
    later = proof.induct("all(x[n] <= x[n + j] for j in Nat for n in Nat)", using="rising")
    with proof.fix("eps in Real"), proof.suppose("eps > 0"):
        with proof.suppose("x <= a - eps"):
            absurd = proof.have("False", proof.apply(least, {"b": "a - eps"}, using=above))
        passes = proof.obtain("n in Nat", "x[n] > a - eps", using=absurd)
        with proof.fix("k in Nat"), proof.suppose("k >= n"):
            risen = proof.have("x[n] <= x[k]", proof.apply(later, {"j": "k - n", "n": "n"}))
            near = proof.have("abs(x[k] - a) <= eps", using=[passes, risen, above])
        tail = _eventually(proof, "abs(x[k] - a) <= eps", "n", near)
    return [proof.witness("converges(x)", {"L": "a"}, using=tail)]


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
        return [_eventually(proof, "abs(g**k - 0) <= eps", "n", near)]


@lemma("limit.powers.signed", "tends([g**k for k in Nat], 0)", {"ratio": "abs(g) < 1"})
def signed_powers_vanish(proof: Proof) -> list[Step]:
    """The size of a power is the power of the size."""
    size = proof.induct("all(abs(g**k) <= abs(g)**k for k in Nat)", using=[])
    null = proof.apply(powers_vanish, {"g": "abs(g)"})
    return [proof.apply(squeezing, {"x[k]": "abs(g)**k", "y[k]": "g**k", "b": 0, "c": 1}, [null, size])]


@lemma(
    "limit.powers.value",
    "converges(g**k for k in Nat) and limit(g**k for k in Nat) == 0",
    "abs(g) < 1",
    minor=True,
)
def the_limit_of_powers(proof: Proof) -> list[Step]:
    """The powers of a number below 1 in size have the limit 0."""
    return [proof.apply(a_limit_is_unique, {"x[k]": "g**k", "a": 0}, proof.apply(signed_powers_vanish))]


RATE = X | {"ratio": "0 <= g < 1", "rate": "all(abs(x[k] - a) <= c*g**k for k in Nat)"}


@lemma("limit.rate", "tends(x, a)", RATE)
def a_geometric_rate(proof: Proof) -> list[Step]:
    """A sequence whose distance from a shrinks geometrically tends to a."""
    return [
        proof.apply(squeezing, {"x[k]": "g**k", "y": "x", "b": "a"}, [proof.apply(powers_vanish), "rate"])
    ]


@lemma("limit.geometric", "converges(x) and limit(x) == a", RATE)
def the_limit_at_a_geometric_rate(proof: Proof) -> list[Step]:
    """A sequence whose distance from a shrinks geometrically has the limit a."""
    return [proof.apply(a_limit_is_unique, using=proof.apply(a_geometric_rate, using=RATE))]
