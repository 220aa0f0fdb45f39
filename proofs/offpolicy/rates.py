"""Bias, variance, the best bandwidth, and convergence."""

from fractions import Fraction

import sympy as sp

import verify
from verify.offpolicy import Context, Model, Piecewise, derived, expand

h, n = sp.symbols("h n", positive=True)

KERNEL_NAMES = ("epanechnikov", "box", "triangular", "gaussian")
TAYLOR = "sympy's integrals of a Taylor polynomial against the kernel"
SMOOTH = (
    "With no confounding, a symmetric density K with finite kappa2 and R, Q bounded below across the window, "
    "a dominated continuous m'', and Q and a bounded E[y**2] continuous"
)
BEST = {"h": "h > 0", "n": "n > 0", "best": "4*B**2*n*h**5 == C"}
ERROR = {"error": "B**2*h**4 + C/(n*h)"}


def parabola(noise: int = 1) -> Model:
    """t is uniform on [-1, 1], y = 1 + t**2 plus noise, and the target is 0, so V = 1."""
    return Model(Context(Piecewise.uniform(-1, 1), mean=[1, 0, 1], target=0, noise=noise))


@verify.claim("offpolicy.bias.remainder")
def bias_with_remainder() -> verify.Result:
    """The kernel puts mass k[i] at u[i]. Unit mass cancels m0 and symmetry cancels the slope, so the bias is
    the curvature term, to within Taylor's remainder r."""
    proof = verify.Proof(
        "abs(sum(k[i]*m[i] for i in I) - m0 - kappa*m2*h**2/2) <= e*kappa*h**2",
        given={
            "weights": "all(k[i] >= 0 for i in I)",
            "mass": "sum(k[i] for i in I) == 1",
            "symmetric": "sum(k[i]*u[i] for i in I) == 0",
            "remainder": "all(abs(r[i]) <= e*(h*u[i])**2 for i in I)",
        },
        let={"kappa": "sum(k[i]*u[i]**2 for i in I)", "m[i]": "m0 + m1*h*u[i] + m2*(h*u[i])**2/2 + r[i]"},
    )
    left = proof.have(
        "sum(k[i]*m[i] for i in I) - m0 - kappa*m2*h**2/2 == sum(k[i]*r[i] for i in I)", ["mass", "symmetric"]
    )
    above = proof.have("sum(k[i]*r[i] for i in I) <= e*kappa*h**2", ["weights", "remainder"])
    below = proof.have("sum(k[i]*r[i] for i in I) >= -e*kappa*h**2", ["weights", "remainder"])
    return proof.qed(using=[left, above, below])


@verify.claim("offpolicy.bias.kernels", expect="conditional")
def leading_bias() -> verify.Result:
    """Each kernel's leading bias is half its second moment, times h**2, times m2: the mean over x of the
    outcome's second derivative at the target."""
    expansions = {name: expand(name) for name in KERNEL_NAMES}
    return verify.every(
        derived(
            f"The {name} kernel's leading bias", x.bias, x.second_moment / 2 * x.symbols[2] * h**2, by=TAYLOR
        )
        for name, x in expansions.items()
    )


@verify.claim("offpolicy.bias", expect="conditional")
def bias() -> verify.Result:
    """The remainder's share vanishes as h does, and domination lets the limit pass the integrals."""
    return verify.cite(
        f"{SMOOTH}, the bias is B*h**2 + o(h**2), where B = (kappa2/2) * E m''(tau(x), x).",
        "Taylor's theorem and dominated convergence (Kallus and Zhou, Theorem 1)",
        using=[bias_with_remainder(), leading_bias()],
    )


