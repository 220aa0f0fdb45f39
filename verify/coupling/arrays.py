"""A problem and its plans as the arrays of a theorem, and back. This decides what the kernel is asked."""

from collections.abc import Mapping
from fractions import Fraction
from typing import Any

import numpy as np

from verify.coupling.costs import Distances, Matrix
from verify.coupling.model import Feasible, Model
from verify.kernel.arrays import Numbers
from verify.kernel.certificate import Fields
from verify.kernel.errors import require
from verify.kernel.rows import Indices
from verify.kernel.symbolic.notions import minus
from verify.kernel.symbolic.terms import Term, quantified

_DENSE = 8  # A matrix is written out in full once it has one entry in this many pairs.


def entry(name: str, *indices: str) -> Term:
    return ("var", name, *((index, 0) for index in indices))


def over_pairs(term: Term) -> Term:
    return quantified([("i", "I"), ("j", "J")], term, "array")


def _distance(cost: Distances) -> Term:
    gap = minus(entry("x", "i", "d"), entry("y", "j", "d"))
    if cost.metric in ("cityblock", "chebyshev"):
        return ("sum" if cost.metric == "cityblock" else "max_over", "d", "D", ("abs", gap))
    if cost.metric == "minkowski":
        powers = ("sum", "d", "D", ("pow", ("abs", gap), ("num", cost.order)))
        return ("pow", ("abs", powers), ("num", 1 / cost.order))
    total: Term = ("sum", "d", "D", ("pow", gap, ("num", Fraction(2))))
    return ("sqrt", ("abs", total)) if cost.metric == "euclidean" else total


def problem_arrays(model: Model) -> tuple[dict[str, Any], dict[str, Term]]:
    """The weights `a` and `b`, the costs `C`, and `F`, which is 1 on the forbidden pairs.

    Distances stay a formula in the points, since they may be irrational and are slow to write out.
    """
    (m, n), cost, nowhere = model.shape, model.cost, np.zeros(0, dtype=np.int64)
    at = {
        "I": m,
        "J": n,
        "a": model.a,
        "b": model.b,
        "F": matrix(model, nowhere, nowhere, Numbers(np.zeros(0))),
    }
    if not isinstance(cost, Matrix):
        points = {name: Numbers.read(model.problem[name], name) for name in "xy"}
        return at | {"D": len(cost.x)} | points, {"C": over_pairs(_distance(cost))}
    if not cost.has_infinity:
        return at | {"C": cost.numbers}, {}
    numbers, infinite = cost.numbers, cost.numbers.infinite()
    rationals = None if numbers.rationals is None else np.where(infinite, 0, numbers.rationals)
    rows, columns = np.nonzero(infinite)
    at["F"] = matrix(model, rows, columns, Numbers(np.ones(len(rows))))
    return at | {"C": Numbers(np.where(infinite, 0, numbers.floats), rationals)}, {}


def matrix(model: Model, rows: Indices, columns: Indices, entries: Numbers) -> Numbers | Fields:
    """From entries that are listed row by row."""
    m, n = model.shape
    if entries.is_decimal and _DENSE * len(rows) > m * n and entries.floats.all():
        floats = np.zeros(model.shape)
        floats[rows, columns] = entries.floats
        return Numbers(floats)
    return {"shape": [m, n], "positions": [rows, columns], "entries": entries}


def feasible_arrays(model: Model, plan: Feasible) -> tuple[dict[str, Any], dict[str, Term]]:
    """The plan `X`."""
    listed = matrix(model, plan.rows, plan.columns, plan.amounts)
    if plan.counts is None:
        return {"X": listed}, {}
    counted = ("mul", entry("unit"), entry("counts", "i", "j"))
    at = {"listed": listed, "unit": plan.unit, "counts": plan.counts}
    return at, {"X": over_pairs(("add", entry("listed", "i", "j"), counted))}


def entries_of(array: Any) -> dict[str, Any]:
    """The inverse of `matrix`, for an array that the kernel has accepted."""
    if isinstance(array, Mapping):
        rows, columns = (
            Numbers.read(axis, "a position").floats.astype(np.int64) for axis in array["positions"]
        )
        return {"rows": rows, "columns": columns, "amounts": Numbers.read(array["entries"], "an entry")}
    numbers = Numbers.read(array, "an entry")
    rows, columns = np.nonzero(numbers.floats if numbers.rationals is None else numbers.rationals)
    return {"rows": rows, "columns": columns, "amounts": numbers.take((rows, columns))}


def costs_of(at: Fields) -> dict[str, Any]:
    """The inverse of `problem_arrays`: the `cost`, or the points."""
    forbidden = entries_of(at["F"])
    marks, pairs = forbidden["amounts"], (forbidden["rows"], forbidden["columns"])
    require(marks.rationals is None and (marks.floats == 1).all(), "F must be 1 on the forbidden pairs")
    if "C" not in at:
        require(not len(marks.floats), "no pair of points is forbidden")
        return {name: Numbers.read(at[name], name) for name in "xy"}
    cost = Numbers.read(at["C"], "C")
    floats, rationals = cost.floats.copy(), None if cost.rationals is None else cost.rationals.copy()
    for entries in (floats,) if rationals is None else (floats, rationals):
        entries[pairs] = np.inf
    return {"cost": Numbers(floats, rationals)}
