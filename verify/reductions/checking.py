"""From a reduction and instances to a result."""

import math
import time
from collections.abc import Sequence
from contextlib import closing, suppress
from dataclasses import replace
from functools import partial
from itertools import chain, islice, takewhile
from typing import Any

from verify.alarms import Overtime
from verify.kernel.reduction.duties import DUTIES
from verify.kernel.verdicts import Conclusion, Scope, Verdict
from verify.progress import progress
from verify.reductions.direction import runs_backward, wrong_direction
from verify.reductions.examples import Example
from verify.reductions.failures import confirmed, describe, failure_title, faults, shrink
from verify.reductions.maps import Maps
from verify.reductions.problem import PredicateProblem
from verify.reductions.scaling import climb
from verify.reductions.search import DEFAULT_TIMEOUT
from verify.reductions.shortcuts import shortcut
from verify.reductions.steadiness import compare_again, decoys_among, first_sign, record, repeat_alone
from verify.reductions.suites import (
    FAMILY_BUDGET,
    no_instances,
    shuffled,
    standard_effort,
    weight,
    within_limits,
)
from verify.reductions.trial import Effort, Record, Trial
from verify.results import Result, checked, unknown
from verify.workers import mapped

# The sizes at which a single instance is shrunk. A smaller one can be read as it is, and then the verdict and
# the explanation are about the same one. For a larger one, each step would solve too much again.
_SHRUNK_SIZES = range(41, 1_001)


def check_one(reduction: Maps, instance: Any, effort: Effort) -> Result:
    try:
        trial = Trial(reduction, instance, effort)
        repeat_alone(trial, effort)
    except Overtime as reason:
        return unknown(question_of(reduction), str(reason), Scope.INSTANCE)
    if sign := first_sign(reduction, [trial.record.unsteady]):
        return _unsteady(reduction, sign, Scope.INSTANCE)
    problem = {**_heading(reduction), "single": True, "cases": [trial.record.case]}
    result = checked(
        "reduction.family", problem, {"cases": [trial.record.evidence]}, question=question_of(reduction)
    )
    if result.verdict is not Verdict.CERTIFIED:
        lines, deadline = [], time.thread_time() + effort.timeout
        for duty in faults(trial.record, reduction.size_bound):
            smallest = shrink(trial, duty, effort, deadline) if trial.source.size in _SHRUNK_SIZES else trial
            where = "this instance" if smallest is trial else "this instance, which shrinks to"
            lines += [f"{failure_title(duty)} on {where}:", *describe(smallest, duty)]
        result = result.annotated(notes=_left_unchecked([trial.record]), explanation=lines)
    return _within_reach(reduction, _illustrated(result, trial))


def check_standard(
    reduction: Maps, seed: int, effort: Effort, workers: int | None, scheduler: str | None
) -> Result:
    """With a large gadget it takes a sample, which holds the one that grading takes by default."""
    small, larger = shuffled(reduction.source, seed)
    if not (small or larger):
        raise no_instances(reduction.source)
    budget = 2 * FAMILY_BUDGET * max(1, effort.timeout / DEFAULT_TIMEOUT)
    return _check(reduction, [small, larger], standard_effort(effort), workers, scheduler, seed, budget)


def find_failure(reduction: Maps, effort: Effort) -> Result | None:
    """The verdict on the problem's own instances up to the first that fails, if one does in time."""
    instances, effort = list(chain(*shuffled(reduction.source, 0))), standard_effort(effort)
    decoys, deadline = decoys_among(reduction, instances), time.thread_time() + effort.timeout
    with suppress(Overtime):
        for instance in takewhile(lambda _: time.thread_time() < deadline, instances):
            if faults(outcome := record(reduction, effort, decoys, instance), reduction.size_bound):
                return conclude(reduction, [instance], [outcome], effort)
    return None


def check_many(
    reduction: Maps, instances: Sequence[Any], effort: Effort, workers: int | None, scheduler: str | None
) -> Result:
    return _check(reduction, [instances], effort, workers, scheduler, None, math.inf)


