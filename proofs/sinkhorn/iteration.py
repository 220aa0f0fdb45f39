"""Sinkhorn's iteration: fit the rows, then the columns."""

import itertools
from fractions import Fraction

import numpy as np

import verify
from proofs.sinkhorn.notation import KERNEL
from proofs.transport.notation import HALVES, is_coupling, prove_each
from verify import Result, Transport, claim

POSITIVE = {
    "kernel": "all(K[i, j] > 0 for i in I for j in J)",
    "weights": "all(a[i] > 0 and b[j] > 0 for i in I for j in J)",
    "start": "all(s[j] > 0 for j in J)",
}
SWEEP = {
    "fitted[i]": "a[i] / sum(K[i, j] * s[j] for j in J)",
    "swept[j]": "b[j] / sum(K[i, j] * fitted[i] for i in I)",
}


def hilbert(x: str, y: str) -> str:
    """Hilbert's projective distance, which ignores the common factor that scalings leave free."""
    return f"log(max({x}[j] * {y}[k] / ({x}[k] * {y}[j]) for j in J for k in J))"


@claim("sinkhorn.iteration.step")
def each_half_step_fits_one_side() -> Result:
    """For any positive s, dividing a by K s makes the row sums right. For any positive r, dividing b by K^T r
    makes the column sums right."""
    given = {"kernel": POSITIVE["kernel"], "s": POSITIVE["start"], "r": "all(r[i] > 0 for i in I)"}
    rows = "all(sum(fitted[i] * K[i, j] * s[j] for j in J) == a[i] for i in I)"
    columns = "all(sum(r[i] * K[i, j] * swept[j] for i in I) == b[j] for j in J)"
    return prove_each([rows, columns], given, SWEEP | {"swept[j]": "b[j] / sum(K[i, j] * r[i] for i in I)"})


@claim("sinkhorn.iteration", expect="tested")
def the_iteration_converges() -> Result:
    """After 200 sweeps in floats, the kernel certifies the plan as the entropic optimum."""
    rng = np.random.default_rng(0)

    def converges() -> bool:
        (a, b), prices, epsilon = rng.dirichlet(np.ones(4), size=2), rng.random((4, 4)), rng.uniform(0.2, 1)
        kernel, s = np.exp(-prices / epsilon), np.ones(4)
        for _ in range(200):
            r = a / (kernel @ s)
            s = b / (kernel.T @ r)
        plan = r[:, None] * kernel * s
        return Transport(a, b, prices).check_entropic(plan, epsilon, rtol=1e-9).verdict == "certified"

    statement = "On 4 x 4 problems, r <- a/(K s) and then s <- b/(K^T r), repeated, reaches P^lambda."
    return verify.tested(statement, (converges() for _ in range(20)), seed=0)


@claim("sinkhorn.iteration.self-feeding", expect="refuted", corrected_by="sinkhorn.iteration")
def each_scaling_needs_the_other() -> Result:
    """If each scaling is fed back into itself, a fixed point need not give a plan: this one has mass
    47/49."""
    given = [
        "all(r[i] == a[i] / sum(K[i, j] * r[j] for j in I) for i in I)",
        "all(s[j] == b[j] / sum(K[i, j] * s[i] for i in I) for j in I)",
        "sum(a[i] for i in I) == 1 and sum(b[j] for j in I) == 1",
    ]
    point = {
        "K": KERNEL,
        "a": ["33/98", "65/98"],
        "b": ["65/98", "33/98"],
        "r": ["3/7", "5/7"],
        "s": ["5/7", "3/7"],
    }
    return verify.refute(
        is_coupling("P", "a", "b", "II"), given, let={"P[i, j]": "r[i] * K[i, j] * s[j]"}, at=point
    )


