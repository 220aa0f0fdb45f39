"""Entropy, divergences and log-sum-exp."""

from verify.symbolic.lemmas import fact, lemma
from verify.symbolic.script import Proof
from verify.symbolic.steps import Using

PAIR = {"p": "p in Simplex(I)", "q": "q in Simplex(I)", "support": "q > 0"}
VECTORS = {"vectors": "x, y in Real(I)"}
ENTRIES = ["p >= 0", "q > 0"]

fact(
    "xlogy.quotient",
    "xlogy(p, p/q) == xlogy(p, p) - p*log(q)",
    ENTRIES,
    "The log of a quotient, also where its weight is 0.",
)
fact("xlogy.defined", "p == 0 or p/q > 0", ENTRIES, "A term of a divergence is defined.", minor=True)
fact("kl.defined", "p == 0 or quotient(p, q) > 0", ENTRIES, "The same, as KL writes it.", minor=True)
fact(
    "mixture.defined",
    "t*x + (1 - t)*y != 0",
    ["x > 0", "y > 0", "0 <= t <= 1"],
    "A mixture of positive numbers can be a divisor.",
    minor=True,
)
fact("xlogy.tangent", "xlogy(p, p/q) >= p - q", ENTRIES, "log x <= x - 1, weighted.")
fact(
    "xlogy.tangents",
    "xlogy(p, p/q) >= p*log(c) + p - c*q",
    [*ENTRIES, "c > 0"],
    "p*log(p/q) lies above its tangent at p = c*q.",
    minor=True,
)
fact("gibbs", "KL(p, q) >= 0", PAIR, "Gibbs' inequality: a divergence is nonnegative.")
fact(
    "entropy.range",
    "0 <= entropy(p) <= log(len(I))",
    "p in Simplex(I)",
    "The entropy is at most that of the uniform distribution.",
)
fact(
    "donsker-varadhan",
    "E(p, x) - KL(p, q) <= log(E(q, exp(x)))",
    PAIR | {"x": "x in Real(I)"},
    "The change-of-measure inequality of Donsker and Varadhan.",
)
fact(
    "logsumexp.range",
    "max(x) <= logsumexp(x) <= max(x) + log(len(I))",
    "x in Real(I)",
    "Log-sum-exp is a smooth maximum.",
)


fact(
    "logsumexp.below",
    "logsumexp(x) <= c",
    ["x in Real(I)", "sum(exp(x - c)) <= 1"],
    "A bound on log-sum-exp, from its exponential.",
    minor=True,
)
fact(
    "hoeffding.coin",
    "log(1 - p + p*exp(h)) <= p*h + h**2/8",
    "0 <= p <= 1",
    "Hoeffding's lemma for a coin.",
    minor=True,
)


@lemma(
    "log-sum", "xlogy(sum(x), sum(x)/sum(y)) <= sum(xlogy(x, x/y))", VECTORS | {"signs": "x >= 0 and y > 0"}
)
def the_log_sum_inequality(proof: Proof) -> Using:
    """The log-sum inequality. Each term is above its tangent at the ratio of the sums."""
    proof.let("X", "sum(x)")
    proof.let("Y", "sum(y)")
    signs = proof.have("X >= 0 and Y > 0", "signs")
    claim = "xlogy(X, X/Y) <= sum(xlogy(x, x/y))"
    with proof.suppose("X > 0"):
        with proof.fix("i in I"):
            each = proof.apply("xlogy.tangents", {"p": "x[i]", "q": "y[i]", "c": "X/Y"}, [signs, "signs"])
        total = proof.have("sum(xlogy(x, x/y)) >= sum(x)*log(X/Y) + sum(x) - X/Y*sum(y)", each, unfold=[])
        some = proof.have(claim, [total, proof.have("X/Y*sum(y) == sum(x) == X", signs)], unfold=[])
    with proof.suppose("X == 0"):
        none = proof.have(claim, proof.have("x == 0", "signs"), unfold=[])
    return [proof.have(claim, [some, none, signs], unfold=[])]


