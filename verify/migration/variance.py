"""Format 1 listed a model's outcomes, with its horizon and discount, and had a kind for two policies."""

from verify.episodic import Episodic
from verify.migration import Part


def upgrade(part: Part) -> Part:
    problem = {**part.problem, **Episodic.read(part.problem["model"]).problem}
    if part.kind == "variance.same-returns":
        given = [problem.pop("policy"), part.evidence["policy"]]
        return Part("variance.returns", problem | {"given": given, "distribution": True}, {})
    if part.kind == "variance.returns":
        problem["given"] = [problem.pop("policy")]
    return Part(part.kind, problem, part.evidence)
