"""Weights that make candidates cancel: a linear program finds the support, and exact algebra the values."""

import warnings
from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from flint import fmpq, fmpq_mat

from verify.kernel.symbolic.polynomials import Monomial, Poly
from verify.symbolic.search.facts import Summand

_NEGLIGIBLE = 1e-13
_MAX_PIVOTS = 20_000  # unlike a time limit, this does not depend on the machine's load


class Candidate(NamedTuple):
    """`poly RELATION 0`, where the relation is one of `>`, `>=`, `==` and `!=`."""

    summand: Summand
    poly: Poly
    relation: str
    cost: float


Weights = list[tuple[Candidate, fmpq]]


def find_weights(candidates: Sequence[Candidate], estimate: Weights) -> Weights | None:
    """Weights, nonnegative on inequalities, under which the candidates sum to 0 although one is strict.

    Repairing the estimate is tried first, since it takes far less time than posing a program.
    """
    if weights := _repaired(estimate):
        return weights
    usable = cancelable(candidates)
    return _repaired(_linear_program(usable)) if any(c.relation in (">", "!=") for c in usable) else None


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
        signs = {_sign_in(candidates[n], monomial) for n in live}
        if len(live) == 1 or signs in ({1}, {-1}):
            dropped.update(live)
            suspects.update(m for n in live for m in candidates[n].poly.terms)
    return [candidate for n, candidate in enumerate(candidates) if n not in dropped]


def _sign_in(candidate: Candidate, monomial: Monomial) -> int:
    """The sign with which a monomial can enter a combination, and 0 for either."""
    if candidate.relation in ("==", "!="):
        return 0
    return 1 if candidate.poly.terms[monomial] > 0 else -1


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


def _repaired(estimate: Weights) -> Weights | None:
    """Exact weights on the candidates that have rough ones."""
    support = [candidate for candidate, _ in estimate]
    basis = _dependencies(support)
    if found := [weights for vector in basis if (weights := _valid(support, vector))]:
        return min(found, key=len)
    scales = [estimate[max(n for n, entry in enumerate(vector) if entry)][1] for vector in basis]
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


def _linear_program(candidates: list[Candidate]) -> Weights:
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
            problem.solve(solver=cvxpy.HIGHS, simplex_iteration_limit=_MAX_PIVOTS)
    except (cvxpy.SolverError, ValueError):
        return []
    values = [] if weights.value is None else weights.value.tolist()
    return [
        (candidate, sign * fmpq(*value.as_integer_ratio()) / scale)
        for (candidate, sign), value, scale in zip(columns, values, scales, strict=False)
        if value > _NEGLIGIBLE
    ]
