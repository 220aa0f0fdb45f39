"""Gaussian elimination in Fractions, the Schur-Cohn test for stability, and every short history of bins."""

from collections import Counter
from fractions import Fraction
from itertools import combinations

import numpy as np

import verify
from tests.campaign.oracles.common import confirm, confirm_verdict, dot, number, numbers, whole
from tests.campaign.oracles.mdp import Tables, shares
from tests.features.helpers import random_chain
from verify import features


def _array(data):
    return np.array(numbers(data), dtype=object)


def _echelon(matrix):
    """The reduced rows, keyed by their pivots."""
    rows = {}
    for row in matrix:
        for pivot, other in rows.items():
            row = row - row[pivot] * other
        for pivot in np.flatnonzero(row)[:1]:
            row = row / Fraction(row[pivot])
            rows = {k: other - other[pivot] * row for k, other in rows.items()} | {pivot: row}
    return rows


def _rank(matrix):
    return len(_echelon(matrix))


def _solve(A, b):
    """Some solution, or None."""
    rows, count = _echelon(np.column_stack([A, b])), A.shape[1]
    return (
        None if count in rows else np.array([rows[k][-1] if k in rows else 0 for k in range(count)], object)
    )


def _least_error(X, d, v):
    return dot(d, (v - X @ _solve(X.T * d @ X, X.T * d @ v)) ** 2)


def _weighting(problem):
    return _array(problem["weighting"]) / sum(numbers(problem["weighting"]))


def _confirm_fit(X, d, v, facts):
    fitted = X @ np.array(facts["weights"])
    confirm(facts["error"] == dot(d, (v - fitted) ** 2) == _least_error(X, d, v), "the least error")
    _confirm_solution(X, X.T * d @ X, facts)


def _confirm_solution(X, A, facts):
    confirm(facts["values"] == list(X @ np.array(facts["weights"])), "the values")
    confirm(facts["unique_weights"] == (_rank(A) == X.shape[1]), "whether the weights are unique")
    confirm(facts["unique_values"] == (_rank(np.vstack([A, X])) == _rank(A)), "whether the values are unique")


def rank(problem, evidence, conclusion):
    X = _array(problem["features"])
    confirm(conclusion.facts == {"rank": _rank(X.T), "distinct_rows": len(set(map(tuple, X)))}, "the rank")


def span(problem, evidence, conclusion):
    X, V = _array(problem["features"]), _array(problem["targets"])
    confirm_verdict(conclusion, all(_solve(X, column) is not None for column in V.T))


def fit(problem, evidence, conclusion):
    X, v = _array(problem["features"]), _array(problem["targets"]).ravel()
    _confirm_fit(X, _weighting(problem), v, conclusion.facts)


class TD:
    def __init__(self, problem):
        tables, ends = Tables(problem["model"]), whole(problem["terminal"])
        P, r = (np.array(x, dtype=object) for x in tables.chain(shares(problem["policy"][0])))
        n = tables.shown
        live = np.array([int(s not in ends) for s in range(n)], dtype=object)
        self.L = np.eye(n, dtype=object) - number(problem["discount"]) * P[:n, :n] * live * live[:, None]
        self.r, self.X, self.d = (
            r[:n] * live,
            _array(problem["features"]) * live[:, None],
            _weighting(problem),
        )
        self.A, self.b = self.X.T * self.d @ self.L @ self.X, self.X.T * self.d @ self.r

    def values(self, facts):
        confirm(_rank(self.L) == len(self.L), "the values are not determined")
        v = _solve(self.L, self.r)
        confirm(facts["true_values"] == list(v), "the true values")
        return v


def projection(problem, evidence, conclusion):
    td = TD(problem)
    _confirm_fit(td.X, td.d, td.values(conclusion.facts), conclusion.facts)


def fixed_point(problem, evidence, conclusion):
    td, facts = TD(problem), conclusion.facts
    confirm_verdict(conclusion, _solve(td.A, td.b) is not None)
    if conclusion.verdict == "certified":
        v, w = td.values(facts), np.array(facts["weights"])
        confirm(
            (td.A @ w == td.b).all() and facts["error"] == dot(td.d, (v - td.X @ w) ** 2), "the fixed point"
        )
        confirm(facts["best_error"] == _least_error(td.X, td.d, v), "the least error")
        confirm(facts["error_bound"] is None or facts["error"] <= facts["error_bound"], "the bound")
        _confirm_solution(td.X, td.A, facts)


def _converges(A, b, start, step):
    """Whether the direction of the update dies out: its minimal polynomial has all roots in the disk."""
    orbit = [b - A @ start]
    while _rank(np.array(orbit)) == len(orbit):
        orbit.append(orbit[-1] - step * (A @ orbit[-1]))
    polynomial = [*-_solve(np.array(orbit[:-1]).T, orbit[-1]), 1] if len(orbit) > 1 else [1]
    while len(polynomial) > 1:
        low, high = polynomial[0], polynomial[-1]
        if abs(low) >= abs(high):
            return False
        polynomial = [high * x - low * y for x, y in zip(polynomial, polynomial[::-1], strict=True)][1:]
    return True


