"""The classical inequalities between sums."""

from verify.symbolic.lemmas import fact, lemma
from verify.symbolic.script import Proof
from verify.symbolic.steps import Using

VECTORS = {"vectors": "x, y in Real(I)"}
WEIGHTED = VECTORS | {"w": "w in Real(I)", "weights": "w >= 0"}
MEAN = {"p": "p in Simplex(I)", "x": "x in Real(I)"}
POSITIVE = VECTORS | {"positive": "x > 0 and y > 0"}

fact("cauchy-schwarz", "(x @ y)**2 <= sum(x**2)*sum(y**2)", VECTORS, "The Cauchy-Schwarz inequality.")
fact(
    "cauchy-schwarz.weighted",
    "sum(w*x*y)**2 <= sum(w*x**2)*sum(w*y**2)",
    WEIGHTED,
    "The Cauchy-Schwarz inequality, with weights.",
)
fact(
    "holder.sup",
    "abs(x @ y) <= norm(x, 1)*norm(y, inf)",
    VECTORS,
    "Hölder's inequality, for the 1-norm and the sup norm.",
)
fact(
    "jensen.square",
    "E(p, x)**2 <= E(p, x**2)",
    MEAN,
    "Jensen's inequality for the square: a variance is nonnegative.",
)
fact("jensen.exp", "exp(E(p, x)) <= E(p, exp(x))", MEAN, "Jensen's inequality for exp.")
fact(
    "mean.positive",
    "E(p, x) > 0",
    MEAN | {"positive": "x > 0"},
    "A mean of positive numbers is positive.",
    minor=True,
)
fact(
    "root.triangle",
    "sqrt(a + b + 2*c) <= sqrt(a) + sqrt(b)",
    ["a >= 0", "b >= 0", "c**2 <= a*b", "a + b + 2*c >= 0"],
    "Cauchy-Schwarz gives the triangle inequality.",
    minor=True,
)


@lemma("jensen.log", "E(p, log(x)) <= log(E(p, x))", MEAN | {"positive": "x > 0"})
def jensen_for_log(proof: Proof) -> Using:
    """Jensen's inequality for log: a geometric mean is at most the arithmetic one."""
    positive = proof.apply("mean.positive")
    proof.let("m", "E(p, x)")
    tangent = proof.have("log(x) <= log(m) + x/m - 1", [proof.have("m > 0", positive), "positive"], unfold=[])
    return [
        proof.have("E(p, log(x)) <= log(m) + E(p, x)/m - 1", [tangent, "p"], unfold="E"),
        proof.have("E(p, x)/m == 1", positive),
    ]


@lemma("jensen.sqrt", "E(p, sqrt(x)) <= sqrt(E(p, x))", MEAN | {"nonnegative": "x >= 0"})
def jensen_for_roots(proof: Proof) -> Using:
    """Jensen's inequality for the square root."""
    squares = proof.apply("jensen.square", {"x": "sqrt(x)"})
    return [proof.have("E(p, sqrt(x))**2 <= E(p, x)", [squares, "nonnegative"])]


@lemma("minkowski.weighted", "sqrt(sum(w*(x + y)**2)) <= sqrt(sum(w*x**2)) + sqrt(sum(w*y**2))", WEIGHTED)
def minkowski_for_squares(proof: Proof) -> Using:
    """Minkowski's inequality: a weighted 2-norm obeys the triangle inequality."""
    inner = proof.apply("cauchy-schwarz.weighted")
    whole = proof.have("sum(w*(x + y)**2) >= 0", "weights")
    parts = {"a": "sum(w*x**2)", "b": "sum(w*y**2)", "c": "sum(w*x*y)"}
    return [proof.apply("root.triangle", parts, [inner, whole, "weights"])]


