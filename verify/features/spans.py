"""Exact answers on what a set of features can represent."""

from fractions import Fraction
from typing import Any

import numpy as np
from flint import fmpq, fmpq_mat

from verify.algebra import instances, ranks, solve
from verify.algebra.matrices import floats, largest, weighted_transpose
from verify.features.inputs import Floats, States, at_each, listed, name_of
from verify.features.maps import FeatureMap, Features
from verify.features.results import FitResult, RankResult
from verify.kernel.arrays import Numbers
from verify.kernel.errors import InputError
from verify.kernel.rows import snapshot
from verify.mdp.precision import rounding_of
from verify.results import Result, checked, unknown
from verify.types import Array

NEARLY_DEPENDENT = (
    "The features are dependent but for the rounding of floats, and it may fail only by that. "
    "Give them as exact numbers, or leave out the redundant ones."
)


def rank(features: Features, states: States | None = None) -> RankResult:
    """The exact `.rank` of a feature matrix, or of a feature map on `states`, and its `.distinct_rows`.

    >>> rank([[1, 2], [2, 4]]).rank
    1
    """
    problem = _tables(states, features=features)
    result = RankResult.read(checked_instance(ranks.rank(problem), "The features' rank"))
    if (rounded := _rounded_rank(problem["features"])) is not None and rounded < (result.rank or 0):
        return result.annotated(
            notes=[f"A change as small as the rounding of these floats gives rank {rounded}."]
        )
    return result


def represents(features: Features, targets: Features, states: States | None = None) -> FitResult:
    """Whether some weights give exactly the targets: a value a state, or each feature of another map.

    Each of `features` and `targets` is a matrix with a row for each state, or is called on `states`.

    >>> represents(lambda s: [1, s], lambda s: s * s, states=[0, 1, 2]).verdict.value
    'refuted'
    """
    problem = _tables(states, features=features, targets=targets)
    X, V = instances.read_span(problem)
    relation = solve.conflict(X, V)
    asked = "The features represent the targets"
    if relation is not None and _misses_by_rounding(problem["features"], problem["targets"]):
        reason = (
            "They miss the targets by no more than the rounding of floats. Give exact numbers, or use fit()."
        )
        return FitResult.of(unknown(asked, reason))
    return applied(instances.span(problem, X, V, relation), asked)


def applied(instance: instances.Instance, asked: str) -> FitResult:
    return FitResult.read(checked_instance(instance, asked))


def checked_instance(instance: instances.Instance, asked: str) -> Result:
    result = checked("numeric.instance", instance.problem, instance.evidence, question=asked)
    return Result(result.basis, instance.notes, wording=instance.wording) if result.certificate else result


def _misses_by_rounding(features: Numbers, targets: Numbers) -> bool:
    rounding, X, V = float(max(map(rounding_of, (features, targets)))), features.floats, targets.floats
    if not rounding or not (np.isfinite(X).all() and np.isfinite(V).all()):
        return False
    X = _unit_columns(X)
    return bool((abs(X @ np.linalg.lstsq(X, V)[0] - V) <= rounding * abs(V).max(axis=0)).all())


def _rounded_rank(features: Numbers) -> int | None:
    """The numerical rank, if some feature looks rounded."""
    if not (rounding := rounding_of(features)) or not np.isfinite(features.floats).all():
        return None
    return int(np.linalg.matrix_rank(_unit_columns(features.floats), rtol=float(rounding)))


def _unit_columns(X: Floats) -> Floats:
    sizes = abs(X).max(axis=0)
    return X / np.where(sizes > 0, sizes, 1)


def is_nearly_dependent(X: fmpq_mat, rounding: Fraction) -> bool:
    """Whether columns that are independent as floats may well be dependent as they were meant."""
    rounded = np.linalg.matrix_rank(_unit_columns(floats(X / largest(X))), rtol=float(rounding))
    return bool(rounded < min(X.nrows(), X.ncols()) and rounded < solve.rank(X))


def fit(
    features: Features, targets: Features, states: States | None = None, *, weighting: Array | None = None
) -> FitResult:
    """The exact least-squares `.weights`, `.values` and `.error`. Of tied weights, it gives the shortest.

    The arguments are those of `represents`, with one target for each state. `weighting` weighs the states.

    >>> fit([[1], [1]], [0, 4], weighting=[3, 1]).weights
    [Fraction(1, 1)]
    """
    _check_paired(features, targets, states, weighting)
    problem = _tables(states, features=features, targets=targets)
    shares = np.ones(problem["features"].shape[0]) if weighting is None else weighting
    problem["weighting"] = snapshot(Numbers.read(shares, "weighting", 1))
    X, d, v = instances.read_fit(problem)
    return applied(instances.fit(problem, X, d, v, best_weights(X, d, v)), "The best fit to the targets")


def best_weights(X: fmpq_mat, d: list[fmpq], v: fmpq_mat) -> fmpq_mat:
    """A solution of the normal equations. Should the search miss it, the kernel rejects these zeros."""
    weighted = weighted_transpose(X, d)
    weights = solve.solution_from_zero(weighted * X, weighted * v)
    return fmpq_mat(X.ncols(), 1) if weights is None else weights


def _tables(states: Any, **sources: Any) -> dict[str, Any]:
    _check_paired(states, *sources.values())
    if states is not None and not any(map(callable, sources.values())):
        raise InputError("states only serves a map or a function; a matrix has its own rows")
    states = None if states is None else listed(states)
    return {key: x for name, source in sources.items() for key, x in tabulate(name, source, states).items()}


def _check_paired(*arguments: Any) -> None:
    """With no model to name the states, rows are paired by position, so no pandas index may say otherwise."""
    given = [x for x in arguments if x is not None and not callable(x)]
    indexes = [x.index for x in given if hasattr(x, "iloc")]
    for index in indexes:
        if not index.equals(indexes[0]) or (len(indexes) < len(given) and not index.is_monotonic_increasing):
            raise InputError(
                "rows are paired by position, but a pandas index has another order; sort it, or pass an array"
            )


def tabulate(name: str, source: Any, states: Any) -> dict[str, Any]:
    """A private copy of a matrix with a row for each state and the name of any code that produced it."""
    fields: dict[str, Any] = {}
    if callable(source):
        if states is None:
            raise InputError(f"{name} is a function, so give the states at which to call it")
        fields[f"{name}_label"] = name_of(source)
        source = source.unrounded(states) if isinstance(source, FeatureMap) else at_each(source, states)
    table = Numbers.read(source.toarray() if hasattr(source, "toarray") else source, name)
    if len(table.shape) not in (1, 2):
        raise InputError(f"{name} needs a number or a row for each state, but its shape is {table.shape}")
    return {name: snapshot(table if len(table.shape) == 2 else table.take((..., None))), **fields}
