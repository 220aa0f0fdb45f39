"""Format 1 had no start on a `series`, gave a lemma's values with their indices, and nested its proof."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from verify.kernel.certificate import Fields
from verify.kernel.symbolic.notation import show
from verify.kernel.symbolic.statements import Statement
from verify.kernel.symbolic.terms import NAT, quantified, read
from verify.migration import Part


def upgrade(part: Part) -> Part:
    problem = _problem(part.problem)
    if part.kind == "symbolic.point":
        return replace(
            part,
            problem=problem,
            evidence={"point": {x: _entry(v) for x, v in part.evidence["point"].items()}},
        )
    lemmas: list[Fields] = []
    steps = _steps(part.evidence["steps"], lemmas)
    cited = tuple(_citations(part.evidence["steps"]))
    return replace(
        part, problem=problem, evidence={**part.evidence, "steps": steps, "lemmas": lemmas}, citations=cited
    )


def _citations(steps: list[Fields]) -> Iterator[tuple[str, str]]:
    for step in steps:
        if step["by"] == "citation":
            yield f"{step['source']}: ", show(read(_term(step["claim"])))
        yield from _citations(step["evidence"]["steps"]) if step["by"] == "lemma" else ()


def _term(data: Any) -> Any:
    if not isinstance(data, list):
        return data
    parts = list(map(_term, data))
    return [*parts[:2], [None, 0], *parts[2:]] if data[:1] == ["series"] and len(data) == 4 else parts


def _entry(value: Any) -> Any:
    if isinstance(value, dict):
        return {"term": _term(value["term"])}
    return list(map(_entry, value)) if isinstance(value, list) else value


def _problem(problem: Fields) -> Fields:
    return {**problem, "given": _term(problem["given"]), "goal": _term(problem["goal"])}


def _steps(steps: list[Fields], lemmas: list[Fields]) -> list[Fields]:
    return [
        {**step, "claim": _term(step["claim"])} if step["by"] != "lemma" else _lemma(step, lemmas)
        for step in steps
    ]


def _lemma(step: Fields, lemmas: list[Fields]) -> Fields:
    problem = _problem(step["problem"])
    lemmas.append({"problem": problem, "steps": _steps(step["evidence"]["steps"], lemmas)})
    axes = Statement.read(problem).signature().axes
    variables = {
        name: quantified(
            [(i, step["sets"].get(x, x or NAT)) for i, x in zip(indices, axes[name], strict=True)],
            _term(body),
            "array",
        )
        for name, (indices, body) in step["variables"].items()
    }
    fields = {name: value for name, value in step.items() if name != "evidence"}
    return fields | {
        "claim": _term(step["claim"]),
        "problem": problem,
        "variables": variables,
        "when": _term(step["when"]),
    }
