"""Grading a folder of reductions into a table."""

import csv
import io
import os
from collections.abc import Iterable, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from verify.files.text import FileName
from verify.kernel.errors import InputError
from verify.kernel.numbers import capped, integer
from verify.kernel.reduction.duties import DUTIES, read_bound
from verify.kernel.verdicts import Verdict
from verify.progress import progress
from verify.reductions.checking import conclude, standard_instances
from verify.reductions.failures import failure_title
from verify.reductions.library import find_problems, split_name
from verify.reductions.problem import Problem
from verify.reductions.reduction import DEFAULT_SIZE_BOUND, DEFAULT_WITNESSES, MAX_WORKERS, Reduction, seconds
from verify.reductions.steadiness import record
from verify.reductions.submission import Assignment, Stopped, running
from verify.reductions.trial import Effort, MapFailed, posed
from verify.reductions.wire import PORTABLE, Wire, record_classes
from verify.results import Result
from verify.workers import mapped

_EFFORT = Effort(DEFAULT_WITNESSES, timeout=20)
COLUMNS = ("submission", "outcome", "verdict", *DUTIES, "detail")


@dataclass(frozen=True)
class Grade:
    """One row. `outcome` is pass, fail, or why it is neither:
    suspect, stateful, error, timeout, memory, crash, undecided or interrupted.

    `duties` maps each duty to pass or fail, or to "" where it was not settled.
    """

    submission: str
    outcome: str
    detail: str
    verdict: Verdict = Verdict.UNKNOWN
    duties: dict[str, str] = field(default_factory=lambda: dict.fromkeys(DUTIES, ""))

    def to_json(self) -> dict[str, str]:
        cells = (self.submission, self.outcome, str(self.verdict), *self.duties.values(), self.detail)
        return dict(zip(COLUMNS, map(_printable, cells), strict=True))


def grade(
    folder: FileName,
    source: str,
    target: str,
    *,
    size_bound: tuple[Any, Any] = DEFAULT_SIZE_BOUND,
    seed: Any = 0,
    timeout: Any = 20,
    memory: Any = 1024,
    workers: int | None = None,
    ignore: Iterable[FileName] = (),
) -> list[Grade]:
    """Check each file under the folder as a reduction between two problems, named as for the command.

    A submission runs in its own process, with `timeout` seconds of CPU time and `memory` megabytes, and its
    outputs are judged outside that process. This is no security sandbox: it runs with your permissions.
    The files in `ignore` get no row.
    """
    if os.name != "posix":
        raise InputError("grading needs the process limits of Linux or macOS")
    (problems, scripts), bound = find_problems(source, target), read_bound(size_bound)
    classes = record_classes(scripts.values())
    limits = seconds(timeout, "the timeout"), integer(memory, "the memory limit", 1, 2**30)
    workers = None if workers is None else capped(workers, "the number of workers", 1, MAX_WORKERS)
    # A fault in the teacher's own instances is reported once, and not in every row.
    offered, _ = standard_instances(problems[0], integer(seed, "the seed"))
    instances = [_portable(problems[0], data, classes) for data in offered]
    assignment = Assignment(_absolute(source), _absolute(target), *limits)
    root = Path(folder).resolve()
    own = [*ignore, *(split_name(name)[0] for name in (source, target))]
    names = _submissions(Path(folder), {Path(path).resolve() for path in own})
    grades: list[Grade] = []
    try:
        task = partial(_grade, root, assignment, problems, classes, bound, instances)
        results = mapped(task, names, workers)
        with progress("Grading") as report, closing(results):
            for row in results:
                grades.append(row)
                report(f"{len(grades)} of {len(names)} submissions")
    except KeyboardInterrupt:
        grades += [Grade(name, "interrupted", "not graded") for name in names[len(grades) :]]
    return grades


def _portable(problem: Problem, data: Any, classes: Sequence[type]) -> Any:
    """The instance, provided that it is still the same one in a submission's process."""
    instance, here = posed(problem, data)
    with suppress(InputError):
        if posed(problem, Wire(classes).unpack(Wire(classes).pack(instance)))[1].question == here.question:
            return instance
    raise InputError(f"an instance of {problem.name} cannot be sent to a submission: {PORTABLE}")