@lemma(
    "mean.range",
    "abs((p - q) @ x) <= TV(p, q)*(b - a)",
    MEAN | {"q": "q in Simplex(I)", "range": "a <= x <= b"},
)
def two_means_of_a_bounded_variable(proof: Proof) -> Using:
    """Two means differ by at most the total variation times the range. Center x, and bound each term."""
    centered = proof.have("(p - q) @ x == (p - q) @ (x - (a + b)/2)", ["p", "q"])
    return [centered, proof.have("abs((p - q)*(x - (a + b)/2)) <= abs(p - q)*(b - a)/2", "range")]


fact("exp.tangent", "exp(x) >= exp(y)*(1 + x - y)", [], "exp lies above its tangents.", minor=True)


@lemma("young", "a*b <= a**r/r + b**s/s", ["a > 0", "b > 0", "r > 0", "s > 0", "1/r + 1/s == 1"])
def youngs_inequality(proof: Proof) -> Using:
    """Young's inequality. Both powers lie above the tangent of exp at log(a*b)."""
    tangent = "{0}**{1} >= a*b*(1 + {1}*log({0}) - log(a) - log(b))"
    below = [
        proof.apply("exp.tangent", {"x": f"{r}*log({a})", "y": "log(a) + log(b)"}) for a, r in ("ar", "bs")
    ]
    product = proof.have("exp(log(a) + log(b)) == a*b", ["H1", "H2"])
    return [
        *(
            proof.have(tangent.format(*each), [step, product])
            for each, step in zip(("ar", "bs"), below, strict=True)
        ),
        "H3",
        "H4",
        "H5",
    ]


@lemma("power.scaled", "exp(log(a) - log(A)/r)**r == a**r/A", ["a > 0", "A > 0", "r > 0"], minor=True)
def a_scaled_power(proof: Proof) -> Using:
    """The r-th power of a/A**(1/r)."""
    return [proof.apply("equal.values", {"f(x)": "exp(x)", "a": "r*log(A)/r", "b": "log(A)"}), "H2"]


@lemma(
    "young.scaled",
    "a*b <= A**(1/r)*B**(1/s)*(a**r/A/r + b**s/B/s)",
    {
        "positive": "a > 0 and b > 0 and A > 0 and B > 0",
        "exponents": "r > 0 and s > 0",
        "conjugate": "1/r + 1/s == 1",
    },
    minor=True,
)
def youngs_inequality_at_any_scale(proof: Proof) -> Using:
    """Young's inequality, for a/A**(1/r) and b/B**(1/s)."""
    proof.let("u", "exp(log(a) - log(A)/r)")
    proof.let("v", "exp(log(b) - log(B)/s)")
    young = proof.apply(youngs_inequality, {"a": "u", "b": "v"}, ["exponents", "conjugate"])
    powers = [
        proof.apply("power.scaled", where, ["positive", "exponents"])
        for where in ({}, {"a": "b", "A": "B", "r": "s"})
    ]
    scaled = proof.have("u*v <= a**r/A/r + b**s/B/s", [young, *powers])
    product = proof.have("a*b == A**(1/r)*B**(1/s)*(u*v)", "positive")
    return [proof.have("a*b <= A**(1/r)*B**(1/s)*(a**r/A/r + b**s/B/s)", [scaled, product], unfold=[])]


@lemma(
    "holder",
    "x @ y <= sum(x**r)**(1/r)*sum(y**s)**(1/s)",
    POSITIVE | {"exponents": "r > 0 and s > 0", "conjugate": "1/r + 1/s == 1"},
)
def holders_inequality(proof: Proof) -> Using:
    """Hölder's inequality. Scale both vectors to norm 1, and add up Young's inequality."""
    proof.let("X", "sum(x**r)")
    proof.let("Y", "sum(y**s)")
    sizes = proof.have("X > 0 and Y > 0", [])
    with proof.fix("i in I"):
        young = proof.apply(
            "young.scaled",
            {"a": "x[i]", "b": "y[i]", "A": "X", "B": "Y"},
            [sizes, "positive", "exponents", "conjugate"],
        )
    total = proof.have("x @ y <= X**(1/r)*Y**(1/s)*(sum(x**r)/X/r + sum(y**s)/Y/s)", young, unfold=[])
    one = proof.have(
        "sum(x**r)/X/r + sum(y**s)/Y/s == 1",
        [sizes, proof.unfold("X"), proof.unfold("Y"), "conjugate"],
        unfold=[],
    )
    return [proof.have("x @ y <= X**(1/r)*Y**(1/s)", [total, one], unfold=[])]


