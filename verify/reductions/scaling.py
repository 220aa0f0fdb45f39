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

from verify.reductions.failures import faults
from verify.reductions.instances import measure
from verify.reductions.maps import MAPS, Maps, call
from verify.reductions.problem import Problem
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
# With witness maps, searching adds little beyond this n.
_SOLVED_UP_TO = 27
# By this n, a solver's work on the instances with no witness has shown.
_HARD_UP_TO = 90


@dataclass(frozen=True)
class Climb:
    """How far the instances went, and the trial that broke a duty or the growth that was too fast, if any."""

    note: str
    failure: Trial | None = None
    overgrown: str | None = None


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
        trials = []
        for data, witness, share in _rung(_planted(reduction.source, rng, n), effort, n):
            try:
                trials.append(trial := Trial(metered, data, share, witness))
            except Overgrown as excess:
                return Climb(_note(checked, last), overgrown=meter.complaint(str(excess), last, n))
            if faults(trial.record, reduction.size_bound):
                trial.reduction = reduction
                return Climb(_note(checked, last), failure=trial)
        if not trials:
            continue
        last, checked = n, checked if all(trial.record.gave_up for trial in trials) else n
        if not any(trial.solved for trial in trials):
            effort = replace(effort, solves_target=False)
        if not any(trial.target and "source" in trial.record.evidence for trial in trials):
            effort = _growth_only(effort)
        if meter.has_enough():
            break
    return Climb(_note(checked, last))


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