@verify.claim("offpolicy.variance.remainder")
def second_moment_with_remainder() -> verify.Result:
    """Cell i of the window is h*du[i] wide, and has the density Q[i], the kernel value K[i] and the mean
    squared outcome y2[i]. If y2/Q stays within e of its value g at the target, then h times the second moment
    of w*y is within e*R of g*R."""
    proof = verify.Proof(
        "abs(h*second - g*R) <= e*R",
        given={
            "h": "h > 0",
            "widths": "all(du[i] >= 0 for i in I)",
            "overlap": "all(Q[i] > 0 for i in I)",
            "close": "all(abs(y2[i]/Q[i] - g) <= e for i in I)",
        },
        let={
            "second": "sum(Q[i]*h*du[i] * (K[i]/h/Q[i])**2 * y2[i] for i in I)",
            "R": "sum(K[i]**2*du[i] for i in I)",
        },
    )
    proof.let("smoothed", "sum(K[i]**2*du[i]*y2[i]/Q[i] for i in I)")
    cancels = proof.have("h*second == smoothed", ["h", "overlap"])
    lemma = verify.prove(
        "abs(sum(k[i]*x[i] for i in I) - g*sum(k[i] for i in I)) <= e*sum(k[i] for i in I)",
        given=["all(k[i] >= 0 for i in I)", "all(abs(x[i] - g) <= e for i in I)"],
    )
    near = proof.apply(lemma, {"k[i]": "K[i]**2*du[i]", "x[i]": "y2[i]/Q[i]"}, ["widths", "close"])
    return proof.qed(using=[cancels, near])


@verify.claim("offpolicy.variance.kernels", expect="conditional")
def leading_variance() -> verify.Result:
    """g is the mean over x of E[y**2]/Q at the target. Squaring the weight leaves one 1/h and one 1/Q."""
    expansions = {name: expand(name) for name in KERNEL_NAMES}
    return verify.every(
        derived(
            f"The {name} kernel's leading variance",
            x.variance,
            x.roughness * x.symbols[3] / (n * h),
            by=TAYLOR,
        )
        for name, x in expansions.items()
    )


@verify.claim("offpolicy.variance", expect="conditional")
def variance() -> verify.Result:
    """Only about n*h rows fall in the window, and they set the variance."""
    return verify.cite(
        f"{SMOOTH}, the variance is C/(n*h) + o(1/(n*h)), where C = R * E[E[y**2 | tau, x]/Q(tau, x)].",
        "continuity and dominated convergence (Kallus and Zhou, Theorem 1)",
        using=[second_moment_with_remainder(), leading_variance()],
    )


@verify.claim("offpolicy.variance.exact", expect="certified")
def exact_variance() -> verify.Result:
    """In this model n times the variance is known exactly. It starts with C/h, and the -1 that follows shows
    that the variance's remainder is of order 1/n, however small h is."""
    rest = -1 + 12 * h / 35 - 2 * h**2 / 5 + 2 * h**3 / 35 - h**4 / 25
    return verify.every(
        parabola(noise).moments(up_to=1, mean=1 + h**2 / 5, variance=6 * (1 + noise) / (5 * h) + rest)
        for noise in (0, 1)
    )


@verify.claim("offpolicy.variance.simulated", expect="tested")
def simulated_variance() -> verify.Result:
    """The estimator's values on seeded logs have the exact mean and variance."""
    return parabola().simulate(bandwidth="1/2", rows=50, repeats=5000, seed=1)


@verify.claim("offpolicy.variance.overlap-at-target", expect="refuted", corrected_by="offpolicy.variance")
def overlap_at_the_target_is_enough() -> verify.Result:
    """With y = 1 and Q = 1 at the target, R/(h*Q) gives the second moment 6/5 at h = 1/2. But Q is 1/1000
    further out in the window, where rare rows get huge weights. A smaller h would escape them here; with a
    Gaussian kernel none need do so, as `offpolicy.variance.infinite` shows."""
    density = Piecewise([-1, "-1/4", "1/4", 1, 2], ["1/1000", 1, "1/1000", "997/2000"])
    return Model(Context(density, mean=1, target=0)).moments(bandwidth="1/2", second_moment="6/5")


@verify.claim("offpolicy.variance.infinite", expect="conditional")
def infinite_variance() -> verify.Result:
    """A Gaussian kernel's window has no end. If Q has lighter tails than K**2, the integrand K**2/Q of the
    second moment does not even tend to 0, however large Q is at the target."""
    t, sigma, excess = sp.symbols("t sigma excess", positive=True)
    squared = sp.exp(-(t**2) / h**2)
    normal = squared / sp.exp(-(t**2) / (2 * sigma**2))
    cases = {
        "Q is normal and h**2 = 2*sigma**2": (normal.subs(h, sp.sqrt(2) * sigma), 1),
        "Q is normal and h**2 > 2*sigma**2": (normal.subs(h, sp.sqrt(2 * (1 + excess)) * sigma), sp.oo),
        "Q is proportional to exp(-t**4), for any h": (squared / sp.exp(-(t**4)), sp.oo),
    }
    return verify.every(
        derived(
            f"If {case}, the limit as t grows of K(t/h)**2/Q(t), relative to its value at 0,",
            sp.limit(sp.exp(sp.factor(sp.expand_log(sp.log(ratio)))), t, sp.oo),
            limit,
            by="sympy's limits",
        )
        for case, (ratio, limit) in cases.items()
    )


