"""Families of linear programs. Their numbers are short decimals, so redundant equations agree exactly."""

import numpy as np
from numpy.typing import ArrayLike

from verify.hunting.subject import Dice, Features, Floats, Problem, is_off_scale, largest, rounded
from verify.lp.api import LP

NAMES = ("c", "A_ub", "b_ub", "A_eq", "b_eq", "bounds")


def program(problem: Problem) -> LP:
    c, A_ub, b_ub, A_eq, b_eq, bounds = problem.values()
    return LP(c, A_ub, b_ub, A_eq, b_eq, bounds)


def status(problem: Problem) -> str:
    result = program(problem).solve(reconcile=False)
    return "infeasible" if result.feasible is False else "unbounded" if result.bounded is False else "optimal"


def _is_tiny(*arrays: Floats) -> bool:
    return 0 < largest(*arrays) < 1e-7


ORDINARY: Features = {
    "inequalities": lambda p: len(p["b_ub"]),
    "equalities": lambda p: len(p["b_eq"]),
    "unconstrained": lambda p: not len(p["b_ub"]) + len(p["b_eq"]),
    "bounds": lambda p: (p["bounds"] != (0, np.inf)).any(),
    "free_variables": lambda p: np.isinf(p["bounds"][:, 0]).any(),
    "negative_rhs": lambda p: (p["b_ub"] < 0).any() or (p["b_eq"] < 0).any(),
    "redundant_equations": lambda p: len(p["b_eq"]) and np.linalg.matrix_rank(p["A_eq"]) < len(p["b_eq"]),
    "scales": lambda p: is_off_scale(*p.values()),
    "infeasible": lambda p: status(p) == "infeasible",
    "unbounded": lambda p: status(p) == "unbounded",
}
EXTREME: Features = {
    "tiny_costs": lambda p: _is_tiny(p["c"]),
    "huge_costs": lambda p: largest(p["c"]) > 1e12,
    "tiny_rows": lambda p: any(map(_is_tiny, [*p["A_ub"], *p["A_eq"]])),
    "tiny_solutions": lambda p: _is_tiny(p["b_ub"], p["b_eq"], p["bounds"]),
}


def build(dice: Dice, size: int) -> Problem:
    problem = dice.pick(*[_around_a_point] * 7, _packing, _transportation, dice.pick(_cube, _cycling))(
        dice, size
    )
    if dice.wants("infeasible", 0.1):
        problem = _contradicted(dice, problem)
    elif dice.wants("unbounded", 0.08):
        problem = _with_ray(dice, problem)
    if "inequalities" not in dice.allowed:
        problem = _with_slacks(problem)
    return {name: rounded(x) for name, x in _stressed(dice, problem).items()}


def _problem(
    c: ArrayLike, A: ArrayLike, b: ArrayLike, equations: int = 0, bounds: Floats | None = None
) -> Problem:
    """The first rows are the equations."""
    (A_eq, A_ub), (b_eq, b_ub) = (np.split(np.asarray(x), [equations]) for x in (A, b))
    parts = (c, A_ub, b_ub, A_eq, b_eq, np.tile([0, np.inf], (np.size(c), 1)) if bounds is None else bounds)
    return {name: np.array(x, dtype=float) for name, x in zip(NAMES, parts, strict=True)}