@lemma("exp.convex", "exp(t*x + (1 - t)*y) <= t*exp(x) + (1 - t)*exp(y)", "0 <= t <= 1")
def exp_is_convex(proof: Proof) -> Using:
    """exp is convex, since it lies above its tangent at the mixture."""
    proof.let("m", "t*x + (1 - t)*y")
    proof.let("height", "exp(m)")
    tangents = [
        proof.have(f"exp({z}) >= height*(1 + {z} - m)", proof.apply("exp.tangent", {"x": z, "y": "m"}))
        for z in "xy"
    ]
    return [proof.have("height <= t*exp(x) + (1 - t)*exp(y)", [*tangents, "H1"], unfold="m")]


@lemma("xlogy.pinsker", "xlogy(p, p/q) - p + q >= L*abs(p - q) - L**2*(p + 2*q)/6", ENTRIES, minor=True)
def one_term_of_a_divergence(proof: Proof) -> Using:
    """The key step of Pinsker's inequality, with the square bounded by its tangent."""
    curve = proof.have("xlogy(p, p/q) - p + q >= 3*(p - q)**2/(2*(p + 2*q))")
    proof.let("d", "abs(p - q)")
    proof.let("w", "p + 2*q")
    tangent = proof.have("3*d**2/(2*w) >= L*d - L**2*w/6", proof.have("w > 0", ["H1", "H2"]), unfold=[])
    return [curve, tangent, proof.have("d**2 == (p - q)**2", [])]


@lemma("pinsker", "2*TV(p, q)**2 <= KL(p, q)", PAIR)
def pinskers_inequality(proof: Proof) -> Using:
    """Pinsker's inequality. Each term is above a square over (p + 2q)/3, and those weights add up to 1."""
    proof.let("w", "(p + 2*q)/3")
    proof.let("L", "2*TV(p, q)")
    with proof.fix("i in I"):
        square = proof.apply("xlogy.pinsker", {"p": "p[i]", "q": "q[i]", "L": "L"}, PAIR)
    total = proof.have("KL(p, q) >= L*sum(abs(p - q)) - L**2/2", [square, "p", "q"], unfold="KL")
    return [proof.have("2*TV(p, q)**2 <= KL(p, q)", total, unfold=["L", "TV"])]


@lemma(
    "xlogy.convex",
    "xlogy(t*p + (1 - t)*u, (t*p + (1 - t)*u)/(t*q + (1 - t)*v)) <= t*xlogy(p, p/q) + (1 - t)*xlogy(u, u/v)",
    {"signs": "p >= 0 and u >= 0 and q > 0 and v > 0", "mix": "0 <= t <= 1"},
    minor=True,
)
def a_term_of_a_divergence_is_convex(proof: Proof) -> Using:
    """Both terms lie above the tangent at the ratio of the mixtures."""
    proof.let("m", "t*p + (1 - t)*u")
    proof.let("n", "t*q + (1 - t)*v")
    signs = proof.have("m >= 0 and n > 0")
    claim = "xlogy(m, m/n) <= t*xlogy(p, p/q) + (1 - t)*xlogy(u, u/v)"
    with proof.suppose("m > 0"):
        each = [
            proof.apply("xlogy.tangents", {"p": x, "q": y, "c": "m/n"}, [signs, "signs"])
            for x, y in ("pq", "uv")
        ]
        mixed = proof.have(
            "t*xlogy(p, p/q) + (1 - t)*xlogy(u, u/v) >= m*log(m/n) + m - m/n*n",
            [*each, "mix", proof.unfold("m"), proof.unfold("n")],
            unfold=[],
        )
        some = proof.have(claim, [mixed, signs], unfold=[])
    with proof.suppose("m == 0"):
        none = proof.have(claim, proof.have("t*p == 0 and (1 - t)*u == 0"), unfold=[])
    return [proof.have(claim, [some, none, signs], unfold=[]), signs]


@lemma(
    "kl.convex",
    "KL(t*p + (1 - t)*u, t*q + (1 - t)*v) <= t*KL(p, q) + (1 - t)*KL(u, v)",
    {
        "vectors": "p, q, u, v in Real(I)",
        "signs": "p >= 0 and u >= 0 and q > 0 and v > 0",
        "mix": "0 <= t <= 1",
    },
)
def the_divergence_is_convex(proof: Proof) -> Using:
    """The divergence is convex in both arguments, since each of its terms is."""
    with proof.fix("i in I"):
        each = proof.apply("xlogy.convex", {x: f"{x}[i]" for x in "pquv"}, ["signs", "mix"])
    return [each]


