"""From a question and its evidence to a certificate, and back."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from verify.bellman import instances, wording
from verify.bellman.estimates import Estimator, estimate
from verify.bellman.instances import MEAN_REWARD, Arrays, Instance
from verify.bellman.judgment import Judgment, judge
from verify.bellman.question import Question
from verify.bellman.solution import Estimate
from verify.kernel.arrays import Numbers, indices
from verify.kernel.certificate import Certificate, Fields, to_json
from verify.kernel.errors import LimitError, Rejected, require
from verify.kernel.mdp.model import Model, flag
from verify.kernel.mdp.total import check_total
from verify.kernel.numbers import integer
from verify.kernel.rows import Rows
from verify.kernel.verdicts import Conclusion, Verdict
from verify.theorems import proved, stored

_FAMILY = {"family": "mdp"}
# These arrays are evidence. They may be worked out in floats, whose last bits differ between machines.
_ESTIMATES = ("x", "e", "y", "d", "q", "error", "choice")
_SHARED = ("P", "R", "r", "x", "y", "choice", "claimed", "atol")
_MAPS = ("state", "first", "at", "choice", "left", "after", "stage")
_WIDTHS = {"P": "S", "p": "E", "pi": "C"}  # of rows of probabilities


class Draft(NamedTuple):
    """The verdict that evidence suggests. Nothing is checked until `decide` is called."""

    verdict: Verdict
    decide: Callable[[], tuple[Certificate, Conclusion]]


@np.errstate(all="ignore")
def draft(problem: Fields, evidence: Fields, estimate: Estimator = estimate) -> Draft:
    """This, or else its `decide`, raises `Rejected` if the evidence is too weak.

    The problem's `answer` names what is judged: "values", "q_values" or "policy". With none, it is solved.
    """
    if problem.get("answer") is None:
        return Draft(Verdict.CERTIFIED, partial(_solved, problem, evidence))
    judgment = judge(problem, evidence, estimate)
    verdict = Verdict.CERTIFIED if judgment.outcome.worst is None else Verdict.REFUTED
    return Draft(verdict, partial(_judged, judgment, evidence))


def decide(problem: Fields, evidence: Fields) -> tuple[Certificate, Conclusion]:
    """The kernel's certificate, and its conclusion in words. Raises `Rejected` if there is none."""
    return draft(problem, evidence).decide()


@np.errstate(all="ignore")
def _solved(problem: Fields, evidence: Fields) -> tuple[Certificate, Conclusion]:
    question = Question(problem)
    solution = estimate(question, evidence)
    require(question.policies or solution.choices is not None, "the policy is missing")
    q = solution.q() if flag(problem, "with_q_values") else None
    words = wording.of_solution(question, solution, q)
    error = words.facts.get("error", 0)
    if question.is_total and q is not None:
        _require_q_values(question, problem, evidence, q, error)
    instance = None if question.is_total else instances.of_solution(question, evidence, solution, q, error)
    return _certified(words, instance, problem, evidence)


@np.errstate(all="ignore")
def _judged(judgment: Judgment, evidence: Fields) -> tuple[Certificate, Conclusion]:
    instance = None if judgment.question.is_total else instances.of_judgment(judgment, evidence)
    return _certified(wording.of_judgment(judgment), instance, judgment.problem, evidence)


def _certified(
    words: Conclusion, instance: Instance | None, problem: Fields, evidence: Fields
) -> tuple[Certificate, Conclusion]:
    """A total has no instance of a theorem, but a checker of its own."""
    if instance is None:
        certificate = Certificate("mdp.total", {**problem, "subject": _FAMILY}, evidence)
    else:
        certificate = _applied(instance, problem, evidence)
    require(certificate.conclusion.verdict is words.verdict, "the kernel reaches another verdict")
    return certificate, words


def _require_q_values(question: Question, problem: Fields, evidence: Fields, q: Estimate, error: Any) -> None:
    """A total's certificate speaks of the values alone, so the kernel judges its q-values as an answer."""
    listed = q.center.take(slice(question.model.offsets[question.model.shown]))
    asked = {**problem, "answer": "q_values", "q_values": listed, "rtol": 0, "atol": error}
    require(
        check_total(asked, evidence).verdict is Verdict.CERTIFIED, "the q-values are not those of the values"
    )


