"""Grading a folder of reductions into a table."""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from verify.alarms import Overtime
from verify.files import at_file
from verify.files.text import FileName
from verify.kernel.errors import InputError
from verify.kernel.numbers import capped, integer
from verify.kernel.reduction.duties import DUTIES, read_bound
from verify.kernel.verdicts import Verdict
from verify.progress import progress
from verify.reductions.checking import certify, conclude_standard
from verify.reductions.dimacs import read_instance
from verify.reductions.failures import failure_title, faults
from verify.reductions.folders import HandedIn, Layout, handed_in, visible_files
from verify.reductions.gradebook import Grade, read_points
from verify.reductions.library import find_problems, split_name
from verify.reductions.maps import DEFAULT_SIZE_BOUND, MAPS, MapFailed, Maps
from verify.reductions.problem import Problem
from verify.reductions.reduction import DEFAULT_WITNESSES, MAX_WORKERS, seconds
from verify.reductions.scaling import check_planted
from verify.reductions.steadiness import decoys_among, record
from verify.reductions.submission import Assignment, RemoteMap, Stopped, running
from verify.reductions.suites import (
    EDGE_CASES,
    FAMILY_BUDGET,
    no_instances,
    shuffled,
    standard_effort,
    weight,
)
from verify.reductions.trial import Effort, Record, posed
from verify.reductions.wire import PORTABLE, Wire, record_classes
from verify.results import Result
from verify.types import Number
from verify.workers import mapped

# Few witnesses are listed once the sizes of their targets, one for each, add up to this.
_WITNESS_BUDGET, _FEW_WITNESSES = 500_000, 6


@dataclass(frozen=True)
class _Course:
    """What every submission is checked against. The instructor's `own` instances are never cut short."""

    assignment: Assignment
    problems: tuple[Problem, Problem]
    classes: Sequence[type]
    bound: tuple[int, int]
    families: Sequence[Sequence[Any]]
    own: Sequence[Any]
    seed: int

    @property
    def effort(self) -> Effort:
        return standard_effort(
            Effort(DEFAULT_WITNESSES * self.assignment.witness_maps, self.assignment.seconds)
        )


def grade(
    folder: FileName,
    source: str,
    target: str,
    *,
    size_bound: tuple[Any, Any] = DEFAULT_SIZE_BOUND,
    seed: Number = 0,
    timeout: Number = 20,
    memory: Number = 1024,
    workers: int | None = None,
    ignore: Iterable[FileName] = (),
    instances: Iterable[FileName] = (),
    answers_only: bool = False,
    layout: Layout = "files",
    points: Sequence[Any] = (1,) * len(DUTIES),
    k: Number | None = None,
) -> list[Grade]:
    """Check each file under the folder as a reduction between two problems, named as for the command.

    A submission runs in its own process, with `timeout` seconds of CPU time and `memory` megabytes, and its
    outputs are judged outside that process. This is no security sandbox: it runs with your permissions.
    The files in `ignore` get no row. `instances` names files, or folders of them, with more source instances.
    `k` goes with those that are DIMACS graphs. With `answers_only`, a submission needs no witness maps. The
    `layout` "students" takes each folder inside as one submission, and "student" the whole folder. `points`
    is the worth of each duty.

    >>> grades = grade("submissions", "3sat", "independent-set")  # doctest: +SKIP
    """
    if os.name != "posix":
        raise InputError("grading needs the process limits of Linux or macOS")
    (problems, scripts), bound = find_problems(source, target), read_bound(size_bound)
    classes, seed = record_classes(scripts.values()), integer(seed, "the seed")
    limits = seconds(timeout, "the timeout"), integer(memory, "the memory limit", 1, 2**30)
    workers = None if workers is None else capped(workers, "the number of workers", 1, MAX_WORKERS)
    worth = read_points(points, answers_only)
    # A fault in the teacher's own instances is reported once, and not in every row.
    files = _instance_files(instances)
    own = [_own_instance(problems[0], path, k, classes) for path in files]
    offered = [[_portable(problems[0], x, classes) for x in family] for family in shuffled(problems[0], seed)]
    if not (own or any(offered)):
        raise no_instances(problems[0])
    check_planted(problems[0], seed)
    assignment = Assignment(_absolute(source), _absolute(target), *limits, not answers_only)
    course = _Course(assignment, problems, classes, bound, offered, own, seed)
    excluded = [*ignore, *files, *(split_name(name)[0] for name in (source, target))]
    works = handed_in(Path(folder), layout, {Path(path).resolve() for path in excluded})
    grades: list[Grade] = []
    try:
        results = mapped(partial(_grade, Path(folder).resolve(), course), works, workers)
        with progress("Grading") as report, closing(results):
            for row in results:
                grades.append(row)
                report(f"{len(grades)} of {len(works)} submissions")
    except KeyboardInterrupt:
        grades += [Grade(work.name, "interrupted", "not graded") for work in works[len(grades) :]]
    return [replace(row, points=worth) for row in grades]


