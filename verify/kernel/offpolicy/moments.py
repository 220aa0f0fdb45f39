"""The exact mean and variance of a kernel estimator, on a model made of piecewise polynomials.

The estimator is the mean of n independent terms Z = r(tau) + w*(y - r(t)). With t = tau - h*u, each moment of
Z is a sum of integrals of polynomials over cells in u, on which no function of the model changes its piece.
"""

from dataclasses import dataclass
from fractions import Fraction
from itertools import count, pairwise

from flint import fmpq, fmpq_poly

from verify.kernel.certificate import Fields
from verify.kernel.errors import InputError
from verify.kernel.numbers import exact, text
from verify.kernel.offpolicy.polynomials import Laurent, Pieces, X, check_growth, integral, listed, rational
from verify.kernel.offpolicy.smoothing import read_claims
from verify.kernel.verdicts import Conclusion, Scope, Verdict

MAX_CONTEXTS = 16

_FUNCTIONS = {"density": "Q(t)", "mean": "E[y|t]", "regression": "r(t)", "propensity": "Qhat(t)"}
_DIVISORS = {
    "none": "",
    "mass": ", divided by (1/h) * the integral of K((tau - t)/h) over the range of t",
    "integral": ", divided by the integral of K((tau - t)/h) over the range of t",
}
_QUANTITIES = {
    "mean": "E[estimate]",
    "bias": "E[estimate] - V",
    "variance": "n*Var[estimate]",
    "second_moment": "E[term**2]",
    "mean_weight": "E[w]",
}


@dataclass(frozen=True)
class Context:
    """One value of x. `functions` has the density and the mean, and may have the other two."""

    place: str
    probability: fmpq
    target: fmpq
    noise: fmpq
    functions: dict[str, Pieces]

    @classmethod
    def read(cls, data: Fields, place: str) -> "Context":
        probability, target, noise = (
            rational(data[name], f"the {name} of {place}") for name in ("probability", "target", "noise")
        )
        given = [name for name in _FUNCTIONS if name in ("density", "mean") or data.get(name) is not None]
        functions = {name: Pieces.read(data[name], f"the {name} of {place}") for name in given}
        density = functions["density"]
        if probability <= 0 or noise < 0:
            raise InputError(f"{place} needs a positive probability, and a noise variance of at least 0")
        if not density.breaks[0] <= target <= density.breaks[-1]:
            raise InputError(f"the target of {place} is outside the range of its density")
        for name, f in functions.items():
            if f.breaks[0] > density.breaks[0] or f.breaks[-1] < density.breaks[-1]:
                raise InputError(f"the {name} of {place} must cover the range of its density")
            if name in ("density", "propensity") and any(p.degree() > 0 or p[0] < 0 for p in f.polynomials):
                raise InputError(f"the {name} of {place} must be constant on each piece, and not negative")
        if (total := sum(integral(*span) for span in density.spans())) != 1:
            raise InputError(f"the density of {place} integrates to {total}, not 1")
        return cls(place, probability, target, noise, functions)

    def near(self, name: str, t: fmpq) -> fmpq_poly:
        return self.functions[name].near(t) if name in self.functions else fmpq_poly()

    def at_target(self, name: str) -> fmpq:
        spans = self.functions[name].spans() if name in self.functions else []
        values = {p(self.target) for p, a, b in spans if a <= self.target <= b}
        if len(values) > 1:
            raise InputError(f"the {name} of {self.place} jumps at the target")
        return values.pop() if values else fmpq(0)

    def cells(self, kernel: Pieces, h: fmpq, sweeping: bool) -> list[tuple[fmpq, fmpq]]:
        """The cells whose treatments are in range. If `sweeping`, they are the same for each smaller h."""
        cuts = {(self.target - t) / h for f in self.functions.values() for t in f.breaks}
        inside = {u for u in cuts if kernel.breaks[0] < u < kernel.breaks[-1]}
        if sweeping and inside - {0}:
            t = self.target - h * min(inside - {0}, key=abs)
            raise InputError(f"the window of {self.place} passes the break at {t}; lower the bandwidth")
        low, *_, high = self.functions["density"].breaks
        cells = pairwise(sorted(inside.union(kernel.breaks)))
        return [(a, b) for a, b in cells if low < self.target - h * (a + b) / 2 < high]

    def __str__(self) -> str:
        functions = ", ".join(f"{_FUNCTIONS[name]} = {f.spell('t')}" for name, f in self.functions.items())
        return (
            f"With probability {self.probability}: tau = {self.target}, {functions}, Var[y|t] = {self.noise}."
        )


def read_contexts(data: object) -> list[Context]:
    entries = listed(data, "the contexts", MAX_CONTEXTS)
    contexts = [Context.read(entry, f"context {i}") for i, entry in enumerate(entries)]
    if (total := sum(context.probability for context in contexts)) != 1:
        raise InputError(f"the probabilities of the contexts sum to {total}, not 1")
    return contexts


def _average(weight: fmpq_poly, f: fmpq_poly, target: fmpq, low: fmpq, high: fmpq) -> fmpq_poly:
    """The integral of weight(u) * f(target - h*u) from low to high, as a polynomial in h."""
    return fmpq_poly([c * integral(weight * X**k, low, high) for k, c in enumerate(f(target - X).coeffs())])


