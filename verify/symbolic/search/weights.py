"""Weights that make candidates cancel: a linear program proposes the support, and exact algebra the values."""

import warnings
from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from flint import fmpq, fmpq_mat

from verify.kernel.symbolic.polynomials import Monomial, Poly
from verify.symbolic.search.context import Deadline
from verify.symbolic.search.facts import Summand

_SMALL = 24  # up to this many candidates, elimination alone is tried first


class Candidate(NamedTuple):
    """`poly RELATION 0`, where the relation is one of `>`, `>=`, `==` and `!=`."""

    summand: Summand
    poly: Poly
    relation: str
    cost: float


Weights = list[tuple[Candidate, fmpq]]


def find_weights(candidates: Sequence[Candidate], deadline: Deadline) -> Weights | None:
    """Weights, nonnegative on inequalities, under which the candidates sum to 0 although one is strict."""
    usable = cancelable(candidates)
    if not any(c.relation in (">", "!=") for c in usable):
        return None
    if len(usable) <= _SMALL:
        basis = _dependencies(usable)
        found = [weights for vector in basis if (weights := _valid(usable, vector))]
        if found or len(basis) <= 1:
            return min(found, key=len, default=None)
    support = _linear_program(usable, deadline)
    return _repaired(*support) if support else None


def cancelable(candidates: Sequence[Candidate]) -> list[Candidate]:
    """Drop each candidate with a monomial that no other can cancel, until none is left to drop."""
    having: dict[Monomial, list[int]] = defaultdict(list)
    for n, candidate in enumerate(candidates):
        for monomial in candidate.poly.terms:
            having[monomial].append(n)
    dropped: set[int] = set()
    suspects = set(having)
    while suspects:
        monomial = suspects.pop()
        live = having[monomial] = [n for n in having[monomial] if n not in dropped]
        signs = {
            0
            if candidates[n].relation in ("==", "!=")
            else 1
            if candidates[n].poly.terms[monomial] > 0
            else -1
            for n in live
        }
        if len(live) == 1 or signs in ({1}, {-1}):
            dropped.update(live)
            suspects.update(m for n in live for m in candidates[n].poly.terms)
    return [candidate for n, candidate in enumerate(candidates) if n not in dropped]


def _dependencies(candidates: Sequence[Candidate]) -> list[list[fmpq]]:
    """A basis of the exact linear relations. Each vector is 1 on one candidate that earlier ones span."""
    rows = {m: n for n, m in enumerate(dict.fromkeys(m for c in candidates for m in c.poly.terms))}
    matrix = fmpq_mat(len(rows), len(candidates))
    for column, candidate in enumerate(candidates):
        for monomial, weight in candidate.poly.terms.items():
            matrix[rows[monomial], column] = weight
    reduced, rank = matrix.rref()
    table = reduced.table()[:rank]
    pivots = [next(n for n, entry in enumerate(row) if entry) for row in table]
    basis = []
    for free in sorted(set(range(len(candidates))) - set(pivots)):
        vector = [fmpq(n == free) for n in range(len(candidates))]
        for pivot, row in zip(pivots, table, strict=True):
            vector[pivot] = -row[free]
        basis.append(vector)
    return basis


def _valid(candidates: Sequence[Candidate], vector: Sequence[fmpq]) -> Weights | None:
    used = [(c, weight) for c, weight in zip(candidates, vector, strict=True) if weight]
    strict = [(c, weight) for c, weight in used if c.relation in (">", "!=")]
    if not strict:
        return None
    scale = min(strict, key=lambda pair: (not pair[0].summand.uses, pair[0].cost))[1]
    used = [(c, weight / scale) for c, weight in used]
    return used if all(weight > 0 or c.relation == "==" for c, weight in used) else None


def _repaired(support: list[Candidate], estimates: list[float]) -> Weights | None:
    basis = _dependencies(support)
    for vector in basis:
        if weights := _valid(support, vector):
            return weights
    free = [max(n for n, entry in enumerate(vector) if entry) for vector in basis]
    scales = [fmpq(*estimates[n].as_integer_ratio()) for n in free]
    blend = [
        sum((s * vector[n] for s, vector in zip(scales, basis, strict=True)), fmpq(0))
        for n in range(len(support))
    ]
    return _valid(support, blend)


def coefficient_matrix(polys: Sequence[Poly]) -> tuple[Any, Any]:
    """A sparse column for each polynomial, scaled to entries of at most 1, and the scales."""
    from scipy.sparse import csc_array

    rows: dict[Monomial, int] = {}
    scales = [max(map(abs, poly.terms.values()), default=fmpq(1)) for poly in polys]
    entries = [
        (float(weight / scale), rows.setdefault(monomial, len(rows)), column)
        for column, (poly, scale) in enumerate(zip(polys, scales, strict=True))
        for monomial, weight in poly.terms.items()
    ]
    values, row, column = zip(*entries, strict=True) if entries else ((0.0,), (0,), (0,))
    return csc_array((values, (row, column)), shape=(max(len(rows), 1), len(polys))), scales


def _linear_program(
    candidates: list[Candidate], deadline: Deadline
) -> tuple[list[Candidate], list[float]] | None:
    import cvxpy

    # An equality enters with both signs, so that the cost prefers short proofs.
    columns = [(c, sign) for c in candidates for sign in ((1, -1) if c.relation == "==" else (1,))]
    matrix, scales = coefficient_matrix([c.poly if sign > 0 else -c.poly for c, sign in columns])
    strict = np.array([float(c.relation in (">", "!=")) for c, _ in columns])
    cost = np.array([1 + c.cost / 4 for c, _ in columns])
    weights = cvxpy.Variable(len(columns), nonneg=True)
    problem = cvxpy.Problem(cvxpy.Minimize(cost @ weights), [matrix @ weights == 0, strict @ weights == 1])
    try:
        with warnings.catch_warnings(action="ignore"):
            problem.solve(solver=cvxpy.HIGHS, time_limit=max(1.0, 4 * deadline.left))
    except (cvxpy.SolverError, ValueError):
        return None
    if weights.value is None:
        return None
    chosen = np.flatnonzero(weights.value > 1e-13)
    estimates = [columns[n][1] * float(weights.value[n]) * float(min(1 / scales[n], 10**300)) for n in chosen]
    return [columns[n][0] for n in chosen], estimates
