"""The Birkhoff-Hopf theorem: a positive matrix contracts Hilbert's projective distance."""

from verify.symbolic.lemmas import lemma
from verify.symbolic.script import Proof
from verify.symbolic.steps import Using

RATIO = {"ratio": "0 <= kappa < 1"}
ROWS = RATIO | {
    "vectors": "p, q, u in Real(J)",
    "positive": "p > 0 and q > 0",
    "alike": "(1 - kappa)**2*outer(p, q) <= (1 + kappa)**2*outer(q, p)",
    "range": "low <= u <= high",
}
HILBERT = {"Hilbert(x, y)": "max(log(x) - log(y)) + max(log(y) - log(x))"}


@lemma(
    "birkhoff-hopf.odds",
    "x - y <= kappa*w",
    RATIO
    | {
        "range": "x <= w and y >= 0 and w >= 0",
        "odds": "(1 - kappa)**2*x*(w - y) <= (1 + kappa)**2*y*(w - x)",
    },
    minor=True,
)
def close_odds_make_close_shares(proof: Proof) -> Using:
    """The bound on the odds leaves a product that is at least a square, and its second factor is positive."""
    with proof.suppose("x - y > kappa*w"):
        square = proof.have("kappa*(x + y - w)**2 >= 0", "ratio")
        product = proof.have("(kappa*w - (x - y))*(w - kappa*(x - y)) >= 0", ["odds", square])
        factor = proof.have(
            "w - kappa*(x - y) > 0", ["ratio", "range", proof.have("x - y > 0", ["ratio", "range"])]
        )
        return proof.have("False", [product, factor])


@lemma("birkhoff-hopf.means", "p @ u/sum(p) - q @ u/sum(q) <= kappa*(high - low)", ROWS, minor=True)
def alike_weights_give_close_means(proof: Proof) -> Using:
    """Weigh the bound on each pair of entries by the first's distance from low and the second's from high."""
    pairs = (
        "(1 - kappa)**2*(p @ (u - low))*(q @ (high - u)) <= (1 + kappa)**2*(q @ (u - low))*(p @ (high - u))"
    )
    proof.let("weight", "outer(u - low, high - u)")
    proof.let("room", "(1 + kappa)**2*outer(q, p) - (1 - kappa)**2*outer(p, q)")
    signs = [proof.have("weight >= 0", "range"), proof.have("room >= 0", "alike")]
    odds = proof.have(pairs, proof.have("sum(weight*room) >= 0", signs, unfold=[]), unfold=["weight", "room"])
    totals = proof.have("sum(p) > 0 and sum(q) > 0", "positive")
    ends = proof.have("p @ u <= high*sum(p) and q @ u >= low*sum(q) and low <= high", ["positive", "range"])
    scaled = {"x": "(p @ (u - low))*sum(q)", "y": "(q @ (u - low))*sum(p)", "w": "(high - low)*sum(p)*sum(q)"}
    close = proof.apply(close_odds_make_close_shares, scaled, [odds, totals, ends, "ratio"])
    return [close, totals]


@lemma(
    "birkhoff-hopf.rows",
    "log(p @ exp(u)) - log(sum(p)) - log(q @ exp(u)) + log(sum(q)) <= kappa*(high - low)",
    ROWS,
    minor=True,
)
def tilting_two_rows(proof: Proof) -> Using:
    """Tilt both rows by exp(t*u). The slope in t is a difference of means of u under alike weights."""
    slope = proof.mean_value("log(p @ exp(t*u)) - log(q @ exp(t*u))", "t", 0, 1, "positive")
    proof.let("mean(w, t)", "(w*exp(t*u)) @ u/sum(w*exp(t*u))")
    rise = "log(p @ exp(u)) - log(sum(p)) - log(q @ exp(u)) + log(sum(q)) == mean(p, c) - mean(q, c)"
    at = proof.obtain("c in Real", rise, slope)
    return [at, proof.apply(alike_weights_give_close_means, {"p": "p*exp(c*u)", "q": "q*exp(c*u)"}, ROWS)]


@lemma(
    "birkhoff-hopf",
    "Hilbert(K @ x, K @ y) <= kappa*Hilbert(x, y)",
    RATIO
    | {"K": "K in Real(I, J)", "vectors": "x, y in Real(J)", "positive": "K > 0 and x > 0 and y > 0"}
    | {
        "alike": "all((1 - kappa)**2*outer(K[i], K[l]) <= (1 + kappa)**2*outer(K[l], K[i])"
        " for i in I for l in I)"
    },
    HILBERT,
)
def a_positive_matrix_contracts(proof: Proof) -> Using:
    """If no cross-ratio of K is above ((1 + kappa)/(1 - kappa))**2, then K contracts Hilbert's distance by
    kappa. Compare each two rows, as y is tilted into x."""
    proof.let("u", "log(x) - log(y)")
    proof.let("v", "log(K @ x) - log(K @ y)")
    tilted = proof.have("y*exp(u) == x", "positive")
    proof.have("K @ x > 0 and K @ y > 0", "positive")
    with proof.fix("i in I"):
        logs = proof.apply(
            "equal.values", {"f(t)": "log(t)", "a": "(K[i]*y) @ exp(u)", "b": "K[i] @ x"}, tilted
        )
    with proof.fix("i in I, l in I"):
        rows = {"p": "K[i]*y", "q": "K[l]*y", "low": "min(u)", "high": "max(u)"}
        each = proof.apply(tilting_two_rows, rows, ["ratio", "positive", "alike"])
        each = proof.have("v[i] - v[l] <= kappa*(max(u) - min(u))", [each, logs], unfold="v")
    return [proof.have("max(v) - min(v) <= kappa*(max(u) - min(u))", each, unfold=[])]
