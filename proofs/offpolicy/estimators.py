"""What inverse propensity weighting estimates, with an indicator and with a kernel."""

import sympy as sp

import verify
from verify.offpolicy import KERNELS, Context, Model, Piecewise, derived, expand

h = sp.Symbol("h", positive=True)


@verify.claim("offpolicy.discrete-ipw")
def discrete_ipw() -> verify.Result:
    """A row has context x, treatment t and outcome y[k] with probability p*Q*P. Dividing by Q cancels the
    logging policy, and leaves the mean outcome of the treatments that `target` marks. Q may be 0
    at the others."""
    proof = verify.Proof(
        "sum(p[x]*Q[x, t]*P[x, t, k] * y[k]*quotient(target[x, t], Q[x, t]) for x in X for t in T for k in Y)"
        " == sum(p[x]*target[x, t] * P[x, t, k]*y[k] for x in X for t in T for k in Y)",
        given={"overlap": "all(Q[x, t] > 0 or target[x, t] == 0 for x in X for t in T)"},
    )
    with proof.fix("x in X, t in T"):
        cancels = proof.have("Q[x, t]*quotient(target[x, t], Q[x, t]) == target[x, t]")
    return proof.qed(using=cancels)


@verify.claim("offpolicy.indicator-vanishes.no-match")
def no_match() -> verify.Result:
    """The indicator is 0 wherever the treatment is not the target, so with no match the estimate is 0."""
    proof = verify.Proof(
        "sum(y[i]*match[i]/Q[i] for i in I)/len(I) == 0",
        given={
            "positive": "all(Q[i] > 0 for i in I)",
            "indicator": "all(match[i] == 0 or t[i] == tau[i] for i in I)",
            "missed": "all(t[i] != tau[i] for i in I)",
        },
    )
    return proof.qed(using=proof.have("all(match[i] == 0 for i in I)"))


@verify.claim("offpolicy.indicator-vanishes", expect="conditional")
def indicator_vanishes() -> verify.Result:
    """The cause is that the logged treatment is continuous. The target policy is deterministic."""
    return verify.cite(
        "If the logged treatment has a density given x, the mean of y*[t = tau(x)]/Q is 0 almost surely.",
        "a density gives each point probability 0, and so does a finite union of such events",
        using=[no_match()],
    )


@verify.claim("offpolicy.estimator.finite")
def kernel_mean_is_free_of_the_logging_policy() -> verify.Result:
    """On cells of treatments with widths dt, the density Q of the draw cancels the Q in the weight. What is
    left is the outcome averaged by the kernel."""
    return verify.prove(
        "sum(p[x]*Q[x, t]*dt[t] * K[x, t]/h/Q[x, t] * m[x, t] for x in X for t in T)"
        " == sum(p[x] * K[x, t]*m[x, t]*dt[t]/h for x in X for t in T)",
        given=["h > 0", "all(Q[x, t] > 0 for x in X for t in T)"],
    )


@verify.claim("offpolicy.estimator", expect="conditional")
def kernel_mean() -> verify.Result:
    """Substituting t = tau + h*u absorbs the 1/h. A symmetric kernel has K(-u) = K(u), and the mean over x
    of this integral is the estimator's mean."""
    t, u, tau = sp.symbols("t u tau", real=True)
    K, Q, m = sp.symbols("K Q m", cls=sp.Function)
    mean = sp.Integral(Q(t) * K((tau - t) / h) / (h * Q(t)) * m(t), (t, -sp.oo, sp.oo))
    return derived(
        "Where Q > 0 across the window, E[w*y | x]",
        mean.transform(t, (tau + h * u, u)),
        sp.Integral(K(-u) * m(tau + h * u), (u, -sp.oo, sp.oo)),
        by="sympy's change of variable in an integral",
    )


@verify.claim("offpolicy.kernel-constants", expect="certified")
def polynomial_kernels() -> verify.Result:
    """The second moment sets the bias, and the integral of K**2 sets the variance."""
    constants = {"epanechnikov": ("1/5", "3/5"), "box": ("1/3", "1/2"), "triangular": ("1/6", "2/3")}
    return verify.every(
        KERNELS[name].check(second_moment=second_moment, roughness=roughness)
        for name, (second_moment, roughness) in constants.items()
    )


@verify.claim("offpolicy.kernel-constants.gaussian", expect="conditional")
def gaussian_kernel() -> verify.Result:
    """The Gaussian kernel is no piecewise polynomial, so its integrals are sympy's."""
    found = expand("gaussian")
    integrals = {
        "K": (found.mass, 1),
        "u**2*K": (found.second_moment, 1),
        "K**2": (found.roughness, 1 / (2 * sp.sqrt(sp.pi))),
    }
    return verify.every(
        derived(f"For the Gaussian kernel, the integral of {name}", *values, by="sympy's integrals")
        for name, values in integrals.items()
    )


@verify.claim("offpolicy.clipping.mean")
def clipping_scales_the_mean() -> verify.Result:
    """The density Q no longer cancels. A treatment whose propensity is below theta keeps only the share
    Q/theta of its part in the mean, and that is the bias of clipping."""
    proof = verify.Proof("Q/max(Q, theta) == min(1, Q/theta)", given={"Q": "Q >= 0", "theta": "theta > 0"})
    product = verify.prove("min(1, c)*max(Q, theta) == Q", given=["theta > 0", "c*theta == Q"])
    divide = verify.prove("Q/d == q", given=["d > 0", "q*d == Q"])
    cleared = proof.apply(product, {"c": "Q/theta"}, "theta")
    names = {"d": "max(Q, theta)", "q": "min(1, Q/theta)"}
    return proof.qed(using=proof.apply(divide, names, [cleared, "theta"]))


@verify.claim("offpolicy.clipping.second-moment")
def clipping_cannot_raise_the_second_moment() -> verify.Result:
    """Outcome i has probability p[i], and a[i] is its K*y/h. A larger divisor makes each square smaller."""
    proof = verify.Proof(
        "sum(p[i]*(a[i]/max(Q[i], theta))**2 for i in I) <= sum(p[i]*(a[i]/Q[i])**2 for i in I)",
        given={"weights": "all(p[i] >= 0 for i in I)", "positive": "all(Q[i] > 0 for i in I)"},
    )
    shrinks = verify.prove("(a/c)**2 <= (a/q)**2", given=["q > 0", "c >= q"])
    with proof.fix("i in I"):
        each = proof.apply(shrinks, {"a": "a[i]", "q": "Q[i]", "c": "max(Q[i], theta)"}, "positive")
    return proof.qed(using=[each, "weights"])


@verify.claim("offpolicy.clipping.example", expect="certified")
def clipping_example() -> verify.Result:
    """Half of the window has density 1/10. Clipping at 1/2 keeps a fifth of that half, so the mean of the
    constant outcome 1 falls to 3/5, while the second moment falls to under a seventh of what it was."""
    model = Model(Context(Piecewise([-1, 0, 1], ["1/10", "9/10"]), mean=1, target=0))
    return verify.every(
        [
            model.moments(up_to=1, mean=1, second_moment=10 / (3 * h)),
            model.moments(up_to=1, clip="1/2", mean="3/5", second_moment=34 / (75 * h)),
        ]
    )
