"""Families of transport problems."""

import numpy as np

from verify.hunting.subject import Dice, Features, Floats, Mask, Problem, is_off_scale, largest


def _shares(problem: Problem) -> Floats:
    return np.concatenate([problem[side] / problem[side].sum() for side in "ab"])


def _usable_costs(problem: Problem) -> Floats:
    return problem["cost"][np.ix_(problem["a"] > 0, problem["b"] > 0)]


def is_unbalanced(problem: Problem) -> bool:
    return bool(abs(problem["a"].sum() - problem["b"].sum()) > 1e-14 * problem["a"].sum())


def _has_tiny_weights(problem: Problem) -> bool:
    return any(((problem[side] > 0) & (problem[side] < 1e-8)).any() for side in "ab")


ORDINARY: Features = {
    "rectangular": lambda p: len(p["a"]) != len(p["b"]),
    "nonuniform": lambda p: np.ptp(p["a"]) or np.ptp(p["b"]),
    "zero_weights": lambda p: not _shares(p).all(),
    "small_weights": lambda p: ((_shares(p) > 0) & (_shares(p) < 1e-4)).any(),
    "totals": lambda p: abs(p["a"].sum() - 1) > 1e-14,
    "negative_costs": lambda p: p["cost"].min() < 0,
    "scales": lambda p: is_off_scale(p["cost"]),
}
EXTREME: Features = {
    "huge_costs": lambda p: largest(p["cost"]) > 1e12,
    "tiny_costs": lambda p: 0 < largest(p["cost"]) < 1e-7,
    "all_negative_costs": lambda p: -np.inf < _usable_costs(p).max(initial=-np.inf) < 0,
    "tiny_weights": _has_tiny_weights,
    "unequal_totals": is_unbalanced,
    "small_epsilon": lambda p: "epsilon" in p and p["epsilon"] < 0.09 * largest(p["cost"]),
}
OPTIONAL: Features = {"forbidden_pairs": lambda p: np.isinf(p["cost"]).any()}


def build(dice: Dice, size: int) -> Problem:
    n = m = size
    if dice.wants("rectangular", 0.5):
        n, m = dice.rng.permutation([size, int(dice.rng.integers(1, size + 1))]).tolist()
    a, b = _marginals(dice, n, m)
    cost = dice.pick(_random_costs, _random_costs, _distances, _distances, _tied_costs)(dice, n, m)
    if n == m and not np.diag(cost).any() and dice.chance(0.3):
        b = a
    if dice.wants("negative_costs", 0.15):
        cost = dice.pick(cost - np.median(cost), cost.min() - cost)
    problem = _stressed(dice, a, b, cost)
    if dice.wants("forbidden_pairs", 0.4):
        problem["cost"] = np.where(dice.some(0.4, n, m) & ~_northwest(a, b), np.inf, problem["cost"])
    return problem


def _marginals(dice: Dice, n: int, m: int) -> tuple[Floats, Floats]:
    if not dice.wants("nonuniform", 0.8):
        return np.full(n, 1 / n), np.full(m, 1 / m)
    kind = dice.pick("random", "random", "counts", "counts", "bell", "nearly uniform")
    a, b = _weights(dice, kind, n), _weights(dice, kind, m)
    if n == m and dice.chance(0.3):
        b = dice.pick(a, a[::-1])
    if kind == "counts" and dice.wants("totals", 0.5):
        return a * b.sum(), b * a.sum()
    return a / a.sum(), b / b.sum()


def _weights(dice: Dice, kind: str, n: int) -> Floats:
    weights = {
        "random": dice.rng.random(n) + 0.01,
        "counts": dice.whole(1, 4, n),
        "bell": np.exp(-6 * (np.linspace(0, 1, n) - dice.rng.random()) ** 2),
        "nearly uniform": 1 + dice.whole(-2, 2, n) * dice.pick(1e-2, 1e-3, 1e-4),
    }[kind]
    return weights * dice.some(0.6, n) if dice.wants("zero_weights", 0.2) else weights


def _random_costs(dice: Dice, n: int, m: int) -> Floats:
    cost = dice.pick(dice.rng.random((n, m)), dice.whole(0, 99, n, m), dice.rng.lognormal(0, 1.5, (n, m)))
    if n == m and dice.chance(0.5):  # it looks like a metric, with no triangle inequality
        cost = dice.pick(cost, cost + cost.T) * (1 - np.eye(n))
    return cost


