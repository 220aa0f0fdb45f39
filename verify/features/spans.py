"""Exact answers on what a set of features can represent."""

from typing import Any

import numpy as np

from verify.features.inputs import at_each, listed, name_of
from verify.features.maps import FeatureMap
from verify.features.solve import conflict, solution_from_zero
from verify.kernel.arrays import Numbers
from verify.kernel.errors import InputError
from verify.kernel.features.matrices import fractions, weighted_transpose
from verify.kernel.features.spans import read_fit, read_span
from verify.kernel.mdp.rows import snapshot
from verify.results import Result, checked


def rank(features: Any, states: Any = None) -> Result:
    """The exact `.rank` of a feature matrix, or of a feature map on `states`, and its `.distinct_rows`."""
    return checked("features.rank", _tables(states, features=features), {}, question="The features' rank")


def represents(features: Any, targets: Any, states: Any = None) -> Result:
    """Whether some weights give exactly the targets: a value a state, or each feature of another map."""
    problem = _tables(states, features=features, targets=targets)
    relation = conflict(*read_span(problem))
    evidence = {} if relation is None else {"relation": fractions(relation.entries())}
    return checked("features.span", problem, evidence, question="The features represent the targets")


def fit(features: Any, targets: Any, states: Any = None, *, weighting: Any = None) -> Result:
    """The exact least-squares `.weights`, `.values` and `.error`. Of tied weights, it gives the shortest."""
    _check_paired(features, targets, states, weighting)
    problem = _tables(states, features=features, targets=targets)
    shares = np.ones(problem["features"].shape[0]) if weighting is None else weighting
    problem["weighting"] = snapshot(Numbers.read(shares, "weighting", 1))
    evidence = {"weights": best_weights(*read_fit(problem))}
    return checked("features.fit", problem, evidence, question="The best fit to the targets")


def best_weights(X: Any, d: Any, v: Any) -> Any:
    """A solution of the normal equations."""
    weighted = weighted_transpose(X, d)
    weights = solution_from_zero(weighted * X, weighted * v)
    return None if weights is None else fractions(weights.entries())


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
