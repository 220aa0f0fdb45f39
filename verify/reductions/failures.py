"""Shrinking a failure, and explaining it in the problems' own words."""

import time
from dataclasses import replace
from itertools import islice

from verify.alarms import Overtime
from verify.kernel.errors import InputError, Rejected
from verify.kernel.reduction.duties import DUTIES, judge
from verify.kernel.reduction.question import Chosen
from verify.reductions.trial import Effort, Record, Trial

# Shrinking stops after trying instances of this total size. So the clock seldom decides where.
_SHRINK_BUDGET = 60_000


def faults(record: Record, bound: tuple[int, int]) -> dict[str, str]:
    """The duties that a case fails, in order, whether the kernel sees it or only the user's code shows it."""
    found = {**record.errors, **confirmed(record, bound)}
    return {duty: found[duty] for duty in DUTIES if duty in found}


def confirmed(record: Record, bound: tuple[int, int]) -> dict[str, str]:
    """The duties that the kernel sees a case fail."""
    if record.confirmed is None:
        try:
            record.confirmed = judge(record.case, record.evidence, bound).faults
        except Rejected:
            record.confirmed = {}
    return record.confirmed


def shrink(trial: Trial, duty: str, effort: Effort, deadline: float) -> Trial:
    """A trial that fails the same duty in the same way, on an instance with no smaller one that does.

    At the deadline, in the thread's CPU time, it is the smallest so far.
    """
    reduction = trial.reduction
    failed = confirmed if duty in confirmed(trial.record, reduction.size_bound) else faults
    budget, resume = _SHRINK_BUDGET, 0
    while budget > 0:
        # Moves that just failed will mostly fail again, so a pass resumes where the last one succeeded.
        for position, data in enumerate(
            islice(reduction.source.smaller(trial.instance), resume, None), resume
        ):
            budget -= 10 + trial.source.question.size
            left = deadline - time.thread_time()
            if budget < 0 or left <= 0:
                return trial
            try:
                smaller = Trial(reduction, data, replace(effort, timeout=left))
            except InputError:
                continue
            except Overtime:
                return trial
            budget -= smaller.target.question.size // 10 if smaller.target else 0
            if duty in failed(smaller.record, reduction.size_bound):
                trial, resume = smaller, position
                break
        else:
            if resume == 0:
                break
            resume = 0
    return trial


def failure_title(duty: str) -> str:
    return f'"{duty.replace("_", " ")}" fails'


def describe(trial: Trial, duty: str) -> list[str]:
    """The instance, what it became, and what is wrong."""
    reduction = trial.reduction
    lines = [f"{reduction.source.name}: {reduction.source.show(trial.instance)}"]
    if trial.target is not None:
        lines.append(f"becomes {reduction.target.name}: {reduction.target.show(trial.image)}")
    lines.append(_reason(trial, duty))
    return [f"  {line}" for line in "\n".join(lines).split("\n")]


def _reason(trial: Trial, duty: str) -> str:
    record, source, target = trial.record, trial.source, trial.target
    seen = confirmed(record, trial.reduction.size_bound)
    if duty == "size_bound":
        factor, power = trial.reduction.size_bound
        allowed = f"size_bound=({factor}, {power}) allows {factor}*s^{power}"
        return f"The source has size s = {source.size} and {allowed}, but {seen[duty]}."
    if target is None or duty not in seen:
        return seen.get(duty) or record.errors[duty]

    def in_source(chosen: Chosen) -> str:
        return trial.reduction.source.show_witness(trial.instance, source.decode(chosen))

    def in_target(chosen: Chosen) -> str:
        return trial.reduction.target.show_witness(trial.image, target.decode(chosen))

    if duty == "yes_stays_yes":
        witness = in_source(set(record.evidence["source"]["witness"]))
        return f"The source has the witness {witness}, but the target has none."
    if duty == "no_stays_no":
        witness = in_target(set(record.evidence["target"]["witness"]))
        return f"The source has no witness, but the target has {witness}."
    name = duty.removesuffix("_witness")
    end, before, after = (
        (target, in_source, in_target) if name == "forward" else (source, in_target, in_source)
    )
    pairs = ((set(given), set(image)) for given, image in record.case[name] if image is not None)
    given, image = next(pair for pair in pairs if end.explain(pair[1]))
    return f"{name} takes {before(given)} to {after(image)}, where {end.explain(image)}."
