"""Kallus and Zhou's experiment one: x is uniform on [0, 1], y = 2*|x - t|**1.5 + 0.2*noise, tau = beta*x."""

from functools import cache

import sympy as sp

import verify
from verify.offpolicy import ExperimentOne, confirm_by_simulation, derived, self_normalized, weights

h, n, u, x = sp.symbols("h n u x", positive=True)
THREE_HALVES = sp.Rational(3, 2)
INTEGRALS = "sympy's integrals"


def outcome(distance: sp.Expr) -> sp.Expr:
    return 2 * sp.Abs(distance) ** THREE_HALVES


@cache
def moments() -> tuple[sp.Expr, sp.Expr]:
    """The plain estimator's mean and n times its variance, at beta = 1 with t uniform on [-0.5, 1.3].

    For h <= 0.3 each window lies in that range, and the outcome depends on t - x = h*u alone.
    """
    kernel, density, noise = 3 * (1 - u**2) / 4, 1 / sp.Rational("1.8"), sp.Rational("0.2") ** 2
    mean, square = (
        2 * sp.integrate(sp.expand(integrand), (u, 0, 1))
        for integrand in (kernel * outcome(h * u), kernel**2 * (outcome(h * u) ** 2 + noise) / (h * density))
    )
    return mean, sp.expand(square - mean**2)


@verify.claim("offpolicy.experiment-one", expect="conditional")
def value() -> verify.Result:
    """The factor |1 - beta|**1.5 comes out of the integral over x."""
    beta = sp.Symbol("beta", real=True)
    factor, rest = outcome(x * (1 - beta)).as_independent(x)
    subject = "With x uniform on [0, 1] and E[y | t, x] = 2*|x - t|**1.5, the value of tau = beta*x"
    found = factor * sp.integrate(rest, (x, 0, 1))
    return derived(subject, found, 4 * sp.Abs(1 - beta) ** THREE_HALVES / 5, by=INTEGRALS)


@verify.claim("offpolicy.experiment-one.least")
def least_at_one() -> verify.Result:
    """The value is 0 at beta = 1, and positive elsewhere."""
    terms = {"V": "4/5*abs(1 - beta)*sqrt(abs(1 - beta))"}
    proof = verify.Proof("V > 0", given=["beta != 1"], let=terms)
    positive = proof.apply(verify.prove("a*sqrt(a) > 0", given=["a > 0"]), {"a": "abs(1 - beta)"})
    return verify.every([verify.prove("V == 0", given=["beta == 1"], let=terms), proof.qed(using=positive)])


@verify.claim("offpolicy.experiment-one.moments", expect="conditional")
def rough_at_the_optimum() -> verify.Result:
    """At beta = 1 the outcome has no second derivative at the target. So the bias is of order h**1.5, the
    best bandwidth n**(-1/4) and the error n**(-3/4): the usual laws do not hold in this experiment."""
    mean, variance = moments()
    error = mean**2 + variance.coeff(h, -1) / (n * h)
    best = sp.solve(sp.expand(h**2 * sp.diff(error, h)), h**4)[0] ** sp.Rational(1, 4)
    formulas = {
        "the bias": (mean, 8 * h**THREE_HALVES / 15),
        "n times the variance": (variance, 27 / (625 * h) + 27 * h**2 / 80 - 64 * h**3 / 225),
        "the bandwidth with the least leading error": (best, (81 / (1600 * n)) ** sp.Rational(1, 4)),
        "the power of n in that error": (
            sp.factor(error.subs(h, best)).as_coeff_exponent(n)[1],
            -THREE_HALVES / 2,
        ),
    }
    setting = "In experiment one with beta = 1, uniform logging, the Epanechnikov kernel and h <= 0.3"
    return verify.every(derived(f"{setting}, {name}", *pair, by=INTEGRALS) for name, pair in formulas.items())


@verify.claim("offpolicy.experiment-one.simulated", expect="tested")
def simulated_moments() -> verify.Result:
    """Simulation confirms the mean and variance that sympy found."""
    rows, repeats, seed = 300, 2000, 1
    log = ExperimentOne().sample(rows * repeats, seed)
    estimates = (weights(log, 0.2) * log.outcome).reshape(repeats, rows).mean(axis=1)
    mean, variance = (float(moment.subs(h, 0.2)) for moment in moments())
    subject = f"experiment one's plain estimate at beta = 1, n = {rows} and h = 0.2"
    return confirm_by_simulation(subject, estimates, mean, variance / rows, seed=seed)


@verify.claim("offpolicy.experiment-one.curve", expect="tested")
def estimates_follow_the_value() -> verify.Result:
    """With either logging policy, the estimates trace the true value across beta."""
    seed = 1
    return verify.tested(
        "With 50,000 rows, h = 0.05 and either logging policy, the self-normalized estimate is within "
        "0.05 of 0.8*|1 - beta|**1.5 for beta = 0, 0.25, ..., 1.25.",
        (
            abs(self_normalized(study.sample(50_000, seed, beta=k / 4), 0.05).value - study.value(k / 4))
            <= 0.05
            for study in map(ExperimentOne, ("uniform", "normal"))
            for k in range(6)
        ),
        seed=seed,
    )