HELLINGER = "sum((sqrt(p) - sqrt(q))**2)"
BOTH = {"p": "p in Simplex(I)", "q": "q in Simplex(I)"}


@lemma("le-cam", f"TV(p, q)**2 <= {HELLINGER}*(1 - {HELLINGER}/4)", BOTH)
def le_cams_inequality(proof: Proof) -> Using:
    """Le Cam's inequality, by Cauchy-Schwarz: p - q is the difference of the roots times their sum."""
    proof.let("x", "abs(sqrt(p) - sqrt(q))")
    proof.let("y", "sqrt(p) + sqrt(q)")
    proof.let("H", HELLINGER)
    product = proof.have("x @ y == 2*TV(p, q)", proof.have("x*y == abs(p - q)", ["p", "q"]), unfold="TV")
    first = proof.have("sum(x**2) == H", proof.have("x**2 == (sqrt(p) - sqrt(q))**2", []), unfold="H")
    second = proof.have("sum(y**2) == 4 - H", ["p", "q"])
    return [
        proof.have(
            "TV(p, q)**2 <= H*(1 - H/4)", [proof.apply("cauchy-schwarz"), product, first, second], unfold=[]
        )
    ]


@lemma("logsumexp.shift", "logsumexp(x) - logsumexp(y) <= max(x - y)", VECTORS)
def logsumexp_stretches_nothing(proof: Proof) -> Using:
    """Log-sum-exp is monotone, and adding a constant to each entry adds it to the whole."""
    proof.let("c", "max(x - y)")
    each = proof.have("exp(x) <= exp(c)*exp(y)", proof.have("x <= c + y", []), unfold=[])
    total = proof.have("sum(exp(x)) <= exp(c)*sum(exp(y))", each, unfold=[])
    return [proof.have("logsumexp(x) - logsumexp(y) <= c", total, unfold="logsumexp")]


@lemma(
    "logsumexp.convex",
    "logsumexp(t*x + (1 - t)*y) <= t*logsumexp(x) + (1 - t)*logsumexp(y)",
    VECTORS | {"mix": "0 <= t <= 1"},
)
def logsumexp_is_convex(proof: Proof) -> Using:
    """Log-sum-exp is convex, since exp is: shift both vectors until their exponentials add up to 1."""
    proof.let("a", "logsumexp(x)")
    proof.let("b", "logsumexp(y)")
    ones = proof.have("sum(exp(x - a)) == 1 and sum(exp(y - b)) == 1", [])
    with proof.fix("i in I"):
        each = proof.apply("exp.convex", {"x": "x[i] - a", "y": "y[i] - b"}, "mix")
    total = proof.have("sum(exp(t*(x - a) + (1 - t)*(y - b))) <= 1", [each, ones], unfold=[])
    return [proof.apply("logsumexp.below", {"x": "t*x + (1 - t)*y", "c": "t*a + (1 - t)*b"}, total)]


@lemma(
    "hoeffding",
    "log(E(p, exp(h*x))) <= h*E(p, x) + h**2/8",
    {"p": "p in Simplex(I)", "x": "x in Real(I)", "range": "0 <= x <= 1"},
)
def hoeffdings_lemma(proof: Proof) -> Using:
    """Hoeffding's lemma. By convexity a coin with the same mean is the worst case."""
    proof.let("m", "E(p, x)")
    with proof.fix("i in I"):
        each = proof.apply("exp.convex", {"t": "x[i]", "x": "h", "y": 0}, "range")
    total = proof.have("E(p, exp(h*x)) <= 1 - m + m*exp(h)", [each, "p"])
    positive = proof.apply("mean.positive", {"x": "exp(h*x)"}, "p")
    coin = proof.apply("hoeffding.coin", {"p": "m"}, ["p", "range"])
    return [proof.have("log(E(p, exp(h*x))) <= h*m + h**2/8", [total, positive, coin], unfold=[])]
