"""From a reduction and instances to a result."""

from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import TYPE_CHECKING, Any

import numpy as np

from verify.kernel.errors import InputError, LimitError
from verify.kernel.numbers import integer
from verify.kernel.reduction.duties import DUTIES
from verify.kernel.verdicts import Conclusion, Scope, Verdict
from verify.progress import progress
from verify.reductions.failures import confirmed, describe, failure_title, faults, shrink
from verify.reductions.problem import PredicateProblem, Problem
from verify.reductions.shortcuts import shortcut
from verify.reductions.steadiness import compare_again, first_sign, record, repeat_alone
from verify.reductions.trial import Effort, Record, Trial
from verify.results import Result, checked, unknown
from verify.workers import mapped

if TYPE_CHECKING:
    from verify.reductions.reduction import Reduction

RANDOM_INSTANCES = 24
MAX_SAMPLE = 20_000

# A single instance above this size is reported as it is, since each step of shrinking solves it again.
_SHRUNK_UP_TO = 1_000


def sample(problem: Problem, count: Any, seed: int) -> list[Any]:
    count = integer(count, "the number of instances", 1)
    if count > MAX_SAMPLE:
        raise LimitError(f"the number of instances is past the limit of {MAX_SAMPLE:,}")
    rng = np.random.default_rng(seed)
    return [instance for _ in range(count) if (instance := problem.random(rng)) is not None]


def standard_instances(problem: Problem, seed: int) -> tuple[list[Any], str]:
    """The problem's own families, and a line that counts them."""
    small, structured = list(problem.small()), list(problem.structured())
    sampled = sample(problem, RANDOM_INSTANCES, seed)
    if not (small or sampled or structured):
        raise InputError(f"{problem.name} offers no instances: give some, or define its small or random")
    counts = f"{len(small):,} small, {len(structured):,} structured, {len(sampled):,} random (seed {seed})"
    return [*small, *structured, *sampled], f"instances: {counts}"


def check_one(reduction: "Reduction", instance: Any, effort: Effort) -> Result:
    trial = Trial(reduction, instance, effort)
    repeat_alone(trial, effort)
    if sign := first_sign(reduction, [trial.record.unsteady]):
        return _unsteady(reduction, sign, Scope.INSTANCE)
    problem = {**_heading(reduction), "case": trial.record.case}
    result = checked("reduction.instance", problem, trial.record.evidence, question=_question(reduction))
    if result.verdict is not Verdict.CERTIFIED:
        lines = []
        for duty in faults(trial.record, reduction.size_bound):
            smallest = shrink(trial, duty, effort) if trial.source.question.size <= _SHRUNK_UP_TO else trial
            where = "this instance" if smallest is trial else "this instance, which shrinks to"
            lines += [f"{failure_title(duty)} on {where}:", *describe(smallest, duty)]
        result = result.annotated(notes=_left_unchecked([trial.record]), explanation=lines)
    return _within_reach(reduction, result)


def check_many(
    reduction: "Reduction",
    instances: Sequence[Any],
    effort: Effort,
    workers: int | None,
    scheduler: str | None,
) -> Result:
    records: list[Record] = []
    try:
        results = mapped(partial(record, reduction, effort, instances[-2:]), instances, workers, scheduler)
        with progress("Checking the reduction") as report, closing(results):
            for outcome in results:
                records.append(outcome)
                report(f"{len(records):,} of {len(instances):,} instances")
            report(f"the kernel is judging all {len(records):,} instances")
            return conclude(reduction, instances, records, effort)
    except KeyboardInterrupt:
        return _within_reach(reduction, _interrupted(reduction, records, len(instances)))


def conclude(
    reduction: "Reduction", instances: Sequence[Any], records: list[Record], effort: Effort
) -> Result:
    """The kernel's verdict on the records of these instances, with each failure shrunk and explained."""
    result, signs = _certify(reduction, records), [one.unsteady for one in records]
    if result.verdict is not Verdict.CERTIFIED and not any(signs):
        # A failure may be due to the calls before it, and so may the passes that came first.
        failing = (k for k, one in enumerate(records) if faults(one, reduction.size_bound))
        suspects = [k for first in islice(failing, 1) for k in range(max(0, first - 3), first + 1)]
        signs = [compare_again(reduction, effort, instances[k], records[k]) for k in suspects]
    if sign := first_sign(reduction, signs):
        return _unsteady(reduction, sign, Scope.FAMILY)
    if result.verdict is not Verdict.CERTIFIED:
        result = _diagnose(reduction, instances, records, effort, result)
    elif not _uses_predicate(reduction) and (sign := shortcut(records)):
        reason = (
            f"{sign}. Every duty holds, but the maps appear to solve the source, and not to translate it."
        )
        result = unknown(_question(reduction), reason, Scope.FAMILY, **result.facts, suspect=True)
    return _within_reach(reduction, result)