def _integrals(
    context: Context, kernel: Pieces, cells: list[tuple[fmpq, fmpq]], h: fmpq, clip: fmpq
) -> tuple[fmpq_poly, fmpq_poly, fmpq_poly]:
    """E[w], E[w*e] and h*E[(w*e)**2] in one context, for e = y - r(t), before any boundary divisor."""
    weight = first = second = fmpq_poly()
    for a, b in cells:
        piece, t = kernel.near((a + b) / 2), context.target - h * (a + b) / 2
        density = context.near("density", t)[0]
        if density == 0:
            continue
        used = max(context.near("propensity", t)[0] if "propensity" in context.functions else density, clip)
        if used == 0:
            raise InputError(f"the propensity of {context.place} is 0 where its density is not")
        error = context.near("mean", t) - context.near("regression", t)
        weight = weight + integral(piece, a, b) * density / used
        first = first + _average(piece, error, context.target, a, b) * density / used
        second = (
            second + _average(piece**2, error**2 + context.noise, context.target, a, b) * density / used**2
        )
        check_growth(second)
    return weight, first, second


def _moments(
    contexts: list[Context], kernel: Pieces, h: fmpq, sweeping: bool, clip: fmpq, boundary: str
) -> tuple[Fraction, dict[str, Laurent]]:
    """The policy's value V, and the moments. They hold at h, and if `sweeping` at each smaller h too."""
    # The divisor may hold a factor h, so the sums are h*E[w], h*E[Z] and h**3*E[Z**2], all polynomials.
    weight = mean = square = fmpq_poly()
    for context in contexts:
        cells = context.cells(kernel, h, sweeping)
        mass = sum(integral(kernel.near((a + b) / 2), a, b) for a, b in cells) if boundary != "none" else 1
        if mass == 0:
            raise InputError(f"the kernel has no mass in the range of {context.place}")
        scale = (fmpq_poly([1]) if boundary == "integral" else X) / mass
        w, first, second = _integrals(context, kernel, cells, h, clip)
        r, p = context.at_target("regression"), context.probability
        weight = weight + p * scale * w
        mean = mean + p * (r * X + scale * first)
        square = square + p * (r**2 * X**3 + 2 * r * X**2 * scale * first + scale**2 * second)
        check_growth(square)
    value = sum(context.probability * context.at_target("mean") for context in contexts)
    return exact(value), {
        "mean": Laurent.of(mean, -1),
        "bias": Laurent.of(mean - value * X, -1),
        "variance": Laurent.of(square - X * mean**2, -3),
        "second_moment": Laurent.of(square, -3),
        "mean_weight": Laurent.of(weight, -1),
    }


def check_moments(problem: Fields, evidence: Fields) -> Conclusion:
    """The claimed moments, or with no claim the computed ones, hold for every sample size."""
    kernel = Pieces.read(problem["kernel"], "the kernel")
    contexts = read_contexts(problem["contexts"])
    h, clip = rational(problem["bandwidth"], "the bandwidth"), rational(problem["clip"], "clip")
    sweeping, boundary = problem["every_smaller_bandwidth"], problem["boundary"]
    if h <= 0 or clip < 0 or not kernel.breaks[0] <= 0 <= kernel.breaks[-1]:
        raise InputError("the bandwidth must be positive, clip at least 0, and 0 in the kernel's range")
    if boundary not in _DIVISORS or not isinstance(sweeping, bool):
        raise InputError(f"boundary must be one of {', '.join(_DIVISORS)}, and the sweep true or false")
    value, found = _moments(contexts, kernel, h, sweeping, clip, boundary)
    claims = {name: Laurent.read(x, name) for name, x in read_claims(problem, _QUANTITIES).items()}
    claims = claims or {name: found[name] for name in ("mean", "variance")}
    faults = []
    for name, claim in claims.items():
        if claim != found[name] if sweeping else claim(h) != found[name](h):
            # Two different polynomials agree at finitely many points, so this ends.
            at = next(h / k for k in count(1) if claim(h / k) != found[name](h / k))
            faults.append(f"But at h = {at}, {_QUANTITIES[name]} = {text(found[name](at))}.")
    equations = (f"{_QUANTITIES[name]} = {x if sweeping else text(x(h))}" for name, x in claims.items())
    lines = [
        f"For every n and {'every 0 < h <=' if sweeping else 'h ='} {h}: {' and '.join(equations)}.",
        _describe_estimator(contexts, kernel, clip, boundary),
        f"V = E[y|t = tau] = {text(value)}.",
        *map(str, contexts),
    ]
    facts = {"value": value, **{name: x if sweeping else x(h) for name, x in found.items()}}
    verdict = Verdict.REFUTED if faults else Verdict.CERTIFIED
    return Conclusion(verdict, Scope.INSTANCE, "\n".join(lines), facts, notes=tuple(faults))


def _describe_estimator(contexts: list[Context], kernel: Pieces, clip: fmpq, boundary: str) -> str:
    given = {name for context in contexts for name in context.functions}
    term = "r(tau) + w*(y - r(t))" if "regression" in given else "w*y"
    used = "Qhat(t)" if "propensity" in given else "Q(t)"
    defaults = (("regression", "r = 0"), ("propensity", "Qhat = Q"))
    left_out = [f" Where not given, {rule}." for name, rule in defaults if name in given]
    return (
        f"The estimate is the mean of n independent terms {term}, where t has the density Q, "
        f"w = K((tau - t)/h)/(h*{f'max({used}, {clip})' if clip else used}){_DIVISORS[boundary]}, "
        f"and K(u) = {kernel.spell('u')}.{''.join(left_out) if len(contexts) > 1 else ''}"
    )