def confirm_stability(A, b, asked, conclusion):
    facts = conclusion.facts
    if conclusion.verdict == "refuted":
        steps = [asked] if asked else [Fraction(1, 10**k) for k in (0, 2, 40)]
        confirm(not any(_converges(A, b, np.array(facts["start"]), step) for step in steps), "it converges")
        return
    starts = np.eye(len(A) + 1, len(A), dtype=object)
    confirm(asked in (None, facts["step"]), "the step")
    confirm(all(_converges(A, b, w, facts["step"] / k) for w in starts for k in (1, 3)), "it diverges")


def stability(problem, evidence, conclusion):
    td = TD(problem)
    confirm_stability(td.A, td.b, numbers(problem.get("step")), conclusion)


def binning(problem, evidence, conclusion):
    tables, rtol = Tables(problem["model"]), number(problem["rtol"])
    bins = [*whole(problem["bins"]), None]
    if problem.get("policy"):
        moves = [{0: move} for move in zip(*tables.chain(shares(problem["policy"][0])), strict=True)]
    else:
        moves = [
            {tables.actions[c]: (tables.rows[c], tables.rewards[c]) for c in cs} for cs in tables.choices
        ]

    def forecast(belief):
        expected = Counter()
        for state, share in belief:
            for action, (row, reward) in moves[state].items():
                for quantity, x in [("available", 1), ("reward", reward), *zip(bins, row, strict=False)]:
                    expected[action, quantity] += share * x
        return expected

    def seen(masses):
        for label in set(bins[: tables.shown]):
            inside = [(s, x) for s, x in enumerate(masses) if x and bins[s] == label]
            if inside:
                yield tuple((s, x / sum(y for _, y in inside)) for s, x in inside)

    beliefs = {((s, 1),) for s in range(tables.shown)}
    if problem.get("start") is not None:
        beliefs = set(seen(numbers(problem["start"])))
        for _ in tables.states:
            for belief in list(beliefs):
                for a in set.intersection(*(set(moves[s]) for s, _ in belief)):
                    beliefs |= set(
                        seen([sum(x * moves[s][a][0][t] for s, x in belief) for t in tables.states])
                    )
    cases = [(bins[belief[0][0]], forecast(belief)) for belief in beliefs]
    pairs = ((f[k], g[k]) for (a, f), (b, g) in combinations(cases, 2) if a == b for k in {*f, *g})
    confirm_verdict(conclusion, all(abs(x - y) <= rtol * max(abs(x), abs(y)) for x, y in pairs))


def random_matrix(rng, rows, columns):
    return [[rng.choice([0, 0, 1, 1, 2, -1, "1/2"]) for _ in range(columns)] for _ in range(rows)]


def _model(rng, discount):
    generator, k = np.random.default_rng(rng.randrange(10**9)), rng.choice([1, 2])
    P, R = [random_chain(generator, 3) for _ in range(k)], [rng.choices([0, 0, 1], k=k) for _ in range(3)]
    return verify.MDP(P, R, discount), [rng.randrange(k) for _ in range(3)]


def random_td(rng):
    if rng.random() < 0.25:
        # The classic w -> 2w, on either side of the discount at which its fixed point vanishes.
        mdp = verify.MDP([[0, 1], [0, 1]], [1, 0], rng.choice(["1/2", "1/2", "9/10", "1/4"]))
        return features.LinearTD(mdp, [1, 2], weighting=[1, 0])
    mdp, policy = _model(rng, rng.choice(["1/2", "9/10", 1]))
    weighting = rng.choice(["on-policy", "uniform", [1, 0, 0], [5, 1, 0]])
    ends = [2] if mdp.discount == 1 else None
    return features.LinearTD(mdp, random_matrix(rng, 3, rng.randint(1, 3)), policy, weighting, terminal=ends)


def _partly_seen(rng):
    """The last state pays more, and few moves lead to it, so the verdict hangs on the histories."""
    k, weights = rng.choice([1, 2]), [8, 8, 8, 1]
    draws = [[rng.choices(range(4), weights, k=2) for _ in range(4)] for _ in range(k)]
    P = [[[Fraction(row.count(t), 2) for t in range(4)] for row in rows] for rows in draws]
    return verify.MDP(P, [[0] * k] * 3 + [[1] * k], 1)


def binned(rng):
    if rng.random() < 0.5:
        return features.check_binning(_partly_seen(rng), [0, 0, rng.choice([0, 0, 1]), 0], start=0)
    mdp, policy = _model(rng, 1)
    options = {"start": rng.choice([None, 0, "uniform"]), "rtol": rng.choice([0, 1e-9, 1e-9, 0.5])}
    return features.check_binning(mdp, rng.choices([0, 1], k=3), rng.choice([None, policy]), **options)


KINDS = {"features.binning": (binned, binning)}
