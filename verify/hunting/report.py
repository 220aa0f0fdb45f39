"""A failure in words, and the test that repeats it."""

import inspect
import re
import sys
import textwrap
from collections.abc import Mapping
from contextlib import suppress
from fractions import Fraction

import numpy as np
from scipy.optimize import OptimizeResult

from verify.assertions import in_decimals
from verify.hunting.subject import Failure, Problem, Subject
from verify.results import Result

_WIDTH = 100


def reasons(result: Result) -> list[str]:
    return [in_decimals(note) for note in result.notes or [f"This is {result.verdict}: {result.statement}"]]


def brief(answer: object) -> str:
    """An answer on one line."""
    if isinstance(answer, OptimizeResult):
        return f"x = {brief(answer.get('x'))}, fun = {brief(answer.get('fun'))}. {answer.get('message', '')}"
    if isinstance(answer, np.ndarray | np.generic | list | float | Fraction):
        with suppress(TypeError, ValueError, OverflowError):
            array = np.asarray(answer, dtype=float) + 0.0
            text = np.array2string(array, separator=", ", threshold=36, formatter={"all": "{:.10g}".format})
            return " ".join(text.split())
    return textwrap.shorten(repr(answer), 300)


def report(
    subject: Subject, solver: object, problem: Problem, failure: Failure, options: Mapping[str, object]
) -> str:
    details = list(failure.details)
    if failure.kind in ("wrong", "none") and (solution := subject.solution(problem)) is not None:
        details.append(f"A right answer: {brief(solution)}")
    features = {**subject.ordinary, **subject.extreme, **subject.optional}
    if present := [name for name, has in features.items() if has(problem)]:
        details.append(f"Features of the problem, which without= can leave out: {', '.join(present)}")
    if failure.kind == "wrong" and "scales" in present and "atol" not in options:
        details.append("If the solver is meant to stop at an absolute tolerance, give its accuracy as atol=.")
    test = _test(subject, solver, problem, options)
    return "\n".join([failure.message, *details, "", "The problem, as a test to paste:", "", *test])


def _test(subject: Subject, solver: object, problem: Problem, options: Mapping[str, object]) -> list[str]:
    name, imports = _named(solver)
    problem = {key + "_" * (key == name): x for key, x in problem.items()}
    if any(np.isinf(x).any() for x in problem.values()):
        imports.insert(0, "from math import inf")
    given = "".join(f", {option}={_spelled(value)}" for option, value in options.items())
    return [
        *imports,
        f"from verify.testing import {subject.assertion}",
        "",
        f"def test_{name}_regression():",
        *(f"    {key} = {_literal(x.tolist(), len(key) + 7)}" for key, x in problem.items()),
        f"    {subject.assertion}({name}, problems=[({', '.join(problem)})]{given})",
    ]


def _spelled(option: object) -> str:
    plain = option.item() if isinstance(option, np.generic) else option
    return repr(plain if isinstance(plain, int | float) else str(plain))


def _named(solver: object) -> tuple[str, list[str]]:
    """What the pasted test calls the solver, and the import that it needs for that."""
    name, home = getattr(solver, "__name__", ""), getattr(solver, "__module__", None) or ""
    is_local = "<locals>" in getattr(solver, "__qualname__", "")
    is_disguised = not is_local and getattr(sys.modules.get(home), name, solver) is not solver
    if not name.isidentifier() or inspect.ismethod(solver) or is_disguised:
        return "solver", ["# solver stands for the function that you passed"]
    parts = home.split(".")
    if home != "__main__" and not re.search(r"^test_|_test$|^conftest$", parts[-1]):
        for module in (".".join(parts[:end]) for end in range(1, len(parts) + 1)):
            if getattr(sys.modules.get(module), name, None) is solver:
                return name, [f"from {module} import {name}"]
    return name, []


def _literal(value: list | float, indent: int) -> str:
    """Python that gives the same floats, with a row to a line where one line is too short."""
    if not isinstance(value, list):
        plain = repr(value + 0.0).removesuffix(".0")
        powered = np.format_float_scientific(value, trim="-", exp_digits=1).replace("+", "")
        return powered if "e" in plain or len(powered) + 2 < len(plain) else plain
    entries = [_literal(entry, indent + 1) for entry in value]
    line = f"[{', '.join(entries)}]"
    if indent + len(line) <= _WIDTH:
        return line
    if not isinstance(value[0], list):
        return f"\n {' ' * indent}".join(textwrap.wrap(line, _WIDTH - indent, break_on_hyphens=False))
    return "[" + f",\n {' ' * indent}".join(entries) + "]"
