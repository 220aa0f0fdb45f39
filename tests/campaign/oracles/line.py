"""Distances on a line, by filling the targets in order, in mpmath."""

import math

import mpmath

from tests.campaign.oracles.common import confirm, confirm_verdict, number, numbers, within_reach
from verify.kernel.certificate import Certificate
from verify.results import Result


def _real(x):
    return mpmath.mpf(x.numerator) / x.denominator


def _pile(points, weights):
    weights = weights or [number(1)] * len(points)
    return sorted([x, w / sum(weights)] for x, w in zip(points, weights, strict=True) if w)


def true_distance(problem):
    x, y, a, b = (numbers(problem.get(name)) for name in "xyab")
    sources, targets, p, moves = _pile(x, a), _pile(y, b), number(problem["p"]), []
    while sources:
        amount = min(sources[-1][1], targets[-1][1])
        moves.append((_real(amount), _real(abs(sources[-1][0] - targets[-1][0]))))
        for pile in (sources, targets):
            pile[-1][1] -= amount
            if not pile[-1][1]:
                pile.pop()
    if p == math.inf:
        return max(gap for _, gap in moves)
    return sum(amount * gap ** _real(p) for amount, gap in moves) ** (1 / _real(p))


@mpmath.workdps(100)
def distance(problem, evidence, conclusion):
    true, facts = true_distance(problem), conclusion.facts
    low, high = map(_real, facts.get("bounds") or [facts["value"]] * 2)
    blur = true * mpmath.mpf(10) ** -80
    confirm(low - blur <= true <= high + blur, "the bounds")
    value, rtol, atol = (_real(number(problem[name])) for name in ("value", "rtol", "atol"))
    room = atol + rtol * true - abs(value - true)
    within_reach(abs(room) > blur)
    confirm_verdict(conclusion, room > 0)


def random_problem(rng):
    problem = {"p": rng.choice([1, 2, 3, "3/2", "inf"]), "rtol": "1e-6", "atol": 0}
    for name, weight in ("xa", "yb"):
        count = rng.randint(1, 5)
        problem[name] = [rng.choice([rng.randint(-3, 3), rng.gauss(0, 2)]) for _ in range(count)]
        problem[weight] = rng.choice(
            [None, [1, *(rng.choice([0, 2, rng.random()]) for _ in range(count - 1))]]
        )
    return problem


def checked_distance(rng):
    problem = random_problem(rng)
    problem["value"] = float(true_distance(problem)) * rng.choice([1, 1, 1.01])
    exactly = rng.random() < 0.5 or problem["p"] == "inf" or not problem["value"]
    return Result(Certificate("line.distance", problem, {"exactly": exactly}))


KINDS = {"line.distance": (checked_distance, distance)}
