"""From a theorem and arrays to the kernel's verdict."""

from collections.abc import Mapping
from fractions import Fraction
from typing import Any

import numpy as np

from verify.kernel.certificate import Certificate
from verify.kernel.errors import Rejected
from verify.kernel.numeric.evaluator import Evaluator
from verify.kernel.numeric.instance import signature_of, split
from verify.kernel.numeric.tables import Data
from verify.kernel.symbolic.notions import unfolded
from verify.kernel.symbolic.statements import Statement
from verify.kernel.symbolic.terms import Term, subterms
from verify.numeric.values import read_values, rescaled, stochastic_name
from verify.results import Result, unknown
from verify.theorems import proved, stored


def apply_theorem(
    theorem: Certificate | str,
    at: Mapping[str, Any],
    existence: Certificate | str | None = None,
    *,
    refutes: bool = False,
    terms: Mapping[str, Term] | None = None,
    subject: Mapping[str, Any] | None = None,
) -> Result:
    """`verify.certify` with no search. A string is the id of a stored theorem.

    `existence` proves `any(HYPOTHESES for NAME in SPACE)` for the names that `at` leaves out.
    `terms` gives arrays as formulas in the others, so that they need not be written out.
    With `refutes`, the theorem concludes `not claim`, and the result is that the claim is `refuted`.
    A `subject` is saved for replay, whose `family` names the module of `verify.migration` that reads it.
    """
    proof, *others = (stored(x) if isinstance(x, str) else x for x in (theorem, existence) if x is not None)
    statements = [_statement(x) for x in (theorem, existence) if x is not None]
    formulas = [formula for x in statements for formula in x.formulas]
    values = read_values(signature_of((*formulas, *(("declared", x) for x in (terms or {}).values()))), at)
    settled = (piece for x in statements for piece in split(x.given, values)[0])
    labels, notes = {}, []
    for name in filter(None, dict.fromkeys(map(stochastic_name, settled))):
        if (scaled := rescaled(values[name], name)) is not None:
            # Replay keeps no notes, so the statement must say that these are not quite the user's numbers.
            values[name], labels[name] = scaled, "rows rescaled to sum to 1"
            notes.append(
                f"Rows of {name} miss 1 by rounding, and are rescaled exactly. The verdict is on those."
            )
    evidence = proved(theorem) if isinstance(theorem, str) else proof.evidence
    if others:
        evidence = {**evidence, "existence": {"problem": others[0].problem, **others[0].evidence}}
    problem = {**proof.problem, "at": values} | ({"refutes": True} if refutes else {})
    problem |= ({"terms": terms} if terms else {}) | ({"labels": labels} if labels else {})
    problem |= {"subject": subject} if subject else {}
    try:
        return Result(Certificate("numeric.instance", problem, evidence), tuple(notes))
    except Rejected as error:
        reason = str(error)
        return unknown(str(statements[0]), f"{reason[0].upper()}{reason[1:]}.").annotated(notes=notes)


def _statement(theorem: Certificate | str) -> Statement:
    return proved(theorem).statement if isinstance(theorem, str) else Statement.read(theorem.problem)


def enclose(
    theorem: Certificate | str, name: str, at: Mapping[str, Any], *, exactly: bool = False
) -> tuple[Fraction, Fraction] | None:
    """Bounds on a number that the theorem defines with `let`, from which a search can pick what to claim.

    They come from floats, or `exactly` from rationals. None if the number is undefined or overflows.
    """
    statement = _statement(theorem)
    terms = (x for formula in statement.formulas for x in subterms(formula))
    term = next(x for x in terms if x[:2] == ("call", name) and len(x) == 3)
    signature = statement.signature()
    evaluator = Evaluator(Data(signature, read_values(signature, at)), level=int(exactly))
    with np.errstate(all="ignore"):
        return evaluator.value(unfolded(term), {}).interval()