def _heading(reduction: "Reduction") -> dict[str, Any]:
    names = {"reduction": reduction.label, "source": reduction.source.label, "target": reduction.target.label}
    return {**names, "size_bound": reduction.size_bound}


def _question(reduction: "Reduction") -> str:
    return f"{reduction.label!r} reduces {reduction.source.label!r} to {reduction.target.label!r}."


def _certify(reduction: "Reduction", records: list[Record], counterexample: Record | None = None) -> Result:
    problem = {**_heading(reduction), "cases": [one.case for one in records]}
    evidence: dict[str, Any] = {"cases": [one.evidence for one in records]}
    if counterexample is not None:
        problem["counterexample"], evidence["counterexample"] = counterexample.case, counterexample.evidence
    result = checked("reduction.family", problem, evidence, question=_question(reduction))
    if result.verdict is Verdict.CERTIFIED:
        return result.annotated(notes=["For instances beyond those listed, the reduction is only tested."])
    return result


def _diagnose(
    reduction: "Reduction", instances: Sequence[Any], records: list[Record], effort: Effort, result: Result
) -> Result:
    """Shrink and explain one failure of each duty. The first that the kernel sees is the counterexample."""
    bound, lines, counterexample = reduction.size_bound, [], None
    by_size = sorted(range(len(records)), key=lambda k: records[k].case["source"].size)
    for duty in DUTIES:
        refuting = result.facts.get(duty, {}).get("failed", 0) > 0
        failing = (
            k for k in by_size if duty in (confirmed(records[k], bound) if refuting else records[k].errors)
        )
        position = next(failing, None)
        if position is None:
            continue
        trial, title = Trial(reduction, instances[position], effort), failure_title(duty)
        if duty not in faults(trial.record, bound):
            if trial.record.gave_up:
                continue
            shown = reduction.source.show(trial.instance)
            return _unsteady(reduction, f"{title} only some of the time, on\n  {shown}", Scope.FAMILY)
        trial = shrink(trial, duty, effort)
        lines += [f"{title}. The smallest case found:", *describe(trial, duty)]
        if counterexample is None and duty in confirmed(trial.record, bound):
            counterexample = trial.record
    if counterexample is not None:
        result = _certify(reduction, records, counterexample)
    return result.annotated(notes=_left_unchecked(records), explanation=lines)


def _unsteady(reduction: "Reduction", sign: str, scope: Scope) -> Result:
    reason = "The maps keep state, or are random. Each must work from its arguments alone."
    return unknown(_question(reduction), reason, scope, stateful=True).annotated(explanation=sign.split("\n"))


def _left_unchecked(records: list[Record]) -> list[str]:
    notes = []
    if unusable := sum(bool(one.errors) and not isinstance(one.case["target"], dict) for one in records):
        notes.append(
            f"On {unusable:,} instance(s) a map raised an error or gave an answer of the wrong shape."
        )
    if reasons := [one.gave_up for one in records if one.gave_up]:
        notes.append(f"{len(reasons):,} instance(s) were left unfinished: {reasons[0]}.")
    return notes


def _interrupted(reduction: "Reduction", records: list[Record], asked: int) -> Result:
    """A failure found so far stands. A clean part of a run does not pass for the whole."""
    if sign := first_sign(reduction, [one.unsteady for one in records]):
        return _unsteady(reduction, sign, Scope.FAMILY)
    done, note = _certify(reduction, records), f"Interrupted after {len(records):,} of {asked:,} instances."
    if done.verdict is Verdict.REFUTED:
        return done.annotated(notes=[note])
    return unknown(_question(reduction), f"{note} The counts are for those.", Scope.FAMILY, **done.facts)


def _uses_predicate(reduction: "Reduction") -> bool:
    return any(isinstance(problem, PredicateProblem) for problem in (reduction.source, reduction.target))


def _within_reach(reduction: "Reduction", result: Result) -> Result:
    """The kernel has only a predicate's word for its answers, so they give no certificate."""
    if not _uses_predicate(reduction):
        return result
    verdict = Verdict.TESTED if result.verdict is Verdict.CERTIFIED else Verdict.UNKNOWN
    facts = {
        name: value for name, value in result.facts.items() if name in ("yes", "no", "stateful", *DUTIES)
    }
    note = "A problem is defined by a predicate, whose answers the kernel cannot check."
    conclusion = Conclusion(verdict, Scope.SAMPLE, _question(reduction), facts, notes=(note, *result.notes))
    return replace(result, basis=conclusion, remarks=())
