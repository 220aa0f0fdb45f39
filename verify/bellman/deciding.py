"""From a question and its evidence to a certificate, and back."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from verify.bellman import instances, wording
from verify.bellman.estimates import Estimator, estimate
from verify.bellman.instances import MEAN_REWARD, Arrays, Instance
from verify.bellman.judgment import judge
from verify.bellman.question import Question
from verify.bellman.solution import Estimate
from verify.kernel.arrays import Numbers
from verify.kernel.certificate import Certificate, Fields, to_json
from verify.kernel.errors import LimitError, Rejected, require
from verify.kernel.mdp.model import Model, flag
from verify.kernel.mdp.total import check_total
from verify.kernel.verdicts import Conclusion, Verdict
from verify.theorems import proved, stored

_FAMILY = {"family": "mdp"}
# These arrays are evidence. They may be worked out in floats, whose last bits differ between machines.
_ESTIMATES = ("x", "e", "y", "d", "q", "error", "choice")


@dataclass(frozen=True)
class Draft:
    """A conclusion in words, which nothing has checked yet. `instance` is None for a total."""

    problem: Fields
    evidence: Fields
    words: Conclusion
    instance: Callable[[], Instance] | None

    @np.errstate(all="ignore")
    def certificate(self) -> Certificate:
        """Raises `Rejected` unless the kernel reaches the same verdict."""
        if self.instance is None:
            certificate = Certificate("mdp.total", {**self.problem, "subject": _FAMILY}, self.evidence)
        else:
            certificate = _applied(self.instance(), self.problem, self.evidence)
        require(certificate.conclusion.verdict is self.words.verdict, "the kernel reaches another verdict")
        return certificate


@np.errstate(all="ignore")
def draft(problem: Fields, evidence: Fields, estimate: Estimator = estimate) -> Draft:
    """Raises `Rejected` if the evidence is too weak.

    The problem's `answer` names what is judged: "values", "q_values" or "policy". With none, it is solved.
    """
    if problem.get("answer") is None:
        question = Question(problem)
        solution = estimate(question, evidence)
        require(question.policies or solution.choices is not None, "the policy is missing")
        q = solution.q() if flag(problem, "with_q_values") else None
        words = wording.of_solution(question, solution, q)
        error = words.facts.get("error", 0)
        if question.is_total and q is not None:
            _require_q_values(question, problem, evidence, q, error)
        instance = partial(instances.of_solution, question, evidence, solution, q, error)
    else:
        judgment = judge(problem, evidence, estimate)
        question, words = judgment.question, wording.of_judgment(judgment)
        instance = partial(instances.of_judgment, judgment, evidence)
    return Draft(problem, evidence, words, None if question.is_total else instance)


def decide(problem: Fields, evidence: Fields) -> tuple[Certificate, Conclusion]:
    """The kernel's certificate, and its conclusion in words. Raises `Rejected` if there is none."""
    drafted = draft(problem, evidence)
    return drafted.certificate(), drafted.words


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
    names = (
        name for name in ("P", "R", "r", "x", "y", "choice", "claimed") if name in at and at[name] is fields
    )
    return next(({"at": name} for name in names), fields)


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


def reworded(problem: Fields, evidence: Fields) -> Conclusion:
    """The words for a saved certificate. They are decided afresh, and must be for its theorem and data."""
    question, shown = posed(problem, evidence)
    certificate, words = decide(question, shown)
    if "at" in problem:
        ours, theirs = (_outline(fields, question) for fields in (certificate.problem, problem))
        require(
            ours[0] == theirs[0] and _same(ours[1], theirs[1]),
            "the theorem does not answer the question named",
        )
    return words


def _outline(fields: Fields, question: Fields) -> tuple[Fields, Arrays]:
    """The theorem, and the arrays that pose its question."""
    skipped, answer = set(_ESTIMATES), question.get("answer")
    if (
        answer in ("values", "q_values")
        and Numbers.read(question[answer], answer, infinite=True).infinite().any()
    ):
        skipped.add("claimed")  # What stands for infinity depends on the estimate.
    at = {name: array for name, array in fields.get("at", {}).items() if name not in skipped}
    return to_json({**fields, "at": None, "subject": None}), to_json(at)


def _same(ours: Any, theirs: Any) -> bool:
    """Of two JSON forms of arrays, in which a number may be spelled in more than one way."""
    if ours == theirs:
        return True
    if isinstance(ours, Mapping) and isinstance(theirs, Mapping):
        return ours.keys() == theirs.keys() and all(_same(ours[name], theirs[name]) for name in ours)
    return Numbers.read(ours, "an entry").fractions() == Numbers.read(theirs, "an entry").fractions()
