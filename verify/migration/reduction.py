"""Format 1 listed a model's outcomes, with its horizon and discount, and had a kind for one instance."""

from collections.abc import Mapping
from typing import Any

from verify.episodic import Episodic
from verify.kernel.certificate import Fields
from verify.kernel.errors import InputError, LimitError
from verify.migration import Part


def upgrade(part: Part) -> Part:
    problem = dict(part.problem)
    if part.kind == "reduction.decision":
        return Part(part.kind, problem | {"question": _question(problem["question"])}, part.evidence)
    if part.kind == "reduction.instance":
        problem["cases"] = [_case(problem.pop("case"))]
        return Part("reduction.family", problem | {"single": True}, {"cases": [part.evidence]})
    if problem.get("counterexample") is not None:
        problem["counterexample"] = _case(problem["counterexample"])
    return Part(part.kind, problem | {"cases": list(map(_case, problem["cases"]))}, part.evidence)


def _question(question: Any) -> Any:
    if not isinstance(question, Mapping) or "model" not in question:
        return question
    return {**question, **Episodic.read(question["model"]).problem}


def _case(case: Fields) -> Fields:
    try:
        target = _question(case["target"])
    except LimitError:
        target = None
    except InputError:  # A malformed model has no new form, and the kernel refutes it as it stands.
        target = {**case["target"], "horizon": 0, "discount": 1}
    return {**case, "source": _question(case["source"]), "target": target}