def _check(
    reduction: Maps,
    families: Sequence[Sequence[Any]],
    effort: Effort,
    workers: int | None,
    scheduler: str | None,
    seed: int | None,
    budget: float,
) -> Result:
    """A seed says that these are the source problem's own instances."""
    instances, records, offered = list[Any](), list[Record](), sum(map(len, families))
    try:
        task = partial(
            record, reduction, effort, decoys_among(reduction, [x for own in families for x in own])
        )
        with progress("Checking the reduction") as report:
            for family in families:
                spent = 0
                with closing(mapped(task, family, workers, scheduler)) as results:
                    for instance, outcome in zip(family, results, strict=True):
                        instances.append(instance)
                        records.append(outcome)
                        report(f"{len(records):,} of {offered:,} instances")
                        if (spent := spent + weight(outcome)) > budget:
                            break
            report(f"the kernel is judging all {len(records):,} instances")
            if seed is None:
                return conclude(reduction, instances, records, effort)
            counts = (
                f"instances: {len(records):,} of {offered:,} small, structured and random ones (seed {seed})"
            )
            return conclude_standard(reduction, instances, records, effort, seed).annotated(notes=[counts])
    except KeyboardInterrupt:
        return _within_reach(reduction, _interrupted(reduction, records, offered))
    except Overtime as reason:
        stopped = _interrupted(reduction, records, offered).annotated(explanation=[str(reason)])
        return _within_reach(reduction, stopped)


def conclude_standard(
    reduction: Maps, instances: Sequence[Any], records: list[Record], effort: Effort, seed: int
) -> Result:
    """The verdict on the problem's own instances. If they pass, the planted ones must too."""
    kept = within_limits(records, reduction.size_bound)
    notes = [f"{len(records) - len(kept):,} instance(s) were too large to judge"] * (len(kept) < len(records))
    instances, records = [instances[k] for k in kept], [records[k] for k in kept]
    result = conclude(reduction, instances, records, effort)
    if result.verdict in (Verdict.CERTIFIED, Verdict.TESTED):
        result = _at_scale(reduction, records, effort, seed, result)
    elif not result.facts.get("stateful") and runs_backward(reduction, records, effort):
        advice = wrong_direction(reduction.source, reduction.target)
        result = replace(result, explanation=(advice, *result.explanation))
    return result.annotated(notes=notes)


def _at_scale(reduction: Maps, records: list[Record], effort: Effort, seed: int, passed: Result) -> Result:
    reached = climb(reduction, effort, seed)
    if reached.overgrown:
        reason = f"{reached.overgrown}. A reduction must take polynomial time, and not solve its source."
        return unknown(question_of(reduction), reason, Scope.FAMILY, **passed.facts, suspect=True)
    if reached.unconfirmed:
        reason = "A duty fails on an instance that is too large for the kernel to confirm it."
        return unknown(question_of(reduction), reason, Scope.FAMILY, **passed.facts).annotated(
            explanation=reached.unconfirmed
        )
    if reached.failure is None:
        return passed.annotated(notes=[reached.note])
    failing = [(duty, reached.failure) for duty in faults(reached.failure.record, reduction.size_bound)]
    result = _explained(reduction, [*records, reached.failure.record], failing, effort.brief())
    return _within_reach(reduction, result.annotated(notes=["The failure shows only on larger instances."]))


def conclude(reduction: Maps, instances: Sequence[Any], records: list[Record], effort: Effort) -> Result:
    """The kernel's verdict on the records of these instances, with each failure shrunk and explained."""
    result, signs = certify(reduction, records), [one.unsteady for one in records]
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
        result = unknown(question_of(reduction), reason, Scope.FAMILY, **result.facts, suspect=True)
    return _within_reach(reduction, result)


def _heading(reduction: Maps) -> dict[str, Any]:
    names = {"reduction": reduction.label, "source": reduction.source.label, "target": reduction.target.label}
    return {**names, "size_bound": reduction.size_bound}


def question_of(reduction: Maps) -> str:
    return f"{reduction.label!r} reduces {reduction.source.label!r} to {reduction.target.label!r}."


def certify(reduction: Maps, records: list[Record], counterexample: Record | None = None) -> Result:
    problem = {**_heading(reduction), "cases": [one.case for one in records]}
    evidence: dict[str, Any] = {"cases": [one.evidence for one in records]}
    if counterexample is not None:
        problem["counterexample"], evidence["counterexample"] = counterexample.case, counterexample.evidence
    result = checked("reduction.family", problem, evidence, question=question_of(reduction))
    if result.verdict is Verdict.CERTIFIED:
        return result.annotated(notes=["For instances beyond those listed, the reduction is only tested."])
    return result