def _instance_files(names: Iterable[FileName]) -> list[Path]:
    files = []
    for path in map(Path, names):
        found = [path / name for name in visible_files(path)] if path.is_dir() else [path]
        if not found:
            raise InputError(f"{path}: the folder has no instances")
        files += found
    return files


def _own_instance(problem: Problem, path: Path, k: Any, classes: Sequence[type]) -> Any:
    with at_file(path):
        return _portable(problem, read_instance(path, problem, k), classes)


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


def _grade(root: Path, course: _Course, work: HandedIn) -> Grade:
    name = work.name
    if work.file is None:
        return Grade(name, "error", work.fault)
    try:
        with running(root / work.file, course.assignment, Wire(course.classes)) as submission:
            parts = MAPS if course.assignment.witness_maps else MAPS[:1]
            maps: dict[str, Any] = {part: RemoteMap(submission, part) for part in parts}
            row = _checked(Maps(*course.problems, name=name, size_bound=course.bound, **maps), course)
    except Stopped as stop:
        return Grade(name, stop.outcome, str(stop))
    except MapFailed as error:
        return Grade(name, "error", str(error).replace(f"{root}{os.sep}", "").removeprefix(f"{work.file}: "))
    except (Exception, Overtime) as error:
        return Grade(name, "undecided", f"its outputs could not be judged ({type(error).__name__}: {error})")
    return replace(row, detail=row.detail.replace(f"{root}{os.sep}", ""))


def _checked(reduction: Maps, course: _Course) -> Grade:
    instances, records = list[Any](), list[Record]()
    try:
        for instance, one in _records(reduction, course):
            instances.append(instance)
            records.append(one)
        return _row(
            reduction.name, conclude_standard(reduction, instances, records, course.effort, course.seed)
        )
    except Stopped as stop:
        if any(one.unsteady for one in records) or not (
            lines := _first_failures(reduction, instances, records)
        ):
            raise
        # A failure stands, though no time is left to shrink it. A duty that has held so far is not settled.
        duties = {duty: "fail" * (duty in lines) for duty in DUTIES}
        detail = "\n".join([*lines.values(), f"Then {stop}."])
        return Grade(reduction.name, "fail", detail, certify(reduction, records).verdict, duties)


def _records(reduction: Maps, course: _Course) -> Iterator[tuple[Any, Record]]:
    small, larger = course.families
    decoys = decoys_among(reduction, [*small[:EDGE_CASES], *course.own, *larger])
    few = replace(course.effort, witnesses=min(course.effort.witnesses, _FEW_WITNESSES))
    for family in (small, larger):
        solved = listed = 0
        for instance in family:
            if solved > FAMILY_BUDGET * max(1, course.assignment.seconds / 20):
                break
            one = record(reduction, course.effort if listed < _WITNESS_BUDGET else few, decoys, instance)
            size = getattr(one.case["target"], "size", 0)
            solved += weight(one)
            listed += size * len(one.case.get("backward", ()))
            yield instance, one
    for instance in course.own:
        yield instance, record(reduction, course.effort, decoys, instance)


def _first_failures(reduction: Maps, instances: Sequence[Any], records: Sequence[Record]) -> dict[str, str]:
    lines: dict[str, str] = {}
    for instance, one in zip(instances, records, strict=True):
        for duty, fault in faults(one, reduction.size_bound).items():
            if duty not in lines:
                lines[duty] = f"{failure_title(duty)} on {reduction.source.show(instance)}: {fault}"
    return lines


def _row(name: str, result: Result) -> Grade:
    duties = {}
    for duty in DUTIES:
        tally = result.facts.get(duty, {})
        explained = any(line.startswith(failure_title(duty)) for line in result.explanation)
        passed = tally.get("passed") and not tally["unchecked"]
        duties[duty] = "fail" if explained or tally.get("failed") else "pass" if passed else ""
    if result.verdict in (Verdict.CERTIFIED, Verdict.TESTED):
        counts = "{yes:,} yes and {no:,} no instances".format_map(result.facts)
        reach = (note for note in result.notes if "planted" in note or "large" in note)
        return Grade(name, "pass", "; ".join([counts, *reach]), result.verdict, duties)
    detail = "\n".join(result.explanation or result.notes)
    if result.facts.get("stateful"):
        return Grade(name, "stateful", f"{result.notes[0]}\n{detail}")
    unsettled = "suspect" if result.facts.get("suspect") else "undecided"
    return Grade(name, "fail" if "fail" in duties.values() else unsettled, detail, result.verdict, duties)