@verify.claim("offpolicy.bandwidth.balance")
def balance() -> verify.Result:
    """At the bandwidth h = (C/(4*B**2*n))**(1/5), the squared bias is a quarter of the variance."""
    proof = verify.Proof("C/(n*h) == 4*B**2*h**4", given=BEST)
    divide = verify.prove("C/d == q", given=["d > 0", "q*d == C"])
    return proof.qed(using=proof.apply(divide, {"d": "n*h", "q": "4*B**2*h**4"}))


@verify.claim("offpolicy.bandwidth.least")
def best_bandwidth() -> verify.Result:
    """Let h solve 4*B**2*n*h**5 = C. No bandwidth s does better, since its excess error has the factor
    (s - h)**2."""
    proof = verify.Proof("B**2*s**4 + C/(n*s) >= error", given={**BEST, "s": "s > 0"}, let=ERROR)
    proof.let("rest", "s**3 + 2*s**2*h + 3*s*h**2 + 4*h**3")
    positive = proof.have("rest >= 0", ["h", "s"])
    square = proof.apply(verify.prove("a**2*b >= 0", ["b >= 0"]), {"a": "B*(s - h)", "b": "rest"}, positive)
    divide = verify.prove("C/d >= q", given=["d > 0", "q*d <= C"])
    scaled = proof.have("(5*B**2*h**4 - B**2*s**4)*n*s <= C", [square, "n", "best"])
    other = proof.apply(divide, {"d": "n*s", "q": "5*B**2*h**4 - B**2*s**4"}, [scaled, "n", "s"])
    return proof.qed(using=[other, proof.apply(balance, using=list(BEST))])


@verify.claim("offpolicy.bandwidth.value")
def least_error() -> verify.Result:
    """At the best bandwidth the error is (5/4) * (4*B**2*C**4)**(1/5) * n**(-4/5). Taking fifth powers
    clears the roots."""
    proof = verify.Proof("(4*error/5)**5 * n**4 == 4*B**2*C**4", given=BEST, let=ERROR)
    power = verify.prove("(4*(b + v)/5)**5 * n**4 == (4*b)**5 * n**4", given=["v == 4*b"])
    fifth = proof.apply(power, {"b": "B**2*h**4", "v": "C/(n*h)"}, proof.apply(balance))
    return proof.qed(using=[fifth, proof.have("(4*B**2*h**4)**5 * n**4 == 4*B**2*C**4", "best")])


@verify.claim("offpolicy.bandwidth", expect="conditional")
def rate() -> verify.Result:
    """sympy sets the error's derivative to 0. The best bandwidth shrinks as n**(-1/5), and the mean squared
    error as n**(-4/5), whatever the kernel."""
    results = []
    for name in KERNEL_NAMES:
        x = expand(name)
        B, C = x.bias / h**2, x.variance * n * h
        formulas = {
            "best bandwidth, to the fifth power,": (x.bandwidth**5, C / (4 * B**2 * n)),
            "least error has n to the power": (x.rate, sp.Rational(-4, 5)),
        }
        results += [
            derived(f"If m2 != 0, the {name} kernel's {k}", *v, by=TAYLOR) for k, v in formulas.items()
        ]
    return verify.every(results)


@verify.claim("offpolicy.bandwidth.any-curvature", expect="refuted", corrected_by="offpolicy.bandwidth.least")
def formula_for_any_curvature() -> verify.Result:
    """The best bandwidth is meant to solve 4*B**2*n*h**5 = C. If the bias constant B is 0, nothing does."""
    return verify.prove("4*B**2*n * quotient(C, 4*B**2*n) == C", given=["C > 0", "n >= 1"])


@verify.claim("offpolicy.bandwidth.flat")
def no_best_bandwidth_without_curvature() -> verify.Result:
    """With B = 0, doubling any bandwidth lowers the leading error, so none is best."""
    return verify.prove(
        "B**2*(2*h)**4 + C/(n*2*h) < error", given=["B == 0", "C > 0", "n > 0", "h > 0"], let=ERROR
    )


