"""The answer to one question: yes by a witness, no by a refutation."""

from collections.abc import Mapping, Sequence
from typing import Any

from verify.kernel.certificate import Fields
from verify.kernel.errors import InputError, require
from verify.kernel.reduction.boolean import Satisfiable, Solvable
from verify.kernel.reduction.constrained import Feasible
from verify.kernel.reduction.question import MAX_ENCODING, Question
from verify.kernel.reduction.rup import check_refutation, whole_numbers
from verify.kernel.reduction.zero_variance import ZeroVariance
from verify.kernel.verdicts import Conclusion, Scope, Verdict

_QUESTIONS: dict[str, Any] = {shape.kind: shape for shape in (Satisfiable, Solvable, ZeroVariance, Feasible)}


def question_type(data: Any) -> Any:
    """The class whose JSON form has this kind and these fields."""
    shape = _QUESTIONS.get(str(data.get("kind"))) if isinstance(data, Mapping) else None
    if shape is None or set(data) != {"kind", *shape.field_names()}:
        raise InputError(f"a question has a kind ({', '.join(_QUESTIONS)}) and that kind's fields")
    return shape


def read_question(data: Any) -> Question:
    """A question, or its JSON form."""
    if type(data) in _QUESTIONS.values():
        return data
    return question_type(data)(**{name: value for name, value in data.items() if name != "kind"})


def candidate(question: Question, data: Any) -> frozenset[int]:
    require(whole_numbers(data), "a witness must be a list of choices")
    require(not data or (min(data) > 0 and max(data) <= question.choices), "a witness makes no such choice")
    return frozenset(data)


def witness(question: Question, data: Any) -> frozenset[int]:
    chosen = candidate(question, data)
    fault = question.fault(chosen)
    require(fault is None, f"in a supposed witness, {fault}")
    return chosen


def check_no_other(question: Question, witnesses: Sequence[frozenset[int]], refutation: Any) -> None:
    """Reject the refutation unless it shows that the question has no witness besides these."""
    require(isinstance(refutation, Mapping), "a refutation must have steps")
    require(len(witnesses) * question.choices <= MAX_ENCODING, "the list of witnesses is past the limit")
    cuts = refutation.get("cuts", [])
    require(isinstance(cuts, list | tuple), "the cuts must be a list")
    clauses = [*question.clauses(), *map(question.excluding, witnesses), *map(question.cut, cuts)]
    check_refutation(clauses, refutation.get("steps"))


def answer(question: Question, evidence: Any) -> tuple[bool, dict[str, Any]]:
    """Yes with the witness in the question's terms, or no."""
    require(isinstance(evidence, Mapping), "an answer must be a witness or a refutation")
    if "witness" in evidence:
        return True, question.facts(witness(question, evidence["witness"]))
    check_no_other(question, [], evidence)
    return False, {}


def answered(question: Question, yes: bool) -> str:
    return f"{question} has {'a' if yes else 'no'} {question.sought}"


def check_decision(problem: Fields, evidence: Fields) -> Conclusion:
    question = read_question(problem.get("question"))
    yes, facts = answer(question, evidence)
    statement = answered(question, yes)
    facts = {question.answer_name: yes, **facts}
    return Conclusion(Verdict.CERTIFIED, Scope.INSTANCE, f"T{statement[1:]}.", facts)