CONVEX = (
    "all(f(t*a + (1 - t)*b) <= t*f(a) + (1 - t)*f(b)"
    " for a in Real for b in Real for t in Real if 0 <= t <= 1)"
)


@lemma(
    "convex.chord",
    "(b - a)*f(m) <= (b - m)*f(a) + (m - a)*f(b)",
    {"f": "f in Function(Real, Real)", "convex": CONVEX, "between": "a < m < b"},
    minor=True,
)
def below_the_chord(proof: Proof) -> Using:
    """A convex function lies below its chords."""
    proof.let("t", "(b - m)/(b - a)")
    below = proof.apply("convex", {"a": "a", "b": "b", "t": "t"}, "between")
    same = proof.apply("equal.values", {"a": "t*a + (1 - t)*b", "b": "m"}, "between")
    return [proof.have("f(m) <= t*f(a) + (1 - t)*f(b)", [below, same], unfold=[]), "between"]


@lemma(
    "mean.pairs",
    "E(p, h) >= 0",
    {
        "p": "p in Simplex(I)",
        "vectors": "d, h in Real(I)",
        "centered": "E(p, d) == 0",
        "level": "all(h[i] == 0 for i in I if d[i] == 0)",
        "pairs": "all(d[j]*h[i] >= d[i]*h[j] for i in I for j in I if d[i] < 0 < d[j])",
    },
    minor=True,
)
def a_mean_from_pairs(proof: Proof) -> Using:
    """If no chord across 0 passes below the origin, some line through the origin lies below every point."""
    with proof.suppose("any(d[j] > 0 for j in I)"):
        proof.let("c", "min(h[j]/d[j] for j in I if d[j] > 0)")
        least = proof.describe("c", [])
        attained = proof.obtain("j in I", "d[j] > 0 and h[j] == c*d[j]", least)
        right = proof.have("all(h[i] >= c*d[i] for i in I if d[i] > 0)", least, unfold=[])
        left = proof.have("all(h[i] >= c*d[i] for i in I if d[i] < 0)", [attained, "pairs"], unfold=[])
        line = proof.have("h >= c*d", [left, right, "level"], unfold=[])
        some = proof.have("E(p, h) >= 0", [line, "centered", "p"])
    with proof.suppose("d <= 0"):
        unused = proof.have("p*d == 0", ["p", "centered"])
        none = proof.have("E(p, h) >= 0", proof.have("p*h == 0", [unused, "level"]))
    return [some, none]


@lemma(
    "jensen",
    "f(E(p, x)) <= E(p, [f(x[i]) for i in I])",
    MEAN | {"f": "f in Function(Real, Real)", "convex": CONVEX},
)
def jensens_inequality(proof: Proof) -> Using:
    """Jensen's inequality, for any convex function. The chords across the mean give a supporting line."""
    proof.let("m", "E(p, x)")
    with proof.fix("i in I, j in I"), proof.suppose("x[i] < m < x[j]"):
        chords = proof.apply(below_the_chord, {"a": "x[i]", "b": "x[j]", "m": "m"}, "convex")
    with proof.fix("i in I"), proof.suppose("x[i] == m"):
        level = proof.apply("equal.values", {"a": "x[i]", "b": "m"}, [])
    where = {"d": "x - m", "h[i]": "f(x[i]) - f(m)"}
    return [proof.apply("mean.pairs", where, [chords, level, "p"]), "p"]
