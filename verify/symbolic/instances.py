"""A statement at a point that the user gives."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from verify.kernel.arrays import Numbers
from verify.kernel.errors import InputError
from verify.kernel.numbers import exact
from verify.kernel.symbolic.terms import NAT, Signature, Term, parts
from verify.kernel.verdicts import Verdict
from verify.results import Result, checked, unknown
from verify.symbolic.inputs import Given, Reader, problem_of


def confirm(
    statement: Any,
    given: Given = (),
    *,
    at: Mapping[Any, Any] | None = None,
    let: Mapping[str, Any] | None = None,
) -> Result:
    """Evaluate a statement exactly at a point: `certified` for that instance if it holds, `refuted` if not.

    `at` maps a real to a number or a constant such as "log(2)", and an array to nested lists of those.
    An index set gets its size from the arrays over it, or from `at`. The point must meet the hypotheses.
    """
    reader = Reader()
    if not isinstance(at or {}, Mapping):
        raise InputError('at must be a dict, such as {"x": [1, 2]}')
    values = {_name(key, reader): value for key, value in (at or {}).items()}
    parsed, _ = reader.statement(statement, given, let, values)
    signature = parsed.signature()
    spare = values.keys() - signature.axes.keys() - signature.sets.keys()
    for name in sorted(spare & {name for formula in parsed.formulas for name in _step_counts(formula)}):
        raise InputError(f"{name} ranges over all of {NAT} in the statement, so it takes no value")
    point = {name: _entries(value, reader) for name, value in values.items() if name not in spare}
    if reader.sources:
        return unknown(str(parsed), f"It rests on {'; '.join(reader.sources)}. Use verify.prove.")
    evidence = {"point": {**_sizes(signature, point), **point}}
    return checked("symbolic.point", problem_of(parsed), evidence, question=str(parsed))


def refute(
    statement: Any,
    given: Given = (),
    *,
    at: Mapping[Any, Any] | None = None,
    let: Mapping[str, Any] | None = None,
) -> Result:
    """Refute a statement with your own witness, written as for `confirm`. `unknown` if it holds there."""
    result = confirm(statement, given, at=at, let=let)
    if result.verdict is Verdict.CERTIFIED:
        return unknown(
            result.statement, "The statement holds at this point, so the point is no counterexample."
        )
    return result


def _name(key: Any, reader: Reader) -> str:
    if isinstance(key, str):
        return key
    from verify.symbolic.symbols import name_of

    return name_of(getattr(key, "label", key), reader)


def _step_counts(formula: Term) -> Iterator[str]:
    if formula[0] in ("all", "any") and formula[2] == NAT:
        yield formula[1]
    yield from (name for letter, part in parts(formula) if letter == "F" for name in _step_counts(part))


def _entries(value: Any, reader: Reader) -> Any:
    if isinstance(value, Numbers):
        return value.fractions()
    if isinstance(value, list | tuple | range | np.ndarray):
        return [_entries(entry, reader) for entry in value]
    if hasattr(value, "is_Matrix") and value.is_Matrix:
        return _entries(value.tolist(), reader)
    try:
        return exact(value)
    except InputError:
        return {"term": reader.term(value)}


def _sizes(signature: Signature, point: Mapping[str, Any]) -> dict[str, int]:
    sizes = {}
    for name, axes in signature.axes.items():
        entries = point.get(name)
        for axis in axes:
            if isinstance(entries, list) and entries:
                if axis and axis != NAT:
                    sizes[axis] = len(entries)
                entries = entries[0]
    return sizes
