"""Format 1 had a checker for each verdict, left the default atol to it, and let two infinite totals tie."""

from dataclasses import replace
from fractions import Fraction
from itertools import accumulate

import numpy as np

from verify.bellman import deciding
from verify.bellman.deciding import decide
from verify.bellman.estimates import estimate
from verify.bellman.question import Question
from verify.bellman.solution import Estimate
from verify.kernel.arrays import Numbers
from verify.kernel.certificate import Fields
from verify.kernel.errors import InputError, Rejected, require
from verify.kernel.mdp.model import Model
from verify.kernel.verdicts import Conclusion, Verdict
from verify.migration import Part

_DEFAULT_ATOL = Fraction(1, 10**12)  # of the largest finite value, in any state, up to that stage
_ANSWERS = {"mdp.solution": None, "mdp.values": "values", "mdp.q-values": "q_values", "mdp.policy": "policy"}


def upgrade(part: Part) -> Part:
    if part.kind not in _ANSWERS:
        raise InputError(f"unknown kind of certificate {part.kind[:40]!r}")
    asked = {"model": Model(part.problem["model"]), "answer": _ANSWERS[part.kind]}
    part = _with_defaults(replace(part, problem={**part.problem, **asked}))
    certificate, wording = decide(part.problem, part.evidence)
    return Part(
        certificate.kind, certificate.problem, dict(certificate.evidence), part.notes, wording=wording
    )


def parsed(part: Part) -> Fields:
    return deciding.parsed(part.problem) if part.kind == "numeric.instance" else part.problem


def reworded(part: Part) -> Conclusion:
    require(("at" in part.problem) == (part.kind == "numeric.instance"), "the subject does not fit the kind")
    return deciding.reworded(part.problem, part.evidence)


@np.errstate(all="ignore")
def _with_defaults(part: Part) -> Part:
    of_policy, by_default = part.kind == "mdp.policy", part.problem.get("atol") is None
    if not of_policy and not (by_default and part.kind in ("mdp.values", "mdp.q-values")):
        return part
    question = Question({**part.problem, "policy": None} if of_policy else part.problem)
    values = estimate(question, part.evidence["optimum"] if of_policy else part.evidence).values
    if by_default:
        part = _with_atol(part, _default_atol(part, question, values))
    if _conclusion(part).verdict is not Verdict.CERTIFIED:
        return part
    notes = _infinite_ties(question, values) if of_policy else ()
    return replace(part, notes=notes + (_loose_atol(part) if by_default else ()))


def _with_atol(part: Part, atol: object) -> Part:
    return replace(part, problem={**part.problem, "atol": atol})


def _conclusion(part: Part) -> Conclusion:
    return decide(part.problem, part.evidence)[1]


def _default_atol(part: Part, question: Question, values: Estimate) -> Fraction | Numbers:
    shown, shape = question.model.shown, (question.horizon + 1, question.model.shown)
    if part.kind != "mdp.policy":
        name = part.problem["answer"]
        shape = np.atleast_2d(Numbers.read(part.problem[name], name, infinite=True).floats).shape
    stages = values.take((slice(shape[0]) if question.horizon else None, slice(shown)))
    sizes = accumulate((_largest(stages.take(stage)) for stage in range(shape[0])), max)
    atols = [_DEFAULT_ATOL * size for size in sizes]
    if atols[0] == atols[-1]:
        return atols[0]
    return Numbers.read(atols, "atol").take(np.repeat(np.arange(shape[0]), shape[1]))


def _largest(values: Estimate) -> Fraction:
    """The largest finite magnitude, or the least that it can be."""
    sizes = np.where(values.center.infinite(), -1.0, np.abs(values.center.floats))
    # Rounding is monotone, so the largest entry is among those with the largest float.
    tied = np.flatnonzero((sizes == sizes.max()) & (sizes >= 0))
    tied = tied[:1] if values.center.rationals is None else tied
    size = max((abs(values.center[i]) for i in tied), default=Fraction(0))
    return max(size - Fraction(values.radius.max()), Fraction(0))


def _infinite_ties(question: Question, optimum: Estimate) -> tuple[str, ...]:
    model, infinite = question.model, optimum.center.infinite()
    if not infinite.any() or len(model.actions) == model.size:
        return ()
    for state in np.flatnonzero(infinite & (question.sign * optimum.center.floats > 0))[:1]:
        raise Rejected(
            f"it calls the policy optimal since both it and the optimum are worth {optimum.entry(state)} in "
            f"state {model.state_name(state)}, but two infinite totals are no tie"
        )
    if infinite[model.start] and not question.until:
        return (f"Every policy is worth {optimum.entry(model.start)} from the start, so any would pass.",)
    return ()


def _loose_atol(part: Part) -> tuple[str, ...]:
    """A note, if the answer passes only by the atol."""
    try:
        strict = _conclusion(_with_atol(part, 0))
    except Rejected:
        return ()
    if strict.verdict is Verdict.CERTIFIED:
        return ()
    return (
        "The answer passes only by format 1's default atol, which came from the largest value of any state. "
        f"Check it again for today's, which is local. {strict.notes[0]}",
    )
