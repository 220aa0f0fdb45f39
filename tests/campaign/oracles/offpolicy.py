"""The definitions, integrated over the treatment by sympy's polynomials, at one bandwidth at a time."""

from fractions import Fraction
from itertools import pairwise

import sympy

from tests.campaign.oracles.common import confirm, confirm_verdict, number, numbers, remembered
from verify.offpolicy import Context, Model, Piecewise
from verify.offpolicy.kernels import check_pieces

_t = sympy.Symbol("t")


def _poly(*coefficients):
    return sympy.Poly.from_list(
        [sympy.QQ(c.numerator, c.denominator) for c in coefficients[::-1]], _t, domain="QQ"
    )


def _at(p, x):
    total = Fraction(0)
    for c in p.all_coeffs():
        total = total * x + Fraction(c.p, c.q)
    return total


def _integral(p, low, high):
    return _at(p.integrate(), high) - _at(p.integrate(), low)


def _spans(f):
    pieces = [_poly(*row) for row in numbers(f["pieces"])] if f else []
    return list(zip(pieces, pairwise(numbers(f["breaks"])), strict=True)) if f else []


def _piece(spans, x):
    return next((p for p, (a, b) in spans if a <= x <= b), _poly(0))


def _is_negative_somewhere(p, a, b):
    odd = [f for f, power in p.sqf_list()[1] if power % 2]
    crossings = sum(f.count_roots(a, b) - (_at(f, a) == 0) - (_at(f, b) == 0) for f in odd)
    return crossings > 0 or any(_at(p, a + (b - a) * k / 14) < 0 for k in range(15))


def kernel(problem, evidence, conclusion):
    spans, claims = _spans(problem["kernel"]), problem["claims"]
    integrands = {
        "mass": lambda p: p,
        "second_moment": lambda p: p * _poly(0, 0, 1),
        "roughness": lambda p: p * p,
    }
    true = {name: sum(_integral(f(p), *ends) for p, ends in spans) for name, f in integrands.items()}
    confirm(conclusion.facts == true, "the constants")
    cells = pairwise(sorted({0, *(abs(x) for _, ends in spans for x in ends)}))
    even = all(
        _piece(spans, (a + b) / 2) == _piece(spans, -(a + b) / 2).compose(_poly(0, -1)) for a, b in cells
    )
    density = true["mass"] == 1 and not any(_is_negative_somewhere(p, *ends) for p, ends in spans)
    confirm_verdict(
        conclusion, even and density and all(number(claims[name]) == true[name] for name in claims)
    )


@remembered
def _moments(problem, divisor):
    """At the bandwidth over the divisor."""
    h, K = number(problem["bandwidth"]) / divisor, _spans(problem["kernel"])
    value = weight = first = second = 0
    for context in problem["contexts"]:
        Q, y, r, used = (
            _spans(context.get(name)) for name in ("density", "mean", "regression", "propensity")
        )
        tau, noise, share = (number(context[name]) for name in ("target", "noise", "probability"))
        cuts = {x for _, ends in Q + y + r + used for x in ends} | {
            tau - h * u for _, ends in K for u in ends
        }
        cells = [(a, b, (a + b) / 2) for a, b in pairwise(sorted(cuts)) if Q[0][1][0] <= a < Q[-1][1][1]]
        bumps = [_piece(K, (tau - t) / h).compose(_poly(tau / h, -1 / h)) for *_, t in cells]
        mass = sum(_integral(bump, a, b) for bump, (a, b, _) in zip(bumps, cells, strict=True))
        scale = {"none": h, "mass": mass, "integral": h * mass}[problem["boundary"]]
        value += share * _at(_piece(y, tau), tau)
        for bump, (a, b, t) in zip(bumps, cells, strict=True):
            density = _at(_piece(Q, t), t)
            assumed = max(_at(_piece(used or Q, t), t), number(problem["clip"]))
            w = bump * _poly(1 / (scale * assumed) if density and not bump.is_zero else 0)
            term = _poly(_at(_piece(r, tau), tau)) + w * (_piece(y, t) - _piece(r, t))
            weight += share * density * _integral(w, a, b)
            first += share * density * _integral(term, a, b)
            second += share * density * _integral(term**2 + w**2 * _poly(noise), a, b)
    spread = {"variance": second - first**2, "second_moment": second}
    return {"value": value, "mean": first, "bias": first - value, "mean_weight": weight, **spread}


def moments(problem, evidence, conclusion):
    claims, holds, sweeping = problem["claims"], True, problem["every_smaller_bandwidth"]
    for divisor in (1, 2, 7) if sweeping else (1,):
        h, true = number(problem["bandwidth"]) / divisor, _moments(problem | {"claims": {}}, divisor)
        confirm(
            {name: x(h) if callable(x) else x for name, x in conclusion.facts.items()} == true, "the moments"
        )
        holds &= all(sum(number(c) * h ** int(k) for k, c in claims[n].items()) == true[n] for n in claims)
    confirm_verdict(conclusion, holds)


_SHAPES = [
    ([-1, 1], [["3/4", 0, "-3/4"]]),
    ([-1, 0, 1], [[1, 1], [1, -1]]),
    ([-2, 2], [["1/4"]]),
    ([-1, 1], [["15/16", 0, "-15/8", 0, "15/16"]]),
    ([-1, 1], [["9/8", 0, "-15/8"]]),
    ([0, 1], [[1]]),
]


def checked_kernel(rng):
    claims = rng.choice([{}, {}, {"second_moment": "1/5"}, {"roughness": "2/3"}])
    return check_pieces(Piecewise(*rng.choice(_SHAPES)), claims)


def computed_moments(rng):
    def context():
        density = rng.choice([Piecewise.uniform(-1, 1), Piecewise([-1, 0, 1], ["1/4", "3/4"])])
        extras = rng.choice([{}, {"regression": [1, 1]}, {"propensity": "1/3"}])
        mean = rng.choices([0, 1, -2], k=3)
        return Context(density, mean, rng.choice([0, "1/2", 1]), noise=rng.randint(0, 1), **extras)

    model, shape = Model(*(context() for _ in range(rng.randint(1, 2)))), Piecewise(*rng.choice(_SHAPES[:3]))
    options = rng.choice([{"bandwidth": "3/4"}, {"up_to": "1/4"}])
    options |= {"boundary": rng.choice([False, True, "integral"]), "clip": rng.choice([0, 0, "2/5"])}
    found = model.moments(shape, **options)
    return model.moments(shape, **options, **rng.choice([{}, {"bias": 0}, {"variance": found.variance}]))


KINDS = {"offpolicy.kernel": (checked_kernel, kernel), "offpolicy.moments": (computed_moments, moments)}
