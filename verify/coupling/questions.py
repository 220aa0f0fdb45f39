"""From a question and its evidence to the fields of a certificate, and back. See docs/transport.md."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

from verify.coupling.answers import value
from verify.coupling.arrays import costs_of, entries_of, problem_arrays
from verify.coupling.entropic import entropic, entropic_plan
from verify.coupling.findings import Finding
from verify.coupling.model import Measured, Model
from verify.coupling.optimum import infeasible, optimum
from verify.coupling.plans import bracket, plan
from verify.kernel.arrays import Numbers
from verify.kernel.certificate import Fields, to_json
from verify.kernel.errors import InputError, require
from verify.kernel.verdicts import Conclusion, Scope, Verdict
from verify.theorems import proved, stored

QUESTIONS: dict[str, Callable[[Model, Fields, Fields], Finding]] = {
    ask.__name__: ask for ask in (optimum, infeasible, plan, value, bracket, entropic, entropic_plan)
}
_SHARED = ("C", "F", "G", "counts", "x", "y")  # arrays that are held once, as the theorem's


class Instance(NamedTuple):
    """The fields of a `numeric.instance`, and its conclusion in words if the kernel accepts it."""

    problem: Fields
    evidence: Fields
    wording: Conclusion


class Question(NamedTuple):
    """`problem` holds the model's fields and the claim."""

    name: str
    problem: Fields
    evidence: Fields

    def instance(self, model: Model | None = None) -> Instance:
        """Raises `Rejected` if the evidence plainly shows nothing. `model` saves reading the problem."""
        if self.name not in QUESTIONS:
            raise InputError(f"unknown kind of certificate {f'transport.{self.name}'[:40]!r}")
        model = model or Model(self.problem)
        found = QUESTIONS[self.name](model, self.problem, self.evidence)
        (at, terms), theorem = problem_arrays(model), found.theorem
        id, at = f"transport.{theorem.name}", at | dict(theorem.at)
        fields = {"at": at, "terms": terms | dict(theorem.terms), "refutes": theorem.refutes}
        verdict = Verdict.REFUTED if theorem.refutes else Verdict.CERTIFIED
        return Instance(
            {**stored(id).problem, **fields, "subject": self._subject("counts" in at)},
            proved(id),
            Conclusion(
                verdict, Scope.INSTANCE, found.statement, found.facts, notes=found.notes + model.notes
            ),
        )

    def _subject(self, has_counts: bool) -> Fields:
        """What the arrays do not tell of the question."""
        problem = {name: x for name, x in self.problem.items() if name not in ("cost", "x", "y", "plan")}
        evidence = {name: dict(x) if isinstance(x, Measured) else x for name, x in self.evidence.items()}
        if has_counts:
            evidence["plan"] = {name: x for name, x in evidence["plan"].items() if name != "counts"}
        return {"family": "transport", "question": self.name, "problem": problem, "evidence": evidence}

    @classmethod
    def of(cls, fields: Fields) -> "Question":
        """The question that a certificate's `problem` names."""
        at, subject = fields["at"], fields["subject"]
        problem, evidence = {**subject["problem"], **costs_of(at)}, dict(subject["evidence"])
        require(("cost" in problem) == ("C" in at), "the costs are given twice")
        if "G" in at:
            problem["plan"] = entries_of(at["G"])
        if "counts" in at:
            evidence["plan"] = {**evidence["plan"], "counts": at["counts"]}
        return cls(subject["question"], problem, evidence)


def reworded(fields: Fields) -> Conclusion:
    """The words for a saved certificate, which must be of the very theorem and data that they are for."""
    instance = Question.of(fields).instance()
    require(_outline(instance.problem) == _outline(fields), "the theorem does not answer the question named")
    return instance.wording


def _outline(fields: Fields) -> Mapping[str, object]:
    at = {name: None if name in _SHARED else _reduced(array) for name, array in fields["at"].items()}
    return to_json({**fields, "at": at, "subject": None})


def _reduced(array: object) -> object:
    """The same entries can be written over different denominators."""
    if isinstance(array, Mapping) and "entries" in array:
        return {**array, "entries": _reduced(array["entries"])}
    is_scaled = isinstance(array, Mapping) or (isinstance(array, Numbers) and array.is_scaled)
    return Numbers.read(array, "an entry").fractions() if is_scaled else array
