"""Squares with any coefficients. A semidefinite program suggests them; the linear program checks them."""

import warnings
from collections.abc import Iterator
from fractions import Fraction
from itertools import combinations
from typing import Any

import numpy as np

from verify.kernel.symbolic.polynomials import ONE, Poly
from verify.symbolic.search.closure import Closure
from verify.symbolic.search.facts import Known, Summand
from verify.symbolic.search.weights import Candidate, cancelable, coefficient_matrix

_MAX_BLOCKS, _MAX_BASIS, _MAX_CANDIDATES = 30, 10, 1500
_MAX_ITERATIONS = 40  # unlike a time limit, this does not depend on the machine's load


def complete_squares(closure: Closure) -> Known | None:
    blocks = _blocks(closure)
    if not blocks or len(closure.candidates) > _MAX_CANDIDATES:
        return None
    for (weight, basis), gram in zip(blocks, _gram_matrices(closure, blocks), strict=False):
        for direction in _directions(gram):
            closure.context.deadline.check()
            closure.admit(
                weight._replace(square=Poly.total(b * c for b, c in zip(basis, direction, strict=True)))
            )
    return closure.solve()


def _blocks(closure: Closure) -> list[tuple[Summand, list[Poly]]]:
    """Each weight with the terms whose squares, under it, have a monomial that some candidate has."""
    present = {monomial for monomial, _ in closure.rounds}
    blocks = []
    for weight, terms in closure.squares.bases.items():
        closure.context.deadline.check()
        squared = {term: weight._replace(square=term).literal().poly for term in (*terms, ONE)}
        basis = [term for term, square in squared.items() if not present.isdisjoint(square.terms)]
        if len(basis) > 1:
            blocks.append((weight, sorted(basis, key=lambda p: max(map(len, p.terms)))[:_MAX_BASIS]))
    return sorted(blocks, key=lambda block: len(block[0].uses) + len(block[0].over))[:_MAX_BLOCKS]


def _gram_matrices(closure: Closure, blocks: list[tuple[Summand, list[Poly]]]) -> list[Any]:
    import cvxpy

    entries = [
        weight._replace(times=weight.times * a * b).literal().poly
        for weight, basis in blocks
        for a in basis
        for b in basis
    ]
    helpers = [Candidate(Summand(), poly, "==", 0) for poly in entries]
    usable = [
        c
        for c in cancelable([*closure.candidates, *helpers, *helpers])
        if c.summand.uses or c.relation != "=="
    ]
    strict = np.array([float(c.relation == ">") for c in usable])
    if not strict.any():
        return []
    matrix, scales = coefficient_matrix([*(c.poly for c in usable), *entries])
    closure.context.deadline.check()
    weights = cvxpy.Variable(len(usable))
    grams = [cvxpy.Variable((len(basis), len(basis)), PSD=True) for _, basis in blocks]
    sizes = np.array([float(min(scale, 10**100)) for scale in scales[len(usable) :]])
    unknowns = cvxpy.hstack(
        [weights, cvxpy.multiply(sizes, cvxpy.hstack([cvxpy.vec(g, order="C") for g in grams]))]
    )
    signed = [n for n, c in enumerate(usable) if c.relation != "=="]
    costs = np.array([1 + c.cost for c in usable])
    objective = cvxpy.Minimize(
        costs @ cvxpy.abs(weights)
        + sum(cvxpy.trace(g) * 0.1 * (1 + len(w.uses)) for g, (w, _) in zip(grams, blocks, strict=True))
    )
    problem = cvxpy.Problem(objective, [matrix @ unknowns == 0, strict @ weights == 1, weights[signed] >= 0])
    try:
        with warnings.catch_warnings(action="ignore"):
            problem.solve(solver=cvxpy.CLARABEL, max_iter=_MAX_ITERATIONS)
    except (cvxpy.SolverError, ValueError):
        return []
    return [gram.value for gram in grams if gram.value is not None]


def _directions(gram: Any) -> Iterator[tuple[Fraction, ...]]:
    """Rational vectors whose outer products should span a Gram matrix near this one."""
    rows = []
    left, floor = gram.copy(), max(1e-5, 1e-4 * gram.diagonal().max())
    while left.diagonal().max() > floor:
        pivot = int(left.diagonal().argmax())
        rows.append((pivot, left[pivot] / left[pivot, pivot]))
        left -= np.outer(left[pivot], rows[-1][1])
    if not rows:
        return
    # The range of the matrix usually has a rational basis, even where its Cholesky factor has none.
    factor = np.array([row for _, row in rows])
    coordinates = factor[:, [pivot for pivot, _ in rows]]
    echelon = _rounded(np.linalg.solve(coordinates, factor))
    for rough in (_rounded(coordinates), _rounded(coordinates, 1e-6)):
        vectors = list(rough @ echelon)
        yield from map(tuple, vectors)
        for a, b in combinations(vectors, 2):
            yield from (tuple(a + b), tuple(a - b))


def _rounded(matrix: Any, tolerance: float = 2e-3) -> Any:
    def simplest(x: float) -> Fraction:
        guesses = (Fraction(x).limit_denominator(2**n) for n in range(24))
        return next((guess for guess in guesses if abs(guess - x) < tolerance), Fraction(x))

    return np.array([[simplest(float(x)) for x in row] for row in matrix], dtype=object)