@claim("sinkhorn.iteration.simultaneous", expect="refuted", corrected_by="sinkhorn.iteration")
def the_updates_must_alternate() -> Result:
    """Updating both scalings at once can swing forever between (r, s) and (x, y), here with masses 3 and
    1/3."""
    given = ["sum(a[i] for i in I) == 1 and sum(b[j] for j in J) == 1"]
    for (rows, columns), (old_rows, old_columns) in itertools.permutations([("r", "s"), ("x", "y")]):
        given.append(f"all({rows}[i] == a[i] / sum(K[i, j] * {old_columns}[j] for j in J) for i in I)")
        given.append(f"all({columns}[j] == b[j] / sum(K[i, j] * {old_rows}[i] for i in I) for j in J)")
    point = {
        "K": KERNEL,
        "a": HALVES,
        "b": HALVES,
        "r": [1, 1],
        "s": [1, 1],
        "x": ["1/3"] * 2,
        "y": ["1/3"] * 2,
    }
    return verify.refute("sum(r[i] * K[i, j] * s[j] for i in I for j in J) == 1", given, at=point)


@claim("sinkhorn.rate.example", expect="certified")
def a_sweep_contracts() -> Result:
    """Here the largest cross-ratio theta is 4, so kappa is 1/3. From each of several starts s, one sweep cuts
    the distance to the solution (x, y) at least ninefold."""
    ratios = "K[i, j] * K[l, k] / (K[i, k] * K[l, j]) for i in I for l in I for j in J for k in J"
    given = POSITIVE | {
        "kappa": f"kappa == (sqrt(max({ratios})) - 1) / (sqrt(max({ratios})) + 1)",
        "rows": "all(sum(x[i] * K[i, j] * y[j] for j in J) == a[i] for i in I)",
        "columns": "all(sum(x[i] * K[i, j] * y[j] for i in I) == b[j] for j in J)",
    }
    statement = f"{hilbert('swept', 'y')} <= kappa**2 * {hilbert('s', 'y')}"
    point = {
        "K": KERNEL,
        "kappa": "1/3",
        "a": ["2/7", "5/7"],
        "b": ["2/7", "5/7"],
        "x": [1, 2],
        "y": ["1/7", "2/7"],
    }
    starts = (Fraction(1, 100), 1, 3, 1000)
    return verify.every(verify.confirm(statement, given, let=SWEEP, at=point | {"s": [1, x]}) for x in starts)


@claim("sinkhorn.rate.sampled", expect="tested")
def sweeps_contract_at_random() -> Result:
    """The contraction by kappa**2, in floats, for random positive kernels, solutions and starts."""
    rng = np.random.default_rng(0)

    def contracts() -> bool:
        kernel, (x, y, s) = rng.uniform(0.05, 1, (4, 4)), rng.lognormal(size=(3, 4))
        a, b = x * (kernel @ y), y * (kernel.T @ x)
        swept = b / (kernel.T @ (a / (kernel @ s)))
        log_theta = max(np.ptp(np.log(p / q)) for p, q in itertools.combinations(kernel, 2))
        kappa = (np.exp(log_theta / 2) - 1) / (np.exp(log_theta / 2) + 1)
        return bool(np.ptp(np.log(swept / y)) <= kappa**2 * np.ptp(np.log(s / y)))

    statement = (
        "On 4 x 4 kernels, a sweep multiplies the Hilbert distance to the solution by at most kappa**2."
    )
    return verify.tested(statement, (contracts() for _ in range(500)), seed=0)


@claim("sinkhorn.rate", expect="conditional")
def the_rate() -> Result:
    """Multiplying by K contracts Hilbert's distance by kappa, division preserves it, and a sweep does each
    twice."""
    return verify.cite(
        "For K > 0, a sweep multiplies the Hilbert distance to the solution by at most kappa**2, where "
        "kappa is (sqrt(theta) - 1)/(sqrt(theta) + 1) and theta is K's largest cross-ratio. "
        "So the iteration converges.",
        "the Birkhoff-Hopf contraction theorem",
        using=[each_half_step_fits_one_side()],
    )