def _absolute(name: str) -> str:
    path, variable = split_name(name)
    return f"{Path(path).resolve()}:{variable}".removesuffix(":") if path else name


def _submissions(folder: Path, excluded: set[Path]) -> list[str]:
    """Every visible file gets a row, so that work handed in under another suffix is not lost."""
    if not folder.is_dir():
        raise InputError(f"{folder}: no such folder")
    files = (path for path in folder.rglob("*") if path.is_file() and path.resolve() not in excluded)
    names = [path.relative_to(folder) for path in files]
    visible = sorted(
        str(name) for name in names if not any(part.startswith((".", "__")) for part in name.parts)
    )
    if not any(name.lower().endswith(".py") for name in visible):
        raise InputError(f"{folder}: there are no .py files to grade")
    return visible


def _grade(
    root: Path,
    assignment: Assignment,
    problems: tuple[Problem, Problem],
    classes: Sequence[type],
    bound: tuple[int, int],
    instances: Sequence[Any],
    name: str,
) -> Grade:
    if not name.lower().endswith(".py"):
        return Grade(name, "error", "not a .py file")
    try:
        with running(root / name, assignment, Wire(classes)) as maps:
            reduction = Reduction(*problems, maps.instance, maps.forward, maps.backward, name, bound)
            records = [record(reduction, _EFFORT, instances[-2:], instance) for instance in instances]
            result = conclude(reduction, instances, records, _EFFORT)
    except Stopped as stop:
        return Grade(name, stop.outcome, str(stop))
    except MapFailed as error:
        return Grade(name, "error", str(error).replace(f"{root}{os.sep}", "").removeprefix(f"{name}: "))
    except Exception as error:
        return Grade(name, "undecided", f"its outputs could not be judged ({type(error).__name__}: {error})")
    return _row(name, result, root)


def _row(name: str, result: Result, root: Path) -> Grade:
    duties = {}
    for duty in DUTIES:
        tally = result.facts.get(duty, {})
        explained = any(line.startswith(failure_title(duty)) for line in result.explanation)
        passed = tally.get("passed") and not tally["unchecked"]
        duties[duty] = "fail" if explained or tally.get("failed") else "pass" if passed else ""
    if result.verdict in (Verdict.CERTIFIED, Verdict.TESTED):
        return Grade(
            name, "pass", f"{result.yes:,} yes and {result.no:,} no instances", result.verdict, duties
        )
    detail = "\n".join(result.explanation or result.notes).replace(f"{root}{os.sep}", "")
    if result.facts.get("stateful"):
        return Grade(name, "stateful", f"{result.notes[-1]}\n{detail}")
    unsettled = "suspect" if result.facts.get("suspect") else "undecided"
    return Grade(name, "fail" if "fail" in duties.values() else unsettled, detail, result.verdict, duties)


def _printable(text: str) -> str:
    """A submission's words must not steer the terminal."""
    return "".join(c if c.isprintable() or c == "\n" else repr(c)[1:-1] for c in text)


def as_csv(grades: Sequence[Grade]) -> str:
    """A cell that a spreadsheet would read as a formula gets an apostrophe before it."""
    table = io.StringIO()
    writer = csv.writer(table, lineterminator="\n")
    writer.writerow(COLUMNS)
    for row in grades:
        cells = row.to_json().values()
        writer.writerow("'" + cell if cell.lstrip().startswith(tuple("=+-@")) else cell for cell in cells)
    return table.getvalue()


def as_text(grades: Sequence[Grade]) -> str:
    """The table, then what went wrong in each row that did not pass."""
    rows = [row.to_json() for row in grades]
    titles = ("submission", "outcome", "verdict", "valid", "yes", "no", "forward", "backward", "size")
    table = [titles, *(tuple(row[column] or "-" for column in COLUMNS[:-1]) for row in rows)]
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    lines = ["  ".join(map(str.ljust, cells, widths)).rstrip() for cells in table]
    lines.append(f"{sum(row.outcome == 'pass' for row in grades)} of {len(grades)} pass")
    for row in rows:
        if row["outcome"] != "pass":
            lines += ["", f"{row['submission']}: {row['detail']}".replace("\n", "\n  ")]
    return "\n".join(lines)
