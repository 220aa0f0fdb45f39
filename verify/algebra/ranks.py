"""The rank of a matrix and the count of its distinct rows, as a theorem of `library/ranks.py`."""

import math
import random

import numpy as np
from flint import fmpq_mat

from verify.algebra.arrays import Arrays, compact, filled, placed, sparse
from verify.algebra.instances import Instance, instance, require_theorem
from verify.algebra.matrices import MAX_ENTRIES, afford, labeled, matrix, spelled_matrix
from verify.algebra.solve import block, pivots
from verify.algebra.uniqueness import left_inverse
from verify.kernel.arrays import Numbers
from verify.kernel.certificate import Fields
from verify.kernel.features.moves import SHOWN
from verify.kernel.numbers import exact
from verify.kernel.verdicts import Conclusion, Scope, Verdict

_FACTS = ("rank", "distinct_rows")
_SIDES = ("columns", "rows")
_MAX_TERMS = 10**7  # in the product with a W too large to be dense. The shorter side never has such a W.


def rank(question: Fields) -> Instance:
    features = Numbers.read(question["features"], "features", 2)
    X = matrix(features, "features")
    afford(X.nrows(), min(features.shape), X.entries())
    rows, columns = pivots(X)
    bases = dict(zip(_SIDES, [(X, rows, columns), (X.transpose(), columns, rows)], strict=True))
    if len(rows) == min(features.shape):
        side = _SIDES[len(columns) < X.ncols()]
    else:
        side = min(bases, key=lambda side: _length(*bases[side]))
    at = {"S": X.nrows(), "I": X.ncols(), "X": compact(features)} | _basis(*bases[side]) | _groups(X)
    found = instance(f"rank.{side}", question, at, dict.fromkeys(_FACTS, "exact"))
    problem = {**found.problem, "subject": {"family": "features"}}
    return found._replace(problem=problem, wording=worded(problem))


def _shares(X: fmpq_mat, rows: list[int], kept: list[int], others: list[int]) -> fmpq_mat:
    """The other columns, as combinations of the kept ones."""
    right = block(X, rows, others)
    return block(X, rows, kept).solve(right) if kept and others else right


def _others(X: fmpq_mat, kept: list[int]) -> list[int]:
    return sorted(set(range(X.ncols())) - set(kept))


def _length(X: fmpq_mat, rows: list[int], kept: list[int]) -> float:
    """About the bits of the shares. Where a row is repeated, those of rows are short and of columns long."""
    others = _others(X, kept)
    stride = 1 + len(others) // 4
    bits = [x.height_bits() for x in _shares(X, rows, kept, others[::stride]).entries() if x]
    is_checkable = X.ncols() ** 2 <= MAX_ENTRIES or stride * len(bits) * X.nrows() <= _MAX_TERMS
    return stride * sum(bits) if is_checkable else math.inf


def _basis(X: fmpq_mat, rows: list[int], kept: list[int]) -> Arrays:
    size, others = X.ncols(), _others(X, kept)
    shares = _shares(X, rows, kept, others)
    count = sum(map(bool, shares.entries()))
    is_sparse = size**2 > MAX_ENTRIES or count * X.nrows() <= size**2
    W = sparse((size, size), placed(shares, kept, others)) if is_sparse else None
    return {
        "basis": np.isin(np.arange(size), kept).astype(np.int64),
        "rank": len(kept),
        "M": compact(left_inverse(X, rows, kept)),
        "W": W or filled((size, size), shares, kept, others),
    }


def _groups(X: fmpq_mat) -> Arrays:
    """Equal rows, in their order along a vector that is random enough to tell all others apart."""
    rng = random.Random(0)
    z = [1 + rng.getrandbits(96) for _ in range(X.ncols())]
    keys = np.array(list(map(int, (X * fmpq_mat(len(z), 1, z)).numer_denom()[0].entries())), dtype=object)
    _, member, group = np.unique(keys, return_index=True, return_inverse=True)
    order = np.arange(count := len(member))
    chain = {"first": 0, "down": np.roll(order, 1), "up": np.roll(order, -1)}
    return {"C": count, "distinct_rows": count, "group": group, "member": member, "z": z} | chain


def worded(problem: Fields) -> Conclusion:
    """What an instance of either theorem says."""
    require_theorem(problem, [f"approximation.rank.{side}" for side in _SIDES])
    at, label = problem["at"], problem.get("labels", {}).get("X")
    facts = {name: int(exact(at[name])) for name in _FACTS}
    shape = int(at["S"]), int(at["I"])
    entries = f" {spelled_matrix(matrix(at['X'], 'X'))}" if math.prod(shape) <= SHOWN else ""
    statement = (
        f"The {shape[0]} x {shape[1]} feature matrix{entries}{labeled(label)} has rank {facts['rank']}, "
        f"and {facts['distinct_rows']} distinct row(s)."
    )
    return Conclusion(Verdict.CERTIFIED, Scope.INSTANCE, statement, facts)
