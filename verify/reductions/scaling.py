"""Running a reduction on ever larger planted instances, for the faults that small ones hide.

Names collide once they have two digits, floats round, and an exponential map is quick at first. A planted
witness can be mapped and checked with no search, and the growth of the maps' work and output can be measured.
"""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np

from verify.kernel.errors import InputError, LimitError
from verify.kernel.reduction.question import MAX_ENCODING
from verify.reductions.failures import failure_title, faults
from verify.reductions.instances import copier, measure
from verify.reductions.maps import MAPS, MapFailed, Maps, call, mapped_witness
from verify.reductions.problem import Problem, shown
from verify.reductions.stated import ByCondition
from verify.reductions.trial import Effort, Trial, planted_choices, posed
from verify.reductions.work import Overgrown, counted

# Each n is half as large again as the last, so a polynomial grows by a constant factor and 2^n does not.
LADDER = (5, 8, 12, 18, 27, 40, 60, 90, 135, 200)
MAX_DEGREE = 6

# Growth faster than this may be an exponential setting in, so the ladder goes on however costly it is.
_STEEP_DEGREE = 4.5
# Below the floor any growth is allowed, since a rare branch can multiply a small count.
_FLOOR = {"work": 300_000, "output": 30_000}
# After a rung that reaches this much, the ladder ends.
_ENOUGH = {"work": 500_000, "output": 100_000}
_UNITS = {"work": "steps", "output": "words"}
# With witness maps, searching adds little beyond this n, or after a question of this size.
_SOLVED_UP_TO, _SOLVED_SIZE = 27, 20_000
# By this n, a solver's work on the instances with no witness has shown.
_HARD_UP_TO = 90


# A duty, and how it fails.
Fault = tuple[str, str]


@dataclass(frozen=True)
class Climb:
    """How far the instances went, and the trial that broke a duty or the growth that was too fast, if any."""

    note: str
    failure: Trial | None = None
    overgrown: str | None = None
    # A failure on an instance that is too large for the kernel.
    unconfirmed: list[str] = field(default_factory=list)


@dataclass
class _Meter:
    """The most work in one call and the longest output, so far and up to the last rung."""

    most: dict[str, int] = field(default_factory=lambda: dict.fromkeys(_FLOOR, 0))
    before: dict[str, int] = field(default_factory=dict)
    ratio: float = 1
    running: str = ""

    def next_rung(self, ratio: float) -> None:
        self.before, self.ratio = dict(self.most), ratio

    def allowed(self, what: str) -> int:
        if not self.before[what]:
            return 30 * _FLOOR[what]
        return max(_FLOOR[what], int(self.before[what] * self.ratio**MAX_DEGREE))

    def has_enough(self) -> bool:
        steep = any(self.most[what] > self.before[what] * self.ratio**_STEEP_DEGREE for what in _FLOOR)
        return not steep and any(self.most[what] > _ENOUGH[what] for what in _FLOOR)

    def run(self, name: str, function: Callable[..., Any], *arguments: Any) -> Any:
        """A map in another process does its own counting."""
        self.running, limit = name, self.allowed("work")
        remote = getattr(function, "counted", None)
        value, steps = remote(limit, *arguments) if remote else counted(limit, call, function, *arguments)
        self.most["work"] = max(self.most["work"], steps)
        if name == "instance":
            self.most["output"] = max(self.most["output"], measure(value, word=32))
            if self.most["output"] > self.allowed("output"):
                raise Overgrown("output")
        return value

    def complaint(self, what: str, last: int, n: int) -> str:
        if what == "solver":
            return f"{self.running} calls a solver"
        unit, start = _UNITS[what], f"{self.before[what]:,} at n = {last} and " * (self.before[what] > 0)
        return (
            f"The {what} of {self.running} grows faster than n^{MAX_DEGREE}, for n variables, vertices or "
            f"numbers. In {unit}, it is {start}over {self.allowed(what):,} at n = {n}"
        )


