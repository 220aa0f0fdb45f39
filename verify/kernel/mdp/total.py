"""Totals with no discount and no horizon, where a fixed point alone shows nothing."""

from fractions import Fraction

import numpy as np

from verify.kernel.arrays import Numbers, indices
from verify.kernel.certificate import Fields
from verify.kernel.errors import InputError, reading_evidence, require
from verify.kernel.mdp.conditions import Arrays, model_arrays, q_value, var
from verify.kernel.mdp.evidence import Bracket, established, infinite_choices
from verify.kernel.mdp.process import Process
from verify.kernel.numbers import exact
from verify.kernel.rows import Indices, signs
from verify.kernel.symbolic.notions import minus
from verify.kernel.symbolic.terms import ZERO, Term
from verify.kernel.verdicts import Conclusion, Scope, Verdict

_HALF: Term = ("num", Fraction(1, 2))


@np.errstate(all="ignore")
def check_total(problem: Fields, evidence: Fields) -> Conclusion:
    """That the evidence encloses the values or, if there is an `answer`, whether that is close to them."""
    process, name = Process(problem), problem.get("answer")
    if process.discount != 1 or problem.get("horizon") is not None:
        raise InputError("a total has discount 1 and no horizon")
    if name is None:
        values, attained = (
            established(process, evidence),
            "" if process.policies else ", and its policy attains them",
        )
        relation = "are" if values.is_exact else "bound"
        statement = f"The values in the evidence {relation} {process.quantity}{attained}."
        return Conclusion(Verdict.CERTIFIED, Scope.INSTANCE, statement)
    if name == "policy":
        shown = process.model.shown
        entries = indices(problem["starts"], "starts", shown) if "starts" in problem else np.arange(shown)
        require(process.policies and len(entries), "there is no policy, or no start")
        with reading_evidence():
            of_policy, evidence = evidence["policy"], evidence["optimum"]
        answer, process = established(process, of_policy), Process({**problem, "policy": None})
    else:
        answer = _read_answer(process, problem, name)
        entries = np.arange(len(answer.lower))
    is_close = _is_close(process, problem, answer, established(process, evidence), entries)
    statement = f"The given {name} and {process.quantity} agree within the tolerance."
    return Conclusion(Verdict.CERTIFIED if is_close else Verdict.REFUTED, Scope.INSTANCE, statement)


def _read_answer(process: Process, problem: Fields, name: str) -> Bracket:
    model = process.model
    width = {"values": model.shown, "q_values": int(model.offsets[model.shown])}[name]
    given = Numbers.read(problem[name], name, infinite=True)
    if given.shape != (width,):
        raise InputError(f"{name} must have the shape {(width,)}, not {given.shape}")
    return Bracket(given, given, np.where(given.infinite(), np.sign(given.floats), 0).astype(np.int64))


def read_tolerance(problem: Fields, count: int) -> tuple[Fraction, Numbers]:
    """The rtol, and an atol for all of the entries or one for each."""
    rtol, atol = exact(problem["rtol"], "rtol"), problem["atol"]
    atol = Numbers.read(atol if isinstance(atol, list | Numbers) else [exact(atol, "atol")], "atol")
    if atol.shape not in ((1,), (count,)) or rtol < 0 or (signs(atol) < 0).any():
        raise InputError(f"rtol must be one number and atol one or {count}, and none may be negative")
    return rtol, atol


def _is_close(process: Process, problem: Fields, answer: Bracket, values: Bracket, entries: Indices) -> bool:
    """Infinite entries must match, and are set aside. Rejects bounds that are too wide to decide."""
    (rtol, atol), of_q = read_tolerance(problem, len(entries)), problem["answer"] == "q_values"
    infinite = (infinite_choices(process, values.infinite) if of_q else values.infinite)[entries]
    if (answer.infinite[entries] != infinite).any():
        return False
    if not len(finite := np.flatnonzero(infinite == 0)):
        return True
    entries = entries[finite]
    arrays = Arrays(
        model_arrays(process)
        | {"lower": values.lower, "upper": values.upper, "J": len(entries)}
        | {"least": answer.lower.take(entries), "most": answer.upper.take(entries)}
        | {"rtol": rtol, "tol": atol.take(finite % len(atol))}
    )
    truth = (q_value(process, name) if of_q else var(name, "s") for name in ("lower", "upper"))
    sides = (*_centered(answer, var("least", "j"), var("most", "j")), *_centered(values, *truth))
    passed, failed = arrays.compared(*sides, j=np.arange(len(entries)), **{"c" if of_q else "s": entries})
    require(passed.all() or failed.any(), "the bounds are too wide to decide")
    return not failed.any()


def _centered(bracket: Bracket, lower: Term, upper: Term) -> tuple[Term, Term]:
    """The center and the radius."""
    if bracket.is_exact:
        return lower, ZERO
    return ("mul", _HALF, ("add", lower, upper)), ("mul", _HALF, minus(upper, lower))