def _applied(instance: Instance, problem: Fields, evidence: Fields) -> Certificate:
    name, at = instance
    id = f"mdp.{'horizon' if 'T' in at else 'discounted'}.{name}"
    subject = _FAMILY | {"problem": _shared(problem, at), "evidence": _shared(evidence, at)}
    fields = {"at": at, "reports": {}, "refutes": name.endswith(".wrong"), "subject": subject}
    fields |= {} if "R" in at else {"terms": MEAN_REWARD}
    try:
        return Certificate("numeric.instance", {**stored(id).problem, **fields}, proved(id))
    except LimitError as error:
        raise Rejected(str(error)) from None


def _shared(fields: Any, at: Arrays) -> Any:
    """With `{"at": NAME}` for each array that the theorem has too, so that a file holds it once."""
    if isinstance(fields, Mapping | Model):
        pairs = (fields.to_json() if isinstance(fields, Model) else fields).items()
        return {key: _shared(value, at) for key, value in pairs}
    return next(({"at": name} for name in _SHARED if name in at and _is(at[name], fields)), fields)


def _is(array: Any, other: Any) -> bool:
    """Whether it is quick to see that the two are the same."""
    if isinstance(array, Numbers) and array.is_decimal and isinstance(other, Numbers | np.ndarray):
        floats = other if isinstance(other, np.ndarray) else other.floats if other.is_decimal else None
        return floats is not None and floats.dtype == float and np.array_equal(array.floats, floats)
    return array is other


def _restored(fields: Any, at: Arrays) -> Any:
    if not isinstance(fields, Mapping):
        return fields
    return (
        at[fields["at"]] if "at" in fields else {key: _restored(value, at) for key, value in fields.items()}
    )


def posed(problem: Fields, evidence: Fields) -> tuple[Fields, Fields]:
    """From the fields of a certificate, the problem and the evidence that `decide` made it of."""
    if "at" not in problem:
        return problem, evidence
    return _restored(problem["subject"]["problem"], problem["at"]), _restored(
        problem["subject"]["evidence"], problem["at"]
    )


def parsed(problem: Fields) -> Fields:
    """A saved certificate's problem with its arrays read, once for the kernel and the wording alike."""
    at = problem["at"]

    def read(name: str, array: Any) -> Any:
        if name in _WIDTHS:
            return Rows.read(array, name, integer(at[_WIDTHS[name]], _WIDTHS[name]))
        if not isinstance(array, list):
            return array
        numbers = Numbers.read(array, name)
        return indices(numbers, name, 2**53, len(numbers.shape)) if name in _MAPS else numbers

    return {**problem, "at": {name: read(name, array) for name, array in at.items()}}


def reworded(problem: Fields, evidence: Fields) -> Conclusion:
    """The words for a saved certificate. They are decided afresh, and must be for its theorem and data."""
    problem = parsed(problem) if "at" in problem else problem
    question, shown = posed(problem, evidence)
    certificate, words = decide(question, shown)
    if "at" in problem:
        ours, theirs = certificate.problem["at"], problem["at"]
        theorems = [to_json({**x, "at": None, "subject": None}) for x in (certificate.problem, problem)]
        fits = theorems[0] == theorems[1] and ours.keys() == theirs.keys()
        require(
            fits and all(_same(ours[name], theirs[name]) for name in _posing(question, ours)),
            "the theorem does not answer the question named",
        )
    return words


def _posing(question: Fields, at: Arrays) -> set[str]:
    """The names of the arrays that pose the question."""
    estimates, answer = set(_ESTIMATES), question.get("answer")
    if answer == "policy":
        estimates.remove("choice")
    elif answer == "values" and "claimed" not in at:
        estimates.remove("x")  # The answer is its own estimate.
    elif answer is not None and Numbers.read(question[answer], answer, infinite=True).infinite().any():
        estimates.add("claimed")  # What stands for infinity depends on the estimate.
    return at.keys() - estimates


def _same(ours: Any, theirs: Any) -> bool:
    """Of two arrays or rows, in which a number may be spelled in more than one way."""
    if ours is theirs:
        return True
    if isinstance(ours, Rows):
        return all(map(_same, ours.to_json().values(), theirs.to_json().values()))
    x, y = (Numbers.read(array, "an entry") for array in (ours, theirs))
    return _is(x, y) or x.fractions() == y.fractions()