def _around_a_point(dice: Dice, n: int) -> Problem:
    """Whole x and y are primal and dual feasible, so there is an optimum. Tight rows make it degenerate."""
    equations = int(dice.rng.integers(1, n // 2 + 2)) if dice.wants("equalities", 0.55) else 0
    m = equations + (int(dice.rng.integers(1, n + 3)) if dice.wants("inequalities", 0.85) else 0)
    top, unit = dice.pick((1, 1), (5, 1), (9, 1), (99, 10))
    A = dice.whole(-top, top, m, n) * dice.some(dice.pick(1, 0.6, 3 / n), m, n)
    if m > 1 and dice.wants("redundant_equations", 0.25):
        A[1] = A[0] * dice.pick(1, 2, -1, 0) + (A[2] if equations > 2 else 0)
    x = dice.whole(0, 5, n) * dice.some(0.7, n)
    low, high = np.zeros(n), np.full(n, np.inf)
    if dice.wants("bounds", 0.55):
        x -= dice.whole(0, 5, n) * dice.some(0.5, n)
        low, high = x - dice.whole(0, 3, n), np.where(dice.some(0.5, n), x + dice.whole(0, 3, n), np.inf)
        if dice.wants("free_variables", 0.6):
            low[dice.some(0.3, n)] = -np.inf
    is_inequality = np.arange(m) >= equations
    b = A @ x + is_inequality * dice.whole(0, 2 * top, m) * dice.some(dice.pick(0.2, 1), m)
    if "negative_rhs" not in dice.allowed:
        A, b = A * np.where(b < 0, -1, 1)[:, None], abs(b)
    y = np.where(is_inequality, dice.whole(0, 3, m), dice.whole(-3, 3, m))
    reduced = np.isfinite(low) * dice.whole(0, top, n) - np.isfinite(high) * dice.whole(0, top, n)
    c = (reduced * dice.pick(1, 1, 1, 0) - y @ A) * dice.chance(0.96)
    return _problem(c / unit, A / unit, b / unit, equations, np.column_stack([low, high]))


def _packing(dice: Dice, n: int) -> Problem:
    """The most profit from given resources, or the cheapest diet."""
    m, sign = int(dice.rng.integers(1, n + 2)), -1 if dice.wants("negative_rhs", 0.5) else 1
    A = dice.whole(1, 999, m, n) / 100
    return _problem(-sign * dice.whole(1, 999, n) / 100, sign * A, sign * dice.whole(1, 100, m))


def _transportation(dice: Dice, size: int) -> Problem:
    """With one redundant equation, and as degenerate as an assignment."""
    n = max(1, int(size**0.5))
    A = np.vstack([np.kron(np.eye(n), np.ones(n)), np.kron(np.ones(n), np.eye(n))])
    plan = dice.pick(np.eye(n), dice.whole(0, 3, n, n))
    return _problem(dice.whole(0, 9, n * n), A, A @ plan.ravel(), 2 * n)


def _cube(dice: Dice, size: int) -> Problem:
    """Klee and Minty's, on which the largest-coefficient rule visits each vertex."""
    k = np.arange(min(size, 8))
    A = np.tril(2.0 ** (k[:, None] - k + 1), -1) + np.eye(len(k))
    return _problem(-(2.0 ** k[::-1]), A, 5.0 ** (k + 1))


def _cycling(dice: Dice, size: int) -> Problem:
    """Beale's, on which that rule cycles."""
    A = np.array([[0.25, -8, -1, 9], [0.5, -12, -0.5, 3], [0, 0, 1, 0]])
    return _problem(np.array([-0.75, 20, -0.5, 6])[:size], A[:, :size], np.array([0.0, 0, 1]))


def _contradicted(dice: Dice, problem: Problem) -> Problem:
    """One more row, against the sum of a few others, or of none."""
    side = "eq" if len(problem["b_eq"]) and dice.chance(0.5) else "ub"
    A, b = problem[f"A_{side}"], problem[f"b_{side}"]
    weights = dice.some(0.2, len(b)) * dice.pick(1.0, 1.0, 1.0, 0.0)
    row, rhs = np.round(-weights @ A, 6), np.round(-weights @ b - dice.pick(1, 1, 0.01), 6)
    return problem | {f"A_{side}": np.vstack([A, row]), f"b_{side}": np.append(b, rhs)}


def _with_ray(dice: Dice, problem: Problem) -> Problem:
    """The last variable undoes the first, at a gain."""
    c, A_ub, b_ub, A_eq, b_eq, bounds = (x.copy() for x in problem.values())
    for row in (c, *A_ub, *A_eq):
        row[-1] = -row[0] if len(row) > 1 else 0
    c[-1] = np.round(c[-1] - dice.pick(1, 0.01), 6)
    bounds[[0, -1], 1] = np.inf
    return dict(zip(NAMES, (c, A_ub, b_ub, A_eq, b_eq, bounds), strict=True))


def _with_slacks(problem: Problem) -> Problem:
    c, A_ub, b_ub, A_eq, b_eq, bounds = problem.values()
    m = len(b_ub)
    A = np.block([[A_ub, np.eye(m)], [A_eq, np.zeros((len(b_eq), m))]])
    bounds = np.vstack([bounds, np.tile([0, np.inf], (m, 1))])
    return _problem(np.append(c, np.zeros(m)), A, np.append(b_ub, b_eq), len(A), bounds)


def _stressed(dice: Dice, problem: Problem) -> Problem:
    """The same program in other units: of cost, of some rows, of some variables or of all."""
    c, A_ub, b_ub, A_eq, b_eq, bounds = problem.values()
    cost, rows, columns, amount = 1.0, 1.0, 1.0, 1.0
    # Large amounts go only where their rounding cannot leave a float solver with no feasible point.
    is_roomy = not len(b_eq) and abs(np.sign(A_ub).sum()) == A_ub.size and not bounds[:, 0].any()
    match dice.one_of("", "", "", "scales", "scales", *(name for name in EXTREME if name in dice.allowed)):
        case "scales":
            cost, rows, columns, amount = dice.pick(
                (dice.pick(1e-4, 1e-3, 1e4, 1e6), 1, 1, 1),
                (1, dice.pick(1e-4, 1e-3, 1e4), 1, 1),
                (1, 1, dice.pick(1e-4, 1e-3, 1e3), 1),
                (1, 1, 1, dice.pick(1e-3, 1e3, 1e7 if is_roomy else 100)),
            )
        case "tiny_costs":
            cost = dice.pick(1e-9, 1e-12)
        case "huge_costs":
            c = np.where(dice.some(0.2, len(c)) & np.isfinite(bounds[:, 0]), 1e16, c)
        case "tiny_rows":
            rows = 1e-10
        case "tiny_solutions":
            amount = 1e-10
    ub, eq = (np.where(dice.some(0.5, len(b)), rows, 1) for b in (b_ub, b_eq))
    units = np.where(dice.some(0.5, len(c)), columns, 1)
    parts = (
        c * cost * units,
        A_ub * np.outer(ub, units),
        b_ub * ub * amount,
        A_eq * np.outer(eq, units),
        b_eq * eq * amount,
        bounds * (amount / units)[:, None],
    )
    return dict(zip(NAMES, parts, strict=True))