def climb(reduction: Maps, effort: Effort, seed: int) -> Climb:
    meter, rng = _Meter(), np.random.default_rng(seed)
    maps: dict[str, Any] = {name: partial(meter.run, name, getattr(reduction, name)) for name in MAPS}
    metered = Maps(reduction.source, reduction.target, size_bound=reduction.size_bound, **maps)
    effort, last, checked = effort.brief(), 0, 0
    for n in LADDER:
        meter.next_rung(n / (last or n))
        if effort.witnesses and n > _SOLVED_UP_TO:
            effort = replace(effort, solves_target=False)
        rung, trials, is_checked = _rung(_planted(reduction.source, rng, n), effort, n), list[Trial](), False
        for data, witness, share in rung:
            try:
                trial, fault = _tried(metered, data, witness, share)
            except Overgrown as excess:
                return Climb(_note(checked, last), overgrown=meter.complaint(str(excess), last, n))
            except LimitError:
                continue
            if trial and faults(trial.record, reduction.size_bound):
                trial.reduction = reduction
                return Climb(_note(checked, last), failure=trial)
            if fault:
                lines = [f"{failure_title(fault[0])} on a planted instance with n = {n}:", f"  {fault[1]}"]
                return Climb(_note(checked, last), unconfirmed=lines)
            trials += [trial] if trial else []
            is_checked |= not trial.record.gave_up if trial else bool(share.terms)
        if not rung:
            continue
        last, checked = n, n if is_checked else checked
        if not any(trial.solved for trial in trials) or (effort.witnesses and _has_large_target(trials)):
            effort = replace(effort, solves_target=False)
        is_posed = any(trial.target and "source" in trial.record.evidence for trial in trials)
        if not (is_checked or is_posed or any(_is_direct(reduction, *case[1:]) for case in rung)):
            effort = _growth_only(effort)
        if meter.has_enough():
            break
    return Climb(_note(checked, last))


def _has_large_target(trials: list[Trial]) -> bool:
    return any(trial.target and trial.target.question.size > _SOLVED_SIZE for trial in trials)


def _is_direct(reduction: Maps, witness: Any, effort: Effort) -> bool:
    return witness is not None and bool(effort.witnesses) and isinstance(reduction.target, ByCondition)


def _tried(reduction: Maps, data: Any, witness: Any, effort: Effort) -> tuple[Trial | None, Fault | None]:
    """A target that has a condition is put to the kernel only to be solved, or to confirm a fault."""
    if not effort.terms:
        try:
            with effort.timed("instance", reduction.source, data):
                call(reduction.instance, copier(data, ())())
        except (MapFailed, InputError):
            return Trial(reduction, data, replace(effort, source_terms=MAX_ENCODING), witness), None
        return None, None
    if not _is_direct(reduction, witness, effort):
        return Trial(reduction, data, effort, witness), None
    fault, trial = _round_trip(reduction, data, witness, effort), None
    if fault or effort.solves_target:
        with suppress(LimitError):
            trial = Trial(reduction, data, effort, witness)
    return trial, fault


def _round_trip(reduction: Maps, instance: Any, planted: Any, effort: Effort) -> Fault | None:
    """The first duty that fails when a witness is mapped forward and back, judged by the problems alone."""
    source, (factor, power) = reduction.source.judge(instance), reduction.size_bound
    given, witness = copier(instance, source.named), source.verdict(planted)[0]
    duty = "valid_target"
    try:
        with effort.timed("instance", reduction.source, instance):
            output = call(reduction.instance, given())
        target = reduction.target.judge(reduction.target.read(output))
        if target.size > factor * source.size**power:
            return "size_bound", f"Size s = {source.size:,} becomes {target.size:,}, over {factor}*s^{power}."
        for name, end in (("forward", target), ("backward", source)):
            duty = f"{name}_witness"
            with effort.timed(name, reduction.source, instance):
                image = mapped_witness(getattr(reduction, name), given(), witness)
            witness, fault = end.verdict(image)
            if fault:
                return duty, f"{name} gives {shown(image)}, where {fault}."
    except LimitError:
        raise
    except Exception as error:  # A problem of the user's may raise anything on a map's output.
        return duty, str(error)
    return None


def _growth_only(effort: Effort) -> Effort:
    return replace(effort, terms=0, clauses=0)


def _planted(source: Problem, rng: np.random.Generator, n: int) -> list[tuple[Any, Any]]:
    """A problem may inherit planted instances that it refuses."""
    pairs = []
    for data, witness in source.planted(rng, n):
        with suppress(Exception):
            pairs.append((source.read(data), witness))
    return pairs


def _rung(pairs: list[tuple[Any, Any]], effort: Effort, n: int) -> list[tuple[Any, Any, Effort]]:
    """Without a search, one witness is enough. The instances that have none still make a solver work."""
    known = [(data, witness, effort) for data, witness in pairs if witness is not None]
    if effort.solves_target or not known:
        return [(data, witness, effort) for data, witness in pairs]
    hard = [(data, None, _growth_only(effort)) for data, witness in pairs if witness is None]
    return known[:1] + hard * (n <= _HARD_UP_TO)


def check_planted(source: Problem, seed: int) -> None:
    """Refuse a problem whose first planted witnesses are none, before any reduction is blamed for it."""
    rng = np.random.default_rng(seed)
    for data, witness in (pair for n in LADDER[:3] for pair in _planted(source, rng, n)):
        if witness is not None:
            planted_choices(source, posed(source, data)[1], witness)


def _note(checked: int, measured: int) -> str:
    if not measured:
        return "no large instances were run"
    return f"planted instances: tested up to n = {checked}, and growth measured up to n = {measured}"