def _diagnose(
    reduction: Maps, instances: Sequence[Any], records: list[Record], effort: Effort, result: Result
) -> Result:
    """Run the smallest failure of each duty again, and explain it."""
    bound, trials, failures = reduction.size_bound, dict[int, Trial](), []
    by_size = sorted(range(len(records)), key=lambda k: records[k].case["source"].size)
    for duty in DUTIES:
        refuting = result.facts.get(duty, {}).get("failed", 0) > 0
        failing = (
            k for k in by_size if duty in (confirmed(records[k], bound) if refuting else records[k].errors)
        )
        position = next(failing, None)
        if position is None:
            continue
        if position not in trials:
            trials[position] = Trial(reduction, instances[position], effort)
        trial, title = trials[position], failure_title(duty)
        if duty not in faults(trial.record, bound):
            if trial.record.gave_up:
                continue
            shown = reduction.source.show(trial.instance)
            return _unsteady(reduction, f"{title} only some of the time, on\n  {shown}", Scope.FAMILY)
        failures.append((duty, trial))
    return _explained(reduction, records, failures, effort).annotated(notes=_left_unchecked(records))


def _explained(
    reduction: Maps, records: list[Record], failures: list[tuple[str, Trial]], effort: Effort
) -> Result:
    """Shrink each failure. The first that the kernel sees is the counterexample."""
    lines, counterexample, deadline = [], None, time.thread_time() + effort.timeout
    for duty, found in failures:
        trial = shrink(found, duty, effort, deadline)
        lines += [f"{failure_title(duty)}. The smallest case found:", *describe(trial, duty)]
        if counterexample is None and duty in confirmed(trial.record, reduction.size_bound):
            counterexample = trial
    result = certify(reduction, records, counterexample.record if counterexample else None).annotated(
        explanation=lines
    )
    return result if counterexample is None else _illustrated(result, counterexample)


def _illustrated(result: Result, trial: Trial) -> Result:
    return replace(result, subject=Example.of(trial, result.facts.get("broken_duty")))


def _unsteady(reduction: Maps, sign: str, scope: Scope) -> Result:
    reason = "The maps keep state, or are random. Each must work from its arguments alone."
    return unknown(question_of(reduction), reason, scope, stateful=True).annotated(
        explanation=sign.split("\n")
    )


def _left_unchecked(records: list[Record]) -> list[str]:
    notes = []
    if unusable := sum(bool(one.errors) and not isinstance(one.case["target"], dict) for one in records):
        notes.append(
            f"On {unusable:,} instance(s) a map raised an error or gave an answer of the wrong shape."
        )
    if reasons := [one.gave_up for one in records if one.gave_up]:
        notes.append(f"{len(reasons):,} instance(s) were left unfinished: {reasons[0]}.")
    return notes


def _interrupted(reduction: Maps, records: list[Record], asked: int) -> Result:
    """A failure found so far stands. A clean part of a run does not pass for the whole."""
    if sign := first_sign(reduction, [one.unsteady for one in records]):
        return _unsteady(reduction, sign, Scope.FAMILY)
    done, note = certify(reduction, records), f"Interrupted after {len(records):,} of {asked:,} instances."
    if done.verdict is Verdict.REFUTED:
        return done.annotated(notes=[note])
    return unknown(question_of(reduction), f"{note} The counts are for those.", Scope.FAMILY, **done.facts)


def _uses_predicate(reduction: Maps) -> bool:
    return any(isinstance(problem, PredicateProblem) for problem in (reduction.source, reduction.target))


def _within_reach(reduction: Maps, result: Result) -> Result:
    """The kernel has only a predicate's word for its answers, so they give no certificate."""
    if not _uses_predicate(reduction):
        return result
    verdict = Verdict.TESTED if result.verdict is Verdict.CERTIFIED else Verdict.UNKNOWN
    facts = {
        name: value for name, value in result.facts.items() if name in ("yes", "no", "stateful", *DUTIES)
    }
    note = "A problem is defined by a predicate, whose answers the kernel cannot check."
    conclusion = Conclusion(verdict, Scope.SAMPLE, question_of(reduction), facts, notes=(note, *result.notes))
    return replace(result, basis=conclusion, remarks=())
