"""A transport problem as the arrays of a theorem, and the result of applying one."""

from collections.abc import Callable, Mapping
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np

from verify.coupling.answers import decimal
from verify.coupling.arrays import problem_arrays
from verify.coupling.model import Model
from verify.kernel.arrays import Numbers
from verify.kernel.certificate import Fields
from verify.kernel.numbers import brief
from verify.kernel.symbolic.terms import Term
from verify.kernel.verdicts import Verdict
from verify.numeric import apply_theorem, sparse_array
from verify.results import Result, unknown
from verify.tolerances.terms import Band, covering, shares
from verify.tolerances.weights import transposed
from verify.transport.results import TransportResult


def as_given(model: Model, normalize: bool) -> Model:
    """With `b` at its own total, unless it is to be normalized."""
    if normalize:
        return model
    given = model.between(model.a, model.b.times(1 / model.factor))
    given.factor = Fraction(1)
    return given


class Instance:
    """A problem whose theorems have no wording of their own."""

    def __init__(self, model: Model) -> None:
        self.model = model

    @cached_property
    def arrays(self) -> tuple[dict[str, Any], dict[str, Term]]:
        return problem_arrays(self.model)

    def apply(self, id: str, at: Mapping[str, Any], terms: Mapping[str, Term] | None = None) -> Result:
        """A theorem whose id ends in `.wrong` refutes its claim."""
        own, formulas = self.arrays
        result = apply_theorem(
            id, {**own, **at}, refutes=id.endswith(".wrong"), terms={**formulas, **(terms or {})}
        )
        return result.annotated(notes=self.model.notes)

    def sparse(self, plan: Fields) -> dict[str, Any]:
        """A plan in the form of `Feasible`, as an array."""
        rows, columns, amounts = plan["rows"], plan["columns"], plan["amounts"]
        if "counts" in plan:
            more = np.nonzero(plan["counts"])
            counted = Numbers.ratio(plan["counts"][more].astype(object), 1).times(plan["unit"])
            scale = amounts.denominator * counted.denominator
            amounts = Numbers.ratio(np.concatenate([amounts.over(scale), counted.over(scale)]), scale)
            rows, columns = np.concatenate([rows, more[0]]), np.concatenate([columns, more[1]])
        return sparse_array(self.model.shape, (rows, columns), amounts)


def judged(
    question: str, fault: str, error: Fraction, band: Band, apply: Callable[[str], Result], **facts: Any
) -> Result:
    """The verdict on an answer with this error. `apply` gets the ending of the theorem's id."""
    reason = f"{fault} {brief(error, 4)}, and the tolerance is {brief(band.passes, 4)}."
    if band.passes < error <= band.fails:
        advice = f"atol={decimal(covering(error))} accepts it, and atol=0 refutes it"
        result = unknown(question, f"{reason} That may be a solver's own tolerance: {advice}.")
    else:
        result = apply("" if error <= band.passes else ".wrong")
    notes = [reason] if result.verdict is Verdict.REFUTED else []
    return TransportResult.of(result, error=error, tolerance=band.passes, **facts).annotated(notes=notes)


def either_way(model: Model, entries: Fields, check: Callable[[Fields], Result]) -> Result:
    """The verdict of `check`, but no refutation of a square plan that may only be transposed."""
    result, (m, n) = check(entries), model.shape
    if result.verdict is not Verdict.REFUTED or m != n:
        return result
    if _fits_only_as_given(model, entries) or check(transposed(entries)).verdict is Verdict.REFUTED:
        return result
    reason = (
        "The plan fails, but not when transposed. Its rows must be the sources, and its columns the targets."
    )
    return unknown(result.statement, reason, **result.facts).annotated(notes=result.notes)


def _fits_only_as_given(model: Model, entries: Fields) -> bool:
    """Whether a square plan misses its weights by far more when transposed, which saves a second check."""
    amounts, a = shares(entries["amounts"], model.mass), shares(model.a, model.mass)
    given, turned = (abs(np.bincount(entries[x], amounts, len(a)) - a).sum() for x in ("rows", "columns"))
    return bool(turned > 2 * given + 0.1)
