"""What a feature matrix can represent: its rank, its span, and its best fit."""

from typing import Any

from flint import fmpq, fmpq_mat

from verify.kernel.certificate import Fields
from verify.kernel.errors import InputError, require
from verify.kernel.features.matrices import (
    afford,
    beside,
    distribution,
    fraction,
    fractions,
    given,
    is_zero,
    matrix,
    named,
    require_no_solution,
    spelled,
    weighted_transpose,
)
from verify.kernel.numbers import brief
from verify.kernel.verdicts import Conclusion, Scope, Verdict


def check_rank(problem: Fields, evidence: Fields) -> Conclusion:
    """The rank, and how many states the features tell apart. Neither needs evidence."""
    X = matrix(problem["features"], "features")
    afford(X.nrows(), min(X.nrows(), X.ncols()), X.entries())
    facts = {"rank": X.rank(), "distinct_rows": len({tuple(row) for row in X.tolist()})}
    statement = (
        f"The {X.nrows()} x {X.ncols()} feature matrix {named(problem, 'features', X)} has rank "
        f"{facts['rank']}, and {facts['distinct_rows']} distinct row(s)."
    )
    return Conclusion(Verdict.CERTIFIED, Scope.INSTANCE, statement, facts)


def read_span(problem: Fields) -> tuple[fmpq_mat, fmpq_mat]:
    X = matrix(problem["features"], "features")
    V = matrix(problem["targets"], "targets", X.nrows())
    afford(X.nrows(), min(X.nrows(), X.ncols() + V.ncols()), X.entries() + V.entries())
    return X, V


def check_span(problem: Fields, evidence: Fields) -> Conclusion:
    """Whether each column of the targets is a linear combination of the features."""
    X, V = read_span(problem)
    statement = (
        f"The features {named(problem, 'features', X)} represent "
        f"{'each column of ' * (V.ncols() > 1)}{named(problem, 'targets', V)} exactly."
    )
    if "relation" not in evidence:
        require(beside(X, V).rank() == X.rank(), "the targets raise the rank")
        return Conclusion(Verdict.CERTIFIED, Scope.INSTANCE, statement)
    facts = {"relation": require_no_solution(X, V, evidence)}
    note = "Combining the states by the relation cancels every feature, but not every target."
    return Conclusion(Verdict.REFUTED, Scope.INSTANCE, statement, facts, notes=(note,))


def read_fit(problem: Fields) -> tuple[fmpq_mat, list[fmpq], fmpq_mat]:
    X = matrix(problem["features"], "features")
    v = matrix(problem["targets"], "targets", X.nrows())
    if v.ncols() != 1:
        raise InputError("targets must be one number for each state")
    d = distribution(problem["weighting"], "weighting", X.nrows())
    afford(X.nrows(), X.ncols(), X.entries(), X.entries(), d)
    afford(X.nrows(), 1, v.entries())
    return X, d, v


def check_fit(problem: Fields, evidence: Fields) -> Conclusion:
    """The weighted least-squares fit to given targets."""
    X, d, v = read_fit(problem)
    facts = best_fit(X, d, v, given(evidence, "weights", X.ncols()))
    setting = f"X = {named(problem, 'features', X)}, d = {spelled(d)} and v = {spelled(v.entries())}"
    return Conclusion(Verdict.CERTIFIED, Scope.INSTANCE, f"With {setting}, {least(facts)}", facts)


def best_fit(X: fmpq_mat, d: list[fmpq], v: fmpq_mat, w: fmpq_mat) -> dict[str, Any]:
    """By Pythagoras, weights are best if their residual is orthogonal to each feature."""
    weighted, fitted = weighted_transpose(X, d), X * w
    require(is_zero(weighted * (v - fitted)), "the weights do not solve the normal equations")
    rank = fmpq_mat([row for row, share in zip(X.tolist(), d, strict=True) if share]).rank()
    return {"error": fraction(squared_norm(v - fitted, d)), **solution(X, w, rank)}


def solution(X: fmpq_mat, w: fmpq_mat, rank: int) -> dict[str, Any]:
    """Facts on a solution of equations (...) X w = b of this rank, whose null space includes that of X."""
    return {
        "weights": fractions(w.entries()),
        "values": fractions((X * w).entries()),
        "unique_weights": rank == X.ncols(),
        "unique_values": rank == X.rank(),
    }


def least(facts: dict[str, Any]) -> str:
    return (
        f"the error sum_s d(s) (v(s) - (Xw)(s))^2 is least, at {brief(facts['error'])}, for "
        f"w = {spelled(facts['weights'])} and for {'no ' * facts['unique_weights']}other weights."
    )


def squared_norm(column: fmpq_mat, d: list[fmpq]) -> fmpq:
    tops, bottom = column.numer_denom()
    return sum(share * top**2 for share, top in zip(d, tops.entries(), strict=True)) / bottom**2