@verify.claim("offpolicy.consistency.chebyshev")
def chebyshev() -> verify.Result:
    """The estimate is v[i] with probability p[i], and `far` marks where it misses V by e or more. The
    chance of that is at most the squared bias plus the variance, over e**2."""
    proof = verify.Proof(
        "e**2*sum(p[i]*far[i] for i in I) <= (mean - V)**2 + sum(p[i]*(v[i] - mean)**2 for i in I)",
        given={
            "weights": "all(p[i] >= 0 for i in I)",
            "total": "sum(p[i] for i in I) == 1",
            "far": "all(far[i] == 0 or (far[i] == 1 and (v[i] - V)**2 >= e**2) for i in I)",
        },
        let={"mean": "sum(p[i]*v[i] for i in I)"},
    )
    each = proof.have("all(e**2*far[i] <= (v[i] - V)**2 for i in I)", "far")
    chain = (
        proof.chain("e**2*sum(p[i]*far[i] for i in I)")
        .le("sum(p[i]*(v[i] - V)**2 for i in I)", [each, "weights"])
        .eq("(mean - V)**2 + sum(p[i]*(v[i] - mean)**2 for i in I)", "total")
    )
    return proof.qed(using=chain)


@verify.claim("offpolicy.consistency", expect="conditional")
def consistency() -> verify.Result:
    """The bias needs h to shrink, and the variance needs n*h to grow. Both are required."""
    return verify.cite(
        f"{SMOOTH}, the estimate tends to V in probability if h tends to 0 and n*h to infinity.",
        "B**2*h**4 + C/(n*h) tends to 0 when h and 1/(n*h) do",
        using=[bias(), variance(), chebyshev()],
    )


@verify.claim("offpolicy.consistency.simulated", expect="tested")
def shrinking_error() -> verify.Result:
    """With h = n**(-1/5), the simulated mean approaches V = 1 and the variance falls, as computed exactly."""
    return verify.every(
        parabola().simulate(bandwidth=Fraction(1, k), rows=k**5, repeats=400, seed=k) for k in (2, 3, 4)
    )


@verify.claim("offpolicy.consistency.fixed-bandwidth", expect="refuted", corrected_by="offpolicy.consistency")
def growing_window_count_is_enough() -> verify.Result:
    """A fixed h = 1/2 makes n*h grow. But the mean stays at 21/20 for every n, while V = 1."""
    return parabola().moments(bandwidth="1/2", bias=0)


@verify.claim("offpolicy.consistency.wrong-limit", expect="conditional")
def wrong_limit() -> verify.Result:
    """At a fixed bandwidth the variance vanishes and the bias stays, so the estimate settles on the wrong
    number."""
    mean = parabola().moments(bandwidth="1/2", mean="21/20")
    limit = verify.cite(
        "With t uniform on [-1, 1], y = 1 + t**2 plus noise, tau = 0 and the Epanechnikov kernel at h = 1/2, "
        "the estimate tends in probability to 21/20, although V = 1.",
        "the weak law of large numbers",
        using=[mean],
    )
    return verify.every([limit, mean])


@verify.claim("offpolicy.generalization.rate")
def generalization_rate() -> verify.Result:
    """Write s = n**(-1/10), so that h = s**2. Bounded linear policies have complexity of order 1/sqrt(n) =
    s**5. The bound's three terms then total O(s), and the complexity term is the slowest."""
    return verify.prove(
        "a*s**5/h**2 + b*s**5/h + c*h**2 <= (a + b + c)*s",
        given=["0 < s", "s <= 1", "b >= 0", "c >= 0"],
        let={"h": "s**2"},
    )


@verify.claim("offpolicy.generalization", expect="conditional")
def generalization() -> verify.Result:
    """The uniform bound is cited, and only the rate that follows from it is proved."""
    return verify.cite(
        "Let |y| <= My, 1/Q <= MQ, K <= MK and K be L-Lipschitz. With probability 1 - delta, each policy's "
        "error is at most L*MQ*My*Rad_n/h**2 + (My*MQ*MK/h)*sqrt(2*log(2/delta)/n) plus the size of its "
        "bias. For bounded linear policies, an O(h**2) bias and h = n**(-1/5), that is O(n**(-1/10)).",
        "Kallus and Zhou, Theorem 5 and Corollary 6",
        using=[generalization_rate()],
    )
