"""Series, as the limits of their partial sums."""

from verify.symbolic.lemmas import lemma
from verify.symbolic.script import Proof
from verify.symbolic.steps import Using

DISCOUNTED = {"r": "r in Real(Nat)", "ratio": "0 <= g < 1", "bounded": "abs(r) <= M"}


def _sums(term: str) -> str:
    """The partial sums of a term in t."""
    return f"[sum({term} for t in range(n)) for n in Nat]"


@lemma(
    "series.geometric",
    f"converges({_sums('g**t')}) and sum(g**t for t in Nat) == 1/(1 - g)",
    {"ratio": "abs(g) < 1"},
)
def the_geometric_series(proof: Proof) -> Using:
    """The sum of the first n powers misses 1/(1 - g) by g**n/(1 - g)."""
    nonzero = proof.have("1 - g != 0", using="ratio")
    rest = proof.have("all(sum(g**t for t in range(n)) == (1 - g**n)/(1 - g) for n in Nat)", using=nonzero)
    null = proof.apply(
        "limit.multiple", {"x[n]": "g**n", "a": 0, "c": "1/(g - 1)"}, proof.apply("limit.powers.signed")
    )
    where = {"x[n]": "g**n/(g - 1)", "a": 0, "y[n]": "1/(1 - g)", "b": "1/(1 - g)"}
    total = proof.apply("limit.sum", where, [null, proof.apply("limit.constant", {"c": "1/(1 - g)"})])
    return [proof.apply("limit.value", {"x": _sums("g**t"), "a": "1/(1 - g)"}, [total, rest, nonzero])]


@lemma(
    "series.nonnegative",
    "sum(x[t] for t in Nat) >= 0",
    {"x": "x in Real(Nat)", "nonnegative": "x >= 0", "converges": f"converges({_sums('x[t]')})"},
)
def a_nonnegative_series(proof: Proof) -> Using:
    """The partial sums are nonnegative, and so is their limit."""
    limits = [proof.apply("limit.constant", {"c": 0}), proof.describe("sum(x[t] for t in Nat)", "converges")]
    where = {"x": 0, "a": 0, "y": _sums("x[t]"), "b": "sum(x[t] for t in Nat)"}
    return proof.apply("limit.order", where, using=[*limits, "nonnegative"])


@lemma(
    "series.comparison",
    f"converges({_sums('x[t]')}) and abs(sum(x[t] for t in Nat)) <= M",
    {"x": "x, y in Real(Nat)", "below": "abs(x) <= y", "bounded": f"{_sums('y[t]')} <= M"},
)
def the_comparison_test(proof: Proof) -> Using:
    """The terms y and x + y are nonnegative with bounded sums. So both series converge, and with them their
    difference."""
    proof.let("X", _sums("x[t]"))
    proof.let("Y", _sums("y[t]"))
    within = proof.induct("all(abs(X[n]) <= Y[n] for n in Nat)", using="below")
    size = proof.have("abs(X) <= M", using=[within, "bounded"])
    outer = proof.apply("limit.monotone", {"x": "Y"}, using=["below", "bounded"])
    both = proof.apply("limit.monotone", {"x": "X + Y", "M": "2*M"}, using=["below", "bounded", size])
    first = proof.obtain("a in Real", "tends(X + Y, a)", both)
    second = proof.obtain("b in Real", "tends(Y, b)", outer)
    negated = proof.apply("limit.multiple", {"x": "Y", "a": "b", "c": -1}, second)
    total = proof.apply("limit.sum", {"x": "X + Y", "y": "-1*Y", "b": "-1*b"}, [first, negated])
    exists = proof.witness(f"converges({_sums('x[t]')})", {"L": "a - b"}, using=total)
    limit = proof.describe("sum(x[t] for t in Nat)", using=exists)
    where = {"x": _sums("x[t]"), "a": "sum(x[t] for t in Nat)"}
    return [exists, proof.apply("limit.bound", where, using=[limit, size])]


@lemma(
    "series.discounted",
    f"converges({_sums('g**t*r[t]')}) and abs(sum(g**t*r[t] for t in Nat)) <= M/(1 - g)",
    DISCOUNTED,
)
def a_discounted_series(proof: Proof) -> Using:
    """Compare it with M times the geometric series."""
    where = {"x[t]": "g**t*r[t]", "y[t]": "M*g**t", "M": "M/(1 - g)"}
    return [proof.apply(the_comparison_test, where)]


@lemma(
    "series.discounted.recursion",
    "sum(g**t*r[t] for t in Nat) == r[0] + g*sum(g**t*r[t + 1] for t in Nat)",
    DISCOUNTED,
)
def splitting_off_the_first_term(proof: Proof) -> Using:
    """The recursion holds for the partial sums, and passes to their limits."""
    proof.let("G", _sums("g**t*r[t]"))
    proof.let("H", _sums("g**t*r[t + 1]"))
    finite = proof.induct("all(G[n + 1] == r[0] + g*H[n] for n in Nat)", using=[])
    now = proof.describe("sum(g**t*r[t] for t in Nat)", proof.apply(a_discounted_series, using=DISCOUNTED))
    later = proof.apply(a_discounted_series, {"r[t]": "r[t + 1]"}, using=DISCOUNTED)
    later = proof.describe("sum(g**t*r[t + 1] for t in Nat)", later)
    where = {
        "x": "G",
        "a": "sum(g**t*r[t] for t in Nat)",
        "y": "H",
        "b": "sum(g**t*r[t + 1] for t in Nat)",
        "c": "r[0]",
    }
    return [proof.apply("limit.recursion", where, using=[finite, now, later])]