def _distances(dice: Dice, n: int, m: int) -> Floats:
    dimension = dice.pick(1, 2, 3)
    x, y = (dice.rng.normal(size=(count, dimension)) for count in (n, m))
    layout = dice.pick("clouds", "clouds", "line", "lattice", "clusters")
    if layout == "line":
        x, y = (np.arange(count, dtype=float)[:, None] for count in (n, m))
    elif layout == "lattice":
        x, y = np.round(2 * x), np.round(2 * y)
    elif layout == "clusters":
        x, y = (points + 20 * (np.arange(len(points)) % 2)[:, None] for points in (x, y))
    if n == m and dice.chance(0.25):
        y = x
    return ((x[:, None] - y) ** 2).sum(axis=2) ** dice.pick(1, 1, 0.5, 0.25)


def _tied_costs(dice: Dice, n: int, m: int) -> Floats:
    few, separable = dice.whole(0, dice.pick(1, 3, 9), n, m), dice.whole(0, 9, n, 1) + dice.whole(0, 9, 1, m)
    products = np.outer(np.arange(1.0, n + 1), np.arange(1.0, m + 1))
    return dice.pick(
        few, few, few / 10, few + separable, products, dice.pick(0 * few, 0 * few + 1, separable)
    )


def _stressed(dice: Dice, a: Floats, b: Floats, cost: Floats) -> Problem:
    """One numerical difficulty at a time: together they are past what a right solver in floats can do."""
    unit = cost / (largest(cost) or 1)
    ordinary = (
        "",
        "",
        "",
        "scales",
        "scales",
        "scales",
        "scales",
        "totals",
        "small_weights",
        "small_weights",
    )
    match dice.one_of(*ordinary, *(name for name in EXTREME if name in dice.allowed)):
        case "scales":
            steps = np.round(unit * dice.pick(9, 99)) * dice.pick(4e-7, 4e-7, 1e-5)  # HiGHS resolves 1e-7
            cost = dice.pick(
                steps,
                steps + dice.whole(1, 3, *cost.shape),
                unit * dice.pick(1e4, 1e6),
                (unit + 1.5)
                * dice.pick(1e8, 1e10),  # with an optimum of 0, HiGHS's interior point never ends
                np.where(dice.some(0.2, *cost.shape), dice.pick(1e4, 1e6), unit),
                unit + dice.pick(1e3, 1e6),
            )
        case "totals":
            small = 0.5 if np.ptp(a) or np.ptp(b) else 1e-3  # no amount of a plan is then under 1e-7
            factor = dice.pick(small, small, 1.001, 3, 100, 1e4, 1e6) / a.sum()
            a, b = a * factor, b * factor
        case "small_weights":
            a, b = (_thinned(dice, side, dice.pick(1e-4, 1e-5, 1e-6, 4e-7)) for side in (a, b))
        case "huge_costs":
            cost = np.where(dice.some(0.1, *cost.shape), dice.pick(1e16, 1e20), cost)
        case "tiny_costs":
            cost = unit * dice.pick(1e-9, 1e-12, 1e-18)
        case "all_negative_costs":
            cost = cost - cost.max() - dice.pick(1, 100)
        case "tiny_weights":
            a, b = dice.pick((a * 1e-12, b * 1e-12), (_thinned(dice, a, 1e-12), _thinned(dice, b, 1e-12)))
        case "unequal_totals":
            total = dice.pick(2e-7, 2e-7, 1) if "totals" in dice.allowed else 1
            a, b = a / a.sum() * total, b / b.sum() * 3 * total
    return {"a": a, "b": b, "cost": cost}


def _thinned(dice: Dice, weights: Floats, share: float) -> Floats:
    small = share * dice.whole(1, 2, len(weights))
    thin = np.where(dice.some(0.3, len(weights)), small, weights / weights.sum())
    return thin / thin.sum()


def _northwest(a: Floats, b: Floats) -> Mask:
    """The pairs that the northwest corner plan uses or touches. While they are open, there is a plan."""
    ends_a, ends_b = np.cumsum(a / a.sum())[:, None], np.cumsum(b / b.sum())
    starts = np.maximum(ends_a - (a / a.sum())[:, None], ends_b - b / b.sum())
    return np.minimum(ends_a, ends_b) - starts > -1e-3
