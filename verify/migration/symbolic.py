"""Format 1 had no start on a `series`, gave a lemma's values with their indices, and nested its proof."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from verify.kernel.certificate import Fields
from verify.kernel.errors import Rejected
from verify.kernel.numbers import integer
from verify.kernel.symbolic.clauses import clauses_of
from verify.kernel.symbolic.deduction import lemma_instance, restates
from verify.kernel.symbolic.notation import show
from verify.kernel.symbolic.rules import check_refutation
from verify.kernel.symbolic.signatures import Signature
from verify.kernel.symbolic.statements import Statement, is_branched
from verify.kernel.symbolic.terms import (
    NAT,
    TRUE,
    Binder,
    Term,
    conjunction,
    quantified,
    read,
    subterms,
    unused_names,
    whole,
)
from verify.kernel.symbolic.theorems import premises
from verify.migration import Part


def upgrade(part: Part) -> Part:
    problem = _problem(part.problem)
    if part.kind == "symbolic.point":
        point = {name: _entry(value) for name, value in part.evidence["point"].items()}
        return replace(part, problem=problem, evidence={"point": point})
    lemmas: list[Fields] = []
    steps = _steps(problem, part.evidence["steps"], lemmas)
    evidence = {**part.evidence, "steps": steps, "lemmas": lemmas}
    return replace(
        part, problem=problem, evidence=evidence, citations=tuple(_citations(part.evidence["steps"]))
    )


def _citations(steps: list[Fields]) -> Iterator[tuple[str, str]]:
    for step in steps:
        if step["by"] == "citation":
            yield f"{step['source']}: ", show(read(_term(step["claim"])))
        elif step["by"] == "lemma":
            yield from _citations(step["evidence"]["steps"])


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


def _steps(problem: Fields, old: list[Fields], lemmas: list[Fields]) -> list[Fields]:
    """Adds the proofs of the lemmas that they use to `lemmas`."""
    statement = Statement.read(problem)
    signature, steps = statement.signature(), []
    for step in old:
        new = {**step, "claim": _term(step["claim"])}
        steps.append(_apart(_lemma(new, lemmas), signature) if step["by"] == "lemma" else new)
        signature.add(read(steps[-1]["claim"]))
    return _from_plain_parts(statement.given, steps)


def _lemma(step: Fields, lemmas: list[Fields]) -> Fields:
    problem = _problem(step["problem"])
    steps = _steps(problem, step["evidence"]["steps"], lemmas)
    lemmas.append({"problem": problem, "steps": steps})
    axes, variables = Statement.read(problem).signature().axes, {}
    for name, (indices, body) in step["variables"].items():
        sets = [step["sets"].get(axis, axis or NAT) for axis in axes[name]]
        variables[name] = quantified(list(zip(indices, sets, strict=True)), _term(body), "array")
    fields = {name: value for name, value in step.items() if name != "evidence"}
    return fields | {"problem": problem, "variables": variables, "when": _term(step["when"])}


def _apart(step: Fields, signature: Signature) -> Fields:
    """A lemma could keep a variable whose name the proof has in another sense. It now gets a new one."""
    own = Signature.of([read(step["claim"])])
    fresh = unused_names({*own.variables, *signature.variables, *signature.sets}, "x")
    kept = sorted(own.variables - step["variables"].keys())
    renamed = {name: whole(next(fresh), own.space(name)) for name in kept if _clashes(name, own, signature)}
    step = {**step, "variables": step["variables"] | renamed}
    return step | {"claim": lemma_instance(step)[-1]} if renamed else step


def _clashes(name: str, own: Signature, other: Signature) -> bool:
    return name in other.sets or (name in other.axes and other.space(name) != own.space(name))


def _from_plain_parts(given: Sequence[Term], steps: list[Fields]) -> list[Fields]:
    """A hypothesis such as `x > 0 and y == log(x)` could vouch for its own domain. Its plain part still can.

    So the proof now starts by restating each such part, and a step uses that wherever it is enough.
    """
    parts = {n: _plain_part(formula, []) for n, formula in enumerate(given) if is_branched(formula)}
    parts = {n: part for n, part in parts.items() if not restates(part, [])}
    places = {n: len(given) + k for k, n in enumerate(parts)}
    first: list[Fields] = [{"claim": part, "by": "restatement", "using": [n]} for n, part in parts.items()]
    known, moved = [*given, *parts.values(), *(read(step["claim"]) for step in steps)], []
    for step in steps:
        using = [integer(n, "a step's position") for n in step["using"]]
        using = [n if n < len(given) else n + len(parts) for n in using]
        for hypothesis in sorted(places.keys() & using):
            weaker = [places[n] if n == hypothesis else n for n in using]
            using = weaker if _follows(step, [known[n] for n in weaker]) else using
        moved.append({**step, "using": using})
    return [*first, *moved]


def _plain_part(formula: Term, binders: list[Binder]) -> Term:
    """True stands for each other conjunct, with as many clauses and quantifiers, so no fact moves."""
    if not is_branched(formula):
        return formula
    if formula[0] == "and":
        return ("and", *(_plain_part(part, binders) for part in formula[1:]))
    if formula[0] == "all":
        return (*formula[:3], _plain_part(formula[3], [*binders, formula[1:3]]))
    [clauses] = clauses_of([quantified(binders, formula)])
    quantifiers = [x[1:3] for x in subterms(formula) if x[0] in ("all", "any")]
    return quantified(quantifiers, conjunction([TRUE] * len(clauses)))


def _follows(step: Fields, used: list[Term]) -> bool:
    claim = read(step["claim"])
    if step["by"] == "refutation":
        with suppress(Rejected):
            check_refutation(step["refutation"], [fact for group in premises(used, claim) for fact in group])
            return True
    return step["by"] == "restatement" and restates(claim, used)
