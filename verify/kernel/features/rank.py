"""The rank of a feature matrix."""

from verify.kernel.certificate import Fields
from verify.kernel.features.matrices import afford, matrix, named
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
